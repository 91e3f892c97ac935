//! OpenClaw keeps Pi's entries in a database, in files from before that, and in archives of both.

mod cold;
pub(super) mod prompt;
pub(super) mod relay;
mod tables;

use cold::Cold;
use tables::Tables;
pub(super) use tables::spawner_of;

use super::ANSWER_FIELDS;
use super::session::{Dialect, Entries};
use crate::formats::codex;
use crate::read::log::Log;
use crate::{Agent, Evidence, Files, Root, Store};

const ENTRIES: Entries = Entries(Dialect::OpenClaw);
const COPIES: &[&str] = &["*.checkpoint.*", "*.trajectory.*", "*.bak"];

const FILES: &[Files] = &[
    Files::new("agents/*/agent/openclaw-agent.sqlite", &Tables),
    Files::new("agents/*/sessions/*.{jsonl,jsonl.reset.*,jsonl.deleted.*}", &Log(ENTRIES)).except(COPIES),
    Files::new("agents/*/sessions/cold/*.jsonl.zst", &Log(Cold)),
    Files::new("agents/*/session-sqlite-import-archive/*.jsonl.imported-*", &Log(ENTRIES)).except(COPIES),
    Files {
        pattern: "agents/*/agent/codex-home/{sessions,archived_sessions}/**/rollout-*.{jsonl,jsonl.zst}",
        ..codex::ROLLOUTS
    },
];

pub const OPENCLAW: Agent = Agent {
    id: "openclaw",
    label: "OpenClaw",
    stores: &[Store {
        roots: &[
            Root::variable("OPENCLAW_STATE_DIR", ""),
            Root::home(".openclaw").unless_set("OPENCLAW_STATE_DIR"),
            Root::home("{.openclaw-*,.clawdbot,.moltbot,.moldbot,.kimi_openclaw}"),
            Root::variable("OPENCLAW_HOME", "{.openclaw,.openclaw-*,.clawdbot}"),
        ],
        files: FILES,
    }],
    fields: &[&ANSWER_FIELDS, &codex::RECORD_FIELDS, &codex::EVENT_FIELDS, &codex::META_FIELDS],
    caveats: &[
        "Compaction and recap calls are billed but leave no counts.",
        "Turns that Claude Code ran count under Claude Code. In an hour of which it has no calls, OpenClaw's copy counts.",
        "Of a turn that another program ran, only the last call is kept, unless a Codex rollout has them all.",
        "A subagent that its database does not list shows as a session of its own.",
    ],
    evidence: Evidence::Recording,
    ..Agent::DEFAULTS
};

pub const QCLAW: Agent = Agent {
    id: "qclaw",
    label: "QClaw",
    stores: &[Store { roots: &[Root::home(".qclaw")], files: FILES }],
    evidence: Evidence::PeerReaders,
    ..OPENCLAW
};
