use pawtrail_model::{Key, Moment, Origin, Role};
use serde::Deserialize;

use super::FAMILY;
use crate::read::json::{self, Raw, Text, filled};
use crate::read::utterance::{Draft, Utterance};
use crate::read::{Sink, edits, tools};

pub const KINDS: [&str; 4] = ["user/message", "tool/call", "tool/result", "session/title"];

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Said<'a> {
    #[serde(borrow)]
    id: Option<Text<'a>>,
    source: Option<Block<'a>>,
    content: Option<Raw<'a>>,
    title: Option<Text<'a>>,
    call_id: Option<Text<'a>>,
    name: Option<Text<'a>>,
    arguments: Option<Raw<'a>>,
    message: Option<Outcome<'a>>,
    meta: Option<Raw<'a>>,
}

#[derive(Deserialize)]
struct Block<'a> {
    #[serde(borrow, alias = "type")]
    kind: Text<'a>,
    text: Option<Text<'a>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Outcome<'a> {
    #[serde(borrow)]
    tool_call_id: Option<Text<'a>>,
    content: Option<Raw<'a>>,
    is_error: Option<bool>,
}

#[derive(Default, Deserialize)]
struct Applied {
    diffs: Vec<Diff>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Diff {
    path: String,
    old_text: Option<String>,
    new_text: Option<String>,
}

pub fn answer(id: &str, content: &Option<Raw>, at: Moment, origin: &Origin<&str>, sink: &mut Sink) {
    let said = Utterance { origin, at, identity: Key::of(FAMILY, id) };
    for block in json::items::<Block>(content) {
        let role = if &*block.kind == "reasoning" { Role::Thinking } else { Role::Answer };
        said.say(role, &block.text.unwrap_or_default(), sink);
    }
}

pub fn read(kind: &str, said: Said, at: Moment, origin: &Origin<&str>, sink: &mut Sink) {
    let utterance = Utterance { origin, at, identity: Key::of(FAMILY, (at, filled(&said.id))) };
    let is_by_user = said.source.is_some_and(|source| &*source.kind == "user");
    match (kind, said.message) {
        ("session/title", _) if origin.subagent.is_none() => {
            sink.title(origin.session, said.title.as_deref().unwrap_or_default(), is_by_user);
        }
        ("user/message", _) if is_by_user => {
            utterance.say(Role::Prompt, &tools::text_of_content(&said.content), sink);
        }
        ("tool/call", _) => {
            let [id, name] = [&said.call_id, &said.name].map(|text| filled(text).unwrap_or_default());
            utterance.call(id, name, said.arguments.as_ref(), Vec::new(), sink);
        }
        ("tool/result", Some(message)) => {
            // Format 0 has the outcome one level down.
            let blocks = if message.tool_call_id.is_none() { json::items::<Outcome>(&message.content) } else { vec![] };
            let outcome = blocks.first().unwrap_or(&message);
            let (id, failed) = (filled(&outcome.tool_call_id).unwrap_or_default(), outcome.is_error == Some(true));
            let diffs = json::loosely::<Applied>(&said.meta).unwrap_or_default().diffs;
            let applied = diffs.into_iter().map(|diff| edits::between(&diff.path, diff.old_text, diff.new_text));
            let result = Draft::result(id, failed, tools::text_of_content(&outcome.content));
            utterance.send(result.with_edits(applied.collect()), sink);
        }
        _ => {}
    }
}
