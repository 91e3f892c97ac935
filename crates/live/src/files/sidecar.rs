//! What son-of-anton, a delivery tool, leaves beside a slice. It writes in place, so a bad file counts as absent.

use std::collections::BTreeMap;
use std::path::Path;

use pawtrail_model::Moment;
use serde::Serialize;

use crate::folder::{Entry, is_stale, main_checkout, modified};
use crate::json_file::{Fields, JsonFile, Object};
use crate::key::Kind;
use crate::{Folder, SessionKey, Slice, State};

/// From before sidecars were named for their session.
pub(crate) const FLAT_FILES: [&str; 2] = ["gate.json", "delivery-context.json"];

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Ticket {
    pub id: String,
    pub last_gate: String,
}

/// One session's, or the flat ones.
#[derive(Clone, Debug, Default)]
pub(crate) struct Sidecars {
    pub gate: Option<Object>,
    context: Option<Object>,
}

fn whole(path: &Path, required: &[&str]) -> Option<Object> {
    JsonFile::at(path).read().ok()?.filter(|object| required.iter().all(|key| object.text(key).is_some()))
}

impl Folder {
    /// Each fresh slice, in the state of its gate if it has one.
    pub fn sessions(&self, now: Moment) -> Vec<Slice> {
        let sidecars = Sidecars::by_session(&self.entries(), now);
        let gate = |slice: &Slice| sidecars.get(&slice.key)?.gate_state(now);
        let gated = |slice: Slice| Slice { state: gate(&slice).unwrap_or(slice.state), ..slice };
        self.fresh_slices(now).into_iter().map(gated).collect()
    }
}

impl Sidecars {
    pub fn by_session(entries: &[Entry], now: Moment) -> BTreeMap<SessionKey, Self> {
        let mut all = BTreeMap::<_, Self>::new();
        for entry in entries.iter().filter(|entry| entry.kind != Kind::Slice && !is_stale(entry.modified, now)) {
            all.entry(entry.key.clone()).or_default().take(entry.kind, &entry.path);
        }
        all
    }

    pub fn flat(folder: &Folder, now: Moment) -> Self {
        let mut flat = Self::default();
        for (kind, path) in [Kind::Gate, Kind::Context].into_iter().zip(FLAT_FILES.map(|name| folder.root().join(name)))
        {
            if modified(&path).is_some_and(|at| !is_stale(at, now)) {
                flat.take(kind, &path);
            }
        }
        flat
    }

    fn take(&mut self, kind: Kind, path: &Path) {
        match kind {
            Kind::Gate => self.gate = whole(path, &["gate", "since", "expires_at"]),
            _ => self.context = whole(path, &["owner", "status"]),
        }
    }

    pub fn gate_state(&self, now: Moment) -> Option<State> {
        let gate = self.gate.as_ref().filter(|gate| gate.moment("expires_at") >= Some(now))?;
        gate.text("gate")?.parse().ok().filter(|state: &State| state.is_gate())
    }

    pub fn ticket(&self, slice: &Slice, now: Moment) -> Option<Ticket> {
        let context = self.context.as_ref().filter(|context| context.moment("lease_expires_at") >= Some(now))?;
        let is_active = context.text("owner") == Some("soa") && context.text("status") == Some("active");
        let roots = context.name("repo_root").zip(slice.repo_root.as_ref());
        let is_here = roots.is_none_or(|(theirs, ours)| main_checkout(&theirs) == main_checkout(ours));
        let ticket = Ticket { id: context.name("ticket_id")?, last_gate: context.name("last_gate")? };
        (is_active && is_here).then_some(ticket)
    }
}
