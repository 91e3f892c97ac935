use std::fs::{self, File};
use std::io::Write;
use std::time::{Duration, SystemTime};

use super::{assert_silent, event, feed, read, send, start, states};
use crate::clock::wait_until;
use crate::home::Home;
use crate::stores::Edit;

#[test]
fn whatever_happens_it_exits_0_and_prints_nothing() {
    let home = Home::new();
    home.write(crate::home::CONFIG, "not toml [");
    let (stop, deep) =
        (event("Stop", "a").to_string(), format!(r#"{{"hook_event_name": "Odd", "x": {}"#, "[".repeat(1 << 20)));
    for arguments in ["hook", "hook nobody", "hook --json", "hook --help", "hook '' a b c"] {
        assert_silent(feed(&mut home.command(arguments), &stop));
    }
    for input in [&b""[..], b"null", b"[]", b"{", b"\xff\xfe", br#"{"hook_event_name": 3}"#, deep.as_bytes()] {
        assert_silent(feed(&mut home.command("hook claude"), input));
    }
    assert!(!home.path(".codogotchi").exists());
    home.write(".codogotchi", "a file where the folder should be");
    assert_silent(feed(&mut home.command("hook claude"), &stop));
    let answer = feed(&mut home.command("hook antigravity Stop"), "{");
    assert_eq!((answer.status.code(), &answer.stdout[..]), (Some(0), &b"{}\n"[..]));
}

#[test]
fn an_untidy_or_large_payload_counts_like_a_clean_one() {
    let home = Home::new();
    let edit = |session| event("PreToolUse", session).with("tool_name", "Write").with("cwd", 7);
    let large = edit("large").with("tool_input.content", "x".repeat(8 << 20)).to_string();
    let broken_text = [&b"{\"x\": \"\xff\\ud83d\","[..], &edit("bytes").to_string().as_bytes()[1..]].concat();
    for input in [format!("\u{feff}{}\r\n", edit("mark")).into_bytes(), large.into_bytes(), broken_text] {
        assert_silent(feed(&mut home.command("hook Claude"), input));
    }
    assert_eq!(states(&home), ["claude_code bytes editing", "claude_code large editing", "claude_code mark editing"]);
}

#[test]
fn the_payload_tells_which_agent_ran_the_hook() {
    let home = Home::new().with_variable("CODOGOTCHI_HOME", "elsewhere");
    send(
        &home,
        "claude",
        event("stop", "x")
            .with("cursor_version", "3")
            .with("conversation_id", "a")
            .with("user_email", "ada@example.com"),
    );
    send(&home, "claude", event("Stop", "b").with("timestamp", "2026-12-01T10:00:00Z"));
    send(&home, "copilot", event("Stop", "c"));
    assert_silent(feed(home.command("hook copilot").env("COPILOT_CLI", "1"), event("Stop", "d").to_string()));
    feed(
        &mut home.command("hook antigravity PreInvocation"),
        r#"{"conversationId": "e", "workspacePaths": ["/srv/app"]}"#,
    );
    send(&home, "codex", event("Interrupt", "").without("session_id"));
    let expected = [
        "cursor a standby",
        "vscode b standby",
        "vscode c standby",
        "copilot d standby",
        "antigravity e thinking",
        "codex default idle",
    ];
    assert_eq!(states(&home), expected);
    assert!(home.files("elsewhere").values().all(|bytes| !String::from_utf8_lossy(bytes).contains("example.com")));
    assert!(!home.path(".codogotchi").exists());
}

#[test]
fn fifty_hooks_at_once_leave_every_file_whole() {
    let home = Home::new();
    home.text("pet set rpg on");
    let mut hooks: Vec<_> = (0..50).map(|_| start(&mut home.command("hook codex"))).collect();
    for (number, hook) in hooks.iter_mut().enumerate() {
        let session = if number < 25 { format!("s{number}") } else { "shared".into() };
        write!(hook.stdin.as_ref().unwrap(), "{}", event("UserPromptSubmit", &session).with("prompt", session))
            .unwrap();
    }
    hooks.iter_mut().for_each(|hook| drop(hook.stdin.take()));
    hooks.into_iter().for_each(|hook| assert_silent(hook.wait_with_output().unwrap()));

    let files = home.files(".codogotchi");
    for (path, bytes) in &files {
        assert!(
            path.extension().unwrap() == "json" && serde_json::from_slice::<serde_json::Value>(bytes).is_ok(),
            "{path:?}"
        );
    }
    let slices = files.keys().filter(|path| path.starts_with("state.d")).count();
    let prompts = read(&home, ".codogotchi/prompt-attention.json")["by_session"].as_object().unwrap().len();
    // On a slow machine a hook may give up waiting for the lock, but none may lose another's write.
    assert!(slices > 0 && slices == prompts, "{slices} slices and {prompts} prompts");
    assert_eq!(read(&home, ".codogotchi/rpg-state.json")["half_hearts"], 6);
    assert!(!home.path(".codogotchi/.hook.lock").exists());
}

#[cfg(unix)]
#[test]
fn it_gives_way_to_a_held_lock_and_breaks_an_abandoned_one() {
    use std::os::unix::fs::PermissionsExt;
    let (home, slice) = (Home::new(), ".codogotchi/state.d/codex:a.json");
    let lock = home.path(".codogotchi/.hook.lock");
    fs::create_dir_all(&lock).unwrap();
    let mut hook = start(&mut home.command("hook codex"));
    write!(hook.stdin.take().unwrap(), "{}", event("Stop", "a")).unwrap();
    // It stays young however slow the machine is.
    wait_until(|| {
        File::open(&lock).unwrap().set_modified(SystemTime::now() + Duration::from_secs(9)).unwrap();
        hook.try_wait().unwrap().is_some()
    });
    assert_silent(hook.wait_with_output().unwrap());
    assert!(!home.path(slice).exists() && lock.exists());
    File::open(&lock).unwrap().set_modified(SystemTime::now() - Duration::from_secs(10)).unwrap();
    send(&home, "codex", event("UserPromptSubmit", "a").with("prompt", "Private"));
    for private in [slice, ".codogotchi/prompt-attention.json"] {
        assert_eq!(fs::metadata(home.path(private)).unwrap().permissions().mode() & 0o777, 0o600);
    }
}

#[test]
fn a_file_in_the_locks_place_holds_nothing_up() {
    let home = Home::new();
    home.write(".codogotchi/.hook.lock", "");
    send(&home, "codex", event("Stop", "a"));
    assert_eq!(states(&home), ["codex a standby"]);
}
