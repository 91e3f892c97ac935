//! `files`: which sessions edited what.

use anyhow::Result;
use clap::Args;
use itertools::Itertools;
use pawtrail_engine::history::FileEdit;
use pawtrail_engine::{Archive, Change, EditedFile};
use serde_json::{Value, json};

use super::Context;
use crate::output::{ACCENT, BOLD, Cell, Column, DIM, Format, Table, diff, text};

#[derive(Args)]
pub struct Arguments {
    /// A file or a folder, to see each edit with its prompt and its diff
    path: Option<String>,
    /// Only the latest N files or edits, or all for 0 [default: 20 in a table, else all]
    #[arg(short = 'n', long, value_name = "N")]
    limit: Option<usize>,
}

pub fn run(context: &mut Context, arguments: Arguments) -> Result<()> {
    let archive = context.archive()?;
    let edits = context.engine.edits(archive, arguments.path.as_deref())?;
    let is_table = context.out.format == Format::Table;
    let limit = arguments.limit.or(is_table.then_some(20)).filter(|limit| *limit > 0).unwrap_or(usize::MAX);
    let files = EditedFile::all_of(&edits);
    let in_detail = arguments.path.is_some();
    let changes = archive.changes(if in_detail { &edits[edits.len().saturating_sub(limit)..] } else { &[] })?;
    let (listed, all) =
        if in_detail { (&files[..], edits.len()) } else { (&files[..files.len().min(limit)], files.len()) };

    match context.out.format {
        Format::Json => {
            let mut changes = changes.iter().into_group_map_by(|change| change.edit.path.as_str());
            let files = listed
                .iter()
                .map(|file| as_json(file, in_detail.then(|| changes.remove(file.path).unwrap_or_default())))
                .collect_vec();
            context.out.json(&json!({ "files": files, "warnings": archive.warnings(&context.engine.filter) }))?;
        }
        Format::Table if edits.is_empty() => context.out.line("No agent has edited anything there.")?,
        Format::Table if in_detail => {
            let ids = text::ShortIds::of(archive.threads.all().map(|thread| thread.session.as_str()));
            changes.iter().try_for_each(|change| draw(context, archive, change, &ids))?;
        }
        _ if in_detail => context.out.table(table_of_changes(context, &changes))?,
        _ => context.out.table(table_of_files(context, listed))?,
    }
    if all > limit {
        context
            .out
            .note(DIM, &format!("These are the latest {limit} of {}; --limit 0 shows all.", text::count(all as u64)))?;
    }
    Ok(())
}

fn as_json(file: &EditedFile, changes: Option<Vec<&Change>>) -> Value {
    let change = |change @ Change { edit: FileEdit { entry, .. }, prompt, .. }: &Change| {
        json!({
            "at": entry.at.to_string(),
            "agent": entry.thread.agent,
            "session": entry.thread.session,
            "subagent": entry.thread.subagent,
            "prompt": prompt,
            "diff": change.diff(),
        })
    };
    let mut json = json!({
        "path": file.path,
        "edits": file.edits.len(),
        "sessions": file.sessions(),
        "agents": file.agents(),
        "lastEdit": file.last().at.to_string(),
    });
    if let Some(changes) = changes {
        json["changes"] = changes.into_iter().map(change).collect();
    }
    json
}

fn table_of_files(context: &Context, files: &[EditedFile]) -> Table {
    let mut table = Table::new([
        Column::path("File", "path"),
        Column::number("Edits", "edits"),
        Column::number("Sessions", "sessions"),
        Column::label("Last edit", "lastEdit"),
        Column::label("By", "agent").dispensable(1),
    ]);
    for file in files {
        let (last, path) =
            (file.last(), Cell::Short { shown: context.engine.short_path(file.path), whole: file.path.into() });
        let counts = [file.edits.len() as u64, file.sessions()].map(Cell::Count);
        table.row(
            [path]
                .into_iter()
                .chain(counts)
                .chain([context.time_cell(last.at, "%Y-%m-%d %H:%M"), Cell::text(&last.thread.agent)]),
        );
    }
    table
}

fn table_of_changes(context: &Context, changes: &[Change]) -> Table {
    let columns = [("File", "path"), ("Time", "at"), ("Agent", "agent"), ("Session", "session"), ("Prompt", "prompt")];
    let mut table = Table::new(columns.map(|(title, key)| Column::label(title, key)));
    for Change { edit: FileEdit { path, entry }, prompt, .. } in changes {
        let (time, thread) = (context.time_cell(entry.at, "%Y-%m-%d %H:%M"), entry.thread);
        table.row([
            Cell::text(path),
            time,
            Cell::text(&thread.agent),
            Cell::text(&thread.session),
            Cell::or_unknown(prompt.as_ref()),
        ]);
    }
    table
}

fn draw(
    context: &mut Context,
    archive: &Archive,
    change @ Change { edit, prompt, .. }: &Change,
    ids: &text::ShortIds,
) -> std::io::Result<()> {
    const MOST_LINES: usize = 30;
    let (thread, width) = (edit.entry.thread, context.out.width);
    let (time, path) =
        (context.engine.calendar.format(edit.entry.at, "%Y-%m-%d %H:%M"), context.engine.short_path(&edit.path));
    let (id, place) = (text::printable(ids.shown(&thread.session)), archive.place(thread));
    context.out.line(format_args!("{BOLD}{}{BOLD:#}", text::printable(&path)))?;
    context.out.line(format_args!("{ACCENT}{id}{ACCENT:#}  {DIM}{time}  {}{DIM:#}", text::printable(&place)))?;
    if let Some(prompt) = prompt {
        context.out.line(format_args!(
            "  {DIM}prompt:{DIM:#} {}",
            text::shortened(&text::printable(prompt), width.saturating_sub(10))
        ))?;
    }
    let lines = change.diff_lines();
    for (mark, line) in lines.iter().take(MOST_LINES) {
        let style = diff::style(*mark);
        context.out.line(format_args!("  {style}{mark} {}{style:#}", text::code_line(line)))?;
    }
    if let Some(more @ 1..) = lines.len().checked_sub(MOST_LINES) {
        context.out.line(format_args!(
            "  {DIM}… {}; `pawtrail show {id} --full` has all{DIM:#}",
            text::counted(more as u64, "more line")
        ))?;
    }
    context.out.line("")
}
