//! `export --bundle`: the ledger as one file, for another machine or as a backup.

use std::fs::File;
use std::io::{self, BufWriter, IsTerminal, Write};
use std::path::Path;

use anyhow::{Context as _, Result};
use pawtrail_engine::{BundleOptions, Bundled, EngineError, ExportError, WholeFile};
use serde_json::json;

use crate::commands::Context;
use crate::output::{self, Format, ProgressBar, text};

pub fn run(context: &mut Context, file: &Path, options: BundleOptions) -> Result<()> {
    let is_piped = ["-", "/dev/stdout"].map(Path::new).contains(&file);
    if is_piped && io::stdout().is_terminal() {
        return Err(
            EngineError::wrong_call("a bundle is not text; name a file, or pipe it to `pawtrail import -`").into()
        );
    }
    if !matches!(context.out.format, Format::Table | Format::Json) {
        return Err(EngineError::wrong_call("a bundle has a format of its own, so it takes no --format").into());
    }
    if options.conversations && !context.engine.is_team() {
        context.announce_first_copy();
    }
    let write = |out: &mut dyn Write| {
        let bundled = context.engine.export_bundle(options, &mut BufWriter::new(out), &ProgressBar::new());
        bundled.map_err(|error| match error {
            ExportError::Engine(error) => anyhow::Error::new(error),
            ExportError::Output(error) => anyhow::Error::new(error).context(cannot_write(file)),
        })
    };
    let Bundled { calls, messages, machines, bytes, warnings } =
        if is_piped { write(&mut io::stdout().lock()) } else { replace(file, write) }?;
    output::warnings(&warnings);
    if is_piped {
        return Ok(());
    }
    if context.out.format == Format::Json {
        let summary =
            json!({ "calls": calls, "messages": messages, "machines": machines, "bytes": bytes, "warnings": warnings });
        return Ok(context.out.json(&summary)?);
    }
    let mut what = text::counted(calls, "call");
    if options.conversations {
        what += &format!(" and {}", text::counted(messages, "message"));
    }
    let summary =
        format!("Wrote {what}{} to {} ({}).", of_machines(&machines), file.display(), text::counted(bytes, "byte"));
    context.out.line(text::printable(&summary))?;
    if !options.conversations && context.engine.history_is_in_use() {
        context.out.note(output::DIM, "It holds no conversations; --conversations adds them.")?;
    }
    Ok(())
}

pub fn of_machines(names: &[String]) -> String {
    if names.is_empty() { String::new() } else { format!(" of {}", names.join(", ")) }
}

fn cannot_write(file: &Path) -> String {
    format!("cannot write the bundle to {}", file.display())
}

/// The last backup stays until the new one is whole.
fn replace(file: &Path, write: impl FnOnce(&mut dyn Write) -> Result<Bundled>) -> Result<Bundled> {
    let failed = || cannot_write(file);
    if file.metadata().is_ok_and(|metadata| !metadata.is_file()) {
        return write(&mut File::options().write(true).open(file).with_context(failed)?);
    }
    let mut whole = WholeFile::at(file).with_context(failed)?;
    let bundled = write(&mut whole.draft)?;
    whole.finish().with_context(failed)?;
    Ok(bundled)
}
