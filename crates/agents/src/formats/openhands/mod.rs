//! OpenHands: a folder for each conversation, with a file for each event. Since 1.0 its usage is in a file apart.

mod events;
mod folder;
mod legacy;
mod state;

use events::Events;
use folder::EventFolder;
use legacy::{LegacyEvents, LegacyTitle};
use pawtrail_model::{Counts, Key, Origin, Tokens};
use state::BaseState;

use crate::read::json::Count;
use crate::read::model_name;
use crate::{Agent, Evidence, Fields, Files, Root, Store};

const FAMILY: &str = "openhands";
const CONVERSATIONS: &str = "OPENHANDS_CONVERSATIONS_DIR";
const PERSISTENCE: &str = "OPENHANDS_PERSISTENCE_DIR";

pub const OPENHANDS: Agent = Agent {
    id: "openhands",
    label: "OpenHands",
    stores: &[
        Store {
            roots: &[
                Root::variable(CONVERSATIONS, ""),
                Root::variable(PERSISTENCE, "conversations").unless_set(CONVERSATIONS),
                Root::home(".openhands/conversations").unless_set(CONVERSATIONS).nor_set(PERSISTENCE),
            ],
            files: &[
                Files::new("*/base_state.json", &BaseState),
                Files::new("*/subagents/*/base_state.json", &BaseState),
                Files::new("*/events", &EventFolder(Events)).without_usage(),
                Files::new("*/subagents/*/events", &EventFolder(Events)).without_usage(),
            ],
        },
        Store {
            roots: &[Root::home(".openhands/sessions")],
            files: &[
                Files::new("*/events", &EventFolder(LegacyEvents)),
                Files::new("*/metadata.json", &LegacyTitle).without_usage(),
            ],
        },
    ],
    fields: &[&USAGE_FIELDS, &LEGACY_FIELDS],
    caveats: &[
        "After a resume with another model, new calls keep the first model's name, and are priced as that.",
        "Before 1.0, an answer without a tool call left no counts.",
        "Events have local times, which are read in this machine's time zone.",
    ],
    resume: &["openhands", "--resume", "{session}"],
    evidence: Evidence::Recording,
    ..Agent::DEFAULTS
};

const USAGE_FIELDS: Fields = Fields {
    kind: "token_usages",
    names: &[
        "model",
        "prompt_tokens",
        "cache_read_tokens",
        "cache_write_tokens",
        "completion_tokens",
        "reasoning_tokens",
    ],
};

const LEGACY_FIELDS: Fields =
    Fields { kind: "model_response", names: &["model", "usage.prompt_tokens", "usage.completion_tokens"] };

/// The prompt holds both cache buckets, unless it is too small to.
fn tokens(counts: [Option<Count>; 5]) -> Tokens {
    let [prompt, cache_read, cache_write, output, reasoning] = counts.map(Count::or_zero);
    let input = prompt.checked_sub(cache_read + cache_write).unwrap_or(prompt);
    Counts { input, cache_read, cache_write, output, reasoning, ..Counts::default() }.into()
}

/// `model` is `provider/model`, or bare.
fn with_model<'a>(model: Option<&'a str>, origin: Origin<&'a str>) -> Origin<&'a str> {
    let (provider, model) = model.map(model_name::split).unzip();
    Origin { provider: provider.flatten(), model, ..origin }
}

/// Some local servers give many responses one id, so the counts are a part of it.
fn response_key(id: &str, tokens: Tokens) -> Key {
    Key::of(FAMILY, (id, tokens))
}
