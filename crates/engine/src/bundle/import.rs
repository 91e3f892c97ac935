use std::collections::BTreeSet;
use std::io::BufRead;

use foldhash::HashMap;
use itertools::Itertools;
use pawtrail_history::HistoryError;
use pawtrail_ledger::{Ledger, LedgerError, MachineKey, create_private_folder};
use pawtrail_model::{AgentId, Call, Grain, Key, Moment};
use pawtrail_scan::Meter;

use super::container::{Kind, Spool};
use super::{BundleError, Manifest, TextPart, UsagePart};
use crate::{Engine, EngineError, Snapshot};

/// One that has arrived whole, and of which nothing is imported yet.
pub struct Bundle {
    /// For messages.
    name: String,
    manifest: Manifest,
    spool: Spool,
}

/// What an import changed in the reports.
#[derive(Default)]
pub struct Merged {
    pub machines: Vec<String>,
    pub new_calls: u64,
    pub new_tokens: u64,
    /// Forgotten on another machine, or dropped there by a snapshot or a better reader.
    pub removed_calls: u64,
    /// Any record did, as when a call's counts were still partial in an earlier bundle.
    pub has_changed: bool,
    pub new_messages: u64,
    pub removed_messages: u64,
    pub warnings: Vec<String>,
}

impl Bundle {
    pub fn has_conversations(&self) -> bool {
        self.spool.has(Kind::Text)
    }

    fn refusal(&self, cause: BundleError) -> EngineError {
        refusal(&self.name, cause)
    }

    fn check_machine(&self, key: MachineKey) -> Result<(), EngineError> {
        let is_listed = self.manifest.machines.iter().any(|machine| machine.key == key);
        is_listed.then_some(()).ok_or_else(|| self.refusal(BundleError::Senseless("it does not list all its machines")))
    }
}

fn refusal(name: &str, cause: BundleError) -> EngineError {
    EngineError::Failure(format!("{name}: {cause}. Nothing was imported"))
}

impl Engine {
    /// `start` is what has been read of it already.
    pub(crate) fn open_bundle(&self, name: &str, start: &[u8], rest: impl BufRead) -> Result<Bundle, EngineError> {
        let file = create_private_folder(&self.data_dir).and_then(|()| tempfile::tempfile_in(&self.data_dir));
        let file = file.map_err(|error| EngineError::at(&self.data_dir, error))?;
        let spool = Spool::fill(file, start, rest).map_err(|cause| refusal(name, cause))?;
        let manifest = spool.parts(Kind::Manifest).next().unwrap_or(Err(BundleError::Senseless("it has no manifest")));
        let bundle = Bundle { name: name.into(), manifest: manifest.map_err(|cause| refusal(name, cause))?, spool };
        // The ledger takes its parts in one transaction, but that has ended by the time the history takes these.
        for part in bundle.spool.parts::<TextPart>(Kind::Text) {
            let messages = part.map_err(|cause| bundle.refusal(cause))?.messages;
            messages.iter().try_for_each(|message| bundle.check_machine(message.thread.machine))?;
        }
        Ok(bundle)
    }

    pub fn import_bundle(&self, bundle: &Bundle, meter: &dyn Meter) -> Result<Merged, EngineError> {
        self.recovering(|| self.merge(bundle, meter))
    }

    fn merge(&self, bundle: &Bundle, meter: &dyn Meter) -> Result<Merged, EngineError> {
        let before = counted(&self.refresh(meter));
        let mut merged = Merged::default();
        let keys = self.take_usage(bundle, &mut merged)?;
        if merged.has_changed {
            self.remove_excerpts(Moment::ALWAYS.end);
            let after = counted(&self.refresh(meter));
            let only_in = |one: &Counted, other: &Counted| {
                one.iter().filter(|(key, (_, is_request))| *is_request && !other.contains_key(key)).count() as u64
            };
            (merged.new_calls, merged.removed_calls) = (only_in(&after, &before), only_in(&before, &after));
            let growth = after.iter().map(|(key, now)| now.0.saturating_sub(before.get(key).map_or(0, |was| was.0)));
            merged.new_tokens = growth.fold(0, u64::saturating_add);
        }
        self.take_text(bundle, &keys, &mut merged)?;
        Ok(merged)
    }

    /// Returns, for the sender's key of each machine, this ledger's.
    fn take_usage(&self, bundle: &Bundle, merged: &mut Merged) -> Result<HashMap<MachineKey, MachineKey>, EngineError> {
        let failed = |error: LedgerError| self.ledger_error(error);
        let Manifest { machines, tombstones, forgotten_messages } = &bundle.manifest;
        let mut ledger = Ledger::open(&self.data_dir).map_err(failed)?;
        let (id, known) = (self.identity(&mut ledger).map_err(failed)?, self.machines());
        let mut receipt = ledger.receive(id, machines, tombstones, forgotten_messages).map_err(failed)?;
        let (mut agents, mut senders) = (BTreeSet::<AgentId>::new(), BTreeSet::new());
        for part in bundle.spool.parts::<UsagePart>(Kind::Usage) {
            let UsagePart { sources, projects } = part.map_err(|cause| bundle.refusal(cause))?;
            for mut source in sources {
                bundle.check_machine(source.machine)?;
                if !source.batch.is_whole() {
                    return Err(bundle.refusal(BundleError::Senseless("a call in it has no session")));
                }
                agents.extend(source.batch.has_usage().then(|| source.name.agent.clone()));
                senders.insert(source.machine);
                receipt.source(source).map_err(failed)?;
            }
            for (machine, cwd, repository) in projects {
                bundle.check_machine(machine)?;
                receipt.project(machine, &cwd, &repository).map_err(failed)?;
            }
        }
        let keys = receipt.keys();
        merged.has_changed = receipt.commit().map_err(failed)?;

        let senders = machines.iter().filter(|machine| senders.contains(&machine.key));
        merged.machines = senders.clone().map(|machine| machine.name.to_string()).sorted().dedup().collect();
        let is_new_namesake = |key: &MachineKey, name: &str| name == known[0].name && known.find(*key).is_none();
        if senders.into_iter().any(|machine| is_new_namesake(&keys[&machine.key], &machine.name)) {
            merged.warnings.push(format!(
                "the bundle is from a machine that is called `{}` too, so it is taken for a backup of this one; \
                 if it is another, give either a `machine` in its config",
                known[0].name
            ));
        }
        for agent in agents.iter().filter(|id| !self.is_switched_on(id.as_str())) {
            merged.warnings.push(match self.agent(agent.as_str()) {
                Ok(_) => format!("the calls of {agent} are kept, but count only with `agents.{agent}.enabled = true`"),
                Err(_) => format!("the calls of {agent} are kept, but count only with its plugin or a newer pawtrail"),
            });
        }
        Ok(keys)
    }

    fn take_text(
        &self,
        bundle: &Bundle,
        keys: &HashMap<MachineKey, MachineKey>,
        merged: &mut Merged,
    ) -> Result<(), EngineError> {
        let failed = |error: HistoryError| self.history_error(error);
        let forgotten = &bundle.manifest.forgotten_messages;
        if !forgotten.is_empty() && self.history_path().exists() {
            merged.removed_messages = self.forget_messages(forgotten)? as u64;
        }
        if !bundle.has_conversations() {
            return Ok(());
        }
        if !self.history_is_on() {
            merged.warnings.push("the bundle's conversations were left out, since history is off in the config".into());
            return Ok(());
        }
        let (mut history, (machines, projects)) = (self.open_history()?, self.known_places());
        self.with_policy(&machines, &projects, |policy| {
            let mut intake = history.intake(policy).map_err(failed)?;
            for part in bundle.spool.parts::<TextPart>(Kind::Text) {
                let mut part = part.map_err(|cause| EngineError::Failure(format!("{}: {cause}", bundle.name)))?;
                part.messages.iter_mut().for_each(|message| message.thread.machine = keys[&message.thread.machine]);
                intake.add(part.messages, &part.titles).map_err(failed)?;
            }
            merged.new_messages = intake.commit().map_err(failed)?;
            Ok(())
        })
    }
}

/// Each record's tokens, and whether reports count it as a call.
type Counted = HashMap<Key, (u64, bool)>;

fn counted(Snapshot { usage, .. }: &Snapshot) -> Counted {
    let entry = |call: &Call| {
        let (tokens, grain) = (call.tokens().total(), usage.settled.origin(call.origin).grain);
        (call.key, (tokens, tokens > 0 && grain == Grain::Request))
    };
    usage.settled.calls.iter().map(entry).collect()
}
