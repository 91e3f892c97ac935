//! `export`: every call and message, in one shape for all agents.

pub mod bundle;
mod record;

use std::io::Write;
use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use pawtrail_engine::report::Usage;
use pawtrail_engine::{BundleOptions, EngineError};

use self::record::{Kind, Record};
use super::Context;
use crate::output::Format;

#[derive(Args)]
pub struct Arguments {
    /// [default: both]
    #[arg(long, ignore_case = true)]
    only: Option<Kind>,
    /// Write a bundle instead, which `import` reads: for another machine, or as a backup; - is standard output
    #[arg(long, value_name = "FILE", conflicts_with = "only")]
    bundle: Option<PathBuf>,
    /// Put the conversations in the bundle too
    #[arg(long, requires = "bundle")]
    conversations: bool,
    /// Leave keys, tokens and passwords in the text
    #[arg(long)]
    show_secrets: bool,
}

pub fn run(context: &mut Context, arguments: Arguments) -> Result<()> {
    if let Some(file) = &arguments.bundle {
        let options = BundleOptions { conversations: arguments.conversations, shows_secrets: arguments.show_secrets };
        return bundle::run(context, file, options);
    }
    let engine = &context.engine;
    let wants_messages =
        arguments.only.map_or(engine.history_is_on() && !engine.is_team(), |only| only == Kind::Message);
    if wants_messages && engine.is_team() {
        return Err(EngineError::wrong_call("the team's server holds only usage, and no messages").into());
    }
    let mut sheet = match context.out.format {
        Format::Csv => Some(sheet_with_header()?),
        Format::Table | Format::Json | Format::Jsonl => None,
        _ => return Err(EngineError::wrong_call("export writes --format jsonl or csv").into()),
    };
    let usage = (arguments.only != Some(Kind::Message) && !engine.is_team()).then(|| &context.refresh().usage);
    let archive = wants_messages.then(|| context.archive()).transpose()?;
    let (engine, shows_cost) = (&context.engine, context.out.shows_cost);
    let mut lines = crate::output::json_writer();
    let mut write = |record: Record| -> Result<()> {
        match &mut sheet {
            Some(sheet) => sheet.serialize(record.for_a_spreadsheet()?).map_err(io_cause)?,
            None => serde_json::to_writer(&mut lines, &record)
                .map_err(std::io::Error::from)
                .and_then(|()| writeln!(lines))?,
        }
        Ok(())
    };
    let mut write_calls = |usage: &Usage| {
        usage
            .records_in_order(&engine.filter)
            .into_iter()
            .try_for_each(|call| write(Record::of_call(usage, call, shows_cost)))
    };
    usage.map(&mut write_calls).transpose()?;
    if engine.is_team() {
        let mut warned = Vec::new();
        engine.team_pages(|page| {
            crate::output::new_warnings(page.warnings(&engine.filter), &mut warned);
            write_calls(&page.usage)
        })?;
    }
    if let Some(archive) = archive {
        let (titles, mut text_of) = (archive.checked(archive.history.titles())?, archive.history.texts());
        for session in engine.within(archive, &engine.filter).by_session() {
            for entry in archive.checked(archive.history.entries(&session))? {
                let (machine, text) = (archive.machine(entry.thread), archive.checked(text_of(&entry))?);
                write(Record::of_message(&entry, machine, text, &titles, arguments.show_secrets))?;
            }
        }
    }
    sheet.as_mut().map_or(Ok(()), csv::Writer::flush)?;
    Ok(lines.flush()?)
}

/// The `csv` crate takes a header from the first record, and an export can have none.
fn sheet_with_header() -> Result<csv::Writer<impl Write + use<>>> {
    let mut sheet =
        csv::WriterBuilder::new().has_headers(false).buffer_capacity(64 << 10).from_writer(std::io::stdout().lock());
    let blank = serde_json::to_value(Record::default())?;
    sheet.write_record(blank.as_object().into_iter().flat_map(|keys| keys.keys())).map_err(io_cause)?;
    Ok(sheet)
}

/// Keeps a closed pipe recognisable.
fn io_cause(error: csv::Error) -> std::io::Error {
    match error.kind() {
        csv::ErrorKind::Io(cause) => cause.kind().into(),
        _ => error.into(),
    }
}
