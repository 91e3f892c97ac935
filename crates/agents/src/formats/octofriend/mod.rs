//! Octofriend: a tree of history items for each session, with usage on each answer.

mod item;

use foldhash::HashSet;
use pawtrail_model::Content;
use rusqlite::{Connection, Rows};

use crate::read::database::{self, Columns};
use crate::read::table::Table;
use crate::read::{Progress, ReadError, Reader, Shape, Sink, Source, decode_cursor};
use crate::{Agent, Evidence, Fields, Files, Root, Store};

const FAMILY: &str = "octofriend";

pub const OCTOFRIEND: Agent = Agent {
    id: "octofriend",
    label: "Octofriend",
    stores: &[Store { roots: &[Root::home(".local/share/octofriend")], files: &[Files::new("sqlite.db", &Trees)] }],
    fields: &[&ANSWER_FIELDS],
    caveats: &["Cache writes and compaction are billed but not stored. Older releases keep no sessions at all."],
    resume: &["octo", "--resume", "{session}"],
    evidence: Evidence::AgentSource,
    ..Agent::DEFAULTS
};

const ANSWER_FIELDS: Fields = Fields { kind: "assistant", names: &["model", "usage"] };

struct Trees;

impl Reader for Trees {
    fn shape(&self) -> Shape {
        Shape::Database
    }

    fn read(&self, source: &Source, cursor: Option<&[u8]>, sink: &mut Sink) -> Result<Progress, ReadError> {
        database::read_only(source.path, |connection| {
            let nodes = Table::optional(connection, "tree_nodes", &["id"])?;
            if !nodes.exists() {
                sink.content = Content::Uncounted;
                return Ok(Progress::WHOLE);
            }
            let new = nodes.new_rows("created_at", cursor.and_then(decode_cursor))?;
            let mut live = HashSet::default();
            if sink.wants_conversation() {
                live = live_nodes(connection, new.after)?;
                Table::optional(connection, "previews", &["session_id", "preview"])?.each(
                    "",
                    [],
                    sink,
                    |row, sink| {
                        let [session, title] = ["session_id", "preview"].map(|name| row.text(name).unwrap_or_default());
                        sink.title(&session, &title, false);
                        Ok(())
                    },
                )?;
            }
            let model = Columns::of(connection, "history_items")?.select(&["model_json"]);
            let query = format!(
                "SELECT node.id, node.created_at, trees.name, trees.cwd, llm_irs.json, {model} FROM tree_nodes node
                 JOIN trees ON trees.id = tree_id JOIN history_items item ON item.id = history_item_id
                 JOIN llm_irs ON llm_irs.id = llm_ir_id WHERE node.id BETWEEN ? AND ? ORDER BY node.id"
            );
            connection.in_shares(new.rows(), sink, |connection, nodes, sink| {
                read_nodes(connection.prepare(&query)?.query(nodes.into_inner())?, &live, sink)
            })?;
            Ok(Progress::new(new.extent, &new.last))
        })
    }
}

fn read_nodes(mut rows: Rows, live: &HashSet<i64>, sink: &mut Sink) -> Result<(), ReadError> {
    while let Some(row) = rows.next()? {
        let (id, created) = (row.get(0)?, row.get(1).ok());
        let is_live = live.contains(&id);
        if is_live || item::may_be_an_answer(row.get_ref(4)?.as_bytes().unwrap_or_default()) {
            let [session, cwd, json, model] =
                [2, 3, 4, 5].map(|column| database::text(row, column).unwrap_or_default());
            let node = item::Node { id, created, session: &session, cwd: &cwd, model: &model, is_live };
            let outcome = node.read(&json, sink);
            sink.unless_flawed(format_args!("node {id}"), outcome);
        }
    }
    Ok(())
}

/// The new nodes on the way from each tree's newest leaf to its root.
fn live_nodes(connection: &Connection, after: i64) -> rusqlite::Result<HashSet<i64>> {
    let query = "WITH RECURSIVE live(id) AS (
            SELECT (SELECT id FROM tree_nodes WHERE tree_id = grown AND is_leaf ORDER BY created_at DESC, id DESC)
            FROM (SELECT DISTINCT tree_id AS grown FROM tree_nodes WHERE id > ?1)
            UNION SELECT parent_id FROM live JOIN tree_nodes USING (id) WHERE parent_id > ?1)
        SELECT id FROM live WHERE id NOT NULL";
    connection.prepare(query)?.query_map([after], |row| row.get(0))?.collect()
}
