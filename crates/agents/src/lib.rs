//! The registry of agents, and a reader for each format.
//!
//! An [`Agent`] is data: where its stores are ([`Root`], resolved against a [`Host`]), which files to take, and the
//! [`Reader`] for each. A reader sees one [`Source`] and pushes what it observes into a [`Sink`]. It never compares
//! sources, opens a credential file, writes, or makes a request.
//!
//! A new agent is one entry in [`AGENTS`], plus one module under `formats` if its format is new.

mod editors;
mod formats;
mod host;
mod read;
mod registry;
mod root;

pub use formats::AGENTS;
pub use formats::cursor::{CURSOR, ExportError, read_usage_export};
pub use host::{Host, Platform};
pub use read::database::side_file;
pub use read::utterance::{Draft, Utterance};
pub use read::{Conversations, Extent, Progress, ReadError, Reader, Shape, Sink, Source};
pub use registry::{Agent, Evidence, Fields, Files, Keeps, Store};
pub use root::Root;
