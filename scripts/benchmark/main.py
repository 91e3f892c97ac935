"""Times every command and format, the dashboards, the MCP tools, the watchers, import and push, on generated homes.

It prints a Markdown table of median times and peaks of memory, and fails if a total is wrong, if a command has no case, or
if ten times the data takes over twelve times as long or 250 MiB for a first report. Needs Linux, and Debian's time,
zstd and postgresql.
"""

import argparse
import itertools
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from . import commands, homes, mcp, team, transfers, tui, watchers, web
from .figures import Figure
from .results import Results, missed_goals, table, untimed_commands
from .track import Setup, Track

# In the order of running: the first deletes the ledger, and the last removes a conversation.
GROUPS: dict[str, Callable[[Track], Iterator[Figure]]] = {
    "first": commands.first_report,
    "history": commands.history,
    "reports": commands.reports,
    "agent": commands.inside_an_agent,
    "settings": commands.settings,
    "web": web.pages,
    "tui": tui.frames,
    "mcp": mcp.tools,
    "watch": watchers.delays,
    "bundles": transfers.bundles,
    "team": team.one_member,
    "text": transfers.all_text,
    "idle": lambda track: itertools.chain(web.idle(track), tui.idle(track)),
    "changes": transfers.changes,
}
NEED_CONVERSATIONS = {"history", "web", "tui", "mcp", "watch", "text", "idle", "changes"}
USUAL_GROUPS = [name for name in GROUPS if name != "idle"]


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="scripts/bench", description=__doc__)
    add = parser.add_argument
    add("--homes", type=Path, required=True, metavar="DIR", help="where the homes are kept: 20 GB for a seed")
    add("--generators", type=Path, metavar="DIR", help="has make_home.py and make_heavy_home.py, for a missing home")
    add("--seed", type=int, default=1)
    add("--binary", type=Path, default=Path("target/release/pawtrail"))
    add("--only", nargs="*", choices=homes.NAMES, default=homes.NAMES, help="these homes")
    add("--groups", nargs="+", choices=GROUPS, default=USUAL_GROUPS, help="default: all but idle")
    add("--seconds", type=float, default=0.15, help="how long a case is repeated (default: %(default)s)")
    add("--peers", type=Path, metavar="DIR", help="also time ccusage, tokscale and agentsview, as installed there")
    add("--teams", nargs="+", type=int, default=[], metavar="CALLS", help="also ask made-up teams of 200 members")
    return parser.parse_args()


def on_a_home(home: homes.Home, setup: Setup, groups: list[str], scratch: Path) -> Iterator[Figure]:
    # Hard links take no room, and whatever is added beside them leaves the home as it was.
    subprocess.run(["cp", "-al", home.path, scratch / "home"], check=True)
    track = Track(setup, scratch / "home", home.tokens)
    track.checked_totals()
    for name in filter(groups.__contains__, GROUPS):
        if name in NEED_CONVERSATIONS and not (track.data / "history.db").exists():
            yield from commands.first_sync(track)
        yield from GROUPS[name](track)
        track.checked_totals()


def main() -> None:
    arguments = parse_arguments()
    folder, started = arguments.homes.resolve(), time.monotonic()
    known = homes.Homes(folder, arguments.generators, arguments.seed)
    chosen = [known.get(name) for name in arguments.only]
    results: Results = {}

    def record(column: str, figures: Iterator[Figure]) -> None:
        for figure in figures:
            results.setdefault(column, {})[figure.case, figure.peer] = figure
            beside = f", beside {figure.peer}" if figure.peer else ""
            print(f"{time.monotonic() - started:4.0f} s  {column}: {figure.case}{beside}: {figure}", file=sys.stderr)

    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder, prefix="scratch-") as name:
        scratch = Path(name)
        scratch.chmod(0o711)
        # A copy, so that a build in the meantime changes nothing.
        binary = Path(shutil.copy(arguments.binary, scratch / "pawtrail"))
        setup = Setup(binary, arguments.peers and arguments.peers.resolve(), arguments.seconds)
        bare = Track(setup, scratch)
        for home in chosen:
            record(home.name, on_a_home(home, setup, arguments.groups, scratch))
            bare.remove("home", "postgres")
        for calls in arguments.teams:
            record(f"team of {calls:,} calls", team.made_up(bare.elsewhere("viewer"), calls, folder / "teams"))
        failures = list(missed_goals(results))
        if chosen and set(arguments.groups) >= set(USUAL_GROUPS):
            failures += untimed_commands(bare.run, setup.timed)
    print(table(results))
    sys.exit("\n".join(failures) or None)
