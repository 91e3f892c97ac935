//! `watchdog --repo`. [`Repository::watch`] holds every run here to the hard stops.

use itertools::Itertools;
use serde_json::json;

use super::mirrors::{Mirrors, PAGE};
use super::repository::{ALLOWLIST, OVERLAY, PINNED, Repository};
use super::{USERS_LOG, assert_says, home_using, read};
use crate::stores::Edit;
use crate::stores::claude::{self, answer};

const LOG: &str = ".loop/log.md";
const NEW: &str = "claude-opus-99";
const BRANCH: &str = "loop/models-claude-opus-99";

#[test]
fn only_the_repositorys_allowlist_makes_an_id_known() {
    let repository = Repository::beside(&["claude-sonnet-4-6", "claude-opus-5", NEW]);
    repository
        .home
        .write("own.toml", format!("watchdog.priced = ['{NEW}']\nprices.{NEW} = {{ input = 1, output = 1 }}"));
    assert_eq!(
        repository.watch("--offline --config own.toml").ids(),
        ["models/claude-opus-5", "models/claude-opus-99"]
    );
}

#[test]
fn a_new_finding_is_filed_once_and_logged_on_its_branch() {
    let repository = Repository::beside(&[NEW]);
    repository.home.write("repo/unsaved.txt", "work in progress");
    let run = repository.watch("--offline --file");
    assert_eq!((run.status, &run.only()["action"]), (3, &json!("filed #1")), "{}", run.stderr);
    let body = repository.github().issues[0]["body"].to_string();
    assert_says(&body, &["`claude-opus-99` (6 calls, 1,000,000 tokens)", "Cost consequence", "Costs leave out"]);
    assert_says(&repository.github().searches[0], &["label:loop:watchdog,loop:audit"]);
    assert!(!repository.github().searches[0].contains("state:"));
    assert_eq!(repository.pushed(), [BRANCH]);
    assert_says(&repository.on_remote(BRANCH, LOG), &["- **Action:** filed #1", "rates: skipped", "schema: clean"]);

    // Only the log on the unmerged branch now knows of it.
    repository.github().issues.clear();
    for _ in 0..2 {
        assert_eq!(repository.watch("--offline --file").status, 0);
    }
    assert!(repository.github().issues.is_empty());
    let quiet = repository.pushed().into_iter().filter(|name| name.starts_with("loop/log-20"));
    let logs: String = quiet.map(|branch| repository.on_remote(&branch, LOG)).collect();
    assert_eq!(logs.matches("- **Note:** `models/claude-opus-99`").count(), 2);
}

#[test]
fn an_issue_beyond_the_first_thirty_is_not_filed_again() {
    let repository = Repository::beside(&[NEW]);
    (0..40).for_each(|n| repository.github().add_issue(&format!("Another [models/{NEW}-{n}]")));
    repository.github().add_issue("Retitled by hand [models/claude-opus-99]");
    let run = repository.watch("--offline --file");
    assert_eq!((run.status, &run.only()["action"]), (0, &json!("filed #41")), "{}", run.stderr);
    assert_eq!(repository.github().issues.len(), 41);
}

#[test]
fn without_file_it_only_says_what_it_would_do_and_can_still_do_it_later() {
    let (repository, mirrors) = (Repository::beside(&[NEW]), Mirrors::start().options());
    let run = repository.watch(&format!("--fix {mirrors}"));
    assert_says(run.only()["why"].as_str().unwrap(), &["would open an issue, and a pull request", BRANCH]);
    assert_eq!((run.status, repository.watch(&mirrors).status), (3, 0));
    assert_eq!((repository.pushed().len(), repository.github().issues.len()), (0, 0));
    assert_eq!(read(&repository.home, "repo/.loop/log.md").matches("loop-watchdog").count(), 2);
    assert_eq!(repository.watch("--offline --file").only()["action"], "filed #1");
}

#[test]
fn a_maintainers_no_action_stands() {
    let repository = Repository::beside(&[NEW]);
    let entry = "## 2026-12-02 loop-watchdog\n* Finding: models/claude-opus-99\n* Action: No action\n* Why: a preview";
    repository.home.write("repo/.loop/log.md", entry);
    assert_eq!(repository.watch("--offline --file").status, 0);
    assert!(repository.github().issues.is_empty());
}

#[test]
fn nothing_is_filed_if_a_log_or_the_list_cannot_be_read() {
    let breakages: [fn(&Repository); 3] = [
        |repository| repository.github().refuses = Some("IssueSearch"),
        |repository| repository.home.write("repo/.loop/log.md", b"\xff"),
        |repository| drop(repository.git("remote set-url origin ../nowhere")),
    ];
    for breakage in breakages {
        let repository = Repository::beside(&[NEW]);
        breakage(&repository);
        let run = repository.watch("--offline --file --fix");
        assert_eq!((run.status, repository.github().issues.len(), repository.pushed().len()), (1, 0, 0));
        assert_says(&run.stderr, &["nothing is filed"]);
        assert_says(&read(&repository.home, USERS_LOG), &["Not filed yet"]);
    }
}

#[test]
fn a_finding_that_could_not_be_filed_is_filed_next_time() {
    let repository = Repository::beside(&[NEW]);
    repository.github().refuses = Some("IssueCreate");
    assert_eq!(repository.watch("--offline --file").status, 1);
    repository.github().refuses = None;
    assert_eq!(repository.watch("--offline --file").only()["action"], "filed #1");
}

#[test]
fn nothing_private_is_filed_or_committed() {
    let arn = "arn:aws:bedrock:us-east-1:123456789012:application-inference-profile/secret";
    let repository = Repository::beside(&[arn, "claude-opus-4-6-secret-ft", "secret-deployment"]);
    let call = answer("z", 9, [1, 0, 0, 1]).with("message.usage./home/ada/secret", 5).with("version", "3.0-secret");
    repository.home.log(claude::LOG, &[claude::user("u", 8, "a secret prompt"), call]);
    let mirrors = Mirrors::start().options().replace(PAGE, &format!("{PAGE}?token=secret"));
    let run = repository.watch(&format!("--file --fix {mirrors}"));
    assert_eq!((run.status, repository.github().issues.len()), (3, 4), "{}", run.stderr);
    assert_says(&run.json.to_string(), &[arn]);
    let filed = repository.github().issues.iter().join("");
    let shared = filed + &repository.git("--git-dir ../remote log --all --patch --decorate --format=%D%B");
    for private in ["secret", "123456789012", "shop", "/home", repository.home.path("").to_str().unwrap()] {
        assert!(!shared.contains(private), "{private} in {shared}");
    }
    assert_says(&shared, &["masked-", "may be private", "needs a person to change the reader"]);
}

#[test]
fn a_fetched_rate_is_added_with_its_url_and_a_case_that_pins_it() {
    let (repository, mirrors) = (Repository::beside(&[NEW]), Mirrors::start());
    let run = repository.watch(&format!("--file --fix {}", mirrors.options()));
    assert_eq!(run.only()["action"], "PR #101", "{}", run.stderr);
    let source = format!("source = \"{}{PAGE}\"", mirrors.origin);
    let file = |path| repository.on_remote(BRANCH, path);
    assert_says(&file(OVERLAY), &["[[addition]]", "id = \"claude-opus-99\"", &source, "cache_write_1h = 14.0"]);
    assert_says(&file(PINNED), &["[[case]]", "input = 7.0\noutput = 35.0", &source]);
    assert_says(&file(ALLOWLIST), &["priced = [\n  \"claude-opus-99\",\n"]);
    assert_says(&file(LOG), &["- **Action:** PR #101"]);
    let github = repository.github();
    assert_says(&github.issues[0]["body"].to_string(), &["Acceptance criteria", "- [ ]"]);
    assert_eq!(["headRefName", "baseRefName"].map(|key| &github.pull_requests[0][key]), [BRANCH, "main"]);
}

#[test]
fn an_id_is_listed_as_priced_only_if_this_run_fetched_its_rate() {
    let repository = Repository::beside(&["claude-opus-5", "claude-opus-5-20990101", "opusplan"]);
    let run = repository.watch(&format!("--file --fix {}", Mirrors::start().options()));
    assert_eq!(repository.github().pull_requests.len(), 3, "{}", run.stderr);
    for (id, list) in [("claude-opus-5", "priced"), ("claude-opus-5-20990101", "priced"), ("opusplan", "Unpriced")] {
        let branch = format!("loop/models-{id}");
        assert_says(&repository.on_remote(&branch, ALLOWLIST), &[&format!("{list} = [\n  \"{id}\",")]);
        assert_eq!(repository.on_remote(&branch, OVERLAY), "# Rates\n");
    }
}

#[test]
fn what_a_machine_cannot_check_is_only_filed_with_why() {
    let (mirrors, changed) = (Mirrors::start().options(), Mirrors::start());
    changed.edit(PAGE, "$25 /", "$26 /");
    for (models, options, why) in [
        (&[NEW][..], "--offline", "fetched no rate"),
        (&["claude-opus-5"], "--offline", "fetched no rate"),
        (&["claude-opus-98"], &mirrors, "fetched no rate"),
        (&["claude-opus-5.0"], &mirrors, "fetched no rate"),
        (&["claude-opus-5-20990202"], &mirrors, "not those that it is billed at"),
        (&[NEW, "claude-opus-99-thinking"], &mirrors, "would change how other ids resolve"),
        (&[], &changed.options(), "which rate is right"),
    ] {
        let repository = Repository::beside(models);
        repository.watch(&format!("--file --fix {options}"));
        assert_says(&repository.github().issues[0]["body"].to_string(), &["Why it stopped", why]);
        assert!(repository.github().pull_requests.is_empty());
        for branch in repository.pushed() {
            assert_eq!(repository.git(&format!("diff --name-only main origin/{branch}")).trim(), LOG);
        }
    }
}

#[test]
fn a_rate_that_changes_again_is_filed_again() {
    let (repository, mirrors) = (Repository::beside(&[]), Mirrors::start());
    for (old, new, action) in [("$25", "$26", "filed #1"), ("$26", "$26", "filed #1"), ("$26", "$27", "filed #2")] {
        mirrors.edit(PAGE, old, new);
        assert_eq!(repository.watch(&format!("--file {}", mirrors.options())).only()["action"], action);
    }
    assert_says(&repository.github().issues[1]["body"].to_string(), &["evidence has changed"]);
}

#[test]
fn the_default_branch_is_left_alone_whatever_its_name() {
    for default_branch in ["master", "trunk"] {
        let repository = Repository::new(home_using(&[NEW]), default_branch);
        repository.git("config remote.origin.push +refs/heads/*:refs/heads/*");
        repository.git("commit --allow-empty --message Unpushed");
        repository.watch(&format!("--file --fix {}", Mirrors::start().options()));
        assert_eq!(repository.github().pull_requests[0]["baseRefName"], default_branch);
        assert!(!repository.git(&format!("log origin/{BRANCH}")).contains("Unpushed"));
    }
    let run = Repository::new(home_using(&[NEW]), BRANCH).watch("--offline --file");
    assert_eq!(run.status, 1);
    assert_says(&run.stderr, &["is the default branch"]);
}

#[test]
fn filing_needs_a_repository() {
    let home = home_using(&[]);
    assert_eq!(["--file", "--fix"].map(|flag| home.run(&format!("watchdog --offline {flag}")).status), [2, 2]);
}
