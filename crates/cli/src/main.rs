//! The `pawtrail` command: arguments in, tables out. All numbers come from the engine.

mod args;
mod ccusage_forms;
mod commands;
mod hook;
mod output;

use std::io::{self, ErrorKind};
use std::process::ExitCode;

use clap::Parser;
use pawtrail_engine::EngineError;
use pawtrail_engine::server::Address;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const WRONG_CALL: u8 = 2;
const MISPLACED_ADDRESS: &str = "an address is out of place; a team's server goes as one argument, after `team init` or \
    `team push`, or as --team=URL";

fn main() -> ExitCode {
    if let Some(arguments) = hook::Arguments::of_this_run() {
        hook::run(&arguments);
        return ExitCode::SUCCESS;
    }
    // Listing the time zones takes as long as reading the arguments, so both happen at once.
    let _ = std::thread::Builder::new().spawn(jiff::tz::db);
    let outcome = match args::Cli::try_parse() {
        Ok(cli) => commands::run(cli),
        // clap would repeat the argument, password and all.
        Err(error) if error.use_stderr() && Address::may_be_in(&error.to_string()) => {
            Err(EngineError::wrong_call(MISPLACED_ADDRESS).into())
        }
        Err(error) => match ccusage_forms::advice(std::env::args_os()).filter(|_| error.use_stderr()) {
            Some(advice) => Err(EngineError::WrongCall(advice).into()),
            None => error.exit(),
        },
    };
    match outcome {
        Ok(status) => status,
        Err(error) if error.downcast_ref::<io::Error>().is_some_and(|error| error.kind() == ErrorKind::BrokenPipe) => {
            ExitCode::SUCCESS
        }
        Err(error) => {
            output::error(&format!("{error:#}"));
            let is_wrong_call = matches!(error.downcast_ref(), Some(EngineError::WrongCall(_)));
            if is_wrong_call { WRONG_CALL.into() } else { ExitCode::FAILURE }
        }
    }
}
