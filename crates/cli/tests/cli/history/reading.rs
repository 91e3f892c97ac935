use serde_json::{Value, json};

use super::{answer, tool, with_prompts};
use crate::home::Home;
use crate::stores::{Edit, claude};

fn edit(id: &str, minute: i64, path: &str, outcome: Result<&str, &str>) -> [Value; 2] {
    tool(
        id,
        minute,
        "Edit",
        json!({ "file_path": path, "old_string": "same\nold", "new_string": "same\nnew" }),
        outcome,
    )
}

/// Two turns. Each answer costs $0.018.
fn session() -> Home {
    let helper = |line: Value| line.with("isSidechain", true).with("agentId", "helper");
    let home = with_prompts(&["mend the cart"]).with_log(claude::LOG, &edit("e", 1, "src/cart.rs", Ok("done")));
    home.log(claude::LOG, &[claude::user("p", 10, "now test it")]);
    home.log(claude::LOG, &tool("t", 11, "Bash", json!({ "command": "cargo test" }), Ok("1\n2\n3\n4\n5\n6")));
    home.log(
        claude::LOG,
        &[
            helper(claude::user("task", 12, "check it")),
            helper(answer("h", 13, "looks right")),
            answer("a", 14, "All pass."),
        ],
    );
    home
}

#[test]
fn a_transcript_has_diffs_folded_output_subagents_and_each_turns_cost() {
    let home = session();
    insta::assert_snapshot!(home.text("show o"));
    let page = home.json("show one");
    assert_eq!([&page["turns"][0]["totalCost"], &page["turns"][1]["totalCost"]], [0.018, 0.054]);
    assert!(home.text("show one --full").contains("┆ 6\n"));
    assert!(home.text("show one --format markdown").contains("```diff\n same\n-old\n+new\n```"));
}

#[test]
fn a_conversation_is_still_found_and_shown_after_its_files_are_deleted() {
    let home = session();
    let before = home.text("show one");
    std::fs::remove_dir_all(home.path(".claude")).unwrap();
    assert_eq!(home.hits("cargo", "role"), ["tool_call"]);
    assert_eq!(home.text("show one"), before);
}

#[test]
fn an_id_that_fits_none_or_several_is_refused() {
    let home =
        session().with_log(".claude/projects/p/other.jsonl", &[claude::user("x", 0, "hi").with("sessionId", "other")]);
    assert_eq!([home.run("show o").status, home.run("show z").status], [2, 1]);
}

#[test]
fn a_relative_and_an_absolute_path_are_one_file_and_a_failed_edit_is_none() {
    let home = session();
    home.log(
        claude::LOG,
        &[
            edit("f", 20, "/home/ada/shop/src/../src/cart.rs", Ok("done")),
            edit("g", 21, "gone.rs", Err("no such file")),
        ]
        .concat(),
    );
    let files = home.json("files")["files"].take();
    assert_eq!(
        (files.as_array().unwrap().len(), &files[0]["path"], &files[0]["edits"]),
        (1, &json!("/home/ada/shop/src/cart.rs"), &json!(2))
    );
    for path in ["/home/ada/shop/src", "cart.rs", "src/cart.rs"] {
        let changes = home.json(&format!("files {path}"))["files"][0]["changes"].take();
        assert_eq!(
            [&changes[0]["prompt"], &changes[1]["prompt"], &changes[1]["diff"]],
            ["mend the cart", "now test it", " same\n-old\n+new\n"]
        );
    }
    assert_eq!(home.json("files /home/ada/sho")["files"], json!([]));
}

#[test]
fn tools_are_counted_by_mcp_server_with_their_failures() {
    let home = Home::new();
    for (id, name, outcome) in
        [("a", "mcp__wiki__get", Ok("")), ("b", "mcp__wiki__put", Err("denied")), ("c", "Read", Ok(""))]
    {
        home.log(claude::LOG, &tool(id, 1, name, json!({}), outcome));
    }
    assert_eq!(
        home.text("tools --by server --format csv"),
        "server,calls,failures,failureRate\nwiki,2,1,0.5000\n,1,0,0.0000\n"
    );
}

#[test]
fn a_session_has_a_title_and_says_why_it_was_dear() {
    let home = session();
    assert_eq!(home.json("session")["session"][0]["metadata"]["title"], Value::Null);
    home.text("sync");
    assert_eq!(home.json("session")["session"][0]["metadata"]["title"], "mend the cart");
    let titles = [
        json!({ "type": "custom-title", "customTitle": "Cart", "sessionId": "one" }),
        json!({ "type": "ai-title", "aiTitle": "Later", "sessionId": "one" }),
    ];
    home.log(claude::LOG, &titles);
    // 100,000 tokens written again at $3.75 a million, where a read costs $0.30.
    home.log(
        claude::LOG,
        &[
            claude::user("q", 30, "go on"),
            claude::answer("w", 31, [0, 0, 100_000, 0]),
            claude::answer("x", 99, [0, 0, 100_500, 0]),
        ],
    );
    let why = home.json("session --id one");
    assert_eq!(
        [&why["title"], &why["largestTurns"][0]["prompt"], &why["subagents"][0]["subagent"]],
        ["Cart", "go on", "helper"]
    );
    assert_eq!(why["cacheMisses"], json!({ "calls": 1, "tokens": 100_000, "cost": 0.345 }));
}

#[test]
fn hostile_text_stays_text_in_every_format() {
    let home = with_prompts(&[
        "=cmd() otter \u{1b}]0;title\u{7} \u{9b}2J <script>alert(1)</script> ``` ![x](http://localhost/x)",
    ]);
    for command in [
        "search otter",
        "search otter --json",
        "show one",
        "show one --format markdown",
        "show one --format html",
        "export",
        "export --format csv",
    ] {
        let shown = home.text(&format!("{command} --color"));
        assert!(
            shown.contains("otter") && !shown.contains("\u{1b}]") && !shown.contains(['\u{7}', '\u{9b}']),
            "{command}: {shown:?}"
        );
    }
    assert!(!home.text("show one --format html").contains("<script>"));
    assert!(home.text("show one --format markdown").contains("````text\n=cmd()"));
    let sheet = home.text("export --format csv");
    let row = csv::Reader::from_reader(sheet.as_bytes()).records().next().unwrap().unwrap();
    assert_eq!(row.iter().filter(|cell| cell.starts_with("'=cmd()")).count(), 2, "the title and the text: {row:?}");
}

#[test]
fn secrets_are_masked_in_what_leaves_unless_asked_for() {
    let key = format!("sk-ant-{}", "Zx9".repeat(10));
    let home = with_prompts(&[&format!("use {key}")]);
    home.log(claude::LOG, &tool("w", 1, "Write", json!({ "file_path": ".env", "content": key }), Ok(&key)));
    for command in
        ["export", "export --format csv", "show one --json", "show one --format html", "show one --format markdown"]
    {
        assert!(!home.text(command).contains("Zx9"), "{command}");
        assert!(home.text(&format!("{command} --show-secrets")).contains(&key), "{command}");
    }
}

#[test]
fn calls_and_messages_are_exported_in_one_shape() {
    let lines: Vec<Value> = session().text("export").lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let keys = |line: &Value| line.as_object().unwrap().keys().cloned().collect::<Vec<_>>();
    assert!(lines.iter().all(|line| keys(line) == keys(&lines[0])));
    assert_eq!((lines.len(), lines.iter().filter_map(|line| line["totalTokens"].as_u64()).sum::<u64>()), (13, 8000));
}

#[test]
fn an_oversized_message_is_cut_and_says_so() {
    let home = with_prompts(&[&"é".repeat(200_000)]);
    let message: Value = serde_json::from_str(&home.text("export")).unwrap();
    assert_eq!(message["cutBytes"], 400_000 - 262_144);
    assert!(home.text("show one").contains("[cut: 137,856 bytes more were not kept]"));
}

#[cfg(unix)]
#[test]
fn resume_starts_the_agent_in_its_folder_with_no_shell_between() {
    let home = Home::new();
    let (folder, id) = (home.place("my shop/x").with_file_name(""), "id; $(touch hit)");
    home.log(
        claude::LOG,
        &[answer("a", 0, "hi").with("sessionId", id).with("cwd", folder.to_str().unwrap().trim_end_matches('/'))],
    );
    // `echo` stands in for the agent.
    std::os::unix::fs::symlink("/bin/echo", home.place("bin/claude")).unwrap();
    let path = home.path("bin");
    let home = home.with_variable("PATH", path);
    assert_eq!(home.text("resume id"), "--resume id; $(touch hit)\n");
    assert!(home.text("resume id --print").ends_with("my shop' && claude --resume 'id; $(touch hit)'\n"));
    std::fs::remove_dir(&folder).unwrap();
    assert!(home.run("resume id").stderr.contains("is gone"));
}

#[test]
fn an_export_of_nothing_has_its_header() {
    let sheet = Home::new().text("export --format csv");
    assert!(sheet.starts_with("type,key,at,") && sheet.lines().count() == 1, "{sheet}");
}

#[test]
fn a_conversation_without_counts_has_unknown_tokens() {
    let page = with_prompts(&["otter"]).json("show one");
    assert_eq!([&page["totalTokens"], &page["turns"][0]["totalTokens"]], [&Value::Null; 2]);
}
