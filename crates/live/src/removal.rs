//! Takes a session out of the folder: for now, or with every word of it.

use std::collections::BTreeSet;

use pawtrail_model::Moment;

use crate::json_file::JsonFile;
use crate::key::Kind;
use crate::{Folder, Result, SessionKey, WindowKey};

/// A place in the folder that tells of a session, with where and when that was at work if it says so.
pub struct Mention {
    pub key: SessionKey,
    pub cwd: Option<String>,
    pub at: Option<Moment>,
}

impl Folder {
    pub(crate) fn prune(&self, session: &SessionKey) -> Result {
        // First, so that no viewer finds the seat free before it knows why.
        self.note_prune(&session.origin)?;
        self.remove_state(&BTreeSet::from([session.clone()]))?;
        self.forget_window(&WindowKey::Session(session.clone()))
    }

    /// In slices, prompts, titles and logs, of any age.
    pub fn mentions(&self, now: Moment) -> Vec<Mention> {
        let keys = self.prompt_keys().into_iter().chain(self.labels().into_titled());
        let sessions = keys.filter_map(|key| if let WindowKey::Session(session) = key { Some(session) } else { None });
        let files = self.entries().into_iter().filter(|entry| entry.kind == Kind::Slice).map(|entry| entry.key);
        let bare = sessions.chain(files).map(|key| Mention { key, cwd: None, at: None });
        let slices = self.slices(now).into_iter();
        let slices = slices.map(|slice| Mention { key: slice.key, cwd: slice.repo_root, at: slice.updated_at });
        bare.chain(slices).chain(self.mentions_in_logs()).collect()
    }

    pub fn forget(&self, sessions: &BTreeSet<SessionKey>) -> Result {
        // The slices go first, so that no viewer logs them again.
        self.remove_state(sessions)?;
        self.drop_log_lines(sessions)
    }

    /// Their slices, prompts, titles and names.
    fn remove_state(&self, sessions: &BTreeSet<SessionKey>) -> Result {
        let mut own =
            self.entries().into_iter().filter(|entry| sessions.contains(&entry.key) && entry.kind == Kind::Slice);
        own.try_for_each(|entry| JsonFile::at(entry.path).remove())?;
        self.drop_prompts(|key, _| matches!(key.into(), WindowKey::Session(session) if sessions.contains(&session)))?;
        self.drop_labels(|key| sessions.contains(key))
    }
}
