//! The watcher sees a source that is new, under a root that was missing.

use std::fs;
use std::sync::mpsc;
use std::time::Duration;

use pawtrail_agents::{AGENTS, Host, Platform};
use pawtrail_scan::{Target, Watch};

#[test]
fn a_new_edition_and_then_a_new_account_each_wake_it() {
    let home = tempfile::tempdir().unwrap();
    let root = home.path().join("Library/Application Support/catpaw-moon");
    let target = Target { agent: AGENTS.iter().find(|agent| agent.id == "catpaw").unwrap(), extra_roots: Vec::new() };
    let mut watch = Watch::new(vec![(Host::foreign(home.path().into(), Platform::Macos), vec![target])]).unwrap();
    let (sender, changes) = mpsc::channel();
    std::thread::spawn(move || while watch.next_change(None).is_ok() && sender.send(()).is_ok() {});
    let woke = || changes.recv_timeout(Duration::from_secs(60)).is_ok();

    fs::create_dir_all(&root).unwrap();
    assert!(woke());
    fs::write(root.join("catpaw-memory-1.db"), "").unwrap();
    assert!(woke());
}
