use serde_json::json;

use super::{FORK, answer, forked, tool};
use crate::every_agent::fixture;
use crate::home::{DATA, Home};
use crate::stores::{Edit, claude};

const WORD: &str = "zanzibar";
const OTHER: &str = ".claude/projects/-home-ada-blog/two.jsonl";

/// The word is in the session `one` in every way that text can be, and in a fork's copies.
fn home() -> Home {
    let title = |text: String| json!({ "type": "ai-title", "aiTitle": text, "sessionId": "one" });
    let mut lines = vec![claude::user("p", 0, WORD), answer("a", 1, WORD), title(format!("{WORD} at first"))];
    lines.extend(tool("t", 2, "Write", json!({ "file_path": WORD, "content": WORD }), Ok(WORD)));
    let home = Home::new().with_log(claude::LOG, &lines);
    home.text("sync");
    lines.push(title(format!("{WORD} in the end")));
    home.log(claude::LOG, &lines[lines.len() - 1..]);
    home.log(FORK, &forked(&lines));
    home.log(FORK, &[claude::user("own", 5, "heron").with("sessionId", "a-fork")]);
    home.log(OTHER, &[answer("b", 3 * 1440, "otter").with("sessionId", "two").with("cwd", "/home/ada/blog")]);
    home.text("sync");
    home
}

/// Looks in every file as it is, in every zstd frame anywhere in one, and in every block of the archive.
fn data_holds(home: &Home, word: &str) -> bool {
    let holds = |bytes: &[u8]| bytes.windows(word.len()).any(|window| window == word.as_bytes());
    let unpacked_holds = |bytes: &[u8]| {
        let mut unpacked = Vec::new();
        let _ = std::io::copy(&mut zstd::Decoder::new(bytes).unwrap().single_frame(), &mut unpacked);
        holds(&unpacked)
    };
    let any_frame_holds = |bytes: &[u8]| {
        (0..bytes.len()).any(|start| bytes[start..].starts_with(b"\x28\xb5\x2f\xfd") && unpacked_holds(&bytes[start..]))
    };
    let archive = rusqlite::Connection::open(home.path(DATA).join("history.db")).unwrap();
    let mut blocks = archive.prepare("SELECT texts FROM block").unwrap();
    let in_a_block =
        blocks.query_map([], |row| row.get::<_, Vec<u8>>(0)).unwrap().any(|block| unpacked_holds(&block.unwrap()));
    in_a_block || home.files(DATA).values().any(|bytes| holds(bytes) || any_frame_holds(bytes))
}

#[test]
fn forgotten_text_is_nowhere_in_the_data_folder_and_no_rescan_brings_it_back() {
    for (selection, left) in [("--session on", 2), ("--project shop", 1), ("--until 2026-12-02", 1)] {
        let home = home();
        assert!(data_holds(&home, WORD));
        home.text(&format!("forget {selection} --yes"));
        assert!(!data_holds(&home, WORD), "{selection}");

        std::fs::rename(home.path(".claude"), home.place(".config/claude")).unwrap();
        home.text("sync");
        assert!(!data_holds(&home, WORD), "{selection}, read again");
        assert_eq!(
            (home.messages().len(), home.hits("otter", "session").len(), home.tokens()),
            (left, 1, 6000),
            "{selection}"
        );
    }
}

#[test]
fn forgetting_a_fork_leaves_what_its_parent_said() {
    let home = home();
    home.text("forget --session a-fork --yes");
    assert_eq!(
        (home.hits("heron", "role").len(), home.hits(&format!("{WORD} --role prompt"), "session")),
        (0, vec!["one".into()])
    );
}

#[test]
fn it_asks_first_and_wants_to_be_told_what() {
    let home = home();
    let run = home.run("forget --session one");
    assert!(run.stderr.contains("Remove 4 messages of 1 session for good?"), "{}", run.stderr);
    assert_eq!([run.status, home.run("forget --yes").status], [2, 2]);
    assert_eq!(home.hits(&format!("{WORD} --role prompt"), "role").len(), 1);
}

#[test]
fn usage_goes_when_asked_and_no_copy_or_running_total_puts_it_back() {
    let home = home();
    let total = |calls: u64| claude::cost_state(claude::MODEL, [1000 * calls, 0, 0, 1000 * calls]);
    home.log(claude::LOG, &[total(2), answer("later", 2 * 1440, "hi"), total(3)]);
    home.text("forget --until 2026-12-01 --usage --yes");
    assert_eq!(home.tokens_by("day"), ["2026-12-03=2000", "2026-12-04=2000"]);
    std::fs::rename(home.path(".claude"), home.place(".config/claude")).unwrap();
    assert_eq!(home.tokens_by("day"), ["2026-12-03=2000", "2026-12-04=2000"]);
}

#[test]
fn the_title_of_a_session_that_only_continues_another_goes_with_it() {
    let (home, options) = fixture("hermes");
    home.text(&format!("sync {options} --data-dir {DATA}"));
    assert!(data_holds(&home, "Glaze limit #2"));
    home.text(&format!("forget --session h1 --yes {options} --data-dir {DATA}"));
    assert!(!data_holds(&home, "Glaze limit"));
}
