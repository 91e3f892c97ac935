//! All that the panes are drawn from.

use std::cell::OnceCell;
use std::sync::Arc;

use pawtrail_engine::report::{Dimension, Filter, Measure, Report, Sums, Usage};
use pawtrail_engine::text::{self, ProjectNames, Worth};
use pawtrail_engine::{Current, Engine, LiveSession};
use ratatui::style::Style;
use ratatui::text::{Line, Span};

use crate::canvas::span;
use crate::scope::Scope;
use crate::theme::{self, CAUTION, PLAIN, QUIET};

pub struct View {
    pub current: Arc<Current>,
    /// With the scope's filter.
    pub engine: Engine,
    pub scope: Scope,
    /// No filter hides who waits.
    pub live: Vec<LiveSession>,
    /// Those of the whole ledger, so that a colour or a name is the same under every filter.
    agents: Vec<String>,
    projects: ProjectNames,
    totals: OnceCell<(Sums, Vec<String>)>,
}

impl View {
    pub fn new(current: Arc<Current>, scope: Scope, live: Vec<LiveSession>) -> Self {
        let (mut engine, usage) = (current.engine.clone(), &current.snapshot.usage);
        engine.filter = scope.filter(&engine);
        let agents = usage.keys(Dimension::Agent).into_iter().map(Into::into).collect();
        let projects = ProjectNames::among(usage.keys(Dimension::Project));
        Self { current, engine, scope, live, agents, projects, totals: OnceCell::new() }
    }

    pub fn usage(&self) -> &Usage {
        &self.current.snapshot.usage
    }

    pub fn filter(&self) -> &Filter {
        &self.engine.filter
    }

    pub fn unfiltered(&self) -> Engine {
        self.engine.with_filter(Filter::default())
    }

    pub fn report(&self, by: &[Dimension]) -> Report<'_> {
        self.usage().report(by, self.filter(), &self.engine.calendar)
    }

    /// With all that casts doubt on them, or is left out of them.
    pub fn totals(&self) -> &(Sums, Vec<String>) {
        self.totals.get_or_init(|| {
            let totals = self.report(&[]).totals;
            (totals.sums, self.engine.caveats(&self.current.snapshot, &totals, self.current.warnings(self.filter())))
        })
    }

    pub fn project<'a>(&self, path: &'a str) -> &'a str {
        self.projects.shown(path)
    }

    pub fn colour(&self, agent: &str) -> Style {
        self.agents.iter().position(|id| id == agent).map_or(QUIET, theme::series)
    }

    pub fn agent(&self, id: &str) -> Line<'static> {
        Line::from_iter([span("● ", self.colour(id)), span(self.engine.agent_label(id), PLAIN)])
    }

    pub fn name(&self, dimension: Dimension, key: Option<&str>) -> Line<'static> {
        match key {
            Some(id) if dimension == Dimension::Agent => self.agent(id),
            Some(key) => span(self.engine.key_name(dimension, key, &self.projects), PLAIN).into(),
            None => span("unknown", QUIET).into(),
        }
    }
}

/// With `≥` if it leaves unpriced tokens out.
pub fn cost(sums: &Sums) -> Span<'static> {
    let worth = Worth::alone(sums);
    span(worth, if matches!(worth, Worth::Unpriced) { CAUTION } else { PLAIN })
}

pub fn size(measure: Measure, sums: &Sums) -> Span<'static> {
    match measure {
        Measure::Cost => cost(sums),
        Measure::Tokens => span(text::tokens(sums), PLAIN),
    }
}
