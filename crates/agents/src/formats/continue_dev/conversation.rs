//! An item's text, and the tools that it ran.

use pawtrail_model::{Key, Name, Role};
use serde::Deserialize;

use super::{FAMILY, Item, Session};
use crate::read::json::{self, Raw, Text};
use crate::read::utterance::Utterance;
use crate::read::{Sink, tools};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct ToolState<'a> {
    #[serde(borrow)]
    tool_call: ToolCall<'a>,
    status: Text<'a>,
    parsed_args: Option<Raw<'a>>,
    output: Option<Raw<'a>>,
}

#[derive(Deserialize)]
struct ToolCall<'a> {
    #[serde(borrow)]
    id: Text<'a>,
    function: Function,
}

#[derive(Deserialize)]
struct Function {
    name: Name,
}

#[derive(Deserialize)]
struct Output {
    content: String,
}

impl Session<'_> {
    pub(super) fn conversation(&mut self, item: &Item, sink: &mut Sink) {
        let role = match &*item.message.role {
            "user" => Role::Prompt,
            "assistant" => Role::Answer,
            "thinking" => Role::Thinking,
            _ => return,
        };
        let (at, session, text) = (self.at, self.origin.session, tools::text_of_content(&item.message.content));
        let identity = self.numbered(Key::of(FAMILY, (session, role, &text)));
        Utterance { origin: &self.origin, at, identity }.say(role, &text, sink);
        for state in json::items::<ToolState>(&item.tool_call_states) {
            let status @ ("done" | "errored" | "canceled") = &*state.status else { continue };
            let ToolCall { id, function } = &state.tool_call;
            let identity = self.numbered(Key::of(FAMILY, (session, &**id)));
            let said = Utterance { origin: &self.origin, at, identity };
            said.call(id, &function.name, state.parsed_args.as_ref(), Vec::new(), sink);
            let output: Vec<_> = json::items::<Output>(&state.output).into_iter().map(|part| part.content).collect();
            said.result(id, status != "done", &output.join("\n"), sink);
        }
    }
}
