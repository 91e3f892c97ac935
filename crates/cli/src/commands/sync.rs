use anyhow::Result;
use clap::Args;
use serde_json::json;

use super::Context;
use crate::output::{self, Format, ProgressBar, text};

#[derive(Args)]
pub struct Arguments {
    /// Go on, and sync whenever a store changes
    #[arg(long)]
    pub watch: bool,
}

pub fn run(context: &mut Context, arguments: Arguments) -> Result<()> {
    context.engine.refuse_filters_but_agent("sync reads all that is new, so it takes no filter but --agent")?;
    context.announce_first_copy();
    // Watching starts first, so that nothing written during the first sync is missed.
    let watch = arguments.watch.then(|| context.engine.watch_stores()).transpose()?;
    let mut warned = Vec::new();
    once(context, &mut warned, true)?;
    let Some(mut watch) = watch else { return Ok(()) };
    output::notice(&format!("Watching {}; Ctrl-C stops.", text::counted(watch.folders() as u64, "folder")));
    loop {
        context.engine.wait_for_change(&mut watch, None)?;
        // A full disk or a locked file passes, and the next change tries again.
        match once(context, &mut warned, false) {
            Err(error) if error.is::<pawtrail_engine::EngineError>() => output::warning(&error.to_string()),
            outcome => outcome?,
        }
    }
}

fn once(context: &mut Context, warned: &mut Vec<String>, is_first: bool) -> Result<()> {
    let engine = &context.engine;
    let (snapshot, archive) = engine.sync(&ProgressBar::new())?;
    engine.tend_pets(&snapshot);
    let mut warnings = snapshot.warnings(&engine.filter);
    warnings.extend(archive.iter().flat_map(|archive| archive.warnings(&engine.filter)));
    warnings.extend(engine.notify(&engine.limits(&snapshot)).err().map(|error| error.to_string()));
    warnings.sort();
    warnings.dedup();
    output::new_warnings(warnings.clone(), warned);

    let messages = archive.as_ref().map(|archive| archive.synced.messages_added);
    let files = archive.as_ref().map_or(0, |archive| archive.synced.files_read).max(snapshot.files_read);
    if files == 0 && !is_first {
        return Ok(());
    }
    if context.out.format == Format::Json {
        context.out.json(&json!({ "filesRead": files, "messagesAdded": messages, "warnings": warnings }))?;
    } else if !(is_first && context.explains_emptiness(&snapshot, false)?) {
        let time =
            if is_first { String::new() } else { context.engine.calendar.format(context.engine.now, "%H:%M:%S  ") };
        let outcome = match (files, messages) {
            (0, _) => "Up to date.".into(),
            (_, Some(messages)) => format!(
                "Read {} and kept {}.",
                text::counted(files as u64, "file"),
                text::counted(messages, "new message")
            ),
            (_, None) => format!("Read {} for usage; history is off.", text::counted(files as u64, "file")),
        };
        context.out.line(format_args!("{time}{outcome}"))?;
    }
    Ok(context.out.flush()?)
}
