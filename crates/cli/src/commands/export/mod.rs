//! `export`: every call and message, in one shape for all agents.

pub mod bundle;
mod record;
mod sheet;

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use itertools::Itertools;
use pawtrail_engine::report::Usage;
use pawtrail_engine::{BundleOptions, EngineError};

use self::record::{Kind, Record};
use self::sheet::Sheet;
use super::Context;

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
    let sheet = Sheet::start(context.out.format)?;
    let usage = (arguments.only != Some(Kind::Message) && !engine.is_team()).then(|| &context.refresh().usage);
    let archive = wants_messages.then(|| context.archive()).transpose()?;
    let (engine, shows_cost) = (&context.engine, context.out.shows_cost);
    let write_calls = |usage: &Usage| {
        let calls = usage.records_in_order(&engine.filter).into_iter().map(Ok);
        sheet.write(calls, |call, part| part.add(Record::of_call(usage, call, shows_cost)))
    };
    usage.map(write_calls).transpose()?;
    if engine.is_team() {
        let mut warned = Vec::new();
        engine.team_pages(|page| {
            crate::output::new_warnings(page.warnings(&engine.filter), &mut warned);
            write_calls(&page.usage)
        })?;
    }
    if let Some(archive) = archive {
        let (titles, mut text_of) = (archive.checked(archive.history.titles())?, archive.history.texts());
        let sessions = engine.within(archive, &engine.filter).by_session();
        let entries = sessions.iter().map(|session| archive.checked(archive.history.entries(session))).flatten_ok();
        let messages = entries.map(|entry| {
            let entry = entry?;
            Ok((archive.machine(entry.thread), archive.checked(text_of(&entry))?, entry))
        });
        sheet.write(messages, |(machine, text, entry), part| {
            part.add(Record::of_message(&entry, machine, text, &titles, arguments.show_secrets))
        })?;
    }
    Ok(())
}
