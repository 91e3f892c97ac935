//! Finds sources, sees what changed, and reads it.
//!
//! [`discover`] walks the roots of each [`Target`] in parallel and fingerprints every source. [`Found::is_current`]
//! holds a fingerprint against a bookmark, and [`Found::read`] turns what is new into an update. Nothing here knows a
//! format or where updates are kept. A [`Plugin`] is a reader that hands each source to another program.

pub mod cache;
mod discover;
mod fingerprint;
mod glob;
mod listings;
mod plugin;
mod project;
mod read;
mod walk;
mod watch;

pub use discover::{Discovery, Found, Problem, SearchedRoot, Target, discover};
pub use listings::{Listings, Relisted};
pub use plugin::{Plugin, Program};
pub use project::repository_of;
pub use read::{Meter, in_parallel, removal};
pub use watch::Watch;
