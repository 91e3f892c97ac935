//! Catches a confident wrong number before anyone trusts it.
//!
//! Three checks each give a [`Checked`]: `models` holds the ledger's ids against an [`Allowlist`], `rates` holds our
//! rates against those just fetched from [`Sources`], and `schema` holds recent records against older ones. A
//! [`Watchdog`] runs them, asks its log which [`Finding`]s are new, and appends to it. For a repository it also files
//! them. [`Doubts`] are what a report can say of the two checks that need no network, and a [`Job`] is a daily run.

mod allowlist;
mod doubts;
mod finding;
mod log;
mod models;
mod privacy;
mod program;
mod rates;
mod repair;
mod repo;
mod run;
mod schedule;
mod schema;
mod wording;

pub use allowlist::Allowlist;
pub use doubts::Doubts;
pub use finding::{Check, Checked, Finding, Status, Subject, Wording};
pub use log::{Action, Verdict};
pub use models::Observed;
pub use rates::{Difference, Sources, read_price_page};
pub use repo::Filing;
pub use run::{Outcome, Watchdog, logged_rate_findings};
pub use schedule::{Job, Scheduler};
pub use schema::Growth;

/// Why a log, a repository or a scheduler could not be read or changed.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct WatchdogError(String);

impl WatchdogError {
    fn at(path: impl AsRef<std::path::Path>, cause: impl std::fmt::Display) -> Self {
        Self(format!("{}: {cause}", path.as_ref().display()))
    }
}
