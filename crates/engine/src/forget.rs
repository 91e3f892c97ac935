//! `forget`: first what would go, and then its removal.

use std::collections::BTreeSet;

use foldhash::{HashMap, HashSet};
use itertools::Itertools;
use pawtrail_history::{Doomed, Within};
use pawtrail_ledger::Ledger;
use pawtrail_live::{Mention, SessionKey, agent_of};
use pawtrail_model::{AgentId, Call, DropReason, Moment, Name, OriginId, Settled};
use pawtrail_report::{Filter, Sums, Usage};
use pawtrail_scan::{Meter, repository_of};

use crate::snapshot::the_one_session;
use crate::{Archive, Engine, EngineError, Snapshot};

pub struct Forgetting {
    filter: Filter,
    text: Option<(Archive, Doomed)>,
    usage: Option<(Snapshot, Elsewhere)>,
    live: BTreeSet<SessionKey>,
    /// Those that stay, since a machine that the filter does not name holds them too.
    pub spared_messages: usize,
}

/// What the machines that the filter does not name hold. A tombstone covers every copy, so none is made for this.
struct Elsewhere {
    copies: HashSet<DropReason>,
    /// With a running total, which would bring back as a sum whichever of their calls went.
    sessions: HashSet<(AgentId, Name)>,
}

impl Elsewhere {
    fn of(settled: &Settled, filter: &Filter) -> Self {
        let is_elsewhere = |origin: &OriginId| !filter.takes_machine(settled.machine(*origin));
        let copies = settled.dropped.iter().filter(|copy| is_elsewhere(&copy.origin)).map(|copy| copy.reason);
        let totals = settled.totals.iter().flat_map(|total| &total.parts).map(|part| part.origin).filter(is_elsewhere);
        Self { copies: copies.collect(), sessions: totals.map(|origin| session(settled, origin)).collect() }
    }

    fn holds(&self, settled: &Settled, call: &Call) -> bool {
        self.copies.contains(&DropReason::CopyOf(call.key))
            || call.scope.is_some_and(|scope| self.copies.contains(&DropReason::OutrankedIn(scope)))
            || self.sessions.contains(&session(settled, call.origin))
    }
}

fn session(settled: &Settled, origin: OriginId) -> (AgentId, Name) {
    (settled.agent(origin).clone(), settled.origin(origin).session.clone())
}

impl Forgetting {
    pub fn messages(&self) -> usize {
        self.text.as_ref().map_or(0, |(_, doomed)| doomed.messages())
    }

    pub fn sessions(&self) -> usize {
        self.text.as_ref().map_or(0, |(_, doomed)| doomed.sessions.len())
    }

    /// Those that have words in the pet folder.
    pub fn live_sessions(&self) -> usize {
        self.live.len()
    }

    /// `None` if usage stays.
    pub fn usage(&self) -> Option<Sums> {
        self.calls(false).map(|(usage, calls)| usage.sums(calls))
    }

    /// Those that stay, since a machine that the filter does not name holds them too.
    pub fn spared_calls(&self) -> u64 {
        self.calls(true).map_or(0, |(usage, calls)| usage.sums(calls).calls)
    }

    fn calls(&self, spared: bool) -> Option<(&Usage, Vec<&Call>)> {
        let (Snapshot { usage, .. }, elsewhere) = self.usage.as_ref()?;
        Some((
            usage,
            usage.records(&self.filter).filter(|call| elsewhere.holds(&usage.settled, call) == spared).collect(),
        ))
    }
}

impl Engine {
    /// Reads what is new first, or the next sync would copy what the user has just asked to be rid of.
    pub fn plan_to_forget(
        &self,
        with_usage: bool,
        meter: &dyn Meter,
        announce_first_copy: impl FnOnce(),
    ) -> Result<Forgetting, EngineError> {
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
            (true, _) => {
                announce_first_copy();
                Some(self.archive(meter)?)
            }
            (false, true) => Some(self.recovering(|| self.stored_archive())?),
            (false, false) => None,
        };
        let usage = with_usage.then(|| self.refresh(meter));
        if let Some(trouble) = usage.iter().filter(|it| !it.is_saved).flat_map(Snapshot::ledger_warnings).next() {
            return Err(EngineError::Failure(trouble.into()));
        }

        // A short id that fits several sessions must not take them all.
        let archived = archive.iter().flat_map(|archive| archive.threads.all()).map(|thread| thread.session.as_str());
        let counted =
            usage.iter().flat_map(|snapshot| &snapshot.usage.settled.origins).map(|origin| origin.session.as_str());
        let mut live = self.mentions_in_pet_folder();
        live.retain(|it| filter.takes_agent(&AgentId::new(agent_of(&it.key.origin))));
        let known: Vec<_> = archived.chain(counted).chain(live.iter().map(|it| it.key.session.as_str())).collect();
        if archive.is_some() || with_usage || !live.is_empty() {
            let whole_id = |start: &String| the_one_session(start, known.iter().copied()).map(String::from);
            (filter.sessions, filter.whole_ids) =
                (filter.sessions.iter().map(whole_id).collect::<Result<_, _>>()?, true);
        }
        let machines = self.machines();
        let others = machines.ids().filter(|id| !filter.takes_machine(Some(&machines[id.index()].name)));
        let others: Vec<_> = others.map(|id| machines.key(id)).collect();
        let mut spared_messages = 0;
        let doom = |archive: Archive| {
            let within = Within::new(&archive.threads, filter.time.clone(), self.thread_filter(&filter));
            let doomed = archive.checked(archive.history.doomed(&within, &others))?;
            let all = archive.checked(archive.history.doomed(&within, &[]))?;
            spared_messages = all.messages().saturating_sub(doomed.messages());
            Ok::<_, EngineError>((archive, doomed))
        };
        let text = archive.map(doom).transpose()?;
        let live = self.doomed_among(live, text.as_ref().map(|(_, doomed)| doomed), &filter);
        let elsewhere = usage.as_ref().map(|snapshot| Elsewhere::of(&snapshot.usage.settled, &filter));
        Ok(Forgetting { text, usage: usage.zip(elsewhere), filter, live, spared_messages })
    }

    fn mentions_in_pet_folder(&self) -> Vec<Mention> {
        if self.is_own_home() { self.live_folder().mentions(self.now) } else { Vec::new() }
    }

    /// The pet folder also holds sessions that the archive does not.
    fn doomed_among(&self, live: Vec<Mention>, doomed: Option<&Doomed>, filter: &Filter) -> BTreeSet<SessionKey> {
        let archived = doomed.map(ids_in_pet_folder).unwrap_or_default();
        let takes_here = filter.takes_machine(self.machines().first().map(|machine| machine.name.as_str()));
        let folders = live.iter().filter_map(|it| it.cwd.clone()).unique();
        let projects: HashMap<_, _> = folders.map(|cwd| (cwd.clone(), repository_of(&cwd, &self.host))).collect();
        let matches = |Mention { key, cwd, at }: &Mention| {
            filter.takes_session(&key.session, None)
                && filter.takes_project(cwd.as_ref().map(|cwd| projects[cwd].as_str()), cwd.as_deref())
                && at.map_or(filter.time == Moment::ALWAYS, |at| filter.time.contains(&at))
        };
        let doomed = live.into_iter().filter(|it| takes_here && (archived.contains(&it.key.session) || matches(it)));
        doomed.map(|it| it.key).collect()
    }

    /// Removes what another machine has forgotten, and returns how many messages that is.
    pub(crate) fn forget_messages(&self, keys: &[i64]) -> Result<usize, EngineError> {
        let doomed = self.open_history()?.forget_keys(keys).map_err(|error| self.history_error(error))?;
        if doomed.messages() > 0 {
            let (ids, live) = (ids_in_pet_folder(&doomed), self.mentions_in_pet_folder().into_iter().map(|it| it.key));
            self.forget_live(&live.filter(|key| ids.contains(&key.session)).collect())?;
        }
        Ok(doomed.messages())
    }

    fn forget_live(&self, sessions: &BTreeSet<SessionKey>) -> Result<(), EngineError> {
        if sessions.is_empty() { Ok(()) } else { Ok(self.live_folder().forget(sessions)?) }
    }

    pub fn forget(&self, mut plan: Forgetting) -> Result<(), EngineError> {
        if let Some((mut archive, doomed)) = plan.text.take().filter(|(_, doomed)| doomed.messages() > 0) {
            archive.history.forget(&doomed).map_err(|error| self.history_error(error))?;
        }
        if let Some((usage, calls)) = plan.calls(false) {
            let (filter, session) = (&plan.filter, |origin| session(&usage.settled, origin));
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
        self.forget_live(&plan.live)
    }
}

fn ids_in_pet_folder(doomed: &Doomed) -> HashSet<String> {
    doomed.sessions.iter().map(|(_, id)| SessionKey::new("", id).session).collect()
}
