//! `.pawtrail-askers.json`: which subagents a session's wait is for. A slice has no key for that.

use pawtrail_model::Moment;
use serde::Deserialize;
use serde_json::json;

use crate::folder::is_stale;
use crate::json_file::Fields;
use crate::{Folder, Result, SessionKey, Slice};

const FILE: &str = ".pawtrail-askers.json";

/// The caller holds the lock.
impl Folder {
    /// The subagent asks as of `now`. Where the session itself `wait`s already, no subagent's answer ends that.
    pub(crate) fn note_asker(
        &self,
        session: &SessionKey,
        wait: Option<&Slice>,
        subagent: String,
        now: Moment,
    ) -> Result {
        let Some(mut askers) = wait.map_or(Some(Vec::new()), |wait| self.askers(wait)) else { return Ok(()) };
        askers.push(subagent);
        self.store_askers(session, now, &askers)
    }

    /// Notes that the subagent asks no longer, and says whether that ends the wait.
    pub(crate) fn was_last_to_ask(&self, wait: &Slice, subagent: &str) -> Result<bool> {
        let askers = self.askers(wait).filter(|askers| askers.iter().any(|asker| asker == subagent));
        let Some((mut askers, since)) = askers.zip(wait.since()) else { return Ok(false) };
        askers.retain(|asker| asker != subagent);
        self.store_askers(&wait.key, since, &askers).map(|()| askers.is_empty())
    }

    /// `None` if the wait is the session's own.
    fn askers(&self, wait: &Slice) -> Option<Vec<String>> {
        let file = self.file(FILE).read_or_empty();
        let entry = file.object(&wait.key.to_string()).filter(|entry| entry.moment("since") == wait.since())?;
        Vec::deserialize(entry.get("subagents")?).ok()
    }

    fn store_askers(&self, session: &SessionKey, since: Moment, askers: &[String]) -> Result {
        let mut file = self.file(FILE).read_or_empty();
        file.retain(|_, entry| entry["since"].as_str().and_then(Moment::parse).is_some_and(|at| !is_stale(at, since)));
        let entry = (!askers.is_empty()).then(|| json!({"since": since.to_string(), "subagents": askers}));
        file.put(&session.to_string(), entry);
        self.file(FILE).write(&file)
    }
}
