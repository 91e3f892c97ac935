//! Copies every row that can still be read into the empty tables of a sound database.
//!
//! Rows are taken as they are stored, so a table's primary key must be its first columns.

use foldhash::{HashMap, HashSet};
use rusqlite::types::Value;
use rusqlite::{Connection, params_from_iter};

use super::is_damage;
use super::pages::Pages;

/// The names of the tables that have lost rows, or may have.
#[derive(Default)]
pub struct Torn(HashSet<String>);

impl Torn {
    pub fn has(&self, table: &str) -> bool {
        self.0.contains(table)
    }
}

pub(super) fn salvage(pages: &Pages, into: &Connection) -> rusqlite::Result<Torn> {
    let (mut reached, mut roots) = (HashSet::default(), HashMap::default());
    walk(pages, 1, &mut reached, |row| {
        if let [_, Value::Text(name), _, Value::Integer(root), _] = &row[..] {
            roots.insert(name.clone(), *root as u32);
        }
        Ok(true)
    })?;

    let mut trees = into.prepare("SELECT name, tbl_name, rootpage FROM sqlite_schema ORDER BY type = 'index'")?;
    let trees: Vec<(String, String, u32)> = trees.query_map([], |row| row.try_into())?.collect::<Result<_, _>>()?;
    let (mut torn, mut rows_of) = (Torn::default(), HashMap::default());
    for (name, table, usual_root) in trees {
        let (is_table, mut rows) = (name == table, 0_u64);
        let is_copied = is_table && !name.starts_with("sqlite_");
        if is_copied {
            into.execute(&format!("DELETE FROM {table}"), [])?;
        }
        // Without the first page, a tree is looked for where a new file has it.
        let is_whole = walk(pages, roots.get(&name).copied().unwrap_or(usual_root), &mut reached, |row| {
            rows += 1;
            if is_copied { insert(into, &table, &row) } else { Ok(true) }
        })?;
        // A page can lose rows and still look sound, but then an index has more entries than its table.
        if (is_copied && !is_whole) || rows > *rows_of.entry(table.clone()).or_insert(rows) {
            torn.0.insert(table);
        }
    }

    // The pages below one that was lost are told by the shape of their rows. None is stale: freed pages are wiped.
    for page in pages.numbers().filter(|page| !reached.contains(page)).filter_map(|page| pages.page(page)) {
        let may_be_of_index = |row: &[Value]| !page.has_row_ids && row.iter().all(|it| matches!(it, Value::Integer(_)));
        for row in page.rows.iter().flatten().filter(|row| !may_be_of_index(row)) {
            torn.0.iter().try_for_each(|table| insert(into, table, row).map(drop))?;
        }
    }
    Ok(torn)
}

/// Returns whether every page and row of the tree could be read, and was taken.
fn walk(
    pages: &Pages,
    root: u32,
    reached: &mut HashSet<u32>,
    mut take: impl FnMut(Vec<Value>) -> rusqlite::Result<bool>,
) -> rusqlite::Result<bool> {
    let (mut waiting, mut seen, mut is_whole) = (vec![Some(root)], HashSet::default(), true);
    while let Some(number) = waiting.pop() {
        let Some(page) = number.filter(|number| seen.insert(*number)).and_then(|number| pages.page(number)) else {
            is_whole = false;
            continue;
        };
        waiting.extend(page.children.into_iter().rev());
        for row in page.rows {
            is_whole &= row.map_or(Ok(false), &mut take)?;
        }
    }
    reached.extend(seen);
    Ok(is_whole)
}

/// Returns whether the row fits the table, whose types are strict.
fn insert(into: &Connection, table: &str, row: &[Value]) -> rusqlite::Result<bool> {
    let statement = format!("INSERT INTO {table} VALUES ({})", vec!["?"; row.len()].join(","));
    match into.prepare_cached(&statement).and_then(|mut statement| statement.execute(params_from_iter(row))) {
        Err(error) if !is_damage(&error) => Err(error),
        outcome => Ok(outcome.is_ok()),
    }
}
