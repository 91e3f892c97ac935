#!/usr/bin/env python3
"""Replay RECORDINGS/AGENT/hooks.jsonl through the hook, and check every session's state after every event.

The expected states come from the rules below, which share no code with the hook. OpenCode's and Pi's events go through
the installed plugin, which needs Node.js.
"""

import argparse
import json
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

Json = dict[str, Any]

ORIGINS = {"claude": "claude_code"} | {
    name: name for name in ("codex", "gemini", "qwen", "droid", "copilot", "opencode", "pi")
}
PLUGINS = {"opencode": ".config/opencode/plugins/pawtrail.js", "pi": ".pi/agent/extensions/pawtrail.ts"}
EVENTS = {
    "start": "SessionStart sessionStart session_start session.created",
    "prompt": "UserPromptSubmit userPromptSubmitted BeforeAgent chat.message input",
    "before": "PreToolUse preToolUse BeforeTool tool.execute.before tool_execution_start",
    "after": "PostToolUse postToolUse AfterTool tool.execute.after tool_execution_end",
    "thinking": "PostToolUseFailure postToolUseFailure",
    "waiting_for_input": "PermissionRequest permission_prompt ToolPermission",
    "idle": "Interrupt",
    "errored": "StopFailure errorOccurred",
    "standby": "Stop agentStop AfterAgent session.idle",
    "over": "SessionEnd sessionEnd session_shutdown",
}
TOOLS = {
    "shell": "bash execute run_shell_command",
    "editing": "edit write replace write_file apply_patch applypatch",
    "reading": "read read_file view",
}


@dataclass
class Oracle:
    """Each session's state, with the prompt that its bubble repeats."""

    agent: str
    states: dict[str, str] = field(default_factory=dict)
    prompts: dict[str, str] = field(default_factory=dict)
    parents: dict[str, str] = field(default_factory=dict)
    commands: dict[str, str] = field(default_factory=dict)
    reads: int = 0

    def take(self, line: Json) -> None:
        facts = flattened(line)
        name = facts.get("notification_type") or facts.get("hook_event_name") or facts.get("event") or facts["hook"]
        kind = class_of(facts["type"] if name == "event" else name, EVENTS)
        own = next((facts[key] for key in ("session_id", "sessionId", "sessionID", "session") if key in facts), "")
        if parent := facts.get("parentAgentId") or facts.get("parentID") if kind else None:
            self.parents[own] = parent
        session, is_subagent = self.parents.get(own, own), own in self.parents or "agent_id" in facts
        was = self.states.get(session)
        if is_subagent and (kind not in ("before", "after", "thinking", "waiting_for_input") or was == "standby"):
            return
        if state := self.next_state(kind, session, facts):
            self.reads = self.reads + (kind == "before") if state == "reading" else 0
            self.states[session] = "cramming" if self.reads >= 3 else state

    def next_state(self, kind: str | None, session: str, facts: Json) -> str | None:
        was = self.states.get(session)
        match kind:
            case "start":
                return None if facts.get("source") == "compact" else "idle"
            case "prompt":
                if prompt := facts.get("prompt") or facts.get("text") or facts.get("parts", [{}])[0].get("text"):
                    self.prompts[session] = " ".join(prompt.split())[:120].strip()
                return "thinking" if prompt or self.agent != "qwen" else None
            case "before" | "after":
                return self.tool_state(session, facts)
            case "standby" if self.agent == "opencode" and was in ("idle", "standby", "errored"):
                return None
            case "over":
                return None if was == "errored" else "idle"
        return kind

    def tool_state(self, session: str, facts: Json) -> str:
        tool = class_of(next(facts[key] for key in ("tool_name", "toolName", "tool") if key in facts).lower(), TOOLS)
        if facts.get("isError"):
            return "thinking"
        if tool != "shell":
            return tool or "thinking"
        command = self.commands[session] = facts.get("command") or self.commands[session]
        return "thinking" if re.match(r"(cat|ls) ", command) else "implementing"

    def expected(self) -> dict[str, tuple[str, str | None]]:
        def bubble(session: str, state: str) -> str | None:
            return self.prompts.get(session, "Waiting for your input") if state == "standby" else None

        return {f"{ORIGINS[self.agent]}:{key}": (state, bubble(key, state)) for key, state in self.states.items()}


def class_of(name: str, table: dict[str, str]) -> str | None:
    return next((key for key, names in table.items() if name in names.split()), None)


def flattened(line: Json) -> Json:
    facts = dict(line)
    for wrapper in ("payload", "properties", "info", "input", "output", "tool_input", "toolArgs", "args"):
        if isinstance(inner := facts.get(wrapper), dict):
            facts = (
                {"command": inner.get("command")} if wrapper in ("tool_input", "toolArgs", "args") else inner
            ) | facts
    return facts


def deliveries(binary: Path, agent: str, lines: list[Json], home: Path) -> Iterator[Json]:
    """Yield each line once the hook has taken it."""
    environment = {"HOME": str(home)} | ({"COPILOT_CLI": "1"} if agent == "copilot" else {})
    if agent not in PLUGINS:
        for line in lines:
            # Copilot's recording notes the event's name beside each payload.
            event, payload = ([line["event"]], line["payload"]) if agent == "copilot" else ([], line)
            call = [str(binary), "hook", agent, *event]
            run = subprocess.run(
                call, input=json.dumps(payload).encode(), env=environment, capture_output=True, check=True
            )
            if run.stdout or run.stderr:
                sys.exit(f"{agent}: the hook printed {run.stdout + run.stderr!r}")
            yield line
        return
    subprocess.run([binary, "hooks", "install", agent], env=environment, capture_output=True, check=True)
    call = [
        shutil.which("node") or "node",
        str(Path(__file__).with_name("drive_plugin.mjs")),
        str(home / PLUGINS[agent]),
    ]
    with subprocess.Popen(call, env=environment, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as node:
        for line in lines:
            print(json.dumps(line), file=node.stdin, flush=True)
            if not (node.stdout and node.stdout.readline()):
                sys.exit(f"{agent}: the plugin failed on {line}")
            yield line


def on_disk(home: Path) -> dict[str, tuple[str, str | None]]:
    slices = {path.stem: json.loads(path.read_text()) for path in home.glob(".codogotchi/state.d/*")}
    return {
        key: (it["activity_state"], it["attention"]["summary"] if it["activity_state"] == "standby" else None)
        for key, it in slices.items()
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("recordings", type=Path)
    parser.add_argument("binary", type=Path)
    arguments = parser.parse_args()
    for agent in ORIGINS:
        lines = [json.loads(line) for line in (arguments.recordings / agent / "hooks.jsonl").read_text().splitlines()]
        oracle, seen = Oracle(agent), set[str]()
        with tempfile.TemporaryDirectory() as home:
            for number, line in enumerate(deliveries(arguments.binary.resolve(), agent, lines, Path(home)), 1):
                oracle.take(line)
                if (found := on_disk(Path(home))) != oracle.expected():
                    sys.exit(f"{agent}, line {number}: expected {oracle.expected()}, found {found}")
                seen.update(state for state, _ in found.values())
        if not seen:
            sys.exit(f"{agent}: no event gave a state")
        print(f"{agent}: {len(lines)} events; {', '.join(sorted(seen))}")


if __name__ == "__main__":
    main()
