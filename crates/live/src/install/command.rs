//! The line that an agent's shell runs. Gemini CLI and Copilot CLI deny every tool when a hook's program is missing,
//! so the line succeeds even after pawtrail is gone.

use std::path::Path;

use pawtrail_agents::Platform;
use serde_json::Value;

use crate::{Hooked, LiveError, Result};

const SILENT: &str = " >/dev/null 2>&1 || true";
const WITH_EMPTY_ANSWER: &str = " >/dev/null 2>&1; echo '{}'";
/// PowerShell and Git Bash obey it, and cmd hands it to the hook, which ignores it.
const ON_WINDOWS: &str = " ; exit 0";

#[derive(Clone)]
pub struct Program {
    pub path: String,
    is_windows: bool,
}

impl Program {
    pub fn at(path: &Path, platform: Platform) -> Result<Self> {
        let text = path.to_str().ok_or_else(|| LiveError::at(path, "an agent's settings need a path in UTF-8"))?;
        let is_windows = platform == Platform::Windows;
        Ok(Self { path: if is_windows { text.replace('\\', "/") } else { text.into() }, is_windows })
    }

    /// The error says why no line is safe.
    pub fn line(&self, agent: Hooked, event: &str) -> std::result::Result<String, String> {
        // Antigravity's payloads name no event, and it needs an answer.
        let is_antigravity = agent == Hooked::Antigravity;
        let call = if is_antigravity { format!("hook {agent} {event}") } else { format!("hook {agent}") };
        if !self.is_windows {
            let ending = if is_antigravity { WITH_EMPTY_ANSWER } else { SILENT };
            return Ok(format!("'{}' {call}{ending}", self.path.replace('\'', r"'\''")));
        }
        // No way of quoting a program suits cmd, PowerShell and Git Bash alike.
        match self.path.chars().find(|letter| !(letter.is_alphanumeric() || ":/._-~".contains(*letter))) {
            Some(mark) => Err(format!("the hook cannot run from a path with `{mark}` in it; move {}", self.path)),
            None => Ok(format!("{} {call}{ON_WINDOWS}", self.path)),
        }
    }

    /// Whether a line runs the hook of this or any other pawtrail, and nothing else.
    pub fn is_hook(&self, line: &str) -> bool {
        let call = [SILENT, WITH_EMPTY_ANSWER, ON_WINDOWS].iter().find_map(|ending| line.strip_suffix(ending));
        match shlex::split(call.unwrap_or(line)).as_deref() {
            Some([program, hook, agent] | [program, hook, agent, _]) => {
                self.is_pawtrail(program) && hook == "hook" && Hooked::named(agent).is_some()
            }
            _ => false,
        }
    }

    /// Only a line that is quoted just as pawtrail quotes: any other may chain, pipe or expand something.
    pub fn is_status_line(&self, line: &str) -> bool {
        let words = shlex::split(line).unwrap_or_default();
        matches!(&words[..], [program, command, ..] if self.is_pawtrail(program) && command == "statusline")
            && shlex::try_join(words.iter().map(String::as_str)).is_ok_and(|quoted| quoted == line)
    }

    /// Whether one of its hooks or its status line is anywhere in these settings.
    pub fn is_in(&self, settings: &Value) -> bool {
        match settings {
            Value::String(line) => self.is_hook(line) || self.is_status_line(line),
            Value::Array(items) => items.iter().any(|item| self.is_in(item)),
            Value::Object(fields) => fields.values().any(|field| self.is_in(field)),
            _ => false,
        }
    }

    fn is_pawtrail(&self, path: &str) -> bool {
        let is_its_name = |name| name == "pawtrail" || Some(name) == Path::new(&self.path).file_stem();
        Path::new(path).file_stem().is_some_and(is_its_name)
    }
}
