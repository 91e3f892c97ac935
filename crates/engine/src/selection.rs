//! From the filters as they were typed to the calls that an answer is for.

use itertools::Itertools;
use pawtrail_model::AgentId;
use pawtrail_report::{DateRange, Filter, Unit};

use crate::{Engine, EngineError};

/// Which calls to answer for, as typed.
#[derive(Clone, Debug, Default)]
pub struct Selection {
    pub since: Option<String>,
    pub until: Option<String>,
    pub agents: Vec<String>,
    pub models: Vec<String>,
    pub projects: Vec<String>,
    pub sessions: Vec<String>,
    pub machines: Vec<String>,
    pub users: Vec<String>,
}

impl Engine {
    pub fn filter_for(&self, selection: Selection) -> Result<Filter, EngineError> {
        let dates =
            DateRange::parse(selection.since.as_deref(), selection.until.as_deref(), self.calendar.date(self.now));
        let tidy = |values: Vec<String>| {
            values.iter().map(|value| value.trim().to_owned()).filter(|value| !value.is_empty()).collect_vec()
        };
        let agents = tidy(selection.agents).into_iter().map(|id| self.agent(&id).map(|agent| AgentId::new(agent.id)));
        let users = tidy(selection.users);
        if !users.is_empty() && !self.is_team() {
            return Err(EngineError::wrong_call("a ledger is one person's, so a filter by user goes with --team"));
        }
        Ok(Filter {
            time: dates.map_err(EngineError::wrong_call)?.moments(&self.calendar),
            agents: agents.collect::<Result<_, _>>().map_err(EngineError::WrongCall)?,
            models: tidy(selection.models),
            projects: tidy(selection.projects).into_iter().map(|project| self.typed_path(project)).collect(),
            sessions: tidy(selection.sessions),
            machines: tidy(selection.machines),
            users,
            ..Filter::default()
        })
    }

    /// For a filter that comes after the start, when naming an agent no longer turns it on.
    pub fn refuse_agents_that_are_off(&self, filter: &Filter) -> Result<(), EngineError> {
        match filter.agents.iter().find(|agent| !self.is_switched_on(agent.as_str()) && !self.is_team()) {
            Some(agent) => Err(EngineError::WrongCall(format!(
                "the agent {agent} is switched off in pawtrail's config, so its usage is unknown"
            ))),
            None => Ok(()),
        }
    }

    /// `refusal` says why no other filter applies.
    pub fn refuse_filters_but_agent(&self, refusal: &str) -> Result<(), EngineError> {
        let is_plain = self.filter == Filter { agents: self.filter.agents.clone(), ..Filter::default() };
        if is_plain { Ok(()) } else { Err(EngineError::wrong_call(refusal)) }
    }

    pub fn with_filter(&self, filter: Filter) -> Self {
        Self { filter, ..self.clone() }
    }

    /// Narrows the filter to the latest periods.
    pub fn keep_last(&mut self, count: u32, unit: Unit) {
        let start = self.calendar.start_of_last(count, unit, self.now);
        self.filter = self.filter.within(start..self.calendar.period(unit, self.now).end);
    }

    /// Narrows the filter to one agent, without turning it on.
    pub fn only_agent(&mut self, id: &str) -> Result<(), EngineError> {
        self.filter.agents = vec![AgentId::new(self.agent(id).map_err(EngineError::WrongCall)?.id)];
        Ok(())
    }
}
