use std::cmp::Reverse;
use std::io::ErrorKind;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;

use pawtrail_agents::{Conversations, Extent, ReadError, Shape, Sink, Source};
use pawtrail_model::{Batch, Bookmark, Change, Content, Damage, Fingerprint, SourceName, Update};
use rayon::iter::{ParallelBridge, ParallelIterator};

use crate::{Found, Problem};

/// Hears how far a scan has come, in bytes.
pub trait Meter: Sync {
    fn begin(&self, _task: &'static str, _bytes: u64) {}
    fn advance(&self, _bytes: u64) {}
}

impl Meter for () {}

impl Found {
    pub fn is_current(&self, bookmark: &Bookmark) -> bool {
        bookmark.fingerprint == self.fingerprint && bookmark.reader_version >= self.files.reader.version()
    }

    /// About how many bytes a read would take.
    pub fn unread(&self, before: Option<&Bookmark>) -> u64 {
        self.fingerprint.size.saturating_sub(before.map_or(0, |before| before.fingerprint.size))
    }

    /// Names the records that reading has skipped, if any.
    pub fn damage(&self, bookmark: &Bookmark) -> Option<Problem> {
        let cause = match (bookmark.damage.skipped, bookmark.damage.first.as_ref()?) {
            (1, first) => format!("skipped {first}"),
            (skipped, first) => format!("skipped {skipped} records, the first at {first}"),
        };
        Some(Problem { source: self.name(), cause })
    }

    /// Reads what is new since `before`. `None` means that the source has gone meanwhile.
    pub fn read(
        &self,
        before: Option<&Bookmark>,
        conversations: Option<&mut dyn Conversations>,
    ) -> Result<Option<Update>, Problem> {
        let problem = |cause: String| Problem { source: self.name(), cause };
        let (reader, source) = (self.files.reader, Source { path: &self.path, root: &self.root });
        if before.is_some_and(|before| before.reader_version > reader.version()) {
            return Err(problem("a newer pawtrail reads it, so this one leaves what is new in it alone".into()));
        }
        let outdated = before.filter(|before| before.reader_version < reader.version());
        // A file that changed and did not grow was rewritten, even if both its ends look the same.
        let may_go_on =
            |before: &&Bookmark| reader.shape() != Shape::File || self.fingerprint.size > before.fingerprint.size;
        let resumed = before.filter(|_| outdated.is_none() && !self.agent.snapshot).filter(may_go_on);

        let mut sink = Sink::new(conversations.map(|taker| taker as _));
        sink.modified = self.fingerprint.modified;
        let cursor = resumed.map(|before| before.cursor.as_slice());
        let progress = match catch_unwind(AssertUnwindSafe(|| reader.read(&source, cursor, &mut sink))) {
            Ok(Ok(progress)) => progress,
            Ok(Err(ReadError::Io(error))) if error.kind() == ErrorKind::NotFound => return Ok(None),
            Ok(Err(error)) => return Err(problem(error.to_string())),
            Err(_) => return Err(problem("its reader crashed; please report this".into())),
        };

        let continued = resumed.filter(|_| progress.extent == Extent::Continued);
        let change = match (before, outdated) {
            (None, _) => Change::Extend,
            _ if self.agent.snapshot => Change::Replace,
            (_, Some(old)) if old.intact && reader.still_holds(&source, &old.cursor) => Change::Replace,
            (_, Some(_)) => Change::Correct,
            _ if continued.is_some() => Change::Extend,
            _ => Change::Reread,
        };
        let was_barren = before.map_or(0, |before| before.barren_bytes);
        let bookmark = Bookmark {
            fingerprint: if sink.has_held_back {
                Fingerprint { details: 0, ..self.fingerprint }
            } else {
                self.fingerprint
            },
            reader_version: reader.version(),
            intact: change == Change::Replace
                || (change == Change::Extend && before.is_none_or(|before| before.intact)),
            barren_bytes: if sink.batch.has_usage() { 0 } else { was_barren.saturating_add(self.unread(before)) },
            damage: continued.map_or_else(Damage::default, |before| before.damage.clone()).followed_by(sink.damage),
            cursor: progress.cursor,
            content: continued.filter(|_| sink.content == Content::Usual).map_or(sink.content, |before| before.content),
        };
        Ok(Some(Update { source: self.name(), change, bookmark, batch: sink.batch }))
    }
}

/// The update that clears a snapshot, if its file is known to be gone and not merely out of reach.
pub fn removal(source: &SourceName, before: &Bookmark) -> Option<Update> {
    let is_gone = *before != Bookmark::default() && matches!(Path::new(&source.path).try_exists(), Ok(false));
    let (bookmark, batch) = (Bookmark::default(), Batch::default());
    is_gone.then(|| Update { source: source.clone(), change: Change::Replace, bookmark, batch })
}

/// Does the largest jobs first, so that no core is left alone with a long one at the end.
pub fn in_parallel<'a, Done: Send>(
    mut jobs: Vec<(&'a Found, Option<&'a Bookmark>)>,
    meter: &dyn Meter,
    work: impl Fn(&'a Found, Option<&'a Bookmark>) -> Done + Sync,
) -> Vec<Done> {
    jobs.sort_by_key(|(found, before)| Reverse(found.unread(*before)));
    let finish = |(found, before): (&'a Found, Option<&'a Bookmark>)| {
        let done = work(found, before);
        meter.advance(found.unread(before));
        done
    };
    jobs.into_iter().par_bridge().map(finish).collect()
}
