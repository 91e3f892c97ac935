//! A scratch home, and the programs that run in it.

use std::fs;
use std::path::PathBuf;
use std::process::{Child, Command};
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use tempfile::TempDir;

/// Polls until `probe` gives something. The limit is for a machine that is very busy.
pub fn eventually<T>(what: &str, mut probe: impl FnMut() -> Option<T>) -> T {
    let start = Instant::now();
    loop {
        if let Some(found) = probe() {
            return found;
        }
        assert!(start.elapsed() < Duration::from_secs(180), "gave up waiting until {what}");
        std::thread::sleep(Duration::from_millis(150));
    }
}

pub fn until(what: &str, mut holds: impl FnMut() -> bool) {
    eventually(what, || holds().then_some(()));
}

/// Does something again, as a user would, while it has had no effect. eframe drops the input of a window whose repaint is
/// a quarter of a second late, which happens on a busy machine.
pub fn insist(what: &str, mut act: impl FnMut(), mut holds: impl FnMut() -> bool) {
    let mut acted_at = None::<Instant>;
    until(what, || {
        if acted_at.is_some() && holds() {
            return true;
        }
        if acted_at.is_none_or(|at| at.elapsed() > Duration::from_secs(5)) {
            act();
            acted_at = Some(Instant::now());
        }
        false
    });
}

/// Killed when dropped.
pub struct Running(pub Child);

impl Running {
    pub fn start(command: &mut Command) -> Self {
        Self(command.spawn().unwrap_or_else(|error| panic!("{command:?}: {error}; scripts/test installs it")))
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

pub struct Home(TempDir);

impl Home {
    pub fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    pub fn path(&self, path: &str) -> PathBuf {
        self.0.path().join(path)
    }

    pub fn command(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        let search_path = format!("{}:/usr/local/bin:/usr/bin:/bin", self.path("bin").display());
        command.env_clear().env("PATH", search_path).env("TZ", "UTC").env("LANG", "C.UTF-8");
        command.envs(["HOME", "TMPDIR", "XDG_RUNTIME_DIR"].map(|name| (name, self.0.path())));
        command
    }

    /// By a rename, as a hook does it.
    pub fn write(&self, path: &str, contents: impl ToString) {
        fs::create_dir_all(self.path(path).parent().unwrap()).unwrap();
        fs::write(self.path("unfinished"), contents.to_string()).unwrap();
        fs::rename(self.path("unfinished"), self.path(path)).unwrap();
    }

    /// A file of the pet folder; null if it is missing.
    pub fn pet_file(&self, name: &str) -> Value {
        fs::read(self.path(".codogotchi").join(name)).map_or(Value::Null, |text| serde_json::from_slice(&text).unwrap())
    }

    pub fn write_pet_file(&self, name: &str, contents: impl ToString) {
        self.write(&format!(".codogotchi/{name}"), contents);
    }

    pub fn slice(&self, key: &str, state: &str) {
        let mut slice = json!({"activity_state": state, "updated_at": jiff::Timestamp::now()});
        if state == "waiting_for_input" {
            slice["attention"] = json!({"reason_kind": "input_requested", "summary": "Approval required"});
        }
        self.write_pet_file(&format!("state.d/{key}.json"), slice);
    }

    pub fn state_of(&self, key: &str) -> Value {
        self.pet_file(&format!("state.d/{key}.json"))["activity_state"].take()
    }
}
