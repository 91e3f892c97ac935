//! The words that every other crate shares, and the rules that count each call once.
//!
//! A reader only observes: it turns one source into a [`Batch`] of [`Call`]s, [`RunningTotal`]s and [`Claim`]s, each
//! pointing at an [`Origin`] that says whose it is. Batches from all sources, past and present, are poured into
//! [`Records`], and [`settle`] alone decides what counts. No order of pouring changes its answer.
//!
//! Every type that derives `Serialize` here is part of the ledger's stored format.

mod batch;
mod call;
mod conversation;
mod doubt;
mod growth;
mod key;
mod lineage;
mod machine;
mod merge;
mod moment;
mod money;
mod oversize;
mod record;
mod rows;
mod settle;
mod sighting;
mod source;
mod tokens;
mod tombstones;

pub use batch::Batch;
pub use call::Call;
pub use conversation::{Edit, Message, Role, Title, ToolUse};
pub use doubt::Doubt;
pub use key::{Key, Scope};
pub use lineage::Lineage;
pub use machine::{LedgerId, Machine, MachineId};
pub use moment::Moment;
pub use money::{BadAmount, Usd};
pub use oversize::{read_at_most, read_settings};
pub use record::{
    Claim, Extras, Grain, Includes, Merge, Modifiers, Origin, OriginId, Quota, Reported, RunningTotal, TotalPart,
};
pub use settle::{DropReason, Dropped, Records, Settled, SourceId, settle};
pub use sighting::Sighting;
pub use source::{AgentId, Bookmark, Change, Content, Damage, Fingerprint, SourceName, Update};
pub use tokens::{Counts, Tokens};
pub use tombstones::Tombstones;

/// A short string, such as a model id, that usually needs no allocation.
pub type Name = compact_str::CompactString;
