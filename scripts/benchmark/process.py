"""A program that stays open."""

import os
import re
import select
import subprocess
from pathlib import Path

PATIENCE = 600.0


def read_some(descriptor: int) -> bytes:
    if not select.select([descriptor], [], [], PATIENCE)[0]:
        raise SystemExit(f"no output in {PATIENCE:.0f} seconds")
    if not (output := os.read(descriptor, 1 << 16)):
        raise SystemExit("a program that should stay open has ended")
    return output


class Process:
    def __init__(self, child: subprocess.Popen[bytes]) -> None:
        self.child, self.folder, self.unread = child, Path(f"/proc/{child.pid}"), b""

    def send(self, line: str) -> None:
        assert self.child.stdin
        self.child.stdin.write(f"{line}\n".encode())
        self.child.stdin.flush()

    def line_with(self, text: str = "") -> str:
        """Waits for it, and skips the lines before."""
        assert self.child.stdout
        while True:
            while b"\n" not in self.unread:
                self.unread += read_some(self.child.stdout.fileno())
            line, _, self.unread = self.unread.partition(b"\n")
            if text.encode() in line:
                return line.decode()

    def cpu_seconds(self) -> float:
        fields = (self.folder / "stat").read_text().rpartition(")")[2].split()
        return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")

    def peak_mib(self) -> float:
        """Since the last time of asking."""
        (kib,) = re.findall(r"VmHWM:\s*(\d+)", (self.folder / "status").read_text())
        (self.folder / "clear_refs").write_text("5")
        return int(kib) / 1024
