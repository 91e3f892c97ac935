//! Kimi Code's log.

mod calls;
mod conversation;

use std::collections::BTreeMap;

use calls::Billed;
use pawtrail_model::{Moment, Name, Origin};
use serde::{Deserialize, Serialize};

use super::Usage;
use super::session::{self, State};
use crate::read::head::Head;
use crate::read::json::{self, Raw, Text};
use crate::read::log::LineFormat;
use crate::read::{Flaw, Sink, Source};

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
