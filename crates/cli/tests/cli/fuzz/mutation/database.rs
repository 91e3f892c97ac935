//! Changes to the cells, rows and columns of a SQLite file.

use std::path::Path;

use rusqlite::Connection;
use rusqlite::types::Value;

use super::{Mutator, ODD_INTEGERS};

impl Mutator<'_> {
    pub fn mutate_database(&mut self, path: &Path) {
        let connection = Connection::open(path).unwrap();
        connection.execute_batch("PRAGMA synchronous = OFF; PRAGMA foreign_keys = OFF; BEGIN").unwrap();
        let query = "SELECT list.name, info.name FROM sqlite_schema list, pragma_table_info(list.name) info
            WHERE list.type = 'table'";
        let mut statement = connection.prepare(query).unwrap();
        let columns = statement.query_map([], |row| Ok((row.get(0)?, row.get(1)?))).unwrap();
        let columns: Vec<(String, String)> = columns.map(Result::unwrap).collect();
        for _ in 0..self.number_of_changes() {
            // The table's own constraints refuse some changes, as they would the agent's.
            let _ = self.change_table(&connection, &columns);
        }
        connection.execute_batch("COMMIT").unwrap();
    }

    fn change_table(&mut self, connection: &Connection, columns: &[(String, String)]) -> rusqlite::Result<usize> {
        let (mut rowid, mut cell, mut place) = (0, Value::Null, &columns[0]);
        // A document or a message holds many values, so it is chosen more often.
        for _ in 0..3 {
            place = self.pick(columns);
            (rowid, cell) = self.some_cell(connection, place)?;
            if matches!(&cell, Value::Blob(_)) || matches!(&cell, Value::Text(text) if text.starts_with(['{', '['])) {
                break;
            }
        }
        let (table, column) = place;
        let neighbours: Vec<_> = columns.iter().filter(|(other, _)| other == table).collect();
        let neighbour = *self.pick(&neighbours);
        let set_all = format!("UPDATE OR IGNORE `{table}` SET `{column}` =");
        let set = |value| connection.execute(&format!("{set_all} ? WHERE rowid = {rowid}"), [value]);
        let run = |statement: String| connection.execute(&statement, []);
        match self.rng.u8(..24) {
            0 => run(format!("DELETE FROM `{table}` WHERE rowid = {rowid}")),
            1 => run(format!("INSERT INTO `{table}` SELECT * FROM `{table}` WHERE rowid = {rowid}")),
            2 => run(format!("UPDATE `{table}` SET rowid = {} WHERE rowid = {rowid}", self.pick(ODD_INTEGERS))),
            3 => run(format!("ALTER TABLE `{table}` RENAME `{column}` TO gone")),
            4 => run(format!("{set_all} `{}`", neighbour.1)),
            5 | 6 => connection.execute(&format!("{set_all} ?"), [self.cell(cell)]),
            7..=9 => set(self.some_cell(connection, neighbour)?.1),
            _ => set(self.cell(cell)),
        }
    }

    fn some_cell(&mut self, connection: &Connection, place: &(String, String)) -> rusqlite::Result<(i64, Value)> {
        let (table, column) = place;
        let query =
            format!("SELECT rowid, `{column}` FROM `{table}` LIMIT 1 OFFSET ? % (SELECT count() FROM `{table}`)");
        connection.query_row(&query, [self.rng.u16(..)], |row| Ok((row.get(0)?, row.get(1)?)))
    }

    fn cell(&mut self, old: Value) -> Value {
        let odd = [Value::Null, Value::Blob(vec![0xff]), Value::Text("é".into()), Value::Integer(i64::MAX)];
        match old {
            _ if self.one_in(8) => self.pick(&odd).clone(),
            Value::Text(text) => Value::Text(self.string(&text)),
            Value::Blob(bytes) => Value::Blob(self.changed(&bytes)),
            _ => {
                let number = self.number();
                number.parse().map_or_else(|_| Value::Real(number.parse().unwrap()), Value::Integer)
            }
        }
    }
}
