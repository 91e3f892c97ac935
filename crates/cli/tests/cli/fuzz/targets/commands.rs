//! The real program, so that the ledger, the history and the tables get odd values too.

use std::fs::File;
use std::process::Command;

use pawtrail_engine::AGENTS;

use super::store::Store;
use super::{Run, seed};
use crate::fuzz::mutation::Vocabulary;
use crate::home::{CONFIG, DATA, Home};

pub const QUESTIONS: &[&str] = &[
    "",
    "daily -b",
    "monthly",
    "session",
    "blocks",
    "limits",
    "explain",
    "agents",
    "search the",
    "show s",
    "tools",
    "files .",
    "watchdog --offline",
];

/// It may refuse, but not crash. Returns whether it succeeded.
pub fn survives(command: &mut Command) -> bool {
    let output = command.output().unwrap();
    let stderr = String::from_utf8_lossy(&output.stderr);
    let arguments: Vec<_> = command.get_args().collect();
    let crash = stderr.find("panicked").map(|start| &stderr[start..]);
    if crash.is_some() || output.status.code().is_none() {
        eprintln!("{}", crash.unwrap_or(&stderr));
        panic!("pawtrail {arguments:?} crashed ({})", output.status);
    }
    output.status.success()
}

pub fn on_any_store(_: &str) -> Run {
    Box::new(|case| {
        let store = Store::of(AGENTS[case as usize % AGENTS.len()].id);
        let mut mutator = store.vocabulary.mutator(case);
        store.mutate(&mut mutator);
        for arguments in ["export", *mutator.pick(QUESTIONS), *mutator.pick(QUESTIONS), *mutator.pick(QUESTIONS)] {
            survives(&mut store.home.command(&format!("{arguments} {}", store.options)));
        }
    })
}

pub fn status_line(_: &str) -> Run {
    let (home, payload) = (Home::fixture(), seed("statusline.json"));
    let vocabulary = Vocabulary::default().with_words_of("cli/src/commands/statusline");
    home.write(CONFIG, "statusline.deadline_ms = 120000");
    home.text("statusline --refresh-for other other.jsonl");
    let no_refresher = home.lock(format!("{DATA}/statusline/refresh.lock"));
    let show = move |payload: &[u8]| {
        let _held = &no_refresher;
        home.write("payload", payload);
        survives(home.command("statusline --cost-source both").stdin(File::open(home.path("payload")).unwrap()))
    };
    assert!(show(&payload));
    Box::new(move |case| _ = show(&vocabulary.mutator(case).mutated(&payload)))
}
