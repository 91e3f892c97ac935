//! Kimi Code's log. A call names its model by an alias, and the real one comes on another line.

use std::collections::BTreeMap;

use pawtrail_model::{Call, Key, Moment, Name, Origin, Role, Tokens};
use serde::{Deserialize, Serialize};

use super::session::{self, State};
use super::{CODE_FIELDS, FAMILY, Usage, aliases, observe};
use crate::read::head::Head;
use crate::read::json::{self, Raw, Text, filled};
use crate::read::log::LineFormat;
use crate::read::utterance::Utterance;
use crate::read::watched::Watched;
use crate::read::{Flaw, Sink, Source, tools};

pub struct CodeWire {
    /// Other sessions are the desktop app's own errands: billed, but nobody's conversation.
    pub chats_start_with: &'static str,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Line<'a> {
    #[serde(borrow, rename = "type")]
    kind: Text<'a>,
    time: Option<i64>,
    model: Option<Raw<'a>>,
    model_alias: Option<Raw<'a>>,
    usage: Option<Raw<'a>>,
    usage_scope: Option<Raw<'a>>,
    event: Option<Raw<'a>>,
    input: Option<Raw<'a>>,
    origin: Option<Raw<'a>>,
    message: Option<Raw<'a>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct LoopEvent<'a> {
    #[serde(borrow, rename = "type")]
    kind: Text<'a>,
    uuid: Option<Text<'a>>,
    model: Option<Text<'a>>,
    usage: Option<Usage>,
    part: Option<Part<'a>>,
    tool_call_id: Option<Text<'a>>,
    name: Option<Text<'a>>,
    args: Option<Raw<'a>>,
    result: Option<Outcome<'a>>,
}

#[derive(Deserialize)]
struct Part<'a> {
    #[serde(borrow)]
    text: Option<Text<'a>>,
    think: Option<Text<'a>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Outcome<'a> {
    #[serde(borrow)]
    output: Option<Raw<'a>>,
    is_error: Option<bool>,
}

#[derive(Default, Deserialize)]
struct Sender {
    kind: Option<Name>,
    trigger: Option<Name>,
}

#[derive(Deserialize)]
struct Imported<'a> {
    #[serde(borrow)]
    role: Text<'a>,
    content: Option<Raw<'a>>,
}

#[derive(Serialize, Deserialize)]
pub struct Wire {
    session: Name,
    subagent: Option<Name>,
    cwd: Option<Name>,
    forked_from: Option<Name>,
    created: Moment,
    is_chat: bool,
    /// How many imported messages were read, for as long as those are the conversation.
    imported: Option<u32>,
    models_by_alias: BTreeMap<Name, Name>,
    waiting: Vec<Billed>,
    /// An older build wrote this log, whose steps end without a model.
    names_no_models: bool,
    root: String,
}

/// A call whose step has not ended yet.
#[derive(Serialize, Deserialize)]
struct Billed {
    at: Moment,
    alias: Name,
    tokens: Tokens,
    likely_model: Option<Name>,
    /// A side call belongs to no step.
    is_in_step: bool,
}

/// Best first, since a later read may name a call's model better.
#[derive(Clone, Copy)]
enum Naming {
    Stated,
    Likely,
    Elsewhere,
    Alias,
}

impl Wire {
    /// What is older than a fork was copied from its parent.
    fn origin(&self, at: Moment) -> Origin<&str> {
        Origin {
            session: self.forked_from.as_deref().filter(|_| at < self.created).unwrap_or(&self.session),
            subagent: self.subagent.as_deref(),
            cwd: self.cwd.as_deref(),
            precedence: self.created.millis() * 8 + i64::from(self.forked_from.is_some()) * 4,
            ..Origin::default()
        }
    }

    fn count(&self, billed: &Billed, stated_model: Option<&str>, sink: &mut Sink) {
        let will_not_be_named = billed.likely_model.is_none() && (self.names_no_models || !billed.is_in_step);
        let elsewhere = (stated_model.is_none() && will_not_be_named)
            .then(|| aliases::nearest_model(self.root.as_ref(), &billed.alias, billed.at))
            .flatten();
        let (model, naming) = match (stated_model, billed.likely_model.as_deref()) {
            (Some(model), _) => (model, Naming::Stated),
            (_, Some(model)) => (model, Naming::Likely),
            _ if elsewhere.is_some() => (elsewhere.as_deref().unwrap_or_default(), Naming::Elsewhere),
            _ => (billed.alias.rsplit('/').next().unwrap_or_default(), Naming::Alias),
        };
        let origin = self.origin(billed.at);
        let (model, precedence) = (Some(model).filter(|model| !model.is_empty()), origin.precedence + naming as i64);
        let key = Key::of(FAMILY, (billed.at, &billed.alias, billed.tokens));
        sink.call(&Origin { model, precedence, ..origin }, Call::new(key, billed.at, billed.tokens));
    }

    fn bill(&mut self, line: &Line, at: Moment, sink: &mut Sink) -> Result<(), Flaw> {
        /// Keeps the state small in a log that never names a model.
        const MOST_WAITING: usize = 32;
        let usage: Option<Watched<Usage>> = line.usage.as_ref().map(|usage| json::parse(usage.get())).transpose()?;
        let alias = json::string(&line.model);
        let tokens = observe(&usage.unwrap_or_default(), &CODE_FIELDS, alias.is_some(), at, sink)?;
        let alias = Name::new(alias.as_deref().unwrap_or_default());
        let is_in_step = json::string(&line.usage_scope).is_none_or(|scope| &*scope == "turn");
        self.waiting.push(Billed {
            at,
            tokens,
            is_in_step,
            likely_model: self.models_by_alias.get(&alias).cloned(),
            alias,
        });
        if self.waiting.len() > MOST_WAITING {
            let oldest = self.waiting.remove(0);
            self.count(&oldest, None, sink);
        }
        Ok(())
    }

    fn end_step(&mut self, event: &LoopEvent, sink: &mut Sink) {
        let tokens = event.usage.as_ref().map(Usage::tokens);
        self.names_no_models |= tokens.is_some() && event.model.is_none();
        let own = self.waiting.iter().rposition(|billed| Some(billed.tokens) == tokens);
        if let (Some(place), Some(model)) = (own, filled(&event.model)) {
            let billed = self.waiting.remove(place);
            self.count(&billed, Some(model), sink);
            self.models_by_alias.insert(billed.alias, model.into());
        }
        for mut billed in std::mem::take(&mut self.waiting) {
            billed.likely_model = billed.likely_model.or_else(|| self.models_by_alias.get(&billed.alias).cloned());
            match billed.likely_model {
                Some(_) => self.count(&billed, None, sink),
                None => self.waiting.push(billed),
            }
        }
    }

    fn prompt(&self, line: &Line, at: Moment, sink: &mut Sink) {
        let sender: Sender = json::loosely(&line.origin).unwrap_or_default();
        let is_typed = sender.kind.as_deref() == Some("user") || sender.trigger.as_deref() == Some("user-slash");
        if is_typed || self.subagent.is_some() {
            let said = Utterance { origin: &self.origin(at), at, identity: Key::of(FAMILY, at) };
            said.say(Role::Prompt, &tools::text_of_content(&line.input), sink);
        }
    }

    fn said(&self, event: LoopEvent, at: Moment, sink: &mut Sink) {
        let id = event.tool_call_id.as_deref().unwrap_or_default();
        let said = Utterance { origin: &self.origin(at), at, identity: Key::of(FAMILY, (at, event.uuid.as_deref())) };
        match (&*event.kind, event.part, event.result) {
            ("content.part", Some(Part { text: Some(text), .. }), _) => said.say(Role::Answer, &text, sink),
            ("content.part", Some(Part { think: Some(text), .. }), _) => said.say(Role::Thinking, &text, sink),
            ("tool.call", ..) => {
                said.call(id, filled(&event.name).unwrap_or_default(), event.args.as_ref(), Vec::new(), sink)
            }
            ("tool.result", _, Some(Outcome { output, is_error })) => {
                said.result(id, is_error == Some(true), &tools::text_of_content(&output), sink);
            }
            _ => {}
        }
    }

    fn import(&mut self, line: &Line, sink: &mut Sink) {
        let (Some(number), Some(message)) = (self.imported, json::loosely::<Imported>(&line.message)) else { return };
        self.imported = Some(number + 1);
        let role = match &*message.role {
            "user" => Role::Prompt,
            "assistant" => Role::Answer,
            _ => return,
        };
        let (identity, at) = (Key::of(FAMILY, (&self.session, number)), self.created);
        Utterance { origin: &self.origin(at), at, identity }.say(role, &tools::text_of_content(&message.content), sink);
    }
}

impl LineFormat for CodeWire {
    type State = Wire;

    fn start(&self, source: &Source, _: &mut Sink) -> Wire {
        let session = source.folder_name(3).unwrap_or_default();
        let state = source.path.ancestors().nth(3).map(State::of).unwrap_or_default();
        Wire {
            session: session.into(),
            subagent: source.folder_name(1).filter(|agent| *agent != "main").map(Name::new),
            imported: state.outlives_its_original(source, session).then_some(0),
            cwd: state.cwd.or_else(|| session::indexed_directory(source, session)),
            forked_from: state.forked_from,
            created: state.created_at.unwrap_or_default(),
            is_chat: session.starts_with(self.chats_start_with),
            models_by_alias: BTreeMap::new(),
            waiting: Vec::new(),
            names_no_models: false,
            root: source.root.to_string_lossy().into(),
        }
    }

    fn passes_over(&self, wire: &mut Wire, line: &[u8], sink: &mut Sink) -> bool {
        let head = Head::of(line);
        match head.kind() {
            None | Some(b"usage.record" | b"llm.request") => false,
            Some(b"context.append_loop_event") => {
                !sink.wants_conversation() && head.inner().kind().is_some_and(|kind| kind != b"step.end")
            }
            Some(b"turn.prompt" | b"turn.steer") => !sink.wants_conversation() && wire.imported.is_none(),
            Some(b"context.append_message") => wire.imported.is_none(),
            Some(_) => true,
        }
    }

    fn line(&self, wire: &mut Wire, text: &str, sink: &mut Sink) -> Result<(), Flaw> {
        let line: Line = json::parse(text)?;
        let at = || line.time.and_then(Moment::from_millis).ok_or(Flaw::Missing("time"));
        let wants_text = wire.is_chat && sink.wants_conversation();
        match &*line.kind {
            "usage.record" => wire.bill(&line, at()?, sink)?,
            "llm.request" => {
                if let (Some(alias), Some(model)) = (json::string(&line.model_alias), json::string(&line.model)) {
                    wire.models_by_alias.insert(Name::new(&*alias), Name::new(&*model));
                }
            }
            "context.append_loop_event" => {
                let event: LoopEvent = json::parse(line.event.as_ref().ok_or(Flaw::Missing("event"))?.get())?;
                if &*event.kind == "step.end" {
                    wire.end_step(&event, sink);
                } else if wants_text {
                    wire.said(event, at().unwrap_or(wire.created), sink);
                }
            }
            "turn.prompt" | "turn.steer" => {
                wire.imported = None;
                if wants_text {
                    wire.prompt(&line, at()?, sink);
                }
            }
            "context.append_message" if wants_text => wire.import(&line, sink),
            _ => {}
        }
        Ok(())
    }

    fn pause(&self, wire: &mut Wire, sink: &mut Sink) {
        wire.waiting.iter().for_each(|billed| wire.count(billed, None, sink));
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::read::Reader;
    use crate::read::log::Log;

    #[test]
    fn a_call_read_before_its_step_ends_gets_its_real_model_later() {
        let bill = r#"{"type":"usage.record","model":"daily","usage":{"inputOther":5,"output":2},"time":9}"#;
        let end = r#"{"type":"context.append_loop_event","event":{"type":"step.end","model":"kimi-k2.5","usage":{"inputOther":5,"output":2}}}"#;
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("project/session/agents/main/wire.jsonl");
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        let read = |log: String, cursor: Option<&[u8]>| {
            std::fs::write(&path, log).unwrap();
            let (source, mut sink) = (Source { path: &path, root: folder.path() }, Sink::default());
            (Log(CodeWire { chats_start_with: "" }).read(&source, cursor, &mut sink).unwrap().cursor, sink.batch)
        };
        let (cursor, early) = read(format!("{bill}\n"), None);
        assert_eq!(early.origins[0].model.as_deref(), Some("daily"));
        let both = early.extended_by(read(format!("{bill}\n{end}\n"), Some(&cursor)).1);
        let calls =
            both.calls.iter().map(|call| (both.origins[call.origin.index()].model.as_deref(), call.tokens().total()));
        assert_eq!(calls.collect::<Vec<_>>(), [(Some("kimi-k2.5"), 7)]);
    }
}
