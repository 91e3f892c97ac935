"""The terminal dashboard."""

import time
from collections.abc import Iterator
from functools import partial

from .figures import Figure, median_of, milliseconds
from .screen import Screen, on_a_screen
from .track import Track

ALL_TIME = ("tui", "--since=2026-09")
CURRENT_FIGURES = "tui, to current figures"
TOKSCALE_FIGURES = "Tokens per Day"
# A name, its keys, and what then comes to be shown. With nothing named, any change below the tabs will do.
STEPS = [
    ("usage", "2", "By +hour"),
    ("a row's parts", "\r", ""),
    ("back", "\x7f", ""),
    ("sessions", "3", "sessions? by"),
    ("sessions by calls", "sss", ""),
    ("the longest session", "\r", r"turn 1 of|Esc back"),
    ("its next page", " ", ""),
    ("its end", "G", ""),
    ("health", "6", "found of"),
    ("live", "5", ""),
    ("search", "/", "stop typing"),
    ("a letter of a search", "p", "the best"),
]
IDLE_SECONDS = 60


def time_to(pattern: str, track: Track, *arguments: str, peer: str | None = None) -> float:
    started = time.perf_counter()
    with on_a_screen(track, *arguments, peer=peer) as screen:
        screen.until_it_shows(pattern)
        return 1000 * (time.perf_counter() - started)


def step(screen: Screen, keys: str, pattern: str) -> None:
    before = screen.rows[1:]
    screen.press(keys)
    screen.until(lambda: screen.rows[1:] != before)
    screen.until_it_shows(pattern)


def frames(track: Track) -> Iterator[Figure]:
    calls, seconds = track.checked_totals("--since=2026-09")["calls"], track.setup.seconds
    yield Figure("tui, to the first frame", median_of(partial(time_to, "Overview", track, *ALL_TIME), seconds))
    yield Figure(CURRENT_FIGURES, median_of(partial(time_to, f" {calls:,} calls", track, *ALL_TIME), seconds))
    with on_a_screen(track, *ALL_TIME) as screen:

        def call_and_see() -> None:
            nonlocal calls
            track.make_a_call()
            calls += 1
            screen.until_it_shows(f" {calls:,} calls")

        # By the time that a new call shows, the first sync is over.
        screen.until_it_shows(f" {calls:,} calls")
        call_and_see()
        yield track.delay("from a call to the terminal", screen.process, call_and_see)
        for name, keys, pattern in STEPS:
            screen.watch(0.1)
            taken = milliseconds(partial(step, screen, keys, pattern))
            yield Figure(f"tui, a key: {name}", taken, peak_mib=screen.process.peak_mib())
    if track.setup.peers:

        def with_no_saved_screen() -> float:
            """Its cache of parsed messages stays, as our ledger does."""
            (track.home / ".config/tokscale/cache/tui-data-cache.json").unlink(missing_ok=True)
            return time_to(TOKSCALE_FIGURES, track, "tui", peer="tokscale")

        with_no_saved_screen()
        yield Figure(CURRENT_FIGURES, median_of(with_no_saved_screen, seconds, least=3), peer="tokscale")


def idle(track: Track) -> Iterator[Figure]:
    def percent(screen: Screen) -> float:
        screen.watch(5)
        before = screen.process.cpu_seconds()
        screen.watch(IDLE_SECONDS)
        return 100 * (screen.process.cpu_seconds() - before) / IDLE_SECONDS

    with on_a_screen(track, *ALL_TIME) as screen:
        screen.until_it_shows(r"\d calls")
        yield Figure("tui, idle on the overview", percent(screen), "% of a core")
        screen.press("5")
        yield Figure("tui, idle with the pet moving", percent(screen), "% of a core")
    if track.setup.peers:
        with on_a_screen(track, "tui", peer="tokscale") as screen:
            screen.until_it_shows(TOKSCALE_FIGURES)
            yield Figure("tui, idle on the overview", percent(screen), "% of a core", peer="tokscale")
