use pawtrail_model::{Key, Role};
use serde::Deserialize;

use super::{FAMILY, Sessions};
use crate::read::json::{self, Raw, Text, filled};
use crate::read::table::Row;
use crate::read::tools::{self, ToolCall};
use crate::read::utterance::Utterance;
use crate::read::{Flaw, Sink};

pub const COLUMNS: &[&str] = &[
    "session_id",
    "role",
    "content",
    "tool_calls",
    "tool_call_id",
    "reasoning",
    "reasoning_content",
    "timestamp",
    "active",
    "compacted",
];

const INJECTED: &[&str] =
    &["[CONTEXT COMPACTION", "[CONTEXT SUMMARY]", "[System:", "[IMPORTANT:", "[ASYNC DELEGATION", "[PRIOR CONTEXT"];

#[derive(Default, Deserialize)]
struct Outcome<'a> {
    #[serde(borrow)]
    content: Option<Text<'a>>,
    output: Option<Text<'a>>,
    diff: Option<Text<'a>>,
    error: Option<Text<'a>>,
    success: Option<bool>,
    exit_code: Option<i64>,
}

pub fn read(row: &Row, sessions: &Sessions, sink: &mut Sink) -> Result<(), Flaw> {
    let was_undone = row.integer("active") == Some(0) && !row.is_set("compacted");
    if was_undone {
        return Ok(());
    }
    let id = row.needed("session_id")?;
    // Branches and compaction insert messages again with new ids and times, so only the first session tells them apart.
    let mut first = &*id;
    for (ancestor, session) in sessions.lineage(&id) {
        first = ancestor;
        if session.is_subagent {
            break;
        }
    }
    let at = row.moment("timestamp").ok_or(Flaw::Missing("timestamp"))?;
    let said = Utterance { origin: &sessions.origin(&id), at, identity: Key::of(FAMILY, first) };
    let stored = row.text("content").unwrap_or_default();
    let content = match stored.strip_prefix("\0json:") {
        Some(parts) => tools::text_of_content(&json::parse::<Raw>(parts)?).into(),
        None => stored,
    };
    let own_words = if INJECTED.iter().any(|start| content.starts_with(start)) { "" } else { &content };
    match &*row.needed("role")? {
        "user" => said.say(Role::Prompt, own_words, sink),
        "assistant" => {
            said.say(
                Role::Thinking,
                &row.text("reasoning").or(row.text("reasoning_content")).unwrap_or_default(),
                sink,
            );
            said.say(Role::Answer, own_words, sink);
            if let Some(calls) = row.text("tool_calls") {
                json::items::<ToolCall>(&json::parse::<Raw>(&calls)?)
                    .iter()
                    .for_each(|call| said.send(call.draft(), sink));
            }
        }
        "tool" => {
            let Outcome { content: read, output, diff, error, success, exit_code } =
                json::parse(&content).unwrap_or_default();
            let failed = success == Some(false) || exit_code.is_some_and(|code| code != 0) || filled(&error).is_some();
            let text = [&output, &error, &read, &diff].into_iter().find_map(filled).or(output.as_deref());
            said.result(&row.text("tool_call_id").unwrap_or_default(), failed, text.unwrap_or(&content), sink);
        }
        _ => {}
    }
    Ok(())
}
