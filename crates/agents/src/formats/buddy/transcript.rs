//! A session's lines. A call's counts are on the last line of its response, in up to three spellings.

use pawtrail_model::{Call, Counts, Key, Moment, Name, Origin, Role, Tokens};
use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};

use super::{ANSWER_FIELDS, FAMILY};
use crate::formats::claude::conversation::{blocks, typed_text};
use crate::formats::claude::line::Block;
use crate::read::head::Head;
use crate::read::json::{self, Count, Raw, Text, filled};
use crate::read::log::LineFormat;
use crate::read::utterance::Utterance;
use crate::read::watched::Watched;
use crate::read::{Flaw, Sink, Source, tools};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Line<'a> {
    #[serde(borrow, rename = "type")]
    kind: Option<Text<'a>>,
    id: Option<Text<'a>>,
    timestamp: Option<i64>,
    /// A fork's copies have none.
    session_id: Option<IgnoredAny>,
    cwd: Option<Text<'a>>,
    role: Option<Text<'a>>,
    #[serde(default)]
    provider_data: ProviderData<'a>,
    message: Option<Billed>,
    content: Option<Raw<'a>>,
    raw_content: Option<Raw<'a>>,
    call_id: Option<Text<'a>>,
    name: Option<Text<'a>>,
    arguments: Option<Raw<'a>>,
    output: Option<Raw<'a>>,
    custom_title: Option<Text<'a>>,
    ai_title: Option<Text<'a>>,
    topic: Option<Text<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct ProviderData<'a> {
    #[serde(borrow)]
    message_id: Option<Text<'a>>,
    model: Option<Text<'a>>,
    request_model_id: Option<Text<'a>>,
    raw_usage: Option<RawUsage>,
    usage: Option<SdkUsage>,
    is_compact_internal: Option<bool>,
    tool_result: Option<Raw<'a>>,
}

#[derive(Deserialize)]
struct Billed {
    usage: Option<Watched<Usage>>,
}

#[derive(Default, Deserialize)]
struct Usage {
    input_tokens: Option<Count>,
    cache_read_input_tokens: Option<Count>,
    cache_creation_input_tokens: Option<Count>,
    output_tokens: Option<Count>,
    total_tokens: Option<Count>,
}

#[derive(Default, Deserialize)]
struct RawUsage {
    prompt_tokens: Option<Count>,
    prompt_tokens_details: Option<Details>,
    prompt_cache_hit_tokens: Option<Count>,
    cache_read_input_tokens: Option<Count>,
    cache_creation_input_tokens: Option<Count>,
    completion_tokens: Option<Count>,
    completion_tokens_details: Option<Details>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct SdkUsage {
    input_tokens: Option<Count>,
    input_tokens_details: Option<Vec<Details>>,
    output_tokens: Option<Count>,
    output_tokens_details: Option<Vec<Details>>,
}

#[derive(Deserialize)]
struct Details {
    cached_tokens: Option<Count>,
    reasoning_tokens: Option<Count>,
}

/// In every spelling, the prompt holds both cache buckets and the output holds reasoning.
fn tokens(plain: &Usage, raw: &RawUsage, sdk: &SdkUsage) -> Option<Tokens> {
    let prompt = plain.input_tokens.or(raw.prompt_tokens).or(sdk.input_tokens)?.0;
    let output = Count::or_zero(plain.output_tokens.or(raw.completion_tokens).or(sdk.output_tokens));
    let of_prompt = raw.prompt_tokens_details.iter().chain(sdk.input_tokens_details.iter().flatten());
    let of_output = raw.completion_tokens_details.iter().chain(sdk.output_tokens_details.iter().flatten());
    let reads = [plain.cache_read_input_tokens, raw.cache_read_input_tokens, raw.prompt_cache_hit_tokens];
    let cache_read = largest(of_prompt.map(|details| details.cached_tokens).chain(reads)).min(prompt);
    let cache_write =
        largest([plain.cache_creation_input_tokens, raw.cache_creation_input_tokens]).min(prompt - cache_read);
    let reasoning = largest(of_output.map(|details| details.reasoning_tokens));
    let input = prompt - cache_read - cache_write;
    Some(Counts { input, cache_read, cache_write, cache_write_1h: 0, output, reasoning }.into())
}

fn largest(counts: impl IntoIterator<Item = Option<Count>>) -> u64 {
    counts.into_iter().map(Count::or_zero).max().unwrap_or_default()
}

pub struct Transcript;

#[derive(Serialize, Deserialize)]
pub struct State {
    session: Name,
    subagent: Option<Name>,
    /// A topic stands in for a title only until there is one.
    has_title: bool,
}

impl LineFormat for Transcript {
    type State = State;

    fn start(&self, source: &Source, _: &mut Sink) -> State {
        let parent = source.folder_name(2).filter(|_| source.folder_name(1) == Some("subagents"));
        let (session, subagent) = (parent.unwrap_or(source.stem()).into(), parent.map(|_| source.stem().into()));
        State { session, subagent, has_title: false }
    }

    fn passes_over(&self, _: &mut State, line: &[u8], sink: &mut Sink) -> bool {
        match Head::of(line).kind() {
            Some(b"message" | b"function_call" | b"reasoning") | None => false,
            Some(b"function_call_result" | b"custom-title" | b"ai-title" | b"topic") => !sink.wants_conversation(),
            Some(_) => true,
        }
    }

    fn line(&self, state: &mut State, text: &str, sink: &mut Sink) -> Result<(), Flaw> {
        let line: Line = json::parse(text)?;
        let title = filled(&line.custom_title).or(filled(&line.ai_title));
        state.has_title |= title.is_some();
        if let Some(title) = title.or(filled(&line.topic).filter(|_| !state.has_title)) {
            sink.title(state.subagent.as_ref().unwrap_or(&state.session), title, line.custom_title.is_some());
            return Ok(());
        }
        let data = &line.provider_data;
        let origin = Origin {
            session: state.session.as_str(),
            subagent: state.subagent.as_deref(),
            model: filled(&data.model).or(filled(&data.request_model_id)),
            cwd: filled(&line.cwd),
            precedence: line.session_id.is_none().into(),
            ..Origin::default()
        };
        let at = line.timestamp.and_then(Moment::from_millis);
        if let Some((at, id)) = at.zip(filled(&line.id)).filter(|_| sink.wants_conversation()) {
            line.tell(&Utterance { origin: &origin, at, identity: Key::of(FAMILY, id) }, sink);
        }

        let plain = line.message.as_ref().and_then(|message| message.usage.as_ref());
        let is_billed = plain.is_some() || data.raw_usage.is_some() || data.usage.is_some();
        if !is_billed || line.kind.as_deref() == Some("function_call_result") {
            return Ok(());
        }
        let at = at.ok_or(Flaw::Missing("timestamp"))?;
        let absent = <(Usage, RawUsage, SdkUsage)>::default();
        let usage = plain.map_or(&absent.0, |plain| plain);
        let present =
            [origin.model.is_some(), origin.cwd.is_some(), usage.input_tokens.is_some(), usage.output_tokens.is_some()];
        let sighting = sink.saw(&ANSWER_FIELDS, at, None, &present);
        plain.iter().for_each(|plain| plain.report_to(sighting));
        let tokens =
            tokens(usage, data.raw_usage.as_ref().unwrap_or(&absent.1), data.usage.as_ref().unwrap_or(&absent.2));
        let tokens = tokens.ok_or(Flaw::Missing("message.usage.input_tokens"))?;
        sighting.disagreeing += u32::from(usage.total_tokens.is_some_and(|total| total.0 != tokens.total()));
        let id = filled(&data.message_id).or(filled(&line.id)).ok_or(Flaw::Missing("id"))?;
        sink.call(&origin, Call::new(Key::of(FAMILY, id), at, tokens));
        Ok(())
    }
}

impl Line<'_> {
    fn tell(&self, said: &Utterance, sink: &mut Sink) {
        #[derive(Deserialize)]
        struct Outcome {
            #[serde(rename = "rawResponse")]
            response: Response,
        }
        #[derive(Deserialize)]
        struct Response {
            is_error: bool,
        }
        let [kind, call, name] = [&self.kind, &self.call_id, &self.name].map(|text| filled(text).unwrap_or_default());
        match (kind, filled(&self.role)) {
            ("message", _) if self.provider_data.is_compact_internal == Some(true) => {}
            ("message", Some("assistant")) => said.say(Role::Answer, &tools::text_of_content(&self.content), sink),
            ("message", Some("user")) => {
                let typed = typed_text(
                    blocks(self.content.as_ref()).filter_map(|block| block.text).map(Block::of_text).collect(),
                );
                if typed != "/compact" {
                    said.say(Role::Prompt, &typed, sink);
                }
            }
            ("reasoning", _) => said.say(Role::Thinking, &tools::text_of_content(&self.raw_content), sink),
            ("function_call", _) => said.call(call, name, self.arguments.as_ref(), Vec::new(), sink),
            ("function_call_result", _) => {
                let outcome = json::loosely::<Outcome>(&self.provider_data.tool_result);
                let output = json::loosely::<Block>(&self.output).and_then(|block| block.text);
                let output = output.map_or_else(|| tools::text_of_content(&self.output), Into::into);
                said.result(call, outcome.is_some_and(|outcome| outcome.response.is_error), &output, sink);
            }
            _ => {}
        }
    }
}
