//! Augment's Auggie CLI: one document for each session, with an exchange for each call.

mod conversation;
mod session;

use session::Sessions;

use crate::{Agent, Evidence, Fields, Files, Root, Store};

const FAMILY: &str = "augment";

pub const AUGMENT: Agent = Agent {
    id: "augment",
    label: "Augment (Auggie)",
    stores: &[Store {
        roots: &[Root::home(".augment")],
        files: &[Files::new("sessions/*.json", &Sessions).except(&["*-backup*.json"])],
    }],
    fields: &[&EXCHANGE_FIELDS],
    caveats: &[
        "Unless Auggie was set to store them, subagents leave only their credits or cost, and summaries nothing.",
        "The editor extensions keep a store of their own, which is not read.",
    ],
    resume: &["auggie", "--resume", "{session}"],
    evidence: Evidence::AgentSource,
    ..Agent::DEFAULTS
};

const EXCHANGE_FIELDS: Fields = Fields {
    kind: "exchange",
    names: &[
        "model_id",
        "token_usage.input_tokens",
        "token_usage.cache_read_input_tokens",
        "token_usage.cache_creation_input_tokens",
        "token_usage.output_tokens",
    ],
};
