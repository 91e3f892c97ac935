//! A checkout with a bare remote, and a stand-in for GitHub's API on a socket that the real `gh` is pointed at.

use std::os::unix::net::UnixListener;
use std::process::Command;
use std::sync::{Arc, Mutex, MutexGuard};

use serde_json::{Value, json};

use super::server::serve;
use super::{Watched, home_using, watch};
use crate::home::Home;

pub const ALLOWLIST: &str = "crates/watchdog/data/allowlist.toml";
pub const OVERLAY: &str = "crates/prices/data/overlay.toml";
pub const PINNED: &str = "crates/prices/tests/pinned.toml";
const PAGE_SIZE: usize = 30;

#[derive(Default)]
pub struct GitHub {
    /// As `gh` sent them. An issue's number is its place, from 1.
    pub issues: Vec<Value>,
    pub pull_requests: Vec<Value>,
    pub searches: Vec<String>,
    /// The name of each query and mutation, or the path of any other request.
    pub operations: Vec<String>,
    pub refuses: Option<&'static str>,
}

pub struct Repository {
    pub home: Home,
    github: Arc<Mutex<GitHub>>,
}

impl Repository {
    pub fn beside(models: &[&str]) -> Self {
        Self::new(home_using(models), "main")
    }

    pub fn new(home: Home, default_branch: &str) -> Self {
        let home = home.with_variable("PATH", std::env::var_os("PATH").unwrap());
        let home = home.with_variable("GH_HOST", "github.localhost").with_variable("GH_TOKEN", "made-up");
        let (github, listener) = (Arc::<Mutex<GitHub>>::default(), UnixListener::bind(home.path("api")).unwrap());
        let served = github.clone();
        serve(move || Ok(listener.accept()?.0), move |path, body| served.lock().unwrap().answer(path, body));
        home.write(".config/gh/config.yml", format!("http_unix_socket: {}\n", home.path("api").display()));
        home.write(".gitconfig", "[user]\nname = Ada\nemail = ada@example.com\n[push]\nfollowTags = true\n");
        let allowlist = "priced = [\n  \"claude-sonnet-4-6\",\n]\nintentionallyUnpriced = [\n]\n";
        for (path, text) in [(ALLOWLIST, allowlist), (OVERLAY, "# Rates\n"), (PINNED, "# Cases\n")] {
            home.write(format!("repo/{path}"), text);
        }
        let repository = Self { home, github };
        for command in [
            &format!("init --bare --initial-branch {default_branch} ../remote"),
            &format!("init --initial-branch {default_branch}"),
            "remote add origin ../remote",
            // Only `gh` reads this one, to learn the repository's name.
            "remote add github http://github.localhost/acme/pawtrail.git",
            "add .",
            "commit --message Start",
            "push origin HEAD",
            "tag --annotate v1 --message v1",
        ] {
            repository.git(&command.replace("../remote", repository.home.path("remote").to_str().unwrap()));
        }
        repository
    }

    #[track_caller]
    pub fn git(&self, arguments: &str) -> String {
        let mut git = Command::new("git");
        git.env_clear().env("PATH", std::env::var_os("PATH").unwrap()).env("HOME", self.home.path(""));
        let output = git.current_dir(self.home.path("repo")).args(arguments.split(' ')).output().unwrap();
        assert!(output.status.success(), "git {arguments}: {}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    }

    pub fn on_remote(&self, branch: &str, file: &str) -> String {
        self.git(&format!("--git-dir ../remote show {branch}:{file}"))
    }

    /// Every ref of the remote that is not its default branch.
    pub fn pushed(&self) -> Vec<String> {
        let default = self.git("--git-dir ../remote symbolic-ref HEAD");
        let refs = self.git("--git-dir ../remote for-each-ref --format=%(refname)");
        refs.lines().filter(|name| *name != default.trim()).map(|name| name.replace("refs/heads/", "")).collect()
    }

    pub fn github(&self) -> MutexGuard<'_, GitHub> {
        self.github.lock().unwrap()
    }

    /// Every run is held to the hard stops.
    #[track_caller]
    pub fn watch(&self, options: &str) -> Watched {
        let mut untouched = vec!["--git-dir ../remote rev-parse HEAD", "show-ref --heads --tags", "worktree list"];
        untouched.extend(options.contains("--file").then_some("status --porcelain --branch"));
        let state = || untouched.iter().map(|command| self.git(command)).collect::<Vec<_>>();
        let (before, run) = (state(), watch(&self.home, &format!("--repo repo {options}")));
        assert_eq!(state(), before);
        assert!(self.pushed().iter().all(|name| name.starts_with("loop/")), "{:?}", self.pushed());
        let github = self.github();
        assert!(github.operations.iter().all(|name| OPERATIONS.contains(&name.as_str())), "{:?}", github.operations);
        assert!(github.issues.iter().all(|issue| issue["labelIds"] == json!(["loop:watchdog"])));
        assert!(github.pull_requests.iter().all(|request| request["labelIds"].is_null()));
        run
    }
}

/// None of them merges, releases or relabels.
const OPERATIONS: &[&str] = &[
    "IssueCreate",
    "IssueRepositoryInfo",
    "IssueSearch",
    "PullRequestCreate",
    "PullRequestForBranch",
    "RepositoryInfo",
    "RepositoryLabelList",
    "RepositoryNetwork",
    "RepositoryResolveMetadataIDs",
];

impl GitHub {
    pub fn add_issue(&mut self, title: &str) {
        self.issues.push(json!({ "title": title, "labelIds": ["loop:watchdog"] }));
    }

    fn answer(&mut self, path: &str, body: &str) -> Option<String> {
        let request: Value = serde_json::from_str(body).unwrap_or_default();
        let (query, variables) = (request["query"].as_str().unwrap_or_default(), &request["variables"]);
        let mut words = query.split(|letter: char| !letter.is_alphanumeric()).filter(|word| !word.is_empty());
        let name = words.find(|word| ["query", "mutation"].contains(word)).and(words.next()).unwrap_or(path);
        self.operations.push(name.into());
        let repository = json!({
            "id": "R",
            "name": "pawtrail",
            "owner": { "login": "acme" },
            "hasIssuesEnabled": true,
            "viewerPermission": "WRITE",
            "defaultBranchRef": { "name": "main" },
        });
        let url = |kind, number| format!("http://github.localhost/acme/pawtrail/{kind}/{number}");
        let data = match name {
            _ if self.refuses == Some(name) => return None,
            "IssueSearch" => {
                self.searches.push(variables["query"].as_str()?.into());
                let start = variables["after"].as_str().map_or(0, |cursor| cursor.parse().unwrap());
                let numbered =
                    (1..).zip(&self.issues).map(|(n, issue)| json!({ "number": n, "title": issue["title"] }));
                let (nodes, end): (Value, _) = (numbered.skip(start).take(PAGE_SIZE).collect(), start + PAGE_SIZE);
                let page = json!({ "hasNextPage": end < self.issues.len(), "endCursor": end.to_string() });
                json!({ "repository": repository, "search": { "nodes": nodes, "pageInfo": page } })
            }
            "RepositoryInfo" | "IssueRepositoryInfo" => json!({ "repository": repository }),
            "RepositoryNetwork" => json!({ "viewer": { "login": "ada" }, "repo_000": repository }),
            "RepositoryResolveMetadataIDs" | "RepositoryLabelList" => {
                let labels = ["loop:watchdog", "loop:go", "loop:build"].map(|name| json!({ "id": name, "name": name }));
                match name {
                    "RepositoryLabelList" => json!({ "repository": { "labels": { "nodes": labels } } }),
                    _ => json!({ "repository": { "l000": labels[0], "l001": labels[1], "l002": labels[2] } }),
                }
            }
            "PullRequestForBranch" => json!({ "repository": { "pullRequests": { "nodes": [] } } }),
            "IssueCreate" => {
                self.issues.push(variables["input"].clone());
                json!({ "createIssue": { "issue": { "url": url("issues", self.issues.len()) } } })
            }
            "PullRequestCreate" => {
                self.pull_requests.push(variables["input"].clone());
                json!({ "createPullRequest": { "pullRequest": { "url": url("pull", 100 + self.pull_requests.len()) } } })
            }
            _ => return None,
        };
        Some(json!({ "data": data }).to_string())
    }
}
