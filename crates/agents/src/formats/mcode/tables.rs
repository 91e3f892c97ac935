//! Reads the usage rows that are new, and what the database knows of a session.

use std::path::{Path, PathBuf};

use foldhash::HashMap;
use pawtrail_model::{Call, Counts, Key, Moment, Name, Origin, Tokens};
use rusqlite::{Connection, Row};
use serde::{Deserialize, Serialize};

use super::transcript::{self, Models};
use super::{FAMILY, ROW_FIELDS, session_scope};
use crate::read::database::{self, Columns, LastRow, text};
use crate::read::json::{self, Count};
use crate::read::{Extent, Flaw, Progress, ReadError, Reader, Shape, Sink, Source, decode_cursor, model_name};

const USAGE: &str = "local_runtime_token_usage";
const ROW_IDENTITY: &str = "session_id || ts";

#[derive(Default, Serialize, Deserialize)]
pub struct Session {
    pub id: Name,
    pub parent: Option<Name>,
    pub cwd: Option<Name>,
    pub folder: Option<Name>,
}

/// Older builds have these only here, and not as columns.
#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Record {
    workspace_dir: Option<Name>,
    title: Option<Name>,
    parent_session_id: Option<Name>,
}

impl Session {
    /// One session, or all of them.
    pub fn load(connection: &Connection, id: Option<&str>, sink: &mut Sink) -> rusqlite::Result<Vec<Self>> {
        let wanted =
            ["session_id", "workspace_dir", "title", "parent_session_id", "history_relative_dir", "record_json"];
        let columns = Columns::of(connection, "local_runtime_sessions")?.select(&wanted);
        let only = if id.is_some() { "WHERE session_id = ?" } else { "" };
        let session = |row: &Row| {
            let [id, cwd, title, parent, folder] =
                [0, 1, 2, 3, 4].map(|column| text(row, column).filter(|text| !text.is_empty()).map(Name::from));
            let record: Record = json::parse(&text(row, 5).unwrap_or_default()).unwrap_or_default();
            let id = id.unwrap_or_default();
            sink.title(&id, &title.or(record.title).unwrap_or_default(), false);
            Ok(Self { id, parent: parent.or(record.parent_session_id), cwd: cwd.or(record.workspace_dir), folder })
        };
        let mut statement = connection.prepare(&format!("SELECT {columns} FROM local_runtime_sessions {only}"))?;
        statement.query_map(rusqlite::params_from_iter(id), session)?.collect()
    }

    pub fn origin(&self) -> Origin<&str> {
        Origin {
            session: self.parent.as_deref().unwrap_or(&self.id),
            subagent: self.parent.as_ref().map(|_| self.id.as_str()),
            cwd: self.cwd.as_deref(),
            ..Origin::default()
        }
    }
}

#[derive(Default, Serialize, Deserialize)]
struct Cursor {
    last: LastRow,
    /// The first of the latest rows whose model a transcript may yet give.
    unnamed: Option<i64>,
}

pub struct Tables;

impl Reader for Tables {
    fn shape(&self) -> Shape {
        Shape::Database
    }

    fn read(&self, source: &Source, cursor: Option<&[u8]>, sink: &mut Sink) -> Result<Progress, ReadError> {
        database::read_only(source.path, |connection| {
            let resumed = cursor.and_then(decode_cursor::<Cursor>);
            let resumed = resumed.filter(|cursor| cursor.last.is_still_in(connection, USAGE, ROW_IDENTITY));
            let first =
                resumed.as_ref().map_or(0, |cursor| cursor.unnamed.unwrap_or(cursor.last.rowid.saturating_add(1)));
            let sessions = Session::load(connection, None, sink)?;
            // A fork's transcript holds calls, even if it has no row of its own.
            sessions.iter().for_each(|session| sink.claim(session_scope(&session.id), 0));
            let sessions = sessions.into_iter().map(|session| (session.id.clone(), session)).collect();
            let mut pass =
                Pass { root: source.root, sessions, models: HashMap::default(), folders: None, unnamed: Vec::new() };
            let mut statement = connection.prepare(&format!(
                "SELECT rowid, session_id, turn_id, model, ts, input_tokens, output_tokens, reasoning_tokens,
                    cache_read_tokens, cache_write_tokens, raw FROM {USAGE} WHERE rowid >= ?"
            ))?;
            let mut rows = statement.query([first])?;
            while let Some(row) = rows.next()? {
                let number = row.get(0)?;
                let outcome = pass.read(number, row, sink);
                sink.unless_flawed(format_args!("usage row {number}"), outcome);
            }
            let unnamed = pass.unnamed.first().map(|(number, _)| *number);
            let next = Cursor { last: LastRow::of(connection, USAGE, ROW_IDENTITY)?, unnamed };
            Ok(Progress::new(if resumed.is_some() { Extent::Continued } else { Extent::Whole }, &next))
        })
    }
}

struct Pass<'a> {
    root: &'a Path,
    sessions: HashMap<Name, Session>,
    models: HashMap<Name, Models>,
    folders: Option<HashMap<Name, PathBuf>>,
    unnamed: Vec<(i64, Moment)>,
}

impl Pass<'_> {
    fn read(&mut self, number: i64, row: &Row, sink: &mut Sink) -> Result<(), Flaw> {
        let (id, named) = (Name::from(text(row, 1).ok_or(Flaw::Missing("session_id"))?), text(row, 3));
        let at = row.get(4).ok().and_then(Moment::from_millis).ok_or(Flaw::Missing("ts"))?;
        let session =
            self.sessions.entry(id.clone()).or_insert_with(|| Session { id: id.clone(), ..Session::default() });
        let name = named.as_deref().or_else(|| {
            let models = self.models.entry(id.clone()).or_insert_with(|| {
                let all = self.root.join("v2/sessions");
                let listed = session.folder.as_ref().map(|folder| all.join(folder));
                let folder =
                    listed.or_else(|| self.folders.get_or_insert_with(|| transcript::folders(&all)).remove(&id));
                folder.map(|folder| transcript::models(&folder)).unwrap_or_default()
            });
            models.get(&(text(row, 2).map(Name::from), at)).map(Name::as_str)
        });
        self.unnamed.retain(|(_, earlier)| at < earlier.plus(Moment::HOUR));
        self.unnamed.extend(name.is_none().then_some((number, at)));
        sink.saw(&ROW_FIELDS, at, None, &[name.is_some()]);
        let (provider, model) = name.map(model_name::split).unzip();
        let call = Call::new(Key::of(FAMILY, (&id, number, at)), at, tokens(row)?).with_scope(session_scope(&id));
        sink.call(&Origin { model, provider: provider.flatten(), ..session.origin() }, call);
        Ok(())
    }
}

fn tokens(row: &Row) -> Result<Tokens, Flaw> {
    #[derive(Deserialize)]
    struct Original {
        #[serde(rename = "totalTokens")]
        total: Count,
    }
    let mut counts = Counts {
        input: Count::in_column(row, 5, "input_tokens")?,
        output: Count::in_column(row, 6, "output_tokens")?,
        reasoning: Count::in_column(row, 7, "reasoning_tokens")?,
        cache_read: Count::in_column(row, 8, "cache_read_tokens")?,
        cache_write: Count::in_column(row, 9, "cache_write_tokens")?,
        ..Counts::default()
    };
    let stated = || Some(json::parse::<Original>(&text(row, 10)?).ok()?.total.0);
    if counts.reasoning > 0 && stated() != Some(Tokens::from(counts).total()) {
        counts.output += counts.reasoning;
    }
    Ok(counts.into())
}
