//! Scans of a made-up format into a ledger, for what no real reader can show yet.

mod exchange;

use std::fs;
use std::path::PathBuf;

use pawtrail_agents::{Agent, Extent, Files, Host, Platform, Progress, ReadError, Reader, Root, Sink, Source, Store};
use pawtrail_ledger::{Ledger, LedgerError, Machines, Schema, Unsaved};
use pawtrail_model::{Call, Change, Counts, Key, Moment, Origin, settle};
use pawtrail_scan::{Listings, Target, discover, removal};
use rusqlite::Connection;
use tempfile::TempDir;

/// Reads words like `a=5`. The first version takes ten times each count, and takes the id `noise` for a call.
struct Words(u32);

impl Reader for Words {
    fn version(&self) -> u32 {
        self.0
    }

    fn read(&self, source: &Source, cursor: Option<&[u8]>, sink: &mut Sink) -> Result<Progress, ReadError> {
        let text = fs::read_to_string(source.path)?;
        let known = cursor.filter(|cursor| self.still_holds(source, cursor));
        for word in text[known.map_or(0, <[u8]>::len)..].split_whitespace() {
            let (id, count) = word.split_once('=').ok_or(ReadError::Format("a word has no count".into()))?;
            let input = count.parse::<u64>().unwrap() * if self.0 == 1 { 10 } else { 1 };
            if self.0 == 1 || id != "noise" {
                let tokens = Counts { input, ..Counts::default() }.into();
                sink.call(&Origin::default(), Call::new(Key::of("words", id), Moment::default(), tokens));
            }
        }
        Ok(Progress { extent: if known.is_some() { Extent::Continued } else { Extent::Whole }, cursor: text.into() })
    }

    fn still_holds(&self, source: &Source, cursor: &[u8]) -> bool {
        fs::read(source.path).is_ok_and(|bytes| bytes.starts_with(cursor))
    }
}

const ROOTS: &[Root] = &[Root::home("")];
const FLAWED: Agent =
    Agent { id: "words", stores: &[Store { roots: ROOTS, files: &[Files::new("log", &Words(1))] }], ..Agent::DEFAULTS };
const BETTER: Agent = Agent { stores: &[Store { roots: ROOTS, files: &[Files::new("log", &Words(2))] }], ..FLAWED };
const SNAPSHOT: Agent = Agent { snapshot: true, ..BETTER };

struct Archive(TempDir);

impl Archive {
    fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    fn folder(&self) -> PathBuf {
        self.0.path().join("data")
    }

    fn ledger(&self) -> Ledger {
        Ledger::open(&self.folder()).unwrap()
    }

    fn database(&self) -> Connection {
        Connection::open(Ledger::path(&self.folder())).unwrap()
    }

    fn read(&self, agent: &'static Agent, text: &str) -> Result<Unsaved, String> {
        fs::write(self.0.path().join("log"), text).unwrap();
        let (host, targets) =
            (Host::foreign(self.0.path().into(), Platform::Linux), [Target { agent, extra_roots: Vec::new() }]);
        let found = &discover(&host, &targets, |_| true, &Listings::default(), Moment::default()).found[0];
        let contents = self.ledger().load(&machines(), &|_, _| true, &[]).unwrap();
        let stored = contents.source(found.key);
        let update = found.read(stored.and_then(|stored| stored.bookmark.as_ref()), None);
        Ok(Unsaved::new(&update.map_err(|problem| problem.cause)?.unwrap(), stored))
    }

    /// Also checks that the answer before saving is the one after.
    fn save(&self, update: Unsaved) -> Change {
        let (change, mut updates) = (update.change, vec![update]);
        let unsaved = self.counts_with(&updates);
        self.ledger().save(&mut updates, &[], &machines()).unwrap();
        assert_eq!(self.counts(), unsaved);
        change
    }

    fn scan(&self, agent: &'static Agent, text: &str) -> Change {
        self.save(self.read(agent, text).unwrap())
    }

    fn counts_with(&self, unsaved: &[Unsaved]) -> Vec<u64> {
        let calls = settle(self.ledger().load(&machines(), &|_, _| true, unsaved).unwrap().records).calls;
        let mut counts: Vec<_> = calls.iter().map(|call| call.tokens().input).collect();
        counts.sort();
        counts
    }

    fn counts(&self) -> Vec<u64> {
        self.counts_with(&[])
    }
}

fn machines() -> Machines {
    Machines::new(None, "".as_ref(), [])
}

#[test]
fn a_better_reader_replaces_the_records_of_a_source_that_only_grew() {
    let archive = Archive::new();
    archive.scan(&FLAWED, "a=1 noise=9");
    assert_eq!((archive.scan(&FLAWED, "a=1 noise=9 b=2"), archive.counts()), (Change::Extend, vec![10, 20, 90]));
    assert_eq!((archive.scan(&BETTER, "a=1 noise=9 b=2"), archive.counts()), (Change::Replace, vec![1, 2]));
}

#[test]
fn a_better_reader_corrects_a_rewritten_source_and_keeps_what_is_gone_from_it() {
    for was_seen_rewritten in [true, false] {
        let archive = Archive::new();
        archive.scan(&FLAWED, "gone=7 a=1");
        if was_seen_rewritten {
            assert_eq!(archive.scan(&FLAWED, "a=1"), Change::Reread);
        }
        assert_eq!((archive.scan(&BETTER, "a=1"), archive.counts()), (Change::Correct, vec![1, 70]));
    }
}

#[test]
fn an_older_reader_leaves_a_newer_ones_source_alone() {
    let archive = Archive::new();
    archive.scan(&BETTER, "a=1");
    assert!(archive.read(&FLAWED, "a=1 b=2").err().unwrap().contains("a newer pawtrail"));
}

#[test]
fn a_snapshot_is_replaced_by_a_good_read_and_cleared_only_when_it_is_gone() {
    let archive = Archive::new();
    archive.scan(&SNAPSHOT, "a=5 b=2");
    assert_eq!((archive.scan(&SNAPSHOT, "a=3"), archive.counts()), (Change::Replace, vec![3]));
    assert!(archive.read(&SNAPSHOT, "a=1 broken").is_err());

    let contents = archive.ledger().load(&machines(), &|_, _| true, &[]).unwrap();
    let (name, stored) = (&contents.records.sources()[0], contents.sources().next().unwrap());
    assert!(removal(name, stored.bookmark.as_ref().unwrap()).is_none());
    fs::remove_file(&name.path).unwrap();
    archive.save(Unsaved::new(&removal(name, stored.bookmark.as_ref().unwrap()).unwrap(), Some(stored)));
    assert!(archive.counts().is_empty());
}

#[test]
fn many_appends_leave_few_segments_and_every_call() {
    let (archive, mut text) = (Archive::new(), String::new());
    for count in 1..=1200 {
        text += &format!("{count}={count} ");
        if count % 30 == 0 {
            archive.scan(&BETTER, &text);
        }
    }
    let segments: u32 = archive.database().query_one("SELECT count(*) FROM segment", [], |row| row.get(0)).unwrap();
    assert!((2..=6).contains(&segments), "{segments} segments after 40 appends");
    assert_eq!(archive.counts(), (1..=1200).collect::<Vec<_>>());
}

#[test]
fn a_slower_scan_cannot_undo_a_faster_one() {
    let archive = Archive::new();
    archive.scan(&SNAPSHOT, "a=1");
    let slower = archive.read(&SNAPSHOT, "a=2").unwrap();
    archive.scan(&SNAPSHOT, "a=3");
    archive.ledger().save(&mut vec![slower], &[], &machines()).unwrap();
    assert_eq!(archive.counts(), [3]);
}

#[test]
fn a_scan_that_overlaps_forgetting_saves_none_of_it_from_a_new_source() {
    let archive = Archive::new();
    let mut slower = vec![archive.read(&BETTER, "a=1 b=2").unwrap()];
    let settled = settle(archive.ledger().load(&machines(), &|_, _| true, &slower).unwrap().records);
    let doomed: Vec<_> = settled.calls.iter().filter(|call| call.tokens().input == 1).collect();
    archive.ledger().forget(|tombstones| tombstones.add(&settled, &doomed, Moment::ALWAYS, |_| false)).unwrap();
    archive.ledger().save(&mut slower, &[], &machines()).unwrap();
    assert_eq!(archive.counts(), [2]);
}

#[test]
fn a_recovery_keeps_what_a_log_has_dropped_even_without_its_bookmark() {
    let archive = Archive::new();
    archive.scan(&BETTER, "gone=7 a=1");
    archive.database().execute("UPDATE source SET bookmark = x'01ff'", []).unwrap();
    assert!(archive.ledger().load(&machines(), &|_, _| true, &[]).is_err_and(|error| error.is_damage()));
    Ledger::SCHEMA.recover(&archive.folder(), Moment::default()).unwrap();
    archive.scan(&BETTER, "a=1 b=2");
    assert_eq!(archive.counts(), [1, 2, 7]);
}

#[test]
fn a_later_version_migrates_the_ledger_with_every_record_even_if_it_must_recover_it_first() {
    const LATER: Schema =
        Schema { migrations: &[Ledger::SCHEMA.migrations[0], "CREATE TABLE later (id ANY) STRICT"], ..Ledger::SCHEMA };
    for is_damaged in [false, true] {
        let archive = Archive::new();
        archive.scan(&BETTER, "a=1 b=2");
        if is_damaged {
            let file = fs::File::options().write(true).open(Ledger::path(&archive.folder())).unwrap();
            file.set_len(file.metadata().unwrap().len() - (16 << 10)).unwrap();
            LATER.recover(&archive.folder(), Moment::default()).unwrap();
        }
        let migrated = LATER.open(&archive.folder(), Default::default()).unwrap();
        migrated.execute_batch("DROP TABLE later; PRAGMA user_version = 1").unwrap();
        assert_eq!((archive.counts(), LATER.set_aside_in(&archive.folder()).len()), (vec![1, 2], is_damaged.into()));
    }
}

#[test]
fn a_newer_ledger_is_refused_untouched() {
    let archive = Archive::new();
    archive.scan(&BETTER, "a=1");
    archive.database().pragma_update(None, "user_version", 1000).unwrap();
    let bytes = || fs::read(Ledger::path(&archive.folder())).unwrap();
    let before = bytes();
    assert!(matches!(Ledger::open(&archive.folder()), Err(LedgerError::TooNew)));
    assert!(bytes() == before);
}

#[cfg(unix)]
#[test]
fn the_folder_and_its_files_are_private() {
    use std::os::unix::fs::PermissionsExt;
    let archive = Archive::new();
    archive.scan(&BETTER, "a=1");
    let mode = |name| fs::metadata(archive.folder().join(name)).unwrap().permissions().mode() & 0o777;
    assert_eq!([".", "ledger.db", "ledger.lock"].map(mode), [0o700, 0o600, 0o600]);
}
