//! From what the user typed to the pet or the agent that is meant.

use itertools::Itertools;
use pawtrail_engine::live::{Customization, Folder, Hooked, Mode, SessionKey, Slice, WindowKey};
use pawtrail_engine::model::Moment;
use pawtrail_engine::{AGENTS, EngineError};

use crate::commands::Context;

pub struct Target {
    pub key: WindowKey,
    /// Its sessions of the last day.
    pub slices: Vec<Slice>,
    customization: Customization,
    now: Moment,
}

/// Any program may write slices, so an origin that has one counts too.
fn known_origin(typed: &str, slices: &[Slice]) -> Option<String> {
    let others = slices.iter().map(|slice| slice.key.origin.as_str()).chain(AGENTS.iter().map(|agent| agent.id));
    let other = || others.into_iter().find(|origin| origin.eq_ignore_ascii_case(typed));
    Hooked::named(typed).map(|agent| agent.origin()).or_else(other).map(Into::into)
}

pub fn origin(typed: &str, context: &Context, folder: &Folder) -> Result<String, EngineError> {
    known_origin(typed, &folder.slices(context.engine.now)).ok_or_else(|| {
        EngineError::WrongCall(format!(
            "there is no agent `{typed}`; these have pets: {}",
            Hooked::ALL.iter().join(", ")
        ))
    })
}

/// Named by an argument or by `--agent`.
pub fn origins(typed: &[String], context: &Context, folder: &Folder) -> Result<Vec<String>, EngineError> {
    let by_option = context.engine.filter.agents.iter().map(|agent| agent.as_str());
    typed.iter().map(String::as_str).chain(by_option).map(|typed| origin(typed, context, folder)).collect()
}

fn the_one<T: std::fmt::Display>(mut matches: Vec<T>, typed: &dyn std::fmt::Display) -> Result<T, EngineError> {
    match matches.len() {
        0 => Err(EngineError::Failure(format!("no pet of the last day is `{typed}`; `pawtrail pet` lists them"))),
        1 => Ok(matches.remove(0)),
        _ => {
            Err(EngineError::WrongCall(format!("`{typed}` could be {}; name one", matches.iter().take(5).join(" or "))))
        }
    }
}

impl Target {
    pub fn named(typed: &str, folder: &Folder, now: Moment) -> Result<Self, EngineError> {
        let (mut slices, customization) = (folder.slices(now), folder.customization());
        let key = match known_origin(typed, &slices) {
            Some(origin) => WindowKey::Origin(origin),
            None if typed.eq_ignore_ascii_case("combined") => WindowKey::Combined,
            None => the_one(matching(typed, &slices, folder), &typed)?,
        };
        slices.retain(|slice| customization.is_in(&slice.key, &key));
        Ok(Self { key, slices, customization, now })
    }

    pub fn absence(&self) -> EngineError {
        EngineError::Failure(format!("{} has had no session in the last day", self.key))
    }

    /// Those that it is drawn in.
    pub fn windows(&self) -> Result<Vec<WindowKey>, EngineError> {
        let Some(origin) = self.key.origin() else { return Ok(vec![WindowKey::Combined]) };
        let windows = self.recent().filter_map(|slice| self.customization.window_of(&slice.key)).dedup().collect_vec();
        match self.customization.mode(origin) {
            Mode::Off => {
                Err(EngineError::Failure(format!("{origin} has no pet; `pawtrail pet mode {origin} own` gives it one")))
            }
            Mode::Combined => Ok(vec![WindowKey::Combined]),
            _ if windows.is_empty() => Ok(vec![self.key.clone()]),
            _ => Ok(windows),
        }
    }

    /// An agent whose sessions have a window each stands for one only while it has no other.
    pub fn only_window(&self) -> Result<WindowKey, EngineError> {
        let has_own_window =
            |slice: &Slice| matches!(self.customization.window_of(&slice.key), Some(WindowKey::Session(_)));
        match self.slices.first().is_some_and(has_own_window) {
            true => self.only_session().map(WindowKey::Session),
            false => Ok(self.key.clone()),
        }
    }

    pub fn only_session(&self) -> Result<SessionKey, EngineError> {
        the_one(self.recent().map(|slice| slice.key.clone()).collect(), &self.key)
    }

    /// The fresh ones, if there are any.
    fn recent(&self) -> impl Iterator<Item = &Slice> {
        let are_all_stale = self.slices.iter().all(|slice| slice.is_stale(self.now));
        self.slices.iter().filter(move |slice| are_all_stale || !slice.is_stale(self.now))
    }
}

/// A whole id beats a name, which beats the start of an id.
fn matching(typed: &str, slices: &[Slice], folder: &Folder) -> Vec<WindowKey> {
    let (origin, id) = match typed.split_once(':') {
        Some((origin, id)) => (Some(known_origin(origin, slices).unwrap_or(origin.into())), id),
        None => (None, typed),
    };
    let sessions = |fits: &dyn Fn(&str) -> bool| {
        let keys =
            slices.iter().map(|slice| &slice.key).filter(|key| origin.as_ref().is_none_or(|it| key.origin == *it));
        keys.filter(|key| !id.is_empty() && fits(&key.session)).cloned().map(WindowKey::Session).collect_vec()
    };
    let found = [
        sessions(&|session| session == id),
        folder.labels().renamed_to(typed),
        sessions(&|session| session.starts_with(id)),
    ];
    found.into_iter().find(|keys| !keys.is_empty()).unwrap_or_default()
}
