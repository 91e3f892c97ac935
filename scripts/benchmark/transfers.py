"""Exports, bundles and imports."""

from collections.abc import Iterator
from datetime import UTC, datetime, timedelta

from .commands import in_formats
from .figures import Figure
from .track import Track

CURSOR_HEADER = (
    "Date,Kind,Model,Input (w/ Cache Write),Input (w/o Cache Write),Cache Read,Output Tokens,Total Tokens,Cost"
)
CURSOR_ROWS = 10_000


def carried(track: Track, *options: str) -> Iterator[Figure]:
    name = " ".join(["export --bundle FILE", *options])
    bundle, other = track.home / "bundle", track.elsewhere("other-machine")
    what = "conversations" if options else "calls"
    yield track.time(name, "export", "--bundle", str(bundle), *options, before=lambda: bundle.unlink(missing_ok=True))
    yield other.time(f"import, a bundle of {what}", "import", str(bundle), before=lambda: other.remove(other.data))
    other.checked_totals()
    if not options:
        yield other.time("import, the same again", "import", str(bundle))
    track.remove(other.home)
    bundle.unlink()


def bundles(track: Track) -> Iterator[Figure]:
    yield from carried(track)


def all_text(track: Track) -> Iterator[Figure]:
    """Each case handles every word of every conversation."""
    yield from in_formats(track, "export --only messages", ["jsonl", "csv"])
    yield from carried(track, "--conversations")


def changes(track: Track) -> Iterator[Figure]:
    times = (datetime(2026, 9, 1, tzinfo=UTC) + timedelta(minutes=row) for row in range(CURSOR_ROWS))
    rows = [f"{at:%FT%T}.000Z,Included,gpt-5.5,100,200,300,400,1000,0.01" for at in times]
    (track.home / "cursor.csv").write_text("\n".join([CURSOR_HEADER, *rows]))
    yield track.time(f"import, {CURSOR_ROWS:,} rows of Cursor's CSV", "import", "cursor.csv", once=True)
    track.tokens += 1000 * CURSOR_ROWS
    yield track.time("forget --session LONGEST", "forget", "--yes", "--session", track.longest_session, once=True)
