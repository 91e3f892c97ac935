use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use pawtrail_engine::{Bundle, Import, Imported, Merged};
use serde_json::json;

use super::Context;
use super::export::bundle;
use crate::output::{self, Format, ProgressBar, text};

#[derive(Args)]
pub struct Arguments {
    /// From `export --bundle`, or the CSV from the usage page of Cursor's dashboard; - is standard input
    file: PathBuf,
}

pub fn run(context: &mut Context, arguments: Arguments) -> Result<()> {
    match context.engine.open_import(&arguments.file)? {
        Import::Bundle(bundle) => of_bundle(context, &bundle),
        Import::CursorUsage(export) => of_cursor(context, context.engine.import_cursor_usage(*export)?),
    }
}

fn of_bundle(context: &mut Context, bundle: &Bundle) -> Result<()> {
    if bundle.has_conversations() {
        context.announce_first_copy();
    }
    let merged = context.engine.import_bundle(bundle, &ProgressBar::new())?;
    let Merged { machines, new_calls, new_tokens, removed_calls, new_messages, removed_messages, warnings, .. } =
        &merged;
    output::warnings(warnings);
    if context.out.format == Format::Json {
        return Ok(context.out.json(&json!({
            "machines": machines,
            "newCalls": new_calls,
            "newTokens": new_tokens,
            "removedCalls": removed_calls,
            "newMessages": new_messages,
            "removedMessages": removed_messages,
            "warnings": warnings,
        }))?);
    }
    let list = |counts: &[(&u64, &str)]| {
        let some = counts.iter().filter(|(count, _)| **count > 0).map(|(count, noun)| text::counted(**count, noun));
        some.collect::<Vec<_>>().join(", ")
    };
    let added = list(&[(new_calls, "call"), (new_tokens, "token"), (new_messages, "message")]);
    let removed = list(&[(removed_calls, "call"), (removed_messages, "message")]);
    let source = text::printable(&format!("the bundle{}", bundle::of_machines(machines))).into_owned();
    if !removed.is_empty() {
        context.out.line(format_args!("Removed what was forgotten or dropped elsewhere: {removed}."))?;
    }
    match (added.is_empty(), merged.has_changed || !removed.is_empty()) {
        (false, _) => context.out.line(format_args!("Added from {source}: {added}.")),
        (true, false) => context.out.line(format_args!("Nothing is new in {source}.")),
        (true, true) => context.out.line(format_args!("Merged {source}. It adds no call to the reports.")),
    }?;
    if *new_calls > 0 {
        context.out.line("See them with: pawtrail report --by machine")?;
    }
    Ok(())
}

fn of_cursor(context: &mut Context, Imported { rows, new_rows, new_tokens }: Imported) -> Result<()> {
    let all = text::counted(rows as u64, "row");
    match context.out.format {
        Format::Json => context.out.json(&json!({ "rows": rows, "newRows": new_rows, "newTokens": new_tokens }))?,
        _ if new_rows == 0 => context.out.line(format_args!("Nothing is new in {all} of Cursor's usage."))?,
        _ => context.out.line(format_args!(
            "Added {} of {all} of Cursor's usage, with {}.\nSee them with: pawtrail daily --agent cursor",
            text::count(new_rows as u64),
            text::counted(new_tokens, "token")
        ))?,
    }
    Ok(())
}
