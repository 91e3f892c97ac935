//! The scripts for OpenCode and Pi, run by Node.js.

use std::io::{BufRead, BufReader, Write};
use std::process::Command;

use serde_json::{Value, json};

use super::{rows, start};
use crate::home::Home;
use crate::stores::Edit;

/// Each event comes with the row that follows it.
fn drive(agent: &str, steps: &[(Value, &str)]) {
    let home = Home::new();
    let plugin = home.json(&format!("hooks install {agent}"))["hooks"][0]["file"].take();
    let mut node = Command::new("node");
    node.args([concat!(env!("CARGO_MANIFEST_DIR"), "/../../scripts/drive_plugin.mjs"), plugin.as_str().unwrap()]);
    let mut node = start(node.env_clear().env("PATH", std::env::var_os("PATH").unwrap()).env("HOME", home.path("")));
    let mut answers = BufReader::new(node.stdout.take().unwrap()).lines();
    for (event, expected) in steps {
        writeln!(node.stdin.as_ref().unwrap(), "{event}").unwrap();
        answers.next();
        assert_eq!(rows(&home, "sessions", &["session", "state", "title", "waitsFor"]), [*expected], "{event}");
    }
    assert!(node.wait().unwrap().success());
}

#[test]
fn opencodes_subagents_count_for_their_parent() {
    let bus =
        |kind: &str, properties: Value| json!({"hook": "event", "payload": {"type": kind, "properties": properties}});
    let of = |kind, session: &str| bus(kind, json!({"sessionID": session}));
    let call =
        |hook: &str, input: Value, output: Value| json!({"hook": hook, "payload": {"input": input, "output": output}});
    let says = |session: &str, text: &str| {
        call("chat.message", json!({"sessionID": session}), json!({"parts": [{"text": text}]}))
    };
    let fails = |error: Value| of("session.error", "top").with("payload.properties.error", error);
    let test = call(
        "tool.execute.before",
        json!({"sessionID": "sub", "tool": "bash"}),
        json!({"args": {"command": "pytest"}}),
    );
    drive(
        "opencode",
        &[
            (
                bus("session.created", json!({"info": {"id": "top", "title": "New session - 2026"}})),
                "top idle null null",
            ),
            (says("top", "Fix it"), "top thinking Fix it null"),
            (bus("session.created", json!({"info": {"id": "sub", "parentID": "top"}})), "top thinking Fix it null"),
            (says("sub", "Check it"), "top thinking Fix it null"),
            (bus("session.updated", json!({"info": {"id": "top", "title": "Greeting"}})), "top thinking Fix it null"),
            (test, "top testing Greeting null"),
            (of("session.idle", "sub"), "top testing Greeting null"),
            (call("tool.execute.before", json!({}), Value::Null), "top testing Greeting null"),
            (of("question.asked", "top"), "top waiting_for_input Greeting An answer"),
            (fails(json!({"name": "MessageAbortedError"})), "top idle Greeting null"),
            (fails(json!({"name": "APIError", "data": {"message": "Busy"}})), "top errored Greeting Busy"),
            (of("session.idle", "top"), "top errored Greeting Busy"),
            (of("permission.replied", "top"), "top thinking Greeting null"),
            (of("session.idle", "top").with("exit", true), "top standby Greeting Your next prompt"),
        ],
    );
}

#[test]
fn pis_turn_ends_only_once_it_has_settled() {
    let on = |hook: &str, payload: Value| json!({"hook": hook, "session": "s", "cwd": "/srv/shop", "payload": payload});
    let ends = |reason: &str| on("agent_end", json!({"messages": [{"stopReason": reason, "errorMessage": "Busy"}]}));
    drive(
        "pi",
        &[
            (on("input", json!({"text": "Go"})), "s thinking Go null"),
            (
                on("tool_execution_start", json!({"toolName": "bash", "args": {"command": "git push"}})),
                "s git_ops Go null",
            ),
            (on("tool_execution_end", json!({"toolName": "bash", "isError": false})), "s git_ops Go null"),
            (ends("error"), "s git_ops Go null"),
            (on("ui_prompt_start", json!({})), "s waiting_for_input Go Approval required"),
            (on("ui_prompt_end", json!({})), "s thinking Go null"),
            (on("agent_settled", json!({})), "s errored Go Busy"),
            (ends("stop"), "s errored Go Busy"),
            (on("agent_settled", json!({"aborted": false})), "s standby Go Your next prompt"),
            (on("ui_prompt_start", json!({})), "s standby Go Your next prompt"),
            (on("session_shutdown", json!({})).with("exit", true), "s idle Go null"),
        ],
    );
}
