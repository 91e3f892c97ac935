"""What is measured, and how often."""

import statistics
import time
from collections.abc import Callable
from dataclasses import dataclass

MOST_RUNS = 25


@dataclass
class Figure:
    case: str
    value: float
    unit: str = "ms"
    peak_mib: float | None = None
    peer: str | None = None
    """The other program whose figure this is, for the case of the same name."""

    def __str__(self) -> str:
        digits = 0 if self.value >= 10 else 1 if self.value >= 1 else 2
        memory = "" if self.peak_mib is None else f", {self.peak_mib:,.0f} MiB"
        return f"{self.value:,.{digits}f} {self.unit}{memory}"


def milliseconds(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return 1000 * (time.perf_counter() - started)


def median_of(run: Callable[[], float], seconds: float, least: int = 1) -> float:
    """Repeats for about as many seconds, so that a quick case gets many runs and a slow one few."""
    end = time.monotonic() + seconds
    times = [run() for _ in range(least)]
    while time.monotonic() + times[-1] / 1000 < end and len(times) < MOST_RUNS:
        times.append(run())
    return statistics.median(times)
