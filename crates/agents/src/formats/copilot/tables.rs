//! The CLI's row for each call, and the desktop app's total for each session.

use std::collections::BTreeSet;
use std::path::Path;

use foldhash::HashMap;
use pawtrail_model::{Call, Doubt, Includes, Key, Moment, Name, Origin, RunningTotal, Scope};
use rusqlite::{Connection, Row};
use serde::{Deserialize, Serialize};

use super::legs::{Legs, session_scope};
use super::{FAMILY, ROW_FIELDS, Rank, StoredCounts, compaction_key, credits, tokens};
use crate::read::database::{self, Columns, LastRow, text};
use crate::read::json::Count;
use crate::read::{Extent, Flaw, Progress, ReadError, Reader, Shape, Sink, Source, decode_cursor};

const ROWS: &str = "assistant_usage_events";
/// Row numbers start again when the database is deleted.
const ROW_IDENTITY: &str = "session_id || created_at";

#[derive(Default, Serialize, Deserialize)]
struct Place {
    last: LastRow,
    /// Sessions that had rows and no log, as in the middle of a restore. Those rows silence nothing in a later log.
    without_log: BTreeSet<Name>,
    /// When one was last added.
    since: Moment,
}

pub struct UsageRows;

impl Reader for UsageRows {
    fn shape(&self) -> Shape {
        Shape::Database
    }

    fn read(&self, source: &Source, cursor: Option<&[u8]>, sink: &mut Sink) -> Result<Progress, ReadError> {
        database::read_only(source.path, |connection| {
            let columns = Columns::of(connection, ROWS)?;
            if !columns.exist() {
                return Ok(Progress::WHOLE);
            }
            let has_log = |session: &Name| !Legs::of(source.root, session).starts.is_empty();
            let fits =
                |it: &Place| it.last.is_still_in(connection, ROWS, ROW_IDENTITY) && !it.without_log.iter().any(has_log);
            let resumed = cursor.and_then(decode_cursor).filter(fits);
            let counts =
                ["input_tokens", "output_tokens", "cache_read_tokens", "cache_write_tokens", "reasoning_tokens"];
            let others = ["total_nano_aiu", "created_at", "session_id", "agent_id", "copilot_usage_model", "model"];
            let columns = columns.select(&[&counts[..], &others, &["initiator"]].concat());
            let mut statement = connection.prepare(&format!("SELECT {columns}, rowid FROM {ROWS} WHERE rowid > ?"))?;
            let mut rows = statement.query([resumed.as_ref().map_or(0, |place| place.last.rowid)])?;
            let mut pass =
                Pass { connection, home: source.root, sessions: HashMap::default(), claims: BTreeSet::new() };
            while let Some(row) = rows.next()? {
                let number = row.get(12)?;
                let outcome = pass.take(row, number, sink);
                sink.unless_flawed(format_args!("row {number}"), outcome);
            }
            pass.claims.into_iter().for_each(|scope| sink.claim(scope, Rank::Row as u8));
            let extent = if resumed.is_some() { Extent::Continued } else { Extent::Whole };
            let mut place = Place { last: LastRow::of(connection, ROWS, ROW_IDENTITY)?, ..resumed.unwrap_or_default() };
            for (session, _) in pass.sessions.into_iter().filter(|(_, (legs, _))| legs.starts.is_empty()) {
                if place.without_log.insert(session) {
                    place.since = jiff::Timestamp::now().into();
                }
            }
            sink.holds_back(place.since);
            Ok(Progress::new(extent, &place))
        })
    }
}

struct Pass<'a> {
    connection: &'a Connection,
    home: &'a Path,
    /// With each one's working directory and branch.
    sessions: HashMap<Name, (Legs, [Option<Name>; 2])>,
    claims: BTreeSet<Scope>,
}

impl Pass<'_> {
    fn take(&mut self, row: &Row, number: i64, sink: &mut Sink) -> Result<(), Flaw> {
        let (counts, at) = (counts(row)?, created(row)?);
        let [session, subagent, billed_model, model, initiator] =
            [7, 8, 9, 10, 11].map(|column| text(row, column).filter(|text| !text.is_empty()));
        let session = session.as_deref().ok_or(Flaw::Missing("session_id"))?;
        sink.saw(&ROW_FIELDS, at, None, &counts.map(|count| count.is_some())[..4]);
        let tokens = tokens(counts);
        let look_up = || (Legs::of(self.home, session), place(self.connection, session).unwrap_or_default());
        let (legs, [cwd, branch]) = self.sessions.entry(session.into()).or_insert_with(look_up);
        if !tokens.is_zero() {
            self.claims.insert(session_scope(session));
            self.claims.extend(legs.at(at).into_iter().flat_map(|leg| [leg.calls(), leg.compactions()]));
        }
        let key = match initiator.as_deref() {
            Some("compaction") => compaction_key(at, tokens),
            _ => Key::of(FAMILY, ("row", session, number, at)),
        };
        let origin = Origin {
            session,
            subagent: subagent.as_deref(),
            model: billed_model.as_deref().or(model.as_deref()),
            cwd: cwd.as_deref().or(legs.cwd.as_deref()),
            branch: branch.as_deref(),
            ..Origin::default()
        };
        sink.call(&origin, Call::new(key, at, tokens).with_extras(credits(row.get(5).ok())));
        Ok(())
    }
}

fn place(connection: &Connection, session: &str) -> rusqlite::Result<[Option<Name>; 2]> {
    let columns = Columns::of(connection, "sessions")?.select(&["cwd", "branch"]);
    let mut statement = connection.prepare_cached(&format!("SELECT {columns} FROM sessions WHERE id = ?"))?;
    statement.query_row([session], |row| Ok([0, 1].map(|column| text(row, column).map(Name::from))))
}

pub struct DesktopTotals;

impl Reader for DesktopTotals {
    fn shape(&self) -> Shape {
        Shape::Database
    }

    /// Rows are updated in place, so the cursor is a hash of each. It spares a look into every session's log.
    fn read(&self, source: &Source, cursor: Option<&[u8]>, sink: &mut Sink) -> Result<Progress, ReadError> {
        database::read_only(source.path, |connection| {
            let columns = Columns::of(connection, "sessions")?;
            if !columns.exist() {
                return Ok(Progress::WHOLE);
            }
            // The first two are named outright, so that a table without them is an error.
            let query = format!(
                "SELECT total_input_tokens, total_output_tokens, {}, NULL, {} FROM sessions",
                columns.select(&["total_cached_tokens"]),
                columns.select(&["total_reasoning_tokens", "total_nano_aiu", "created_at", "id", "model"])
            );
            let known: Option<BTreeSet<Key>> = cursor.and_then(decode_cursor);
            let (mut statement, mut seen) = (connection.prepare(&query)?, BTreeSet::new());
            let mut rows = statement.query([])?;
            while let Some(row) = rows.next()? {
                let session = text(row, 7).unwrap_or_default();
                let state = Key::of(FAMILY, (&session, [0, 1, 2, 5].map(|column| row.get::<_, i64>(column).ok())));
                seen.insert(state);
                if !known.as_ref().is_some_and(|known| known.contains(&state)) {
                    let outcome =
                        desktop_total(row, &session, source.root, known.is_some().then(|| source.modified()), sink);
                    sink.unless_flawed(format_args!("session {session}"), outcome);
                }
            }
            Ok(Progress::new(if known.is_some() { Extent::Continued } else { Extent::Whole }, &seen))
        })
    }
}

/// `changed` is when the database last changed, if the row is new since an earlier read.
fn desktop_total(row: &Row, session: &str, home: &Path, changed: Option<Moment>, sink: &mut Sink) -> Result<(), Flaw> {
    let tokens = tokens(counts(row)?);
    if tokens.is_zero() {
        return Ok(());
    }
    let (legs, model, rank) = (Legs::of(home, session), text(row, 8), Rank::DesktopTotal as u8);
    if !legs.is_fork {
        legs.starts.iter().for_each(|(_, leg)| sink.claim(leg.calls(), rank));
    }
    // The log tells best when the total last grew; the minute allows for a log that lags.
    let at = legs.latest.map(|latest| latest.plus(Moment::MINUTE)).or(changed).map_or_else(|| created(row), Ok)?;
    let doubt = legs.is_fork.then_some(Doubt::UnclearFork);
    let origin =
        Origin { session, model: model.as_deref(), cwd: legs.cwd.as_deref(), rank, doubt, ..Origin::default() };
    let parts = vec![sink.part(origin, tokens, credits(row.get(5).ok()))];
    let series = Key::of(FAMILY, ("desktop", session));
    // A fork's total may hold its source's calls, so only its later growth is surely its own.
    sink.total(RunningTotal {
        series,
        at,
        includes: Includes::WholeSession,
        inherited: legs.is_fork,
        scope: None,
        parts,
    });
    Ok(())
}

/// The first five columns of both queries.
fn counts(row: &Row) -> Result<StoredCounts, Flaw> {
    let mut counts = StoredCounts::default();
    for (column, count) in counts.iter_mut().enumerate() {
        let stored: Option<u32> = row.get(column).map_err(|_| Flaw::BadValue(column + 1))?;
        *count = stored.map(|stored| Count(stored.into()));
    }
    Ok(counts)
}

/// RFC 3339, or SQLite's own form, which is in UTC and does not say so.
fn created(row: &Row) -> Result<Moment, Flaw> {
    let time = text(row, 6).unwrap_or_default();
    Moment::parse(&time).or_else(|| Moment::parse(&format!("{time}Z"))).ok_or(Flaw::Missing("created_at"))
}
