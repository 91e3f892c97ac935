//! Everything that the windows draw, and the one place where they change a file.

use std::env::{self, consts::EXE_SUFFIX};
use std::path::PathBuf;
use std::sync::mpsc::Receiver;

use anyhow::Context;
use pawtrail_engine::live::{Absence, HookStatus, Hooked, Hooks, View, Viewer, Window, WindowKey};
use pawtrail_engine::model::Moment;
use pawtrail_engine::{Engine, text};
use pawtrail_pets::Library;

use crate::action::Change;
use crate::cast::Cast;
use crate::preferences::Preferences;
use crate::usage::{self, Usage};

pub struct Model {
    pub view: View,
    pub usage: Usage,
    pub cast: Cast,
    pub preferences: Preferences,
    /// Why the last change was refused.
    pub refusal: Option<String>,
    pub viewer: Viewer,
    engine: Engine,
    own_program: PathBuf,
    readings: Option<Receiver<Usage>>,
}

pub fn now() -> Moment {
    jiff::Timestamp::now().into()
}

impl Model {
    pub fn new(engine: Engine, mut viewer: Viewer) -> anyhow::Result<Self> {
        let own_program = env::current_exe()?;
        let folder = viewer.folder().clone();
        let readings = (!folder.is_demo()).then(|| usage::follow(own_program.clone()));
        let preferences = Preferences::read(&engine.data_dir);
        Ok(Self {
            view: viewer.tick(now()),
            usage: Usage::only(if readings.is_some() { "Today: counting…" } else { "The demo reads no usage" }),
            cast: Cast::new(Library::new(folder.root(), &engine.codex_home()), folder.pets_dir()),
            refusal: preferences.as_ref().err().map(ToString::to_string),
            preferences: preferences.unwrap_or_default(),
            viewer,
            engine,
            own_program,
            readings,
        })
    }

    pub fn tick(&mut self) {
        self.view = self.viewer.tick(now());
        let sprites = self.view.windows.iter().filter(|window| !window.is_strip);
        self.cast.keep(sprites.map(|window| window.pet.as_deref()));
        if let Some(usage) = self.readings.iter().flat_map(Receiver::try_iter).last() {
            self.usage = usage;
        }
    }

    pub fn window(&self, key: &WindowKey) -> Option<&Window> {
        self.view.windows.iter().find(|window| window.key == *key)
    }

    pub fn summary(&self) -> String {
        let waiting = self.view.windows.iter().filter(|window| window.slice.needs_user()).count();
        match self.view.windows.len() {
            _ if self.view.needs_update => "A newer program writes the pet folder: update pawtrail".to_owned(),
            0 if self.view.no_hook_has_run => "No hook has run yet".to_owned(),
            0 => "No pet is on screen".to_owned(),
            count if waiting == 0 => format!("{} on screen", text::counted(count as u64, "pet")),
            count => format!("{} on screen, {waiting} waiting for you", text::counted(count as u64, "pet")),
        }
    }

    pub fn can_show_all(&self) -> bool {
        self.view.away.iter().any(|away| away.why != Absence::OverCap)
    }

    pub fn problems(&self) -> impl Iterator<Item = &String> {
        self.view.problems.iter().chain(self.cast.problems())
    }

    pub fn hook_statuses(&self) -> Result<Vec<HookStatus>, String> {
        let hooks = self.hooks().map_err(|error| error.to_string())?;
        Ok(Hooked::ALL.iter().map(|&agent| hooks.status(agent)).collect())
    }

    pub fn apply(&mut self, change: Change) -> anyhow::Result<()> {
        let (folder, now) = (self.viewer.folder().clone(), now());
        match change {
            Change::Show(key) => self.viewer.show(&key, now)?,
            Change::ShowAll => self.viewer.show_all(now)?,
            Change::Hide(key) => folder.hide(&key)?,
            Change::ForceIdle(key) => folder.force_idle(&key, now)?,
            Change::Dismiss(key) => folder.force_idle(&key, now)?,
            Change::Rename(key, label) => folder.rename(&key, &label)?,
            Change::Prune(session) => self.viewer.prune(&session)?,
            Change::Place(key, frame) => folder.save_frame(&key, frame)?,
            Change::Set(setting) => folder.set(setting, now)?,
            Change::Prefer(preferences) => {
                preferences.write(&self.engine.data_dir)?;
                self.preferences = preferences;
            }
            Change::Assign { origin, pet } => folder.assign(origin.as_deref(), pet.as_deref())?,
            Change::InstallPet(typed) => {
                let package = typed.strip_prefix("~").map_or(typed.clone(), |rest| self.engine.home().join(rest));
                self.cast.library.install(&package, false)?;
            }
            Change::InstallHooks(agents) => {
                let hooks = self.hooks()?;
                let failures = agents.into_iter().filter_map(|agent| Some(hooks.install(agent).err()?.to_string()));
                let failures: Vec<_> = failures.collect();
                anyhow::ensure!(failures.is_empty(), failures.join("\n"));
            }
            Change::UninstallHook(agent) => drop(self.hooks()?.uninstall(agent)?),
            Change::FinishOnboarding => folder.complete_onboarding(now)?,
        }
        Ok(())
    }

    fn hooks(&self) -> anyhow::Result<Hooks> {
        anyhow::ensure!(!self.viewer.folder().is_demo(), "The demo leaves your agents' hooks alone.");
        let name = format!("pawtrail{EXE_SUFFIX}");
        let search_path = env::var_os("PATH").unwrap_or_default();
        let on_path = env::split_paths(&search_path).map(|folder| folder.join(&name));
        let mut places = [self.own_program.with_file_name(&name)].into_iter().chain(on_path);
        let command = places
            .find(|path| path.is_absolute() && path.is_file())
            .context("Hooks run the `pawtrail` command, which is neither beside this app nor on the PATH.")?;
        Ok(self.engine.renewed()?.hooks(&command)?)
    }
}
