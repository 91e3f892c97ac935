use std::fs;

use pawtrail_engine::AGENTS;
use rayon::prelude::*;
use serde_json::json;

use super::{call, machine};
use crate::every_agent::fixture;
use crate::home::{CONFIG, DATA, Home};
use crate::stores::claude;

const CATPAW: &str = "Library/Application Support/catpaw-moon/catpaw-memory-1001.db";
const CATPAW_ON: &str = "agents.catpaw.enabled = true\n";

#[test]
fn a_pipe_adds_up_two_machines_and_what_both_hold_counts_once() {
    let (laptop, server) =
        (machine("laptop", &[("otter", 1), ("both", 20)]), machine("box", &[("both", 20), ("heron", 300)]));
    let merged = laptop.pull(&server, "");
    assert_eq!(
        [&merged["machines"], &merged["newCalls"], &merged["newTokens"]],
        [&json!(["box"]), &json!(1), &json!(300)]
    );
    server.pull(&laptop, "");
    for home in [&laptop, &server] {
        assert_eq!(home.tokens_by("machine"), ["box=320", "laptop=1"]);
    }

    let (before, bundle) = (laptop.files(DATA), server.bundle(""));
    laptop.import(&bundle);
    let settled = laptop.files(DATA);
    laptop.write("in.bundle", &bundle);
    assert_eq!(laptop.text("import in.bundle"), "Nothing is new in the bundle of box, laptop.\n");
    assert!(laptop.files(DATA) == settled && before.keys().eq(settled.keys()));
}

#[test]
fn the_filter_reaches_reports_explain_and_export() {
    let (laptop, server) = (machine("laptop", &[("otter", 1), ("both", 20)]), machine("box", &[("both", 20)]));
    laptop.pull(&server, "");
    assert_eq!(laptop.tokens_by("session --machine BOX"), ["both=20"]);
    assert_eq!(laptop.json("daily --machine laptop")["totals"]["totalTokens"], 1);
    assert_eq!(laptop.json("daily --machine laptop,bx")["warnings"], json!(["no call has the machine `bx`"]));
    let explained = &laptop.json("explain --machine box")["calls"][0];
    let log = ".claude/projects/-home-ada-shop/both.jsonl";
    assert_eq!([&explained["machine"], &explained["file"]], [&json!("box"), &json!(server.path(log))]);
    assert_eq!(explained["droppedCopies"], json!([format!("laptop:{}", laptop.path(log).display())]));
    let exported = laptop.text("export --only calls --machine box");
    assert!(exported.lines().count() == 1 && exported.contains(r#""machine":"box""#), "{exported}");

    let third = machine("third", &[]);
    third.pull(&laptop, "--machine laptop");
    assert_eq!(third.tokens_by("machine"), ["laptop=21"]);
    let partial = laptop.run("export --bundle - --since 7d");
    assert!(partial.status == 2 && partial.stdout.is_empty() && partial.stderr.contains("--agent and --machine"));
}

#[test]
fn what_was_forgotten_stays_so_whichever_way_it_comes_back() {
    let (laptop, server) = (machine("laptop", &[("otter", 1), ("stoat", 20)]), machine("box", &[("heron", 300)]));
    let old = laptop.bundle("");
    server.import(&old);
    laptop.text("forget --usage --session stoat --yes");
    assert_eq!(laptop.pull(&server, "")["newTokens"], 300);
    assert_eq!(server.pull(&laptop, "")["removedCalls"], 1);
    for home in [&laptop, &server] {
        home.import(&old);
        assert_eq!(home.tokens_by("session"), ["heron=300", "otter=1"]);
    }
    assert!(laptop.run("forget --usage --machine box").stderr.contains("imports a bundle from this one removes them"));
    assert_eq!(laptop.json("forget --usage --machine box --yes")["calls"], 1);
    laptop.pull(&server, "");
    assert_eq!(laptop.tokens_by("machine"), ["laptop=1"]);
}

#[test]
fn forgetting_a_machine_spares_what_it_only_has_copies_of() {
    let (laptop, server) = (machine("laptop", &[]), machine("server", &[("heron", 300)]));
    let lines = [
        claude::user("u", 0, "Hello"),
        claude::answer("a", 1, [1, 0, 0, 0]),
        claude::cost_state(claude::MODEL, [21, 0, 0, 0]),
    ];
    [&laptop, &server].iter().for_each(|home| home.log(claude::LOG, &lines));
    laptop.pull(&server, "--conversations");
    assert_eq!(laptop.tokens_by("machine"), ["laptop=21", "server=300"]);
    laptop.text("forget --usage --machine server --yes");
    assert_eq!([laptop.tokens_by("machine"), laptop.prompts("")], [["laptop=21"], ["laptop: Hello"]]);
}

#[test]
fn forgetting_a_machine_spares_what_another_holds_too_even_if_it_is_the_first_by_name() {
    let (laptop, server) = (machine("laptop", &[("both", 20)]), machine("box", &[("both", 20), ("heron", 300)]));
    let lines = [claude::answer("a", 1, [1, 0, 0, 0]), claude::cost_state(claude::MODEL, [5, 0, 0, 0])];
    [&laptop, &server].iter().for_each(|home| home.log(claude::LOG, &lines));
    laptop.pull(&server, "--conversations");
    let forgotten = laptop.json("forget --usage --machine box --yes");
    assert_eq!(["calls", "messages", "sparedCalls"].map(|key| forgotten[key].as_u64()), [1, 2, 2].map(Some));
    assert_eq!(laptop.tokens_by("session"), ["both=20", "one=5"]);
    assert_eq!(laptop.prompts(""), ["box: Find the both"]);
    let again = laptop.run("forget --usage --machine box --yes");
    assert!(again.stdout == "Nothing was removed.\n" && again.stderr.contains("and 2 calls"), "{}", again.stderr);

    laptop.text("forget --usage --machine box,laptop --yes");
    assert_eq!((laptop.tokens(), laptop.prompts("").len()), (0, 0));
}

#[test]
fn that_an_agent_stores_no_counts_outlasts_its_logs_and_travels() {
    let history = json!([{ "message": { "role": "assistant", "content": "Done." } }]);
    let (laptop, server, third) = (machine("laptop", &[("otter", 1)]), machine("box", &[]), machine("third", &[]));
    server.log(".continue/sessions/a.json", &[json!({ "sessionId": "a", "history": history })]);
    laptop.pull(&server, "");
    third.pull(&laptop, "");
    fs::remove_dir_all(server.path(".continue")).unwrap();
    for home in [&server, &laptop, &third] {
        assert_eq!(home.json("monthly --machine box")["notRecorded"], json!(["continue"]));
        let run = home.run("monthly");
        assert!((run.stdout + &run.stderr).contains("No readable token counts are stored by continue."));
    }
    assert_eq!(laptop.json("monthly --machine laptop")["notRecorded"], json!([]));
}

#[test]
fn a_filter_that_would_do_nothing_is_refused() {
    let laptop = machine("laptop", &[]);
    laptop.write("in.bundle", machine("box", &[("otter", 1)]).bundle(""));
    let mut calls = vec!["import in.bundle --agent claude".to_owned()];
    for filter in ["--since 2026-11", "--machine nope", "--project shop", "--session a", "--model m"] {
        calls.extend(["import in.bundle", "agents", "sync"].map(|command| format!("{command} {filter}")));
    }
    for call in calls {
        let run = laptop.run(&call);
        assert!(run.status == 2 && run.stderr.contains("no filter"), "{call}: {}", run.stderr);
    }
    assert_eq!(laptop.tokens(), 0);
}

fn mac() -> Home {
    let mac = fixture("catpaw").0;
    mac.write(CONFIG, format!("machine = 'mac'\n{CATPAW_ON}"));
    mac
}

#[test]
fn what_a_snapshot_dropped_leaves_every_machine_and_an_older_bundle_does_not_bring_it_back() {
    let (mac, laptop) = (mac(), machine("laptop", &[]));
    let old = mac.bundle("--platform macos");
    assert!(laptop.import(&old)["warnings"][0].as_str().unwrap().contains("agents.catpaw.enabled = true"));
    assert_eq!(laptop.tokens(), 0);
    laptop.append(CONFIG, CATPAW_ON);
    assert_eq!(laptop.tokens(), 589);

    fs::remove_file(mac.path(CATPAW)).unwrap();
    let (stale, new) = (laptop.bundle(""), mac.bundle("--platform macos"));
    for home in [&laptop, &mac] {
        [&new, &old, &stale].iter().for_each(|bundle| _ = home.import(bundle));
        assert_eq!(home.tokens_by("machine --platform macos"), ["mac=9"]);
    }
}

#[test]
fn a_restored_backup_does_not_hold_on_to_what_a_snapshot_drops_later() {
    let mac = mac();
    let backup = mac.bundle("--platform macos");
    fs::remove_dir_all(mac.path(DATA)).unwrap();
    fs::rename(mac.path("Library"), mac.path("away")).unwrap();
    mac.import(&backup);
    assert_eq!(mac.tokens_by("machine --platform macos"), ["mac=589"]);
    fs::rename(mac.path("away"), mac.path("Library")).unwrap();
    assert_eq!(mac.tokens_by("machine --platform macos"), ["mac=589"]);
    fs::remove_dir_all(mac.path(CATPAW).parent().unwrap()).unwrap();
    assert_eq!(mac.tokens_by("machine --platform macos"), ["mac=9"]);
}

#[test]
fn what_a_snapshot_drops_leaves_other_machines_after_its_ledger_is_moved_or_restored() {
    for way in ["moved", "on a new host", "restored"] {
        let (mac, laptop) = (mac(), machine("laptop", &[]));
        laptop.append(CONFIG, CATPAW_ON);
        let (old, files) = (mac.bundle("--platform macos"), mac.files(DATA));
        fs::rename(mac.path(DATA), mac.path("away")).unwrap();
        if way == "restored" {
            mac.import(&old);
        } else {
            files.iter().for_each(|(name, bytes)| mac.write(mac.path(DATA).join(name), bytes));
        }
        if way == "on a new host" {
            let ledger = rusqlite::Connection::open(mac.path(DATA).join("ledger.db")).unwrap();
            ledger.execute("UPDATE ledger SET place = 'the old host'", []).unwrap();
        }
        assert_eq!(mac.tokens_by("machine --platform macos"), ["mac=589"], "{way}");
        fs::remove_file(mac.path(CATPAW)).unwrap();
        for bundle in [&old, &mac.bundle("--platform macos"), &old] {
            laptop.import(bundle);
        }
        assert_eq!(laptop.tokens_by("machine"), ["mac=9"], "{way}");
        mac.write(CONFIG, format!("machine = 'air'\n{CATPAW_ON}"));
        laptop.pull(&mac, "--platform macos");
        assert_eq!(laptop.tokens_by("machine"), ["air=9"], "{way}");
    }
}

#[test]
fn a_backup_restores_projects_that_are_gone_and_keeps_out_what_was_forgotten() {
    let home = machine("laptop", &[("stoat", 20)]);
    let worktree = home.path("fix").display().to_string();
    home.write("fix/.git", "gitdir: /srv/shop/.git/worktrees/fix\n");
    home.log(claude::LOG, &[crate::stores::Edit::with(claude::answer("a", 0, [1, 0, 0, 0]), "cwd", worktree)]);
    home.text("forget --usage --session stoat --yes");
    let backup = home.bundle("");
    [DATA, "fix"].iter().for_each(|folder| fs::remove_dir_all(home.path(folder)).unwrap());
    assert!(home.import(&backup)["warnings"][0].as_str().unwrap().contains("taken for a backup"));
    assert_eq!([home.tokens_by("project"), home.tokens_by("machine")], [["/srv/shop=1"], ["laptop=1"]]);
}

#[test]
fn every_agents_backup_restores_the_same_reports_alone_and_beside_the_logs() {
    AGENTS.par_iter().for_each(|agent| {
        let (home, setup) = fixture(agent.id);
        let (empty, only) = (Home::new(), format!("--agent {}", agent.id));
        let options = format!("{setup} {only}");
        let rows = |home: &Home, options: &str| {
            let by = "hour,agent,provider,model,project,branch,session,subagent,machine";
            let mut report = home.json(&format!("report --by {by} --sort key {options}"));
            [report["rows"].take(), report["notRecorded"].take()]
        };
        let (expected, backup) = (rows(&home, &options), home.bundle(&options));
        empty.import(&backup);
        assert_eq!(rows(&empty, &only), expected, "{} alone", agent.id);
        home.text(&format!("import out.bundle {setup} --data-dir restored"));
        assert_eq!(rows(&home, &format!("{options} --data-dir restored")), expected, "{} beside its logs", agent.id);
    });
}

#[test]
fn a_copied_data_folder_sends_as_a_ledger_of_its_own() {
    let (laptop, clone) = (machine("laptop", &[("otter", 1)]), machine("clone", &[("heron", 20)]));
    laptop.bundle("");
    laptop.files(DATA).iter().for_each(|(name, bytes)| clone.write(clone.path(DATA).join(name), bytes));
    laptop.pull(&clone, "");
    assert_eq!(laptop.tokens_by("machine"), ["clone=21"]);
}

#[test]
fn a_new_name_travels_and_an_older_bundle_does_not_undo_it() {
    let (laptop, server) = (machine("laptop", &[]), machine("box", &[("otter", 1)]));
    let old = server.bundle("");
    server.write(CONFIG, "machine = 'devbox'");
    call(&server, "heron", 20);
    for bundle in [&old, &server.bundle(""), &old] {
        laptop.import(bundle);
    }
    assert_eq!(laptop.tokens_by("machine"), ["devbox=21"]);
}

#[test]
fn an_agent_that_is_off_stays_home_and_a_failed_export_leaves_the_last_backup() {
    let (laptop, server) = (machine("laptop", &[]), machine("box", &[("otter", 1)]));
    let backup = server.bundle("");
    server.append(CONFIG, "agents.claude.enabled = false");
    assert_eq!(laptop.pull(&server, "")["machines"], json!([]));

    let ledger = rusqlite::Connection::open(server.path(DATA).join("ledger.db")).unwrap();
    ledger.pragma_update(None, "user_version", 1000).unwrap();
    let run = server.run("export --bundle out.bundle");
    assert!(run.status == 1 && run.stderr.contains("no bundle was made"), "{}", run.stderr);
    assert_eq!(fs::read(server.path("out.bundle")).unwrap(), backup);
    #[cfg(unix)]
    assert_eq!(std::os::unix::fs::MetadataExt::mode(&server.path("out.bundle").metadata().unwrap()) & 0o777, 0o600);
}
