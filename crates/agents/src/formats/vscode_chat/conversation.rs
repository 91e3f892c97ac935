use std::collections::BTreeMap;

use pawtrail_model::{Edit, Key, Moment, Origin, Role};
use serde::Deserialize;

use super::chat::{Metadata, Request};
use crate::read::Sink;
use crate::read::json::{self, Raw, Text, filled};
use crate::read::tools::{self, ToolCall};
use crate::read::utterance::Utterance;

#[derive(Deserialize)]
struct Typed {
    text: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Part<'a> {
    #[serde(borrow)]
    kind: Option<Text<'a>>,
    value: Option<Raw<'a>>,
    name: Option<Text<'a>>,
    inline_reference: Option<Raw<'a>>,
    uri: Option<Uri>,
    edits: Option<Raw<'a>>,
}

/// A file, or in a reference also a symbol.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Uri {
    fs_path: Option<String>,
    path: Option<String>,
    name: Option<String>,
}

#[derive(Deserialize)]
struct Round<'a> {
    #[serde(borrow, rename = "toolCalls")]
    calls: Vec<ToolCall<'a>>,
}

/// A tool's result, or any node of the tree that it was rendered to.
#[derive(Deserialize)]
struct Rendered<'a> {
    #[serde(borrow, alias = "value", alias = "node", alias = "children", alias = "text")]
    content: Raw<'a>,
}

pub fn read(request: &Request, metadata: &Metadata, turn: Key, at: Moment, origin: &Origin<&str>, sink: &mut Sink) {
    let said = Utterance { origin, at, identity: turn };
    let typed = || json::loosely::<Typed>(&request.message).map(|typed| typed.text);
    let prompt = json::string(&request.message).map(String::from).or_else(typed);
    said.say(Role::Prompt, prompt.unwrap_or_default().trim(), sink);

    let (mut answer, mut thinking, mut edits) = (String::new(), String::new(), Vec::new());
    for part in json::items::<Part>(&request.response) {
        let text = || json::string(&part.value).unwrap_or_default();
        match filled(&part.kind) {
            None => answer.push_str(&text()),
            Some("thinking") => thinking.extend([&*text(), "\n"]),
            Some("inlineReference") => answer.push_str(&part.referred_name().unwrap_or_default()),
            Some("textEditGroup") => edits.extend(part.edit()),
            Some(_) if !answer.ends_with('\n') => answer.push_str("\n\n"),
            Some(_) => {}
        }
    }
    said.say(Role::Thinking, thinking.trim(), sink);

    let results: BTreeMap<String, Raw> = json::loosely(&metadata.tool_call_results).unwrap_or_default();
    for call in json::items::<Round>(&metadata.tool_call_rounds).iter().flat_map(|round| &round.calls) {
        let asked = match call.name() {
            name @ ("replace_string_in_file" | "create_file") => {
                tools::editing_call(call.id(), name, call.arguments()).edits
            }
            _ => call.draft().edits,
        };
        edits.retain(|shown: &Edit| asked.iter().all(|asked| asked.path != shown.path));
        said.call(call.id(), call.name(), call.arguments(), asked, sink);
        if let Some(result) = results.get(call.id()) {
            said.result(call.id(), false, &rendered_text(result, 0), sink);
        }
    }
    if !edits.is_empty() {
        said.call(&turn.to_string(), "textEditGroup", None, edits, sink);
    }
    said.say(Role::Answer, answer.trim(), sink);
}

impl Part<'_> {
    fn referred_name(&self) -> Option<String> {
        filled(&self.name).map(Into::into).or_else(|| {
            let referred: Uri = json::loosely(&self.inline_reference)?;
            referred.name.or_else(|| Some(referred.path?.rsplit('/').next()?.into()))
        })
    }

    fn edit(&self) -> Option<Edit> {
        let uri = self.uri.as_ref()?;
        let texts: Vec<_> = json::items::<Vec<Typed>>(&self.edits).into_iter().flatten().map(|new| new.text).collect();
        Some(Edit { path: uri.fs_path.clone().or(uri.path.clone())?, before: String::new(), after: texts.join("\n") })
    }
}

fn rendered_text(node: &Raw, depth: usize) -> String {
    const DEEPEST: usize = 48;
    let inner = |node: &Raw| rendered_text(node, depth + 1);
    match node.get().as_bytes().first().filter(|_| depth < DEEPEST) {
        Some(b'[') => json::items::<Raw>(node).iter().map(inner).collect(),
        Some(b'{') => json::loosely::<Rendered>(node).map(|node| inner(&node.content)).unwrap_or_default(),
        _ => json::string(node).unwrap_or_default().into(),
    }
}
