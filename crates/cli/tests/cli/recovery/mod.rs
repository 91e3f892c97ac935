//! A damaged ledger or archive is set aside, and what can be read from it is kept.

mod archive;
mod ledger;

use std::fs;
use std::path::PathBuf;

use crate::home::{DATA, Home, files_in};
use crate::stores::{Edit, claude};

const PAGE: usize = 16384;
/// Enough that their table takes several pages.
const SESSIONS: u64 = 100;
/// The first session's calls, which take several pages too. Each other session has one.
const LONG: u64 = 600;

fn log(session: u64) -> String {
    format!(".claude/projects/-home-ada-shop/{session}.jsonl")
}

fn calls_in(session: u64) -> u64 {
    if session == 0 { LONG } else { 1 }
}

fn is_deleted(session: u64) -> bool {
    session.is_multiple_of(2)
}

/// Every call of a session has 1000 tokens more than its number. After `command`, half of the logs are deleted.
pub fn home_after(command: &str) -> Home {
    let home = Home::new();
    for session in 0..SESSIONS {
        let prompt = claude::user(&format!("ask-{session}"), 0, format!("otter {session}"));
        let call = |call| claude::answer(&format!("{session}-{call}"), 1, [1000 + session, 0, 0, 0]);
        let lines = [prompt].into_iter().chain((0..calls_in(session)).map(call));
        home.log(log(session), &lines.map(|line| line.with("sessionId", session.to_string())).collect::<Vec<_>>());
    }
    home.text(command);
    (0..SESSIONS).filter(|it| is_deleted(*it)).for_each(|session| fs::remove_file(home.path(log(session))).unwrap());
    home
}

/// A copy of the home's data folder, with one database changed.
pub struct DataCopy {
    pub folder: PathBuf,
    pub option: String,
    pub bytes: Vec<u8>,
}

impl DataCopy {
    pub fn new(home: &Home, name: &str, database: &str, harm: impl FnOnce(&mut Vec<u8>)) -> Self {
        let mut files = home.files(DATA);
        let bytes = files.get_mut(&PathBuf::from(database)).unwrap();
        harm(bytes);
        let bytes = bytes.clone();
        files.iter().for_each(|(below, bytes)| home.write(PathBuf::from(name).join(below), bytes));
        Self { folder: home.path(name), option: format!("--data-dir '{name}'"), bytes }
    }

    pub fn set_aside(&self) -> Vec<(PathBuf, Vec<u8>)> {
        files_in(&self.folder).into_iter().filter(|(name, _)| name.to_string_lossy().contains(".damaged-")).collect()
    }

    #[track_caller]
    fn assert_is_set_aside_once(&self) {
        let files = self.set_aside();
        assert!(matches!(&files[..], [(_, bytes)] if *bytes == self.bytes), "{}: {} files", self.option, files.len());
    }
}

fn place_of(bytes: &[u8], part: &[u8]) -> usize {
    bytes.windows(part.len()).position(|window| window == part).unwrap()
}

/// The first column of a query's one row.
fn ask<T: rusqlite::types::FromSql>(home: &Home, database: &str, query: &str) -> T {
    rusqlite::Connection::open(home.path(DATA).join(database)).unwrap().query_row(query, [], |row| row.get(0)).unwrap()
}

/// Where a page starts that `dbstat` lists.
fn page_start(home: &Home, database: &str, condition: &str) -> usize {
    ask::<u32>(home, database, &format!("SELECT pageno - 1 FROM dbstat WHERE {condition}")) as usize * PAGE
}

#[test]
fn a_newer_ledger_and_archive_are_left_alone_even_if_they_look_damaged() {
    let home = home_after("sync");
    home.log(log(1), &[claude::answer("new", 2, [7, 0, 0, 0])]);
    home.text("export --conversations --bundle backup");
    home.log(log(1), &[claude::answer("newer", 2, [7, 0, 0, 0])]);
    for database in ["ledger.db", "history.db"] {
        for is_cut in [false, true] {
            let newer = DataCopy::new(&home, &format!("{database}-{is_cut}"), database, |bytes| {
                bytes[60..64].copy_from_slice(&1000_u32.to_be_bytes());
                bytes.truncate(if is_cut { 2 * PAGE } else { usize::MAX });
            });
            let told = ["daily", "sync", "search otter", "import backup", "forget --usage --yes --session 1"]
                .map(|command| home.run(&format!("{command} {}", newer.option)).stderr);
            assert!(told[1].contains("a newer pawtrail wrote it"), "{told:?}");
            assert!(fs::read(newer.folder.join(database)).unwrap() == newer.bytes, "{}", newer.option);
            assert!(newer.set_aside().is_empty());
            let report = home.json(&format!("daily --session 3 {}", newer.option));
            assert!(report["totals"]["totalTokens"].as_u64() >= Some(1003));
        }
    }
}

#[test]
fn runs_that_meet_the_damage_at_once_set_it_aside_once_and_all_answer_in_full() {
    let home = home_after("sync");
    for (database, command) in [("ledger.db", "export --only calls"), ("history.db", "export --only messages")] {
        let damaged = DataCopy::new(&home, &format!("with-{database}"), database, |bytes| bytes[..100].fill(0));
        let run = || home.text(&format!("{command} {}", damaged.option));
        let answers = std::thread::scope(|scope| [(); 4].map(|()| scope.spawn(run)).map(|run| run.join().unwrap()));
        let whole = home.text(command);
        assert!(answers.iter().all(|answer| *answer == whole), "{database}");
        damaged.assert_is_set_aside_once();
    }
}

#[test]
fn a_lost_list_of_projects_or_of_what_was_forgotten_elsewhere_is_told() {
    let home = home_after("daily");
    for (table, command, told) in [
        ("project", "daily", "working directory instead of their repository"),
        ("forgotten_message", "search otter", "it may be back"),
    ] {
        let start = page_start(&home, "ledger.db", &format!("name = '{table}'"));
        let damaged = DataCopy::new(&home, table, "ledger.db", |bytes| bytes[start..start + PAGE].fill(0));
        assert_eq!(home.run(&format!("{command} {}", damaged.option)).status, 0);
        damaged.assert_is_set_aside_once();
        let warning = home.run(&format!("daily {}", damaged.option)).stderr;
        assert!(warning.contains(told), "{warning}");
    }
}

#[test]
fn without_their_first_page_both_are_recovered_whole_and_what_was_forgotten_stays_so() {
    let home = home_after("sync");
    home.text("forget --usage --yes --session 13");
    let whole = home.text("export");
    for database in ["ledger.db", "history.db"] {
        let damaged = DataCopy::new(&home, &format!("with-{database}"), database, |bytes| bytes[..PAGE].fill(0));
        for _ in 0..2 {
            let run = home.run(&format!("export {}", damaged.option));
            assert!(run.stdout == whole && run.stderr.contains("Lost: none. Moving"), "{}", run.stderr);
            // The new file must be as good as the first.
            let path = damaged.folder.join(database);
            fs::write(&path, [&[0; PAGE], &fs::read(&path).unwrap()[PAGE..]].concat()).unwrap();
        }
        let told = home.run(&format!("forget --usage --yes --session 15 {}", damaged.option));
        assert!(told.status == 0 && told.stderr.matches("is never changed").count() == 3, "{}", told.stderr);
    }
}
