use pawtrail_model::{Call, Counts, Doubt, Key, Moment, Origin, Role};
use serde::Deserialize;

use super::{ANSWER_FIELDS, FAMILY};
use crate::read::head::Head;
use crate::read::json::{self, Count, Raw, Text, filled};
use crate::read::utterance::{EditNames, Utterance};
use crate::read::watched::Watched;
use crate::read::{Flaw, Sink};

const EDIT: EditNames = EditNames { path: "filePath", before: &["search"], after: &["replace", "text"] };

pub struct Node<'a> {
    pub id: i64,
    pub created: Option<i64>,
    pub session: &'a str,
    pub cwd: &'a str,
    pub model: &'a str,
    /// Its text is wanted. A branch that was left behind has only its counts taken.
    pub is_live: bool,
}

#[derive(Deserialize)]
struct Stored<'a> {
    #[serde(borrow)]
    ir: Item<'a>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Item<'a> {
    #[serde(borrow)]
    role: Text<'a>,
    usage: Option<Watched<Usage>>,
    content: Option<Raw<'a>>,
    reasoning_content: Option<Raw<'a>>,
    tool_calls: Option<Raw<'a>>,
    tool_call: Option<Raw<'a>>,
    error: Option<Raw<'a>>,
}

#[derive(Deserialize)]
struct Usage {
    input: Watched<Input>,
    output: Count,
}

#[derive(Deserialize)]
struct Input {
    cached: Count,
    /// For Anthropic's models it can be negative.
    uncached: i64,
    total: Count,
}

#[derive(Default, Deserialize)]
struct StoredModel<'a> {
    #[serde(borrow)]
    model: Model<'a>,
}

/// The object also holds the model's authentication settings, which are not read.
#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Model<'a> {
    #[serde(borrow)]
    model: Option<Text<'a>>,
    base_url: Option<Text<'a>>,
    r#type: Option<Text<'a>>,
}

impl Model<'_> {
    /// `synthetic` for `https://api.synthetic.new/v1`.
    fn provider(&self) -> Option<&str> {
        let host = filled(&self.base_url)?.split('/').nth(2)?.rsplit('@').next()?.split(':').next()?;
        let name = host.rsplit('.').nth(1).filter(|name| name.parse::<u8>().is_err());
        Some(name.unwrap_or(host))
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct ToolCall<'a> {
    #[serde(borrow)]
    tool_call_id: Text<'a>,
    name: Option<Text<'a>>,
    original: Option<Raw<'a>>,
    parsed: Option<Raw<'a>>,
}

/// Tools' output is most of a store, and says what it is before anything else.
pub fn may_be_an_answer(stored: &[u8]) -> bool {
    let head = Head::of(stored);
    let role = head.inner().flat.strip_prefix(br#"{"role":""#).filter(|_| head.flat.ends_with(br#""ir":"#));
    role.is_none_or(|role| role.starts_with(b"assistant"))
}

impl Node<'_> {
    pub fn read(&self, stored: &str, sink: &mut Sink) -> Result<(), Flaw> {
        let item = json::parse::<Stored>(stored)?.ir;
        let is_answer = &*item.role == "assistant";
        if !is_answer && !self.is_live {
            return Ok(());
        }
        let at = self.created.and_then(Moment::from_millis).ok_or(Flaw::Missing("created_at"))?;
        let model = json::parse::<StoredModel>(self.model).unwrap_or_default().model;
        let (session, cwd) = (self.session, Some(self.cwd).filter(|cwd| !cwd.is_empty()));
        let origin =
            Origin { session, cwd, model: filled(&model.model), provider: model.provider(), ..Origin::default() };
        let key = Key::of(FAMILY, (session, self.id, at));
        if self.is_live {
            item.converse(&Utterance { origin: &origin, at, identity: key }, sink);
        }
        if is_answer {
            let sighting = sink.saw(&ANSWER_FIELDS, at, None, &[origin.model.is_some(), item.usage.is_some()]);
            let Some(usage) = &item.usage else { return Ok(()) };
            usage.report_to(sighting);
            usage.input.report_to(sighting);
            // Anthropic's input has no cache in it, and Octofriend takes the cache off all the same.
            let Count(input) = match filled(&model.r#type) {
                Some("anthropic") => usage.input.total,
                _ => usage.input.uncached.try_into().ok().and_then(Count::checked).ok_or(Flaw::Missing("uncached"))?,
            };
            let counts =
                Counts { input, cache_read: usage.input.cached.0, output: usage.output.0, ..Counts::default() };
            // Anthropic's cache writes are in no count.
            let doubt = (filled(&model.r#type) == Some("anthropic")).then_some(Doubt::Partial);
            sink.call(&Origin { doubt, ..origin }, Call::new(key, at, counts.into()));
        }
        Ok(())
    }
}

impl Item<'_> {
    fn converse(&self, said: &Utterance, sink: &mut Sink) {
        match &*self.role {
            "user" => said.say(Role::Prompt, &text_of(&self.content), sink),
            "assistant" => {
                said.say(Role::Thinking, &text_of(&self.reasoning_content), sink);
                said.say(Role::Answer, &text_of(&self.content), sink);
                for call in json::items::<ToolCall>(&self.tool_calls) {
                    let (name, arguments) =
                        (filled(&call.name).unwrap_or_default(), call.original.as_ref().or(call.parsed.as_ref()));
                    let edits = if matches!(name, "edit" | "rewrite") { EDIT.edits(arguments) } else { Vec::new() };
                    said.call(&call.tool_call_id, name, arguments, edits, sink);
                }
            }
            role => {
                if let Some(call) = json::loosely::<ToolCall>(&self.tool_call) {
                    let failed = !matches!(role, "tool-output" | "file-read" | "file-mutate");
                    said.result(
                        &call.tool_call_id,
                        failed,
                        &text_of(if failed { &self.error } else { &self.content }),
                        sink,
                    );
                }
            }
        }
    }
}

fn text_of(content: &Option<Raw>) -> String {
    #[derive(Deserialize)]
    struct Part<'a> {
        #[serde(borrow)]
        r#type: Text<'a>,
        content: Text<'a>,
    }
    let parts = json::items::<Part>(content).into_iter().filter(|part| &*part.r#type == "text");
    parts.map(|part| part.content).chain(json::string(content)).map(|text| text.0).collect::<Vec<_>>().join("\n")
}
