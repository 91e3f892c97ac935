//! Puts the hook into each agent's own settings, and takes it out again.

mod command;
mod entries;
mod plugin;
mod sites;

use std::fs;
use std::path::{Path, PathBuf};

use pawtrail_agents::Host;
use pawtrail_model::Moment;
use serde_json::{Value, json};

use crate::folder::age;
use crate::json_file::{Fields, JsonFile, stamp, styled_like};
use crate::{Folder, Hooked, LiveError, Result};
pub(crate) use command::Program;
use sites::{Form, Site};

const RECENTLY: i64 = 5 * Moment::MINUTE;

pub struct Hooks {
    host: Host,
    program: Program,
    folder: Folder,
    now: Moment,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct HookStatus {
    pub agent: Hooked,
    pub file: PathBuf,
    /// The agent has left its folder in this home.
    pub is_detected: bool,
    pub installed: Installed,
    /// Within the last day.
    pub last_event: Option<Moment>,
    /// What keeps the hook from working, or the user must still do.
    pub notes: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Installed {
    Yes,
    /// Some events are missing, or run a pawtrail in another place.
    Partly,
    No,
}

impl Hooks {
    /// `program` is the whole path of the `pawtrail` command.
    pub fn new(host: Host, program: &Path, folder: Folder, now: Moment) -> Result<Self> {
        Ok(Self { program: Program::at(program, host.platform)?, host, folder, now })
    }

    pub fn status(&self, agent: Hooked) -> HookStatus {
        let site = Site::of(agent, &self.host);
        let installed = match &site.form {
            Form::Entries(entries) => site
                .settings(&self.program)
                .read()
                .map(|file| entries.installed(&file.unwrap_or_default(), &self.program)),
            Form::Plugin(source) => plugin::installed(&site.file, &plugin::text(source, &self.program)),
        };
        let mut notes: Vec<_> = installed.as_ref().err().map(LiveError::to_string).into_iter().collect();
        let installed = installed.unwrap_or(Installed::No);
        let slices = self.folder.slices(self.now).into_iter();
        let last_event = slices
            .filter(|slice| slice.key.origin == agent.origin())
            .filter_map(|slice| self.folder.last_event(&slice))
            .max();
        if installed == Installed::Partly {
            notes.push(format!(
                "its hook is incomplete, or runs another pawtrail; run `pawtrail hooks install {agent}`"
            ));
        }
        if installed != Installed::No {
            notes.extend(hindrances(agent, &site));
            notes.extend(sites::first_step(agent).filter(|_| last_event.is_none()).map(Into::into));
        }
        HookStatus { agent, is_detected: site.is_detected, file: site.file, installed, last_event, notes }
    }

    /// Says whether anything changed.
    pub fn install(&self, agent: Hooked) -> Result<bool> {
        let site = self.own_site(agent)?;
        let changed = match &site.form {
            Form::Entries(entries) => site.settings(&self.program).edit(|file| entries.add(file, &self.program)),
            Form::Plugin(source) => plugin::install(&site.file, &plugin::text(source, &self.program)),
        };
        changed.inspect(|changed| self.publish_status(*changed))
    }

    pub fn uninstall(&self, agent: Hooked) -> Result<bool> {
        let site = self.own_site(agent)?;
        let changed = match &site.form {
            Form::Entries(entries) => {
                let settings = site.settings(&self.program);
                settings.edit(|file| {
                    entries.remove(file, &self.program, &settings.backup());
                    Ok(())
                })
            }
            Form::Plugin(source) => plugin::uninstall(&site.file, &plugin::text(source, &self.program)),
        };
        changed.inspect(|changed| self.publish_status(*changed))
    }

    /// What [`Self::install`] adds, for a user who would merge it by hand.
    pub fn text(&self, agent: Hooked) -> Result<String> {
        match Site::of(agent, &self.host).form {
            Form::Entries(entries) => {
                let mut file = entries.blank();
                entries.add(&mut file, &self.program).map_err(LiveError)?;
                Ok(styled_like("", &file))
            }
            Form::Plugin(source) => Ok(plugin::text(source, &self.program)),
        }
    }

    pub fn settings(&self, agent: Hooked) -> JsonFile {
        Site::of(agent, &self.host).settings(&self.program)
    }

    /// Whether pawtrail wrote this `statusLine` of Claude Code's.
    pub fn is_status_line(&self, setting: &Value) -> bool {
        setting["command"].as_str().is_some_and(|line| self.program.is_status_line(line))
    }

    fn own_site(&self, agent: Hooked) -> Result<Site> {
        let site = self.host.is_own().then(|| Site::of(agent, &self.host));
        site.ok_or_else(|| LiveError("hooks are installed only in your own home".into()))
    }

    /// For Codogotchi's settings page, which wants all of its five agents. The hooks work without it.
    fn publish_status(&self, has_changed: bool) {
        if !has_changed {
            return;
        }
        let agents = [Hooked::Codex, Hooked::Claude, Hooked::Cursor, Hooked::Vscode, Hooked::Antigravity];
        let statuses = agents.map(|agent| self.status(agent));
        let _ = self.folder.merge_app_state(|file| {
            if let Some(latest) = statuses.iter().filter_map(|status| status.last_event).max() {
                file.put("last_hook_activity_at", stamp(Some(latest)));
            }
            for status in &statuses {
                let mut entry = json!({
                    "present_on_disk": status.file.exists(),
                    "installable_in_phase": true,
                    "detected": status.is_detected,
                    "installed": status.installed == Installed::Yes,
                    "partially_installed": status.installed == Installed::Partly,
                    "firing_recently": status.last_event.is_some_and(|at| age(at, self.now) <= RECENTLY),
                });
                if let Some(at) = stamp(status.last_event) {
                    entry["last_event_at"] = at.into();
                }
                file.section("hooks_status").insert(status.agent.origin().into(), entry);
            }
        });
    }
}

fn hindrances(agent: Hooked, site: &Site) -> Vec<String> {
    let (mut notes, text) = (Vec::new(), |path: &Path| fs::read_to_string(path).unwrap_or_default());
    let neighbours = match agent {
        Hooked::Copilot | Hooked::Vscode => fs::read_dir(site.file.with_file_name("")).ok(),
        _ => None,
    };
    let neighbours = neighbours.into_iter().flatten().flatten().map(|entry| entry.path());
    let config = site.home.join("config.toml");
    if neighbours.chain([site.file.clone(), config.clone()]).any(|path| text(&path).contains("codogotchi-hook")) {
        notes.push("Codogotchi's hook is installed too, and both write the same files; keep one of them".into());
    }
    let settings = site.home.join("settings.json");
    if JsonFile::at(&settings).read_or_empty().get("disableAllHooks").is_some_and(|off| *off == true) {
        notes.push(format!("`disableAllHooks` in {} turns it off", settings.display()));
    }
    let switch = || text(&config).parse::<toml::Table>().ok()?.get("features")?.get("hooks")?.as_bool();
    if agent == Hooked::Codex && switch() == Some(false) {
        notes.push(format!("`hooks = false` under [features] in {} turns it off", config.display()));
    }
    notes
}
