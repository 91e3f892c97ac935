//! Writes records to standard output in order, and masks and encodes them on every core.

use std::io::{self, Write};

use anyhow::Result;
use itertools::Itertools;
use pawtrail_engine::EngineError;
use rayon::prelude::*;
use serde_json::ser::CompactFormatter;

use super::record::Record;
use crate::output::{Format, write_json};

const RECORDS_IN_A_PART: usize = 32;
const RECORDS_AT_ONCE: usize = 1024;

#[derive(Clone, Copy)]
pub enum Sheet {
    Csv,
    JsonLines,
}

/// Some records, encoded.
pub enum Part {
    Csv(Box<csv::Writer<Vec<u8>>>),
    JsonLines(Vec<u8>),
}

impl Sheet {
    pub fn start(format: Format) -> Result<Self> {
        match format {
            Format::Csv => {
                // The `csv` crate takes a header from the first record, and an export can have none.
                let blank = serde_json::to_value(Record::default())?;
                writeln!(io::stdout(), "{}", blank.as_object().into_iter().flat_map(|keys| keys.keys()).join(","))?;
                Ok(Self::Csv)
            }
            Format::Table | Format::Json | Format::Jsonl => Ok(Self::JsonLines),
            _ => Err(EngineError::wrong_call("export writes --format jsonl or csv").into()),
        }
    }

    pub fn write<T: Send>(
        self,
        items: impl Iterator<Item = Result<T>>,
        add: impl Fn(T, &mut Part) -> Result<()> + Sync,
    ) -> Result<()> {
        let encoded = |items: Vec<T>| {
            let mut part = self.part();
            items.into_iter().try_for_each(|item| add(item, &mut part))?;
            part.into_bytes()
        };
        for items in &items.chunks(RECORDS_AT_ONCE) {
            let items: Vec<_> = items.try_collect()?;
            let parts: Result<Vec<_>> = items.into_par_iter().chunks(RECORDS_IN_A_PART).map(encoded).collect();
            parts?.iter().try_for_each(|part| io::stdout().write_all(part))?;
        }
        Ok(())
    }

    fn part(self) -> Part {
        match self {
            Self::Csv => Part::Csv(csv::WriterBuilder::new().has_headers(false).from_writer(Vec::new()).into()),
            Self::JsonLines => Part::JsonLines(Vec::new()),
        }
    }
}

impl Part {
    pub fn add(&mut self, record: Record) -> Result<()> {
        match self {
            Self::Csv(sheet) => Ok(sheet.serialize(record.for_a_spreadsheet()?)?),
            Self::JsonLines(lines) => Ok(write_json(lines, CompactFormatter, &record)?),
        }
    }

    fn into_bytes(self) -> Result<Vec<u8>> {
        match self {
            Self::Csv(sheet) => Ok(sheet.into_inner()?),
            Self::JsonLines(lines) => Ok(lines),
        }
    }
}
