use serde_json::{Value, json};

use super::{dashboard, two_agents};
use crate::home::{CONFIG, Home};
use crate::stores::{Edit, claude};

fn saying(id: &str, minute: i64, block: Value) -> Value {
    claude::answer(id, minute, [0, 0, 0, 1000]).with("message.content", json!([block]))
}

fn running(id: &str, minute: i64, command: &str, output: &str) -> [Value; 2] {
    [
        saying(id, minute, json!({ "type": "tool_use", "id": id, "name": "Bash", "input": { "command": command } })),
        claude::user(
            &format!("{id}-result"),
            minute,
            json!([{ "tool_use_id": id, "type": "tool_result", "content": output }]),
        ),
    ]
}

#[test]
fn search_finds_as_you_type_and_opens_at_the_match() {
    let home = two_agents();
    let output = format!("{}the quokka failed\n{}", "before\n".repeat(200), "after\n".repeat(200));
    home.log(claude::LOG, &running("t1", 1442, "make test", &output));
    let terminal = dashboard(&home);
    terminal.press("/ quok");
    terminal.shows(&["Bash:", "quokka failed"]);
    terminal.press("x");
    terminal.shows(&["Nothing found"]);
    terminal.press("BSpace Enter");
    terminal.shows(&["┆ the quokka failed"]);
}

#[test]
fn a_long_session_pages_unfolds_and_follows_its_end() {
    let home = Home::new();
    let turn = |number: i64| {
        let prompt = claude::user(&format!("p{number}"), number, format!("Request {number}."));
        [prompt].into_iter().chain(running(&format!("t{number}"), number, "ls", &format!("Listing {number}.")))
    };
    home.log(claude::LOG, &(1..=1000).flat_map(turn).collect::<Vec<_>>());
    let terminal = dashboard(&home);
    terminal.press("3 Enter");
    assert!(!terminal.shows(&["▸ Bash ls"]).contains("Listing"));
    terminal.click("▸ Bash");
    assert!(!terminal.shows(&["Listing 1."]).contains("Listing 2."));
    terminal.press("-N 499 n");
    terminal.press("Enter");
    terminal.shows(&["turn 500 of 1,000"]);
    terminal.shows(&["Listing 501."]);
    terminal.press("G");
    terminal.shows(&["Listing 1000."]);
    home.log(claude::LOG, &turn(1001).collect::<Vec<_>>());
    terminal.shows(&["Listing 1001."]);
}

#[test]
fn markdown_nested_without_end_is_still_drawn() {
    let answer = saying("a", 1, json!({ "type": "text", "text": format!("The top.\n\n{}", ">".repeat(200_000)) }));
    let home = Home::new().with_log(claude::LOG, &[answer]);
    let terminal = dashboard(&home);
    terminal.press("3");
    terminal.shows(&["1 session"]);
    terminal.press("Enter");
    terminal.shows(&["The top."]);
    terminal.shows(&[">>>>>>>>"]);
}

#[test]
fn a_stores_text_is_shown_and_not_obeyed() {
    let hostile = "safe\x1b]2;taken\x07\x1b[?1049l\x1b[2J\u{9b}2J\u{202e}\rend";
    let answer = saying("a", 1, json!({ "type": "text", "text": hostile })).with("message.model", hostile);
    let lines = [claude::user("p", 0, hostile), answer].into_iter().chain(running("t", 2, hostile, hostile));
    let lines: Vec<_> = lines.map(|line| line.with("cwd", format!("/home/{hostile}"))).collect();
    let home = Home::new().with_log(claude::LOG, &lines);
    let terminal = dashboard(&home);
    let steps =
        [("1", "Top models"), ("3", "1 session"), ("Enter Enter", "┆ safe"), ("r", "is gone"), ("x / safe", "Agent:")];
    for (keys, sign) in steps {
        terminal.press(keys);
        terminal.shows(&[sign]);
        assert!(!terminal.shows(&["safe\u{fffd}]2;taken"]).contains('\u{202e}'));
        assert_ne!(terminal.state("pane_title"), "taken");
        assert_eq!(terminal.state("alternate_on"), "1");
    }
}

#[test]
fn resuming_hands_a_restored_terminal_to_the_agent() {
    let home = Home::new();
    let (bin, project) = (home.path("bin"), home.place("shop/file").with_file_name(""));
    let home = home.with_variable("PATH", format!("{}:/usr/bin:/bin", bin.display()));
    home.write_program(
        "bin/claude",
        "#!/bin/sh\necho \"agent $* in ${PWD##*/}\"\nread -r line\necho \"it read $line\"\nexit 7\n",
    );
    let cwd = project.to_str().unwrap().trim_end_matches('/');
    home.log(claude::LOG, &[claude::answer("a", 1, [0, 0, 0, 1000]).with("cwd", cwd)]);
    let terminal = dashboard(&home);
    terminal.press("3 r");
    terminal.shows(&["claude --resume one"]);
    terminal.press("Enter");
    terminal.shows(&["agent --resume one in shop"]);
    terminal.press("hello Enter");
    terminal.shows(&["it read hello"]);
    terminal.is_given_back(7);
}

#[test]
fn with_history_off_it_says_so_and_keeps_its_figures() {
    let home = two_agents();
    home.write(CONFIG, "history.enabled = false");
    let terminal = dashboard(&home);
    terminal.press("3");
    terminal.shows(&["Session one", "$4.50"]);
    terminal.press("Enter");
    terminal.shows(&["History is off"]);
    terminal.press("4");
    terminal.shows(&["No conversations to search"]);
}
