//! Demo mode: a folder of its own, in which a made-up session goes through every state.

use pawtrail_model::Moment;
use serde_json::json;

use crate::folder::{Purpose, age};
use crate::hook::Write;
use crate::{Folder, Hooked, Result, SessionKey, State};

const STEP: i64 = 3_000;
const PROMPT: &str = "Fix the checkout's rounding";

#[derive(Default)]
pub(crate) struct Demo {
    shown: usize,
    since: Option<Moment>,
}

impl Folder {
    pub(crate) fn for_demo(mut self) -> Self {
        self.purpose = Purpose::Demo;
        self
    }
}

impl Demo {
    pub fn advance(&mut self, folder: &Folder, now: Moment) -> Result {
        if self.since.is_some_and(|since| age(since, now) < STEP) {
            return Ok(());
        }
        // Work first, then the states that call for the user.
        let (resting, working) = State::ALL.split_at(State::Thinking as usize);
        let (tools, gates) = working.split_at(working.iter().take_while(|state| **state != State::Revive).count());
        let tour: Vec<_> = tools.iter().chain(resting.iter().rev()).chain(gates).collect();
        let state = *tour[self.shown % tour.len()];
        (self.shown, self.since) = (self.shown + 1, Some(now));

        let session = SessionKey::new(Hooked::Claude.origin(), "demo");
        let _lock = folder.lock()?;
        folder.store_prompt(&session, PROMPT, now)?;
        folder.store_title(&session, "Demo")?;
        let hearts = json!({"level": 7, "level_fraction": 0.4, "half_hearts": 5, "active_minutes": 20});
        folder.file("rpg-state.json").write(&hearts)?;
        let write = Write {
            state,
            kind: if state == State::Thinking { "prompt_submit" } else { "tool_use" },
            name: "Demo".into(),
            command: (state == State::WaitingForInput).then(|| "cargo publish".into()),
            error: (state == State::Errored).then(|| "The model is overloaded".into()),
            repo_root: Some("/home/dev/shop".into()),
            terminal_bundle_id: None,
        };
        let stamps = folder.fresh_slices(now).into_iter().find(|slice| slice.key == session).map(|slice| slice.stamps);
        folder.write_slice(&session, write, stamps.unwrap_or_default(), now)
    }
}
