use anyhow::Result;
use clap::Args;
use itertools::Itertools;
use pawtrail_engine::model::AgentId;
use pawtrail_engine::{AgentHealth, Status};
use serde_json::{Value, json};

use super::Context;
use crate::output::{BOLD, CAUTION, Cell, Column, DIM, Format, GOOD, Table, text};

#[derive(Args)]
pub struct Arguments {
    /// One agent, in full
    id: Option<String>,
}

pub fn run(context: &mut Context, arguments: Arguments) -> Result<()> {
    context.engine.refuse_filters_but_agent("agents tells of whole stores, so it takes no filter but --agent")?;
    if let Some(id) = &arguments.id {
        context.engine.only_agent(id)?;
    }
    let snapshot = context.refresh_quietly();
    let mut all = context.engine.health(snapshot);
    all.retain(|health| context.engine.filter.takes_agent(&AgentId::new(health.agent.id)));
    snapshot.ledger_warnings().for_each(crate::output::warning);
    match context.out.format {
        Format::Json => context.out.json(&json!({ "agents": all.iter().map(as_json).collect_vec() }))?,
        Format::Csv | Format::Markdown | Format::Html | Format::Jsonl => context.out.table(table(context, &all))?,
        Format::Table => {
            let is_asked_for = !context.engine.filter.agents.is_empty();
            // Nothing else would tell the user that an opt-in agent can be read here.
            let is_offered = |health: &AgentHealth| health.agent.opt_in && !health.roots.is_empty();
            let (shown, absent): (Vec<_>, Vec<_>) =
                all.iter().partition(|health| is_asked_for || health.is_present() || is_offered(health));
            shown.into_iter().try_for_each(|health| describe(context, health))?;
            if !absent.is_empty() {
                let ids = absent.iter().map(|health| health.agent.id).join(", ");
                context
                    .out
                    .note(DIM, &format!("Not found: {ids}. `pawtrail agents ID` shows where one was looked for."))?;
            }
        }
    }
    Ok(())
}

fn as_json(health: &AgentHealth) -> Value {
    let agent = health.agent;
    json!({
        "id": agent.id,
        "label": agent.label,
        "status": health.status.to_string(),
        "roots": health.roots.iter().map(|(path, exists)| json!({ "path": path.to_string_lossy(), "exists": exists })).collect_vec(),
        "files": health.files,
        "encryptedFiles": health.encrypted_files,
        "archivedFiles": health.archived_files,
        "calls": health.if_stored(health.sums.calls),
        "totalTokens": health.if_stored(health.sums.tokens.total()),
        "lastActivity": health.last_activity.map(|at| at.to_string()),
        "skippedRecords": health.skipped,
        "problems": health.problems,
        "keeps": agent.keeps.iter().map(ToString::to_string).collect_vec(),
        "caveats": agent.caveats,
    })
}

fn table(context: &Context, all: &[AgentHealth]) -> Table {
    let mut table = Table::new([
        Column::label("Agent", "id"),
        Column::label("Status", "status"),
        Column::number("Files", "files"),
        Column::number("Calls", "calls"),
        Column::label("Last activity", "lastActivity"),
        Column::number("Skipped", "skippedRecords"),
        Column::label("Problems", "problems"),
    ]);
    for health in all {
        table.row([
            Cell::text(health.agent.id),
            Cell::text(health.status),
            Cell::Count(health.files as u64),
            health.if_stored(health.sums.calls).map_or(Cell::Unknown, Cell::Count),
            health.last_activity.map_or(Cell::Unknown, |at| context.time_cell(at, "%Y-%m-%d %H:%M")),
            Cell::Count(health.skipped),
            Cell::Text(health.problems.join("; ")),
        ]);
    }
    table
}

fn describe(context: &mut Context, health: &AgentHealth) -> std::io::Result<()> {
    let agent = health.agent;
    let style = match health.status {
        Status::NoTokens if health.encrypted_files > 0 => CAUTION,
        Status::Ok | Status::NoTokens | Status::Archived => GOOD,
        Status::Problems => CAUTION,
        Status::Empty | Status::Off | Status::NotFound => DIM,
    };
    let verdict = health.verdict();
    context.out.line(format_args!("{BOLD}{}{BOLD:#} ({})  {style}{verdict}{style:#}", agent.label, agent.id))?;
    if let Some(last) = health.last_activity {
        let mut facts = health.facts();
        facts.push(format!("last active {}", context.engine.calendar.format(last, "%Y-%m-%d %H:%M")));
        context.out.line(format_args!("  {}", facts.join(", ")))?;
    }
    for (path, exists) in &health.roots {
        let (style, mark) = if *exists { (GOOD, "found  ") } else { (DIM, "missing") };
        let path = context.engine.short_path(&path.to_string_lossy());
        context.out.line(format_args!("  {style}{mark}{style:#} {}", text::printable(&path)))?;
    }
    health.problems.iter().try_for_each(|problem| context.out.aside(CAUTION, &format!("  {problem}")))?;
    agent.caveats.iter().try_for_each(|caveat| context.out.note(DIM, &format!("  {caveat}")))?;
    context.out.line("")
}
