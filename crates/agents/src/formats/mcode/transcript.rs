//! A session's `messages.jsonl`, and the snapshots into which compaction moves it.

use std::fs;
use std::path::{Path, PathBuf};

use foldhash::HashMap;
use pawtrail_model::{Call, Counts, Key, Moment, Name, Origin, Role};
use serde::{Deserialize, Serialize};

use super::tables::Session;
use super::{DATABASE, FAMILY, session_scope};
use crate::read::json::{self, Count, Raw, Text, filled};
use crate::read::log::{LineFormat, Log};
use crate::read::utterance::Utterance;
use crate::read::{Flaw, Progress, ReadError, Reader, Sink, Source, database, tools};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Manifest {
    session_id: Name,
    created_at_ms: i64,
}

#[derive(Deserialize)]
struct Line<'a> {
    #[serde(borrow)]
    message_id: Text<'a>,
    turn_id: Option<Name>,
    message: Stored<'a>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Stored<'a> {
    #[serde(borrow)]
    role: Text<'a>,
    timestamp: Option<i64>,
    provider: Option<Text<'a>>,
    model: Option<Text<'a>>,
    usage: Option<Usage>,
    content: Option<Raw<'a>>,
    genuine_user_query_text: Option<Text<'a>>,
    canonical_text_range: Option<Span>,
    tool_call_id: Option<Text<'a>>,
    is_error: Option<bool>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Usage {
    input: Count,
    output: Count,
    cache_read: Count,
    cache_write: Count,
}

/// In UTF-16 units.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Span {
    start_offset: usize,
    end_offset: usize,
}

#[derive(Deserialize)]
struct Block<'a> {
    #[serde(borrow, rename = "type")]
    kind: Text<'a>,
    #[serde(alias = "thinking")]
    text: Option<Text<'a>>,
    id: Option<Text<'a>>,
    name: Option<Text<'a>>,
    arguments: Option<Raw<'a>>,
}

impl Manifest {
    fn of(folder: &Path) -> Option<Self> {
        json::parse(&json::read_document(&folder.join("manifest.json")).ok()?).ok()
    }
}

fn inside(folder: PathBuf) -> impl Iterator<Item = PathBuf> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    entries.filter(|entry| !entry.file_name().to_string_lossy().starts_with('.')).map(|entry| entry.path())
}

/// Each session's folder, for the builds whose database does not name it.
pub fn folders(all: &Path) -> HashMap<Name, PathBuf> {
    let days = inside(all.into()).flat_map(inside).flat_map(inside);
    days.flat_map(inside).filter_map(|folder| Some((Manifest::of(&folder)?.session_id, folder))).collect()
}

/// `provider/model` by an answer's turn and time.
pub type Models = HashMap<(Option<Name>, Moment), Name>;

pub fn models(folder: &Path) -> Models {
    let named = |line: &str| {
        let Line { turn_id, message, .. } = json::parse(line).ok()?;
        let (at, model) = (Moment::from_millis(message.timestamp?)?, filled(&message.model)?);
        let name = filled(&message.provider).map_or(model.into(), |provider| format!("{provider}/{model}").into());
        Some(((turn_id, at), name))
    };
    let mut models = Models::default();
    for file in inside(folder.join("snapshots")).chain([folder.join("messages.jsonl")]) {
        let text = json::read_document(&file).unwrap_or_default();
        models.extend(json::whole_lines(&text).filter(|line| line.contains("\"assistant\"")).filter_map(named));
    }
    models
}

impl Stored<'_> {
    /// Without the notices that the host puts in front.
    fn typed(&self) -> String {
        let text = tools::text_of_content(&self.content);
        let marked = self.canonical_text_range.as_ref().and_then(|span| {
            let units: Vec<_> = text.encode_utf16().collect();
            units.get(span.start_offset..span.end_offset).map(String::from_utf16_lossy)
        });
        filled(&self.genuine_user_query_text).map(String::from).or(marked).unwrap_or_else(|| {
            let outside = text.split("<system-reminder>").map(|piece| piece.rsplit("</system-reminder>").next());
            outside.flatten().collect::<String>().trim().into()
        })
    }

    fn pass_on(&self, said: &Utterance, sink: &mut Sink) {
        match &*self.role {
            "user" => said.say(Role::Prompt, &self.typed(), sink),
            "toolResult" => {
                let call = filled(&self.tool_call_id).unwrap_or_default();
                said.result(call, self.is_error == Some(true), &tools::text_of_content(&self.content), sink);
            }
            "assistant" => {
                for block in json::items::<Block>(&self.content) {
                    let [text, call, name] =
                        [&block.text, &block.id, &block.name].map(|text| filled(text).unwrap_or_default());
                    match &*block.kind {
                        "text" => said.say(Role::Answer, text, sink),
                        "thinking" => said.say(Role::Thinking, text, sink),
                        "toolCall" => said.call(call, name, block.arguments.as_ref(), Vec::new(), sink),
                        _ => {}
                    }
                }
            }
            _ => {}
        }
    }
}

pub struct Transcripts;

impl Reader for Transcripts {
    fn read(&self, source: &Source, cursor: Option<&[u8]>, sink: &mut Sink) -> Result<Progress, ReadError> {
        if !sink.wants_conversation() && source.root.join(DATABASE).is_file() {
            return Ok(Progress::WHOLE);
        }
        Log(Lines).read(source, cursor, sink)
    }
}

#[derive(Serialize, Deserialize)]
struct Thread {
    session: Session,
    created: i64,
    is_only_record: bool,
}

struct Lines;

impl LineFormat for Lines {
    type State = Thread;

    fn start(&self, source: &Source, sink: &mut Sink) -> Thread {
        let levels = if source.folder_name(1) == Some("snapshots") { 2 } else { 1 };
        let manifest = source.path.ancestors().nth(levels).and_then(Manifest::of);
        let (id, created) = manifest.map(|manifest| (manifest.session_id, manifest.created_at_ms)).unzip();
        let id = id.unwrap_or_else(|| source.folder_name(levels).unwrap_or_default().into());
        let path = Some(source.root.join(DATABASE)).filter(|path| path.is_file());
        let known = |path: &PathBuf| {
            database::read_only(path, |connection| Ok(Session::load(connection, Some(&id), sink)?)).ok()?.pop()
        };
        let session = path.as_ref().and_then(known).unwrap_or(Session { id, ..Session::default() });
        Thread { session, created: created.unwrap_or(i64::MAX), is_only_record: path.is_none() }
    }

    fn line(&self, thread: &mut Thread, line: &str, sink: &mut Sink) -> Result<(), Flaw> {
        let Line { message_id, message, .. } = json::parse(line)?;
        if !matches!(&*message.role, "user" | "assistant" | "toolResult") {
            return Ok(());
        }
        let at = message.timestamp.and_then(Moment::from_millis).ok_or(Flaw::Missing("timestamp"))?;
        let (model, provider) = (filled(&message.model), filled(&message.provider));
        let origin = Origin { model, provider, precedence: thread.created, rank: 1, ..thread.session.origin() };
        if sink.wants_conversation() {
            message.pass_on(&Utterance { origin: &origin, at, identity: Key::of(FAMILY, &*message_id) }, sink);
        }
        if let Some(usage) = message.usage.as_ref().filter(|_| thread.is_only_record && &*message.role == "assistant") {
            let [input, output, cache_read, cache_write] =
                [usage.input, usage.output, usage.cache_read, usage.cache_write].map(|count| count.0);
            let tokens = Counts { input, output, cache_read, cache_write, ..Counts::default() }.into();
            let call = Call::new(Key::of(FAMILY, &*message_id), at, tokens);
            sink.call(&origin, call.with_scope(session_scope(&thread.session.id)));
        }
        Ok(())
    }
}
