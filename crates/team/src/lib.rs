//! Many machines' usage in PostgreSQL.
//!
//! A member is a database role. [`Server::push`] sends the records that the server lacks, [`scrubbed`] of everything but
//! usage. It then settles all of that member's records, from every machine, and brings the member's calls and their
//! sums in line, in one transaction. The server itself only adds up. A [`Reading`] gives the sums of calls that are
//! charged alike, for the reader to price.

mod address;
mod bulk;
mod connection;
mod error;
mod levels;
mod parcel;
mod password_file;
mod publish;
mod push;
mod read;
mod rows;
mod schema;
mod scrub;
mod tls;

pub use address::Address;
pub use connection::Server;
pub use error::TeamError;
pub use publish::Changes;
pub use push::{Offer, Plan, Sent, Source};
pub use read::{Choice, Cuts, Reading, Sum, Taken};
pub use rows::{Class, Thread};
pub use schema::Setup;
pub use scrub::{opaque, scrubbed, without_place};
