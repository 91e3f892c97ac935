//! The counting rules. Calls have no id, and a replayed event repeats their time and counts.

use std::sync::LazyLock;

use jiff::civil::DateTime;
use memchr::memmem::{self, Finder};
use pawtrail_model::{Call, Counts, Extras, Key, Moment, Name, Origin, Reported, Tokens};
use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};

use super::screen::Screen;
use super::{FAMILY, USAGE_FIELDS};
use crate::read::json::{self, Count, Raw, Text, filled};
use crate::read::log::LineFormat;
use crate::read::watched::Watched;
use crate::read::{Flaw, Sink, Source, local_time};

pub struct Events;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Line<'a> {
    timestamp_ms: Option<i64>,
    #[serde(borrow)]
    event: Option<Wrapper<'a>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Wrapper<'a> {
    #[serde(borrow)]
    agent_event: Option<Raw<'a>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Event<'a> {
    #[serde(borrow)]
    kind: Text<'a>,
    model_usage: Option<Vec<Watched<Usage<'a>>>>,
    current_directory: Option<Text<'a>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Usage<'a> {
    #[serde(borrow)]
    model: Option<Text<'a>>,
    input_tokens: Option<Count>,
    cache_input_tokens: Option<Count>,
    cache_create_tokens: Option<Count>,
    output_tokens: Option<Count>,
    cost: Option<f64>,
    #[serde(rename = "time")]
    _duration: Option<IgnoredAny>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Summary {
    session_id: Option<Name>,
    project_dir: Option<Name>,
    task_name: Option<String>,
}

impl Summary {
    fn of(source: &Source, id: &str) -> Option<Self> {
        let indexed = || {
            let index = json::read_document(&source.root.join("sessions/index.jsonl")).ok()?;
            let mut all =
                json::whole_lines(&index).rev().filter(|line| line.contains(id)).flat_map(json::parse::<Self>);
            all.find(|summary| summary.session_id.as_deref() == Some(id))
        };
        indexed().or_else(|| json::parse(&json::read_document(&source.path.with_file_name("summary.json")).ok()?).ok())
    }
}

#[derive(Serialize, Deserialize)]
pub struct Session {
    id: Name,
    project: Option<Name>,
    current_directory: Option<Name>,
    /// Of the latest line that had one.
    time: Option<Moment>,
    #[serde(skip)]
    screen: Screen,
}

impl Session {
    fn origin(&self) -> Origin<&str> {
        let cwd = self.project.as_deref().or(self.current_directory.as_deref());
        Origin { session: &self.id, cwd, ..Origin::default() }
    }

    fn count(&self, usage: &Watched<Usage>, place: (Option<i64>, usize), at: Moment, sink: &mut Sink) {
        let counts = [usage.input_tokens, usage.cache_input_tokens, usage.cache_create_tokens, usage.output_tokens];
        let model = filled(&usage.model);
        let seen = [&[model.is_some()][..], &counts.map(|count| count.is_some())].concat();
        usage.report_to(sink.saw(&USAGE_FIELDS, at, None, &seen));
        let [input, cache_read, cache_write, output] = counts.map(Count::or_zero);
        let tokens = Tokens::from(Counts { input, cache_read, cache_write, output, ..Counts::default() });
        let extras = Extras { reported: Reported::new(json::dollars(usage.cost), tokens), ..Extras::default() };
        let call = Call::new(Key::of(FAMILY, (&self.id, place, model, tokens)), at, tokens).with_extras(extras);
        sink.call(&Origin { model, ..self.origin() }, call);
    }
}

/// The folder is `session-<YYMMDD>-<HHMMSS>-<letters>`, in local time.
fn start_of(id: &str) -> Option<Moment> {
    let start = DateTime::strptime("%y%m%d-%H%M%S", id.strip_prefix("session-")?.get(..13)?).ok()?;
    local_time::parse(&start.to_string())
}

fn time_in(line: &[u8]) -> Option<Moment> {
    const KEY: &[u8] = b"\"timestampMs\":";
    let rest = line[memmem::rfind(line, KEY)? + KEY.len()..].trim_ascii_start();
    let digits = rest.split(|byte| !byte.is_ascii_digit()).next()?;
    Moment::from_millis(str::from_utf8(digits).ok()?.parse().ok()?)
}

impl LineFormat for Events {
    type State = Session;

    const REVISES_MESSAGES: bool = true;

    fn start(&self, source: &Source, _: &mut Sink) -> Session {
        let id = source.folder_name(1).unwrap_or_default();
        let Summary { project_dir, task_name, .. } = Summary::of(source, id).unwrap_or_default();
        Session {
            id: id.into(),
            project: project_dir.filter(|folder| !folder.is_empty()),
            current_directory: None,
            time: start_of(id),
            screen: Screen::titled(task_name),
        }
    }

    fn passes_over(&self, session: &mut Session, line: &[u8], sink: &mut Sink) -> bool {
        type Kinds = LazyLock<[Finder<'static>; 2]>;
        static FOR_USAGE: Kinds =
            LazyLock::new(|| ["\"LlmResponseMetadataEvent\"", "\"CurrentDirectoryUpdatedEvent\""].map(Finder::new));
        // One is the process's environment, and the other can be huge.
        static NEVER_READ: Kinds =
            LazyLock::new(|| ["\"EnvironmentVariablesUpdatedEvent\"", "\"AgentStateUpdatedEvent\""].map(Finder::new));
        let is_of = |kinds: &Kinds| kinds.iter().any(|kind| kind.find(line).is_some());
        let passes = !is_of(&FOR_USAGE) && (!sink.wants_conversation() || is_of(&NEVER_READ));
        if passes {
            session.time = time_in(line).or(session.time);
        }
        passes
    }

    fn line(&self, session: &mut Session, text: &str, sink: &mut Sink) -> Result<(), Flaw> {
        let line: Line = json::parse(text)?;
        session.time = line.timestamp_ms.and_then(Moment::from_millis).or(session.time);
        let at = session.time.ok_or(Flaw::Missing("timestampMs"))?;
        let text = line.event.as_ref().and_then(|wrapper| wrapper.agent_event.as_ref()).map_or(text, Raw::get);
        let event: Event = json::parse(text)?;
        match &*event.kind {
            "LlmResponseMetadataEvent" => {
                for (place, usage) in event.model_usage.ok_or(Flaw::Missing("modelUsage"))?.iter().enumerate() {
                    session.count(usage, (line.timestamp_ms, place), at, sink);
                }
            }
            "CurrentDirectoryUpdatedEvent" => {
                filled(&event.current_directory).inspect(|folder| session.current_directory = Some(Name::new(folder)));
            }
            kind if sink.wants_conversation() => session.screen.update(&session.id, kind, text, at)?,
            _ => {}
        }
        Ok(())
    }

    fn pause(&self, session: &mut Session, sink: &mut Sink) {
        std::mem::take(&mut session.screen).tell(&session.origin(), sink);
    }
}
