//! What is over a limit in an agent's store costs only itself, and is named in a warning.

use std::io::Write;

use rusqlite::Connection;
use serde_json::{Value, json};

use super::{command, nested, pad, run, zstd_bomb};
use crate::every_agent::fixture;
use crate::home::{CONFIG, Home, lines};
use crate::stores::{Edit, claude, codex, gemini};

/// Returns the tokens that still count.
#[track_caller]
fn assert_warns(home: &Home, options: &str, cause: &str) -> u64 {
    let run = run(&mut command(home, &format!("daily --json {options}")));
    let report: Value = serde_json::from_str(&run.stdout).unwrap();
    assert!(run.status == 0 && report["warnings"].to_string().contains(cause), "{}", report["warnings"]);
    report["totals"]["totalTokens"].as_u64().unwrap()
}

fn home_with_a_call() -> Home {
    Home::new().with_log(claude::LOG, &[claude::answer("a", 0, [100, 0, 0, 0])])
}

#[test]
fn a_line_too_long_is_skipped() {
    let home = home_with_a_call();
    pad(&home, claude::LOG, 800);
    home.append(claude::LOG, format!("\n{}", lines(&[claude::answer("b", 1, [20, 0, 0, 0])])));
    assert_eq!(assert_warns(&home, "", "line 2: it is larger than the limit of 64 MiB"), 120);
}

#[test]
fn readers_that_split_their_own_logs_name_the_limit_too() {
    for (id, log, opening) in [
        ("lmstudio", ".lmstudio/server-logs/2026-03/2026-03-01.1.log", "[2026-03-01 23:00:00][INFO] {"),
        ("copilot-vscode", ".config/Code - Insiders/User/workspaceStorage/a1/chatSessions/vents.jsonl", ""),
    ] {
        let (home, options) = fixture(id);
        home.append(log, opening);
        pad(&home, log, 65);
        home.append(log, "\n");
        assert!(assert_warns(&home, &options, "larger than the limit of 64 MiB") > 0);
    }
}

#[test]
fn a_document_too_large_is_skipped() {
    let home = home_with_a_call();
    pad(&home, &gemini::LOG.replace(".jsonl", ".json"), 4096);
    pad(&home, ".lmstudio-home-pointer", 4096);
    assert_eq!(assert_warns(&home, "", "chat.json: it is larger than the limit of 512 MiB"), 100);
}

#[test]
fn a_log_that_unpacks_too_far_keeps_its_first_lines() {
    let (home, start) = (Home::new(), lines(&[codex::meta("t", 0), codex::record("r", 1, [100, 0, 0])]));
    home.write(codex::log("t") + ".zst", [zstd::bulk::compress(start.as_bytes(), 1).unwrap(), zstd_bomb()].concat());
    assert_eq!(assert_warns(&home, "", "all after line 2: it is larger than the limit of 1"), 100);

    let (home, options) = fixture("dsh");
    home.append(".dsh/sessions/--home-ada-garden--/s1/session.v4.jsonl.zstd", zstd_bomb());
    assert!(assert_warns(&home, &options, "it is larger than the limit of 1") > 0);
}

#[test]
fn a_cell_that_unpacks_too_far_is_skipped() {
    for (id, database, change) in [
        ("zed", ".local/share/zed/threads/threads.db", "threads SET data_type = 'zstd', data"),
        (
            "openclaw",
            ".openclaw/agents/main/agent/openclaw-agent.sqlite",
            "transcript_events SET event_json = NULL, event_zstd",
        ),
    ] {
        let (home, options) = fixture(id);
        let database = Connection::open(home.path(database)).unwrap();
        if id == "openclaw" {
            database.execute_batch("ALTER TABLE transcript_events ADD event_zstd").unwrap();
        }
        let statement = format!("UPDATE {change} = ? WHERE rowid = 1");
        database.execute(&statement, [zstd_bomb()]).unwrap();
        assert!(assert_warns(&home, &options, "larger than the limit of 256 MiB") > 0);
    }
}

#[test]
fn a_cell_too_large_for_sqlite_costs_its_database() {
    let (home, options) = fixture("zed");
    let change = "ALTER TABLE threads RENAME data TO old; ALTER TABLE threads ADD data AS (zeroblob(1000000001))";
    Connection::open(home.path(".local/share/zed/threads/threads.db")).unwrap().execute_batch(change).unwrap();
    assert_warns(&home, &options, "threads.db: string or blob too big");
}

#[test]
fn a_frame_that_says_it_is_too_large_is_not_unpacked() {
    let (home, options) = fixture("reasonix");
    home.write(".reasonix/sessions-v4/s2/events.frames", [&b"RX4F"[..], &[0xff; 8]].concat());
    let run = run(&mut command(&home, &format!("sync {options}")));
    assert!(run.stderr.contains("larger than the limit of 64 MiB"), "{}", run.stderr);
}

#[test]
fn a_gzip_file_that_unpacks_too_far_is_skipped() {
    let (home, options) = fixture("mistral-vibe");
    // A block that is flushed in full stands alone, so it can be repeated.
    let (mut deflate, mut block) =
        (flate2::Compress::new(flate2::Compression::fast(), false), Vec::with_capacity(1 << 20));
    deflate.compress_vec(&vec![0; 1 << 20], &mut block, flate2::FlushCompress::Full).unwrap();
    let mut file = std::fs::File::create(home.path(".vibe/logs/session/unified/u1/chunks/c0ffee.json.gz")).unwrap();
    file.write_all(&[&[0x1f, 0x8b, 8, 0, 0, 0, 0, 0, 0, 3][..], &block.repeat(1024)].concat()).unwrap();
    let run = run(&mut command(&home, &format!("sync {options}")));
    assert!(run.stderr.contains("larger than the limit of 256 MiB"), "{}", run.stderr);
}

#[test]
fn a_field_that_is_not_read_may_be_nested_to_any_depth() {
    let (home, deep) = (Home::new(), nested(r#"{"a":["#, "1", "]}", 200_000));
    let tool = json!([{ "type": "tool_use", "id": "c", "name": "Edit", "input": { "edits": "DEEP" } }]);
    let answer = claude::answer("a", 0, [100, 0, 0, 0]).with("message.content", tool).with("other", "DEEP");
    home.write(claude::LOG, lines(&[answer.with("message.usage.novel", "DEEP")]).replace("\"DEEP\"", &deep));
    let run = run(&mut command(&home, "export"));
    assert!(run.stdout.contains(r#""totalTokens":100"#) && !run.stderr.contains("warning"), "{}", run.stderr);
}

#[test]
fn a_field_that_is_read_is_refused_past_a_depth() {
    let home = home_with_a_call();
    let answer = lines(&[claude::answer("b", 0, [20, 0, 0, 0]).with("message.usage", "DEEP")]);
    let deep = nested(r#"{"input_tokens":1,"output_tokens":1,"iterations":["#, "", "]}", 20_000);
    home.append(claude::LOG, answer.replace("\"DEEP\"", &deep));
    assert_eq!(assert_warns(&home, "", "line 2: it is nested deeper than the limit of 16 levels"), 100);

    let (home, options) = fixture("copilot-vscode");
    let change = json!({ "kind": 1, "k": (["requests".into(), json!(0)].into_iter().chain(vec!["a".into(); 100_000]).collect::<Vec<Value>>()), "v": 1 });
    home.log(".config/Code - Insiders/User/workspaceStorage/a1/chatSessions/vents.jsonl", &[change]);
    assert!(assert_warns(&home, &options, "nested deeper than the limit of 64 levels") > 0);
}

#[test]
fn a_protobuf_message_nested_too_deep_is_skipped() {
    let (home, options) = fixture("warp");
    // Each byte opens a group in the one before.
    let groups = vec![15 << 3 | 3_u8; 1 << 20];
    let database = Connection::open(home.path(".local/state/warp-terminal/warp.sqlite")).unwrap();
    database.execute("UPDATE agent_tasks SET task = ?", [groups]).unwrap();
    let run = run(&mut command(&home, &format!("sync {options}")));
    assert!(run.stderr.contains("it has no usable `task`"), "{}", run.stderr);
}

#[test]
fn a_plugin_that_floods_or_nests_is_refused() {
    let home = home_with_a_call();
    home.write("deep", nested(r#"{"a":"#, "1", "}", 200_000));
    for (file, cause) in
        [("/dev/zero".into(), "more than 128 MiB"), (home.path("deep"), "broke the protocol in line 1")]
    {
        home.write(
            CONFIG,
            format!("[plugins.own]\ncommand = ['/bin/cat', {file:?}]\nroots = ['~/deep']\ntimeout = 600"),
        );
        assert_eq!(assert_warns(&home, "", cause), 100);
    }
}

#[test]
fn a_message_is_cut_and_its_markdown_flattened() {
    let text = json!([{ "type": "text", "text": format!("{} deep{}", ">".repeat(200_000), " on".repeat(1 << 20)) }]);
    let home = Home::new().with_log(claude::LOG, &[claude::answer("a", 0, [1, 0, 0, 0]).with("message.content", text)]);
    let page = run(&mut command(&home, "show one --format html")).stdout;
    assert_eq!(["<blockquote>", "</blockquote>", "deep on"].map(|part| page.matches(part).count()), [32, 32, 1]);
    assert!(page.len() < 256 << 10);
}
