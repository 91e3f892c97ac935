//! A line's message, which is made of Gemini's parts.

use pawtrail_model::Role;
use serde::Deserialize;

use super::Line;
use crate::formats::gemini::conversation::FunctionResponse;
use crate::read::json::{self, Raw, Text, filled};
use crate::read::utterance::{Draft, Utterance};
use crate::read::{Sink, tools};

pub(super) fn converse(line: &Line, said: &Utterance, sink: &mut Sink) {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Part<'a> {
        #[serde(borrow)]
        text: Option<Text<'a>>,
        thought: Option<bool>,
        function_call: Option<FunctionCall<'a>>,
        function_response: Option<FunctionResponse<'a>>,
    }
    #[derive(Deserialize)]
    struct FunctionCall<'a> {
        #[serde(borrow)]
        id: Option<Text<'a>>,
        name: Text<'a>,
        args: Option<Raw<'a>>,
    }
    let speaker = match line.kind.as_deref() {
        Some("assistant") => Some(Role::Answer),
        Some("user") if said.origin.subagent.is_some() => Some(Role::Task),
        Some("user") if filled(&line.provenance).is_none_or(|from| from == "real_user") => Some(Role::Prompt),
        _ => None,
    };
    let status = line.tool_call_result.as_ref().and_then(|outcome| filled(&outcome.status));
    let parts = json::items::<Part>(line.message.as_ref().and_then(|message| message.parts.as_ref()));
    for (place, part) in parts.into_iter().enumerate() {
        let draft = if let Some(call) = &part.function_call {
            tools::call(filled(&call.id).unwrap_or_default(), &call.name, call.args.as_ref())
        } else if let Some(mut response) = part.function_response {
            let id = response.id.take().unwrap_or_default();
            response.into_result(&id, matches!(status, Some("error" | "cancelled")))
        } else if let Some((role, text)) = speaker.zip(part.text) {
            Draft::text(if part.thought == Some(true) { Role::Thinking } else { role }, text)
        } else {
            continue;
        };
        said.part(place).send(draft, sink);
    }
}
