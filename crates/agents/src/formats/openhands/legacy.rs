//! The events of versions before 1.0, in which an action and its observation both hold the model's response.

use pawtrail_model::{Call, Doubt, Key, Moment, Origin, Role};
use serde::Deserialize;

use super::events::file_edit;
use super::folder::EventFormat;
use super::{FAMILY, LEGACY_FIELDS, response_key, tokens, with_model};
use crate::read::json::{self, Count, Raw, Text, filled};
use crate::read::utterance::{Draft, Utterance};
use crate::read::{Flaw, Progress, ReadError, Reader, Sink, Source, local_time, tools};

pub struct LegacyEvents;

#[derive(Deserialize)]
struct Event<'a> {
    id: i64,
    #[serde(borrow)]
    timestamp: Text<'a>,
    source: Option<Text<'a>>,
    action: Option<Text<'a>>,
    args: Option<Raw<'a>>,
    observation: Option<Text<'a>>,
    cause: Option<i64>,
    content: Option<Raw<'a>>,
    tool_call_metadata: Option<Metadata<'a>>,
}

#[derive(Deserialize)]
struct Metadata<'a> {
    #[serde(borrow)]
    model_response: Option<Response<'a>>,
}

#[derive(Deserialize)]
struct Response<'a> {
    #[serde(borrow)]
    id: Text<'a>,
    model: Option<Text<'a>>,
    usage: Option<Usage>,
}

#[derive(Clone, Copy, Default, Deserialize)]
struct Usage {
    prompt_tokens: Option<Count>,
    completion_tokens: Option<Count>,
    cache_creation_input_tokens: Option<Count>,
    prompt_tokens_details: Option<Details>,
    completion_tokens_details: Option<Details>,
}

#[derive(Clone, Copy, Deserialize)]
struct Details {
    cached_tokens: Option<Count>,
    reasoning_tokens: Option<Count>,
}

#[derive(Default, Deserialize)]
struct Arguments {
    content: Option<String>,
    thought: Option<String>,
    final_thought: Option<String>,
    command: Option<String>,
    path: Option<String>,
    code: Option<String>,
}

impl EventFormat for LegacyEvents {
    fn event(&self, text: &str, origin: Origin<&str>, sink: &mut Sink) -> Result<(), Flaw> {
        let event: Event = json::parse(text)?;
        let at = local_time::parse(&event.timestamp).ok_or(Flaw::Missing("timestamp"))?;
        let response = event.tool_call_metadata.as_ref().and_then(|metadata| metadata.model_response.as_ref());
        let origin = with_model(response.and_then(|response| filled(&response.model)), origin);
        if let Some(response) = response {
            let usage = response.usage.unwrap_or_default();
            let seen = [origin.model.is_some(), usage.prompt_tokens.is_some(), usage.completion_tokens.is_some()];
            sink.saw(&LEGACY_FIELDS, at, None, &seen);
            let tokens = tokens([
                usage.prompt_tokens,
                usage.prompt_tokens_details.and_then(|details| details.cached_tokens),
                usage.cache_creation_input_tokens,
                usage.completion_tokens,
                usage.completion_tokens_details.and_then(|details| details.reasoning_tokens),
            ]);
            // An answer without a tool call has no response.
            sink.call(
                &Origin { doubt: Some(Doubt::Partial), ..origin.clone() },
                Call::new(response_key(&response.id, tokens), at, tokens),
            );
        }
        if sink.wants_conversation() {
            tell(&event, response.is_some(), at, &origin, sink);
        }
        Ok(())
    }
}

fn tell(event: &Event, is_by_model: bool, at: Moment, origin: &Origin<&str>, sink: &mut Sink) {
    const TOOLS: [&str; 5] = ["read", "edit", "write", "run", "run_ipython"];
    let utterance = Utterance { origin, at, identity: Key::of(FAMILY, (origin.session, event.id, &*event.timestamp)) };
    let said = |role, text: Option<String>| Draft::text(role, text.unwrap_or_default());
    let is_tool = |name: &str| is_by_model || TOOLS.contains(&name);
    if let (Some(kind), Some(cause)) = (filled(&event.observation).filter(|kind| is_tool(kind)), event.cause) {
        let output = tools::text_of_content(&event.content);
        return utterance.result(&cause.to_string(), kind == "error", &output, sink);
    }
    let given: Arguments = json::loosely(&event.args).unwrap_or_default();
    utterance.send(said(Role::Answer, given.thought), sink);
    let draft = match (filled(&event.action), filled(&event.source)) {
        (Some("message"), Some("user")) => said(Role::Prompt, given.content),
        (Some("message"), Some("agent")) => said(Role::Answer, given.content),
        (Some("finish"), _) => said(Role::Answer, given.final_thought),
        (Some(tool), _) if is_tool(tool) => {
            let target = given.path.or(given.command).or(given.code).unwrap_or_default();
            let edits = file_edit(event.args.as_ref().filter(|_| matches!(tool, "edit" | "write")));
            tools::editing(Draft::call(&event.id.to_string(), tool, target), edits)
        }
        _ => return,
    };
    utterance.send(draft, sink);
}

pub struct LegacyTitle;

impl Reader for LegacyTitle {
    fn read(&self, source: &Source, _: Option<&[u8]>, sink: &mut Sink) -> Result<Progress, ReadError> {
        #[derive(Deserialize)]
        struct Described {
            title: Option<String>,
        }
        let Described { title } = json::parse(&json::read_document(source.path)?)?;
        source.folder_name(1).zip(title).inspect(|(session, title)| sink.title(session, title, false));
        Ok(Progress::WHOLE)
    }
}
