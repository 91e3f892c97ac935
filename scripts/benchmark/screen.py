"""A pseudo-terminal, and as much of an emulator as tells what is on it."""

import codecs
import os
import re
import select
import termios
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from .process import PATIENCE, Process, read_some
from .track import Track

ROWS, COLUMNS = 40, 120
PIECES = re.compile(r"\x1b\[(\d+);(\d+)H|\x1b\[[0-9;?<>]*[ ]?[a-zA-Z]|(\x1b[^a-zA-Z]*\Z)|([^\x1b]+)")


class Screen:
    def __init__(self, terminal: int, process: Process) -> None:
        self.terminal, self.process = terminal, process
        self.rows, self.row, self.column = [" " * COLUMNS] * ROWS, 0, 0
        self.decoder, self.unfinished = codecs.getincrementaldecoder("utf-8")(), ""

    def read(self) -> None:
        output, self.unfinished = self.unfinished + self.decoder.decode(read_some(self.terminal)), ""
        for row, column, unfinished, text in PIECES.findall(output):
            if row:
                self.row, self.column = int(row) - 1, int(column) - 1
            line, end = self.rows[self.row], self.column + len(text)
            self.rows[self.row], self.column = line[: self.column] + text + line[end:], end
            self.unfinished = unfinished

    def until(self, condition: Callable[[], object]) -> None:
        deadline = time.monotonic() + PATIENCE
        while not condition():
            if time.monotonic() > deadline:
                raise SystemExit("\n".join(["the screen does not come to show what it should:", *self.rows]))
            self.read()

    def until_it_shows(self, pattern: str) -> None:
        self.until(lambda: any(re.search(pattern, row) for row in self.rows))

    def press(self, keys: str) -> None:
        os.write(self.terminal, keys.encode())

    def watch(self, seconds: float) -> None:
        end = time.monotonic() + seconds
        while (left := end - time.monotonic()) > 0:
            if select.select([self.terminal], [], [], left)[0]:
                self.read()


@contextmanager
def on_a_screen(track: Track, *arguments: str, peer: str | None = None) -> Iterator[Screen]:
    ours, theirs = os.openpty()
    termios.tcsetwinsize(theirs, (ROWS, COLUMNS))
    with open(ours), track.start(*arguments, terminal=theirs, peer=peer) as process:
        os.close(theirs)
        yield Screen(ours, process)
