//! Tencent's CodeBuddy and WorkBuddy: Claude Code's folders and tools, around OpenAI's kinds of record.

mod editor_log;
mod transcript;

use editor_log::EditorLog;
use transcript::Transcript;

use crate::read::log::Log;
use crate::{Agent, Evidence, Fields, Files, Platform, Root, Store};

const FAMILY: &str = "buddy";

pub const CODEBUDDY: Agent = Agent {
    id: "codebuddy",
    label: "CodeBuddy",
    stores: &[
        Store {
            roots: &[
                Root::variable("CODEBUDDY_CONFIG_DIR", ""),
                Root::home(".codebuddy").unless_set("CODEBUDDY_CONFIG_DIR"),
            ],
            files: &[TRANSCRIPTS],
        },
        Store {
            roots: &[Root::local_app_data("CodeBuddyExtension/Logs")],
            files: &[Files::new("{CodeBuddyIDE,VSCode}/**/*.log", &Log(EditorLog))],
        },
        Store {
            roots: &[
                Root::app_config("CodeBuddy CN/logs").on(&[Platform::Windows]),
                Root::app_config("Code/logs").on(&[Platform::Windows]),
            ],
            files: &[Files::new("**/{Tencent-Cloud,tencent-cloud}.coding-copilot/*.log", &Log(EditorLog))],
        },
    ],
    fields: &[&ANSWER_FIELDS, &EXECUTION_FIELDS],
    caveats: &[
        "Its IDE and its VS Code extension leave only counts, in logs that are known only on Windows. Their times are read in this system's zone.",
    ],
    resume: &["codebuddy", "--resume", "{session}"],
    evidence: Evidence::Recording,
    ..Agent::DEFAULTS
};

pub const WORKBUDDY: Agent = Agent {
    id: "workbuddy",
    label: "WorkBuddy",
    stores: &[Store {
        roots: &[Root::variable("WORKBUDDY_CONFIG_DIR", ""), Root::home(".workbuddy"), Root::home(".workbuddy-ai")],
        files: &[TRANSCRIPTS],
    }],
    fields: &[&ANSWER_FIELDS],
    caveats: &["The model `auto` hides which model answered, so it is unpriced."],
    ..Agent::DEFAULTS
};

const TRANSCRIPTS: Files = Files::new("projects/**/*.jsonl", &Log(Transcript)).except(&["tool-results", "traces"]);

const ANSWER_FIELDS: Fields = Fields {
    kind: "response",
    names: &["providerData.model", "cwd", "message.usage.input_tokens", "message.usage.output_tokens"],
};

const EXECUTION_FIELDS: Fields =
    Fields { kind: "execution", names: &["cachedMissTokens", "cacheTokens", "outputTokens"] };
