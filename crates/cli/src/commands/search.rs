use anyhow::Result;
use clap::Args;
use itertools::Itertools;
use pawtrail_engine::history::{Hit, Search, Snippet, Titles};
use pawtrail_engine::model::Role;
use pawtrail_engine::{Archive, EngineError};
use serde_json::{Value, json};

use super::Context;
use crate::args::one_of;
use crate::output::{ACCENT, CAUTION, Cell, Column, DIM, Format, ProgressBar, Table, text};

#[derive(Args)]
pub struct Arguments {
    /// Every word must be there, as typed; put "a phrase" in quotes
    #[arg(required = true, value_name = "TEXT")]
    words: Vec<String>,
    /// Only these kinds of message
    #[arg(long = "role", value_name = "ROLE,…", value_delimiter = ',', ignore_case = true, value_parser = one_of::<Role>())]
    roles: Vec<Role>,
    /// Only calls and results of these tools
    #[arg(long = "tool", value_name = "NAME,…", value_delimiter = ',')]
    tools: Vec<String>,
    /// At most this many hits, or all for 0
    #[arg(short = 'n', long, value_name = "N", default_value_t = 20)]
    limit: usize,
}

pub fn run(context: &mut Context, arguments: Arguments) -> Result<()> {
    let text = arguments.words.join(" ");
    let limit = if arguments.limit == 0 { usize::MAX } else { arguments.limit };
    let search = Search { text: &text, roles: &arguments.roles, tools: &arguments.tools, limit };
    if search.is_empty() {
        return Err(EngineError::wrong_call("there is no text to look for").into());
    }
    let archive = context.archive()?;
    let within = context.engine.within(archive, &context.engine.filter);
    let found = archive.checked(archive.history.search(&search, &within, &ProgressBar::new()))?;
    let titles = archive.checked(archive.history.titles())?;
    match context.out.format {
        Format::Json => {
            let hits = found.hits.iter().map(|hit| as_json(hit, archive, &titles)).collect_vec();
            let warnings = archive.warnings(&context.engine.filter);
            return Ok(context.out.json(&json!({ "hits": hits, "hasMore": found.has_more, "warnings": warnings }))?);
        }
        Format::Table if found.hits.is_empty() => context.out.line("Nothing found.")?,
        Format::Table => {
            let ids = text::ShortIds::of(archive.threads.all().map(|thread| thread.session.as_str()));
            found.hits.iter().try_for_each(|hit| draw(context, archive, hit, &ids, &titles))?;
        }
        _ => context.out.table(table(context, &found.hits))?,
    }
    if found.has_more {
        context.out.note(DIM, "There are more; --limit 0 shows all.")?;
    }
    Ok(())
}

fn as_json(Hit { entry, snippet }: &Hit, archive: &Archive, titles: &Titles) -> Value {
    let thread = entry.thread;
    let letters = |bytes: usize| snippet.text[..bytes].chars().count();
    json!({
        "agent": thread.agent,
        "session": thread.session,
        "subagent": thread.subagent,
        "title": titles.get(thread.agent.as_str(), &thread.session),
        "role": entry.role,
        "tool": entry.tool,
        "at": entry.at.to_string(),
        "project": thread.project,
        "machine": archive.machine(thread),
        "snippet": snippet.text,
        "highlights": snippet.highlights.iter().map(|range| [letters(range.start), letters(range.end)]).collect_vec(),
    })
}

fn table(context: &Context, hits: &[Hit]) -> Table {
    let columns = [
        ("Time", "at"),
        ("Agent", "agent"),
        ("Session", "session"),
        ("Project", "project"),
        ("Role", "role"),
        ("Text", "snippet"),
    ];
    let mut table = Table::new(columns.map(|(title, key)| Column::label(title, key)));
    for Hit { entry, snippet } in hits {
        let (thread, time) = (entry.thread, context.time_cell(entry.at, "%Y-%m-%d %H:%M"));
        let (agent, session, project) =
            (Cell::text(&thread.agent), Cell::text(&thread.session), Cell::or_unknown(thread.project.as_ref()));
        table.row([time, agent, session, project, Cell::text(entry.role), Cell::text(&snippet.text)]);
    }
    table
}

fn draw(
    context: &mut Context,
    archive: &Archive,
    Hit { entry, snippet }: &Hit,
    ids: &text::ShortIds,
    titles: &Titles,
) -> std::io::Result<()> {
    let (thread, width) = (entry.thread, context.out.width);
    let (id, time) =
        (text::printable(ids.shown(&thread.session)), context.engine.calendar.format(entry.at, "%Y-%m-%d %H:%M"));
    let title =
        titles.get(thread.agent.as_str(), &thread.session).map(|title| format!(" · {title}")).unwrap_or_default();
    let about = text::printable(&format!("{time}  {}{title}", archive.place(thread))).into_owned();
    context.out.line(format_args!(
        "{ACCENT}{id}{ACCENT:#}  {DIM}{}{DIM:#}",
        text::shortened(&about, width.saturating_sub(id.len() + 2))
    ))?;
    let kind = match (entry.role, &entry.tool) {
        (Role::ToolCall, Some(tool)) => tool.to_string(),
        (Role::ToolResult, Some(tool)) => format!("{tool} result"),
        (role, _) => role.to_string().replace('_', " "),
    };
    let line = format!("  {DIM}{}:{DIM:#} {}", text::printable(&kind), highlighted(snippet));
    text::wrapped(&line, width).iter().try_for_each(|line| context.out.line(line))?;
    context.out.line("")
}

fn highlighted(snippet: &Snippet) -> String {
    let mark = CAUTION.bold();
    let shown = |(piece, is_match)| match is_match {
        true => format!("{mark}{}{mark:#}", text::printable(piece)),
        false => text::printable(piece).into_owned(),
    };
    snippet.pieces().map(shown).collect()
}
