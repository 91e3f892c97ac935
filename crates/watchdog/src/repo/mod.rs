//! A maintainer's run: its memory is a repository's logs and issues, and it files what is new.

mod git;
mod github;
mod issue;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use jiff::civil::Date;

use self::git::{LoopBranch, Repository, Worktree};
use self::github::{GitHub, Issue};
use crate::log::{self, Audience, Memory, NOT_FILED_YET, Standing};
use crate::repair::{Repair, Workshop};
use crate::{Action, Allowlist, Checked, Finding, Outcome, Verdict, WatchdogError, allowlist};

const LOG: &str = ".loop/log.md";

/// What to do in a repository.
#[derive(Clone, Debug)]
pub struct Filing {
    pub repo: PathBuf,
    /// Without it, nothing is filed, committed or pushed.
    pub file: bool,
    pub fix: bool,
}

pub struct Checkout<'a> {
    filing: &'a Filing,
    top: PathBuf,
    pub allowlist: Allowlist,
}

/// Filing needs one of these, and there is one only if every log and the list of issues were read.
struct Informed<'a> {
    repository: Repository,
    github: GitHub<'a>,
    issues: Vec<Issue>,
}

impl<'a> Checkout<'a> {
    pub fn open(filing: &'a Filing) -> Result<Self, WatchdogError> {
        let top = git::top_of(&filing.repo)?;
        let path = top.join(allowlist::PATH);
        let allowlist = match path.exists() {
            true => toml::from_str(&log::read(&path)?).map_err(|error| WatchdogError::at(&path, error))?,
            false => Allowlist::embedded().clone(),
        };
        Ok(Self { filing, top, allowlist })
    }

    fn inform(&self, memory: &mut Memory) -> Result<Informed<'_>, WatchdogError> {
        memory.learn(&log::read(&self.top.join(LOG))?);
        let repository = Repository::fetch(&self.top)?;
        repository.versions_of(LOG)?.iter().for_each(|log| memory.learn(log));
        let github = GitHub { checkout: &self.top };
        Ok(Informed { issues: github.issues()?, repository, github })
    }

    /// A run that cannot log in the repository logs in `spare_log`.
    pub fn settle(&self, checks: Vec<Checked>, workshop: &Workshop, today: Date, spare_log: &Path) -> Outcome {
        let (mut memory, mut errors) = (Memory::default(), Vec::new());
        let informed = self.inform(&mut memory).map_err(|error| errors.push(format!("nothing is filed: {error}"))).ok();
        let (mut verdicts, mut worktrees) = (BTreeMap::new(), Vec::new());
        for finding in checks.iter().flat_map(|checked| &checked.findings) {
            let standing = memory.standing(finding);
            let mut verdict = standing.verdict();
            if let Standing::Open { was, .. } = &standing {
                let mark = issue::mark(finding, was.is_some());
                let repair = if self.filing.fix { workshop.repair(finding) } else { Err("--fix was not given") };
                let filed = informed.iter().flat_map(|it| &it.issues).find(|it| issue::is_marked(&it.title, &mark));
                let change = standing.change(finding);
                let put_off =
                    |why: &str| Verdict { why: format!("{NOT_FILED_YET}: {why}. {change}"), ..verdict.clone() };
                verdict = match (&informed, filed) {
                    (None, _) => put_off("the log or the list of issues could not be read"),
                    (_, Some(Issue { number, .. })) => {
                        let action = Action::Filed(*number);
                        Verdict { is_new: false, action, why: format!("Known: {action}.") }
                    }
                    _ if !self.filing.file => put_off(&plan(finding, &repair)),
                    (Some(informed), None) => {
                        let draft = Draft { finding, mark: &mark, change: &change, repair: &repair };
                        informed.file(&draft, &mut worktrees, &mut errors).unwrap_or_else(|error| {
                            errors.push(format!("{} is not filed: {error}", finding.id));
                            put_off("git or gh failed")
                        })
                    }
                };
            }
            verdicts.insert(finding.id.clone(), verdict);
        }

        let entry = log::entry(today, &checks, &verdicts, Audience::Anyone);
        let in_file = |path: &Path| log::append(path, &entry).map(|()| path.display().to_string());
        let logged = match &informed {
            _ if !self.filing.file => in_file(&self.top.join(LOG)),
            Some(informed) => informed.commit_log(worktrees, &entry, today),
            None => in_file(spare_log),
        };
        let logged = logged.or_else(|error| {
            errors.push(format!("the repository's log is not written: {error}"));
            in_file(spare_log)
        });
        let log = logged.map_err(|error| errors.push(error.to_string())).ok();
        // Without --file nothing was to be filed, so a list that cannot be read is only a warning.
        let has_failed = log.is_none() || (self.filing.file && !errors.is_empty());
        Outcome { checks, verdicts, log, errors, has_failed }
    }
}

/// What `--file` would do.
fn plan(finding: &Finding, repair: &Result<Repair, &str>) -> String {
    let branch = LoopBranch::of_finding(finding);
    match repair {
        Ok(repair) => {
            format!("--file would open an issue, and a pull request from `{}`: {}", branch.name(), repair.title())
        }
        Err(why) => format!("--file would open an issue, log it on `{}`, and stop there: {why}", branch.name()),
    }
}

struct Draft<'a> {
    finding: &'a Finding,
    mark: &'a str,
    change: &'a str,
    repair: &'a Result<Repair<'a>, &'a str>,
}

impl Informed<'_> {
    /// Once the issue is open, a repair that fails is only an error beside the verdict.
    fn file<'a>(
        &'a self,
        Draft { finding, mark, change, repair }: &Draft,
        worktrees: &mut Vec<Worktree<'a>>,
        errors: &mut Vec<String>,
    ) -> Result<Verdict, WatchdogError> {
        let worktree = self.repository.worktree(LoopBranch::of_finding(finding))?;
        let issue = self.github.open_issue(&issue::title(finding, mark), &issue::body(finding, change, repair))?;
        let (action, why) = match repair.as_ref().map(|repair| (repair, self.propose(repair, &worktree, issue))) {
            Ok((repair, Ok(number))) => {
                (Action::PullRequest(number), format!("{}, to close #{issue}.", repair.title()))
            }
            Ok((_, Err(error))) => {
                errors.push(format!("#{issue} has no pull request: {error}"));
                (Action::Filed(issue), "Its pull request could not be made.".into())
            }
            Err(why) => (Action::Filed(issue), format!("It is new, and was not repaired: {why}.")),
        };
        worktrees.push(worktree);
        Ok(Verdict { is_new: true, action, why: format!("{why} {change}") })
    }

    fn propose(&self, repair: &Repair, worktree: &Worktree, issue: u64) -> Result<u64, WatchdogError> {
        let (title, criteria) = (repair.title(), repair.acceptance_criteria().join("\n"));
        worktree.commit_and_push(&repair.apply(worktree.path())?, &format!("{title}\n\n{criteria}"))?;
        let body = format!("Closes #{issue}, which has the evidence.\n\n{criteria}\n");
        self.github.open_pull_request(worktree.branch(), self.repository.default_branch(), &title, &body)
    }

    /// Every branch of a run gets the same lines, which git merges without a conflict.
    fn commit_log<'a>(
        &'a self,
        mut worktrees: Vec<Worktree<'a>>,
        entry: &str,
        today: Date,
    ) -> Result<String, WatchdogError> {
        if worktrees.is_empty() {
            worktrees.push(self.repository.worktree(LoopBranch::of_quiet_run(today))?);
        }
        for worktree in &worktrees {
            log::append(&worktree.path().join(LOG), entry)?;
            worktree.commit_and_push(&[LOG], &format!("Log the watchdog's run of {today}"))?;
        }
        let branches: Vec<_> = worktrees.iter().map(|worktree| worktree.branch().name()).collect();
        Ok(format!("{LOG} on {}", branches.join(", ")))
    }
}
