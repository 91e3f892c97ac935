use std::process::Command;

use anyhow::{Context as _, Result};
use clap::Args;
use pawtrail_engine::Resumption;
use serde_json::json;

use super::Context;
use crate::output::Format;

#[derive(Args)]
pub struct Arguments {
    /// The start of its id is enough
    #[arg(value_name = "SESSION")]
    id: String,
    /// Only show the command
    #[arg(long)]
    print: bool,
}

pub fn run(context: &mut Context, arguments: Arguments) -> Result<()> {
    let resumption = context.engine.resumption(context.refresh_quietly(), &arguments.id)?;
    let Resumption { agent, session, command, folder, elsewhere } = &resumption;
    if context.out.format == Format::Json {
        return Ok(context.out.json(
            &json!({ "agent": agent, "session": session, "command": command, "cwd": folder, "elsewhere": elsewhere }),
        )?);
    }
    if arguments.print {
        return Ok(context.out.line(resumption.shell_line())?);
    }
    hand_over(context.engine.resuming(&resumption, "--print shows the command")?)
}

pub(super) fn hand_over(agent: Command) -> Result<()> {
    let program = agent.get_program().to_owned();
    give_way_to(agent).with_context(|| format!("cannot start `{}`", program.display()))
}

/// The agent takes this process's place, with its terminal and its exit status.
#[cfg(unix)]
fn give_way_to(mut agent: Command) -> std::io::Result<()> {
    Err(std::os::unix::process::CommandExt::exec(&mut agent))
}

#[cfg(not(unix))]
fn give_way_to(mut agent: Command) -> std::io::Result<()> {
    std::process::exit(agent.status()?.code().unwrap_or(1))
}
