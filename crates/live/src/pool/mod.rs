//! Decides which windows exist: a pure function of the files, the time and its own memory.

mod seats;

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;
use pawtrail_model::Moment;

use crate::files::sidecar::Sidecars;
use crate::files::slice::newest;
use crate::folder::age;
use crate::{Absence, Customization, HudMode, Mood, SessionKey, Slice, State, WindowKey};
use seats::{Claim, Seats};

/// The files as of one tick.
pub(crate) struct Scene<'a> {
    /// Stale ones too.
    pub slices: &'a [Slice],
    pub sidecars: &'a BTreeMap<SessionKey, Sidecars>,
    pub flat_sidecars: &'a Sidecars,
    pub customization: &'a Customization,
    pub hidden: &'a BTreeSet<WindowKey>,
    pub hud: HudMode,
}

/// A window key with a fresh slice.
pub(crate) struct Pet<'a> {
    pub key: WindowKey,
    pub slice: &'a Slice,
    pub sidecars: Option<&'a Sidecars>,
    pub gate: Option<State>,
    pub mood: Mood,
    pub number: Option<u32>,
    pub has_hud: bool,
    /// How many working sessions the cap keeps out, if this window is to say so.
    pub kept_out: Option<usize>,
}

#[derive(Default)]
pub(crate) struct Outcome<'a> {
    pub shown: Vec<Pet<'a>>,
    pub away: Vec<(WindowKey, &'a Slice, Absence)>,
    /// Each newcomer, with the window whose place it takes.
    pub displacements: Vec<(WindowKey, WindowKey)>,
    /// Hidden windows that lost their seat, and with it their flag.
    pub unhidden: Vec<WindowKey>,
}

#[derive(Default)]
pub(crate) struct Pool {
    clocks: BTreeMap<WindowKey, Clock>,
    seats: BTreeMap<String, Seats>,
    hud: Option<WindowKey>,
}

struct Clock {
    first_seen: Moment,
    /// Frozen at now while the pet is not idle.
    last_seen: Moment,
    idle_since: Moment,
    latest_update: Option<Moment>,
    last_slice: Slice,
    /// The user has just asked for it.
    is_called: bool,
}

impl Pet<'_> {
    pub fn state(&self) -> State {
        self.gate.unwrap_or(self.slice.state)
    }
}

impl Clock {
    fn new(slice: &Slice, now: Moment) -> Self {
        Self {
            first_seen: now,
            last_seen: now,
            idle_since: slice.expired_at.unwrap_or_default().max(slice.modified).min(now),
            latest_update: slice.updated_at,
            last_slice: slice.clone(),
            is_called: false,
        }
    }

    fn observe(&mut self, pet: &Pet, now: Moment) {
        self.is_called |= is_refreshed(&self.last_slice, pet.slice);
        if self.is_called || pet.state() != State::Idle {
            (self.last_seen, self.idle_since) = (now, now);
        }
        self.latest_update = self.latest_update.max(pet.slice.updated_at);
        self.last_slice = pet.slice.clone();
    }

    fn mood(&self, customization: &Customization, now: Moment) -> Mood {
        let has_passed = |seconds: u32| seconds > 0 && age(self.idle_since, now) >= i64::from(seconds) * 1000;
        match () {
            _ if has_passed(customization.frustrated_seconds) => Mood::Frustrated,
            _ if has_passed(customization.impatient_seconds) => Mood::Impatient,
            _ => Mood::Calm,
        }
    }
}

/// A Show in another process leaves only this trace: a later time, with no new event.
fn is_refreshed(before: &Slice, after: &Slice) -> bool {
    let unchanged = Slice { updated_at: before.updated_at, modified: before.modified, ..after.clone() };
    after.updated_at > before.updated_at && !after.state.is_in_flight() && unchanged == *before
}

impl Scene<'_> {
    fn winners(&self, takes: impl Fn(&WindowKey, &Slice) -> bool) -> BTreeMap<WindowKey, &Slice> {
        let keyed = self.slices.iter().filter_map(|slice| Some((self.customization.window_of(&slice.key)?, slice)));
        let groups = keyed.filter(|(key, slice)| takes(key, slice)).into_group_map();
        groups.into_iter().filter_map(|(key, slices)| Some((key, newest(slices)?))).collect()
    }
}

impl Pool {
    pub fn call(&mut self, key: &WindowKey) {
        if let Some(clock) = self.clocks.get_mut(key) {
            clock.is_called = true;
        }
    }

    pub fn note_prune(&mut self, origin: &str) {
        self.seats.entry(origin.into()).or_default().is_pruned = true;
    }

    pub fn tick<'a>(&mut self, scene: &'a Scene, now: Moment) -> Outcome<'a> {
        let mut outcome = Outcome::default();
        let mut pets = present(scene, now);
        self.dismiss(&mut pets, scene.customization, now);
        let over_cap = self.seat(&mut pets, scene, now, &mut outcome);
        self.clocks.values_mut().for_each(|clock| clock.is_called = false);
        pets.retain(|pet| !scene.hidden.contains(&pet.key));
        self.place_hud(&mut pets, scene);

        for (key, slice) in scene.winners(|key, _| pets.iter().all(|pet| pet.key != *key)) {
            let why = match () {
                _ if slice.is_stale(now) => Absence::Archived,
                _ if scene.hidden.contains(&key) && !outcome.unhidden.contains(&key) => Absence::Hidden,
                _ if over_cap.contains(&key) => Absence::OverCap,
                _ => Absence::Dismissed,
            };
            outcome.away.push((key, slice, why));
        }
        Outcome { shown: pets, ..outcome }
    }

    fn dismiss(&mut self, pets: &mut Vec<Pet>, customization: &Customization, now: Moment) {
        let ttl = i64::from(customization.dismiss_seconds) * 1000;
        let is_within_ttl = |clock: &Clock| age(clock.last_seen, now) <= ttl;
        self.clocks.retain(|key, clock| is_within_ttl(clock) || pets.iter().any(|pet| pet.key == *key));
        for pet in pets.iter_mut() {
            let clock = self.clocks.entry(pet.key.clone()).or_insert_with(|| Clock::new(pet.slice, now));
            clock.observe(pet, now);
            pet.mood = clock.mood(customization, now);
        }
        let last_active = self.last_active(self.clocks.keys());
        pets.retain(|pet| ttl == 0 || Some(&pet.key) == last_active || is_within_ttl(&self.clocks[&pet.key]));
    }

    fn last_active<'k>(&self, keys: impl Iterator<Item = &'k WindowKey>) -> Option<&'k WindowKey> {
        keys.max_by_key(|key| (self.clocks[*key].latest_update, key.to_string()))
    }

    /// Removes and returns the session windows that get no seat.
    fn seat(&mut self, pets: &mut Vec<Pet>, scene: &Scene, now: Moment, outcome: &mut Outcome) -> Vec<WindowKey> {
        for origin in pets.iter().filter_map(|pet| pet.key.origin()) {
            self.seats.entry(origin.into()).or_default();
        }
        for (origin, seats) in &mut self.seats {
            let is_own = |key: &WindowKey| matches!(key, WindowKey::Session(session) if session.origin == *origin);
            let claim = |pet: &Pet| Claim {
                key: pet.key.clone(),
                state: pet.state(),
                updated_at: pet.slice.updated_at,
                first_seen: self.clocks[&pet.key].first_seen,
                is_called: self.clocks[&pet.key].is_called,
                is_hidden: scene.hidden.contains(&pet.key),
                is_grandfathered: scene.customization.is_grandfathered(&pet.slice.key),
            };
            let claims = pets.iter().filter(|pet| is_own(&pet.key)).map(claim).collect();
            let (cap, evicts) = (scene.customization.session_cap(origin), scene.customization.evict_session_pets);
            let conflict = seats.assign(claims, cap, evicts, now, outcome);
            for pet in pets.iter_mut().filter(|pet| is_own(&pet.key)) {
                pet.number = seats.number(&pet.key);
                pet.kept_out = conflict.as_ref().filter(|(key, _)| *key == pet.key).map(|(_, count)| *count);
            }
        }
        let is_pending = |pet: &mut Pet| matches!(pet.key, WindowKey::Session(_)) && pet.number.is_none();
        pets.extract_if(.., is_pending).map(|pet| pet.key).collect()
    }

    fn place_hud(&mut self, pets: &mut [Pet], scene: &Scene) {
        let sprites = || pets.iter().filter(|pet| !scene.customization.is_strip(&pet.key));
        if !sprites().any(|pet| Some(&pet.key) == self.hud.as_ref() && pet.state().is_in_flight()) {
            self.hud = self.last_active(sprites().map(|pet| &pet.key)).cloned();
        }
        for pet in pets {
            pet.has_hud = match scene.hud {
                HudMode::All => !scene.customization.is_strip(&pet.key),
                HudMode::MostRecent => Some(&pet.key) == self.hud.as_ref(),
                HudMode::Hidden => false,
            };
        }
    }
}

fn present<'a>(scene: &'a Scene, now: Moment) -> Vec<Pet<'a>> {
    let winners = scene.winners(|key, slice| {
        let is_gated = matches!(key, WindowKey::Session(_)) && !scene.customization.passes_grandfather_gate(slice);
        !slice.is_stale(now) && !is_gated
    });
    let flat = (winners.len() == 1).then_some(scene.flat_sidecars);
    let pet = |(key, slice): (WindowKey, &'a Slice)| {
        let sidecars = scene.sidecars.get(&slice.key).or(flat);
        let gate = sidecars.and_then(|sidecars| sidecars.gate_state(now));
        Pet { key, slice, sidecars, gate, mood: Mood::Calm, number: None, has_hud: false, kept_out: None }
    };
    winners.into_iter().map(pet).collect()
}
