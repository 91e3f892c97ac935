//! From events to slices.

use pawtrail_live::Hooked::{self, *};
use serde_json::{Value, json};

use crate::world::World;

const SLICE: &str = "state.d/claude_code:s.json";

fn event(name: &str, mut fields: Value) -> Value {
    (fields["hook_event_name"], fields["session_id"]) = (name.into(), "s".into());
    fields
}

fn plain(name: &str) -> Value {
    event(name, json!({}))
}

fn tool(name: &str, tool: &str) -> Value {
    event(name, json!({"tool_name": tool}))
}

fn prompt() -> Value {
    event("UserPromptSubmit", json!({"prompt": "Fix it"}))
}

/// Each event comes with the state that follows it, and the text of any bubble.
#[track_caller]
fn replay(agent: Hooked, steps: &[(Value, &str)]) {
    let mut world = World::new();
    for (payload, expected) in steps {
        world.hook(agent, payload.clone());
        let slices = world.folder.fresh_slices(world.now);
        let shown = slices.iter().map(|slice| [slice.state.to_string()].into_iter().chain(slice.bubble()));
        assert_eq!(shown.flatten().collect::<Vec<_>>().join(" "), *expected, "{payload}");
    }
}

#[test]
fn a_slice_has_the_keys_of_schema_10_and_carries_its_stamps() {
    let mut world = World::new();
    let time = |second| format!("2026-06-17T12:00:0{second}.000Z");
    world.hook(Claude, event("SessionStart", json!({"cwd": "/srv/shop"})));
    world.hook(Claude, event("UserPromptSubmit", json!({"prompt": " Fix\n the   greeting "})));
    world.hook(Claude, event("PreToolUse", json!({"tool_name": "Bash", "tool_input": {"command": "ls"}})));
    assert_eq!(world.read(SLICE)["tool_command"], "ls");
    world.hook(Claude, plain("Stop"));
    let expected = json!({
        "schema_version": 10, "origin": "claude_code", "session_id": "s", "activity_state": "standby", "updated_at": time(4),
        "source_event": {"origin": "claude_code", "kind": "session_end", "name": "Stop", "repo_root": "/srv/shop"},
        "attention": {"reason_kind": "input_requested", "summary": "Fix the greeting", "created_at": time(4),
            "expires_at": "2026-06-17T14:00:04.000Z"},
        "session_started_at": time(1), "prompt_started_at": time(2), "turn_ended_at": time(4),
    });
    assert_eq!(world.read(SLICE), expected);

    let mut stamps_after = |payload| {
        world.hook(Claude, payload);
        ["prompt_started_at", "errored_since", "turn_ended_at"]
            .map(|key| world.read(SLICE)[key].as_str().map(String::from))
    };
    assert_eq!(
        stamps_after(event("UserPromptSubmit", json!({"prompt": "é".repeat(200)}))),
        [Some(time(5)), None, None]
    );
    stamps_after(plain("StopFailure"));
    assert_eq!(stamps_after(plain("StopFailure")), [Some(time(5)), Some(time(6)), None]);
    assert_eq!(stamps_after(plain("SessionStart")), [None, None, None]);
    assert_eq!(world.read("prompt-attention.json")["by_session"]["claude_code:s"]["summary"], "é".repeat(120));
}

#[test]
fn a_later_or_newer_slice_stays_and_a_corrupt_one_is_replaced() {
    let mut world = World::new();
    let later = json!({"activity_state": "editing", "updated_at": world.time(60)});
    let newer = json!({"schema_version": 11});
    for old in [later, newer] {
        world.write(SLICE, &old);
        world.hook(Claude, prompt());
        assert_eq!(world.read(SLICE), old);
    }
    world.write(SLICE, "{");
    world.hook(Claude, prompt());
    assert_eq!(world.read(SLICE)["activity_state"], "thinking");
    world.hook(Claude, plain("session_end"));
    assert!(!world.has(SLICE));
}

#[test]
fn a_tools_class_gives_the_state_and_many_reads_are_cramming() {
    let read = [(tool("PreToolUse", "Read"), "reading"), (tool("PostToolUse", "Read"), "reading")];
    let others = [
        ("view_file", "cramming"),
        ("multi_replace_string_in_file", "editing"),
        ("READ", "reading"),
        ("Glob", "searching"),
        ("mcp__github__issues", "web_search"),
        ("Bash", "implementing"),
        ("TodoWrite", "thinking"),
        ("AskUserQuestion", "waiting_for_input Approval required"),
    ];
    let others = others.map(|(name, state)| (tool("PreToolUse", name), state));
    replay(Claude, &[&read[..], &read, &others, &[(tool("PostToolUse", "AskUserQuestion"), "thinking")]].concat());
    replay(Cursor, &["reading", "reading", "cramming"].map(|state| (tool("postToolUse", "Read"), state)));
}

#[test]
fn a_shell_command_is_judged_by_its_parts() {
    let commands = [
        ("cd app && cargo test 2>&1 | tail -20", "testing"),
        ("npm test && git commit -m x", "git_ops"),
        ("rg 'a|b' src | head", "searching"),
        ("cat notes.txt | grep todo", "thinking"),
        ("sed -i s/a/b/ x.py", "implementing"),
        ("sed -n 1p x.py", "thinking"),
        ("git branch", "implementing"),
        ("lsof", "implementing"),
        ("CI=1 python -m pytest", "testing"),
        ("echo '=====' ; grep x y", "searching"),
        ("echo \"a \\\" ; git push\"", "implementing"),
        ("make\npnpm run lint", "verifying"),
        ("xcodebuild -scheme App test", "testing"),
        ("serve & cargo clippy", "verifying"),
    ];
    let step = |(command, state)| {
        (event("PreToolUse", json!({"tool_name": "Bash", "tool_input": {"command": command}})), state)
    };
    replay(Codex, &commands.map(step));
    let as_text = json!({"event": "preToolUse", "toolName": "bash", "toolArgs": r#"{"command": "go test"}"#});
    replay(Copilot, &[(as_text, "testing")]);
}

#[test]
fn claude_codes_approvals_subagents_and_failures() {
    let of_subagent = |name| event(name, json!({"agent_id": "x", "tool_name": "Edit"}));
    let limit = json!({"error": "rate_limit", "last_assistant_message": "Try again at 5pm"});
    replay(
        Claude,
        &[
            (plain("InstructionsLoaded"), ""),
            (prompt(), "thinking"),
            (event("SessionStart", json!({"source": "compact"})), "thinking"),
            (tool("PermissionRequest", "Bash"), "waiting_for_input Approval required"),
            (tool("PostToolUse", "Bash"), "implementing"),
            (of_subagent("PreToolUse"), "editing"),
            (of_subagent("Stop"), "editing"),
            (tool("PostToolUseFailure", "Edit"), "thinking"),
            (plain("Stop"), "standby Re: Fix it"),
            (of_subagent("PostToolUse"), "standby Re: Fix it"),
            (event("Notification", json!({"notification_type": "idle_prompt"})), "standby Re: Fix it"),
            (event("PostToolUseFailure", json!({"is_interrupt": true})), "idle"),
            (event("StopFailure", json!({"error": "server_error", "error_details": "id 14290"})), "errored id 14290"),
            (event("StopFailure", limit), "errored Rate limit: Try again at 5pm"),
            (plain("SessionEnd"), "errored Rate limit: Try again at 5pm"),
        ],
    );
}

#[test]
fn each_agents_own_signs() {
    let (waits, done) = ("waiting_for_input Approval required", "standby Waiting for your input");
    replay(Codex, &[(prompt(), "thinking"), (plain("Interrupt"), "idle")]);
    replay(
        Qwen,
        &[(tool("PostToolUse", "edit"), "editing"), (event("UserPromptSubmit", json!({"prompt": ""})), "editing")],
    );
    let failed = event("AfterTool", json!({"tool_name": "replace", "tool_response": {"error": {"message": "no"}}}));
    let asks = event("Notification", json!({"notification_type": "ToolPermission"}));
    replay(Gemini, &[(asks, waits), (failed, "thinking"), (plain("AfterAgent"), done)]);
    let notice = |message| event("Notification", json!({"message": message}));
    replay(Droid, &[(notice("Droid is waiting for your input"), ""), (notice("Droid needs your permission"), waits)]);
    let below = |parent| json!({"hook_event_name": "PreToolUse", "session_id": "own", "parent_agent_id": parent, "tool_name": "Edit"});
    replay(
        Copilot,
        &[
            (tool("PermissionRequest", "Bash"), ""),
            (below("sub"), ""),
            (prompt(), "thinking"),
            (below("s"), "editing"),
            (
                json!({"hook_event_name": "Notification", "sessionId": "s", "notification_type": "permission_prompt"}),
                waits,
            ),
            (event("ErrorOccurred", json!({"error": {"message": "HTTP 429"}})), "errored Rate limit: HTTP 429"),
            (event("Stop", json!({"stop_reason": "max_tokens"})), "errored Something went wrong"),
        ],
    );
    let stop = |status| event("stop", json!({"status": status}));
    let crash = event("sessionEnd", json!({"reason": "error", "error_message": "Gone"}));
    replay(Cursor, &[(stop("completed"), done), (stop("aborted"), "idle"), (crash, "errored Gone")]);
    replay(
        Antigravity,
        &[
            (plain("PreInvocation"), "thinking"),
            (
                event("PostToolUse", json!({"toolCall": {"name": "run_command", "args": {"CommandLine": "jest"}}})),
                "testing",
            ),
            (plain("PreInvocation"), "testing"),
            (event("Stop", json!({"fullyIdle": false, "error": ""})), "thinking"),
            (event("Stop", json!({"fullyIdle": true})), done),
            (event("PostToolUse", json!({"toolCall": null})), done),
            (
                event("Stop", json!({"fullyIdle": true, "error": "RESOURCE_EXHAUSTED"})),
                "errored Rate limit: RESOURCE_EXHAUSTED",
            ),
        ],
    );
}

#[test]
fn the_delivery_tool_learns_the_session_only_where_it_is_used() {
    let mut world = World::new();
    let id = "7c1f0a52-93de-4b6e-8a41-2f5d6c7e8b90";
    let payload = json!({"hook_event_name": "Stop", "session_id": id, "cwd": world.path("shop/src")});
    world.write("shop/.git/HEAD", "");
    world.hook(Codex, payload.clone());
    world.write("shop/.son-of-anton/README", "");
    world.write("shop/orchestrator.config.json", json!({"codogotchi": {"enabled": false}}));
    world.hook(Codex, payload.clone());
    assert!(!world.has("shop/.soa"));
    world.write("shop/orchestrator.config.json", "{}");
    world.hook(Codex, payload);
    let expected = json!({"origin": "codex", "session_id": id, "updated_at": world.time(0)});
    assert_eq!(world.read("shop/.soa/active-session.json"), expected);
}

#[test]
fn a_subagents_tool_ends_only_its_own_wait_and_leads_back_to_where_the_parent_was() {
    let runs = |name, command: &str| {
        event(name, json!({"agent_id": "x", "tool_name": "Bash", "tool_input": {"command": command}}))
    };
    let (waits, done) = ("waiting_for_input Approval required", "standby Re: Fix it");
    let (failed, long) = ("errored Something went wrong", format!("make {}", "x".repeat(3000)));
    replay(
        Claude,
        &[
            (prompt(), "thinking"),
            (runs("PermissionRequest", "cargo test"), waits),
            (runs("PreToolUse", "cargo test"), waits),
            (runs("PostToolUse", "ls"), waits),
            (runs("PostToolUse", "cargo test"), "testing"),
            (plain("Stop"), done),
            (runs("PermissionRequest", &long), waits),
            (runs("PostToolUse", &long), done),
            (plain("SubagentStop"), done),
            (tool("PreToolUse", "Edit"), "editing"),
            (runs("PermissionRequest", "ls"), waits),
            (runs("PostToolUseFailure", "ls"), "thinking"),
            (plain("StopFailure"), failed),
            (runs("PostToolUse", "ls"), failed),
            (runs("PermissionRequest", "ls"), waits),
            (runs("PostToolUse", "ls"), failed),
        ],
    );
}

#[test]
fn a_denied_approval_ends_a_wait_once_no_other_subagent_or_the_session_itself_asks() {
    let asks = |subagent: &str| event("PermissionRequest", json!({"agent_id": subagent, "tool_name": "Bash"}));
    let goes_on = |subagent: &str| event("PostToolBatch", json!({"agent_id": subagent, "tool_calls": []}));
    let (waits, done) = ("waiting_for_input Approval required", "standby Re: Fix it");
    replay(
        Claude,
        &[
            (prompt(), "thinking"),
            (asks("x"), waits),
            (event("Notification", json!({"notification_type": "permission_prompt"})), waits),
            (plain("PostToolBatch"), waits),
            (goes_on("y"), waits),
            (goes_on("x"), "thinking"),
            (tool("PermissionRequest", "Edit"), waits),
            (asks("x"), waits),
            (goes_on("x"), waits),
            (plain("Stop"), done),
            (goes_on("x"), done),
            (asks("x"), waits),
            (asks("y"), waits),
            (goes_on("y"), waits),
            (goes_on("x"), done),
        ],
    );
}

#[test]
fn a_read_that_two_hooks_report_counts_once() {
    let mut world = World::new();
    for expected in ["reading", "reading", "cramming"] {
        for (hook, name) in [(Claude, "preToolUse"), (Claude, "postToolUse"), (Cursor, "postToolUse")] {
            world.hook(hook, event(name, json!({"tool_name": "Read", "cursor_version": "3"})));
            assert_eq!(world.read("state.d/cursor:s.json")["activity_state"], expected);
        }
    }
}
