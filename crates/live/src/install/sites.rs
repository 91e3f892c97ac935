//! Where each agent keeps its hooks, and which of its events pawtrail needs.

use std::path::{Path, PathBuf};

use pawtrail_agents::Host;

use super::command::Program;
use super::entries::Entries;
use crate::Hooked;
use crate::json_file::{Fields, JsonFile};

pub struct Site {
    /// The agent's own folder.
    pub home: PathBuf,
    pub file: PathBuf,
    pub form: Form,
    pub is_detected: bool,
}

pub enum Form {
    Entries(Entries),
    Plugin(&'static str),
}

const CLAUDE: &str = "SessionStart SessionEnd UserPromptSubmit PreToolUse PostToolUse PostToolUseFailure \
                      PostToolBatch PermissionRequest Notification Stop StopFailure";
const QWEN: &str = "SessionStart SessionEnd UserPromptSubmit PreToolUse PostToolUse PostToolUseFailure \
                    PermissionRequest Notification Stop StopFailure";
const CODEX: &str = "SessionStart SessionEnd UserPromptSubmit PreToolUse PostToolUse PermissionRequest Stop Interrupt";
const GEMINI: &str = "SessionStart SessionEnd BeforeAgent AfterAgent BeforeTool AfterTool Notification";
const DROID: &str = "SessionStart SessionEnd UserPromptSubmit PreToolUse PostToolUse Notification Stop";
/// These spellings choose the payloads that name their event.
const COPILOT: &str = "SessionStart SessionEnd UserPromptSubmit PreToolUse PostToolUse PostToolUseFailure Stop ErrorOccurred notification";
/// Its hooks before a tool decide on permission, and one unknown name discards the whole file.
const CURSOR: &str = "sessionStart sessionEnd beforeSubmitPrompt postToolUse postToolUseFailure stop";
/// Its hook before a tool has no answer that means "no opinion".
const ANTIGRAVITY: &str = "PreInvocation PostToolUse Stop";

impl Site {
    pub fn of(agent: Hooked, host: &Host) -> Self {
        let moved = |variable, usual| host.variable(variable).map_or_else(|| host.home.join(usual), Path::to_owned);
        let home = match agent {
            Hooked::Claude => moved("CLAUDE_CONFIG_DIR", ".claude"),
            Hooked::Codex => moved("CODEX_HOME", ".codex"),
            Hooked::Gemini | Hooked::Antigravity => moved("GEMINI_CLI_HOME", "").join(".gemini"),
            Hooked::Qwen => moved("QWEN_HOME", ".qwen"),
            Hooked::Droid => moved("FACTORY_HOME_OVERRIDE", "").join(".factory"),
            Hooked::Copilot | Hooked::Vscode => moved("COPILOT_HOME", ".copilot"),
            Hooked::Cursor => host.home.join(".cursor"),
            Hooked::Opencode => moved("XDG_CONFIG_HOME", ".config").join("opencode"),
            Hooked::Pi => moved("PI_CODING_AGENT_DIR", ".pi/agent"),
        };
        let entries = |section, events| Form::Entries(Entries { agent, section, events });
        let (file, form) = match agent {
            Hooked::Claude => ("settings.json", entries(Some("hooks"), CLAUDE)),
            Hooked::Qwen => ("settings.json", entries(Some("hooks"), QWEN)),
            Hooked::Codex => ("hooks.json", entries(Some("hooks"), CODEX)),
            Hooked::Gemini => ("settings.json", entries(Some("hooks"), GEMINI)),
            Hooked::Droid if droid_has_hooks_in_settings(&home) => ("settings.json", entries(Some("hooks"), DROID)),
            Hooked::Droid => ("hooks.json", entries(None, DROID)),
            Hooked::Copilot | Hooked::Vscode => {
                let shared = Entries { agent: Hooked::Copilot, section: Some("hooks"), events: COPILOT };
                ("hooks/pawtrail.json", Form::Entries(shared))
            }
            Hooked::Cursor => ("hooks.json", entries(Some("hooks"), CURSOR)),
            Hooked::Antigravity => ("config/hooks.json", entries(Some("pawtrail"), ANTIGRAVITY)),
            Hooked::Opencode => ("plugins/pawtrail.js", Form::Plugin(include_str!("plugins/opencode.js"))),
            Hooked::Pi => ("extensions/pawtrail.ts", Form::Plugin(include_str!("plugins/pi.js"))),
        };
        let has_any = |names: &[&str]| names.iter().any(|name| home.join(name).exists());
        // Two pairs of agents share a folder.
        let is_detected = match agent {
            Hooked::Gemini => has_any(&["settings.json", "tmp"]) || (home.is_dir() && !has_any(ANTIGRAVITY_FOLDERS)),
            Hooked::Antigravity => has_any(ANTIGRAVITY_FOLDERS),
            Hooked::Vscode => host.home.join(".vscode").is_dir(),
            _ => home.is_dir(),
        };
        Self { file: home.join(file), home, form, is_detected }
    }

    pub fn settings(&self, program: &Program) -> JsonFile {
        let file = JsonFile::settings(&self.file).shared_with(program.clone());
        match &self.form {
            Form::Entries(entries) => file.starting_as(entries.blank()),
            Form::Plugin(_) => file,
        }
    }
}

const ANTIGRAVITY_FOLDERS: &[&str] = &["antigravity", "antigravity-cli", "config"];

/// Droid reads them there only while it has no `hooks.json`, so making one would turn the user's own off.
fn droid_has_hooks_in_settings(home: &Path) -> bool {
    let settings = JsonFile::at(home.join("settings.json"));
    !home.join("hooks.json").exists()
        && match settings.read() {
            Ok(file) => file.is_some_and(|file| file.object("hooks").is_some_and(|hooks| !hooks.is_empty())),
            Err(_) => settings.text().ok().flatten().is_some_and(|text| text.contains("\"hooks\"")),
        }
}

/// What pawtrail must leave to the user.
pub fn first_step(agent: Hooked) -> Option<&'static str> {
    match agent {
        Hooked::Codex => Some("it runs a hook only once you trust it: type /hooks in Codex"),
        Hooked::Gemini => Some("it loads hooks only in folders that you trust"),
        _ => None,
    }
}
