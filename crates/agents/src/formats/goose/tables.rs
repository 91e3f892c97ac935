use foldhash::HashMap;
use pawtrail_model::{Call, Doubt, Extras, Grain, Key, Name, Origin, Reported, Scope, Usd};
use rusqlite::Connection;
use serde::Deserialize;

use super::{CALL_FIELDS, COUNTERS, FAMILY, conversation, file_scope, tokens};
use crate::read::json::{self, Count, Raw};
use crate::read::table::{Row, Table};
use crate::read::{Flaw, Progress, ReadError, Reader, Shape, Sink, Source, database, decode_cursor};

const ACCUMULATED: [&str; 4] = [
    "accumulated_input_tokens",
    "accumulated_cache_read_tokens",
    "accumulated_cache_write_tokens",
    "accumulated_output_tokens",
];

pub struct Tables;

#[derive(Default)]
struct Session {
    parent: Option<Name>,
    cwd: Option<Name>,
    model: Option<Name>,
    provider: Option<Name>,
}

impl Session {
    fn of(row: &Row) -> Self {
        #[derive(Deserialize)]
        struct Config {
            model_name: Name,
        }
        let config = row.text("model_config_json").and_then(|config| json::parse::<Config>(&config).ok());
        let (parent, cwd, provider) =
            (row.name("parent_session_id"), row.name("working_dir"), row.name("provider_name"));
        Self { parent, cwd, provider, model: config.map(|config| config.model_name) }
    }

    fn origin<'a>(&'a self, id: &'a str) -> Origin<&'a str> {
        Origin {
            session: self.parent.as_deref().unwrap_or(id),
            subagent: self.parent.as_ref().map(|_| id),
            model: self.model.as_deref(),
            provider: self.provider.as_deref(),
            cwd: self.cwd.as_deref(),
            ..Origin::default()
        }
    }
}

/// What a session's rows in the ledger add up to.
#[derive(Clone, Copy, Default)]
struct Booked {
    counts: [u64; 4],
    cost: Usd,
}

impl Reader for Tables {
    fn shape(&self) -> Shape {
        Shape::Database
    }

    fn read(&self, source: &Source, cursor: Option<&[u8]>, sink: &mut Sink) -> Result<Progress, ReadError> {
        database::read_only(source.path, |connection| {
            let columns = ["session_id", "created_timestamp", "model", "cost", "cost_source"];
            let columns = [&columns[..], &COUNTERS].concat();
            let ledger = Table::optional(connection, "usage_ledger", &columns)?;
            let booked = if ledger.exists() { booked(connection)? } else { HashMap::default() };

            let mut sessions = HashMap::<Name, Session>::default();
            let columns = [
                "id",
                "name",
                "description",
                "parent_session_id",
                "working_dir",
                "provider_name",
                "model_config_json",
                "created_at",
                "updated_at",
                "accumulated_cost",
            ];
            let columns = [&columns[..], &COUNTERS, &ACCUMULATED].concat();
            Table::required(connection, "sessions", &columns)?.each("", [], sink, |row, sink| {
                let id = row.needed("id")?;
                let session = sessions.entry(id.as_ref().into()).or_insert(Session::of(row));
                if session.parent.is_none() {
                    sink.title(&id, &row.text("name").or(row.text("description")).unwrap_or_default(), false);
                }
                read_sums(row, &id, session, booked.get(&*id), sink)
            })?;

            let unknown = Session::default();
            let session = |id: &str| sessions.get(id).unwrap_or(&unknown);
            let columns = ["session_id", "role", "content_json", "created_timestamp", "metadata_json"];
            let messages = Table::optional(connection, "messages", &columns)?;
            let (last_call, last_message) = cursor.and_then(decode_cursor).unzip();
            let calls = ledger.new_rows("created_timestamp", last_call)?;
            let said = messages.new_rows("created_timestamp", last_message)?;
            ledger.each_new_in_shares(connection, &calls, sink, |row, sink| {
                let id = row.needed("session_id")?;
                read_call(row, &id, session(&id), sink)
            })?;
            if sink.wants_conversation() {
                messages.each(
                    "WHERE rowid > ? ORDER BY created_timestamp, rowid",
                    [said.after],
                    sink,
                    |row, sink| {
                        let (id, content, metadata) =
                            (row.needed("session_id")?, row.needed("content_json")?, row.text("metadata_json"));
                        let message = conversation::Stored {
                            role: json::Text(row.needed("role")?),
                            created: row.integer("created_timestamp").ok_or(Flaw::Missing("created_timestamp"))?,
                            content: json::parse::<Raw>(&content)?,
                            metadata: metadata.and_then(|metadata| json::parse(&metadata).ok()),
                        };
                        message.read(&session(&id).origin(&id), sink)
                    },
                )?;
            }
            Ok(Progress::new(calls.extent, &(calls.last, said.last)))
        })
    }
}

fn booked(connection: &Connection) -> rusqlite::Result<HashMap<Name, Booked>> {
    let sums = COUNTERS.map(|counter| format!("total({counter})")).join(", ");
    let query = format!("SELECT {sums}, total(cost), session_id FROM usage_ledger GROUP BY session_id");
    let of_session = |row: &rusqlite::Row| {
        let counts = [0, 1, 2, 3].map(|place| row.get(place).map_or(0, |sum: f64| sum as u64));
        let cost = json::dollars(row.get(4)?).unwrap_or_default();
        Ok((database::text(row, 5).unwrap_or_default().into(), Booked { counts, cost }))
    };
    connection.prepare(&query)?.query_map([], of_session)?.collect()
}

fn read_call(row: &Row, id: &str, session: &Session, sink: &mut Sink) -> Result<(), Flaw> {
    let at = row.moment("created_timestamp").ok_or(Flaw::Missing("created_timestamp"))?;
    let counts = row.counts(COUNTERS)?;
    sink.saw(&CALL_FIELDS, at, None, &counts.map(|count| count.is_some()));
    let (model, origin) = (row.text("model"), session.origin(id));
    let grain = if row.text("cost_source").as_deref() == Some("carried_forward") { Grain::Sum } else { Grain::Request };
    let origin = Origin { model: model.as_deref().or(origin.model), grain, ..origin };
    let tokens = tokens(counts.map(Count::or_zero));
    let extras = Extras { reported: Reported::new(row.dollars("cost"), tokens), ..Extras::default() };
    sink.call(&origin, Call::new(Key::of(FAMILY, (id, row.rowid, at)), at, tokens).with_extras(extras));
    Ok(())
}

/// What a session's sums hold beyond the ledger.
fn read_sums(row: &Row, id: &str, session: &Session, booked: Option<&Booked>, sink: &mut Sink) -> Result<(), Flaw> {
    // Ids count up within a day, so two machines make the same ones.
    let identity = (id, row.moment("created_at"));
    // A session's first row in the ledger carries its earlier sums forward, and what was read of those gives way.
    let before_ledger = Scope::of(FAMILY, identity);
    sink.claim(file_scope(id), 0);
    if booked.is_some() {
        sink.claim(before_ledger, 0);
    }
    let accumulated = row.counts(ACCUMULATED)?;
    // The plain counters describe only the latest request.
    let (stated, doubt) =
        if accumulated == [None; 4] { (row.counts(COUNTERS)?, Some(Doubt::MayBeShort)) } else { (accumulated, None) };
    let Booked { counts, cost } = booked.copied().unwrap_or_default();
    let rest = tokens(std::array::from_fn(|place| Count::or_zero(stated[place]).saturating_sub(counts[place])));
    if !rest.is_zero() {
        let at = row.moment("updated_at").ok_or(Flaw::Missing("updated_at"))?;
        let cost = row.dollars("accumulated_cost").map(|all| all.beyond(cost));
        let extras = Extras { reported: Reported::new(cost, rest), ..Extras::default() };
        let (series, scope) =
            (Key::of(FAMILY, (identity, booked.is_some())), booked.is_none().then_some(before_ledger));
        sink.sole_total(series, at, scope, Origin { rank: 1, doubt, ..session.origin(id) }, rest, extras);
    }
    Ok(())
}
