//! Every Code obeys `CODEX_HOME`, so its rollouts can lie among Codex's.

use std::fs::File;
use std::io::Read;

use pawtrail_model::Content;

use super::rollout::Rollout;
use crate::read::log::Log;
use crate::read::{Progress, ReadError, Reader, Sink, Source};

pub const ROLLOUTS: Log<Rollout> = Log(Rollout { is_every_code: true });
pub const ORIGINATOR: &str = "code_cli_rs";

/// Takes only the rollouts that say that they are Every Code's. Codex's reader yields these to it.
pub struct AmongCodex;

impl Reader for AmongCodex {
    fn version(&self) -> u32 {
        ROLLOUTS.version()
    }

    fn read(&self, source: &Source, cursor: Option<&[u8]>, sink: &mut Sink) -> Result<Progress, ReadError> {
        /// The originator follows the working directory, and comes before the instructions.
        const OPENING: u64 = 8 << 10;
        let mut opening = Vec::new();
        File::open(source.path)?.take(OPENING).read_to_end(&mut opening)?;
        let opening = String::from_utf8_lossy(&opening);
        if opening.split(['\n', '\r']).next().is_some_and(|meta| meta.contains(&format!("\"{ORIGINATOR}\""))) {
            return ROLLOUTS.read(source, cursor, sink);
        }
        sink.content = Content::AnotherAgents;
        Ok(Progress::WHOLE)
    }

    fn still_holds(&self, source: &Source, cursor: &[u8]) -> bool {
        ROLLOUTS.still_holds(source, cursor)
    }
}
