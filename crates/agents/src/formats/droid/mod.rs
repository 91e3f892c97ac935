//! Factory's Droid: a transcript with no counts, and beside it the session's settings with one running total.

mod total;
mod transcript;

use pawtrail_model::{Name, Origin};
use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};
use total::SessionTotal;
use transcript::Transcript;

use crate::read::Source;
use crate::read::json::{Raw, Text};
use crate::read::log::Log;
use crate::{Agent, Evidence, Fields, Files, Root, Store};

const FAMILY: &str = "droid";

pub const DROID: Agent = Agent {
    id: "droid",
    label: "Droid",
    stores: &[Store {
        roots: &[
            Root::variable("FACTORY_HOME_OVERRIDE", ".factory/sessions"),
            Root::home(".factory/sessions").unless_set("FACTORY_HOME_OVERRIDE"),
        ],
        files: &[
            Files::new("**/*.settings.json", &SessionTotal),
            Files::new("**/*.jsonl", &Log(Transcript)).without_usage(),
        ],
    }],
    fields: &[&TOTAL_FIELDS],
    caveats: &[
        "It keeps one total for each session. All that the total gained between two scans goes to the last answer's day and the current model. Reports mark a session that changed model.",
        "A custom model is stored only by your label for it, which is unpriced until you give it an alias.",
        "Whether a fork's total starts at zero is not verified. It counts in full, and reports mark it.",
    ],
    resume: &["droid", "--resume", "{session}"],
    evidence: Evidence::Recording,
    ..Agent::DEFAULTS
};

const TOTAL_FIELDS: Fields = Fields {
    kind: "settings",
    names: &[
        "model",
        "tokenUsage.inputTokens",
        "tokenUsage.cacheReadTokens",
        "tokenUsage.cacheCreationTokens",
        "tokenUsage.outputTokens",
    ],
};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Line<'a> {
    #[serde(borrow, rename = "type")]
    kind: Option<Text<'a>>,
    id: Option<Text<'a>>,
    timestamp: Option<Text<'a>>,
    title: Option<Text<'a>>,
    is_session_title_manually_set: Option<bool>,
    cwd: Option<Name>,
    calling_session_id: Option<Name>,
    parent: Option<IgnoredAny>,
    message: Option<Said<'a>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Said<'a> {
    #[serde(borrow)]
    role: Option<Text<'a>>,
    content: Option<Raw<'a>>,
    visibility: Option<Text<'a>>,
    hook_event_name: Option<IgnoredAny>,
    model_id: Option<Name>,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Session {
    id: Name,
    caller: Option<Name>,
    cwd: Option<Name>,
    is_fork: bool,
}

impl Session {
    fn of(source: &Source) -> Self {
        Self { id: source.stem().into(), ..Self::default() }
    }

    fn describe(&mut self, start: Line) {
        (self.caller, self.cwd, self.is_fork) = (start.calling_session_id, start.cwd, start.parent.is_some());
    }

    fn origin(&self) -> Origin<&str> {
        Origin {
            session: self.caller.as_ref().unwrap_or(&self.id),
            subagent: self.caller.as_ref().map(|_| self.id.as_str()),
            cwd: self.cwd.as_deref(),
            precedence: self.is_fork.into(),
            ..Origin::default()
        }
    }
}
