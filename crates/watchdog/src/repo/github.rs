//! All that the watchdog asks of `gh`: to list issues, to open one with its own label, and to open a pull request. It
//! has no way to merge, to release or to apply another label.

use std::path::Path;
use std::process::Command;

use serde::Deserialize;

use super::git::LoopBranch;
use crate::{WatchdogError, program};

const LABEL: &str = "loop:watchdog";
/// The comma means either.
const SEARCH: &str = "label:loop:watchdog,loop:audit";
/// GitHub's search gives no more. `gh` would stop at 30.
const MOST_ISSUES: usize = 1000;

#[derive(Deserialize)]
pub struct Issue {
    pub number: u64,
    pub title: String,
}

pub struct GitHub<'a> {
    pub checkout: &'a Path,
}

impl GitHub<'_> {
    /// Open and closed.
    pub fn issues(&self) -> Result<Vec<Issue>, WatchdogError> {
        let limit = MOST_ISSUES.to_string();
        let list = ["issue", "list", "--search", SEARCH, "--state", "all", "--json", "number,title", "--limit", &limit];
        let issues: Vec<Issue> = serde_json::from_str(&self.gh(&list, "")?)
            .map_err(|error| WatchdogError(format!("`gh issue list` gave no list: {error}")))?;
        if issues.len() >= MOST_ISSUES {
            return Err(WatchdogError(format!(
                "`gh issue list` stops at {MOST_ISSUES} issues, so some may be missing"
            )));
        }
        Ok(issues)
    }

    pub fn open_issue(&self, title: &str, body: &str) -> Result<u64, WatchdogError> {
        number_in(&self.gh(&["issue", "create", "--label", LABEL, "--title", title, "--body-file", "-"], body)?)
    }

    pub fn open_pull_request(
        &self,
        head: &LoopBranch,
        base: &str,
        title: &str,
        body: &str,
    ) -> Result<u64, WatchdogError> {
        let create = ["pr", "create", "--head", head.name(), "--base", base, "--title", title, "--body-file", "-"];
        number_in(&self.gh(&create, body)?)
    }

    fn gh(&self, arguments: &[&str], input: &str) -> Result<String, WatchdogError> {
        let mut command = Command::new("gh");
        command.current_dir(self.checkout).env("GH_PROMPT_DISABLED", "1").env("GH_NO_UPDATE_NOTIFIER", "1");
        program::run(command.env_remove("GH_FORCE_TTY").env_remove("CLICOLOR_FORCE").args(arguments), input)
    }
}

fn number_in(url: &str) -> Result<u64, WatchdogError> {
    let number = url.trim().rsplit('/').next().and_then(|number| number.parse().ok());
    number.ok_or_else(|| WatchdogError(format!("`gh` gave no address of what it opened, but `{}`", url.trim())))
}
