use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use pawtrail_engine::Imported;
use serde_json::json;

use super::Context;
use crate::output::{Format, text};

#[derive(Args)]
pub struct Arguments {
    /// The CSV from the usage page of Cursor's dashboard
    file: PathBuf,
}

pub fn run(context: &mut Context, arguments: Arguments) -> Result<()> {
    let Imported { rows, new_rows, new_tokens } = context.engine.import(&arguments.file)?;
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
