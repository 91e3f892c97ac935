//! The only changes that a viewer makes to slices. Each touches one window's, since a rewrite makes a file fresh.

use itertools::Itertools;
use pawtrail_model::Moment;

use crate::files::slice::newest;
use crate::json_file::{Fields, JsonFile, Object, stamp};
use crate::{Folder, Result, Slice, State, WindowKey};

fn make_idle(slice: &Slice, file: &mut Object) {
    file.put("activity_state", Some(State::Idle.to_string()));
    file.shift_remove("attention");
    slice.stamps.without_turn().write(file);
}

impl Folder {
    /// For a bubble that the user closes, or a turn whose end no hook reported. A stale slice is left alone.
    pub fn force_idle(&self, window: &WindowKey, now: Moment) -> Result {
        self.write_back(window, || self.fresh_slices(now), make_idle)
    }

    /// The one write-back that also takes a stale slice, which comes back idle.
    pub(crate) fn refresh_for_show(&self, window: &WindowKey, now: Moment) -> Result {
        let refresh = |slice: &Slice, file: &mut Object| {
            // Without it, only `hooks status` is off.
            let _ = self.note_show(slice, now);
            file.put("updated_at", stamp(Some(now)));
            if slice.is_stale(now) {
                make_idle(slice, file);
            }
        };
        self.write_back(window, || self.slices(now), refresh)
    }

    fn write_back(
        &self,
        window: &WindowKey,
        among: impl FnOnce() -> Vec<Slice>,
        change: impl Fn(&Slice, &mut Object),
    ) -> Result {
        let _lock = self.lock()?;
        let (slices, customization) = (among(), self.customization());
        let is_its = |slice: &&Slice| customization.is_in(&slice.key, window);
        let by_origin = slices.iter().filter(is_its).into_group_map_by(|slice| &slice.key.origin);
        for slice in by_origin.into_values().filter_map(newest) {
            let file = JsonFile::at(&slice.path);
            if let Some(mut content) = file.read()? {
                change(slice, &mut content);
                file.write(&content)?;
            }
        }
        Ok(())
    }
}
