use std::fs;

use serde_json::json;

use super::{call, machine};
use crate::home::{CONFIG, DATA, Home};
use crate::stores::{Edit, claude};

#[test]
fn text_travels_only_on_request_and_is_found_by_its_machine() {
    let (laptop, server) = (machine("laptop", &[("otter", 1)]), machine("server", &[("otter", 1), ("heron", 20)]));
    server.text("sync");
    laptop.pull(&server, "");
    assert!(!laptop.path(DATA).join("history.db").exists());
    assert_eq!(laptop.pull(&server, "--conversations")["newMessages"], 4);
    assert_eq!(laptop.pull(&server, "--conversations")["newMessages"], 0);
    assert_eq!(laptop.prompts(""), ["server: Find the heron", "laptop: Find the otter"]);
    assert_eq!(laptop.prompts("--machine server"), ["server: Find the heron"]);
    assert_eq!(laptop.json("search heron --machine server")["hits"][0]["machine"], "server");
    assert_eq!(laptop.json("search heron --machine laptop")["hits"], json!([]));
    assert_eq!(laptop.json("search heron --machine srever")["warnings"], json!(["there is no machine `srever`"]));
    assert!(laptop.text("show heron").contains("claude · shop · on server"));
    assert!(laptop.run("resume heron").stderr.contains("on the machine server"));
    assert_eq!(laptop.json("resume otter")["elsewhere"], json!(null));

    server.pull(&laptop, "--conversations");
    assert_eq!(server.prompts(""), laptop.prompts(""));
}

#[test]
fn a_backup_with_conversations_restores_the_whole_history() {
    let (home, empty) = (Home::fixture(), Home::new());
    empty.import(&home.bundle("--conversations --show-secrets"));
    for question in ["export --show-secrets", "files --json", "tools --json", "session --json"] {
        assert_eq!(empty.text(question), home.text(question), "{question}");
    }
    assert!(home.text("export").contains(r#""role":"tool_result""#));
}

#[test]
fn secrets_are_masked_unless_they_are_asked_for() {
    let secret = format!("ghp_{}", "a1B2".repeat(9));
    let server = machine("server", &[]).with_log(claude::LOG, &[claude::user("a", 0, format!("Use {secret}"))]);
    for (options, expected) in [("", "[secret]"), ("--show-secrets", &secret)] {
        let laptop = machine("laptop", &[]);
        laptop.pull(&server, &format!("--conversations {options}"));
        assert_eq!(laptop.prompts("--show-secrets"), [format!("server: Use {expected}")]);
    }
}

#[test]
fn forgotten_text_leaves_the_other_machine_and_does_not_come_back() {
    let (laptop, server) = (machine("laptop", &[]), machine("server", &[("otter", 1), ("heron", 20)]));
    let old = server.bundle("--conversations");
    laptop.import(&old);
    server.text("forget --session heron --yes");
    assert_eq!(laptop.pull(&server, "")["removedMessages"], 2);
    for home in [&laptop, &server] {
        home.import(&old);
        assert_eq!(home.prompts(""), ["server: Find the otter"]);
    }

    // A backup of usage alone keeps the logs from bringing it back too.
    let backup = server.bundle("");
    fs::remove_dir_all(server.path(DATA)).unwrap();
    server.import(&backup);
    assert_eq!(server.prompts(""), ["server: Find the otter"]);

    call(&laptop, "stoat", 300);
    assert_eq!(laptop.json("forget --machine server --yes")["messages"], 2);
    assert_eq!((laptop.prompts(""), laptop.tokens()), (vec!["laptop: Find the stoat".into()], 321));
}

#[test]
fn the_receivers_history_settings_hold() {
    let server = machine("server", &[("otter", 1)]);
    let (off, picky) = (machine("off", &[]), machine("picky", &[]));
    off.append(CONFIG, "history.enabled = false");
    assert!(off.pull(&server, "--conversations")["warnings"][0].as_str().unwrap().contains("history is off"));
    assert!(off.tokens() == 1 && !off.path(DATA).join("history.db").exists());
    picky.append(CONFIG, "history.exclude = ['shop']");
    assert_eq!(picky.pull(&server, "--conversations")["newMessages"], 0);
}

#[test]
fn the_latest_title_stands_in_any_order() {
    let (laptop, server) = (machine("laptop", &[]), machine("server", &[]));
    server.log(claude::LOG, &[claude::user("a", 0, "Hello"), claude::answer("a", 1, [1, 0, 0, 0])]);
    let bundles = ["First", "Second"].map(|title| {
        server.log(claude::LOG, &[json!({ "type": "custom-title", "sessionId": "one", "customTitle": title })]);
        server.bundle("--conversations")
    });
    for home in [&laptop, &server] {
        [0, 1, 0].iter().for_each(|place| _ = home.import(&bundles[*place]));
        assert_eq!(home.json("show one")["title"], "Second");
    }
}

#[test]
fn a_backup_keeps_a_forks_title_and_it_goes_with_the_prompt_that_it_came_from() {
    let (home, empty) = (machine("laptop", &[("otter", 1)]), Home::new());
    let fork = [
        claude::user("ask-otter", 5, "Find the otter"),
        claude::user("b", 6, "Now"),
        claude::answer("b", 7, [2, 0, 0, 0]),
    ];
    home.log(".claude/projects/-home-ada-shop/zfork.jsonl", &fork.map(|line| line.with("sessionId", "zfork")));
    let backup = home.bundle("--conversations --show-secrets");
    empty.import(&backup);
    assert_eq!([&home, &empty].map(|home| home.json("show zfork")["title"].take()), ["Find the otter"; 2]);
    empty.text("forget --session otter --yes");
    empty.import(&backup);
    assert!(!empty.text("session --json").contains("Find the otter"));
}

#[test]
fn forgetting_before_the_first_copy_announces_it_and_holds_here_and_elsewhere() {
    let (laptop, server) = (machine("laptop", &[("otter", 1)]), machine("server", &[("otter", 1)]));
    assert!(!server.run("forget --yes").stderr.contains("From now on"));
    let run = server.run("forget --project shop --yes");
    assert!(run.stderr.contains("From now on") && run.stdout.contains("Removed 2 messages"), "{}", run.stdout);
    laptop.pull(&server, "");
    assert_eq!([&laptop, &server].map(|home| home.prompts("").len()), [0, 0]);

    let off = machine("off", &[("otter", 1)]);
    off.append(CONFIG, "history.enabled = false");
    assert!(off.run("forget --project shop --yes").stderr.contains("History is off"));
    assert!(!off.path(DATA).join("history.db").exists());
}
