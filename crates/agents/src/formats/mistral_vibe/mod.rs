//! Mistral Vibe: a folder for each session, with one running total. Versions 2 and 3 lay it out differently.

mod entry;
mod generation;
mod log;
mod messages;
mod meta;
mod totals;
mod unified;

use messages::Messages;
use pawtrail_model::{Counts, Tokens};
use serde::Deserialize;
use totals::Totals;

use crate::read::json::Count;
use crate::read::log::Log;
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

/// The prompt count holds the cached tokens.
fn tokens(Count(prompt): Count, cached: Option<Count>, Count(output): Count) -> Tokens {
    let cache_read = Count::or_zero(cached).min(prompt);
    Counts { input: prompt - cache_read, cache_read, output, ..Counts::default() }.into()
}
