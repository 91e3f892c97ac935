//! `forget`: first what would go, and then its removal.

use foldhash::HashSet;
use pawtrail_history::{Doomed, Within};
use pawtrail_ledger::Ledger;
use pawtrail_model::Moment;
use pawtrail_report::{Filter, Sums};
use pawtrail_scan::Meter;

use crate::snapshot::the_one_session;
use crate::{Archive, Engine, EngineError, Snapshot};

pub struct Forgetting {
    filter: Filter,
    text: Option<(Archive, Doomed)>,
    usage: Option<Snapshot>,
}

impl Forgetting {
    pub fn messages(&self) -> usize {
        self.text.as_ref().map_or(0, |(_, doomed)| doomed.messages())
    }

    pub fn sessions(&self) -> usize {
        self.text.as_ref().map_or(0, |(_, doomed)| doomed.sessions.len())
    }

    /// `None` if usage stays.
    pub fn usage(&self) -> Option<Sums> {
        self.usage.as_ref().map(|snapshot| snapshot.usage.sums(snapshot.usage.records(&self.filter)))
    }
}

impl Engine {
    /// Reads what is new first, or the next sync would copy what the user has just asked to be rid of.
    pub fn plan_to_forget(&self, with_usage: bool, meter: &dyn Meter) -> Result<Forgetting, EngineError> {
        let mut filter = self.filter.clone();
        if filter.sessions.is_empty()
            && filter.projects.is_empty()
            && filter.machines.is_empty()
            && filter.time == Moment::ALWAYS
        {
            return Err(EngineError::wrong_call(
                "say what to forget, with --session, --project, --machine, --since or --until",
            ));
        }
        if !filter.models.is_empty() {
            return Err(EngineError::wrong_call("messages name no model, so forget does not take --model"));
        }
        let archive = match (self.history_is_on(), self.history_path().exists()) {
            (true, true) => Some(self.archive(meter)?),
            (false, true) => Some(self.stored_archive()?),
            (_, false) => None,
        };
        let usage = with_usage.then(|| self.refresh(meter));
        if let Some(trouble) = usage.iter().flat_map(Snapshot::ledger_warnings).next() {
            return Err(EngineError::Failure(trouble.into()));
        }

        // A short id that fits several sessions must not take them all.
        let archived = archive.iter().flat_map(|archive| archive.threads.all()).map(|thread| thread.session.as_str());
        let counted =
            usage.iter().flat_map(|snapshot| &snapshot.usage.settled.origins).map(|origin| origin.session.as_str());
        let known: Vec<_> = archived.chain(counted).collect();
        if archive.is_some() || with_usage {
            let whole_id = |start: &String| the_one_session(start, known.iter().copied()).map(String::from);
            (filter.sessions, filter.whole_ids) =
                (filter.sessions.iter().map(whole_id).collect::<Result<_, _>>()?, true);
        }
        let doom = |archive: Archive| {
            let within = Within::new(&archive.threads, filter.time.clone(), self.thread_filter(&filter));
            let doomed = archive.checked(archive.history.doomed(&within))?;
            Ok::<_, EngineError>((archive, doomed))
        };
        Ok(Forgetting { text: archive.map(doom).transpose()?, filter, usage })
    }

    pub fn forget(&self, plan: Forgetting) -> Result<(), EngineError> {
        if let Some((mut archive, doomed)) = plan.text.filter(|(_, doomed)| doomed.messages() > 0) {
            archive.history.forget(&doomed).map_err(|error| self.history_error(error))?;
        }
        if let Some(Snapshot { usage, .. }) = &plan.usage {
            let (calls, filter) = (usage.records(&plan.filter).collect::<Vec<_>>(), &plan.filter);
            let session = |origin| (usage.settled.agent(origin), &usage.settled.origin(origin).session);
            let sessions: HashSet<_> = calls.iter().map(|call| session(call.origin)).collect();
            // A machine's copy of another's running total must not take that with it.
            let takes = |origin| {
                usage.takes(filter, origin) && (filter.machines.is_empty() || sessions.contains(&session(origin)))
            };
            let forget = |mut ledger: Ledger| {
                ledger.forget(|tombstones| tombstones.add(&usage.settled, &calls, filter.time.clone(), takes))
            };
            Ledger::open(&self.data_dir).and_then(forget).map_err(|error| self.ledger_error(error))?;
            self.remove_excerpts(Moment::ALWAYS.end);
        }
        Ok(())
    }
}
