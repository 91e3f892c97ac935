//! A cluster of Debian's PostgreSQL, on loopback and in a scratch folder.

use std::fs;
use std::io::Write;
use std::os::unix::fs::{MetadataExt, chown};
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Command, Output, Stdio};
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::{Duration, Instant};

use tempfile::TempDir;

use crate::home::{Home, Running};

pub const PASSWORD: &str = "s3cret-word";
const NOBODY: u32 = 65534;

/// Its database `pawtrail` belongs to `owner`, who is no superuser. `ada`, `bob` and `vera` can log in too.
pub struct Server {
    folder: TempDir,
    pub port: u16,
}

impl Server {
    /// With `ada` and `bob` as members, and `vera` as a viewer.
    pub fn ready() -> Self {
        let server = Self::bare();
        server.home("owner", "desk").text("team init --member ada,bob --viewer vera");
        server
    }

    pub fn bare() -> Self {
        let mut server = Self { folder: tempfile::tempdir().unwrap(), port: 0 };
        server.put("", None);
        server.put("password", Some(PASSWORD.as_bytes()));
        let options = ["-D", "data", "-U", "postgres", "-A", "scram-sha-256", "--pwfile=password", "-E", "UTF8", "-N"];
        succeeded(server.program("initdb").args(options).output().unwrap());
        let started = (0..20).any(|_| {
            server.port = next_port();
            server.control("start", "").status.success()
        });
        assert!(started, "{}", server.log());
        let logins =
            ["owner", "ada", "bob", "vera"].map(|role| format!("CREATE ROLE {role} LOGIN PASSWORD '{PASSWORD}';"));
        let statements = logins.concat() + "ALTER ROLE owner CREATEROLE; CREATE DATABASE pawtrail OWNER owner;";
        succeeded(server.run_sql("postgres", "postgres", &statements));
        server
    }

    /// Makes a file, or takes a folder, for the server's own user.
    pub fn put(&self, name: &str, bytes: Option<&[u8]>) {
        let path = self.folder.path().join(name);
        if let Some(bytes) = bytes {
            fs::write(&path, bytes).unwrap();
            fs::set_permissions(&path, std::os::unix::fs::PermissionsExt::from_mode(0o600)).unwrap();
        }
        if is_root() {
            chown(path, Some(NOBODY), Some(NOBODY)).unwrap();
        }
    }

    fn program(&self, name: &str) -> Command {
        let versions = fs::read_dir("/usr/lib/postgresql").expect("scripts/test installs Debian's postgresql");
        let folders = versions.map(|version| version.unwrap().path().join("bin"));
        let folder: PathBuf = folders.filter(|folder| folder.join("initdb").exists()).max().unwrap();
        let mut command = Command::new(folder.join(name));
        command.env_clear().env("HOME", self.folder.path()).current_dir(self.folder.path()).stdin(Stdio::null());
        if is_root() {
            command.uid(NOBODY).gid(NOBODY);
        }
        command
    }

    /// `pg_ctl`. It stops the server as a crash would.
    pub fn control(&self, action: &str, settings: &str) -> Output {
        let settings = format!("-h 127.0.0.1 -p {} -k '' -c fsync=off -c shared_buffers=16MB {settings}", self.port);
        let options = ["-D", "data", "-l", "log", "-m", "immediate", "-t", "300", "-o", &settings];
        self.program("pg_ctl").arg(action).args(options).output().unwrap()
    }

    pub fn log(&self) -> String {
        fs::read_to_string(self.folder.path().join("log")).unwrap_or_default()
    }

    pub fn url(&self, role: &str) -> String {
        format!("postgres://{role}:{PASSWORD}@127.0.0.1:{}/pawtrail", self.port)
    }

    pub fn home(&self, role: &str, machine: &str) -> Home {
        let home = Home::new().with_variable("PAWTRAIL_TEAM_URL", self.url(role));
        home.write(crate::home::CONFIG, format!("machine = '{machine}'\n"));
        home
    }

    fn psql(&self, role: &str, database: &str, statements: &str) -> std::process::Child {
        let mut psql = self.program("psql");
        psql.args(["-XAtq", "-v", "ON_ERROR_STOP=1", "-h", "127.0.0.1", "-p", &self.port.to_string(), database, role]);
        psql.env("PGPASSWORD", PASSWORD).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let psql = psql.spawn().unwrap();
        writeln!(psql.stdin.as_ref().unwrap(), "{statements};").unwrap();
        psql
    }

    fn run_sql(&self, role: &str, database: &str, statements: &str) -> Output {
        self.psql(role, database, statements).wait_with_output().unwrap()
    }

    #[track_caller]
    pub fn sql(&self, role: &str, statements: &str) -> String {
        succeeded(self.run_sql(role, "pawtrail", statements))
    }

    #[track_caller]
    pub fn refusal(&self, role: &str, statements: &str) -> String {
        let output = self.run_sql(role, "pawtrail", statements);
        assert!(!output.status.success(), "{role} may {statements}");
        String::from_utf8(output.stderr).unwrap()
    }

    /// Every row, and what is packed in the parcels.
    pub fn dump(&self) -> String {
        let packed = self.sql("owner", "SELECT string_agg(encode(records, 'hex'), '') FROM pawtrail.parcel");
        let byte = |pair| u8::from_str_radix(str::from_utf8(pair).unwrap(), 16).unwrap();
        let unpacked = zstd::decode_all(&packed.as_bytes().chunks(2).map(byte).collect::<Vec<_>>()[..]).unwrap();
        let rows = succeeded(self.program("pg_dump").args(["--data-only", &self.url("owner")]).output().unwrap());
        format!("{rows}\n{}", String::from_utf8_lossy(&unpacked))
    }

    /// Until it is dropped, every push stops short of its last step, with its calls written.
    pub fn barrier(&self) -> Running {
        self.locked("SHARE")
    }

    pub fn locked(&self, mode: &str) -> Running {
        let psql = Running(self.psql("postgres", "pawtrail", &format!("BEGIN; LOCK pawtrail.day_sum IN {mode} MODE")));
        let held =
            "SELECT count(*) FROM pg_locks JOIN pg_stat_activity USING (pid) WHERE usename = 'postgres' AND granted";
        self.wait_for(&format!("{held} AND relation = 'pawtrail.day_sum'::regclass"), "1");
        psql
    }

    pub fn wait_for_blocked(&self, pushes: usize) {
        self.wait_for("SELECT count(*) FROM pg_stat_activity WHERE wait_event_type = 'Lock'", &pushes.to_string());
    }

    #[track_caller]
    pub fn wait_for(&self, query: &str, answer: &str) {
        let started = Instant::now();
        while self.sql("postgres", query) != answer {
            assert!(started.elapsed() < Duration::from_secs(300), "{query} never gave {answer}");
            std::thread::sleep(Duration::from_millis(200));
        }
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.control("stop", "");
    }
}

/// Below those that the system hands out, so that nothing takes it while its server restarts.
fn next_port() -> u16 {
    static TAKEN: AtomicU32 = AtomicU32::new(0);
    (12_000 + (std::process::id() % 200 * 100 + TAKEN.fetch_add(1, Ordering::Relaxed)) % 20_000) as u16
}

fn is_root() -> bool {
    fs::metadata("/proc/self").unwrap().uid() == 0
}

#[track_caller]
pub fn succeeded(output: Output) -> String {
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap().trim_end().into()
}
