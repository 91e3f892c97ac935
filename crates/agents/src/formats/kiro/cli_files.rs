//! The CLI's two files for a session: a document with its turns' credits, and a log of its messages.

use pawtrail_model::{Moment, Name, Origin, Role};
use serde::{Deserialize, Serialize};

use super::{Charge, count_turn, edits, turn_identity};
use crate::read::json::{self, Raw, Text, filled};
use crate::read::log::LineFormat;
use crate::read::utterance::Utterance;
use crate::read::{Flaw, Progress, ReadError, Reader, Sink, Source, any_time};

pub struct SessionFile;

#[derive(Default, Deserialize)]
#[serde(default)]
struct Session<'a> {
    #[serde(borrow)]
    session_id: Option<Text<'a>>,
    cwd: Option<Text<'a>>,
    title: Option<Text<'a>>,
    created_at: Option<Text<'a>>,
    updated_at: Option<Text<'a>>,
    session_state: Option<SessionState<'a>>,
}

#[derive(Deserialize)]
struct SessionState<'a> {
    rts_model_state: Option<ModelState>,
    #[serde(borrow)]
    conversation_metadata: Option<Turns<'a>>,
}

#[derive(Deserialize)]
struct ModelState {
    model_info: Option<ModelInfo>,
}

#[derive(Deserialize)]
pub struct ModelInfo {
    pub model_id: Option<Name>,
}

#[derive(Deserialize)]
struct Turns<'a> {
    #[serde(borrow)]
    user_turn_metadatas: Vec<Turn<'a>>,
}

#[derive(Deserialize)]
struct Turn<'a> {
    #[serde(borrow)]
    end_timestamp: Option<Raw<'a>>,
    metering_usage: Option<Vec<Charge<'a>>>,
}

impl Session<'_> {
    fn model(&self) -> Option<&str> {
        self.session_state.as_ref()?.rts_model_state.as_ref()?.model_info.as_ref()?.model_id.as_deref()
    }
}

impl Reader for SessionFile {
    fn read(&self, source: &Source, _: Option<&[u8]>, sink: &mut Sink) -> Result<Progress, ReadError> {
        let text = json::read_document(source.path)?;
        let session: Session = json::parse(&text)?;
        let id = filled(&session.session_id).unwrap_or(source.stem());
        sink.title(id, filled(&session.title).unwrap_or_default(), false);
        let origin = Origin { session: id, model: session.model(), cwd: filled(&session.cwd), ..Origin::default() };
        let turns = session.session_state.iter().flat_map(|state| &state.conversation_metadata);
        for (place, turn) in (1..).zip(turns.flat_map(|turns| &turns.user_turn_metadatas)) {
            let at = any_time::from_json(&turn.end_timestamp).or(json::moment(&session.updated_at));
            if let Some(at) = sink.unless_flawed(format_args!("turn {place}"), at.ok_or(Flaw::Missing("end_timestamp")))
            {
                count_turn(turn_identity(id, place), at, turn.metering_usage.as_deref(), &origin, sink);
            }
        }
        Ok(Progress::WHOLE)
    }
}

pub struct Events;

#[derive(Serialize, Deserialize)]
pub struct State {
    session: Name,
    cwd: Option<Name>,
    turn: u32,
    /// Only prompts have a time.
    at: Moment,
}

#[derive(Deserialize)]
struct Event<'a> {
    #[serde(borrow)]
    kind: Text<'a>,
    data: Option<Raw<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Data<'a> {
    #[serde(borrow)]
    content: Option<Raw<'a>>,
    meta: Option<Meta<'a>>,
    tool_use_id: Option<Text<'a>>,
    name: Option<Text<'a>>,
    input: Option<Raw<'a>>,
    status: Option<Text<'a>>,
}

#[derive(Deserialize)]
struct Meta<'a> {
    #[serde(borrow)]
    timestamp: Option<Raw<'a>>,
}

impl Event<'_> {
    fn text(&self) -> String {
        json::string(&self.data).map_or_else(|| self.data.as_ref().map_or("", Raw::get).into(), Into::into)
    }
}

impl LineFormat for Events {
    type State = State;

    fn start(&self, source: &Source, sink: &mut Sink) -> State {
        let text = json::read_document(&source.path.with_extension("json")).unwrap_or_default();
        let session: Session = json::parse(&text).unwrap_or_default();
        let id = filled(&session.session_id).unwrap_or(source.stem());
        // The document may have been read before there was a conversation to give a title.
        sink.title(id, filled(&session.title).unwrap_or_default(), false);
        State {
            session: id.into(),
            cwd: filled(&session.cwd).map(Into::into),
            turn: 0,
            at: json::moment(&session.created_at).unwrap_or_else(|| source.modified()),
        }
    }

    fn line(&self, state: &mut State, line: &str, sink: &mut Sink) -> Result<(), Flaw> {
        let event: Event = json::parse(line)?;
        let data: Data = json::loosely(&event.data).unwrap_or_default();
        let is_prompt = &*event.kind == "Prompt";
        state.turn += u32::from(is_prompt);
        state.at = data.meta.as_ref().and_then(|meta| any_time::from_json(&meta.timestamp)).unwrap_or(state.at);
        let origin = Origin { session: state.session.as_str(), cwd: state.cwd.as_deref(), ..Origin::default() };
        let said = Utterance { origin: &origin, at: state.at, identity: turn_identity(&state.session, state.turn) };
        for block in json::items::<Event>(&data.content) {
            if &*block.kind == "text" {
                said.say(if is_prompt { Role::Prompt } else { Role::Answer }, &block.text(), sink);
                continue;
            }
            let tool: Data = json::loosely(&block.data).unwrap_or_default();
            let [id, name] = [&tool.tool_use_id, &tool.name].map(|text| filled(text).unwrap_or_default());
            match &*block.kind {
                "toolUse" => said.call(id, name, tool.input.as_ref(), edits(name, tool.input.as_ref()), sink),
                "toolResult" => {
                    let output: Vec<_> = json::items::<Event>(&tool.content).iter().map(Event::text).collect();
                    said.result(id, filled(&tool.status) == Some("error"), &output.join("\n"), sink);
                }
                _ => {}
            }
        }
        Ok(())
    }
}
