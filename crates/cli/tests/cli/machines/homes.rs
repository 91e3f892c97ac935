use std::fs;

use super::{call, machine};
use crate::every_agent::fixture;
use crate::home::{CONFIG, Home};
use crate::stores::{Edit, claude};
use crate::watcher::Watcher;

fn add_home(home: &Home, path: &std::path::Path, name: &str, platform: &str) {
    home.append(
        CONFIG,
        format!("[[homes]]\npath = '{}'\nmachine = '{name}'\nplatform = '{platform}'\n", path.display()),
    );
}

#[test]
fn a_further_home_counts_under_its_name_has_history_and_travels_in_bundles() {
    let (laptop, volume) = (machine("laptop", &[("otter", 1)]), machine("ignored", &[("otter", 1), ("heron", 20)]));
    add_home(&laptop, &volume.path(""), "volume", "Linux");
    add_home(&laptop, "~".as_ref(), "itself", "linux");
    assert_eq!(laptop.tokens_by("machine"), ["laptop=1", "volume=20"]);
    assert_eq!(laptop.prompts(""), ["volume: Find the heron", "laptop: Find the otter"]);
    assert_eq!(laptop.prompts("--machine volume"), ["volume: Find the heron"]);
    assert!(laptop.text("agents claude").contains(&volume.path(".claude").display().to_string()));
    let server = machine("server", &[]);
    server.pull(&laptop, "");
    assert_eq!(server.tokens_by("machine"), ["laptop=1", "volume=20"]);

    laptop.write(CONFIG, "machine = 'laptop'\n");
    assert_eq!(laptop.tokens_by("machine"), ["laptop=1", "volume=20"]);
    add_home(&laptop, &volume.path(""), "renamed", "linux");
    assert_eq!(laptop.tokens_by("machine"), ["laptop=1", "renamed=20"]);
    assert_eq!(laptop.prompts("--machine renamed"), ["renamed: Find the heron"]);
}

#[test]
fn each_home_has_its_own_projects() {
    let (laptop, one, two) = (machine("laptop", &[]), Home::new(), Home::new());
    for (home, name, repository, count) in [(&one, "one", "shop/.git", 1), (&two, "two", "shop/src/.git", 20)] {
        fs::create_dir_all(home.path(repository)).unwrap();
        home.log(claude::LOG, &[claude::answer(name, 0, [count, 0, 0, 0]).with("cwd", r"C:\Users\ada\shop\src")]);
        add_home(&laptop, &home.path(""), name, "windows");
    }
    let server = machine("server", &[]);
    server.pull(&laptop, "");
    for home in [&laptop, &server] {
        assert_eq!(home.tokens_by("project"), [r"C:\Users\ada\shop=1", r"C:\Users\ada\shop\src=20"]);
    }
}

#[test]
fn a_home_that_is_out_of_reach_is_named_and_removes_nothing() {
    let (laptop, mac) = (machine("laptop", &[]), fixture("catpaw").0);
    let (mount, away) = (laptop.path("mount"), laptop.path("away"));
    mac.files("").iter().for_each(|(below, bytes)| laptop.write(mount.join(below), bytes));
    laptop.append(CONFIG, "agents.catpaw.enabled = true\n");
    add_home(&laptop, "~/mount/".as_ref(), "mac", "macos");
    assert_eq!(laptop.tokens(), 589);

    fs::rename(&mount, &away).unwrap();
    for _ in ["missing", "empty"] {
        let report = laptop.json("daily");
        assert_eq!(report["totals"]["totalTokens"], 589);
        assert!(report["warnings"][0].as_str().unwrap().contains("the home of mac is out of reach"));
        fs::create_dir_all(&mount).unwrap();
    }
    fs::remove_dir(&mount).unwrap();
    fs::rename(&away, &mount).unwrap();
    fs::remove_file(mount.join("Library/Application Support/catpaw-moon/catpaw-memory-1001.db")).unwrap();
    assert_eq!(laptop.tokens(), 9);
}

#[test]
fn catpaw_is_not_read_from_wsl() {
    let (wsl, windows) = (machine("wsl", &[]), fixture("catpaw").0);
    fs::rename(windows.path("Library/Application Support"), windows.place("AppData/Roaming")).unwrap();
    call(&windows, "otter", 1);
    wsl.append(CONFIG, "agents.catpaw.enabled = true\n");
    add_home(&wsl, &windows.path(""), "windows", "windows");
    assert_eq!(wsl.tokens_by("agent --platform linux"), ["claude=1"]);
    assert_eq!(wsl.tokens_by("agent --platform windows"), ["catpaw=589", "claude=1"]);
}

#[test]
fn a_further_home_is_watched() {
    let (laptop, volume) = (machine("laptop", &[("otter", 1)]), Home::new());
    add_home(&laptop, &volume.path(""), "volume", "linux");
    let watcher = Watcher::start(&laptop, "sync --watch");
    let wait = || watcher.wait_for("kept 2 new messages");
    wait();
    call(&volume, "heron", 20);
    wait();
    drop(watcher);
    fs::remove_dir_all(volume.path(".claude")).unwrap();
    assert_eq!(laptop.tokens_by("machine"), ["laptop=1", "volume=20"]);
}

#[test]
fn a_faulty_entry_names_its_cause() {
    for (entry, cause) in [
        ("path = '/a'", "missing field `machine`"),
        ("path = '/a'\nmachine = 'a,b'", "cannot be empty or hold a comma"),
        ("path = '/a'\nmachine = 'a'\nplatform = 'wsl'", "use linux, macos or windows"),
        ("path = '/a'\nmachine = 'a'\n[[homes]]\npath = '/a/'\nmachine = 'b'", "two [[homes]] have the path /a"),
    ] {
        let home = Home::new();
        home.write(CONFIG, format!("[[homes]]\n{entry}"));
        let run = home.run("daily");
        assert!(run.status == 1 && run.stderr.contains(cause), "{}", run.stderr);
    }
}
