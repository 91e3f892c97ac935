"""A scratch home, and programs that are run and timed in it with a cleared environment."""

import json
import shutil
import statistics
import subprocess
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from typing import Any

from .figures import Figure, median_of, milliseconds
from .process import Process

SESSION = "00000000-0000-4000-8000-000000000000"
PROJECT = "/home/dev/shop"
MODEL = "claude-sonnet-4-6"
TOKENS_PER_CALL = 100_000
HAS_FINDINGS = 3
"""The watchdog's exit status."""
QUIET_PEERS = {
    "TOKSCALE_PRICING_CACHE_ONLY": "1",
    "AGENTSVIEW_TELEMETRY_ENABLED": "0",
    "AGENTSVIEW_DISABLE_UPDATE_CHECK": "1",
}
PEERS = {
    "ccusage": "node_modules/@ccusage/ccusage-linux-x64/bin/ccusage",
    "tokscale": "node_modules/@tokscale/cli-linux-x64-gnu/bin/tokscale",
    "agentsview": "python/agentsview/bin/agentsview",
}


@dataclass
class Setup:
    binary: Path
    peers: Path | None
    seconds: float
    """For the repeats of one case."""
    timed: list[Sequence[str]] = field(default_factory=list)
    """The arguments of each of pawtrail's cases so far."""


@dataclass
class Track:
    setup: Setup
    home: Path
    tokens: int = 0
    """The right total."""
    variables: dict[str, str] = field(default_factory=dict)

    @property
    def data(self) -> Path:
        return self.home / ".local/share/pawtrail"

    @property
    def transcript(self) -> Path:
        """Of the session that is at work."""
        return self.home / ".claude/projects" / PROJECT.replace("/", "-") / f"{SESSION}.jsonl"

    def elsewhere(self, name: str, **variables: str) -> "Track":
        """Another machine, with no logs."""
        (self.home / name).mkdir(exist_ok=True)
        return Track(self.setup, self.home / name, self.tokens, variables)

    def command(self, arguments: Sequence[str], peer: str | None) -> list[str]:
        program = self.setup.peers / PEERS[peer] if self.setup.peers and peer else self.setup.binary
        return [str(program), *arguments]

    def environment(self) -> dict[str, str]:
        usual = {"PATH": "/usr/bin:/bin", "TZ": "UTC", "TERM": "xterm-256color", "LANG": "C.UTF-8"}
        return {"HOME": str(self.home)} | usual | QUIET_PEERS | self.variables

    def execute(self, command: list[str], stdin: str, stdout: int) -> str:
        done = subprocess.run(
            command,
            env=self.environment(),
            cwd=self.home,
            input=stdin,
            stdout=stdout,
            stderr=subprocess.PIPE,
            text=True,
            check=False,
        )
        if done.returncode not in (0, HAS_FINDINGS):
            raise SystemExit(f"{' '.join(command)} exits {done.returncode}: {done.stderr[-500:]}")
        return done.stdout

    def run(self, *arguments: str, stdin: str = "", peer: str | None = None) -> str:
        return self.execute(self.command(arguments, peer), stdin, subprocess.PIPE)

    def json(self, *arguments: str) -> Any:
        return json.loads(self.run(*arguments, "--json"))

    def time(
        self,
        case: str,
        *arguments: str,
        before: Callable[[], object] = lambda: None,
        stdin: str = "",
        peer: str | None = None,
        least: int = 1,
        once: bool = False,
    ) -> Figure:
        """The first run also gives the peak of memory, which costs it a millisecond."""
        command, peak = self.command(arguments, peer), self.home / "peak"
        wrappers = iter([["/usr/bin/time", "-q", "-f", "%M", "-o", str(peak)]])

        def run() -> float:
            before()
            return milliseconds(lambda: self.execute(next(wrappers, []) + command, stdin, subprocess.DEVNULL))

        median = median_of(run, 0 if once else self.setup.seconds, least)
        self.setup.timed += [] if peer else [arguments]
        return Figure(case, median, peak_mib=int(peak.read_text()) / 1024, peer=peer)

    @contextmanager
    def start(self, *arguments: str, terminal: int | None = None, peer: str | None = None) -> Iterator[Process]:
        ends = subprocess.PIPE if terminal is None else terminal
        errors = subprocess.DEVNULL if terminal is None else terminal
        command, environment = self.command(arguments, peer), self.environment()
        self.setup.timed += [] if peer else [arguments]
        with subprocess.Popen(
            command, env=environment, cwd=self.home, stdin=ends, stdout=ends, stderr=errors, start_new_session=True
        ) as child:
            try:
                yield Process(child)
            finally:
                child.kill()

    def delay(self, case: str, process: Process, write_and_wait: Callable[[], object]) -> Figure:
        """The pauses differ, so that the writes fall at different points of whatever a program does at intervals."""
        times = []
        for pause in (0.2, 0.35, 0.5):
            time.sleep(pause)
            times.append(milliseconds(write_and_wait))
        return Figure(case, statistics.median(times), peak_mib=process.peak_mib())

    def make_a_call(self) -> None:
        """As Claude Code logs it. It costs $1.50."""
        number = time.time_ns()
        usage = {"input_tokens": 0, "output_tokens": TOKENS_PER_CALL}
        content = [{"type": "text", "text": f"Step {number} is done."}]
        message = {"id": f"msg_{number}", "role": "assistant", "model": MODEL, "content": content, "usage": usage}
        line = {"type": "assistant", "uuid": str(number), "requestId": f"req_{number}", "sessionId": SESSION}
        line |= {"cwd": PROJECT, "version": "2.1.220", "timestamp": datetime.now(UTC).isoformat()}
        self.transcript.parent.mkdir(parents=True, exist_ok=True)
        with self.transcript.open("a") as file:
            file.write(json.dumps(line | {"message": message}, separators=(",", ":")) + "\n")
        self.tokens += TOKENS_PER_CALL

    def payload(self, **fields: object) -> str:
        """What Claude Code sends a hook or a status line."""
        return json.dumps({"session_id": SESSION, "transcript_path": str(self.transcript), "cwd": PROJECT} | fields)

    def checked_totals(self, *options: str) -> dict[str, int]:
        totals: dict[str, int] = self.json("monthly", *options)["totals"]
        if totals["totalTokens"] != self.tokens:
            raise SystemExit(f"{self.home}: the total is {totals['totalTokens']}, not {self.tokens}, so no time counts")
        return totals

    def remove(self, *paths: Path | str) -> None:
        for path in paths:
            shutil.rmtree(self.home / path, ignore_errors=True)

    @cached_property
    def longest_session(self) -> str:
        return str(self.json("report", "--agent=claude", "--by=session", "--sort=tokens")["rows"][0]["session"])

    @cached_property
    def edited_file(self) -> str:
        return str(self.json("files", "--agent=claude", "--limit=1")["files"][0]["path"])

    @contextmanager
    def agentsview(self) -> Iterator[None]:
        """Its commands leave a daemon behind."""
        try:
            yield
        finally:
            self.run("daemon", "stop", peer="agentsview")
