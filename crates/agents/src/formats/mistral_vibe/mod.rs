//! Mistral Vibe 2: a folder for each session, with one running total and messages that have no time.

mod entry;
mod generation;
mod log;
mod unified;

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use pawtrail_model::{Counts, Doubt, Extras, Includes, Key, Moment, Origin, RunningTotal, Tokens};
use serde::{Deserialize, Serialize};

use crate::read::chat_message::ChatMessage;
use crate::read::json::{self, Count, Raw, Text, filled};
use crate::read::log::{LineFormat, Log};
use crate::read::utterance::Utterance;
use crate::read::{Extent, Flaw, Progress, ReadError, Reader, Shape, Sink, Source, decode_cursor, local_time};
use crate::{Agent, Evidence, Fields, Files, Root, Store};

const FAMILY: &str = "mistral-vibe";

pub const MISTRAL_VIBE: Agent = Agent {
    id: "mistral-vibe",
    label: "Mistral Vibe",
    stores: &[Store {
        roots: &[
            Root::variable("VIBE_HOME", "logs/session"),
            Root::home(".vibe/logs/session").unless_set("VIBE_HOME"),
            Root::listed_in(&Root::variable("VIBE_HOME", "config.toml"), chosen_folder),
            Root::listed_in(&Root::home(".vibe/config.toml"), chosen_folder).unless_set("VIBE_HOME"),
        ],
        files: &[
            Files::new("session_*", &Totals),
            Files::new("session_*/agents/*", &Totals),
            Files::new("session_*/messages.jsonl", &Log(Messages)).without_usage(),
            Files::new("session_*/agents/*/messages.jsonl", &Log(Messages)).without_usage(),
            Files::new("unified/*/{journal,logs}", &unified::Unified),
        ],
    }],
    fields: &[&META_FIELDS, &unified::FIELDS],
    caveats: &[
        "A session has one total, whose growth gets the model that it has when it is read.",
        "In version 2 a resume can overwrite the total, and early builds count cached tokens as input.",
        "Cache writes count as input. In version 3, a subagent of a named type has no known model, and is unpriced.",
    ],
    resume: &["vibe", "--resume", "{session}"],
    evidence: Evidence::AgentSource,
    ..Agent::DEFAULTS
};

const META_FIELDS: Fields = Fields { kind: "meta", names: &["config.active_model", "environment.working_directory"] };

fn chosen_folder(config: &[u8]) -> Vec<String> {
    #[derive(Deserialize)]
    struct Config {
        session_logging: Logging,
    }
    #[derive(Deserialize)]
    struct Logging {
        save_dir: String,
    }
    toml::from_slice(config).into_iter().map(|config: Config| config.session_logging.save_dir).collect()
}

#[derive(Deserialize)]
struct Meta {
    session_id: String,
    parent_session_id: Option<String>,
    start_time: String,
    end_time: Option<String>,
    title: Option<String>,
    git_branch: Option<String>,
    environment: Option<Environment>,
    stats: Stats,
    config: Option<Config>,
}

#[derive(Deserialize)]
struct Environment {
    working_directory: Option<String>,
}

#[derive(Deserialize)]
struct Stats {
    session_prompt_tokens: Count,
    session_completion_tokens: Count,
    session_cached_tokens: Option<Count>,
}

#[derive(Deserialize)]
struct Config {
    active_model: Option<String>,
    #[serde(default, deserialize_with = "listed_or_by_alias")]
    models: Vec<Model>,
}

#[derive(Deserialize)]
struct Model {
    name: String,
    alias: Option<String>,
    provider: Option<String>,
}

#[derive(Deserialize)]
struct Marks<'a> {
    #[serde(borrow)]
    message_id: Option<Text<'a>>,
    injected: Option<bool>,
}

fn listed_or_by_alias<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<Vec<Model>, D::Error> {
    let models = Raw::deserialize(deserializer)?;
    let by_alias = json::loosely::<BTreeMap<String, Model>>(&models);
    Ok(by_alias.map_or_else(|| json::items(&models), |models| models.into_values().collect()))
}

/// The prompt count holds the cached tokens.
fn tokens(Count(prompt): Count, cached: Option<Count>, Count(output): Count) -> Tokens {
    let cache_read = Count::or_zero(cached).min(prompt);
    Counts { input: prompt - cache_read, cache_read, output, ..Counts::default() }.into()
}

fn moment(text: &str) -> Option<Moment> {
    Moment::parse(text).or_else(|| local_time::parse(text))
}

impl Meta {
    fn of(folder: &Path) -> Result<Self, Flaw> {
        json::parse(&json::read_document(&folder.join("meta.json"))?)
    }

    fn pass_on_title(&self, sink: &mut Sink) {
        sink.title(&self.session_id, self.title.as_deref().unwrap_or_default(), false);
    }

    fn origin(&self, folder: &Path) -> Origin {
        let spawner = folder.parent().filter(|above| above.ends_with("agents")).and_then(Path::parent);
        let parent = spawner.and_then(|folder| Self::of(folder).ok()).map(|parent| parent.session_id);
        let model = self.config.as_ref().and_then(|config| {
            let active = config.active_model.as_ref()?;
            config.models.iter().find(|model| model.alias.as_ref().unwrap_or(&model.name) == active)
        });
        let origin = Origin {
            session: parent.as_deref().unwrap_or(&self.session_id),
            subagent: parent.as_ref().map(|_| self.session_id.as_str()),
            model: model.map(|model| model.name.as_str()),
            provider: model.and_then(|model| model.provider.as_deref()),
            cwd: self.environment.as_ref().and_then(|environment| environment.working_directory.as_deref()),
            branch: self.git_branch.as_deref(),
            precedence: moment(&self.start_time).map_or(i64::MAX, Moment::millis),
            ..Origin::default()
        };
        origin.owned()
    }

    /// The session at which the count began. A compaction goes on counting in a new one, and a fork does not.
    fn first_of_series(&self, folder: &Path) -> String {
        /// Ends a chain that loops.
        const LONGEST_CHAIN: usize = 1000;
        let (mut first, mut parent) = (self.session_id.clone(), self.parent_session_id.clone());
        let mut folder = folder.to_owned();
        for _ in 0..LONGEST_CHAIN {
            let Some(id) = parent.take() else { break };
            let opening = first_line(&folder).unwrap_or_default();
            if !json::parse::<Marks>(&opening).is_ok_and(|marks| marks.injected == Some(true)) {
                break;
            }
            let Some((earlier, meta)) = sibling(&folder, &id) else { return id };
            // A fork of a compacted session opens with a copy of its summary.
            if first_line(&earlier) == Some(opening) {
                break;
            }
            (first, parent, folder) = (id, meta.parent_session_id, earlier);
        }
        first
    }
}

fn first_line(folder: &Path) -> Option<String> {
    const LONGEST: u64 = 16 << 20;
    let path = Some(folder.join("messages.jsonl")).filter(|path| path.is_file())?;
    BufReader::new(File::open(path).ok()?.take(LONGEST)).lines().next()?.ok()
}

fn sibling(folder: &Path, id: &str) -> Option<(PathBuf, Meta)> {
    let ends_in_short_id = |path: &PathBuf| {
        path.to_str().and_then(|path| path.rsplit_once('_')).is_some_and(|(_, short)| id.starts_with(short))
    };
    let candidates = fs::read_dir(folder.parent()?).ok()?.flatten().map(|entry| entry.path()).filter(ends_in_short_id);
    candidates.filter_map(|path| Meta::of(&path).ok().map(|meta| (path, meta))).find(|(_, meta)| meta.session_id == id)
}

struct Totals;

impl Reader for Totals {
    fn shape(&self) -> Shape {
        Shape::Folder
    }

    fn read(&self, source: &Source, cursor: Option<&[u8]>, sink: &mut Sink) -> Result<Progress, ReadError> {
        if !source.path.join("meta.json").try_exists()? {
            return Ok(Progress::WHOLE);
        }
        let meta = Meta::of(source.path)?;
        let at = moment(meta.end_time.as_ref().unwrap_or(&meta.start_time)).ok_or(Flaw::Missing("end_time"))?;
        let origin = meta.origin(source.path);
        meta.pass_on_title(sink);
        sink.saw(&META_FIELDS, at, None, &[origin.model.is_some(), origin.cwd.is_some()]);
        // Remembered, since the sessions in between may be deleted.
        let first: String = cursor.and_then(decode_cursor).unwrap_or_else(|| meta.first_of_series(source.path));
        let stats = &meta.stats;
        let tokens = tokens(stats.session_prompt_tokens, stats.session_cached_tokens, stats.session_completion_tokens);
        // A resume counts from zero, and overwrites the total.
        let part = sink.part(Origin { doubt: Some(Doubt::MayBeShort), ..origin.borrowed() }, tokens, Extras::default());
        let (series, parts) = (Key::of(FAMILY, &first), vec![part]);
        sink.total(RunningTotal { series, at, includes: Includes::NoCalls, inherited: false, scope: None, parts });
        Ok(Progress::new(Extent::Whole, &first))
    }
}

#[derive(Serialize, Deserialize)]
struct Thread {
    origin: Origin,
    started: Moment,
    /// A message without an id is known by the one before it.
    last: Key,
}

struct Messages;

impl LineFormat for Messages {
    type State = Thread;

    fn start(&self, source: &Source, sink: &mut Sink) -> Thread {
        let (folder, name) = (source.path.parent().unwrap_or(source.root), source.folder_name(1).unwrap_or_default());
        let meta = Meta::of(folder).ok();
        meta.iter().for_each(|meta| meta.pass_on_title(sink));
        Thread {
            started: meta.as_ref().and_then(|meta| moment(&meta.start_time)).unwrap_or_else(|| source.modified()),
            origin: meta
                .map_or_else(|| Origin { session: name.into(), ..Origin::default() }, |meta| meta.origin(folder)),
            last: Key::of(FAMILY, name),
        }
    }

    fn line(&self, thread: &mut Thread, line: &str, sink: &mut Sink) -> Result<(), Flaw> {
        let (marks, message): (Marks, ChatMessage) = (json::parse(line)?, json::parse(line)?);
        thread.last = filled(&marks.message_id).map_or(Key::of(FAMILY, thread.last), |id| Key::of(FAMILY, id));
        if marks.injected != Some(true) {
            message.pass_on(
                &Utterance { origin: &thread.origin.borrowed(), at: thread.started, identity: thread.last },
                sink,
            );
        }
        Ok(())
    }
}
