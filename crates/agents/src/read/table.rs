//! Goes through a table's rows, so that a flawed one costs only itself and a column that is not there is null.

use std::borrow::Cow;
use std::ops::RangeInclusive;

use pawtrail_model::{Key, Moment, Name, Usd};
use rusqlite::types::ValueRef;
use rusqlite::{Connection, Params};
use serde::{Deserialize, Serialize};

use super::database::{self, Columns, Database, LastRow};
use super::json::{self, Count};
use super::{Extent, Flaw, ReadError, Sink, any_time};

pub struct Table<'a> {
    connection: &'a Connection,
    name: &'static str,
    columns: &'a [&'static str],
    /// `None` if there is no such table.
    selected: Option<String>,
}

impl<'a> Table<'a> {
    pub fn optional(
        connection: &'a Connection,
        name: &'static str,
        columns: &'a [&'static str],
    ) -> Result<Self, ReadError> {
        let present = Columns::of(connection, name)?;
        Ok(Self { connection, name, columns, selected: present.exist().then(|| present.select(columns)) })
    }

    pub fn required(
        connection: &'a Connection,
        name: &'static str,
        columns: &'a [&'static str],
    ) -> Result<Self, ReadError> {
        let table = Self::optional(connection, name, columns)?;
        if table.exists() { Ok(table) } else { Err(ReadError::Format(format!("it has no `{name}` table"))) }
    }

    pub fn exists(&self) -> bool {
        self.selected.is_some()
    }

    /// `clauses` is all that follows `FROM table`.
    pub fn each(
        &self,
        clauses: &str,
        params: impl Params,
        sink: &mut Sink,
        mut take: impl FnMut(&Row, &mut Sink) -> Result<(), Flaw>,
    ) -> Result<(), ReadError> {
        let Self { connection, name, columns, selected: Some(selected) } = self else { return Ok(()) };
        let mut statement = connection.prepare_cached(&format!("SELECT {selected}, rowid FROM {name} {clauses}"))?;
        let mut rows = statement.query(params)?;
        while let Some(cells) = rows.next()? {
            let row = Row { cells, columns, rowid: cells.get(columns.len())? };
            let outcome = take(&row, sink);
            sink.unless_flawed(format_args!("row {} of {name}", row.rowid), outcome);
        }
        Ok(())
    }

    pub fn each_of(
        &self,
        rowids: impl IntoIterator<Item = i64>,
        sink: &mut Sink,
        mut take: impl FnMut(&Row, &mut Sink) -> Result<(), Flaw>,
    ) -> Result<(), ReadError> {
        rowids.into_iter().try_for_each(|rowid| self.each("WHERE rowid = ?", [rowid], sink, &mut take))
    }

    /// The same on every core, for rows that can be read apart from each other. `rowids` are in order.
    pub fn each_in_shares(
        &self,
        database: &Database,
        rowids: &[i64],
        sink: &mut Sink,
        take: impl Fn(&Row, &mut Sink) -> Result<(), Flaw> + Sync,
    ) -> Result<(), ReadError> {
        let Self { name, columns, selected, .. } = self;
        let share = |connection: &Connection, places: RangeInclusive<i64>, sink: &mut Sink| {
            let table = Table { connection, name, columns, selected: selected.clone() };
            let rowids = &rowids[*places.start() as usize..(places.end() + 1) as usize];
            let mut runs = rowids.chunk_by(|left, right| left.checked_add(1) == Some(*right));
            runs.try_for_each(|run| {
                table.each("WHERE rowid BETWEEN ? AND ?", [run[0], run[run.len() - 1]], sink, &take)
            })
        };
        database.in_shares(0..=rowids.len() as i64 - 1, sink, share).map(drop)
    }

    /// The same for the rows that are new.
    pub fn each_new_in_shares(
        &self,
        database: &Database,
        new: &NewRows,
        sink: &mut Sink,
        take: impl Fn(&Row, &mut Sink) -> Result<(), Flaw> + Sync,
    ) -> Result<(), ReadError> {
        let Self { name, columns, selected, .. } = self;
        let share = |connection: &Connection, rows: RangeInclusive<i64>, sink: &mut Sink| {
            let table = Table { connection, name, columns, selected: selected.clone() };
            table.each("WHERE rowid BETWEEN ? AND ?", rows.into_inner(), sink, &take)
        };
        database.in_shares(new.rows(), sink, share).map(drop)
    }

    /// For a table that gains rows at its end. `id` is an SQL expression that tells rows apart.
    pub fn new_rows(&self, id: &str, before: Option<LastRow>) -> Result<NewRows, ReadError> {
        let last = if self.exists() { LastRow::of(self.connection, self.name, id)? } else { LastRow::default() };
        Ok(match before.filter(|row| row.rowid == 0 || row.is_still_in(self.connection, self.name, id)) {
            Some(before) => NewRows { extent: Extent::Continued, after: before.rowid, last },
            None => NewRows { extent: Extent::Whole, after: 0, last },
        })
    }

    /// For a table whose rows are rewritten. `stamp` is an SQL expression that changes whenever its row does.
    pub fn changed_rows(&self, stamp: &str, order: &str, before: Option<Stamps>) -> Result<ChangedRows, ReadError> {
        let extent = if before.is_some() { Extent::Continued } else { Extent::Whole };
        let (before, mut changed) = (before.unwrap_or_default(), Vec::new());
        let mut stamps = Stamps::default();
        if self.exists() {
            let query = format!("SELECT rowid, CAST({stamp} AS TEXT) FROM {} ORDER BY {order}", self.name);
            let mut statement = self.connection.prepare(&query)?;
            let mut rows = statement.query([])?;
            while let Some(row) = rows.next()? {
                let stamp = database::text(row, 1).map(|stamp| Key::of(self.name, stamp).short());
                if stamp.is_none_or(|stamp| before.0.binary_search(&stamp).is_err()) {
                    changed.push(row.get(0)?);
                }
                stamps.0.extend(stamp);
            }
        }
        stamps.0.sort_unstable();
        Ok(ChangedRows { extent, rowids: changed, stamps })
    }
}

pub struct NewRows {
    pub extent: Extent,
    pub after: i64,
    /// For the cursor.
    pub last: LastRow,
}

impl NewRows {
    pub fn rows(&self) -> RangeInclusive<i64> {
        self.after.saturating_add(1)..=self.last.rowid
    }
}

pub struct ChangedRows {
    pub extent: Extent,
    pub rowids: Vec<i64>,
    /// For the cursor.
    pub stamps: Stamps,
}

/// In order.
#[derive(Default, Serialize, Deserialize)]
pub struct Stamps(Vec<u64>);

pub struct Row<'a> {
    cells: &'a rusqlite::Row<'a>,
    columns: &'a [&'static str],
    pub rowid: i64,
}

impl Row<'_> {
    fn value(&self, column: &str) -> ValueRef<'_> {
        let place = self.columns.iter().position(|name| *name == column).expect("the column was selected");
        self.cells.get_ref_unwrap(place)
    }

    /// `None` if there are none.
    pub fn bytes(&self, column: &str) -> Option<&[u8]> {
        self.value(column).as_bytes().ok().filter(|bytes| !bytes.is_empty())
    }

    pub fn text(&self, column: &str) -> Option<Cow<'_, str>> {
        self.bytes(column).map(json::text_of)
    }

    pub fn needed(&self, column: &'static str) -> Result<Cow<'_, str>, Flaw> {
        self.text(column).ok_or(Flaw::Missing(column))
    }

    pub fn name(&self, column: &str) -> Option<Name> {
        self.text(column).map(Name::from)
    }

    pub fn integer(&self, column: &str) -> Option<i64> {
        self.value(column).as_i64().ok()
    }

    pub fn number(&self, column: &str) -> Option<f64> {
        let value = self.value(column);
        value.as_f64().or_else(|_| value.as_i64().map(|whole| whole as f64)).ok()
    }

    pub fn is_set(&self, column: &str) -> bool {
        self.integer(column).is_some_and(|flag| flag != 0)
    }

    /// `None` unless it is positive.
    pub fn dollars(&self, column: &str) -> Option<Usd> {
        json::dollars(self.number(column)).filter(|amount| *amount > Usd::ZERO)
    }

    pub fn moment(&self, column: &str) -> Option<Moment> {
        self.number(column).map_or_else(|| any_time::from_text(&self.text(column)?), any_time::from_number)
    }

    pub fn counts<const N: usize>(&self, columns: [&'static str; N]) -> Result<[Option<Count>; N], Flaw> {
        let mut counts = [None; N];
        for (count, column) in counts.iter_mut().zip(columns) {
            let value = self.value(column);
            if value != ValueRef::Null {
                let whole = value.as_i64().ok().and_then(|whole| u64::try_from(whole).ok());
                *count = Some(whole.and_then(Count::checked).ok_or(Flaw::Missing(column))?);
            }
        }
        Ok(counts)
    }
}

#[cfg(test)]
mod tests {
    use pawtrail_model::{Call, Counts, Origin};

    use super::*;

    fn notes() -> Connection {
        let connection = Connection::open_in_memory().unwrap();
        let script = "CREATE TABLE notes (id, size); INSERT INTO notes VALUES ('a', 1), ('b', -1), ('c', NULL)";
        connection.execute_batch(script).unwrap();
        connection
    }

    #[test]
    fn an_impossible_count_costs_only_its_row() {
        let (connection, mut sink, mut read) = (notes(), Sink::default(), Vec::new());
        let table = Table::required(&connection, "notes", &["size", "added_later"]).unwrap();
        let take = |row: &Row, _: &mut Sink| row.counts(["size", "added_later"]).map(|counts| read.push(counts));
        table.each("", [], &mut sink, take).unwrap();
        assert_eq!(read, [[Some(Count(1)), None], [None, None]]);
        assert_eq!(sink.damage.first.unwrap(), "row 2 of notes: it has no usable `size`");
    }

    #[test]
    fn shares_take_each_wanted_row_once_and_name_the_first_flaw() {
        let folder = tempfile::tempdir().unwrap();
        let script = "CREATE TABLE notes (size);
            WITH RECURSIVE up(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM up LIMIT 1000)
            INSERT INTO notes SELECT iif(n IN (400, 900), -1, n) FROM up";
        let path = folder.path().join("notes.db");
        Connection::open(&path).unwrap().execute_batch(script).unwrap();
        let (wanted, mut sink): (Vec<_>, _) = ((1..=1000).filter(|rowid| rowid % 7 != 0).collect(), Sink::default());
        let take = |row: &Row, sink: &mut Sink| {
            let tokens = Counts { input: Count::or_zero(row.counts(["size"])?[0]), ..Counts::default() };
            sink.call(&Origin::default(), Call::new(Key::of("note", row.rowid), Moment::default(), tokens.into()));
            Ok(())
        };
        let read =
            |it: &Database| Table::required(it, "notes", &["size"])?.each_in_shares(it, &wanted, &mut sink, take);
        database::read_only(&path, read).unwrap();
        let sizes: Vec<_> = sink.batch.calls.iter().map(|call| call.tokens().input as i64).collect();
        assert_eq!(sizes, wanted.into_iter().filter(|rowid| ![400, 900].contains(rowid)).collect::<Vec<_>>());
        assert_eq!(
            (sink.damage.skipped, sink.damage.first.unwrap()),
            (2, "row 400 of notes: it has no usable `size`".into())
        );
    }

    #[test]
    fn a_later_read_takes_only_what_is_new_or_changed() {
        let connection = notes();
        let table = Table::required(&connection, "notes", &["id"]).unwrap();
        let changed = |before| table.changed_rows("id || quote(size)", "rowid", before).unwrap();
        let (stamps, last) = (changed(None).stamps, table.new_rows("id", None).unwrap().last);
        connection
            .execute_batch("UPDATE notes SET size = 2 WHERE id = 'a'; INSERT INTO notes VALUES ('d', 4)")
            .unwrap();
        assert_eq!(changed(Some(stamps)).rowids, [1, 4]);
        assert_eq!(table.new_rows("id", Some(last.clone())).unwrap().after, 3);
        connection.execute_batch("UPDATE notes SET id = 'other' WHERE id = 'c'").unwrap();
        assert_eq!(table.new_rows("id", Some(last)).unwrap().after, 0);
    }
}
