//! All that the watchdog asks of git. It can read, and it can add commits to a [`LoopBranch`]. It has no way to merge,
//! to tag, to force a push or to name another branch.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::process::Command;

use jiff::civil::Date;
use tempfile::TempDir;

use crate::{Finding, WatchdogError, program};

/// Its name starts with `loop/`, so it is neither `main` nor `master`.
#[derive(Clone, Debug)]
pub struct LoopBranch(String);

impl LoopBranch {
    pub fn of_finding(finding: &Finding) -> Self {
        Self(format!("loop/{}", finding.id.replace('/', "-")))
    }

    pub fn of_quiet_run(today: Date) -> Self {
        Self(format!("loop/log-{today}"))
    }

    pub fn name(&self) -> &str {
        &self.0
    }
}

/// A checkout, and the branches of its `origin` as just fetched.
pub struct Repository {
    top: PathBuf,
    default_branch: String,
    commits: BTreeMap<String, String>,
}

fn git(folder: &Path, arguments: &[&str]) -> Result<String, WatchdogError> {
    let mut command = Command::new("git");
    // Set inside a hook, these would point every command at the user's checkout.
    for variable in ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"] {
        command.env_remove(variable);
    }
    program::run(command.current_dir(folder).env("GIT_TERMINAL_PROMPT", "0").args(arguments), "")
}

pub fn top_of(folder: &Path) -> Result<PathBuf, WatchdogError> {
    let top = git(folder, &["rev-parse", "--show-toplevel"]).map_err(|error| WatchdogError::at(folder, error))?;
    Ok(top.trim_end_matches(['\r', '\n']).into())
}

impl Repository {
    pub fn fetch(top: &Path) -> Result<Self, WatchdogError> {
        let listing = git(top, &["ls-remote", "--symref", "origin", "HEAD", "refs/heads/*"])?;
        git(top, &["fetch", "--quiet", "--no-tags", "origin", "+refs/heads/*:refs/remotes/origin/*"])?;
        let pairs = || listing.lines().filter_map(|line| line.split_once('\t'));
        let branch = |(commit, name): (&str, &str)| Some((name.strip_prefix("refs/heads/")?.into(), commit.into()));
        let commits: BTreeMap<String, String> = pairs().filter_map(branch).collect();
        let default_branch = pairs().find_map(|(target, _)| target.strip_prefix("ref: refs/heads/"));
        let default_branch = default_branch.filter(|name| commits.contains_key(*name));
        let default_branch = default_branch.ok_or_else(|| WatchdogError("`origin` has no default branch".into()))?;
        Ok(Self { top: top.into(), default_branch: default_branch.into(), commits })
    }

    pub fn default_branch(&self) -> &str {
        &self.default_branch
    }

    /// Each version of a file on the default branch and on the branches that it lacks, here and on `origin`.
    pub fn versions_of(&self, file: &str) -> Result<Vec<String>, WatchdogError> {
        let base = self.commits[&self.default_branch].as_str();
        let arguments = ["for-each-ref", "--format=%(objectname)", "--no-merged", base, "refs/heads", "refs/remotes"];
        let unmerged = git(&self.top, &arguments)?;
        let mut blobs = BTreeSet::new();
        for commit in unmerged.lines().chain([base]) {
            let listed = git(&self.top, &["ls-tree", commit, "--", file])?;
            blobs.extend(listed.split_whitespace().nth(2).map(str::to_owned));
        }
        blobs.iter().map(|blob| git(&self.top, &["cat-file", "blob", blob])).collect()
    }

    /// Starts from the branch if `origin` has it, and else from the default one.
    pub fn worktree(&self, branch: LoopBranch) -> Result<Worktree<'_>, WatchdogError> {
        if branch.0 == self.default_branch {
            return Err(WatchdogError(format!(
                "`{}` is the default branch, which the watchdog leaves alone",
                branch.0
            )));
        }
        let start = self.commits.get(&branch.0).unwrap_or(&self.commits[&self.default_branch]);
        let folder = tempfile::tempdir().map_err(|error| WatchdogError::at(std::env::temp_dir(), error))?;
        git(&self.top, &["worktree", "add", "--quiet", "--detach", &folder.path().to_string_lossy(), start])?;
        Ok(Worktree { repository: self, branch, folder })
    }
}

/// A temporary checkout with no branch of its own, so that a commit moves none of the user's.
pub struct Worktree<'a> {
    repository: &'a Repository,
    branch: LoopBranch,
    folder: TempDir,
}

impl Worktree<'_> {
    pub fn path(&self) -> &Path {
        self.folder.path()
    }

    pub fn branch(&self) -> &LoopBranch {
        &self.branch
    }

    pub fn commit_and_push(&self, files: &[&str], message: &str) -> Result<(), WatchdogError> {
        git(self.path(), &[&["add", "--force", "--"], files].concat())?;
        git(self.path(), &["commit", "--quiet", "--message", message])?;
        let target = format!("HEAD:refs/heads/{}", self.branch.0);
        git(self.path(), &["push", "--quiet", "--no-follow-tags", "--recurse-submodules=no", "origin", &target])
            .map(drop)
    }
}

impl Drop for Worktree<'_> {
    fn drop(&mut self) {
        // The folder goes either way, and git forgets a missing worktree by itself.
        let _ = git(&self.repository.top, &["worktree", "remove", "--force", &self.path().to_string_lossy()]);
    }
}
