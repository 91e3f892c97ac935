use std::io::{self, IsTerminal, Write};

use anyhow::{Result, bail};
use clap::Args;
use itertools::Itertools;
use pawtrail_engine::EngineError;
use serde_json::json;

use super::Context;
use crate::output::{self, Format, ProgressBar, text};

#[derive(Args)]
pub struct Arguments {
    /// Remove the calls from the ledger too, so that no report counts them
    #[arg(long)]
    usage: bool,
    /// Do not ask first
    #[arg(short, long)]
    yes: bool,
}

pub fn run(context: &mut Context, arguments: Arguments) -> Result<()> {
    let plan = context.engine.plan_to_forget(arguments.usage, &ProgressBar::new(), || context.announce_first_copy())?;
    if !context.engine.history_is_on() {
        output::notice(
            "History is off, so no log was read for text. Once it is on, what they hold is copied; forget again then.",
        );
    }
    for file in context.engine.set_aside() {
        output::warning(&format!(
            "{} is never changed, so delete it yourself to be rid of what it holds",
            file.display()
        ));
    }
    let (spared_calls, spared_messages) = (plan.spared_calls(), plan.spared_messages as u64);
    let spared = [(spared_messages, "message"), (spared_calls, "call")].into_iter().filter(|(count, _)| *count > 0);
    let spared = spared.map(|(count, noun)| text::counted(count, noun)).join(" and ");
    if !spared.is_empty() {
        output::notice(&format!("What another machine holds too stays: {spared}."));
    }
    let (messages, sessions, usage) = (plan.messages() as u64, plan.sessions() as u64, plan.usage());
    let mut what = format!("{} of {}", text::counted(messages, "message"), text::counted(sessions, "session"));
    if let Some(usage) = usage {
        what += &format!(
            " and {} with {}",
            text::counted(usage.calls, "call"),
            text::counted(usage.tokens.total(), "token")
        );
    }
    let live = plan.live_sessions() as u64;
    if live > 0 {
        what += &format!(" and the live state of {}", text::counted(live, "session"));
    }
    let is_nothing = messages == 0 && live == 0 && usage.is_none_or(|usage| usage.span.is_none());
    if !is_nothing {
        if !arguments.yes {
            let usage = if usage.is_none() { " Their usage stays." } else { "" };
            let has_peers = context.engine.machines().iter().any(|machine| machine.ledger.is_some());
            let peers = if has_peers { " A machine that imports a bundle from this one removes them too." } else { "" };
            confirm(&format!("Remove {what} for good?{usage}{peers}"))?;
        }
        context.engine.forget(plan)?;
    }
    match context.out.format {
        Format::Json => context.out.json(&json!({
            "messages": messages,
            "sessions": sessions,
            "liveSessions": live,
            "calls": usage.map_or(0, |usage| usage.calls),
            "sparedMessages": spared_messages,
            "sparedCalls": spared_calls,
        }))?,
        _ if is_nothing && !spared.is_empty() => context.out.line("Nothing was removed.")?,
        _ if is_nothing => context.out.line("pawtrail holds nothing that matches.")?,
        _ => context.out.line(format_args!("Removed {what}.\nThe agents' own files are untouched."))?,
    }
    Ok(())
}

fn confirm(question: &str) -> Result<()> {
    write!(io::stderr(), "{question} [y/N] ")?;
    let mut answer = String::new();
    if io::stdin().read_line(&mut answer)? == 0 || !io::stdin().is_terminal() {
        writeln!(io::stderr())?;
    }
    match answer.trim().to_lowercase().as_str() {
        "y" | "yes" => Ok(()),
        _ if answer.is_empty() => {
            Err(EngineError::wrong_call("nobody answered, so nothing was removed; --yes does not ask").into())
        }
        _ => bail!("nothing was removed"),
    }
}
