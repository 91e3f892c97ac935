//! `.pawtrail-traces.json`: what a Prune or a Show did, where other processes cannot tell that from the slices.

use pawtrail_model::Moment;
use serde_json::json;

use crate::folder::{PRUNED_AFTER, age};
use crate::json_file::{Fields, Object, stamp};
use crate::{Folder, Result, Slice};

const FILE: &str = ".pawtrail-traces.json";
const PRUNES: &str = "prunes";
const SHOWS: &str = "shows";

impl Folder {
    /// How many there have been, by origin.
    pub(crate) fn prunes(&self) -> Object {
        self.file(FILE).read_or_empty().object(PRUNES).cloned().unwrap_or_default()
    }

    pub(crate) fn note_prune(&self, origin: &str) -> Result {
        let _lock = self.lock()?;
        let mut file = self.file(FILE).read_or_empty();
        let prunes = file.section(PRUNES);
        prunes.put(origin, Some((prunes.number(origin).unwrap_or(0.0) as u64).saturating_add(1)));
        self.file(FILE).write(&file)
    }

    /// A Show gives a slice a new time with no event.
    pub(crate) fn last_event(&self, slice: &Slice) -> Option<Moment> {
        let file = self.file(FILE).read_or_empty();
        let show = file.object(SHOWS).and_then(|shows| shows.object(&slice.key.to_string()));
        show.filter(|show| show.moment("at") == slice.updated_at)
            .map_or(slice.updated_at, |show| show.moment("event_at"))
    }

    /// The caller holds the lock.
    pub(crate) fn note_show(&self, slice: &Slice, now: Moment) -> Result {
        let mut file = self.file(FILE).read_or_empty();
        let shows = file.section(SHOWS);
        shows.retain(|_, show| {
            show["at"].as_str().and_then(Moment::parse).is_some_and(|at| age(at, now) <= PRUNED_AFTER)
        });
        shows.insert(slice.key.to_string(), json!({"at": now.to_string(), "event_at": stamp(self.last_event(slice))}));
        self.file(FILE).write(&file)
    }
}
