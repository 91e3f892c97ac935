use std::path::Path;

use anyhow::Result;
use pawtrail_engine::{EngineError, StatusSetting, whole_path};
use serde_json::json;

use crate::commands::Context;
use crate::output::{DIM, Format, text};

pub fn install(context: &mut Context) -> Result<()> {
    let setting = context.engine.install_status_line(&std::env::current_exe()?, &typed_options()?)?;
    let outcome = if setting.has_changed { "Installed the status line in" } else { "The status line is already in" };
    let undo = "`pawtrail statusline --uninstall`";
    let remark = match &setting.other {
        Some(other) => format!("It replaces `{other}`, which {undo} brings back."),
        None => format!("{undo} undoes it."),
    };
    tell(context, &setting, outcome, Some(remark))
}

pub fn uninstall(context: &mut Context) -> Result<()> {
    let setting = context.engine.uninstall_status_line(&std::env::current_exe()?)?;
    let outcome = if setting.has_changed { "Removed the status line from" } else { "pawtrail's status line is not in" };
    tell(context, &setting, outcome, setting.other.as_ref().map(|other| format!("`{other}` is back.")))
}

fn tell(context: &mut Context, setting: &StatusSetting, outcome: &str, remark: Option<String>) -> Result<()> {
    let file = setting.file.to_string_lossy();
    if context.out.format == Format::Json {
        return Ok(context
            .out
            .json(&json!({ "file": file, "changed": setting.has_changed, "other": setting.other }))?);
    }
    context.out.line(format_args!("{outcome} {}.", text::printable(&context.engine.short_path(&file))))?;
    Ok(remark.iter().try_for_each(|remark| context.out.note(DIM, remark))?)
}

/// The options given beside `--install`, as they must read in any folder. Claude Code shows colours from a pipe.
fn typed_options() -> Result<Vec<String>, EngineError> {
    const PATHS: [&str; 2] = ["--config", "--data-dir"];
    let mut typed = std::env::args_os().skip(1).map(|word| word.to_string_lossy().into_owned());
    let mut options = Vec::new();
    while let Some(word) = typed.next() {
        let (name, value) = word.split_once('=').map_or((&*word, None), |(name, value)| (name, Some(value.into())));
        if PATHS.contains(&name) {
            let path: String = value.or_else(|| typed.next()).unwrap_or_default();
            options.extend([name.into(), whole_path(Path::new(&path))?]);
        } else if name == "--format" {
            value.or_else(|| typed.next());
        } else if !["statusline", "--install", "--json"].contains(&name) {
            options.extend(without_json_flag(word));
        }
    }
    let has_choice = options.iter().any(|word| word == "--color" || word == "--no-color");
    let wants_colour = std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty());
    options.extend((!has_choice && wants_colour).then(|| "--color".into()));
    Ok(options)
}

/// Short flags can be run together, and only the last of them takes a value.
fn without_json_flag(word: String) -> Option<String> {
    let Some(letters) = word.strip_prefix('-').filter(|letters| !letters.is_empty()) else { return Some(word) };
    let rest = letters.trim_start_matches(['j', 'd', 'O']);
    let flags = letters[..letters.len() - rest.len()].replace('j', "");
    Some(format!("-{flags}{rest}")).filter(|word| word != "-")
}
