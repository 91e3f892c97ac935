//! Finds a message's rows in the table of parts.

use std::path::Path;
use std::sync::LazyLock;

use foldhash::HashMap;
use memchr::memmem::Finder;
use rayon::prelude::*;
use rusqlite::{Connection, Row};

use crate::read::ReadError;
use crate::read::database::{self, Columns, text};

/// A step's part is short. Asking for the length spares a usage scan the pages that hold tool output.
const MAY_BE_A_STEP: &str = "octet_length(data) < 4096";

pub enum Parts {
    NoTable,
    LookedUp {
        query: String,
        only_steps: bool,
    },
    /// By message, and in order.
    Steps(HashMap<String, Vec<Step>>),
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct Step {
    sequence: Option<i64>,
    id: String,
    data: String,
}

impl Parts {
    pub fn looked_up(connection: &Connection, only_steps: bool) -> rusqlite::Result<Self> {
        let order = Columns::of(connection, "part")?.select(&["sequence", "id"]);
        let (order, wanted) = (order.trim_start_matches("NULL, "), if only_steps { MAY_BE_A_STEP } else { "true" });
        let query = format!("SELECT data FROM part WHERE message_id = ? AND {wanted} ORDER BY {order}");
        Ok(Self::LookedUp { query, only_steps })
    }

    /// For a first usage scan, which needs every step: going through the table in stored order, a share for each core,
    /// is quicker than a look-up for each message.
    pub fn all_steps(path: &Path, last_row: i64) -> Result<Self, ReadError> {
        let shares = rayon::current_num_threads() as i64;
        let length = last_row / shares + 1;
        let share = |number: i64| {
            let rows = [number * length, ((number + 1) * length - 1).min(last_row)];
            database::read_only(path, |connection| Ok(steps_among(connection, rows)?))
        };
        let mut steps = HashMap::<_, Vec<_>>::default();
        for (message, step) in
            (0..shares).into_par_iter().map(share).collect::<Result<Vec<_>, _>>()?.into_iter().flatten()
        {
            steps.entry(message).or_default().push(step);
        }
        for of_message in steps.values_mut() {
            of_message.sort_unstable();
            // Each share has its own view, and a `VACUUM` between two of them can move a row.
            of_message.dedup();
        }
        Ok(Self::Steps(steps))
    }

    pub fn take(&mut self, connection: &Connection, message: &str) -> rusqlite::Result<Vec<String>> {
        match self {
            Self::NoTable => Ok(Vec::new()),
            Self::Steps(steps) => Ok(steps.remove(message).into_iter().flatten().map(|step| step.data).collect()),
            Self::LookedUp { query, only_steps } => {
                let wanted = |row: &Row| Ok(if *only_steps { step_in(row) } else { text(row, 0).map(Into::into) });
                connection.prepare_cached(query)?.query_map([message], wanted)?.filter_map(Result::transpose).collect()
            }
        }
    }
}

fn steps_among(connection: &Connection, rows: [i64; 2]) -> rusqlite::Result<Vec<(String, Step)>> {
    let columns = Columns::of(connection, "part")?.select(&["data", "message_id", "sequence", "id"]);
    let query = format!("SELECT {columns} FROM part WHERE rowid BETWEEN ? AND ? AND {MAY_BE_A_STEP}");
    let step = |row: &Row| {
        let name = |column| text(row, column).unwrap_or_default().into();
        Ok(step_in(row).map(|data| (name(1), Step { sequence: row.get(2).ok(), id: name(3), data })))
    };
    connection.prepare(&query)?.query_map(rows, step)?.filter_map(Result::transpose).collect()
}

/// It may be another part that only speaks of a step. Parsing decides.
fn step_in(row: &Row) -> Option<String> {
    static STEP: LazyLock<Finder> = LazyLock::new(|| Finder::new("step-finish"));
    STEP.find(row.get_ref(0).ok()?.as_bytes().ok()?)?;
    text(row, 0).map(Into::into)
}
