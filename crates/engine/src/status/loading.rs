//! A session's excerpt as of now: from its cache while that holds, and else from the ledger.

use std::fs;
use std::path::Path;

use pawtrail_ledger::{Contents, Ledger, LedgerError, Unsaved, create_private_folder};
use pawtrail_model::{Change, Key, Moment, settle};
use pawtrail_report::{Ownership, Unit, Usage};
use pawtrail_scan::{Found, Problem, cache};

use super::StatusSession;
use super::excerpt::Excerpt;
use crate::limits::{CLAUDE, claude_only};
use crate::{Engine, EngineError};

/// Past this many bytes, reading them again for each line costs more than a new excerpt.
const MOST_GROWTH: u64 = 1 << 20;

impl Engine {
    /// With whether the cache gave it.
    pub(super) fn excerpt(&self, session: &StatusSession) -> Result<(Excerpt, bool), EngineError> {
        let name = Key::of("status", (&session.id, session.transcript.to_string_lossy(), &self.filter.agents));
        let path = self.status_folder().join(format!("{:016x}.cache", name.short()));
        let (stamp, transcript) = (self.stamp(), self.find_transcript(&session.transcript));
        let today = self.calendar.period(Unit::Day, self.now).start;
        let is_valid =
            |excerpt: &Excerpt| excerpt.stamp == stamp && excerpt.from <= today.min(claude_only(self.now).time.start);
        let cached = cache::load(&path).filter(is_valid);
        if let Some(excerpt) =
            cached.and_then(|excerpt| grown(excerpt, &session.id, transcript.as_ref().ok()?.as_ref()))
        {
            return Ok((excerpt, true));
        }
        let excerpt = self.new_excerpt(session, transcript, stamp);
        let excerpt = excerpt.map_err(|error| self.ledger_error(error))?;
        if !excerpt.is_partial {
            // Without it, the next line only takes longer.
            let _ = create_private_folder(&self.status_folder()).and_then(|()| cache::store(&path, &excerpt));
        }
        Ok((excerpt, false))
    }

    fn new_excerpt(
        &self,
        session: &StatusSession,
        transcript: Result<Option<Found>, Problem>,
        stamp: Key,
    ) -> Result<Excerpt, LedgerError> {
        let (ledger, machines, _) = self.open_ledger()?;
        let load = |unsaved: &[Unsaved]| match &ledger {
            Some(ledger) => ledger.load(&machines, &|source, machine| self.counts(&machines, source, machine), unsaved),
            None => Ok(Contents::default()),
        };
        let mut contents = load(&[])?;
        let (mut bookmark, mut is_partial) = (None, transcript.is_err());
        if let Ok(Some(found)) = transcript {
            let stored = contents.source(found.key);
            bookmark = stored.and_then(|stored| stored.bookmark.clone());
            let is_current = bookmark.as_ref().is_some_and(|bookmark| found.is_current(bookmark));
            let read = if is_current { Ok(None) } else { found.read(bookmark.as_ref(), None) };
            is_partial |= read.is_err();
            if let Ok(Some(mut update)) = read {
                contents.tombstones.apply(&mut update.batch);
                let (unsaved, id) = (Unsaved::new(&update, stored), stored.map(|stored| stored.id));
                bookmark = Some(update.bookmark);
                if unsaved.supersedes() {
                    contents = load(&[unsaved])?;
                } else {
                    let id = id.unwrap_or_else(|| contents.records.add_source(update.source));
                    contents.records.add(id, update.batch);
                }
            }
        }
        let usage = Usage::new(settle(contents.records), Ownership::default(), &self.price_list());
        let mut excerpt = Excerpt::of(&usage, &contents.tombstones, &session.filter(), self.now, stamp);
        (excerpt.bookmark, excerpt.is_partial) = (bookmark, is_partial);
        Ok(excerpt)
    }

    /// `None` for a session that has written nothing yet.
    fn find_transcript(&self, path: &Path) -> Result<Option<Found>, Problem> {
        let Some(target) = self.targets.iter().find(|target| target.agent.id == CLAUDE) else { return Ok(None) };
        let root = path.ancestors().nth(3).unwrap_or(path);
        Found::at(target.agent, &target.agent.stores[0].files[0], &root.into(), path.into())
    }

    /// Changes with whatever decides which calls count. Prices and time zones do not: an excerpt holds tokens.
    fn stamp(&self) -> Key {
        let files = [std::env::current_exe().ok(), self.config_path.clone(), Some(Ledger::path(&self.data_dir))];
        let files = files.map(|path| fs::metadata(path?).and_then(|file| Ok((file.len(), file.modified()?))).ok());
        Key::of("status", (files, Ledger::commits(&self.data_dir)))
    }

    /// They name sessions and folders, which must not outlast `forget`.
    pub(crate) fn remove_excerpts(&self, older_than: Moment) {
        for entry in fs::read_dir(self.status_folder()).into_iter().flatten().flatten() {
            let modified = entry.metadata().and_then(|file| file.modified()).ok();
            let modified = modified.and_then(|time| jiff::Timestamp::try_from(time).ok()).map(Moment::from);
            if !entry.file_name().to_string_lossy().starts_with("refresh") && modified < Some(older_than) {
                let _ = fs::remove_file(entry.path());
            }
        }
    }
}

/// `None` if what the transcript has gained must be settled against the whole ledger.
fn grown(mut excerpt: Excerpt, session: &str, transcript: Option<&Found>) -> Option<Excerpt> {
    let before = excerpt.bookmark.as_ref();
    let Some(found) = transcript else { return before.is_none().then_some(excerpt) };
    if before.is_some_and(|before| found.is_current(before)) {
        return Some(excerpt);
    }
    let update = (found.unread(before) <= MOST_GROWTH).then(|| found.read(before, None))?.ok()??;
    if update.change != Change::Extend || !excerpt.is_untouched_by(&update.batch, session) {
        return None;
    }
    excerpt.batches.push((update.source.agent, update.batch));
    Some(excerpt)
}
