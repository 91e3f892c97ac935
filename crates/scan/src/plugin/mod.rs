//! A reader that is another program. It is run once for each source that changed.

mod group;
mod process;
mod protocol;

use std::path::PathBuf;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use pawtrail_agents::{Extent, Fields, Progress, ReadError, Reader, Shape, Sink, Source};

use self::process::Failure;

/// A program that hangs on every file would otherwise hold up a scan for its timeout many times over.
const MOST_HANGS: usize = 3;
const REST_AFTER_HANGS: Duration = Duration::from_secs(60);

pub struct Plugin {
    /// Its agent's id, which keeps its keys apart from all others.
    pub id: &'static str,
    pub program: Program,
    pub shape: Shape,
    pub revision: u32,
    pub hangs: Hangs,
}

pub struct Program {
    pub path: PathBuf,
    pub arguments: Vec<String>,
    pub folder: PathBuf,
    pub timeout: Duration,
}

/// When each of the latest runs was stopped, if none has ended well since.
#[derive(Default)]
pub struct Hangs(Mutex<Vec<Instant>>);

impl Plugin {
    /// The protocol itself refuses a call that lacks a field, so there is none to watch.
    pub const FIELDS: Fields = Fields { kind: "call", names: &[] };

    fn ask(&self, request: Vec<u8>) -> Result<Vec<u8>, Failure> {
        let hangs = || self.hangs.0.lock().expect("nothing panics with the lock");
        if hangs().iter().skip(MOST_HANGS - 1).any(|stopped| stopped.elapsed() < REST_AFTER_HANGS) {
            return Err(Failure::Resting);
        }
        let outcome = self.program.run(request);
        match outcome {
            Err(Failure::Hung(_)) => hangs().push(Instant::now()),
            Ok(_) => hangs().clear(),
            Err(_) => {}
        }
        outcome
    }
}

impl Reader for Plugin {
    fn shape(&self) -> Shape {
        self.shape
    }

    fn version(&self) -> u32 {
        self.revision
    }

    fn read(&self, source: &Source, cursor: Option<&[u8]>, sink: &mut Sink) -> Result<Progress, ReadError> {
        let failure = |cause: String| ReadError::Format(format!("the plugin `{}` {cause}", self.id));
        let cursor = cursor.and_then(|cursor| str::from_utf8(cursor).ok()).filter(|cursor| !cursor.is_empty());
        let request = protocol::request(source.path, cursor, sink.wants_conversation());
        let output = self.ask(request).map_err(|cause| failure(cause.to_string()))?;
        let next = protocol::take(&output, self.id, sink).map_err(failure)?;
        Ok(Progress { extent: if cursor.is_some() { Extent::Continued } else { Extent::Whole }, cursor: next.into() })
    }
}
