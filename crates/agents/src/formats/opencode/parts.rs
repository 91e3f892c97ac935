//! Finds a message's rows in the table of parts.

use std::borrow::Cow;
use std::ops::RangeInclusive;
use std::sync::LazyLock;

use foldhash::HashMap;
use memchr::memmem::Finder;
use rayon::prelude::*;
use rusqlite::{Connection, Row};
use xxhash_rust::xxh3::xxh3_128;

use crate::read::database::{Columns, Database, text};
use crate::read::{ReadError, Sink};

/// A step's part is short. Asking for the length spares a usage scan the pages that hold tool output.
const MAY_BE_A_STEP: &str = "octet_length(data) < 4096";

pub enum Parts {
    NoTable,
    LookedUp {
        query: String,
        only_steps: bool,
    },
    Steps {
        in_order: Vec<Step>,
        /// By message, the place of its first.
        firsts: HashMap<u128, usize>,
    },
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct Step {
    message: u128,
    sequence: Option<i64>,
    id: Box<str>,
    data: Box<str>,
}

impl Parts {
    pub fn looked_up(connection: &Connection, only_steps: bool) -> rusqlite::Result<Self> {
        let order = Columns::of(connection, "part")?.select(&["sequence", "id"]);
        let (order, wanted) = (order.trim_start_matches("NULL, "), if only_steps { MAY_BE_A_STEP } else { "true" });
        let query = format!("SELECT data FROM part WHERE message_id = ? AND {wanted} ORDER BY {order}");
        Ok(Self::LookedUp { query, only_steps })
    }

    /// For a first usage scan, which needs every step: going through the table in stored order is quicker than a
    /// look-up for each message.
    pub fn all_steps(database: &Database, last_row: i64) -> Result<Self, ReadError> {
        let share = |connection: &Connection, rows, _: &mut Sink| Ok(steps_among(connection, rows)?);
        let mut steps: Vec<_> =
            database.in_shares(0..=last_row, &mut Sink::default(), share)?.into_iter().flatten().collect();
        steps.par_sort_unstable();
        let firsts = steps.iter().enumerate().rev().map(|(place, step)| (step.message, place)).collect();
        Ok(Self::Steps { in_order: steps, firsts })
    }

    pub fn of(&self, connection: &Connection, message: &str) -> rusqlite::Result<Vec<Cow<'_, str>>> {
        match self {
            Self::NoTable => Ok(Vec::new()),
            Self::Steps { in_order, firsts } => {
                let message = xxh3_128(message.as_bytes());
                let from_its_first = firsts.get(&message).map_or(&[][..], |first| &in_order[*first..]);
                let own = from_its_first.iter().take_while(|step| step.message == message);
                Ok(own.map(|step| Cow::Borrowed(&*step.data)).collect())
            }
            Self::LookedUp { query, only_steps } => {
                let wanted = |row: &Row| {
                    Ok(if *only_steps { step_in(row) } else { text(row, 0) }.map(|part| part.into_owned().into()))
                };
                connection.prepare_cached(query)?.query_map([message], wanted)?.filter_map(Result::transpose).collect()
            }
        }
    }
}

fn steps_among(connection: &Connection, rows: RangeInclusive<i64>) -> rusqlite::Result<Vec<Step>> {
    let columns = Columns::of(connection, "part")?.select(&["data", "message_id", "sequence", "id"]);
    let query = format!("SELECT {columns} FROM part WHERE rowid BETWEEN ? AND ? AND {MAY_BE_A_STEP}");
    let step = |row: &Row| {
        Ok(step_in(row).map(|data| {
            let [message, id] = [1, 3].map(|column| text(row, column).unwrap_or_default());
            let sequence = row.get_ref_unwrap(2).as_i64().ok();
            Step { message: xxh3_128(message.as_bytes()), sequence, id: id.into(), data: data.into() }
        }))
    };
    connection.prepare(&query)?.query_map(rows.into_inner(), step)?.filter_map(Result::transpose).collect()
}

/// It may be another part that only speaks of a step. Parsing decides.
fn step_in<'row>(row: &'row Row) -> Option<Cow<'row, str>> {
    static STEP: LazyLock<Finder> = LazyLock::new(|| Finder::new("step-finish"));
    STEP.find(row.get_ref(0).ok()?.as_bytes().ok()?)?;
    text(row, 0)
}
