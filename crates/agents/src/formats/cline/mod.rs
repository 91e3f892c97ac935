//! Cline's task folders, which Roo Code and its forks write too, and the session files that took their place.

mod context;
mod reads;
mod session;
mod session_conversation;
mod task;
mod task_conversation;

use pawtrail_model::{Counts, Scope, Tokens};
use session::Messages;
use task::Tasks;

use crate::{Agent, Evidence, Fields, Files, Root, Store, editors};

const FAMILY: &str = "cline";
const TASKS: &str = "tasks/*/ui_messages.json";
const API_HISTORY: &str = "api_conversation_history.json";
const EDITOR_SETTINGS: Root = Root::in_editors("settings.json");
const REFUSED_EDITS: &str = "In a task, an edit that was asked for is listed even if it was refused.";
const NESTED_ROLLBACKS: &str = "Restoring a checkpoint from before an earlier restore drops that one's sum, unless pawtrail has read it. Reports mark a task with a restore.";
const CONDENSING: &str = "Condensing a conversation stores a cost but no counts.";

pub const CLINE: Agent = Agent {
    id: "cline",
    label: "Cline",
    stores: &[
        Store {
            roots: &[
                Root::variable("CLINE_DATA_DIR", ""),
                Root::variable("CLINE_DIR", "data").unless_set("CLINE_DATA_DIR"),
                Root::home(".cline/data").unless_set("CLINE_DATA_DIR").nor_set("CLINE_DIR"),
                Root::in_editors("globalStorage/saoudrizwan.claude-dev"),
            ],
            files: &[
                Files::new(TASKS, &Tasks { family: FAMILY, cache_in_input_since: None }),
                Files::new("sessions/*/*.messages.json", &Messages),
            ],
        },
        Store {
            roots: &[Root::variable("CLINE_SESSION_DATA_DIR", "")],
            files: &[Files::new("*/*.messages.json", &Messages)],
        },
    ],
    fields: &[&REQUEST_FIELDS, &ANSWER_FIELDS],
    caveats: &[
        "The call that compacts a session is billed but not stored.",
        "With an OpenAI-compatible provider, a session's output leaves out reasoning, so it is below the bill.",
        REFUSED_EDITS,
    ],
    resume: &["cline", "--id", "{session}"],
    evidence: Evidence::Recording,
    ..Agent::DEFAULTS
};

pub const ROO: Agent = Agent {
    id: "roo",
    label: "Roo Code",
    stores: &[Store {
        roots: &[
            Root::in_editors("globalStorage/rooveterinaryinc.roo-cline"),
            Root::in_editors("globalStorage/rooveterinaryinc.roo-code-nightly"),
            Root::in_editors("globalStorage/zoocodeorganization.zoo-code"),
            Root::home(".vscode-mock/global-storage"),
            Root::listed_in(&EDITOR_SETTINGS, |settings| editors::setting(settings, "roo-cline.customStoragePath")),
        ],
        files: &[Files::new(TASKS, &Tasks { family: "roo", cache_in_input_since: Some("2025-10-31T00:00:00Z") })],
    }],
    fields: &[&REQUEST_FIELDS],
    caveats: &[CONDENSING, REFUSED_EDITS, NESTED_ROLLBACKS],
    evidence: Evidence::AgentSource,
    ..Agent::DEFAULTS
};

pub const KILOCODE: Agent = Agent {
    id: "kilocode",
    label: "Kilo Code (classic extension)",
    stores: &[Store {
        roots: &[
            Root::in_editors("globalStorage/kilocode.kilo-code"),
            Root::home(".kilocode/cli/global"),
            Root::listed_in(&EDITOR_SETTINGS, |settings| editors::setting(settings, "kilo-code.customStoragePath")),
        ],
        files: &[Files::new(TASKS, &Tasks { family: "kilocode", cache_in_input_since: Some("2025-11-05T00:00:00Z") })],
    }],
    caveats: &[
        "Since its rebuild in spring 2026 the extension writes to the store of `kilo`.",
        "A call for which the provider gave no counts is left out, though it was not free. Reports say so.",
        CONDENSING,
        NESTED_ROLLBACKS,
        REFUSED_EDITS,
    ],
    ..ROO
};

pub const IBM_BOB: Agent = Agent {
    id: "ibm-bob",
    label: "IBM Bob",
    stores: &[Store {
        roots: &[Root::in_editors("globalStorage/ibm.bob-code")],
        files: &[Files::new(TASKS, &Tasks { family: "ibm-bob", cache_in_input_since: None })],
    }],
    fields: &[&REQUEST_FIELDS],
    caveats: &["Its input is taken to leave out the cache, as Cline's does. No real store has confirmed that."],
    ..Agent::DEFAULTS
};

const REQUEST_FIELDS: Fields =
    Fields { kind: "api_req_started", names: &["tokensIn", "tokensOut", "cacheReads", "cacheWrites"] };

const ANSWER_FIELDS: Fields = Fields {
    kind: "assistant",
    names: &[
        "modelInfo.id",
        "metrics.inputTokens",
        "metrics.outputTokens",
        "metrics.cacheReadTokens",
        "metrics.cacheWriteTokens",
    ],
};

/// A task that is resumed as a session leaves its whole total there, which counts only without the task.
fn task_scope(family: &str, task: &str) -> Scope {
    Scope::of(family, ("task", task))
}

/// An input that is smaller than the cache cannot hold it, whatever the format says.
fn tokens([input, output, cache_read, cache_write]: [u64; 4], input_holds_cache: bool) -> Tokens {
    let input = input.checked_sub(cache_read + cache_write).filter(|_| input_holds_cache).unwrap_or(input);
    Counts { input, cache_read, cache_write, output, ..Counts::default() }.into()
}
