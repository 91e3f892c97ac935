use std::error::Error;
use std::io;

use itertools::Itertools;
use postgres::error::SqlState;

/// None of these ever holds a password.
#[derive(Debug, thiserror::Error)]
pub enum TeamError {
    #[error("{0}")]
    BadAddress(String),
    #[error("pawtrail is not set up in this database; its owner does that with `pawtrail team init`")]
    NotSetUp,
    #[error("an older pawtrail set this database up; its owner brings it up to date with `pawtrail team init`")]
    TooOld,
    #[error("a newer pawtrail set this database up, and this one leaves it alone")]
    TooNew,
    #[error(
        "the role `{role}` may not {action} here; the database's owner allows it with `pawtrail team init {option} {role}`"
    )]
    NotAllowed { role: String, action: &'static str, option: &'static str },
    #[error("some of your records on the server are damaged")]
    Damaged,
    #[error("one log's records on the server unpack to more than the limit of {0} MiB")]
    TooLarge(u64),
    #[error("{}", explained(.0))]
    Database(#[from] postgres::Error),
}

impl TeamError {
    /// Whether trying again may be all that it takes.
    pub fn passes(&self) -> bool {
        let Self::Database(error) = self else { return false };
        let passing = [SqlState::ADMIN_SHUTDOWN, SqlState::CRASH_SHUTDOWN, SqlState::CANNOT_CONNECT_NOW];
        // This is how TLS reports a certificate that it does not trust.
        let is_lasting = |cause: &io::Error| cause.kind() == io::ErrorKind::InvalidData;
        error.is_closed()
            || error.code().is_some_and(|code| passing.contains(code) || *code == SqlState::TOO_MANY_CONNECTIONS)
            || error
                .source()
                .and_then(|cause| cause.downcast_ref::<io::Error>())
                .is_some_and(|cause| !is_lasting(cause))
    }
}

fn explained(error: &postgres::Error) -> String {
    if error.code() == Some(&SqlState::LOCK_NOT_AVAILABLE) {
        return "another session keeps its tables locked; pg_locks shows the database's owner whose it is".into();
    }
    if let Some(refusal) = error.as_db_error() {
        return refusal.message().into();
    }
    let text = std::iter::successors(Some::<&(dyn Error + 'static)>(error), |&error| error.source()).join(": ");
    let advice = match &text {
        text if text.ends_with("password missing") => {
            return "it asks for a password; give one in PGPASSWORD, in the URL, or in a ~/.pgpass that only you can read"
                .into();
        }
        text if text.ends_with("UnknownIssuer") => "; name the certificate of its authority with sslrootcert=FILE",
        text if text.ends_with("does not support TLS") => "; on a network that you trust, add sslmode=disable",
        _ => "",
    };
    text + advice
}
