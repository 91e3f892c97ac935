//! The IDE's log of one session, with a document beside it that describes the session.

use pawtrail_model::{Key, Name, Origin, Role};
use serde::{Deserialize, Serialize};

use super::{Charge, FAMILY, count_turn, edits};
use crate::read::json::{self, Raw, Text, filled};
use crate::read::log::LineFormat;
use crate::read::utterance::Utterance;
use crate::read::{Flaw, Sink, Source, any_time, tools};

pub struct Events;

#[derive(Serialize, Deserialize)]
pub struct State {
    session: Name,
    model: Option<Name>,
    cwd: Option<Name>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Session {
    id: Option<Name>,
    title: Option<String>,
    model_id: Option<Name>,
    workspace_paths: Option<Vec<Name>>,
}

#[derive(Deserialize)]
struct Event<'a> {
    #[serde(borrow)]
    id: Option<Text<'a>>,
    timestamp: Option<Raw<'a>>,
    payload: Payload<'a>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Payload<'a> {
    #[serde(borrow)]
    r#type: Text<'a>,
    prompt_turn_summaries: Option<Vec<Charge<'a>>>,
    content: Option<Raw<'a>>,
    operation_type: Option<Text<'a>>,
    tool_name: Option<Text<'a>>,
    tool_call_id: Option<Text<'a>>,
    args: Option<Raw<'a>>,
}

impl LineFormat for Events {
    type State = State;

    fn start(&self, source: &Source, sink: &mut Sink) -> State {
        let text = json::read_document(&source.path.with_file_name("session.json")).unwrap_or_default();
        let Session { id, title, model_id, workspace_paths } = json::parse(&text).unwrap_or_default();
        let session = id.unwrap_or_else(|| source.folder_name(1).unwrap_or_default().into());
        sink.title(&session, &title.unwrap_or_default(), false);
        State { session, model: model_id, cwd: workspace_paths.into_iter().flatten().next() }
    }

    fn passes_over(&self, _: &mut State, line: &[u8], sink: &mut Sink) -> bool {
        !sink.wants_conversation() && memchr::memmem::find(line, b"usage_summary").is_none()
    }

    fn line(&self, state: &mut State, line: &str, sink: &mut Sink) -> Result<(), Flaw> {
        let Event { id, timestamp, payload } = json::parse(line)?;
        let at = any_time::from_json(&timestamp).ok_or(Flaw::Missing("timestamp"))?;
        let (session, model, cwd) = (state.session.as_str(), state.model.as_deref(), state.cwd.as_deref());
        let origin = Origin { session, model, cwd, ..Origin::default() };
        let said = Utterance { origin: &origin, at, identity: Key::of(FAMILY, (session, filled(&id), at)) };
        let [call, tool] = [&payload.tool_call_id, &payload.tool_name].map(|text| filled(text).unwrap_or_default());
        let text = || tools::text_of_content(&payload.content);
        match &*payload.r#type {
            "usage_summary" => count_turn(said.identity, at, payload.prompt_turn_summaries.as_deref(), &origin, sink),
            "user" => said.say(Role::Prompt, &text(), sink),
            "assistant" if filled(&payload.operation_type) == Some("Reasoning") => {
                said.say(Role::Thinking, &text(), sink)
            }
            "assistant" => said.say(Role::Answer, &text(), sink),
            "tool_call" => said.call(call, tool, payload.args.as_ref(), edits(tool, payload.args.as_ref()), sink),
            "tool_result" => said.result(call, false, &text(), sink),
            _ => {}
        }
        Ok(())
    }
}
