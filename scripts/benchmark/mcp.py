"""The MCP server's tools."""

import itertools
import json
from collections.abc import Iterator
from functools import partial
from typing import Any

from .figures import Figure, median_of, milliseconds
from .track import Track

HELLO = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "bench", "version": "1"}}


def tools(track: Track) -> Iterator[Figure]:
    questions = [
        ("usage", "by day", {"by": "day"}),
        ("usage", "by session", {"by": "session"}),
        ("limits", "", {}),
        ("search", "parser", {"text": "parser"}),
        ("session", "LONGEST", {"session": track.longest_session}),
        ("file_history", "FILE", {"path": track.edited_file}),
    ]
    with track.start("mcp") as server:
        numbers = itertools.count()

        def ask(method: str, parameters: object) -> Any:
            server.send(json.dumps({"jsonrpc": "2.0", "id": next(numbers), "method": method, "params": parameters}))
            answer = json.loads(server.line_with())
            if "error" in answer or answer["result"].get("isError"):
                raise SystemExit(f"{parameters} gets {answer}")
            return answer["result"]

        yield Figure("mcp, to its greeting", milliseconds(partial(ask, "initialize", HELLO)), "ms", server.peak_mib())
        server.send(json.dumps({"jsonrpc": "2.0", "method": "notifications/initialized"}))
        if untimed := {tool["name"] for tool in ask("tools/list", {})["tools"]} - {tool for tool, _, _ in questions}:
            raise SystemExit(f"these MCP tools have no case: {', '.join(untimed)}")
        for tool, about, arguments in questions:
            call = partial(ask, "tools/call", {"name": tool, "arguments": arguments})
            median = median_of(partial(milliseconds, call), track.setup.seconds)
            yield Figure(f"mcp {tool} {about}".strip(), median, peak_mib=server.peak_mib())
