//! iFlow CLI's transcripts: Claude Code's lines, with Gemini's tool results, and seldom any counts.

use pawtrail_model::{Call, Content, Doubt, Key, Name, Origin, Role};
use serde::{Deserialize, Serialize};

use super::claude::conversation::{blocks, say, typed_text};
use super::claude::line::{Block, Line};
use super::claude::remember;
use super::gemini::conversation::ResultPart;
use crate::read::head::Head;
use crate::read::json::{self, Raw, Text, filled};
use crate::read::log::{LineFormat, Log};
use crate::read::utterance::Utterance;
use crate::read::{Flaw, Sink, Source};
use crate::{Agent, Fields, Files, Root, Store};

const FAMILY: &str = "iflow";

pub const IFLOW: Agent = Agent {
    id: "iflow",
    label: "iFlow CLI",
    stores: &[Store {
        roots: &[Root::variable("IFLOW_HOME", ""), Root::home(".iflow").unless_set("IFLOW_HOME")],
        files: &[Files::new("projects/*/session-*.jsonl", &Log(Transcript))],
    }],
    fields: &[&ANSWER_FIELDS],
    caveats: &[
        "Its total is incomplete: it stores no counts for most calls, and nothing for sessions in ACP mode.",
        "It does not tell cached input apart.",
    ],
    resume: &["iflow", "--resume", "{session}"],
    ..Agent::DEFAULTS
};

const ANSWER_FIELDS: Fields = Fields {
    kind: "assistant",
    names: &["message.model", "message.usage.input_tokens", "message.usage.output_tokens"],
};

struct Transcript;

/// Only user lines name the place.
#[derive(Serialize, Deserialize)]
struct State {
    session: Name,
    cwd: Option<Name>,
    branch: Option<Name>,
}

impl LineFormat for Transcript {
    type State = State;

    fn start(&self, source: &Source, _: &mut Sink) -> State {
        State { session: source.stem().into(), cwd: None, branch: None }
    }

    fn passes_over(&self, state: &mut State, line: &[u8], sink: &mut Sink) -> bool {
        let head = Head::of(line);
        let is_result =
            head.kind() == Some(b"user") && head.nested.starts_with(br#"{"role":"user","content":[{"tool_"#);
        is_result && state.cwd.is_some() && !sink.wants_conversation()
    }

    fn line(&self, state: &mut State, text: &str, sink: &mut Sink) -> Result<(), Flaw> {
        let line: Line = json::parse(text)?;
        remember(&mut state.cwd, filled(&line.cwd));
        remember(&mut state.branch, filled(&line.git_branch));
        let Some(message) = &line.message else { return Ok(()) };
        let uuid = filled(&line.uuid).ok_or(Flaw::Missing("uuid"))?;
        let at = json::moment(&line.timestamp).ok_or(Flaw::Missing("timestamp"))?;
        let origin = Origin {
            session: filled(&line.session_id).unwrap_or(&state.session),
            subagent: (line.is_sidechain == Some(true)).then_some("sidechain"),
            model: filled(&message.model),
            cwd: state.cwd.as_deref(),
            branch: state.branch.as_deref(),
            ..Origin::default()
        };
        if sink.wants_conversation() {
            converse(&line, &Utterance { origin: &origin, at, identity: Key::of(FAMILY, uuid) }, sink);
        }
        if line.kind.as_deref() == Some("assistant") {
            let usage = message.usage.as_deref();
            let [input, output] = usage.map_or([None; 2], |usage| [usage.input_tokens, usage.output_tokens]);
            let sighting =
                sink.saw(&ANSWER_FIELDS, at, None, &[origin.model.is_some(), input.is_some(), output.is_some()]);
            if let Some(usage) = usage {
                usage.report_to(sighting);
                if usage.tokens().is_zero() && input.or(output).is_some() {
                    sink.content = Content::Uncounted;
                }
                let origin = Origin { doubt: Some(Doubt::Partial), ..origin };
                sink.call(&origin, Call::new(Key::of(FAMILY, uuid), at, usage.tokens()));
            }
        }
        Ok(())
    }
}

fn converse(line: &Line, said: &Utterance, sink: &mut Sink) {
    #[derive(Deserialize)]
    struct Outcome<'a> {
        #[serde(borrow)]
        status: Text<'a>,
    }
    let content = line.message.as_ref().and_then(|message| message.content.as_ref());
    if line.kind.as_deref() == Some("assistant") {
        // A tool call is written again on the next line of its burst.
        let burst = Utterance { identity: Key::of(FAMILY, (said.origin.session, filled(&line.parent_uuid))), ..*said };
        for block in blocks(content) {
            let holder = if filled(&block.id).is_some() { &burst } else { said };
            say(block, holder, sink);
        }
        return;
    }
    let (results, others): (Vec<Block>, Vec<_>) = blocks(content).partition(|block| &*block.kind == "tool_result");
    if results.is_empty() && line.is_meta != Some(true) && line.is_compact_summary != Some(true) {
        said.say(Role::Prompt, &typed_text(others), sink);
    }
    let failed = json::loosely::<Outcome>(&line.tool_use_result).is_some_and(|outcome| &*outcome.status == "error");
    for block in results {
        let id = filled(&block.tool_use_id).unwrap_or_default();
        match response(block.content.as_ref()).map(|part| part.function_response.into_result(id, failed)) {
            Some(result) => said.send(result, sink),
            None => say(block, said, sink),
        }
    }
}

fn response<'a>(content: Option<&'a Raw<'a>>) -> Option<ResultPart<'a>> {
    #[derive(Deserialize)]
    struct Wrapped<'a> {
        #[serde(borrow, rename = "responseParts")]
        part: ResultPart<'a>,
    }
    json::loosely::<Wrapped>(content).map(|wrapped| wrapped.part).or_else(|| json::loosely(content))
}
