//! Brings in usage that no store on this machine holds.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;

use foldhash::HashSet;
use pawtrail_agents::{CURSOR, ExportError, read_usage_export};
use pawtrail_ledger::{Ledger, LedgerError, Unsaved};
use pawtrail_model::{AgentId, Batch, Bookmark, Change, SourceName, Update, settle};
use pawtrail_report::Filter;

use crate::bundle::{SNIFFED, is_bundle};
use crate::{Bundle, Engine, EngineError};

/// Over two million rows.
const LARGEST_CSV: u64 = 256 << 20;
const ZIP_START: &[u8] = b"PK\x03\x04";

pub struct Imported {
    /// Those with any tokens or cost.
    pub rows: usize,
    pub new_rows: usize,
    pub new_tokens: u64,
}

/// A file that has been read and checked, and of which nothing is imported yet.
pub enum Import {
    Bundle(Box<Bundle>),
    CursorUsage(Box<CursorUsage>),
}

pub struct CursorUsage {
    source: SourceName,
    batch: Batch,
}

impl Engine {
    /// The content says which kind it is. `-` stands for standard input.
    pub fn open_import(&self, file: &Path) -> Result<Import, EngineError> {
        if self.filter != Filter::default() {
            return Err(EngineError::wrong_call(
                "import takes a whole file, and no filter; `export --bundle` takes --agent and --machine",
            ));
        }
        let is_piped = file == Path::new("-");
        let name = if is_piped { Path::new("standard input") } else { file };
        let failed = |error: io::Error| EngineError::at(name, error);
        let mut input: Box<dyn BufRead> = if is_piped {
            Box::new(io::stdin().lock())
        } else {
            Box::new(BufReader::new(File::open(file).map_err(failed)?))
        };
        let mut bytes = Vec::new();
        input.by_ref().take(SNIFFED).read_to_end(&mut bytes).map_err(failed)?;
        let refusal = |cause: &str| EngineError::at(name, format!("{cause}. Nothing was imported"));
        if bytes.is_empty() {
            return Err(refusal("it is empty"));
        }
        if is_bundle(&bytes) {
            return Ok(Import::Bundle(self.open_bundle(&name.display().to_string(), &bytes, input)?.into()));
        }
        if bytes.starts_with(ZIP_START) {
            return Err(refusal("it is a spreadsheet's own file or a zip; save it as CSV, or unpack it"));
        }
        input.take(LARGEST_CSV).read_to_end(&mut bytes).map_err(failed)?;
        if bytes.len() as u64 > LARGEST_CSV {
            return Err(refusal(&format!(
                "it is no bundle, and over the limit of {} MiB for a CSV",
                LARGEST_CSV >> 20
            )));
        }
        let batch = read_usage_export(&bytes).map_err(|error| match error {
            ExportError::NoHeader => refusal(&format!("{error}. Nor is it a bundle, which `export --bundle` writes")),
            _ => refusal(&error.to_string()),
        })?;
        let path = if is_piped { name.into() } else { std::path::absolute(file).map_err(failed)? };
        let source = SourceName { agent: AgentId::new(CURSOR.id), path: path.to_string_lossy().into_owned() };
        Ok(Import::CursorUsage(CursorUsage { source, batch }.into()))
    }

    /// Adds the rows of Cursor's usage CSV that the ledger lacks and was not told to forget.
    pub fn import_cursor_usage(&self, usage: CursorUsage) -> Result<Imported, EngineError> {
        if !self.is_switched_on(CURSOR.id) {
            return Err(EngineError::wrong_call(
                "Cursor is switched off in the config, so no report would show its usage",
            ));
        }
        let add = || self.add_new_calls(usage.source.clone(), usage.batch.clone());
        self.recovering(|| add().map_err(|error| self.ledger_error(error)))
    }

    fn add_new_calls(&self, source: SourceName, mut batch: Batch) -> Result<Imported, LedgerError> {
        let (mut ledger, rows) = (Ledger::open(&self.data_dir)?, batch.calls.len());
        let machines = ledger.machines(&self.configured_machines)?;
        let mut contents = ledger.load(&machines, &|known, _| known.agent == source.agent, &[])?;
        let known: HashSet<_> =
            settle(std::mem::take(&mut contents.records)).calls.iter().map(|call| call.key).collect();
        batch.calls.retain(|call| !known.contains(&call.key));
        contents.tombstones.apply(&mut batch);
        let new_tokens = batch.calls.iter().map(|call| call.tokens().total()).sum();
        let imported = Imported { rows, new_rows: batch.calls.len(), new_tokens };
        if batch.has_usage() {
            let stored = contents.source(source.key());
            let update = Update { source, change: Change::Extend, bookmark: Bookmark::default(), batch };
            ledger.save(&mut vec![Unsaved::new(&update, stored)], &[], &machines)?;
        }
        Ok(imported)
    }
}
