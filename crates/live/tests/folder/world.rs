//! A pet folder, a viewer of it, and a clock that starts on Wednesday 2026-06-17 at noon.

use std::fs::{self, File};
use std::path::PathBuf;

use jiff::tz::TimeZone;
use pawtrail_live::{Delivery, Folder, Hooked, View, Viewer, Window};
use pawtrail_model::Moment;
use serde_json::{Value, json};
use tempfile::TempDir;

pub const MINUTE: i64 = 60;
pub const HOUR: i64 = 3600;

pub struct World {
    _root: TempDir,
    pub folder: Folder,
    pub viewer: Viewer,
    pub now: Moment,
}

impl World {
    pub fn new() -> Self {
        let root = tempfile::tempdir().unwrap();
        let folder = Folder::at(root.path());
        let viewer = Viewer::new(folder.clone(), TimeZone::UTC);
        Self { _root: root, folder, viewer, now: Moment::parse("2026-06-17T12:00:00Z").unwrap() }
    }

    pub fn customized(settings: Value) -> Self {
        let world = Self::new();
        world.write("customization.json", settings);
        world
    }

    pub fn pass(&mut self, seconds: i64) -> &mut Self {
        self.now = self.now.plus(seconds * 1000);
        self
    }

    pub fn time(&self, seconds: i64) -> String {
        self.now.plus(seconds * 1000).to_string()
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.root().join(name)
    }

    /// As of now.
    pub fn write(&self, name: &str, content: impl ToString) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), content.to_string()).unwrap();
        self.touch(name);
    }

    pub fn touch(&self, name: &str) {
        File::open(self.path(name)).unwrap().set_modified(self.now.timestamp().try_into().unwrap()).unwrap();
    }

    pub fn text(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn read(&self, name: &str) -> Value {
        serde_json::from_str(&self.text(name)).unwrap()
    }

    pub fn has(&self, name: &str) -> bool {
        self.path(name).exists()
    }

    /// A second later.
    pub fn slice(&mut self, key: &str, state: &str) -> &mut Self {
        self.pass(1).slice_with(key, state, json!({}))
    }

    pub fn slice_with(&mut self, key: &str, state: &str, mut more: Value) -> &mut Self {
        (more["activity_state"], more["updated_at"]) = (state.into(), self.time(0).into());
        self.write(&format!("state.d/{key}.json"), more);
        self
    }

    /// A second later.
    pub fn hook(&mut self, agent: Hooked, payload: Value) {
        let payload = payload.to_string();
        let delivery = Delivery {
            agent,
            event: None,
            payload: payload.as_bytes(),
            is_copilot_cli: true,
            terminal_bundle_id: None,
        };
        self.pass(1);
        self.folder.record(&delivery, self.now, || TimeZone::UTC).unwrap();
    }

    pub fn tick(&mut self) -> View {
        self.viewer.tick(self.now)
    }

    pub fn keys(&mut self) -> Vec<String> {
        self.tick().windows.iter().map(|window| window.key.to_string()).collect()
    }

    #[track_caller]
    pub fn window(&mut self) -> Window {
        let [window] = self.tick().windows.try_into().expect("one window");
        window
    }

    pub fn away(&mut self) -> Vec<String> {
        self.tick().away.iter().map(|away| format!("{} {}", away.key, away.why)).collect()
    }

    pub fn restart(&mut self) {
        self.viewer = Viewer::new(self.folder.clone(), TimeZone::UTC);
    }
}
