//! Crush: a database for each project, found through a list of them. It keeps a cost, and no token totals.

mod conversation;
mod projects;

use foldhash::HashMap;
use pawtrail_model::{Extras, Key, Name, Origin, Reported, Tokens};

use crate::read::table::{Row, Table};
use crate::read::{Flaw, Progress, ReadError, Reader, Shape, Sink, Source, database, decode_cursor};
use crate::{Agent, Evidence, Fields, Files, Keeps, Store};

const FAMILY: &str = "crush";

pub const CRUSH: Agent = Agent {
    id: "crush",
    label: "Crush",
    stores: &[Store { roots: projects::DATA_FOLDERS, files: &[Files::new("crush.db", &Project)] }],
    keeps: &[Keeps::Prompts, Keeps::Answers, Keeps::Tools, Keeps::Edits, Keeps::Cwd],
    fields: &[&SESSION_FIELDS],
    caveats: &["It keeps no token totals, only its own cost for each session, which is 0 for flat-rate models."],
    resume: &["crush", "--session", "{session}"],
    evidence: Evidence::Recording,
    ..Agent::DEFAULTS
};

const SESSION_FIELDS: Fields = Fields { kind: "sessions", names: &["cost"] };

struct Project;

impl Reader for Project {
    fn shape(&self) -> Shape {
        Shape::Database
    }

    fn read(&self, source: &Source, cursor: Option<&[u8]>, sink: &mut Sink) -> Result<Progress, ReadError> {
        let cwd = projects::working_directory(source.root);
        let project = Origin { cwd: cwd.as_deref(), ..Origin::default() };
        database::read_only(source.path, |connection| {
            let mut parents = HashMap::<Name, Name>::default();
            let columns = ["id", "parent_session_id", "title", "cost", "updated_at"];
            Table::required(connection, "sessions", &columns)?.each("", [], sink, |row, sink| {
                let id = row.needed("id")?;
                match row.name("parent_session_id") {
                    // A subagent's cost is in its parent's.
                    Some(parent) => _ = parents.insert(id.into(), parent),
                    None => read_session(row, Origin { session: &id, ..project.clone() }, sink)?,
                }
                Ok(())
            })?;
            if !sink.wants_conversation() {
                return Ok(Progress::WHOLE);
            }
            conversation::read(connection, &project, &parents, cursor.and_then(decode_cursor), sink)
        })
    }
}

fn read_session(row: &Row, origin: Origin<&str>, sink: &mut Sink) -> Result<(), Flaw> {
    let at = row.moment("updated_at").ok_or(Flaw::Missing("updated_at"))?;
    sink.title(origin.session, &row.text("title").unwrap_or_default(), false);
    sink.saw(&SESSION_FIELDS, at, None, &[row.number("cost").is_some()]);
    let extras = Extras { reported: Reported::new(row.dollars("cost"), Tokens::default()), ..Extras::default() };
    sink.sole_total(Key::of(FAMILY, origin.session), at, None, origin, Tokens::default(), extras);
    Ok(())
}
