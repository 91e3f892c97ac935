use std::fmt::Display;

use pawtrail_model::{
    Batch, Call, Claim, Content, Damage, Doubt, Extras, Grain, Includes, Key, Message, Moment, Origin, Quota,
    RunningTotal, Scope, Sighting, Title, Tokens, TotalPart,
};

use super::Flaw;
use crate::Fields;

/// Takes a source's conversation as it is read, so that no transcript is held whole.
pub trait Conversations {
    fn message(&mut self, origin: &Origin<&str>, message: Message);
    fn title(&mut self, title: Title);
    /// All that came since this session's last message was copied from it too.
    fn inherited_from(&mut self, session: &str);
}

/// Where a reader puts what it observes. It always takes usage, and conversation only if it has a taker for that.
#[derive(Default)]
pub struct Sink<'a> {
    pub batch: Batch,
    pub damage: Damage,
    pub content: Content,
    /// The source must be read again, even if it does not change.
    pub has_held_back: bool,
    /// When the source was last written to.
    pub modified: Moment,
    conversations: Option<&'a mut dyn Conversations>,
}

impl<'a> Sink<'a> {
    pub fn new(conversations: Option<&'a mut dyn Conversations>) -> Self {
        Self { conversations, ..Self::default() }
    }

    /// If not, a reader need not decode any text.
    pub fn wants_conversation(&self) -> bool {
        self.conversations.is_some()
    }

    /// Takes in a later share of the same usage scan.
    pub(crate) fn append(&mut self, batch: Batch, damage: Damage) {
        self.batch.append(batch);
        self.damage = std::mem::take(&mut self.damage).followed_by(damage);
    }

    pub fn call(&mut self, origin: &Origin<&str>, call: Call) {
        if !call.is_empty() {
            self.batch.push_call(origin, call);
        }
    }

    /// A record that counts nothing, and makes every total that holds it show the doubt.
    pub fn doubt(&mut self, origin: Origin<&str>, doubt: Doubt, key: Key, at: Moment) {
        let origin = Origin { grain: Grain::Sum, doubt: Some(doubt), ..origin };
        self.batch.push_call(&origin, Call::new(key, at, Tokens::default()));
    }

    /// One part of a running total that is about to be pushed.
    pub fn part(&mut self, origin: Origin<&str>, tokens: Tokens, extras: Extras) -> TotalPart {
        TotalPart { tokens, extras, origin: self.batch.intern(&Origin { grain: Grain::Sum, ..origin }) }
    }

    pub fn total(&mut self, mut total: RunningTotal) {
        if !total.parts.is_empty() && self.batch.totals.last() != Some(&total) {
            // A report holds every total, and most have one part in room for four.
            total.parts.shrink_to_fit();
            self.batch.totals.push(total);
        }
    }

    /// A running total that includes no calls and began at zero. An empty one says nothing.
    pub fn sole_total(
        &mut self,
        series: Key,
        at: Moment,
        scope: Option<Scope>,
        origin: Origin<&str>,
        tokens: Tokens,
        extras: Extras,
    ) {
        if !tokens.is_zero() || extras != Extras::default() {
            let parts = vec![self.part(origin, tokens, extras)];
            self.total(RunningTotal { series, at, includes: Includes::NoCalls, inherited: false, scope, parts });
        }
    }

    pub fn claim(&mut self, scope: Scope, rank: u8) {
        let claim = Claim { scope, rank };
        if self.batch.claims.last() != Some(&claim) {
            self.batch.claims.push(claim);
        }
    }

    pub fn quota(&mut self, quota: Quota) {
        self.batch.quotas.push(quota);
    }

    /// Notes, for the watchdog, which of its declared fields one record had.
    pub fn saw(&mut self, fields: &Fields, at: Moment, version: Option<&str>, present: &[bool]) -> &mut Sighting {
        /// A database is not read in order of time, but any source has only so many days.
        const LOOK_BACK: usize = 2048;
        debug_assert_eq!(fields.names.len(), present.len());
        let sightings = &mut self.batch.sightings;
        let mut latest = sightings.iter().enumerate().rev().take(LOOK_BACK);
        let known = latest.find(|(_, known)| known.is_about(fields.kind, at.day(), version)).map(|(place, _)| place);
        let place = known.unwrap_or_else(|| {
            let (kind, version) = (fields.kind.into(), version.map(Into::into));
            sightings.push(Sighting { kind, day: at.day(), version, ..Sighting::default() });
            sightings.len() - 1
        });
        let sighting = &mut sightings[place];
        sighting.records = sighting.records.saturating_add(1);
        sighting.fields_seen |= present.iter().rev().fold(0, |bits, present| bits << 1 | u32::from(*present));
        sighting
    }

    /// A flawed record costs only itself.
    pub fn unless_flawed<T>(&mut self, place: impl Display, outcome: Result<T, Flaw>) -> Option<T> {
        outcome.map_err(|flaw| self.damage.note(|| format!("{place}: {flaw}"))).ok()
    }

    pub(super) fn message(&mut self, origin: &Origin<&str>, message: Message) {
        if let Some(conversations) = &mut self.conversations {
            conversations.message(origin, message);
        }
    }

    /// For what a store may still be writing, with no mark of its end, such as a last message that grows in place. What
    /// is archived never changes, so it is left for a later read while it is fresh.
    pub fn holds_back(&mut self, began: Moment) -> bool {
        const LONGEST_WRITING_MILLIS: u64 = 3 * 60 * 1000;
        let is_fresh = jiff::Timestamp::now().as_millisecond().abs_diff(began.millis()) < LONGEST_WRITING_MILLIS;
        self.has_held_back |= is_fresh;
        is_fresh
    }

    /// The same, for a message that is written in pieces for as long as it takes.
    pub fn holds_back_while_written(&mut self) -> bool {
        self.holds_back(self.modified)
    }

    pub fn inherited_from(&mut self, session: &str) {
        self.conversations.iter_mut().for_each(|conversations| conversations.inherited_from(session));
    }

    pub fn title(&mut self, session: &str, text: &str, chosen_by_user: bool) {
        if let Some(conversations) = self.conversations.as_mut().filter(|_| !text.trim().is_empty()) {
            conversations.title(Title { session: session.into(), text: text.trim().into(), chosen_by_user });
        }
    }
}
