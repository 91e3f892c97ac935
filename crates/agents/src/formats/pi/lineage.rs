//! What the names of files and folders say of a session: `<time>_<id>.jsonl`, with its subagents in `<time>_<id>/`.

use std::path::Path;

use pawtrail_model::Moment;

use crate::read::{Source, json};

/// The id in the path of a session's file, as any platform writes it.
pub fn session_named_by(path: &str) -> &str {
    let name = path.rsplit(['/', '\\']).next().unwrap_or(path);
    let stem = name.split_once(".jsonl").map_or(name, |(stem, _)| stem);
    stamped(stem).map_or(stem, |(_, id)| id)
}

/// The start and the id of the session whose folder holds this file, if it is a subagent's.
pub fn enclosing_session<'a>(source: &Source<'a>) -> Option<(Moment, &'a str)> {
    source.path.strip_prefix(source.root).ok()?.parent()?.iter().find_map(|folder| stamped(folder.to_str()?))
}

/// Whether a Kimchi session, whose file lies beside the child's, can have started it with its `Agent` tool.
///
/// That tool's result names the child's file, but only once the child has ended.
pub fn may_have_started(parent: &str, child: &Path) -> bool {
    let name = parent.rsplit(['/', '\\']).next().unwrap_or(parent);
    let Ok(text) = json::read_document(&child.with_file_name(name)) else { return true };
    let count = |mark: &str| memchr::memmem::find_iter(text.as_bytes(), mark).count();
    count(&child.file_name().unwrap_or_default().to_string_lossy()) > 0
        || count(r#""name":"Agent""#) > count(r#""sessionFile":"#)
}

/// The time is written like `2027-01-02T07-25-23-767Z`.
fn stamped(name: &str) -> Option<(Moment, &str)> {
    let (time, id) = name.split_once('_')?;
    let (date, clock) = time.split_once('T')?;
    Some((Moment::parse(&format!("{date}T{}", clock.replacen('-', ":", 2).replace('-', ".")))?, id))
}
