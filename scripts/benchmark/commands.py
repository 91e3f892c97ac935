"""The commands that answer and end, each in every format that it has."""

import re
import time
from collections.abc import Iterator

from .figures import Figure, milliseconds
from .track import MODEL, PROJECT, SESSION, Track

FIRST_REPORT = "daily --json, the first"
FORMATS = ["table", "json", "csv", "markdown"]
REPORTS = ["", "daily", "weekly", "monthly", "session", "blocks", "limits", "report --by day,project,model", "explain"]
REPORTS += [f"price {MODEL} --input 1000", "prices list", "agents", "live", "watchdog --offline"]


def in_formats(track: Track, typed: str, formats: list[str] = FORMATS, **values: str) -> Iterator[Figure]:
    """A word of `typed` that names one of `values` stands for it."""
    for name in formats:
        words = typed.split() + ([] if name == "table" else ["--format", name])
        yield track.time(" ".join(words if typed else ["pawtrail", *words]), *(values.get(it, it) for it in words))


def first_report(track: Track) -> Iterator[Figure]:
    repeat, ours = "daily --json, after a call", ("daily", "--json")
    yield track.time(FIRST_REPORT, *ours, before=lambda: track.remove(track.data), least=3)
    track.checked_totals()
    yield track.time(repeat, *ours, before=track.make_a_call, least=3)
    if track.setup.peers:
        ccusage, tokscale = ("daily", "--json", "--offline"), ("--json", "--no-spinner")
        caches = (".config/tokscale", ".cache/tokscale")
        yield track.time(FIRST_REPORT, *ccusage, peer="ccusage", least=3)
        yield track.time(FIRST_REPORT, *tokscale, peer="tokscale", before=lambda: track.remove(*caches))
        yield track.time(repeat, *ccusage, peer="ccusage", before=track.make_a_call, least=3)
        yield track.time(repeat, *tokscale, peer="tokscale", before=track.make_a_call, least=3)


def reports(track: Track) -> Iterator[Figure]:
    for typed in REPORTS:
        yield from in_formats(track, typed)
    yield from in_formats(track, "session --id LONGEST", LONGEST=track.longest_session)
    yield from in_formats(track, "export --only calls", ["jsonl", "csv"])


def first_sync(track: Track) -> Iterator[Figure]:
    yield track.time("sync, the first", "sync", before=lambda: track.remove(track.data), once=True)
    if track.setup.peers:
        with track.agentsview():
            # Its daemon does the work, so the memory of its command says nothing.
            yield Figure(
                "sync, the first", milliseconds(lambda: track.run("sync", peer="agentsview")), peer="agentsview"
            )


def history(track: Track) -> Iterator[Figure]:
    yield track.time("sync, after a call", "sync", before=track.make_a_call)
    log = max(track.home.glob(".claude/projects/*/*.jsonl"), key=lambda path: path.stat().st_size)
    with log.open("rb") as file:
        # The generator ends each prompt in a word of this shape.
        rare = re.findall(rb"zq[a-z]{10}", file.read(1 << 20))[0].decode()
    if not track.json("search", rare)["hits"]:
        raise SystemExit(f"search does not find {rare}, so no time counts")
    values = {
        "RARE": rare,
        "PHRASE": '"parser cache retry"',
        "LONGEST": track.longest_session,
        "FILE": track.edited_file,
    }
    for typed in ["search parser", "files", "files FILE", "tools"]:
        yield from in_formats(track, typed, FORMATS, **values)
    for typed in ["search RARE", "search PHRASE", "resume LONGEST --print"]:
        yield from in_formats(track, typed, ["table"], **values)
    yield from in_formats(track, "show LONGEST", ["table", "json", "markdown", "html"], **values)
    if track.setup.peers:
        with track.agentsview():
            for word, shown in (("parser", "parser"), (rare, "RARE")):
                yield track.time(f"search {shown}", "session", "search", "--fts", word, peer="agentsview", least=3)


def inside_an_agent(track: Track) -> Iterator[Figure]:
    event = track.payload(hook_event_name="PreToolUse", tool_name="Bash", tool_input={"command": "cargo test"})
    yield track.time("hook claude", "hook", "claude", stdin=event)
    if not any(session["state"] == "testing" for session in track.json("live")["sessions"]):
        raise SystemExit("the hook changes no state, so no time counts")

    model, folders = {"id": MODEL, "display_name": "Sonnet"}, {"current_dir": PROJECT, "project_dir": PROJECT}
    line, payload = ("statusline", "--refresh-interval=3600"), track.payload(model=model, workspace=folders)
    track.run(*line, stdin=payload)
    # The first line starts a scan in the background, which would slow the next cases down.
    deadline = time.monotonic() + 60
    while not any(track.data.rglob("refresh.done")) and time.monotonic() < deadline:
        time.sleep(0.1)
    yield track.time("statusline, after a call", *line, stdin=payload, before=track.make_a_call, least=3)
    cost = track.json("report", "--by=session", f"--session={SESSION}")["totals"]["totalCost"]
    if f"${cost:,.2f}" not in track.run(*line, stdin=payload):
        raise SystemExit(f"the status line lacks the session's ${cost}, so no time counts")


def settings(track: Track) -> Iterator[Figure]:
    track.run("hook", "claude", stdin=track.payload(hook_event_name="UserPromptSubmit", prompt="Go on"))
    for typed in ["hooks status", "pet status", "pet list"]:
        yield from in_formats(track, typed)
    changes = ["hooks install claude", "hooks uninstall claude", "prices set mine --input 1 --output 2"]
    changes += [f"prices alias mine {MODEL}", "prices unset mine", "pet set dismiss-after 300", "pet mode claude own"]
    changes += [f"pet {action} claude" for action in ("hide", "show", "force-idle", "dismiss", "rename")]
    changes += ["pet assign default", f"pet prune {SESSION[:8]}", "completions bash", "man pages"]
    for typed in changes:
        yield track.time(typed, *typed.split(), once=True)
