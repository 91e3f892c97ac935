#!/usr/bin/env python3
"""Times the terminal dashboard on a scratch home, in a pseudo-terminal of 120 by 40. Both programs write to that home."""

import argparse
import fcntl
import os
import re
import select
import statistics
import struct
import subprocess
import termios
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

ESCAPES = re.compile(rb"\x1b\[[0-9;?]*[a-zA-Z]")
PATIENCE = 600.0


class Screen:
    def __init__(self, terminal: int, process: subprocess.Popen[bytes]) -> None:
        self.terminal, self.process = terminal, process

    def until(self, pattern: bytes) -> None:
        """Blank cells are skipped and not written, so the pattern is held against the text without spaces."""
        drawn = b""
        while not re.search(pattern, ESCAPES.sub(b"", drawn).replace(b" ", b"")):
            if not select.select([self.terminal], [], [], PATIENCE)[0]:
                raise TimeoutError(pattern)
            drawn = drawn[-(1 << 16) :] + os.read(self.terminal, 1 << 16)

    def drain(self, seconds: float) -> None:
        end = time.monotonic() + seconds
        while (left := end - time.monotonic()) > 0:
            if select.select([self.terminal], [], [], left)[0]:
                os.read(self.terminal, 1 << 16)

    def cpu_seconds(self) -> float:
        fields = Path(f"/proc/{self.process.pid}/stat").read_text().rpartition(")")[2].split()
        return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")

    def idle_percent(self, seconds: float) -> float:
        self.drain(3)
        before = self.cpu_seconds()
        self.drain(seconds)
        return 100 * (self.cpu_seconds() - before) / seconds


@contextmanager
def running(command: list[str], environment: dict[str, str]) -> Iterator[Screen]:
    ours, theirs = os.openpty()
    fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("HHHH", 40, 120, 0, 0))
    process = subprocess.Popen(
        command, stdin=theirs, stdout=theirs, stderr=theirs, env=environment, start_new_session=True
    )
    os.close(theirs)
    try:
        yield Screen(ours, process)
    finally:
        process.kill()
        process.wait()
        os.close(ours)


def report(label: str, seconds: list[float]) -> None:
    print(f"{1000 * statistics.median(seconds):10.1f} ms  {label}", flush=True)


def time_to(pattern: bytes, command: list[str], environment: dict[str, str]) -> float:
    started = time.monotonic()
    with running(command, environment) as screen:
        screen.until(pattern)
        return time.monotonic() - started


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pawtrail")
    parser.add_argument("home", type=Path)
    parser.add_argument("tokscale", nargs="?")
    parser.add_argument("--idle", type=float, default=60, help="seconds for each measure of idle CPU")
    arguments = parser.parse_args()
    environment = {"HOME": str(arguments.home.resolve()), "TZ": "UTC", "TERM": "xterm-256color", "LANG": "C.UTF-8"}
    subprocess.run([arguments.pawtrail, "sync"], env=environment, check=True, capture_output=True)

    ours, full = [arguments.pawtrail, "tui", "--since", "1970-01-02"], rb"\dcalls"
    report("first frame", [time_to(rb"Overview", ours, environment) for _ in range(7)])
    report("first full frame, of all time", [time_to(full, ours, environment) for _ in range(7)])
    with running(ours, environment) as screen:
        screen.until(full)
        print(f"{screen.idle_percent(arguments.idle):10.2f} %   of a core, idle on the overview")
        for label, keys in [
            ("usage", b"2"),
            ("a day's projects", b"\r"),
            ("back", b"\x7f"),
            ("sessions", b"3"),
            ("sessions by calls", b"sss"),
            ("the longest session", b"\r"),
            ("its next page", b" "),
            ("its end", b"G"),
            ("health", b"6"),
            ("a letter of a search", b"/p"),
            ("live", b"\t"),
        ]:
            started = time.monotonic()
            os.write(screen.terminal, keys)
            screen.until(rb"\w")
            report(f"key to frame: {label}", [time.monotonic() - started])
            screen.drain(1)
        print(f"{screen.idle_percent(arguments.idle):10.2f} %   of a core, idle with the pet moving")

    if arguments.tokscale:
        theirs, full = [arguments.tokscale, "tui"], rb"TokensperDay"
        environment["TOKSCALE_PRICING_CACHE_ONLY"] = "1"
        with running(theirs, environment) as screen:
            screen.until(full)
            print(f"{screen.idle_percent(arguments.idle):10.2f} %   of a core, tokscale idle")
        report("tokscale's first frame of its last run's figures", [time_to(full, theirs, environment)])
        # Only the saved screen goes. Its cache of parsed messages stays, as our ledger does.
        current = []
        for _ in range(3):
            (arguments.home / ".config/tokscale/cache/tui-data-cache.json").unlink(missing_ok=True)
            current.append(time_to(full, theirs, environment))
        report("tokscale's first frame of current figures", current)


if __name__ == "__main__":
    main()
