//! The counting rules. A request is a whole turn, of which the store keeps one count.

use std::fs::File;

use pawtrail_model::{Call, Content, Counts, Doubt, Extras, Grain, Key, Merge, Moment, Name, Origin, Scope};
use serde::Deserialize;

use super::replay::{Node, Replay};
use super::{FAMILY, REQUEST_FIELDS, conversation};
use crate::editors::workspace_folder;
use crate::read::json::{self, Count, Raw, Text, filled};
use crate::read::lines::{Position, each_line};
use crate::read::{Flaw, Progress, ReadError, Reader, Sink, Source};

/// Whose requests to take.
#[derive(Clone, Copy, PartialEq)]
pub enum Chats {
    Copilot,
    Positron,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Request<'a> {
    #[serde(borrow)]
    request_id: Option<Text<'a>>,
    timestamp: Option<i64>,
    model_id: Option<Text<'a>>,
    prompt_tokens: Option<Count>,
    completion_tokens: Option<Count>,
    copilot_credits: Option<f64>,
    result: Option<Outcome<'a>>,
    pub message: Option<Raw<'a>>,
    pub response: Option<Raw<'a>>,
}

#[derive(Deserialize)]
struct Outcome<'a> {
    #[serde(borrow)]
    metadata: Option<Metadata<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Metadata<'a> {
    #[serde(borrow)]
    response_id: Option<Text<'a>>,
    resolved_model: Option<Text<'a>>,
    prompt_tokens: Option<Count>,
    output_tokens: Option<Count>,
    pub tool_call_rounds: Option<Raw<'a>>,
    pub tool_call_results: Option<Raw<'a>>,
}

impl Reader for Chats {
    fn read(&self, source: &Source, _: Option<&[u8]>, sink: &mut Sink) -> Result<Progress, ReadError> {
        let mut replay = Replay { skips_responses: !sink.wants_conversation(), ..Replay::default() };
        if source.path.extension().is_some_and(|extension| extension == "jsonl") {
            each_line(File::open(source.path)?, &mut Position::default(), |line| {
                sink.unless_flawed(format_args!("line {}", line.number), line.text().and_then(|it| replay.apply(&it)));
            })?;
        } else {
            replay.document = Node::Json(json::read_document(source.path)?);
        }
        let fields = replay.document.fields().ok_or(Flaw::Missing("requests"))?;
        let [id, title, created] =
            ["sessionId", "customTitle", "creationDate"].map(|key| fields.remove(key).unwrap_or_default().into_json());
        let requests = fields.get_mut("requests").and_then(Node::items).map(std::mem::take);
        let (is_understood, requests) = (requests.is_some(), requests.unwrap_or_default());

        let id = json::parse::<Name>(&id).unwrap_or_else(|_| source.stem().into());
        let cwd = working_directory(source);
        let chat = Chat {
            wanted: *self,
            is_in_positron: *self == Self::Positron
                || source.root.iter().any(|name| name == "Positron" || name == ".positron-server"),
            created: json::parse(&created).ok(),
            origin: Origin { session: id.as_str(), cwd: cwd.as_deref(), ..Origin::default() },
        };
        let (last, mut has_any) = (replay.removed.len() + requests.len(), false);
        for (number, mut request) in (1..).zip(replay.removed.into_iter().chain(requests)) {
            if replay.skips_responses {
                request.drop_field("response");
            }
            let text = request.into_json();
            let outcome = json::parse(&text).and_then(|request| chat.take(&request, number == last, sink));
            has_any |= sink.unless_flawed(format_args!("request {number}"), outcome) == Some(true);
        }
        if is_understood && !has_any && sink.damage.skipped == 0 {
            sink.content = Content::AnotherAgents;
        }
        if has_any && let Ok(title) = json::parse::<String>(&title) {
            sink.title(&id, &title, false);
        }
        Ok(Progress::WHOLE)
    }
}

fn working_directory(source: &Source) -> Option<String> {
    workspace_folder(source.path.ancestors().nth(2).filter(|_| source.folder_name(1) == Some("chatSessions"))?)
}

struct Chat<'a> {
    wanted: Chats,
    is_in_positron: bool,
    created: Option<i64>,
    origin: Origin<&'a str>,
}

impl Chat<'_> {
    /// Returns whether the request is one of those wanted.
    fn take(&self, request: &Request, is_last: bool, sink: &mut Sink) -> Result<bool, Flaw> {
        let no_metadata = Metadata::default();
        let metadata = request.result.as_ref().and_then(|result| result.metadata.as_ref()).unwrap_or(&no_metadata);
        let (resolved, chosen) = (filled(&metadata.resolved_model), filled(&request.model_id));
        let is_copilots =
            resolved.is_some() || (!self.is_in_positron && chosen.is_none_or(|id| id.starts_with("copilot/")));
        if is_copilots != (self.wanted == Chats::Copilot) {
            return Ok(false);
        }
        let at = request.timestamp.or(self.created).and_then(Moment::from_millis).ok_or(Flaw::Missing("timestamp"))?;
        // A fork renames its copies of requests, but leaves their results as they were.
        let key = match filled(&metadata.response_id).or(filled(&request.request_id)) {
            Some(id) => Key::of(FAMILY, id),
            None => Key::of(FAMILY, (self.origin.session, at, request.message.as_ref().map(Raw::get))),
        };
        let model = resolved.or(chosen.map(|id| id.trim_start_matches("copilot/")));
        let origin = Origin { model, ..self.origin.clone() };
        let is_finished = request.result.is_some();
        if sink.wants_conversation() && (is_finished || !is_last) {
            conversation::read(request, metadata, key, at, &origin, sink);
        }
        if !is_copilots {
            return Ok(true);
        }

        let input = request.prompt_tokens.or(metadata.prompt_tokens);
        let output = request.completion_tokens.or(metadata.output_tokens);
        if is_finished {
            sink.saw(&REQUEST_FIELDS, at, None, &[resolved.is_some(), input.is_some(), output.is_some()]);
            // Turns from before counts were kept name no resolved model either.
            if resolved.is_none() && input.or(output).is_none() {
                sink.content = Content::Uncounted;
            }
        }
        let tokens = Counts { input: Count::or_zero(input), output: Count::or_zero(output), ..Counts::default() };
        let microcredits = json::millionths(request.copilot_credits);
        let mut call = Call::new(key, at, tokens.into())
            .with_extras(Extras { microcredits, ..Extras::default() })
            .with_revision(u32::from(is_finished));
        // A turn changes its key when it gets its result, so what was seen of it earlier must then give way.
        match filled(&request.request_id).map(|id| Scope::of(FAMILY, id)) {
            Some(scope) if is_finished && !call.is_empty() => sink.claim(scope, 0),
            scope => call.scope = scope,
        }
        let (rank, doubt) = (u8::from(!is_finished), Some(Doubt::LastPrompt));
        sink.call(&Origin { grain: Grain::Sum, merge: Merge::Latest, rank, doubt, ..origin }, call);
        Ok(true)
    }
}
