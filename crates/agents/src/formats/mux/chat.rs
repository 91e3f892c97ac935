//! Counts a workspace's messages, and its calls that have none.

use pawtrail_model::{Call, Counts, Key, Moment, Tokens};
use serde::Deserialize;

use super::workspace::Workspace;
use super::{FAMILY, TURN_FIELDS, conversation};
use crate::read::json::{self, Count, Raw, Text, filled};
use crate::read::log::LineFormat;
use crate::read::watched::Watched;
use crate::read::{Flaw, Sink, Source};

#[derive(Deserialize)]
struct Row<'a> {
    #[serde(borrow)]
    id: Text<'a>,
    role: Text<'a>,
    parts: Option<Raw<'a>>,
    metadata: Option<Spent<'a>>,
}

/// A message's metadata, a tool's own use of a model, or a line with no message.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Spent<'a> {
    timestamp: Option<i64>,
    #[serde(borrow)]
    model: Option<Text<'a>>,
    metadata_model: Option<Text<'a>>,
    usage: Option<Watched<Usage>>,
    provider_metadata: Option<Providers>,
    #[serde(default, deserialize_with = "crate::read::nesting::limited")]
    tool_model_usages: Option<Vec<Spent<'a>>>,
    synthetic: Option<bool>,
    compacted: Option<Raw<'a>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Usage {
    input_tokens: Option<Count>,
    cached_input_tokens: Option<Count>,
    output_tokens: Option<Count>,
    reasoning_tokens: Option<Count>,
    #[serde(rename = "totalTokens")]
    _total: Option<serde::de::IgnoredAny>,
    #[serde(rename = "inputTokenDetails")]
    _input_details: Option<serde::de::IgnoredAny>,
    #[serde(rename = "outputTokenDetails")]
    _output_details: Option<serde::de::IgnoredAny>,
    #[serde(rename = "raw")]
    _raw: Option<serde::de::IgnoredAny>,
}

#[derive(Deserialize)]
struct Providers {
    anthropic: Option<Anthropic>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Anthropic {
    cache_creation_input_tokens: Option<Count>,
}

impl Spent<'_> {
    fn time(&self) -> Option<Moment> {
        Moment::from_millis(self.timestamp?)
    }

    fn model(&self) -> Option<&str> {
        filled(&self.metadata_model).or(filled(&self.model))
    }

    /// In old rows a whole can leave out its parts, which shows as parts that exceed it.
    fn tokens(&self) -> Tokens {
        let Some(usage) = &self.usage else { return Tokens::default() };
        let written =
            self.provider_metadata.as_ref().and_then(|all| all.anthropic.as_ref()?.cache_creation_input_tokens);
        let [prompt, cache_read, cache_write, output, reasoning] =
            [usage.input_tokens, usage.cached_input_tokens, written, usage.output_tokens, usage.reasoning_tokens]
                .map(Count::or_zero);
        let input = prompt.checked_sub(cache_read + cache_write).unwrap_or(prompt);
        let output = if reasoning > output { output + reasoning } else { output };
        Counts { input, cache_read, cache_write, output, reasoning, ..Counts::default() }.into()
    }

    fn count(&self, key: Key, at: Moment, workspace: &Workspace, sink: &mut Sink) {
        let usage = self.usage.as_ref();
        let has = |count: fn(&Usage) -> Option<Count>| usage.is_some_and(|usage| count(usage).is_some());
        let counts = [has(|u| u.input_tokens), has(|u| u.cached_input_tokens), has(|u| u.output_tokens)];
        let sighting = sink.saw(&TURN_FIELDS, at, None, &[self.model().is_some(), counts[0], counts[1], counts[2]]);
        usage.inspect(|usage| usage.report_to(sighting));
        let call = Call::new(key, at, self.tokens()).with_scope(workspace.scope());
        sink.call(&workspace.origin(self.model()), call);
    }
}

pub struct Chat;

impl LineFormat for Chat {
    type State = Workspace;

    fn start(&self, source: &Source, _: &mut Sink) -> Workspace {
        Workspace::of(source)
    }

    fn line(&self, workspace: &mut Workspace, text: &str, sink: &mut Sink) -> Result<(), Flaw> {
        let row: Row = json::parse(text)?;
        let is_answer = &*row.role == "assistant";
        if !is_answer && (&*row.role != "user" || !sink.wants_conversation()) {
            return Ok(());
        }
        let (at, spent) = row
            .metadata
            .as_ref()
            .and_then(|spent| Some((spent.time()?, spent)))
            .ok_or(Flaw::Missing("metadata.timestamp"))?;
        let is_summary = spent.compacted.as_ref().is_some_and(|mark| mark.get() != "false");
        if sink.wants_conversation() && !is_summary && spent.synthetic != Some(true) {
            conversation::read(&row.id, is_answer, &row.parts, at, &workspace.origin(spent.model()), sink);
        }
        if is_answer {
            spent.count(Key::of(FAMILY, &*row.id), at, workspace, sink);
        }
        for (number, by_tool) in spent.tool_model_usages.iter().flatten().enumerate() {
            by_tool.count(Key::of(FAMILY, (&*row.id, "tool", number)), by_tool.time().unwrap_or(at), workspace, sink);
        }
        Ok(())
    }
}

pub struct Headless;

impl LineFormat for Headless {
    type State = Workspace;

    fn start(&self, source: &Source, _: &mut Sink) -> Workspace {
        Workspace::of(source)
    }

    fn line(&self, workspace: &mut Workspace, text: &str, sink: &mut Sink) -> Result<(), Flaw> {
        let spent: Spent = json::parse(text)?;
        let at = spent.time().ok_or(Flaw::Missing("timestamp"))?;
        spent.count(Key::of(FAMILY, (at, spent.model.as_deref(), spent.tokens())), at, workspace, sink);
        Ok(())
    }
}
