use pawtrail_model::{Edit, Role};
use serde::Deserialize;

use crate::read::json::{self, Raw, Text, filled};
use crate::read::tools;
use crate::read::utterance::Draft;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Update<'a> {
    #[serde(borrow)]
    content: Option<Raw<'a>>,
    tool_call_id: Option<Text<'a>>,
    title: Option<Text<'a>>,
    status: Option<Text<'a>>,
    raw_input: Option<Raw<'a>>,
    raw_output: Option<Raw<'a>>,
    #[serde(rename = "_meta")]
    marks: Option<Marks<'a>>,
}

#[derive(Deserialize)]
struct Marks<'a> {
    #[serde(borrow, rename = "x.ai/tool")]
    tool: Option<Tool<'a>>,
    #[serde(rename = "hideFromScrollback")]
    is_hidden: Option<bool>,
}

#[derive(Deserialize)]
struct Tool<'a> {
    #[serde(borrow)]
    name: Text<'a>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Content<'a> {
    #[serde(borrow)]
    text: Option<Text<'a>>,
    #[serde(default, deserialize_with = "crate::read::nesting::limited")]
    content: Option<Box<Content<'a>>>,
    path: Option<Text<'a>>,
    old_text: Option<Text<'a>>,
    new_text: Option<Text<'a>>,
    #[serde(rename = "_meta")]
    marks: Option<Marks<'a>>,
}

#[derive(Default, Deserialize)]
struct CommandOutput {
    exit_code: Option<i64>,
    #[serde(default)]
    output: Vec<u8>,
}

/// A chunk of text, a tool's call or its result.
pub fn piece(kind: &str, update: &Raw) -> Option<Draft> {
    let update: Update = json::loosely(update)?;
    let id = filled(&update.tool_call_id).unwrap_or_default();
    let role = match kind {
        "user_message_chunk" => Role::Prompt,
        "agent_message_chunk" => Role::Answer,
        "agent_thought_chunk" => Role::Thinking,
        "tool_call" => {
            let name = update.marks.as_ref().and_then(|marks| Some(&*marks.tool.as_ref()?.name));
            return Some(tools::call(id, name.or(filled(&update.title))?, update.raw_input.as_ref()));
        }
        "tool_call_update" => return result(&update, id),
        _ => return None,
    };
    let content: Content = json::loosely(&update.content)?;
    let is_hidden = [&update.marks, &content.marks].into_iter().flatten().any(|marks| marks.is_hidden == Some(true));
    Some(Draft::text(role, content.text.filter(|_| !is_hidden)?))
}

fn result(update: &Update, id: &str) -> Option<Draft> {
    let status = filled(&update.status).filter(|status| matches!(*status, "completed" | "failed"))?;
    let command: CommandOutput = json::loosely(&update.raw_output).unwrap_or_default();
    // A command that exits nonzero is still `completed`.
    let failed = status == "failed" || command.exit_code.is_some_and(|code| code != 0);
    let parts = json::items::<Content>(&update.content);
    let texts: Vec<_> = parts.iter().filter_map(|part| filled(&part.content.as_ref()?.text)).collect();
    let output = if texts.is_empty() { String::from_utf8_lossy(&command.output).into() } else { texts.join("\n") };
    let edit = |part: Content| {
        let (before, after) = (part.old_text.unwrap_or_default().into(), part.new_text?.into());
        Some(Edit { path: part.path?.into(), before, after })
    };
    Some(Draft::result(id, failed, output).with_edits(parts.into_iter().filter_map(edit).collect()))
}
