//! Most things are in a rollout twice. Talk is taken from the events, which carry no injected context. Tool calls and
//! results are taken from wherever they come first, under their call's id. Every Code has no event for a prompt,
//! so all of its talk is taken from the response items.

use std::collections::BTreeMap;

use pawtrail_model::{Edit, Key, Role};
use serde::Deserialize;

use super::FAMILY;
use super::line::Line;
use super::rollout::State;
use crate::read::json::{self, Raw, Text, filled};
use crate::read::log::LineFormat;
use crate::read::utterance::{Draft, Utterance};
use crate::read::{Flaw, Sink, Source, edits, tools};

/// A user message that starts with one of these was written by the agent.
const NOT_TYPED: &[&str] = &[
    "<environment_context>",
    "<user_instructions>",
    "# AGENTS.md",
    "<INSTRUCTIONS>",
    "<skill>",
    "<recommended_plugins>",
    "<turn_aborted>",
    "<user_shell_command>",
    "<subagent_notification>",
    "== System Status ==",
];

/// An event, a response item, or the item in an `item_completed` event.
#[derive(Deserialize)]
struct Piece<'a> {
    #[serde(borrow, rename = "type")]
    kind: Option<Text<'a>>,
    #[serde(default, deserialize_with = "crate::read::nesting::limited")]
    item: Option<Box<Piece<'a>>>,
    id: Option<Text<'a>>,
    call_id: Option<Text<'a>>,
    name: Option<Text<'a>>,
    namespace: Option<Text<'a>>,
    #[serde(alias = "message", alias = "text")]
    content: Option<Raw<'a>>,
    role: Option<Raw<'a>>,
    summary: Option<Raw<'a>>,
    summary_text: Option<Raw<'a>>,
    #[serde(alias = "input", alias = "action")]
    arguments: Option<Raw<'a>>,
    command: Option<Raw<'a>>,
    #[serde(alias = "aggregated_output")]
    output: Option<Raw<'a>>,
    stdout: Option<Text<'a>>,
    exit_code: Option<i64>,
    status: Option<Raw<'a>>,
    success: Option<bool>,
    changes: Option<Raw<'a>>,
}

pub fn read(state: &mut State, text: &str, sink: &mut Sink) -> Result<(), Flaw> {
    let line: Line<Piece> = match json::parse(text) {
        Ok(line) => line,
        Err(Flaw::BadValue(_)) => return Ok(()),
        Err(flaw) => return Err(flaw),
    };
    let is_event = line.kind.as_deref() == Some("event_msg");
    let Some((piece, at)) = line.payload.zip(json::moment(&line.timestamp)) else { return Ok(()) };
    if state.is_inherited(line.ordinal) || !(is_event || line.kind.as_deref() == Some("response_item")) {
        return Ok(());
    }
    let piece = piece.item.as_deref().unwrap_or(&piece);
    if is_event && state.is_every_code {
        return Ok(());
    }
    let role = match piece.kind.as_deref().filter(|_| is_event || state.is_every_code) {
        Some("message") if !is_event => match json::string(&piece.role).as_deref() {
            Some("user") => Role::Prompt,
            Some("assistant") => Role::Answer,
            _ => return Ok(()),
        },
        Some("reasoning") if !is_event => Role::Thinking,
        Some("user_message" | "UserMessage") => Role::Prompt,
        Some("agent_message" | "AgentMessage") => Role::Answer,
        Some("agent_reasoning" | "Reasoning") => Role::Thinking,
        _ => {
            let said = Utterance { origin: &state.origin(), at, identity: Key::of(FAMILY, "tool") };
            for draft in tool_messages(piece) {
                said.send(if state.is_every_code { with_shell_patch(draft) } else { draft }, sink);
            }
            return Ok(());
        }
    };
    let text = match json::loosely::<Vec<Text>>(&piece.summary_text) {
        Some(summary) => summary.into_iter().map(String::from).collect::<Vec<_>>().join("\n"),
        None => tools::text_of_content(piece.summary.as_ref().or(piece.content.as_ref())),
    };
    state.said += 1;
    let identity = match filled(&piece.id) {
        Some(id) => Key::of(FAMILY, ("item", id)),
        None => Key::of(FAMILY, (state.turn.as_ref().unwrap_or(&state.fork_root), state.said)),
    };
    if role != Role::Prompt || !NOT_TYPED.iter().any(|start| text.trim_start().starts_with(start)) {
        Utterance { origin: &state.origin(), at, identity }.send(Draft::text(role, text), sink);
    }
    Ok(())
}

/// An edit that is made by running `apply_patch` in the shell.
fn with_shell_patch(message: Draft) -> Draft {
    if message.role != Role::ToolCall || !message.text.starts_with("apply_patch") {
        return message;
    }
    let edits = edits::from_patch_text(&message.text);
    message.with_edits(edits)
}

fn tool_messages(piece: &Piece) -> Vec<Draft> {
    let Some(id) = filled(&piece.call_id).or(filled(&piece.id)) else { return Vec::new() };
    let status = json::string(&piece.status);
    let failed = piece.success == Some(false)
        || piece.exit_code.is_some_and(|code| code != 0)
        || matches!(status.as_deref(), Some("failed" | "declined"));
    let output = || tools::text_of_content(&piece.output);
    match piece.kind.as_deref().unwrap_or_default() {
        "function_call" | "custom_tool_call" | "local_shell_call" => {
            let name = filled(&piece.name).unwrap_or("shell");
            let name = match filled(&piece.namespace).filter(|namespace| namespace.starts_with("mcp__")) {
                Some(server) => format!("{}__{name}", server.trim_end_matches('_')),
                None => name.to_owned(),
            };
            vec![tools::call(id, &name, piece.arguments.as_ref())]
        }
        "function_call_output" | "custom_tool_call_output" => {
            let output = output();
            vec![Draft::result(id, reports_failure(&output), output)]
        }
        "CommandExecution" => {
            let command = piece.command.as_ref().and_then(tools::command_line).unwrap_or_default();
            let call = Draft::call(id, "exec_command", command);
            vec![call, Draft::result(id, failed, output())]
        }
        "FileChange" | "patch_apply_end" => {
            let result = Draft::result(id, failed, filled(&piece.stdout).unwrap_or_default());
            vec![Draft::call(id, "apply_patch", ""), result.with_edits(applied_edits(piece))]
        }
        _ => Vec::new(),
    }
}

/// Only the head of an output gives the exit code; the rest is the command's own.
fn reports_failure(output: &str) -> bool {
    let mut head = output.lines().take(4).take_while(|line| *line != "Output:");
    let code =
        head.find_map(|line| line.strip_prefix("Process exited with code ").or(line.strip_prefix("Exit code: ")));
    code.is_some_and(|code| code.trim() != "0") || output.starts_with("apply_patch verification failed")
}

fn applied_edits(piece: &Piece) -> Vec<Edit> {
    #[derive(Deserialize)]
    struct Change<'a> {
        #[serde(borrow)]
        r#type: Option<Text<'a>>,
        content: Option<Text<'a>>,
        unified_diff: Option<Text<'a>>,
        move_path: Option<String>,
    }
    let changes = json::loosely::<BTreeMap<String, Change>>(&piece.changes).unwrap_or_default();
    let edits = |(path, change): (String, Change)| {
        let (path, content) = (change.move_path.unwrap_or(path), change.content.unwrap_or_default().into());
        match (change.r#type.as_deref(), change.unified_diff) {
            (_, Some(diff)) => edits::from_unified_diff(&path, &diff),
            (Some("delete"), None) => vec![Edit { path, before: content, after: String::new() }],
            (_, None) => vec![Edit { path, before: String::new(), after: content }],
        }
    };
    changes.into_iter().flat_map(edits).collect()
}

/// `session_index.jsonl`, where a thread's last line has its name.
pub struct Titles;

impl LineFormat for Titles {
    type State = ();

    fn start(&self, _: &Source, _: &mut Sink) {}

    fn line(&self, _: &mut (), text: &str, sink: &mut Sink) -> Result<(), Flaw> {
        #[derive(Deserialize)]
        struct Entry<'a> {
            #[serde(borrow)]
            id: Text<'a>,
            thread_name: Option<Text<'a>>,
        }
        let entry: Entry = json::parse(text)?;
        sink.title(&entry.id, filled(&entry.thread_name).unwrap_or_default(), true);
        Ok(())
    }
}
