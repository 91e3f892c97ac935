"""The commands that follow the agents and print a line for each change. The dashboards' delays are with their cases."""

import itertools
from collections.abc import Iterator

from .figures import Figure
from .track import Track


def delays(track: Track) -> Iterator[Figure]:
    with track.start("sync", "--watch") as watcher:

        def call_and_see() -> None:
            track.make_a_call()
            watcher.line_with("1 new message")

        watcher.line_with()
        yield track.delay("from a call to sync --watch", watcher, call_and_see)

    with track.start("live", "--follow", "--json") as follower:
        steps = itertools.cycle([("git status", "git_ops"), ("cargo test", "testing")])

        def hook_and_see() -> None:
            command, state = next(steps)
            event = track.payload(hook_event_name="PreToolUse", tool_name="Bash", tool_input={"command": command})
            track.run("hook", "claude", stdin=event)
            follower.line_with(f'"state":"{state}"')

        follower.line_with()
        yield track.delay("from a hook to live --follow", follower, hook_and_see)
