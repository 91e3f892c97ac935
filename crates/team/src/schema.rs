//! Making and migrating the schema, and who may use it.

use postgres::Transaction;

use crate::{Server, TeamError};

/// Parcels hold the model's stored types, so a change to one of those takes a migration too.
const MIGRATIONS: &[&str] = &[include_str!("../migrations/01-usage.sql")];

/// The database as the role that logged in finds it.
pub struct Setup {
    pub role: String,
    pub member_role: String,
    pub viewer_role: String,
    pub may_push: bool,
    pub may_read: bool,
    pub sees_everyone: bool,
    /// The prompt sizes that no stored sum reaches across.
    pub(crate) bands: Vec<i64>,
}

impl Server {
    /// Lets the `members` push and the `viewers` read all. Returns whether it changed the schema.
    pub fn init(&mut self, members: &[String], viewers: &[String]) -> Result<(Setup, bool), TeamError> {
        let mut transaction = self.begin(true)?;
        transaction.batch_execute("SELECT pg_advisory_xact_lock(hashtext('pawtrail init'))")?;
        let due = MIGRATIONS.get(version(&mut transaction)?..).ok_or(TeamError::TooNew)?;
        for migration in due {
            transaction.batch_execute(migration)?;
            transaction.batch_execute("UPDATE pawtrail.setup SET version = version + 1")?;
        }
        let setup = Setup::of(&mut transaction)?;
        let quoted = |name: &str| format!("\"{}\"", name.replace('"', "\"\""));
        for (group, roles) in [(&setup.member_role, members), (&setup.viewer_role, viewers)] {
            for role in roles {
                transaction.batch_execute(&format!("GRANT {} TO {}", quoted(group), quoted(role)))?;
            }
        }
        let setup = Setup::of(&mut transaction)?;
        transaction.commit()?;
        Ok((setup, !due.is_empty()))
    }
}

fn version(transaction: &mut Transaction) -> Result<usize, TeamError> {
    if transaction.query_typed_one("SELECT to_regclass('pawtrail.setup') IS NULL", &[])?.get(0) {
        return Ok(0);
    }
    Ok(transaction.query_typed_one("SELECT version FROM pawtrail.setup", &[])?.get::<_, i32>(0) as usize)
}

impl Setup {
    pub(crate) fn of(transaction: &mut Transaction) -> Result<Self, TeamError> {
        match version(transaction)? {
            0 => return Err(TeamError::NotSetUp),
            older if older < MIGRATIONS.len() => return Err(TeamError::TooOld),
            newer if newer > MIGRATIONS.len() => return Err(TeamError::TooNew),
            _ => {}
        }
        let query = "SELECT session_user, member_role, viewer_role, has_table_privilege('pawtrail.call', 'INSERT'),
            pg_has_role(member_role, 'USAGE'), pg_has_role(viewer_role, 'USAGE') OR NOT row_security_active('pawtrail.call'),
            bands FROM pawtrail.setup";
        let row = transaction.query_typed_one(query, &[])?;
        let (is_member, sees_everyone): (bool, bool) = (row.get(4), row.get(5));
        Ok(Self {
            role: row.get(0),
            member_role: row.get(1),
            viewer_role: row.get(2),
            may_push: row.get(3),
            may_read: is_member || sees_everyone,
            sees_everyone,
            bands: row.get(6),
        })
    }
}
