use serde_json::json;

use super::{FORK, answer, forked, tool, with_prompts};
use crate::home::{DATA, Home};
use crate::stores::{Edit, claude};

#[test]
fn paths_names_hyphens_accents_and_unspaced_scripts_all_match() {
    let texts = [
        "open src/cart/total.rs",
        "call parseHTTPReply",
        "max_retry_count",
        "a dry-run --force",
        "un café naïf",
        "请修复购物车",
        "カートを直して",
        "x => y",
        "done 🐾",
        "wait… ＝＝＝",
    ];
    let home = with_prompts(&texts);
    for (query, place) in [
        ("cart/total.rs", 0),
        ("HTTPReply", 1),
        ("parsehttpreply", 1),
        ("Reply", 1),
        ("retry_count", 2),
        ("dry-run", 3),
        ("'a --force'", 3),
        ("CAFE", 4),
        ("naïf", 4),
        ("购物", 5),
        ("カート", 6),
        ("'=>'", 7),
        ("🐾", 8),
        ("'... ==='", 9),
    ] {
        assert_eq!(home.hits(query, "snippet"), [texts[place]], "{query}");
    }
    for query in ["total/cart", "物购", "run-dry", "'===='", "'>='", "'(unclosed \" AND'"] {
        assert_eq!(home.hits(query, "snippet"), [""; 0], "{query}");
    }
}

#[test]
fn quotes_make_a_phrase() {
    let home = with_prompts(&["the red\nfox", "fox, not red"]);
    assert_eq!(home.hits("red fox", "role").len(), 2);
    assert_eq!(home.hits(r#"'"red fox"'"#, "snippet"), ["the red fox"]);
}

#[test]
fn a_forked_prompt_is_one_hit_in_the_session_that_it_began_in() {
    let lines = [claude::user("p", 0, "mend the otter"), answer("a", 1, "the otter is mended")];
    let home = Home::new().with_log(FORK, &forked(&lines)).with_log(claude::LOG, &lines);
    home.log(FORK, &[claude::user("own", 5, "now the heron").with("sessionId", "a-fork")]);
    assert_eq!(home.hits("otter --role prompt", "session"), ["one"]);
    assert_eq!(home.hits("otter", "role"), ["prompt", "answer"]);
    assert_eq!(home.hits("heron", "session"), ["a-fork"]);
}

#[test]
fn a_forks_prompt_that_was_read_before_its_answer_still_goes_to_the_parent() {
    let copies = forked(&[claude::user("p", 0, "otter"), answer("a", 1, "Done.")]);
    let home = Home::new().with_log(FORK, &copies[..1]);
    assert_eq!(home.hits("otter", "session"), ["a-fork"]);
    home.log(FORK, &copies[1..]);
    assert_eq!(home.hits("otter", "session"), ["one"]);
}

#[test]
fn filters_narrow_hits_by_role_tool_session_project_and_day() {
    let home = with_prompts(&["otter"]);
    home.log(claude::LOG, &tool("t", 1, "Bash", json!({ "command": "ls" }), Ok("otter.txt")));
    let elsewhere = claude::user("q", 2 * 1440, "otter too").with("sessionId", "two").with("cwd", "/home/ada/blog");
    home.log(".claude/projects/-home-ada-blog/two.jsonl", &[elsewhere]);
    assert_eq!(home.hits("otter --tool bash", "role"), ["tool_result"]);
    assert_eq!(home.hits("otter --role tool_result", "tool"), ["Bash"]);
    for filter in ["--session tw", "--project blog", "--since 2026-12-02"] {
        assert_eq!(home.hits(&format!("otter {filter}"), "session"), ["two"], "{filter}");
    }
    assert_eq!(home.hits(&format!("otter --model {}", claude::MODEL), "session"), ["one", "one"]);
    assert_eq!(home.hits("otter --agent codex", "session"), [""; 0]);
}

#[test]
fn what_was_just_typed_is_found_and_a_late_result_knows_its_tool() {
    let [call, result] = tool("t", 1, "Bash", json!({ "command": "ls" }), Err("no heron"));
    let home = with_prompts(&["otter"]).with_log(claude::LOG, &[call]);
    assert_eq!(home.hits("heron", "tool"), [""; 0]);
    home.log(claude::LOG, &[result]);
    assert_eq!(home.hits("heron", "tool"), ["Bash"]);
    assert_eq!(home.json("tools")["tools"][0]["failures"], 1);
}

#[test]
fn a_missing_stale_or_damaged_index_heals_itself() {
    let home = with_prompts(&["otter"]);
    home.text("sync");
    let (index, old) = (format!("{DATA}/index"), home.files(&format!("{DATA}/index")));
    home.log(claude::LOG, &[claude::user("late", 5, "otter again")]);
    let ruin = |change: &dyn Fn(&[u8]) -> Vec<u8>, spared: &str| {
        let files = home.files(&index).into_iter().filter(|(name, _)| !name.to_string_lossy().ends_with(spared));
        files.for_each(|(name, bytes)| home.write(format!("{index}/{}", name.display()), change(&bytes)));
    };
    let remove = || std::fs::remove_dir_all(home.path(&index)).unwrap();
    let mishaps: [&dyn Fn(); 5] = [
        &remove,
        &|| {
            remove();
            old.iter().for_each(|(name, bytes)| home.write(format!("{index}/{}", name.display()), bytes));
        },
        &|| ruin(&|_| b"junk".into(), "nothing"),
        &|| ruin(&|bytes| bytes[..bytes.len() / 2].into(), ".json"),
        &|| {
            ruin(
                &|bytes| bytes.iter().enumerate().map(|(place, byte)| if place < 24 { 0 } else { *byte }).collect(),
                ".json",
            )
        },
    ];
    for (number, mishap) in mishaps.into_iter().enumerate() {
        home.text("sync");
        mishap();
        assert_eq!(home.hits("otter", "role").len(), 2, "mishap {number}");
    }
}
