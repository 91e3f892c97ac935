use anyhow::{Result, bail};
use clap::{Args, Subcommand};
use itertools::Itertools;
use pawtrail_engine::EngineError;
use pawtrail_engine::live::{HookStatus, Hooked, Hooks, Installed};
use serde_json::json;

use super::Context;
use crate::output::{self, CAUTION, Cell, Column, DIM, Format, Table, text};

#[derive(Subcommand)]
pub enum Action {
    /// Add the hook to each agent found in your home, or to those named
    Install {
        #[command(flatten)]
        which: Which,
        /// Change nothing, and print what to add by hand
        #[arg(long)]
        print: bool,
    },
    /// Take pawtrail's hooks out, and nothing else
    Uninstall(Which),
    /// Where the hook is installed, and when it last ran
    Status(Which),
}

#[derive(Args, Default)]
pub struct Which {
    /// claude, codex, gemini, qwen, droid, copilot, vscode, cursor, antigravity, opencode or pi
    #[arg(value_name = "AGENT", value_parser = hooked, value_delimiter = ',')]
    named: Vec<Hooked>,
    /// All eleven, also those that are not found
    #[arg(long, conflicts_with = "named")]
    all: bool,
}

fn hooked(name: &str) -> Result<Hooked, String> {
    Hooked::named(name.trim())
        .ok_or_else(|| format!("pawtrail has no hook for `{name}`, only for {}", Hooked::ALL.iter().join(", ")))
}

pub fn run(context: &mut Context, action: Option<Action>) -> Result<()> {
    let hooks = context.engine.hooks(&std::env::current_exe()?)?;
    let action = action.unwrap_or(Action::Status(Which::default()));
    let (Action::Install { which, .. } | Action::Uninstall(which) | Action::Status(which)) = &action;
    let by_option = context.engine.filter.agents.iter().map(|agent| hooked(agent.as_str()));
    let mut agents: Vec<_> =
        which.named.iter().copied().map(Ok).chain(by_option).try_collect().map_err(EngineError::WrongCall)?;
    if agents.is_empty() {
        let takes_all = which.all || !matches!(action, Action::Install { .. });
        agents = Hooked::ALL.iter().copied().filter(|agent| takes_all || hooks.status(*agent).is_detected).collect();
    }
    if agents.is_empty() {
        bail!(
            "none of these agents is in this home: {}; name one to install its hook anyway",
            Hooked::ALL.iter().join(", ")
        );
    }
    match action {
        Action::Status(_) => show(context, &agents.iter().map(|agent| hooks.status(*agent)).collect_vec()),
        Action::Install { print: true, .. } => agents.iter().try_for_each(|agent| {
            output::notice(&format!("{}, in {}:", agent.label(), hooks.status(*agent).file.display()));
            Ok(context.out.line(hooks.text(*agent)?.trim_end())?)
        }),
        _ if !context.engine.is_own_home() => {
            Err(EngineError::wrong_call("hooks are for your own home, so install and uninstall refuse --home").into())
        }
        action => change(context, &hooks, &agents, matches!(action, Action::Install { .. })),
    }
}

/// One agent's broken file stops no other's.
fn change(context: &mut Context, hooks: &Hooks, agents: &[Hooked], installs: bool) -> Result<()> {
    let (mut failures, mut statuses, mut changed_files) = (Vec::new(), Vec::new(), Vec::new());
    for &agent in agents {
        let outcome = if installs { hooks.install(agent) } else { hooks.uninstall(agent) };
        let status = hooks.status(agent);
        let file = context.engine.short_path(&status.file.to_string_lossy());
        changed_files.extend(matches!(outcome, Ok(true)).then(|| status.file.clone()));
        // The two Copilots share a file.
        let done = match (outcome, changed_files.contains(&status.file), installs) {
            (Err(error), ..) => {
                let advice = if installs {
                    format!("; `pawtrail hooks install {agent} --print` shows what to add")
                } else {
                    String::new()
                };
                failures.push(format!("{}: {error}{advice}", agent.label()));
                None
            }
            (_, true, true) => Some("installed in"),
            (_, false, true) => Some("already in"),
            (_, true, false) => Some("removed from"),
            (_, false, false) => None,
        };
        if let Some(done) = done.filter(|_| context.out.format == Format::Table) {
            context.out.line(format_args!("{}: {done} {}", agent.label(), text::printable(&file)))?;
            status.notes.iter().try_for_each(|note| context.out.note(CAUTION, &format!("  {note}")))?;
        }
        statuses.push(status);
    }
    match (changed_files.is_empty(), installs) {
        _ if context.out.format != Format::Table => show(context, &statuses)?,
        (false, true) => context.out.note(DIM, "Start a new session, and `pawtrail live` shows it.")?,
        (true, false) if failures.is_empty() => context.out.line("No hook of pawtrail's was installed.")?,
        _ => {}
    }
    context.out.flush()?;
    if failures.is_empty() { Ok(()) } else { bail!("{}", failures.join("\n")) }
}

fn show(context: &mut Context, statuses: &[HookStatus]) -> Result<()> {
    if context.out.format == Format::Json {
        let row = |status: &HookStatus| {
            json!({
                "agent": status.agent.to_string(),
                "origin": status.agent.origin(),
                "detected": status.is_detected,
                "installed": status.installed == Installed::Yes,
                "partlyInstalled": status.installed == Installed::Partly,
                "file": status.file.to_string_lossy(),
                "lastEvent": status.last_event.map(|at| at.to_string()),
                "notes": status.notes,
            })
        };
        return Ok(context.out.json(&json!({"hooks": statuses.iter().map(row).collect_vec()}))?);
    }
    let mut table = Table::new([
        Column::label("Agent", "agent"),
        Column::label("Found", "detected"),
        Column::label("Hook", "installed"),
        Column::label("Last event", "lastEvent"),
        Column::path("File", "file"),
    ]);
    for status in statuses {
        let ago = |at: pawtrail_engine::model::Moment| Cell::Short {
            shown: format!("{} ago", text::duration(context.engine.now.millis() - at.millis())),
            whole: at.to_string(),
        };
        let is_absent = !status.is_detected && status.installed == Installed::No;
        table.styled_row(
            if is_absent { DIM } else { Default::default() },
            [
                Cell::text(status.agent),
                Cell::text(if status.is_detected { "yes" } else { "no" }),
                Cell::text(status.installed),
                status.last_event.map_or(Cell::Unknown, ago),
                Cell::text(context.engine.short_path(&status.file.to_string_lossy())),
            ],
        );
    }
    context.out.table(table)?;
    for (status, note) in statuses.iter().flat_map(|status| status.notes.iter().map(move |note| (status, note))) {
        context.out.note(CAUTION, &format!("{}: {note}", status.agent.label()))?;
    }
    if statuses.iter().any(|status| status.is_detected && status.installed == Installed::No) {
        context.out.note(DIM, "`pawtrail hooks install` adds the hook to every agent that is found.")?;
    }
    Ok(())
}
