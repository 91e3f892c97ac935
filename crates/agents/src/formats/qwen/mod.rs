//! Qwen Code's chats. Telemetry lines hold every call; an answer's own counts stand in where a session has none.

mod conversation;

use conversation::converse;
use pawtrail_model::{Call, Counts, Key, Name, Origin, Scope, Tokens};
use serde::{Deserialize, Serialize};

use super::gemini;
use crate::read::head::Head;
use crate::read::json::{self, Count, Raw, Text, filled};
use crate::read::log::{LineFormat, Log};
use crate::read::utterance::Utterance;
use crate::read::watched::Watched;
use crate::read::{Flaw, Sink, Source};
use crate::{Agent, Evidence, Fields, Files, Root, Store};

const FAMILY: &str = "qwen";

pub const QWEN: Agent = Agent {
    id: "qwen",
    label: "Qwen Code",
    stores: &[Store {
        roots: &[
            Root::variable("QWEN_RUNTIME_DIR", ""),
            Root::variable("QWEN_HOME", "").unless_set("QWEN_RUNTIME_DIR"),
            Root::home(".qwen").unless_set("QWEN_RUNTIME_DIR").nor_set("QWEN_HOME"),
        ],
        files: &[
            Files::new("projects/*/{chats,subagents}/**/*.jsonl", &Log(Chat)),
            // Early versions kept Gemini CLI's layout.
            Files::new("tmp/*/chats/session-*.json", &gemini::Document),
        ],
    }],
    fields: &[&TELEMETRY_FIELDS, &ANSWER_FIELDS],
    caveats: &[
        "It does not tell cache writes apart, and guesses the reasoning count where a provider gives none.",
        "The chats of early versions name no project, and have no counts for subagents or side calls.",
    ],
    resume: &["qwen", "--resume", "{session}"],
    evidence: Evidence::Recording,
    ..Agent::DEFAULTS
};

const TELEMETRY_FIELDS: Fields = Fields {
    kind: "api_response",
    names: &[
        "model",
        "input_token_count",
        "cached_content_token_count",
        "output_token_count",
        "thoughts_token_count",
        "total_token_count",
    ],
};

const ANSWER_FIELDS: Fields =
    Fields { kind: "usageMetadata", names: &["promptTokenCount", "candidatesTokenCount", "totalTokenCount"] };

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Line<'a> {
    #[serde(borrow, rename = "type")]
    kind: Option<Text<'a>>,
    uuid: Option<Text<'a>>,
    session_id: Option<Text<'a>>,
    timestamp: Option<Text<'a>>,
    provenance: Option<Text<'a>>,
    cwd: Option<Text<'a>>,
    git_branch: Option<Text<'a>>,
    version: Option<Text<'a>>,
    agent_id: Option<Text<'a>>,
    is_sidechain: Option<bool>,
    forked_from: Option<ForkedFrom<'a>>,
    model: Option<Text<'a>>,
    usage_metadata: Option<Watched<Usage>>,
    system_payload: Option<Payload<'a>>,
    message: Option<Content<'a>>,
    tool_call_result: Option<Outcome<'a>>,
}

#[derive(Deserialize)]
struct ForkedFrom<'a> {
    #[serde(borrow, rename = "sessionId")]
    session_id: Option<Text<'a>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Payload<'a> {
    #[serde(borrow)]
    ui_event: Option<Event<'a>>,
    custom_title: Option<Text<'a>>,
}

#[derive(Deserialize)]
struct Event<'a> {
    #[serde(borrow, rename = "event.name")]
    name: Option<Text<'a>>,
    model: Option<Text<'a>>,
    subagent_id: Option<Text<'a>>,
    subagent_name: Option<Text<'a>>,
    input_token_count: Option<Count>,
    cached_content_token_count: Option<Count>,
    output_token_count: Option<Count>,
    thoughts_token_count: Option<Count>,
    total_token_count: Option<Count>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Usage {
    prompt_token_count: Option<Count>,
    cached_content_token_count: Option<Count>,
    candidates_token_count: Option<Count>,
    thoughts_token_count: Option<Count>,
    total_token_count: Option<Count>,
}

#[derive(Deserialize)]
struct Content<'a> {
    #[serde(borrow)]
    parts: Option<Raw<'a>>,
}

#[derive(Deserialize)]
struct Outcome<'a> {
    #[serde(borrow)]
    status: Option<Text<'a>>,
}

/// Whether the candidates hold the thoughts depends on the protocol. The total less the prompt is right for all.
pub fn tokens(counts: [Option<Count>; 5]) -> Option<Tokens> {
    counts[0]?;
    let [prompt, cached, candidates, reasoning, total] = counts.map(Count::or_zero);
    let (cache_read, output) = (cached.min(prompt), if total > prompt { total - prompt } else { candidates });
    Some(Counts { input: prompt - cache_read, cache_read, output, reasoning, ..Counts::default() }.into())
}

struct Chat;

#[derive(Serialize, Deserialize)]
struct State {
    file_stem: Name,
    has_telemetry: bool,
}

impl LineFormat for Chat {
    type State = State;

    fn start(&self, source: &Source, _: &mut Sink) -> State {
        State { file_stem: source.stem().into(), has_telemetry: false }
    }

    fn passes_over(&self, state: &mut State, line: &[u8], sink: &mut Sink) -> bool {
        !sink.wants_conversation()
            && match Head::of(line).kind() {
                Some(b"user" | b"tool_result") => true,
                Some(b"assistant") => state.has_telemetry,
                _ => false,
            }
    }

    fn line(&self, state: &mut State, text: &str, sink: &mut Sink) -> Result<(), Flaw> {
        let line: Line = json::parse(text)?;
        let own_session = filled(&line.session_id).unwrap_or(&state.file_stem);
        let copied_from = line.forked_from.as_ref().and_then(|fork| filled(&fork.session_id));
        let origin = Origin {
            session: copied_from.unwrap_or(own_session),
            subagent: filled(&line.agent_id).or((line.is_sidechain == Some(true)).then_some("sidechain")),
            model: filled(&line.model),
            cwd: filled(&line.cwd),
            branch: filled(&line.git_branch),
            precedence: copied_from.is_some().into(),
            ..Origin::default()
        };
        let payload = line.system_payload.as_ref();
        if let Some(title) = payload.and_then(|payload| filled(&payload.custom_title)) {
            sink.title(own_session, title, true);
        }
        let uuid = || filled(&line.uuid).ok_or(Flaw::Missing("uuid"));
        let at = || json::moment(&line.timestamp).ok_or(Flaw::Missing("timestamp"));
        if sink.wants_conversation() && line.message.is_some() {
            converse(&line, &Utterance { origin: &origin, at: at()?, identity: Key::of(FAMILY, uuid()?) }, sink);
        }

        let (scope, version) = (Scope::of(FAMILY, origin.session), filled(&line.version));
        let event = payload.and_then(|payload| payload.ui_event.as_ref());
        if let Some(event) = event.filter(|event| event.name.as_deref() == Some("qwen-code.api_response")) {
            let (at, model) = (at()?, filled(&event.model));
            let counts = [
                event.input_token_count,
                event.cached_content_token_count,
                event.output_token_count,
                event.thoughts_token_count,
                event.total_token_count,
            ];
            let [input, cached, output, thoughts, total] = counts.map(|count| count.is_some());
            sink.saw(&TELEMETRY_FIELDS, at, version, &[model.is_some(), input, cached, output, thoughts, total]);
            let call =
                Call::new(Key::of(FAMILY, uuid()?), at, tokens(counts).ok_or(Flaw::Missing("input_token_count"))?);
            let subagent = filled(&event.subagent_id).or(filled(&event.subagent_name)).or(origin.subagent);
            sink.call(&Origin { model, subagent, ..origin }, call);
            sink.claim(scope, 0);
            state.has_telemetry = true;
        } else if let Some(usage) = line.usage_metadata.as_ref().filter(|_| !state.has_telemetry) {
            let (at, prompt, total) = (at()?, usage.prompt_token_count, usage.total_token_count);
            let candidates = usage.candidates_token_count;
            let present = [prompt, candidates, total].map(|count| count.is_some());
            usage.report_to(sink.saw(&ANSWER_FIELDS, at, version, &present));
            let tokens =
                tokens([prompt, usage.cached_content_token_count, candidates, usage.thoughts_token_count, total]);
            let call = Call::new(Key::of(FAMILY, uuid()?), at, tokens.ok_or(Flaw::Missing("promptTokenCount"))?);
            sink.call(&Origin { rank: 1, ..origin }, call.with_scope(scope));
        }
        Ok(())
    }
}
