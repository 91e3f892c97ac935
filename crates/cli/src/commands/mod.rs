//! A module for each command, with its arguments.

pub mod agents;
pub mod blocks;
mod ccusage_json;
pub mod completions;
mod context;
pub mod explain;
pub mod export;
pub mod files;
mod footnotes;
pub mod forget;
mod gauges;
pub mod grouped;
pub mod hooks;
pub mod import;
pub mod limits;
pub mod live;
pub mod man;
mod mcp;
mod overview;
pub mod periods;
pub mod pet;
pub mod price;
pub mod prices;
pub mod resume;
pub mod search;
mod sections;
pub mod serve;
pub mod sessions;
pub mod show;
pub mod statusline;
pub mod sync;
pub mod team;
pub mod tools;
mod tui;
mod usage_table;
pub mod watchdog;

use std::process::ExitCode;

use anyhow::Result;
use clap::ValueEnum;
use pawtrail_engine::{Engine, EngineError};

use self::context::Context;
use self::sections::Section;
use crate::args::{Cli, Command};
use crate::output::{Format, Output};

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Order {
    Asc,
    Desc,
}

pub fn run(cli: Cli) -> Result<ExitCode> {
    // These three work whatever the config holds.
    match &cli.command {
        Some(Command::Hook(arguments)) => crate::hook::run(arguments),
        Some(Command::Completions(arguments)) => completions::run(arguments)?,
        Some(Command::Man(arguments)) => man::run(arguments)?,
        _ => return run_with_engine(cli),
    }
    Ok(ExitCode::SUCCESS)
}

fn run_with_engine(cli: Cli) -> Result<ExitCode> {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(cli.setup.single_thread.into());
    // The main thread works too, instead of waiting for another to wake, unless it has its own loop to run.
    if cli.command.as_ref().is_some_and(Command::stays_open) { pool } else { pool.use_current_thread() }
        .build_global()?;
    let engine = Engine::new(cli.options())?;
    let context = &mut Context { engine, out: Output::new(&cli.display), debug: cli.setup.debug };
    match (context.out.format, &cli.command) {
        (Format::Html, Some(Command::Show(_))) | (Format::Jsonl, Some(Command::Export(_))) => {}
        (Format::Html, _) => return Err(EngineError::wrong_call("only show writes --format html").into()),
        (Format::Jsonl, _) => return Err(EngineError::wrong_call("only export writes --format jsonl").into()),
        _ => {}
    }
    let selection = cli.options().selection;
    if context.engine.is_team() && !cli.command.as_ref().is_none_or(Command::can_ask_the_team) {
        let cause =
            "the team's server holds only usage, so --team goes with the reports, explain, export, serve and mcp";
        return Err(EngineError::wrong_call(cause).into());
    }
    match cli.command {
        None => overview::run(context),
        Some(Command::Daily(arguments)) => periods::run(context, Section::Daily, arguments),
        Some(Command::Weekly(arguments)) => periods::run(context, Section::Weekly, arguments),
        Some(Command::Monthly(arguments)) => periods::run(context, Section::Monthly, arguments),
        Some(Command::Session(arguments)) => sessions::run(context, arguments),
        Some(Command::Blocks(arguments)) => blocks::run(context, arguments),
        Some(Command::Limits(arguments)) => return limits::run(context, arguments),
        Some(Command::Statusline(arguments)) => statusline::run(context, arguments),
        Some(Command::Report(arguments)) => grouped::run(context, arguments),
        Some(Command::Explain(arguments)) => explain::run(context, arguments),
        Some(Command::Price(arguments)) => price::run(context, arguments),
        Some(Command::Prices(action)) => prices::run(context, action),
        Some(Command::Agents(arguments)) => agents::run(context, arguments),
        Some(Command::Search(arguments)) => search::run(context, arguments),
        Some(Command::Show(arguments)) => show::run(context, arguments),
        Some(Command::Files(arguments)) => files::run(context, arguments),
        Some(Command::Tools(arguments)) => tools::run(context, arguments),
        Some(Command::Resume(arguments)) => resume::run(context, arguments),
        Some(Command::Mcp) => mcp::run(context),
        Some(Command::Sync(arguments)) => sync::run(context, arguments),
        Some(Command::Serve(arguments)) => serve::run(context, arguments, &selection),
        Some(Command::Tui) => tui::run(context),
        Some(Command::Export(arguments)) => export::run(context, arguments),
        Some(Command::Import(arguments)) => import::run(context, arguments),
        Some(Command::Forget(arguments)) => forget::run(context, arguments),
        Some(Command::Live(arguments)) => live::run(context, arguments),
        Some(Command::Hooks { action }) => hooks::run(context, action),
        Some(Command::Hook(_) | Command::Completions(_) | Command::Man(_)) => unreachable!("it needs no engine"),
        Some(Command::Pet { action }) => pet::run(context, action),
        Some(Command::Team(action)) => team::run(context, action),
        Some(Command::Watchdog(arguments)) => return watchdog::run(context, arguments, cli.setup.offline),
    }?;
    context.out.flush()?;
    Ok(ExitCode::SUCCESS)
}
