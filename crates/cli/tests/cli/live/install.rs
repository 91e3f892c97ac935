use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::process::Command;

use serde_json::{Value, json};

use super::{assert_silent, event, feed, read, states};
use crate::home::Home;

const CLAUDE: &str = ".claude/settings.json";
const THEIRS: &str = r#"{
    "model": "opus",
    "hooks": {
        "Stop": [{"hooks": [{"type": "command", "command": "pawtrail hook claude && say done"}]}],
        "Setup": []
    }
}"#;

fn line(agent: &str) -> String {
    format!(
        "'{}' hook {agent} >/dev/null 2>&1 || true",
        fs::canonicalize(env!("CARGO_BIN_EXE_pawtrail")).unwrap().display()
    )
}

fn status(home: &Home, agent: &str) -> Value {
    home.json(&format!("hooks status {agent}"))["hooks"][0].take()
}

#[test]
fn each_agent_gets_its_own_shape_and_loses_it_again() {
    let home = Home::new();
    home.text("hooks install --all");
    let hook = |agent, timeout: u32| json!({"type": "command", "command": line(agent), "timeout": timeout});
    for (file, pointer, expected) in [
        (CLAUDE, "/hooks/StopFailure", json!([{"hooks": [hook("claude", 5)]}])),
        (".codex/hooks.json", "/hooks/Interrupt", json!([{"hooks": [hook("codex", 5)]}])),
        (".gemini/settings.json", "/hooks/BeforeTool", json!([{"hooks": [hook("gemini", 5000)]}])),
        (".qwen/settings.json", "/hooks/Stop", json!([{"hooks": [hook("qwen", 5)]}])),
        (".factory/hooks.json", "/Stop", json!([{"hooks": [hook("droid", 5)]}])),
        (".copilot/hooks/pawtrail.json", "/hooks/notification", json!([hook("copilot", 5)])),
        (".cursor/hooks.json", "/hooks/stop", json!([hook("cursor", 5)])),
        (".cursor/hooks.json", "/version", json!(1)),
        (".gemini/config/hooks.json", "/pawtrail/PostToolUse/0/matcher", json!("*")),
    ] {
        assert_eq!(read(&home, file).pointer(pointer), Some(&expected), "{file}");
    }
    let deciding = [
        (".cursor/hooks.json", "preToolUse"),
        (".gemini/config/hooks.json", "PreToolUse"),
        (".copilot/hooks/pawtrail.json", "Permission"),
    ];
    assert!(deciding.iter().all(|(file, event)| !read(&home, file).to_string().contains(event)));
    let statuses = home.json("hooks status")["hooks"].take();
    assert_eq!(statuses.as_array().unwrap().iter().filter(|status| status["installed"] == true).count(), 11);
    assert_eq!(read(&home, ".codogotchi/app-state.json")["hooks_status"]["vscode"]["installed"], true);

    let before = home.files("");
    assert!(!home.text("hooks install --all").contains("installed") && home.files("") == before);
    home.text("hooks uninstall");
    assert_eq!(home.files("").into_keys().collect::<Vec<_>>(), [std::path::Path::new(".codogotchi/app-state.json")]);
}

#[test]
fn the_users_settings_survive_to_the_byte() {
    for theirs in [THEIRS.to_owned(), format!("\u{feff}{}", THEIRS.replace('\n', "\r\n"))] {
        let home = Home::new();
        home.write("dotfiles/claude.json", &theirs);
        fs::set_permissions(home.path("dotfiles/claude.json"), fs::Permissions::from_mode(0o640)).unwrap();
        symlink("../dotfiles/claude.json", home.place(CLAUDE)).unwrap();
        assert!(home.text("hooks install").starts_with("Claude Code: installed in ~/.claude/settings.json\nStart"));
        let merged = fs::read_to_string(home.path(CLAUDE)).unwrap();
        assert!(
            merged.contains("say done")
                && merged.contains(&line("claude"))
                && merged.contains("\n    \"model\": \"opus\",")
        );
        assert!(
            home.path(CLAUDE).is_symlink()
                && fs::metadata(home.path(CLAUDE)).unwrap().permissions().mode() & 0o777 == 0o640
        );
        assert_eq!(fs::read_to_string(home.path(".claude/settings.json.pawtrail-backup")).unwrap(), theirs);
        home.text("hooks uninstall");
        assert_eq!(fs::read_to_string(home.path(CLAUDE)).unwrap(), theirs);
    }
}

#[test]
fn what_the_user_changes_later_survives_too() {
    let home = Home::new();
    home.text("hooks install claude");
    let (mut settings, theirs) = (read(&home, CLAUDE), json!({"type": "command", "command": "say done"}));
    settings["hooks"]["Stop"][0]["hooks"].as_array_mut().unwrap().push(theirs.clone());
    settings["hooks"]["Stop"][0]["hooks"][0]["command"] = "'/old/pawtrail' hook claude >/dev/null 2>&1 || true".into();
    home.write(CLAUDE, settings.to_string());
    assert_eq!(status(&home, "claude")["partlyInstalled"], true);
    home.text("hooks install claude");
    assert_eq!(
        read(&home, CLAUDE)["hooks"]["Stop"],
        json!([{"hooks": [{"type": "command", "command": line("claude"), "timeout": 5}, theirs]}])
    );
    home.text("hooks uninstall --agent claude");
    assert_eq!(read(&home, CLAUDE), json!({"hooks": {"Stop": [{"hooks": [theirs]}]}}));
}

#[test]
fn a_file_that_does_not_parse_is_named_and_never_written() {
    for (broken, cause) in [
        ("{\n  // mine\n}", "a comment on line 2"),
        (r#"{"a": 1,}"#, "trailing comma"),
        (r#"{"hooks": []}"#, "`hooks` is not an object"),
        (r#"{"hooks": {"Stop": "say"}}"#, "`Stop` is not a list"),
    ] {
        let home = Home::new();
        home.write(CLAUDE, broken);
        home.write(".pi/agent/extensions/pawtrail.ts", "// mine");
        let run = home.run("hooks install claude pi codex");
        assert!(
            run.status == 1 && run.stderr.contains(cause) && run.stderr.contains("did not write it"),
            "{}",
            run.stderr
        );
        assert_eq!(status(&home, "codex")["installed"], true);
        home.run("hooks uninstall");
        assert_eq!(
            home.files(".claude").into_values().chain(home.files(".pi").into_values()).collect::<Vec<_>>(),
            [broken.as_bytes(), b"// mine"]
        );
        assert!(home.text("hooks install claude --print").contains("PostToolUseFailure"));
    }
}

#[test]
fn the_installed_line_works_from_any_path_and_succeeds_once_the_program_is_gone() {
    let home = Home::new();
    let program = home.place("Ada's $tools/pawtrail");
    symlink(env!("CARGO_BIN_EXE_pawtrail"), &program).unwrap();
    assert!(
        home.command("hooks install gemini antigravity")
            .env("PATH", program.parent().unwrap())
            .output()
            .unwrap()
            .status
            .success()
    );
    let run = |file, pointer, payload: Value| {
        let line =
            format!("cat >payload; exec <payload; {}", read(&home, file).pointer(pointer).unwrap().as_str().unwrap());
        feed(
            Command::new("/bin/sh")
                .args(["-c", &line])
                .current_dir(home.path(""))
                .env_clear()
                .env("HOME", home.path("")),
            payload.to_string(),
        )
    };
    for session in ["here", "gone"] {
        assert_silent(run(
            ".gemini/settings.json",
            "/hooks/AfterAgent/0/hooks/0/command",
            event("AfterAgent", session),
        ));
        let answer =
            run(".gemini/config/hooks.json", "/pawtrail/PreInvocation/0/command", json!({"conversationId": session}));
        assert!(answer.status.success() && answer.stdout == b"{}\n");
        let _ = fs::remove_file(&program);
    }
    assert_eq!(states(&home), ["gemini here standby", "antigravity here thinking"]);
}

#[test]
fn droids_hooks_go_where_the_users_own_are() {
    let home = Home::new();
    home.write(".factory/settings.json", THEIRS);
    home.text("hooks install");
    assert!(!home.path(".factory/hooks.json").exists());
    assert_eq!(read(&home, ".factory/settings.json")["hooks"]["Stop"][1]["hooks"][0]["command"], line("droid"));
}

#[test]
fn status_says_what_stands_in_the_way() {
    let home = Home::new().with_variable("CODEX_HOME", "moved");
    home.write(
        CLAUDE,
        json!({"disableAllHooks": true, "hooks": {"Stop": [{"hooks": [{"command": "codogotchi-hook"}]}]}}).to_string(),
    );
    home.write("moved/config.toml", "[features]\nhooks = false\n");
    home.text("hooks install");
    let notes = home.text("hooks status claude codex");
    for sign in ["Codogotchi's hook", "disableAllHooks", "hooks = false", "/hooks in Codex"] {
        assert!(notes.split_whitespace().collect::<Vec<_>>().join(" ").contains(sign), "{sign}: {notes}");
    }
    assert_eq!((home.run("hooks install --home .").status, home.run("hooks install aider").status), (2, 2));
}

#[test]
fn the_users_empty_keys_stay() {
    for theirs in [r#"{"version":1,"hooks":{}}"#, r#"{"hooks":{}}"#, "{}"] {
        let home = Home::new();
        home.write(".cursor/hooks.json", theirs);
        home.write(CLAUDE, r#"{"hooks":{"Stop":[]}}"#);
        home.text("hooks install");
        let mut edited = read(&home, CLAUDE);
        edited["deny"] = json!([]);
        home.write(CLAUDE, edited.to_string());
        home.text("hooks uninstall");
        assert_eq!(fs::read_to_string(home.path(".cursor/hooks.json")).unwrap(), theirs);
        assert_eq!(read(&home, CLAUDE), json!({"hooks": {"Stop": []}, "deny": []}));
    }
}

#[test]
fn a_file_that_pawtrail_made_goes_even_after_a_second_install() {
    let (home, file) = (Home::new(), ".factory/hooks.json");
    home.text("hooks install droid");
    home.write(file, read(&home, file).to_string().replace(&line("droid"), "/old/pawtrail hook droid"));
    assert!(home.text("hooks install droid").contains("installed in"));
    home.text("hooks uninstall");
    assert!(home.files(".factory").is_empty());
}

#[test]
fn a_plugin_keeps_its_link_and_an_edited_one_leaves_a_backup() {
    let (home, link) = (Home::new(), ".config/opencode/plugins/pawtrail.js");
    home.write("dotfiles/pawtrail.js", home.text("hooks install opencode --print") + "// mine");
    symlink(home.path("dotfiles/pawtrail.js"), home.place(link)).unwrap();
    home.text("hooks install opencode pi");
    assert!(home.path(link).is_symlink() && status(&home, "opencode")["installed"] == true);
    home.append(".pi/agent/extensions/pawtrail.ts", "// mine");
    home.text("hooks uninstall pi");
    let left: Vec<_> = home.files(".pi/agent/extensions").into_iter().collect();
    assert!(
        matches!(&left[..], [(name, text)] if name.ends_with("pawtrail.ts.pawtrail-backup") && text.ends_with(b"// mine"))
    );
}

#[test]
fn showing_a_pet_is_no_event() {
    let home = Home::new();
    super::send(&home, "claude", event("Stop", "a"));
    let before = status(&home, "claude")["lastEvent"].take();
    for _ in 0..2 {
        home.text("pet show claude");
        assert_eq!(status(&home, "claude")["lastEvent"], before);
    }
    super::send(&home, "claude", event("Stop", "a"));
    assert!(status(&home, "claude")["lastEvent"].as_str() > before.as_str());
}
