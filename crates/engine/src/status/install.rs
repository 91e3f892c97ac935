//! Puts the status line into Claude Code's settings, and gives back the one that was there.

use std::fs;
use std::path::{Path, PathBuf};

use pawtrail_agents::Platform;
use pawtrail_live::{Hooked, Hooks};
use serde_json::{Value, json};

use crate::whole_file::write_whole;
use crate::{Engine, EngineError, whole_path};

const KEY: &str = "statusLine";

pub struct StatusSetting {
    pub file: PathBuf,
    pub has_changed: bool,
    /// The command of the status line that made way, or that came back.
    pub other: Option<String>,
}

impl Engine {
    /// `options` follow `program statusline` in the command. A line that makes way is kept beside the settings.
    pub fn install_status_line(&self, program: &Path, options: &[String]) -> Result<StatusSetting, EngineError> {
        let (hooks, file, kept) = self.claude_settings(program)?;
        let mut path = whole_path(&self.lasting_path(program))?;
        if self.host.platform == Platform::Windows {
            path = path.replace('\\', "/");
        }
        let words = [path.as_str(), "statusline"].into_iter().chain(options.iter().map(String::as_str));
        let command = shlex::try_join(words).map_err(EngineError::wrong_call)?;
        let mut other = None;
        let has_changed = hooks.settings(Hooked::Claude).edit(|settings| {
            let before = settings.get(KEY).filter(|line| !hooks.is_status_line(line));
            if let Some(line) = before {
                write_whole(&kept, &line.to_string()).map_err(|error| format!("{}: {error}", kept.display()))?;
                other = line["command"].as_str().map(Into::into);
            } else if !settings.contains_key(KEY) {
                let _ = fs::remove_file(&kept);
            }
            // Its padding and the like stay as the user set them.
            let mut line = settings.get(KEY).filter(|line| line.is_object()).cloned().unwrap_or(json!({}));
            (line["type"], line["command"]) = ("command".into(), command.into());
            settings.insert(KEY.into(), line);
            Ok(())
        })?;
        Ok(StatusSetting { file, has_changed, other })
    }

    /// A status line that is not pawtrail's stays.
    pub fn uninstall_status_line(&self, program: &Path) -> Result<StatusSetting, EngineError> {
        let (hooks, file, kept) = self.claude_settings(program)?;
        let before: Option<Value> = fs::read(&kept).ok().and_then(|bytes| serde_json::from_slice(&bytes).ok());
        let other = before.as_ref().and_then(|line| line["command"].as_str()).map(Into::into);
        let has_changed = hooks.settings(Hooked::Claude).edit(|settings| {
            if settings.get(KEY).is_some_and(|line| hooks.is_status_line(line)) {
                match before {
                    Some(line) => settings.insert(KEY.into(), line),
                    None => settings.shift_remove(KEY),
                };
            }
            Ok(())
        })?;
        if has_changed {
            let _ = fs::remove_file(&kept);
        }
        Ok(StatusSetting { file, has_changed, other: other.filter(|_| has_changed) })
    }

    /// With the file that keeps the line that was there.
    fn claude_settings(&self, program: &Path) -> Result<(Hooks, PathBuf, PathBuf), EngineError> {
        if !self.is_own_home() {
            return Err(EngineError::wrong_call("a status line is for your own home, so this refuses --home"));
        }
        let hooks = self.hooks(program)?;
        let file = hooks.status(Hooked::Claude).file;
        Ok((hooks, file.clone(), file.with_added_extension("pawtrail-replaced")))
    }
}
