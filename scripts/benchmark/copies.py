"""Large homes made from a generated one, by copying its logs under new ids. Generating them would take too much memory."""

import itertools
import json
import os
import re
import subprocess
from datetime import UTC, datetime, timedelta
from pathlib import Path

MARK = b"\0\0\0"
# Each matches three digits of an id: a UUID, a prefixed id of a message, request or tool call, and a subagent's id.
IDS = [
    re.compile(rb"(-[0-9a-f]{4}-[0-9a-f]{4}-[0-9a-f]{4}-[0-9a-f]{9})[0-9a-f]{3}"),
    re.compile(rb"(_(?:011C)?[0-9a-f]{17})[0-9a-f]{3}"),
    re.compile(rb"(agent(?:-|Id\":\")(?:a|aside_question-)[0-9a-f]{13})[0-9a-f]{3}"),
]
TIME = re.compile(rb'(?<="timestamp":")[^"]+')
COUNTS = ["input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens", "output_tokens"]


def marked(text: bytes) -> bytes:
    for pattern in IDS:
        text = pattern.sub(lambda match: match[1] + MARK, text)
    return text


def numbered(template: bytes, copy: int) -> bytes:
    return template.replace(MARK, b"%03x" % copy)


def multiply(source: Path, home: Path, copies: int) -> None:
    """As many times the sessions and calls, in the same days."""
    to_compress: dict[str, list[bytes]] = {"--keep": [], "--rm": []}
    for path in sorted(path for path in source.rglob("*") if path.is_file()):
        is_compressed = path.suffix == ".zst"
        plain = path.with_suffix("") if is_compressed else path
        name = marked(os.fsencode(home / plain.relative_to(source)))
        names = [numbered(name, copy) for copy in range(copies)]
        if is_compressed:
            to_compress["--keep" if plain.exists() else "--rm"] += names
            if plain.exists():
                continue
        template = marked(subprocess.check_output(["zstd", "-dc", path]) if is_compressed else path.read_bytes())
        for copy, name in enumerate(names):
            os.makedirs(os.path.dirname(name), exist_ok=True)
            # An index of sessions has no id in its name, and gets the lines of every copy.
            with open(name, "ab") as file:
                file.write(numbered(template, copy))
    for original, names in to_compress.items():
        subprocess.run(["xargs", "-0r", "zstd", "-q", original], input=b"\0".join(names), check=True)


def tokens_of(lines: list[bytes]) -> int:
    """Each block of an answer repeats its usage, and the last is the whole. An advisor's call is apart from it."""
    records = (json.loads(line) for line in lines if b'"usage"' in line)
    last = {record["message"]["id"]: record["message"]["usage"] for record in records if record["type"] == "assistant"}
    return sum(
        call[count] for usage in last.values() for call in [usage, *usage.get("iterations", [])] for count in COUNTS
    )


def lengthen(source: Path, home: Path, size: int) -> int:
    """One Claude Code session that repeats the longest one until it has `size` bytes. Returns its tokens."""
    longest = max(source.glob(".claude/projects/*/*.jsonl"), key=lambda path: path.stat().st_size)
    # These two tell of calls in other files, which stay behind.
    lines = [line for line in longest.open("rb") if b'"cost-state"' not in line and b'"agentId"' not in line]
    session = longest.stem.encode()
    template = marked(b"".join(lines)).replace(marked(session), session)
    first, *pieces = TIME.split(template)
    copies = -(-size // len(template))
    start = datetime(2026, 9, 1, tzinfo=UTC)
    times = (f"{start + timedelta(seconds=5 * step):%FT%T}.000Z".encode() for step in itertools.count())
    path = home / longest.relative_to(source)
    path.parent.mkdir(parents=True)
    with path.open("wb") as file:
        for copy in range(copies):
            file.write(numbered(first + b"".join(next(times) + piece for piece in pieces), copy))
    return copies * tokens_of(lines)
