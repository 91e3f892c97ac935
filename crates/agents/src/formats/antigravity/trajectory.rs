//! One conversation's database.

use std::path::Path;

use pawtrail_model::{Moment, Origin};
use prost::Message;
use rusqlite::Connection;

use super::{calls, has_transcript, scope, steps};
use crate::editors::path_of_uri;
use crate::read::protobuf::{self, FirstText, Timestamp};
use crate::read::table::Table;
use crate::read::{Progress, ReadError, Reader, Shape, Sink, Source, database};

pub struct Trajectory {
    /// A transcript, where there is one, has the same text and the tools' results too.
    pub has_transcripts: bool,
}

#[derive(Message)]
struct Metadata {
    #[prost(message, repeated, tag = "1")]
    workspaces: Vec<FirstText>,
    #[prost(message, optional, tag = "2")]
    created: Option<Timestamp>,
    #[prost(string, tag = "5")]
    parent: String,
}

#[derive(Default, serde::Serialize, serde::Deserialize)]
pub struct About {
    cwd: Option<String>,
    parent: Option<String>,
    started: Option<Moment>,
}

impl About {
    /// Its flaws are reported when the database itself is read.
    pub fn of_file(path: &Path) -> Self {
        let read = || database::read_only(path, |connection| Self::of(connection, &mut Sink::default())).ok();
        path.is_file().then(read).flatten().unwrap_or_default()
    }

    fn of(connection: &Connection, sink: &mut Sink) -> Result<Self, ReadError> {
        let mut about = Self::default();
        Table::optional(connection, "trajectory_metadata_blob", &["data"])?.each("LIMIT 1", [], sink, |row, _| {
            let metadata: Metadata = protobuf::decode("data", row.bytes("data").unwrap_or_default())?;
            about.cwd = metadata.workspaces.first().map(|workspace| path_of_uri(&workspace.text));
            about.parent = Some(metadata.parent).filter(|parent| !parent.is_empty());
            about.started = metadata.created.and_then(Timestamp::moment);
            Ok(())
        })?;
        Ok(about)
    }

    pub fn origin<'a>(&'a self, id: &'a str) -> Origin<&'a str> {
        let (session, subagent) = (self.parent.as_deref().unwrap_or(id), self.parent.as_ref().map(|_| id));
        Origin { session, subagent, cwd: self.cwd.as_deref(), ..Origin::default() }
    }
}

impl Reader for Trajectory {
    fn shape(&self) -> Shape {
        Shape::Database
    }

    fn read(&self, source: &Source, _: Option<&[u8]>, sink: &mut Sink) -> Result<Progress, ReadError> {
        let id = source.stem();
        let is_transcribed = || self.has_transcripts && has_transcript(source.root, id);
        database::read_only(source.path, |connection| {
            let about = About::of(connection, sink)?;
            let origin = about.origin(id);
            let times = calls::read(connection, &origin, about.started, sink)?;
            if sink.batch.has_usage() {
                sink.claim(scope(id), 0);
            }
            if sink.wants_conversation() && !is_transcribed() {
                steps::read(connection, &origin, |step| times.get(&step).copied().or(about.started), sink)?;
            }
            Ok(Progress::WHOLE)
        })
    }
}
