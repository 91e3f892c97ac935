//! Hermes Agent's `state.db`: running sums for each session and model, and a row for each message.

mod conversation;
mod usage;

use foldhash::HashMap;
use pawtrail_model::{Name, Origin};

use crate::read::table::{Row, Table};
use crate::read::{Progress, ReadError, Reader, Shape, Sink, Source, database, decode_cursor};
use crate::{Agent, Evidence, Fields, Files, Platform, Root, Store};

const FAMILY: &str = "hermes";
const FILES: &[Files] = &[Files::new("state.db", &State), Files::new("profiles/*/state.db", &State)];

pub const HERMES: Agent = Agent {
    id: "hermes",
    label: "Hermes Agent",
    stores: &[Store {
        roots: &[
            Root::variable("HERMES_HOME", ""),
            Root::home(".hermes").on(&[Platform::Linux, Platform::Macos]).unless_set("HERMES_HOME"),
            Root::local_app_data("hermes").unless_set("HERMES_HOME"),
        ],
        files: FILES,
    }],
    fields: &[&SUM_FIELDS],
    caveats: &[
        "It keeps sums for each session and model, not calls, so their dates are coarse.",
        "A title's call is stored without its cache counts, and that of a `/compress` not at all.",
    ],
    resume: &["hermes", "--resume", "{session}"],
    evidence: Evidence::Recording,
    ..Agent::DEFAULTS
};

pub const AUGURE_DESKTOP: Agent = Agent {
    id: "augure-desktop",
    label: "Augure Desktop",
    stores: &[Store { roots: &[Root::home(".augure-desktop")], files: FILES }],
    resume: &[],
    evidence: Evidence::PeerReaders,
    ..HERMES
};

const COUNTERS: [&str; 5] =
    ["input_tokens", "cache_read_tokens", "cache_write_tokens", "output_tokens", "reasoning_tokens"];
const SUM_FIELDS: Fields = Fields { kind: "sums", names: &COUNTERS };

struct State;

impl Reader for State {
    fn shape(&self) -> Shape {
        Shape::Database
    }

    fn read(&self, source: &Source, cursor: Option<&[u8]>, sink: &mut Sink) -> Result<Progress, ReadError> {
        database::read_only(source.path, |connection| {
            let mut sessions = Sessions::default();
            let columns = ["id", "source", "parent_session_id", "model_config", "cwd", "git_branch", "title"];
            Table::required(connection, "sessions", &columns)?.each("", [], sink, |row, sink| {
                let (id, session) = (row.needed("id")?, Session::of(row));
                if !session.is_subagent {
                    sink.title(&id, &row.text("title").unwrap_or_default(), false);
                }
                sessions.0.insert(id.into(), session);
                Ok(())
            })?;
            usage::read(connection, &sessions, sink)?;
            let messages = Table::optional(connection, "messages", conversation::COLUMNS)?;
            let new = messages.new_rows("timestamp", cursor.and_then(decode_cursor))?;
            if sink.wants_conversation() {
                messages
                    .each("WHERE rowid > ?", [new.after], sink, |row, sink| conversation::read(row, &sessions, sink))?;
                return Ok(Progress::new(new.extent, &new.last));
            }
            Ok(Progress::WHOLE)
        })
    }
}

struct Session {
    /// Of a subagent or of a branch.
    parent: Option<Name>,
    is_subagent: bool,
    cwd: Option<Name>,
    branch: Option<Name>,
}

impl Session {
    fn of(row: &Row) -> Self {
        let is_subagent = row.text("source").as_deref() == Some("subagent")
            || row.text("model_config").is_some_and(|config| config.contains("\"_delegate_from\""));
        Self {
            parent: row.name("parent_session_id"),
            is_subagent,
            cwd: row.name("cwd"),
            branch: row.name("git_branch"),
        }
    }
}

#[derive(Default)]
struct Sessions(HashMap<Name, Session>);

impl Sessions {
    /// The session, its parent, and so on. The limit ends a chain that loops.
    fn lineage<'a>(&'a self, id: &str) -> impl Iterator<Item = (&'a Name, &'a Session)> + use<'a> {
        let parent = |(_, session): &(_, &Session)| self.0.get_key_value(session.parent.as_ref()?);
        std::iter::successors(self.0.get_key_value(id), parent).take(256)
    }

    fn origin<'a>(&'a self, id: &'a str) -> Origin<&'a str> {
        let own = self.0.get(id);
        let subagent = own.filter(|session| session.is_subagent);
        Origin {
            session: subagent.and_then(|session| session.parent.as_deref()).unwrap_or(id),
            subagent: subagent.filter(|session| session.parent.is_some()).map(|_| id),
            cwd: self.lineage(id).find_map(|(_, session)| session.cwd.as_deref()),
            branch: own.and_then(|session| session.branch.as_deref()),
            ..Origin::default()
        }
    }
}
