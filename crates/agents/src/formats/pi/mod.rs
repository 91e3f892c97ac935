//! Pi's sessions, and those of its descendants: a header, then a line for each entry of a tree.
//!
//! Descendants obey Pi's variables and so can share a folder. One set of rules therefore reads all their entries, and
//! a [`Dialect`] holds only what would be wrong for the others.

mod applied;
mod conversation;
mod entry;
mod lineage;
mod moved;
pub mod openclaw;
mod session;

use serde::Deserialize;
use session::{Dialect, Entries};

use crate::read::json;
use crate::read::log::Log;
use crate::{Agent, Evidence, Fields, Files, Platform, Root, Store};

const FAMILY: &str = "pi";
const HOME: Root = Root::home("");
const UNIX: &[Platform] = &[Platform::Linux, Platform::Macos];
const PLAIN: &[Files] = &[Files::new("**/*.jsonl", &Log(Entries(Dialect::Plain)))];

const ANSWER_FIELDS: Fields = Fields {
    kind: "assistant",
    names: &[
        "message.model",
        "message.timestamp",
        "message.usage.input",
        "message.usage.output",
        "message.usage.cacheRead",
        "message.usage.cacheWrite",
    ],
};

const DESCENDANT: Agent = Agent { fields: &[&ANSWER_FIELDS], evidence: Evidence::AgentSource, ..Agent::DEFAULTS };
const UNCOUNTED_COMPACTION: &str = "Compaction calls are billed but leave no counts.";
const GUESSED_MODEL: &str = "A compaction names no model, and is priced as the one in use before it.";
const IN_PROJECTS: &str =
    "Sessions that are kept inside a project are found once any store names that project, or pawtrail is run in it.";

pub const PI: Agent = Agent {
    id: "pi",
    label: "Pi",
    stores: &[Store {
        roots: &[
            // Even where the variable is set, since a descendant may have set it for itself.
            Root::home(".pi/agent/sessions"),
            Root::variable("PI_CODING_AGENT_DIR", "sessions"),
            Root::variable("PI_CODING_AGENT_SESSION_DIR", ""),
            Root::listed_for_projects_in(&Root::home(".pi/agent/settings.json"), session_folder),
            Root::listed_for_projects_in(&Root::variable("PI_CODING_AGENT_DIR", "settings.json"), session_folder),
        ],
        files: &[Files::new("**/*.jsonl", &Log(Entries(Dialect::Pi)))],
    }],
    caveats: &[
        GUESSED_MODEL,
        "An extension that reports a subagent's sum and also saves its session counts twice.",
        IN_PROJECTS,
    ],
    resume: &["pi", "--session", "{session}"],
    evidence: Evidence::Recording,
    ..DESCENDANT
};

fn session_folder(settings: &[u8]) -> Vec<String> {
    #[derive(Deserialize)]
    struct Settings {
        #[serde(rename = "sessionDir")]
        folder: String,
    }
    json::parse::<Settings>(json::text_of(settings).trim_start_matches('\u{feff}'))
        .into_iter()
        .map(|settings| settings.folder)
        .collect()
}

const OMP_RENAMED: Root = Root::variable_within("PI_CONFIG_DIR", &HOME);

pub const OMP: Agent = Agent {
    id: "omp",
    label: "Oh My Pi",
    stores: &[
        Store {
            roots: &[
                Root::home(".omp/agent"),
                Root::home(".omp/profiles/*/agent"),
                OMP_RENAMED.at("agent"),
                OMP_RENAMED.at("profiles/*/agent"),
                Root::variable("XDG_DATA_HOME", "omp").on(UNIX),
                Root::variable("XDG_DATA_HOME", "omp/profiles/*").on(UNIX),
            ],
            files: &[Files::new("sessions/**/*.jsonl", &Log(Entries(Dialect::Plain))), OMP_ARCHIVE],
        },
        Store {
            roots: &[Root::variable("PI_CODING_AGENT_DIR", "")],
            files: &[Files::new("sessions/**/*.jsonl", &Log(Entries(Dialect::OmpAmongPi))), OMP_ARCHIVE],
        },
        Store {
            roots: &[Root::variable("PI_CODING_AGENT_SESSION_DIR", "")],
            files: &[Files::new("**/*.jsonl", &Log(Entries(Dialect::OmpAmongPi)))],
        },
    ],
    caveats: &[UNCOUNTED_COMPACTION],
    resume: &["omp", "--resume", "{session}"],
    evidence: Evidence::Recording,
    ..DESCENDANT
};

const OMP_ARCHIVE: Files = Files::new("archive/sessions/**/*.{jsonl,jsonl.gz}", &Log(Entries(Dialect::Plain)));

pub const GJC: Agent = Agent {
    id: "gjc",
    label: "gajae-code",
    stores: &[Store {
        roots: &[
            Root::variable("GJC_CODING_AGENT_DIR", "sessions"),
            Root::home(".gjc/agent/sessions").unless_set("GJC_CODING_AGENT_DIR"),
            Root::variable_within("GJC_CONFIG_DIR", &HOME).at("agent/sessions"),
            Root::variable("XDG_DATA_HOME", "gjc/sessions").on(UNIX),
        ],
        files: &[Files::new("**/*.jsonl", &moved::Movable)],
    }],
    caveats: &[UNCOUNTED_COMPACTION],
    resume: &["gjc", "--resume", "{session}"],
    ..DESCENDANT
};

pub const SENPI: Agent = Agent {
    id: "senpi",
    label: "Senpi",
    stores: &[Store {
        roots: &[
            Root::variable("SENPI_CODING_AGENT_DIR", "sessions"),
            Root::home(".senpi/agent/sessions").unless_set("SENPI_CODING_AGENT_DIR"),
            Root::variable("SENPI_CODING_AGENT_SESSION_DIR", ""),
            Root::listed_for_projects_in(&Root::home(".senpi/agent/settings.json"), session_folder),
            Root::at_or_above_each_project(".senpi/agent/sessions"),
            Root::each_project(".omo/senpi-task/children"),
        ],
        files: PLAIN,
    }],
    caveats: &[
        GUESSED_MODEL,
        "Calls through `claude-sdk-oauth` may be in Claude Code's logs too, and then count under both. Reports mark them.",
        IN_PROJECTS,
    ],
    resume: &["senpi", "--session", "{session}"],
    ..DESCENDANT
};

pub const OMO: Agent = Agent {
    id: "omo",
    label: "OMO",
    stores: &[Store { roots: &[Root::home(".omo/agent/sessions"), Root::home(".omo/sessions")], files: PLAIN }],
    caveats: &[SENPI.caveats[0], SENPI.caveats[1]],
    evidence: Evidence::PeerReaders,
    ..DESCENDANT
};

pub const STEPCODE: Agent = Agent {
    id: "stepcode",
    label: "StepCode",
    stores: &[Store { roots: &[Root::home(".stepcode/agent/sessions")], files: PLAIN }],
    caveats: &[GUESSED_MODEL],
    evidence: Evidence::PeerReaders,
    ..DESCENDANT
};

pub const KIMCHI: Agent = Agent {
    id: "kimchi",
    label: "Kimchi",
    stores: &[Store {
        roots: &[Root::home(".config/kimchi/harness/sessions"), Root::variable("KIMCHI_CODING_AGENT_SESSION_DIR", "")],
        files: &[Files::new("**/*.jsonl", &Log(Entries(Dialect::Kimchi))).except(&["agent-outputs"])],
    }],
    caveats: &[GUESSED_MODEL],
    resume: &["kimchi", "--session", "{session}"],
    ..DESCENDANT
};

const PRIME_SESSIONS: &[Files] =
    &[Files::new("**/*.jsonl", &Log(Entries(Dialect::Prime))).except(&["rlm-subagents.jsonl"])];

pub const PRIME_AGENT: Agent = Agent {
    id: "prime-agent",
    label: "Prime Agent",
    stores: &[Store {
        roots: &[
            Root::variable("PRIME_AGENT_CODING_AGENT_DIR", "sessions"),
            Root::variable("PRIME_AGENT_CODING_AGENT_DIR", "session-artifacts"),
            Root::home(".prime/agent/sessions").unless_set("PRIME_AGENT_CODING_AGENT_DIR"),
            Root::home(".prime/agent/session-artifacts").unless_set("PRIME_AGENT_CODING_AGENT_DIR"),
            Root::variable("PRIME_AGENT_SESSION_DIR", ""),
            Root::variable("PRIME_AGENT_SESSION_DIR", "../session-artifacts"),
            Root::variable("PRIME_AGENT_CODING_AGENT_SESSION_DIR", ""),
            Root::variable("PRIME_AGENT_CODING_AGENT_SESSION_DIR", "../session-artifacts"),
        ],
        files: PRIME_SESSIONS,
    }],
    caveats: &[
        UNCOUNTED_COMPACTION,
        "A fork can fold a child agent's usage into the call that started it. Only the original session corrects that, and without it reports mark the call.",
        "A file that is written by plain Python leaves no edit.",
    ],
    resume: &["prime-agent", "--resume", "{session}"],
    ..DESCENDANT
};
