//! What the names of files and folders say of a session: `<time>_<id>.jsonl`, with its subagents in `<time>_<id>/`.

use pawtrail_model::Moment;

use crate::read::Source;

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

/// The time is written like `2027-01-02T07-25-23-767Z`.
fn stamped(name: &str) -> Option<(Moment, &str)> {
    let (time, id) = name.split_once('_')?;
    let (date, clock) = time.split_once('T')?;
    Some((Moment::parse(&format!("{date}T{}", clock.replacen('-', ":", 2).replace('-', ".")))?, id))
}
