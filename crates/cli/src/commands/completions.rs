//! `completions`: the script that teaches a shell the commands and options.

use std::io::{self, Write};

use clap::builder::PossibleValuesParser;
use clap::{Args, CommandFactory};
use clap_complete::Shell;
use pawtrail_engine::AGENTS;

use crate::args::Cli;

#[derive(Args)]
pub struct Arguments {
    /// The shell that will load it
    #[arg(ignore_case = true)]
    shell: Shell,
}

pub fn run(arguments: &Arguments) -> io::Result<()> {
    // Only offered, never demanded: --agent also takes labels and plugins.
    let ids = PossibleValuesParser::new(AGENTS.iter().map(|agent| agent.id));
    let mut command = Cli::command().mut_arg("agents", |option| option.value_parser(ids));
    // The generator panics at a closed pipe.
    let mut script = Vec::new();
    clap_complete::generate(arguments.shell, &mut command, "pawtrail", &mut script);
    io::stdout().write_all(&script)
}
