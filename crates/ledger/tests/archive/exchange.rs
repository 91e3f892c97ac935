//! Ledgers that bill, forget and send to each other at random all end with the same calls.

use std::collections::{BTreeMap, BTreeSet};

use pawtrail_ledger::{Ledger, Machines, SentMachine, SentSource, Unsaved};
use pawtrail_model::*;
use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::RngSeed;
use tempfile::TempDir;

const NAMES: [&str; 3] = ["ash", "birch", "cedar"];
/// Calls below it are in logs, and those from it on in snapshots. A call's id is its time too.
const FIRST_OF_SNAPSHOTS: i64 = 6;
const IDS: i64 = 10;

#[derive(Clone, Debug)]
enum Step {
    /// A log gains a call, or a fuller copy of it.
    Log(i64, u64),
    /// A log gains an observation of the one running total, which grows by 100 each millisecond.
    Total(i64),
    Snapshot(BTreeSet<i64>),
    Forget(i64),
    Export,
    Import(Index),
}

fn step() -> impl Strategy<Value = Step> {
    prop_oneof![
        3 => (0..FIRST_OF_SNAPSHOTS, 1..9u64).prop_map(|(id, count)| Step::Log(id, count)),
        2 => (0..IDS).prop_map(Step::Total),
        2 => prop::collection::btree_set(FIRST_OF_SNAPSHOTS..IDS, 0..3).prop_map(Step::Snapshot),
        1 => (0..IDS).prop_map(Step::Forget),
        3 => Just(Step::Export),
        3 => any::<Index>().prop_map(Step::Import),
    ]
}

fn at(millis: i64) -> Moment {
    Moment::from_millis(millis).unwrap()
}

fn output(output: u64) -> Tokens {
    Counts { output, ..Counts::default() }.into()
}

fn calls(calls: impl IntoIterator<Item = (i64, u64)>) -> Batch {
    let mut batch = Batch::default();
    for (id, count) in calls {
        batch.push_call(&Origin::default(), Call::new(Key::of("test", id), at(id), output(count)));
    }
    batch
}

fn total(millis: i64) -> Batch {
    let mut batch = Batch::default();
    let origin = batch.intern(&Origin { grain: Grain::Sum, ..Origin::default() });
    let parts = vec![TotalPart { tokens: output(100 * (millis as u64 + 1)), extras: Extras::default(), origin }];
    let (series, includes) = (Key::of("test", "total"), Includes::NoCalls);
    batch.totals.push(RunningTotal { series, at: at(millis), includes, inherited: false, scope: None, parts });
    batch
}

struct Peer {
    ledger: Ledger,
    configured: Machines,
    _folder: TempDir,
}

/// The time, whether it comes from the running total, the count and the machine.
type Row = (i64, bool, u64, String);

impl Peer {
    fn new(name: &str) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let configured = Machines::new(Some(name), "/home".as_ref(), []);
        Self { ledger: Ledger::open(folder.path()).unwrap(), configured, _folder: folder }
    }

    fn machines(&self) -> Machines {
        self.ledger.machines(&self.configured).unwrap()
    }

    /// Every machine has its files at the same paths.
    fn read(&mut self, path: &str, change: Change, mut batch: Batch) {
        let source = SourceName { agent: AgentId::new("test"), path: path.into() };
        let contents = self.ledger.load(&self.machines(), &|_, _| true, &[]).unwrap();
        contents.tombstones.apply(&mut batch);
        let stored = contents.source(source.key());
        let update = Unsaved::new(&Update { source, change, bookmark: Bookmark::default(), batch }, stored);
        self.ledger.save(&mut vec![update], &[], &self.configured).unwrap();
    }

    fn settled(&self) -> Settled {
        settle(self.ledger.load(&self.machines(), &|_, _| true, &[]).unwrap().records)
    }

    /// Returns whether it held a call of that id.
    fn forget(&mut self, id: i64) -> bool {
        let settled = self.settled();
        let doomed: Vec<_> = settled.calls.iter().filter(|call| call.at == at(id)).collect();
        self.ledger.forget(|tombstones| tombstones.add(&settled, &doomed, at(id)..at(id + 1), |_| true)).unwrap();
        doomed.iter().any(|call| call.key == Key::of("test", id))
    }

    fn export(&mut self, now: usize) -> Vec<u8> {
        let machines = self.machines();
        let (id, ledger) = (self.ledger.identity(&machines).unwrap().id, &self.ledger);
        let held = ledger.held(&machines).unwrap();
        let sources: Vec<_> =
            held.iter().filter_map(|held| ledger.sent_source(held, &machines, false).unwrap()).collect();
        let machines = ledger.sent_machines(id, &machines, at(now as i64), |_| true).unwrap();
        postcard::to_stdvec(&(machines, ledger.tombstones().unwrap(), sources)).unwrap()
    }

    /// Returns whether anything changed.
    fn import(&mut self, bytes: &[u8]) -> bool {
        let (machines, tombstones, sources): (Vec<SentMachine>, Tombstones, Vec<SentSource>) =
            postcard::from_bytes(bytes).unwrap();
        let id = self.ledger.identity(&self.configured).unwrap().id;
        let mut receipt = self.ledger.receive(id, &machines, &tombstones, &[]).unwrap();
        sources.into_iter().for_each(|source| receipt.source(source).unwrap());
        receipt.commit().unwrap()
    }

    fn rows(&self) -> BTreeSet<Row> {
        let settled = self.settled();
        let row = |call: &Call| {
            let (is_sum, machine) = (settled.origin(call.origin).grain == Grain::Sum, settled.machine(call.origin));
            (call.at.millis(), is_sum, call.tokens().output, machine.unwrap().to_owned())
        };
        let rows: BTreeSet<_> = settled.calls.iter().map(row).collect();
        assert_eq!(rows.len(), settled.calls.len());
        rows
    }
}

/// What the machines did, kept apart from any ledger.
#[derive(Default)]
struct Truth {
    logs: [BTreeMap<i64, u64>; 3],
    snapshots: [BTreeSet<i64>; 3],
    forgotten: BTreeSet<i64>,
}

impl Truth {
    /// Each call with its largest count, on the first machine by name that has it.
    fn rows(&self) -> BTreeSet<Row> {
        let row = |id: i64| {
            let count =
                |machine: usize| self.logs[machine].get(&id).copied().or(self.snapshots[machine].get(&id).map(|_| 7));
            let owner = (0..3).find(|machine| count(*machine).is_some())?;
            Some((id, false, (0..3).filter_map(count).max()?, NAMES[owner].to_owned()))
        };
        (0..IDS).filter(|id| !self.forgotten.contains(id)).filter_map(row).collect()
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 32, rng_seed: RngSeed::Fixed(8), failure_persistence: None, ..Default::default() })]

    #[test]
    fn no_order_repeat_or_circle_of_imports_changes_what_counts(
        steps in prop::collection::vec((0..3usize, step()), 15..40),
        order in prop::collection::vec(any::<u8>(), 43),
    ) {
        let (mut peers, mut truth, mut bundles) = (NAMES.map(Peer::new), Truth::default(), Vec::new());
        for (machine, step) in steps {
            let peer = &mut peers[machine];
            match step {
                Step::Log(id, count) => {
                    peer.read("log", Change::Extend, calls([(id, count)]));
                    truth.logs[machine].entry(id).and_modify(|known| *known = count.max(*known)).or_insert(count);
                }
                Step::Total(millis) => peer.read("log", Change::Extend, total(millis)),
                Step::Snapshot(ids) => {
                    peer.read("snapshot", Change::Replace, calls(ids.iter().map(|id| (*id, 7))));
                    truth.snapshots[machine] = ids;
                }
                Step::Forget(id) => truth.forgotten.extend(peer.forget(id).then_some(id)),
                Step::Export => bundles.push(peer.export(bundles.len())),
                Step::Import(_) if bundles.is_empty() => {}
                Step::Import(place) => _ = peer.import(&bundles[place.index(bundles.len())]),
            }
        }

        // A newcomer takes every bundle ever made, in any order.
        peers.iter_mut().for_each(|peer| bundles.push(peer.export(bundles.len())));
        let (mut newcomer, mut shuffled) = (Peer::new("dogwood"), order.iter().zip(&bundles).collect::<Vec<_>>());
        shuffled.sort();
        shuffled.iter().for_each(|(_, bundle)| _ = newcomer.import(bundle));
        let rows = newcomer.rows();
        prop_assert_eq!(rows.iter().filter(|row| !row.1).cloned().collect::<BTreeSet<_>>(), truth.rows());
        prop_assert!(rows.iter().filter(|row| row.1).map(|row| row.2).sum::<u64>() <= 100 * IDS as u64);

        // Twice round a circle tells everyone everything, and then nothing is news.
        for from in [0, 1, 2, 0, 1] {
            let bundle = peers[from].export(100);
            peers[(from + 1) % 3].import(&bundle);
        }
        for peer in &mut peers {
            prop_assert_eq!(&peer.rows(), &rows);
            prop_assert!(!newcomer.import(&peer.export(101)));
            prop_assert!(!bundles.iter().any(|bundle| peer.import(bundle)));
        }
    }
}
