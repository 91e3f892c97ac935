use std::str::FromStr;
use std::sync::OnceLock;

use maud::Markup;
use pawtrail_engine::model::Moment;
use pawtrail_engine::report::{Calendar, Dimension, Filter, Row, Unit, Usage};
use pawtrail_engine::{Current, Detail, Engine, EngineError, LiveSession, Snapshot};

use crate::badges::Badges;
use crate::place::{ONLY_PROJECT, Place, THIS_MONTH};

/// All that one request is answered from.
pub struct View<'a> {
    pub current: &'a Current,
    pub snapshot: &'a Snapshot,
    pub usage: &'a Usage,
    /// With the filters of `place`, as of this request.
    pub engine: Engine,
    pub place: Place,
    pub badges: Badges,
    live_sessions: OnceLock<Vec<LiveSession>>,
}

impl<'a> View<'a> {
    pub fn unfiltered(current: &'a Current, place: Place) -> Self {
        let mut engine = current.engine.clone();
        (engine.now, engine.filter) = (jiff::Timestamp::now().into(), Filter::default());
        Self::of(current, &current.snapshot, engine, place)
    }

    fn of(current: &'a Current, snapshot: &'a Snapshot, engine: Engine, place: Place) -> Self {
        let (usage, live_sessions) = (&snapshot.usage, OnceLock::new());
        Self { current, snapshot, usage, badges: Badges::of(&engine, usage), engine, place, live_sessions }
    }

    /// Draws from a view that can answer for this filter and detail. This machine's own can answer anything.
    pub fn asking<T>(
        &self,
        filter: &Filter,
        detail: Detail,
        draw: impl FnOnce(&View) -> Result<T, EngineError>,
    ) -> Result<T, EngineError> {
        if !self.engine.is_team() {
            return draw(self);
        }
        let snapshot = self.engine.with_filter(filter.clone()).snapshot(detail)?;
        let engine = self.engine.with_filter(snapshot.usage.narrowed_to_whole_ids(self.filter().clone()));
        draw(&View::of(self.current, &snapshot, engine, self.place.clone()))
    }

    pub fn filtered(current: &'a Current, place: Place) -> Result<Self, EngineError> {
        let mut view = Self::unfiltered(current, place);
        let instant = |key, otherwise| {
            let unreadable = || EngineError::WrongCall(format!("`{key}` is not a time like 2026-12-01T10:00:00Z"));
            view.place.get(key).map_or(Ok(otherwise), |time| Moment::parse(time).ok_or_else(unreadable))
        };
        let is_month = view.place.get("since") == Some(THIS_MONTH);
        let whole = if is_month { view.calendar().period(Unit::Month, view.engine.now) } else { Moment::ALWAYS };
        let time = instant("from", whole.start)?..instant("before", whole.end)?;
        let mut filter = view.engine.filter_for(view.place.selection())?.within(time);
        if view.place.has_any(&[ONLY_PROJECT]) {
            if !filter.projects.is_empty() {
                return Err(EngineError::WrongCall(format!("give `project` or `{ONLY_PROJECT}`, not both")));
            }
            (filter.projects, filter.whole_projects) = (view.place.all(ONLY_PROJECT).map(Into::into).collect(), true);
        }
        view.engine.refuse_agents_that_are_off(&filter)?;
        view.engine.filter = view.usage.narrowed_to_whole_ids(filter);
        Ok(view)
    }

    pub fn filter(&self) -> &Filter {
        &self.engine.filter
    }

    /// This page, for one row of a report by `dimension`.
    pub fn place_of_row(&self, dimension: Dimension, key: &str) -> Place {
        match dimension {
            // The filter names a subfolder or a worktree, and the whole project would be more than the row.
            Dimension::Project if !self.filter().takes_project(Some(key), None) => self.place.clone(),
            Dimension::Project => self.place.without("project").with(ONLY_PROJECT, key),
            _ => self.place.with(dimension.into(), key),
        }
    }

    pub fn calendar(&self) -> &Calendar {
        &self.engine.calendar
    }

    pub fn badge(&self, agent: &str) -> Markup {
        self.badges.draw(&self.engine, agent, self.badges.colour(agent))
    }

    /// The filters do not hide who waits.
    pub fn live_sessions(&self) -> &[LiveSession] {
        if self.engine.is_team() {
            return &[];
        }
        self.live_sessions.get_or_init(|| {
            let engine = self.engine.with_filter(Filter::default());
            engine.live_sessions(&self.current.snapshot, &engine.live_folder(), engine.now)
        })
    }

    /// All that casts doubt on these totals, or is left out of them.
    pub fn notices(&self, totals: &Row) -> Vec<String> {
        let warnings = if self.engine.is_team() {
            self.snapshot.warnings(self.filter())
        } else {
            self.current.warnings(self.filter())
        };
        self.engine.caveats(self.snapshot, totals, warnings)
    }

    /// A value of the URL.
    pub fn choice<T: FromStr>(&self, key: &'static str) -> Result<Option<T>, EngineError> {
        let parse =
            |value: &str| value.parse().map_err(|_| EngineError::WrongCall(format!("`{key}` cannot be `{value}`")));
        self.place.get(key).map(parse).transpose()
    }
}
