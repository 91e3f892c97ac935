//! Many rows at once. `COPY` refuses a table with row-level security, so they pass through a temporary one.

use itertools::Itertools;
use postgres::Transaction;
use postgres::binary_copy::BinaryCopyInWriter;
use postgres::types::Type;

use crate::TeamError;

pub struct Table {
    pub name: &'static str,
    /// Without `member`. A `numeric` is written as text.
    pub columns: &'static [(&'static str, Type)],
}

impl Table {
    pub fn names(&self) -> String {
        self.columns.iter().map(|(name, _)| name).join(", ")
    }

    /// The rows become those of the role that logged in.
    pub fn insert<Row>(
        &self,
        transaction: &mut Transaction,
        rows: impl IntoIterator<Item = Row>,
        write: impl Fn(&mut BinaryCopyInWriter, Row) -> Result<(), postgres::Error>,
    ) -> Result<(), TeamError> {
        let mut rows = rows.into_iter().peekable();
        if rows.peek().is_none() {
            return Ok(());
        }
        let (table, columns) = (self.name, || self.columns.iter());
        let sent =
            columns().map(|(_, kind)| if *kind == Type::NUMERIC { Type::TEXT } else { kind.clone() }).collect_vec();
        let declared = columns().zip(&sent).map(|((name, _), kind)| format!("{name} {kind}")).join(", ");
        transaction.batch_execute(&format!("CREATE TEMPORARY TABLE new_{table} ({declared}) ON COMMIT DROP"))?;
        let mut writer =
            BinaryCopyInWriter::new(transaction.copy_in(&format!("COPY new_{table} FROM STDIN BINARY"))?, &sent);
        rows.try_for_each(|row| write(&mut writer, row))?;
        writer.finish()?;
        let (names, values) = (self.names(), columns().map(|(name, kind)| format!("{name}::{kind}")).join(", "));
        Ok(transaction.batch_execute(&format!(
            "INSERT INTO pawtrail.{table} (member, {names}) SELECT session_user, {values} FROM new_{table}"
        ))?)
    }

    /// Those of the role that logged in. The owner is exempt from row-level security, so this says so itself.
    pub fn delete<Value: postgres::types::ToSql + Sync>(
        &self,
        transaction: &mut Transaction,
        column: &str,
        values: &[Value],
    ) -> Result<(), TeamError> {
        if !values.is_empty() {
            let statement = format!("DELETE FROM pawtrail.{} WHERE {OWN} AND {column} = ANY ($1)", self.name);
            transaction.execute(&statement, &[&values])?;
        }
        Ok(())
    }
}

pub const OWN: &str = "member = session_user::text";
