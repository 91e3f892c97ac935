use std::path::Path;

use base64::prelude::{BASE64_STANDARD, Engine};
use pawtrail_model::{Key, Moment, Name, Origin, Role};
use serde::{Deserialize, Serialize};

use super::FAMILY;
use crate::read::json::{self, Raw, Text, filled};
use crate::read::utterance::{Draft, Utterance};
use crate::read::{Flaw, Sink, tools};

/// What was said, called or returned, in the spellings of all layouts.
#[derive(Deserialize)]
struct Piece<'a> {
    #[serde(borrow)]
    text: Option<Raw<'a>>,
    work_id: Option<Raw<'a>>,
    call_id: Option<Text<'a>>,
    #[serde(alias = "id")]
    tool_call_id: Option<Raw<'a>>,
    #[serde(alias = "name")]
    tool_name: Option<Text<'a>>,
    arguments_json: Option<Raw<'a>>,
    status: Option<Text<'a>>,
    output: Option<Raw<'a>>,
    preview: Option<Raw<'a>>,
    artifact_ref: Option<Text<'a>>,
}

#[derive(Deserialize)]
struct Turn<'a> {
    #[serde(borrow)]
    user: Option<Piece<'a>>,
    assistant: Option<Raw<'a>>,
    execution: Option<Execution<'a>>,
}

#[derive(Deserialize)]
struct Execution<'a> {
    #[serde(borrow)]
    tool_steps: Option<Raw<'a>>,
}

#[derive(Deserialize)]
struct Step<'a> {
    #[serde(borrow)]
    assistant: Option<Raw<'a>>,
    tool_calls: Option<Raw<'a>>,
    tool_results: Option<Raw<'a>>,
}

/// A string, which is in base64 if it is not valid text.
fn string(raw: &Option<Raw>) -> Option<String> {
    #[derive(Deserialize)]
    struct Encoded {
        data: String,
    }
    let decoded = || BASE64_STANDARD.decode(json::loosely::<Encoded>(raw)?.data).ok();
    json::string(raw).map(String::from).or_else(|| Some(String::from_utf8_lossy(&decoded()?).into()))
}

#[derive(Default, Serialize, Deserialize)]
pub struct Thread {
    pub id: Name,
    pub parent: Option<Name>,
    pub cwd: Option<Name>,
    pub model: Option<Name>,
    /// While a fork's copies are read, the session that they belong to.
    pub copied_from: Option<Name>,
    /// A hash of what was said last.
    pub last: Option<Key>,
}

impl Thread {
    pub fn origin(&self) -> Origin<&str> {
        let id = self.copied_from.as_deref().unwrap_or(&self.id);
        Origin {
            session: self.parent.as_deref().unwrap_or(id),
            subagent: self.parent.as_ref().map(|_| id),
            model: self.model.as_deref(),
            cwd: self.cwd.as_deref(),
            ..Origin::default()
        }
    }

    /// A conversion renumbers messages, so one is known by what it says and what it follows.
    fn send(&mut self, draft: Draft, at: Moment, sink: &mut Sink) {
        let own = Key::of(FAMILY, (draft.role, draft.tool.as_ref().map_or(&*draft.text, |tool| &tool.id)));
        let identity = Key::of(FAMILY, (self.copied_from.as_ref().unwrap_or(&self.id), self.last.replace(own)));
        Utterance { origin: &self.origin(), at, identity }.send(draft, sink);
    }

    fn say(&mut self, role: Role, text: Option<String>, at: Moment, sink: &mut Sink) {
        if let Some(text) = text.filter(|text| !text.is_empty()) {
            self.send(Draft::text(role, text), at, sink);
        }
    }

    /// `results` is the folder of tool results that are too long for their preview.
    pub fn item(
        &mut self,
        kind: &str,
        data: &str,
        at: Moment,
        results: Option<&Path>,
        sink: &mut Sink,
    ) -> Result<(), Flaw> {
        if matches!(kind, "user" | "steering" | "assistant" | "tool_call" | "tool_result") {
            self.piece(kind, &json::parse(data)?, at, results, sink);
        }
        Ok(())
    }

    fn piece(&mut self, kind: &str, piece: &Piece, at: Moment, results: Option<&Path>, sink: &mut Sink) {
        let id = filled(&piece.call_id).map(String::from).or_else(|| string(&piece.tool_call_id)).unwrap_or_default();
        let draft = match kind {
            "tool_call" => {
                tools::call(&id, filled(&piece.tool_name).unwrap_or_default(), piece.arguments_json.as_ref())
            }
            "tool_result" => {
                let file = || Some(results?.join(Path::new(filled(&piece.artifact_ref)?).file_name()?));
                let whole = string(&piece.output).or_else(|| json::read_document(&file()?).ok());
                let output = whole.or_else(|| string(&piece.preview)).unwrap_or_default();
                let failed = filled(&piece.status) == Some("failure");
                Draft::result(&id, failed, output)
            }
            "assistant" => return self.say(Role::Answer, string(&piece.text), at, sink),
            _ if piece.work_id.is_some() => return self.say(Role::Task, string(&piece.text), at, sink),
            _ => return self.say(Role::Prompt, string(&piece.text), at, sink),
        };
        self.send(draft, at, sink);
    }

    /// A whole turn of the oldest layout.
    pub fn turn(&mut self, turn: &str, at: Moment, sink: &mut Sink) -> Result<(), Flaw> {
        let turn: Turn = json::parse(turn)?;
        turn.user.iter().for_each(|prompt| self.piece("user", prompt, at, None, sink));
        for step in json::items::<Step>(turn.execution.as_ref().and_then(|execution| execution.tool_steps.as_ref())) {
            self.say(Role::Answer, string(&step.assistant), at, sink);
            for (kind, pieces) in [("tool_call", &step.tool_calls), ("tool_result", &step.tool_results)] {
                json::items(pieces).iter().for_each(|piece| self.piece(kind, piece, at, None, sink));
            }
        }
        self.say(Role::Answer, string(&turn.assistant), at, sink);
        Ok(())
    }
}
