use std::process::Command;

use anyhow::{Context as _, Result, bail};
use clap::Args;
use itertools::Itertools;
use pawtrail_engine::{EngineError, Resumption};
use serde_json::json;

use super::Context;
use crate::output::{Format, text};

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
    let Resumption { agent, session, command, folder, elsewhere } =
        context.engine.resumption(context.refresh_quietly(), &arguments.id)?;
    if context.out.format == Format::Json {
        return Ok(context.out.json(
            &json!({ "agent": agent, "session": session, "command": command, "cwd": folder, "elsewhere": elsewhere }),
        )?);
    }
    if arguments.print {
        let first =
            folder.map(|folder| format!("cd {} && ", text::quoted(&folder.to_string_lossy()))).unwrap_or_default();
        return Ok(context
            .out
            .line(format_args!("{first}{}", command.iter().map(|word| text::quoted(word)).join(" ")))?);
    }
    if !context.engine.is_own_home() {
        return Err(EngineError::wrong_call(
            "the agent would not see a session of another --home; --print shows the command",
        )
        .into());
    }
    if let Some(machine) = elsewhere {
        bail!("the session is on the machine {machine}; --print shows the command to run there");
    }
    let mut agent = Command::new(&command[0]);
    agent.args(&command[1..]);
    if let Some(folder) = folder {
        if !(folder.is_absolute() && folder.is_dir()) {
            bail!("the session's folder {} is gone; --print shows the command", folder.display());
        }
        agent.env("PWD", &folder).current_dir(folder);
    }
    hand_over(agent).with_context(|| format!("cannot start `{}`", command[0]))
}

/// The agent takes this process's place, with its terminal and its exit status.
#[cfg(unix)]
fn hand_over(mut agent: Command) -> std::io::Result<()> {
    Err(std::os::unix::process::CommandExt::exec(&mut agent))
}

#[cfg(not(unix))]
fn hand_over(mut agent: Command) -> std::io::Result<()> {
    std::process::exit(agent.status()?.code().unwrap_or(1))
}
