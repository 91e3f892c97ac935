//! The Trae IDE: older releases' chats in the editor's state, and usage only in what tokscale has fetched.

mod chats;
mod synced;

use super::tokscale;
use crate::{Agent, Fields, Files, Keeps, Root, Store};

const FAMILY: &str = "trae";

pub const TRAE: Agent = Agent {
    id: "trae",
    label: "Trae",
    stores: &[
        Store {
            roots: &[
                Root::app_config("Trae/User"),
                Root::app_config("Trae CN/User"),
                Root::app_config("TRAE SOLO CN/User"),
                Root::home(".trae-server/data/User"),
            ],
            files: &[
                Files::new("workspaceStorage/*/state.vscdb", &chats::Chats).without_usage(),
                Files::new("globalStorage/state.vscdb", &chats::Chats).without_usage(),
            ],
        },
        Store {
            roots: &[
                Root::app_config("Trae/ModularData"),
                Root::app_config("Trae CN/ModularData"),
                Root::app_config("TRAE SOLO CN/ModularData"),
            ],
            files: &[Files::encrypted("ai-agent/database.db")],
        },
        Store { roots: tokscale::cache!("trae-cache/sessions"), files: &[Files::new("usage-*.json", &synced::Synced)] },
    ],
    keeps: &[Keeps::Tokens, Keeps::Prompts, Keeps::Answers, Keeps::Cwd],
    fields: &[&SESSION_FIELDS],
    caveats: &[
        "Current releases encrypt their store, so they give neither usage nor history.",
        "Usage comes only from tokscale's cache: a sum for each session of the account, other machines included.",
        "Whether its input count includes cached tokens is unknown. It is taken not to.",
    ],
    ..Agent::DEFAULTS
};

const SESSION_FIELDS: Fields =
    Fields { kind: "session", names: &["model_name", "extra_info.cache_read_token", "extra_info.cache_write_token"] };
