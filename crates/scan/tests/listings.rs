//! The cache of folder listings must never hide a change.
#![cfg(unix)]

use std::fs::{self, File};
use std::time::UNIX_EPOCH;

use pawtrail_agents::{AGENTS, Host, Platform};
use pawtrail_model::Moment;
use pawtrail_scan::{Listings, Target, discover};

#[test]
fn remembered_listings_notice_new_and_removed_files_and_survive_damage() {
    let home = tempfile::tempdir().unwrap();
    let (project, cache) =
        (|number| home.path().join(format!(".claude/projects/{number}")), home.path().join("folders.cache"));
    for folder in (0..250).map(project) {
        fs::create_dir_all(&folder).unwrap();
        fs::write(folder.join("old.jsonl"), "").unwrap();
        // So that a change shows even within one tick of the disk's clock.
        File::open(folder).unwrap().set_modified(UNIX_EPOCH).unwrap();
    }
    let host = Host::foreign(home.path().into(), Platform::Linux);
    let targets: Vec<_> = AGENTS.iter().map(|agent| Target { agent, extra_roots: Vec::new() }).collect();
    let count_files = || {
        let (listings, long_after) = (Listings::stored_in(home.path()), Moment::parse("2099-01-01T00:00:00Z").unwrap());
        let discovery = discover(&host, &targets, |_| true, &listings, long_after);
        listings.update_in(home.path(), &discovery.relisted).unwrap();
        discovery.found.len()
    };

    assert_eq!(count_files(), 250);
    let remembered = fs::read(&cache).unwrap();
    fs::write(project(1).join("new.jsonl"), "").unwrap();
    fs::create_dir(project(2).join("subagents")).unwrap();
    fs::write(project(2).join("subagents/new.jsonl"), "").unwrap();
    fs::remove_file(project(3).join("old.jsonl")).unwrap();
    assert_eq!(count_files(), 251);
    assert!(fs::read(&cache).unwrap() == remembered, "the other listings were still good");

    let name = remembered.windows(3).rposition(|bytes| bytes == b"old").unwrap();
    fs::write(&cache, [&remembered[..name], b"odd", &remembered[name + 3..]].concat()).unwrap();
    assert_eq!(count_files(), 251);
}
