//! A scratch home, and the command run in it with nothing of the real environment.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Output, Stdio};

use serde_json::Value;
use tempfile::TempDir;

pub const CONFIG: &str = ".config/pawtrail/config.toml";
pub const DATA: &str = ".local/share/pawtrail";

pub struct Home {
    folder: TempDir,
    variables: BTreeMap<&'static str, OsString>,
}

pub struct Run {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

impl From<Output> for Run {
    fn from(output: Output) -> Self {
        let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        Self { status: output.status.code().unwrap(), stdout, stderr }
    }
}

/// Ends its process however the test ends.
pub struct Running(pub Child);

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

pub struct Lock(File);

/// Closing is not enough: a process that another test is starting holds a copy of the file for a moment.
impl Drop for Lock {
    fn drop(&mut self) {
        self.0.unlock().unwrap();
    }
}

impl Home {
    pub fn new() -> Self {
        Self { folder: tempfile::tempdir().unwrap(), variables: BTreeMap::new() }
    }

    /// A copy of `fixtures/home`.
    pub fn fixture() -> Self {
        let home = Self::new();
        let files = files_in(&Path::new(env!("CARGO_MANIFEST_DIR")).join("../../fixtures/home"));
        files.iter().for_each(|(below, bytes)| home.write(below, bytes));
        home
    }

    pub fn with_log(self, below: impl AsRef<Path>, values: &[Value]) -> Self {
        self.log(below, values);
        self
    }

    pub fn with_variable(mut self, name: &'static str, value: impl Into<OsString>) -> Self {
        self.variables.insert(name, value.into());
        self
    }

    pub fn path(&self, below: impl AsRef<Path>) -> PathBuf {
        self.folder.path().join(below)
    }

    /// For a file that is about to be made.
    pub fn place(&self, below: impl AsRef<Path>) -> PathBuf {
        let path = self.path(below);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        path
    }

    pub fn write(&self, below: impl AsRef<Path>, bytes: impl AsRef<[u8]>) {
        fs::write(self.place(below), bytes).unwrap();
    }

    /// By another process. A file that this one had open would be "busy" while any test's new child held a copy of it.
    pub fn write_program(&self, below: &str, script: &str) {
        self.write("program.txt", script);
        let mut install = Command::new("install");
        assert!(install.arg(self.path("program.txt")).arg(self.place(below)).status().unwrap().success());
        fs::remove_file(self.path("program.txt")).unwrap();
    }

    pub fn append(&self, below: impl AsRef<Path>, bytes: impl AsRef<[u8]>) {
        File::options().create(true).append(true).open(self.place(below)).unwrap().write_all(bytes.as_ref()).unwrap();
    }

    /// Waits for a lock that pawtrail takes, and holds it.
    pub fn lock(&self, below: impl AsRef<Path>) -> Lock {
        let file = File::create(self.place(below)).unwrap();
        file.lock().unwrap();
        Lock(file)
    }

    /// Appends a line for each value.
    pub fn log(&self, below: impl AsRef<Path>, values: &[Value]) {
        self.append(below, lines(values));
    }

    /// Every file below a folder, with its bytes, by its path from there.
    pub fn files(&self, below: &str) -> BTreeMap<PathBuf, Vec<u8>> {
        files_in(&self.path(below))
    }

    /// The arguments are split as a shell would.
    pub fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_pawtrail"));
        command.args(shlex::split(arguments).unwrap()).current_dir(self.folder.path()).stdin(Stdio::null());
        command.env_clear().env("HOME", self.folder.path()).env("TZ", "UTC");
        command.env("DBUS_SESSION_BUS_ADDRESS", self.bus_address()).envs(&self.variables);
        command
    }

    /// Without one, a notification would go to the desktop of whoever runs the tests.
    pub fn bus_address(&self) -> String {
        format!("unix:path={}", self.path("bus").display())
    }

    pub fn run(&self, arguments: &str) -> Run {
        self.command(arguments).output().unwrap().into()
    }

    /// The output of a run that must succeed.
    #[track_caller]
    pub fn text(&self, arguments: &str) -> String {
        let run = self.run(arguments);
        assert_eq!(run.status, 0, "pawtrail {arguments}: {}", run.stderr);
        run.stdout
    }

    #[track_caller]
    pub fn json(&self, arguments: &str) -> Value {
        serde_json::from_str(&self.text(&format!("{arguments} --json"))).unwrap()
    }

    /// The totals of all time, from a run that must give no warning.
    #[track_caller]
    pub fn totals(&self) -> Value {
        let mut report = self.json("daily");
        assert_eq!(report["warnings"], Value::Array(Vec::new()));
        report["totals"].take()
    }

    #[track_caller]
    pub fn tokens(&self) -> u64 {
        self.totals()["totalTokens"].as_u64().unwrap()
    }

    /// `KEY=TOKENS` for each row of `report --by`, in order of key. More arguments may follow the key.
    #[track_caller]
    pub fn tokens_by(&self, arguments: &str) -> Vec<String> {
        let (key, report) =
            (arguments.split(' ').next().unwrap(), self.json(&format!("report --sort key --by {arguments}")));
        let row = |row: &Value| format!("{}={}", row[key].as_str().unwrap_or("none"), row["totalTokens"]);
        report["rows"].as_array().unwrap().iter().map(row).collect()
    }
}

pub fn lines(values: &[Value]) -> String {
    values.iter().map(|value| format!("{value}\n")).collect()
}

/// Input, cache read, cache write and output.
pub fn buckets(figures: &Value) -> [u64; 4] {
    ["inputTokens", "cacheReadTokens", "cacheCreationTokens", "outputTokens"].map(|key| figures[key].as_u64().unwrap())
}

pub fn files_in(top: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let (mut files, mut folders) = (BTreeMap::new(), vec![top.to_owned()]);
    while let Some(folder) = folders.pop() {
        for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
            if path.is_dir() {
                folders.push(path);
            } else {
                files.insert(path.strip_prefix(top).unwrap().to_owned(), fs::read(path).unwrap());
            }
        }
    }
    files
}
