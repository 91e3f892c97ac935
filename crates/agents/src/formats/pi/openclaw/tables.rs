//! Reads a database's new events and archives. It holds credentials too, so only the tables named here are touched.

use std::path::PathBuf;

use foldhash::HashMap;
use pawtrail_model::Name;
use rusqlite::{Connection, OptionalExtension, Row, params};

use super::ENTRIES;
use super::cold::{Cold, read_event};
use crate::formats::pi::session::State;
use crate::read::database::{self, Columns, LastRow, text};
use crate::read::log::Log;
use crate::read::packed::unpack;
use crate::read::{Extent, Flaw, Progress, ReadError, Reader, Shape, Sink, Source, decode_cursor};

const EVENTS: &str = "transcript_events";
const RETIRED: &str = "session_transcript_archives";
const COLD: &str = "session_transcript_cold_archives";

/// Each with what tells its rows apart.
const TABLES: [(&str, &str); 3] = [
    (EVENTS, "session_id || ':' || seq || ':' || created_at"),
    (RETIRED, "session_id || ':' || length(archive_blob)"),
    (COLD, "session_id || ':' || length(archive_blob)"),
];

pub struct Tables;

impl Reader for Tables {
    fn shape(&self) -> Shape {
        Shape::Database
    }

    fn read(&self, source: &Source, cursor: Option<&[u8]>, sink: &mut Sink) -> Result<Progress, ReadError> {
        database::read_only(source.path, |connection| {
            if !Columns::of(connection, EVENTS)?.exist() {
                // Before transcripts moved into it, the database served other ends.
                return Ok(Progress::WHOLE);
            }
            let mut next = <[LastRow; 3]>::default();
            for (last, (table, id)) in next.iter_mut().zip(TABLES) {
                if Columns::of(connection, table)?.exist() {
                    *last = LastRow::of(connection, table, id)?;
                }
            }
            let holds = |(last, (table, id)): (&LastRow, _)| last.rowid == 0 || last.is_still_in(connection, table, id);
            let resumed =
                cursor.and_then(decode_cursor::<[LastRow; 3]>).filter(|rows| rows.iter().zip(TABLES).all(holds));
            let extent = if resumed.is_some() { Extent::Continued } else { Extent::Whole };
            let [events, retired, cold] = resumed.unwrap_or_default().map(|last| last.rowid);

            let windows = Windows::of(connection)?;
            read_events(connection, &windows, events, sink)?;
            read_archives(connection, &windows, RETIRED, retired, sink)?;
            read_archives(connection, &windows, COLD, cold, sink)?;
            windows.pass_on_titles(sink)?;
            Ok(Progress::new(extent, &next))
        })
    }
}

/// The session that started one whose transcript is a file. Only the database of the same agent says so.
pub fn spawner_of(session: &str, source: &Source) -> Option<Name> {
    let agent: PathBuf = source.path.strip_prefix(source.root).ok()?.iter().take(2).collect();
    let path = Some(source.root.join(agent).join("agent/openclaw-agent.sqlite")).filter(|path| path.is_file())?;
    database::read_only(&path, |connection| Ok(Windows::of(connection)?.spawner_of(session)?)).ok()?
}

fn read_events(connection: &Connection, windows: &Windows, after: i64, sink: &mut Sink) -> rusqlite::Result<()> {
    let columns = Columns::of(connection, EVENTS)?.select(&["session_id", "seq", "event_json", "event_zstd"]);
    let mut new = connection.prepare(&format!("SELECT {columns} FROM {EVENTS} WHERE rowid > ? ORDER BY rowid"))?;
    let mut earlier = connection
        .prepare(&format!("SELECT {columns} FROM {EVENTS} WHERE session_id = ? AND +rowid <= ? ORDER BY seq"))?;
    let mut sessions = HashMap::<Name, State>::default();
    let mut rows = new.query([after])?;
    while let Some(row) = rows.next()? {
        let id = text(row, 0).unwrap_or_default();
        if !sessions.contains_key(&*id) {
            // Catching up on the few sessions that went on spares the cursor a state for each one that there is.
            let (mut state, mut unheard) = (windows.start(&id)?, Sink::default());
            let mut rows = earlier.query(params![id, after])?;
            while let Some(row) = rows.next()?.filter(|_| after > 0) {
                _ = read_row(&mut state, row, &mut unheard);
            }
            sessions.insert(Name::new(&id), state);
        }
        let outcome = read_row(sessions.get_mut(&*id).expect("it was just added"), row, sink);
        sink.unless_flawed(format_args!("event {} of {id}", row.get::<_, i64>(1).unwrap_or_default()), outcome);
    }
    Ok(())
}

fn read_row(state: &mut State, row: &Row, sink: &mut Sink) -> Result<(), Flaw> {
    if let Some(event) = bytes(row, 2) {
        return read_event(state, event, sink);
    }
    let event = unpack(zstd::Decoder::with_buffer(bytes(row, 3).ok_or(Flaw::Missing("event_json"))?)?)?;
    read_event(state, &event, sink)
}

fn read_archives(
    connection: &Connection,
    windows: &Windows,
    table: &str,
    after: i64,
    sink: &mut Sink,
) -> Result<(), ReadError> {
    let columns = Columns::of(connection, table)?;
    if !columns.exist() {
        return Ok(());
    }
    let columns = columns.select(&["session_id", "encoding", "archive_blob"]);
    let mut statement = connection.prepare(&format!("SELECT {columns} FROM {table} WHERE rowid > ?"))?;
    let mut rows = statement.query([after])?;
    while let Some(row) = rows.next()? {
        let Some(archive) = bytes(row, 2) else { continue };
        let (state, size) = (windows.start(&text(row, 0).unwrap_or_default())?, archive.len() as u64);
        match (table, text(row, 1).as_deref()) {
            (COLD, _) => Log(Cold).read_stream(zstd::Decoder::with_buffer(archive)?, size, state, sink),
            (_, Some("identity")) => Log(ENTRIES).read_stream(archive, size, state, sink),
            _ => Log(ENTRIES).read_stream(zstd::Decoder::with_buffer(archive)?, size, state, sink),
        }
    }
    Ok(())
}

fn bytes<'row>(row: &'row Row, column: usize) -> Option<&'row [u8]> {
    row.get_ref(column).ok()?.as_bytes().ok()
}

/// What `session_windows` knows of each session, where there is such a table.
struct Windows<'a> {
    connection: &'a Connection,
    /// Opens a query in which `windows` has every column.
    view: Option<String>,
}

impl<'a> Windows<'a> {
    fn of(connection: &'a Connection) -> rusqlite::Result<Self> {
        let columns = Columns::of(connection, "session_windows")?;
        let selected = columns.select(&["session_id", "session_key", "spawned_by", "created_at", "display_name"]);
        let view = format!(
            "WITH windows (id, key, spawned_by, created, title) AS NOT MATERIALIZED (SELECT {selected} FROM session_windows)"
        );
        Ok(Self { connection, view: columns.exist().then_some(view) })
    }

    fn start(&self, id: &str) -> rusqlite::Result<State> {
        Ok(State::of_session(id, self.spawner_of(id)?))
    }

    /// A key outlives its sessions, so a subagent's parent is the one that had the key when it was spawned.
    fn spawner_of(&self, id: &str) -> rusqlite::Result<Option<Name>> {
        let Some(view) = &self.view else { return Ok(None) };
        let query = format!(
            "{view} SELECT parent.id FROM windows child JOIN windows parent ON parent.key = child.spawned_by
             WHERE child.id = ? AND parent.created <= child.created ORDER BY parent.created DESC LIMIT 1"
        );
        let parent = self.connection.prepare_cached(&query)?.query_row([id], |row| Ok(text(row, 0).map(Name::from)));
        Ok(parent.optional()?.flatten())
    }

    fn pass_on_titles(&self, sink: &mut Sink) -> rusqlite::Result<()> {
        let Some(view) = self.view.as_ref().filter(|_| sink.wants_conversation()) else { return Ok(()) };
        let mut statement =
            self.connection.prepare(&format!("{view} SELECT id, title FROM windows WHERE spawned_by IS NULL"))?;
        let mut rows = statement.query([])?;
        while let Some(row) = rows.next()? {
            sink.title(&text(row, 0).unwrap_or_default(), &text(row, 1).unwrap_or_default(), false);
        }
        Ok(())
    }
}
