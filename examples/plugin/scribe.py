"""A pawtrail plugin for Scribe, a made-up agent that logs a JSON line for each turn."""

import json
import sys
from pathlib import Path


def say(kind, **fields):
    print(json.dumps({"type": kind, **fields}))


request = json.load(sys.stdin)
path = Path(request["path"])
offset = int(request["cursor"] or 0)
say("start", protocol=1)

with path.open("rb") as log:
    log.seek(offset)
    for line in log:
        if not line.endswith(b"\n"):
            break  # Scribe is still writing it.
        offset += len(line)
        turn = json.loads(line)
        shared = {"at": turn["time"], "session": path.stem, "cwd": turn["folder"]}
        counts = {
            "inputTokens": turn["prompt_tokens"] - turn["cached_tokens"],
            "cacheReadTokens": turn["cached_tokens"],
            "outputTokens": turn["reply_tokens"],
        }
        say("call", id=turn["id"], model=turn["model"], **shared, **counts)
        if request["conversation"]:
            say("message", id=f"{turn['id']}/prompt", role="prompt", text=turn["prompt"], **shared)
            say("message", id=f"{turn['id']}/reply", role="answer", text=turn["reply"], **shared)

say("end", cursor=str(offset))
