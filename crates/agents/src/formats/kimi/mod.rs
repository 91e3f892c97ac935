//! Kimi Code and the older Kimi CLI: two programs with two formats, both in a file named `wire.jsonl`.

mod aliases;
mod cli;
mod code;
mod session;

use cli::CliWire;
use code::CodeWire;
use pawtrail_model::{Counts, Moment, Tokens};
use serde::Deserialize;
use session::Titles;

use crate::read::json::Count;
use crate::read::log::Log;
use crate::read::watched::Watched;
use crate::read::{Flaw, Sink};
use crate::{Agent, Evidence, Fields, Files, Platform, Root, Store};

const FAMILY: &str = "kimi";
const CODE_LOGS: &str = "sessions/*/*/agents/*/wire.jsonl";
const TITLES: Files = Files::new("sessions/*/*/state.json", &Titles).without_usage();
const WORK_HOME: &str = "kimi-desktop/daimon-share/daimon/runtime/kimi-code/home";

pub const KIMI: Agent = Agent {
    id: "kimi",
    label: "Kimi Code",
    stores: &[
        Store {
            roots: &[Root::variable("KIMI_CODE_HOME", ""), Root::home(".kimi-code").unless_set("KIMI_CODE_HOME")],
            files: &[Files::new(CODE_LOGS, &Log(CodeWire { chats_start_with: "" })), TITLES],
        },
        Store {
            roots: &[Root::variable("KIMI_SHARE_DIR", ""), Root::home(".kimi").unless_set("KIMI_SHARE_DIR")],
            files: &[
                Files::new("sessions/*/*/wire.jsonl", &Log(CliWire)),
                Files::new("sessions/*/*/subagents/*/wire.jsonl", &Log(CliWire)),
                TITLES,
            ],
        },
        Store {
            roots: &[Root::app_config(WORK_HOME), Root::xdg_data(WORK_HOME).on(&[Platform::Linux])],
            files: &[
                Files::new(CODE_LOGS, &Log(CodeWire { chats_start_with: "conv-" })),
                Files::new("sessions/*/conv-*/state.json", &Titles).without_usage(),
            ],
        },
    ],
    fields: &[&CODE_FIELDS, &CLI_FIELDS],
    caveats: &[
        "The older Kimi CLI stores no model, so its calls are unpriced, and it stores no counts for a compaction.",
        "A call whose log never gives the real model takes that of the nearest call with its alias, or else goes by the alias.",
        "One-hour cache writes are not told from five-minute ones, and are priced as those.",
    ],
    resume: &["kimi", "--session", "{session}"],
    evidence: Evidence::Recording,
    ..Agent::DEFAULTS
};

const CODE_FIELDS: Fields = Fields {
    kind: "usage.record",
    names: &["model", "usage.inputOther", "usage.inputCacheRead", "usage.inputCacheCreation", "usage.output"],
};

const CLI_FIELDS: Fields = Fields {
    kind: "StatusUpdate",
    names: &[
        "message_id",
        "token_usage.input_other",
        "token_usage.input_cache_read",
        "token_usage.input_cache_creation",
        "token_usage.output",
    ],
};

/// The two programs differ only in how they spell these.
#[derive(Default, Deserialize)]
struct Usage {
    #[serde(alias = "inputOther")]
    input_other: Option<Count>,
    #[serde(alias = "inputCacheRead")]
    input_cache_read: Option<Count>,
    #[serde(alias = "inputCacheCreation")]
    input_cache_creation: Option<Count>,
    output: Option<Count>,
}

impl Usage {
    fn counts(&self) -> [Option<Count>; 4] {
        [self.input_other, self.input_cache_read, self.input_cache_creation, self.output]
    }

    fn tokens(&self) -> Tokens {
        let [input, cache_read, cache_write, output] = self.counts().map(Count::or_zero);
        Counts { input, cache_read, cache_write, output, ..Counts::default() }.into()
    }
}

/// `is_named` stands for the first of the declared fields.
fn observe(
    usage: &Watched<Usage>,
    fields: &Fields,
    is_named: bool,
    at: Moment,
    sink: &mut Sink,
) -> Result<Tokens, Flaw> {
    let [input, read, written, output] = usage.counts().map(|count| count.is_some());
    usage.report_to(sink.saw(fields, at, None, &[is_named, input, read, written, output]));
    usage.input_other.or(usage.output).ok_or(Flaw::Missing("usage"))?;
    Ok(usage.tokens())
}
