//! The CLI's log of steps.

use std::collections::{BTreeMap, VecDeque};

use pawtrail_model::{Name, Role};
use serde::{Deserialize, Serialize};

use super::trajectory::About;
use super::{edits, step_identity};
use crate::read::json::{self, Raw, Text, filled};
use crate::read::log::LineFormat;
use crate::read::utterance::Utterance;
use crate::read::{Flaw, Sink, Source};

pub struct Transcript;

#[derive(Serialize, Deserialize)]
pub struct State {
    conversation: Name,
    about: About,
    is_short: bool,
    /// Calls have no ids, and their results follow in order.
    unanswered: VecDeque<String>,
}

#[derive(Deserialize)]
struct Step<'a> {
    step_index: i64,
    #[serde(borrow)]
    source: Text<'a>,
    r#type: Text<'a>,
    status: Option<Text<'a>>,
    created_at: Option<Text<'a>>,
    content: Option<Text<'a>>,
    thinking: Option<Text<'a>>,
    tool_calls: Option<Raw<'a>>,
}

#[derive(Deserialize)]
struct ToolCall<'a> {
    #[serde(borrow)]
    name: Text<'a>,
    #[serde(default)]
    args: BTreeMap<String, Raw<'a>>,
}

impl ToolCall<'_> {
    /// The short transcript holds each value as JSON text in a string.
    fn arguments(&self, is_short: bool) -> String {
        let field = |(name, value): (&String, &Raw)| {
            let inner = json::string(value).filter(|inner| is_short && json::parse::<Text>(inner).is_ok());
            format!("{name:?}:{}", inner.as_deref().unwrap_or(value.get()))
        };
        format!("{{{}}}", self.args.iter().map(field).collect::<Vec<_>>().join(","))
    }
}

impl LineFormat for Transcript {
    type State = State;

    fn start(&self, source: &Source, _: &mut Sink) -> State {
        let conversation = source.folder_name(3).unwrap_or_default();
        let about = About::of_file(&source.root.join(format!("conversations/{conversation}.db")));
        State {
            conversation: conversation.into(),
            about,
            is_short: source.stem() == "transcript",
            unanswered: VecDeque::new(),
        }
    }

    fn line(&self, state: &mut State, line: &str, sink: &mut Sink) -> Result<(), Flaw> {
        let step: Step = json::parse(line)?;
        let at = json::moment(&step.created_at).ok_or(Flaw::Missing("created_at"))?;
        let origin = state.about.origin(&state.conversation);
        let said = Utterance { origin: &origin, at, identity: step_identity(&state.conversation, step.step_index) };
        let content = filled(&step.content).unwrap_or_default();
        match (&*step.source, &*step.r#type) {
            ("USER_EXPLICIT", "USER_INPUT") => {
                let request =
                    content.split_once("<USER_REQUEST>").and_then(|(_, rest)| rest.rsplit_once("</USER_REQUEST>"));
                said.say(Role::Prompt, request.map_or(content, |(request, _)| request.trim()), sink);
            }
            (_, "PLANNER_RESPONSE") => {
                said.say(Role::Thinking, filled(&step.thinking).unwrap_or_default(), sink);
                said.say(Role::Answer, content, sink);
                state.unanswered.clear();
                for (place, call) in json::items::<ToolCall>(&step.tool_calls).iter().enumerate() {
                    let (id, arguments) = (format!("{}.{place}", step.step_index), call.arguments(state.is_short));
                    let arguments = json::parse::<Raw>(&arguments).ok();
                    said.call(&id, &call.name, arguments.as_ref(), edits(&call.name, arguments.as_ref()), sink);
                    state.unanswered.push_back(id);
                }
            }
            ("MODEL", _) | ("SYSTEM", "ERROR_MESSAGE") => {
                let failed = &*step.source == "SYSTEM" || filled(&step.status) == Some("ERROR");
                state.unanswered.pop_front().iter().for_each(|id| said.result(id, failed, content, sink));
            }
            _ => {}
        }
        Ok(())
    }
}
