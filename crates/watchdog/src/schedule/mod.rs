//! Installs and removes a daily run in the system's own scheduler.

mod definitions;

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::{WatchdogError, program};

const UNIT: &str = "pawtrail-watchdog";
const TIMER: &str = "pawtrail-watchdog.timer";
const LABEL: &str = "pawtrail.watchdog";

/// What to run each day.
pub struct Job {
    pub program: String,
    pub arguments: Vec<String>,
    /// A scheduler reads no shell profile, so these are written down. Task Scheduler has the user's own.
    pub variables: Vec<(String, String)>,
}

/// Each with the folder that its definition goes in.
pub enum Scheduler {
    Systemd(PathBuf),
    Launchd(PathBuf),
    TaskScheduler(PathBuf),
}

impl Scheduler {
    /// Replaces an earlier one, and returns the files that it wrote. If the scheduler refuses, none is left.
    pub fn install(&self, job: &Job) -> Result<Vec<PathBuf>, WatchdogError> {
        let files = self.files();
        let contents = match self {
            Self::Systemd(_) => vec![definitions::service(job).into_bytes(), definitions::TIMER.into()],
            Self::Launchd(_) => vec![definitions::launch_agent(job, LABEL).into_bytes()],
            Self::TaskScheduler(_) => vec![definitions::task(job)],
        };
        for (path, bytes) in files.iter().zip(contents) {
            write_private(path, &bytes).map_err(|error| WatchdogError::at(path, error))?;
        }
        self.start(&files[0]).inspect_err(|_| files.iter().for_each(|path| drop(fs::remove_file(path))))?;
        Ok(files)
    }

    /// Returns the files that it removed: none if nothing was installed.
    pub fn remove(&self) -> Result<Vec<PathBuf>, WatchdogError> {
        let files: Vec<_> = self.files().into_iter().filter(|path| path.exists()).collect();
        if let Some(first) = files.first() {
            self.stop(first)?;
        }
        files.iter().try_for_each(|path| fs::remove_file(path).map_err(|error| WatchdogError::at(path, error)))?;
        Ok(files)
    }

    fn files(&self) -> Vec<PathBuf> {
        match self {
            Self::Systemd(folder) => vec![folder.join(format!("{UNIT}.service")), folder.join(TIMER)],
            Self::Launchd(folder) => vec![folder.join(format!("{LABEL}.plist"))],
            Self::TaskScheduler(folder) => vec![folder.join(format!("{UNIT}.xml"))],
        }
    }

    fn start(&self, file: &Path) -> Result<(), WatchdogError> {
        match self {
            Self::Systemd(_) => {
                run(Command::new("systemctl").args(["--user", "daemon-reload"]))?;
                run(Command::new("systemctl").args(["--user", "enable", "--now", TIMER]))
            }
            Self::Launchd(_) => {
                // launchd keeps an earlier definition until that is unloaded. There may be none.
                let _ = self.stop(file);
                run(Command::new("launchctl").args(["load", "-w"]).arg(file))
            }
            Self::TaskScheduler(_) => {
                run(Command::new("schtasks").args(["/Create", "/F", "/TN", UNIT, "/XML"]).arg(file))
            }
        }
    }

    fn stop(&self, file: &Path) -> Result<(), WatchdogError> {
        match self {
            Self::Systemd(_) => run(Command::new("systemctl").args(["--user", "disable", "--now", TIMER])),
            Self::Launchd(_) => run(Command::new("launchctl").arg("unload").arg(file)),
            Self::TaskScheduler(_) => run(Command::new("schtasks").args(["/Delete", "/F", "/TN", UNIT])),
        }
    }
}

/// A mirror's address in it may hold a password.
fn write_private(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let folder = path.parent().unwrap_or(path);
    fs::create_dir_all(folder)?;
    let mut file = tempfile::NamedTempFile::new_in(folder)?;
    file.write_all(bytes)?;
    file.persist(path)?;
    Ok(())
}

fn run(command: &mut Command) -> Result<(), WatchdogError> {
    program::run(command, "").map(drop)
}
