//! Which of the archive's threads a filter takes.

use foldhash::HashSet;
use pawtrail_history::{Thread, Threads, Within};
use pawtrail_model::Name;
use pawtrail_report::Filter;

use crate::snapshot::the_one_session;
use crate::{Archive, Engine, EngineError};

impl Engine {
    /// The archive's side of a filter. Messages name no model, so a model stands for the sessions that used it.
    pub fn within<'a>(&self, archive: &'a Archive, filter: &Filter) -> Within<'a> {
        self.within_threads(&archive.threads, filter)
    }

    pub(super) fn within_threads<'a>(&self, threads: &'a Threads, filter: &Filter) -> Within<'a> {
        let excluded = self.excluded_projects();
        let takes = self.thread_filter(filter);
        Within::new(threads, filter.time.clone(), |thread| {
            self.is_switched_on(thread.agent.as_str()) && !is_among(thread, &excluded) && takes(thread)
        })
    }

    pub(crate) fn thread_filter<'a>(&self, filter: &'a Filter) -> impl Fn(&Thread) -> bool + use<'a> {
        let with_model = (!filter.models.is_empty()).then(|| {
            let settled = self.refresh(&()).usage.settled;
            let origins = settled.origin_ids().filter(|id| filter.takes_model(settled.origin(*id).model.as_deref()));
            origins.map(|id| (settled.agent(id).clone(), settled.origin(id).session.clone())).collect::<HashSet<_>>()
        });
        let machines = (!filter.machines.is_empty()).then(|| self.machines());
        move |thread| {
            filter.takes_agent(&thread.agent)
                && machines.as_ref().is_none_or(|machines| filter.takes_machine(machines.name(thread.machine)))
                && filter.takes_session(&thread.session, thread.subagent.as_deref())
                && filter.takes_project(thread.project.as_deref(), thread.cwd.as_deref())
                && with_model
                    .as_ref()
                    .is_none_or(|sessions| sessions.contains(&(thread.agent.clone(), thread.session.clone())))
        }
    }

    /// The whole id of the one archived session whose id starts so.
    pub fn archived_session(&self, archive: &Archive, start: &str) -> Result<Name, EngineError> {
        let within = self.within(archive, &self.filter);
        the_one_session(start, within.threads().map(|thread| thread.session.as_str())).map(Name::new)
    }

    pub(super) fn excluded_projects(&self) -> Filter {
        let projects = self.config.history.exclude.iter().map(|project| self.typed_path(project.clone())).collect();
        Filter { projects, ..Filter::default() }
    }
}

pub(super) fn is_among(thread: &Thread, excluded: &Filter) -> bool {
    !excluded.projects.is_empty() && excluded.takes_project(thread.project.as_deref(), thread.cwd.as_deref())
}
