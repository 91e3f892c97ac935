//! A ledger, and on request its conversations, as one file for another machine or as a backup.
//!
//! `docs/machines.md` gives the format. A change to any type here, or to one inside it, takes a new version.

mod container;
mod export;
mod import;

pub use export::{BundleOptions, Bundled, ExportError};
pub use import::{Bundle, Merged};
use pawtrail_history::{Incoming, SentTitle};
use pawtrail_ledger::{MachineKey, SentMachine, SentSource};
use pawtrail_model::Tombstones;
use serde::{Deserialize, Serialize};

use self::container::BundleError;
pub(crate) use self::container::{SNIFFED, is_bundle};

/// The first part of a bundle.
#[derive(Serialize, Deserialize)]
struct Manifest {
    machines: Vec<SentMachine>,
    tombstones: Tombstones,
    forgotten_messages: Vec<i64>,
}

#[derive(Default, Serialize, Deserialize)]
struct UsagePart {
    sources: Vec<SentSource>,
    /// Working directories that no earlier part has named, with their repositories.
    projects: Vec<(MachineKey, String, String)>,
}

/// Titles come after their messages.
#[derive(Default, Serialize, Deserialize)]
struct TextPart {
    messages: Vec<Incoming>,
    titles: Vec<SentTitle>,
}
