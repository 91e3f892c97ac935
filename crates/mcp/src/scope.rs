//! The filters that tools share.

use std::fmt::Display;
use std::str::FromStr;

use itertools::Itertools;
use pawtrail_engine::{Engine, EngineError, Selection};
use rmcp::schemars::{self, JsonSchema};
use serde::Deserialize;
use strum::VariantNames;

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Scope {
    /// First day: 2026-12-01, 2026-12, today, yesterday or 7d
    since: String,
    /// Last day
    until: String,
    /// Such as claude or codex; comma-separated
    agent: String,
    /// A name or a path
    project: String,
    /// The start of an id
    session: String,
    /// A name; comma-separated
    machine: String,
}

impl Scope {
    /// The server's own filters say what the user lets an agent see, so a call can only add to them.
    pub fn narrow(&self, engine: &Engine, models: &str) -> Result<Engine, EngineError> {
        let given = |text: &String| Some(text.clone()).filter(|text| !text.trim().is_empty());
        let asked = engine.filter_for(Selection {
            since: given(&self.since),
            until: given(&self.until),
            agents: list(&self.agent).map(Into::into).collect(),
            models: list(models).map(Into::into).collect(),
            projects: Vec::from_iter(given(&self.project)),
            sessions: list(&self.session).map(Into::into).collect(),
            machines: list(&self.machine).map(Into::into).collect(),
            ..Selection::default()
        })?;
        engine.refuse_agents_that_are_off(&asked)?;
        let mut narrowed = engine.clone();
        narrowed.filter = engine.filter.within(asked.time);
        let filter = &mut narrowed.filter;
        narrow("agent", &mut filter.agents, asked.agents)?;
        narrow("model", &mut filter.models, asked.models)?;
        narrow("project", &mut filter.projects, asked.projects)?;
        narrow("session", &mut filter.sessions, asked.sessions)?;
        narrow("machine", &mut filter.machines, asked.machines)?;
        Ok(narrowed)
    }
}

fn narrow<T: Display + PartialEq>(option: &str, allowed: &mut Vec<T>, asked: Vec<T>) -> Result<(), EngineError> {
    if !allowed.is_empty() && asked.iter().any(|value| !allowed.contains(value)) {
        let allowed = allowed.iter().join(",");
        return Err(EngineError::WrongCall(format!("this server has --{option} {allowed}; leave `{option}` out")));
    }
    if !asked.is_empty() {
        *allowed = asked;
    }
    Ok(())
}

fn list(typed: &str) -> impl Iterator<Item = &str> {
    typed.split(',').map(str::trim).filter(|item| !item.is_empty())
}

pub fn list_of<T: FromStr + VariantNames>(typed: &str) -> Result<Vec<T>, EngineError> {
    let unknown = |name| EngineError::WrongCall(format!("`{name}` is none of {}", T::VARIANTS.join(", ")));
    list(typed).map(|name| name.parse().map_err(|_| unknown(name))).collect()
}
