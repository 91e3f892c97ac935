use std::io::Write;

use foldhash::HashSet;
use itertools::Itertools;
use pawtrail_history::{Incoming, masked};
use pawtrail_ledger::{Ledger, LedgerError, Projects, SentSource};
use pawtrail_model::{Machine, MachineId, Moment, Name};
use pawtrail_report::Filter;
use pawtrail_scan::Meter;
use rayon::prelude::*;

use super::container::{Kind, Packed, Writer};
use super::{BundleError, Manifest, TextPart, UsagePart};
use crate::{Archive, Engine, EngineError};

/// Records in a part. About a megabyte, beyond which compression gains little.
const RECORDS_IN_A_PART: usize = 16_384;
/// Of text, to be masked and compressed side by side.
const PARTS_AT_ONCE: usize = 8;

#[derive(Clone, Copy)]
pub struct BundleOptions {
    pub conversations: bool,
    pub shows_secrets: bool,
}

#[derive(Default)]
pub struct Bundled {
    /// Each counted once.
    pub calls: u64,
    pub messages: u64,
    pub machines: Vec<String>,
    pub bytes: u64,
    pub warnings: Vec<String>,
}

/// Keeps a closed pipe recognisable.
#[derive(Debug, thiserror::Error)]
pub enum ExportError {
    #[error(transparent)]
    Engine(#[from] EngineError),
    #[error(transparent)]
    Output(std::io::Error),
}

impl From<BundleError> for ExportError {
    fn from(error: BundleError) -> Self {
        match error {
            BundleError::Io(error) => Self::Output(error),
            error => EngineError::Failure(format!("{error}; --agent or --machine makes smaller ones")).into(),
        }
    }
}

impl Engine {
    /// Brings the ledger up to date, and writes the sources of the agents and machines that the filter takes.
    pub fn export_bundle(
        &self,
        options: BundleOptions,
        out: &mut dyn Write,
        meter: &dyn Meter,
    ) -> Result<Bundled, ExportError> {
        if self.is_team() {
            return Err(EngineError::wrong_call("a bundle is of this machine's ledger, so it takes no --team").into());
        }
        let Filter { time, models, projects, sessions, .. } = &self.filter;
        if *time != Moment::ALWAYS || [models, projects, sessions].iter().any(|named| !named.is_empty()) {
            let cause = "a bundle holds whole logs, since a part of one would count wrongly; \
                its only filters are --agent and --machine";
            return Err(EngineError::wrong_call(cause).into());
        }
        let archive = options.conversations.then(|| self.archive(meter)).transpose()?;
        let mut bundled = self.up_to_date(meter)?;
        bundled.warnings.extend(archive.iter().flat_map(|archive| archive.warnings(&self.filter)));

        let mut ledger = Ledger::open(&self.data_dir).map_err(|error| self.ledger_error(error))?;
        let mut writer = self.write_usage(&mut ledger, out, &mut bundled)?;
        if let Some(archive) = &archive {
            self.write_text(archive, options.shows_secrets, &mut writer, &mut bundled)?;
        }
        bundled.bytes = writer.finish()?;
        bundled.warnings = bundled.warnings.into_iter().unique().collect();
        Ok(bundled)
    }

    fn up_to_date(&self, meter: &dyn Meter) -> Result<Bundled, EngineError> {
        let snapshot = self.refresh(meter);
        if !snapshot.is_saved {
            let cause = snapshot.ledger_warnings().join("; ");
            return Err(EngineError::Failure(format!("no bundle was made, since it would lack calls: {cause}")));
        }
        let calls = snapshot.usage.sums(snapshot.usage.records(&self.filter)).calls;
        Ok(Bundled { calls, warnings: snapshot.warnings(&self.filter), ..Bundled::default() })
    }

    fn write_usage<'a>(
        &self,
        ledger: &mut Ledger,
        out: &'a mut dyn Write,
        bundled: &mut Bundled,
    ) -> Result<Writer<'a>, ExportError> {
        let failed = |error: LedgerError| self.ledger_error(error);
        let history = self.history_path().exists().then(|| self.open_history()).transpose()?;
        let forgotten_here =
            history.map(|history| history.forgotten()).transpose().map_err(|error| self.history_error(error))?;
        let id = self.identity(ledger).map_err(failed)?;
        let _one_state = ledger.as_of_now().map_err(failed)?;
        let machines = ledger.machines(&self.configured_machines).map_err(failed)?;
        let forgotten = ledger.forgotten_messages().map_err(failed)?.into_iter();
        let is_taken = |machine: &Machine| self.filter.takes_machine(Some(&machine.name));
        let manifest = Manifest {
            machines: ledger.sent_machines(id, &machines, self.now, is_taken).map_err(failed)?,
            tombstones: ledger.tombstones().map_err(failed)?,
            forgotten_messages: forgotten.chain(forgotten_here.into_iter().flatten()).sorted().dedup().collect(),
        };
        let mut writer = Writer::new(out)?;
        writer.part(Kind::Manifest, &manifest)?;

        let (projects, mut named) = (ledger.projects(&machines).map_err(failed)?, HashSet::default());
        let (mut part, mut records) = (UsagePart::default(), 0);
        for held in ledger.held(&machines).map_err(failed)? {
            let machine = &machines[held.machine.index()];
            let is_taken = is_taken(machine) && self.filter.takes_agent(&held.name.agent);
            if !(is_taken && self.is_switched_on(held.name.agent.as_str())) {
                continue;
            }
            let lacks_counts = self.lacks_counts(&held.name.agent, held.content);
            let Some(source) = ledger.sent_source(&held, &machines, lacks_counts).map_err(failed)? else { continue };
            if !bundled.machines.iter().any(|name| *name == machine.name) {
                bundled.machines.push(machine.name.to_string());
            }
            records += 1 + source.batch.origins.len() + source.batch.calls.len() + source.batch.totals.len();
            part.add(source, held.machine, &projects, &mut named);
            if records >= RECORDS_IN_A_PART {
                writer.part(Kind::Usage, &std::mem::take(&mut part))?;
                records = 0;
            }
        }
        writer.part(Kind::Usage, &part)?;
        bundled.machines.sort();
        Ok(writer)
    }

    fn write_text(
        &self,
        archive: &Archive,
        shows_secrets: bool,
        writer: &mut Writer,
        bundled: &mut Bundled,
    ) -> Result<(), ExportError> {
        let within = self.within(archive, &self.filter);
        let mut outgoing = archive.checked(archive.history.outgoing(&within))?;
        let pack = |mut messages: Vec<Incoming>| {
            if !shows_secrets {
                messages.iter_mut().for_each(|message| message.text = std::mem::take(&mut message.text).masked());
            }
            Packed::new(Kind::Text, &TextPart { messages, titles: Vec::new() })
        };
        let parts = std::iter::from_fn(|| outgoing.next_messages().transpose());
        for parts in &parts.chunks(PARTS_AT_ONCE) {
            let parts: Vec<_> = archive.checked(parts.try_collect())?;
            for packed in parts.into_par_iter().map(pack).collect::<Vec<_>>() {
                writer.add(packed.map_err(BundleError::Io)?)?;
            }
        }
        let mut titles = archive.checked(archive.history.sent_titles(&within, self.now))?;
        if !shows_secrets {
            titles.iter_mut().for_each(|title| title.text = masked(&title.text).into_owned());
        }
        writer.part(Kind::Text, &TextPart { messages: Vec::new(), titles })?;
        bundled.messages = outgoing.sent;
        if outgoing.damaged > 0 {
            let (path, count) = (self.history_path(), outgoing.damaged);
            bundled.warnings.push(format!("{}: {count} messages are damaged, and were left out", path.display()));
        }
        Ok(())
    }
}

impl UsagePart {
    fn add(
        &mut self,
        source: SentSource,
        machine: MachineId,
        projects: &Projects,
        named: &mut HashSet<(MachineId, Name)>,
    ) {
        for cwd in source.batch.origins.iter().filter_map(|origin| origin.cwd.as_ref()) {
            if named.insert((machine, cwd.clone())) {
                let project = projects.get(machine, cwd).or(projects.get(MachineId::THIS, cwd)).unwrap_or(cwd);
                self.projects.push((source.machine, cwd.to_string(), project.into()));
            }
        }
        self.sources.push(source);
    }
}
