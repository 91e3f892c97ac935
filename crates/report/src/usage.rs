use foldhash::{HashMap, HashSet};
use itertools::Itertools;
use pawtrail_model::{Call, Doubt, Key, MachineId, Origin, OriginId, Settled, Usd};
use pawtrail_prices::{Cost, PriceList, Pricer, Tariff};
use rayon::slice::ParallelSliceMut;

use crate::{Filter, Sums};

const ONLY_SUMS: &str = "single calls were asked of a snapshot that holds only sums";

/// Whose the calls are, beyond what their records say.
#[derive(Debug, Default)]
pub struct Ownership {
    /// Each working directory's repository, by [`MachineId`].
    pub projects: Vec<HashMap<String, String>>,
    pub user: Option<String>,
    pub team: Option<Team>,
}

/// What only a team's server can tell.
#[derive(Debug, Default)]
pub struct Team {
    /// Whose each machine is, by [`MachineId`].
    pub members: Vec<String>,
    /// The calls that more than one member holds.
    pub shared: HashSet<Key>,
}

/// The settled ledger, ready to be asked.
pub struct Usage {
    pub settled: Settled,
    pub ownership: Ownership,
    tariffs: Vec<Tariff>,
    pub(crate) tariff_of_origin: Vec<u32>,
    /// For each tariff, the first origin that has it.
    examples: Vec<OriginId>,
    /// If the calls only stand in for sums: those sums, by the calls' keys.
    pub(crate) summed: Option<Vec<Sums>>,
}

impl Usage {
    pub fn new(settled: Settled, ownership: Ownership, prices: &PriceList) -> Self {
        let (mut tariffs, mut examples, mut places) = (Vec::new(), Vec::new(), HashMap::default());
        let tariff_of_origin = (settled.origin_ids().zip(&settled.origins).map(|(id, origin)| {
            *places.entry((&origin.model, &origin.provider, &origin.modifiers)).or_insert_with(|| {
                let origin = origin.borrowed();
                tariffs.push(prices.tariff(origin.provider, origin.model, &origin.modifiers));
                examples.push(id);
                tariffs.len() as u32 - 1
            })
        }))
        .collect();
        Self { settled, ownership, tariffs, tariff_of_origin, examples, summed: None }
    }

    pub fn project(&self, origin: OriginId) -> Option<&str> {
        Some(self.ownership.project_of(self.settled.machine_id(origin), self.settled.origin(origin).cwd.as_deref()?))
    }

    pub fn user(&self, origin: OriginId) -> Option<&str> {
        let member = self.ownership.team.as_ref().map(|team| &team.members[self.settled.machine_id(origin).index()]);
        member.or(self.ownership.user.as_ref()).map(String::as_str)
    }

    /// Whether another member holds the call too. Only a team's server knows.
    pub fn is_shared(&self, call: &Call) -> Option<bool> {
        Some(self.ownership.team.as_ref()?.shared.contains(&call.key))
    }

    pub fn tariff(&self, origin: OriginId) -> &Tariff {
        &self.tariffs[self.tariff_of_origin[origin.index()] as usize]
    }

    /// Each distinct tariff, with an origin that has its model and provider.
    pub fn tariffs(&self) -> impl Iterator<Item = (&Origin, &Tariff)> {
        self.examples.iter().map(|id| self.settled.origin(*id)).zip(&self.tariffs)
    }

    pub fn has_call(&self, filter: &Filter) -> bool {
        let mut runs = self.settled.calls.chunk_by(|left, right| left.origin == right.origin);
        runs.any(|run| self.takes(filter, run[0].origin) && run.iter().any(|call| filter.time.contains(&call.at)))
    }

    pub fn cost(&self, call: &Call) -> Cost {
        assert!(!self.is_summed(), "{ONLY_SUMS}");
        let origin = self.settled.origin(call.origin);
        cost(&mut self.tariff(call.origin).pricer(origin.grain), origin, call, call.tokens().prompt())
    }

    pub fn sums<'a>(&self, calls: impl IntoIterator<Item = &'a Call>) -> Sums {
        let mut sums = Sums::default();
        for (origin, run) in &calls.into_iter().chunk_by(|call| call.origin) {
            self.add_run(&mut sums, origin, run);
        }
        sums
    }

    pub(crate) fn add_run<'a>(&self, sums: &mut Sums, origin: OriginId, calls: impl IntoIterator<Item = &'a Call>) {
        if let Some(summed) = &self.summed {
            return calls.into_iter().for_each(|call| *sums += summed[call.key.bits() as usize]);
        }
        let (tariff, origin) = (self.tariff(origin), self.settled.origin(origin));
        let mut pricer = tariff.pricer(origin.grain);
        calls
            .into_iter()
            .for_each(|call| sums.add(call, origin, cost(&mut pricer, origin, call, call.tokens().prompt())));
    }

    /// Whether the filter, but for its times, takes this origin's calls.
    pub fn takes(&self, filter: &Filter, id: OriginId) -> bool {
        let origin = self.settled.origin(id);
        filter.takes_agent(self.settled.agent(id))
            && filter.takes_model(origin.model.as_deref())
            && filter.takes_session(&origin.session, origin.subagent.as_deref())
            && (filter.machines.is_empty() || filter.takes_machine(self.settled.machine(id)))
            && (filter.users.is_empty() || filter.takes_user(self.user(id)))
            && (filter.projects.is_empty() || filter.takes_project(self.project(id), origin.cwd.as_deref()))
    }

    /// All that the filter takes, in no order.
    pub fn records<'a>(&'a self, filter: &Filter) -> impl Iterator<Item = &'a Call> + use<'a> {
        let (taken, time): (Vec<_>, _) =
            (self.settled.origin_ids().map(|origin| self.takes(filter, origin)).collect(), filter.time.clone());
        self.settled.calls.iter().filter(move |call| taken[call.origin.index()] && time.contains(&call.at))
    }

    /// The calls with tokens or searches that the filter takes, in order of time.
    pub fn calls(&self, filter: &Filter) -> Vec<&Call> {
        assert!(!self.is_summed(), "{ONLY_SUMS}");
        in_order(self.records(filter).filter(|call| call.has_usage()))
    }

    /// The calls, and also the records of nothing but credits, a reported cost or unsplit tokens, in order of time.
    pub fn records_in_order(&self, filter: &Filter) -> Vec<&Call> {
        in_order(self.records(filter))
    }

    /// Each name or id in the filter that no call has at any time. A zero for it would mislead.
    pub fn unmatched(&self, filter: &Filter) -> Vec<String> {
        let only = Filter::default;
        let models =
            filter.models.iter().map(|model| ("model", model, Filter { models: vec![model.clone()], ..only() }));
        let projects =
            filter.projects.iter().map(|name| ("project", name, Filter { projects: vec![name.clone()], ..only() }));
        let sessions =
            filter.sessions.iter().map(|id| ("session", id, Filter { sessions: vec![id.clone()], ..only() }));
        let machines =
            filter.machines.iter().map(|name| ("machine", name, Filter { machines: vec![name.clone()], ..only() }));
        let users = filter.users.iter().map(|name| ("user", name, Filter { users: vec![name.clone()], ..only() }));
        let is_unmatched = |alone: &Filter| !self.settled.origin_ids().any(|origin| self.takes(alone, origin));
        let unmatched = models
            .chain(projects)
            .chain(sessions)
            .chain(machines)
            .chain(users)
            .filter(|(_, _, alone)| is_unmatched(alone));
        unmatched.map(|(kind, value, _)| format!("no call has the {kind} `{value}`")).collect()
    }
}

impl Ownership {
    /// What was read before its folder was named as a further home has its projects under this machine.
    pub fn project_of<'a>(&'a self, machine: MachineId, cwd: &'a str) -> &'a str {
        let on = |machine: MachineId| self.projects.get(machine.index())?.get(cwd);
        on(machine).or_else(|| on(MachineId::THIS)).map_or(cwd, String::as_str)
    }
}

fn in_order<'a>(calls: impl Iterator<Item = &'a Call>) -> Vec<&'a Call> {
    let mut calls: Vec<_> = calls.map(|call| (call.at, call)).collect();
    calls.par_sort_unstable_by(|left, right| left.0.cmp(&right.0).then_with(|| left.1.key.cmp(&right.1.key)));
    calls.into_iter().map(|(_, call)| call).collect()
}

/// A record of nothing but an agent's own cost or credits has no list value to be unknown.
pub(crate) fn cost(pricer: &mut Pricer, origin: &Origin, call: &Call, prompt: u64) -> Cost {
    if !call.has_usage() {
        return Cost::Exact(Usd::ZERO);
    }
    match pricer.cost_at_tier_of(prompt, call.at, origin.priced(call.tokens()), call.web_searches()) {
        Cost::Exact(usd) if origin.doubt.is_some_and(Doubt::is_lower_bound) => Cost::AtLeast(usd),
        cost => cost,
    }
}
