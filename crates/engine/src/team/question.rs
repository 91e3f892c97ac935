//! One filter, put to the server as of one moment.

use std::ops::Range;

use foldhash::{HashMap, HashSet};
use itertools::Itertools;
use pawtrail_model::{AgentId, Moment, Name, OriginId};
use pawtrail_report::{Alike, Dimension, Filter, Sums};
use pawtrail_team::{Choice, Cuts, Reading, Taken, TeamError, Thread, opaque, without_place};

use super::Detail;
use super::detail::Stretch;
use super::rebuilt::{Listed, Rebuilt};
use super::typed::Typed;
use crate::uncounted::Uncounted;
use crate::{Engine, Snapshot, text};

pub struct Question<'a> {
    engine: &'a Engine,
    reading: Reading<'a>,
    classes: Vec<Listed>,
    /// The threads that the filter names, each with a class of its member.
    named: Vec<(u32, Name, Option<Name>)>,
    sessions: Typed,
    /// Over all times. A class's slot is its place in `classes`.
    choice: Choice,
    uncounted: Vec<Uncounted>,
    warnings: Vec<String>,
}

impl<'a> Question<'a> {
    /// The filter is applied here, to classes and threads, so that the server needs no rule of its own.
    pub fn new(engine: &'a Engine, mut reading: Reading<'a>) -> Result<Self, TeamError> {
        let (filter, mut classes) = (&engine.filter, reading.classes()?);
        // An opt-in agent that a member pushed counts, unless the reader's config says no.
        let is_off = |agent: &AgentId| {
            let configured = engine.config.agents.get(agent.as_str()).and_then(|settings| settings.enabled);
            configured == Some(false) && !filter.agents.contains(agent)
        };
        classes.retain(|(_, _, class)| !is_off(&class.agent));
        let uncounted = reading.uncounted()?.into_iter().filter(|(.., agent)| !is_off(agent));
        let uncounted =
            uncounted.map(|(member, machine, agent)| engine.uncounted(agent, machine, Some(member))).collect();
        let own_models = engine.config.prices.keys().chain(engine.config.aliases.keys());
        let models = Typed::of(filter.models.iter().chain(own_models), without_place);
        for model in classes.iter_mut().filter_map(|(_, _, class)| class.origin.model.as_mut()) {
            *model = models.restored(model).into();
        }
        let usage = Rebuilt::new(&classes, &engine.price_list()).usage;
        let of_classes = Filter { sessions: Vec::new(), ..filter.clone() };
        let all = (0..).zip(&classes).map(|(slot, (member, id, _))| Taken { member: member.clone(), class: *id, slot });
        let mut taken = all.filter(|class| usage.takes(&of_classes, OriginId(class.slot))).collect_vec();

        let sessions = Typed::of(&filter.sessions, opaque);
        let (mut named, mut threads) = (Vec::new(), None);
        if !filter.sessions.is_empty() {
            let examples: HashMap<_, _> = taken.iter().map(|class| (class.member.as_str(), class.slot)).collect();
            let ids = threads.insert(Vec::new());
            reading.threads(|member, id, thread| {
                let Thread { session, subagent } = sessions.restored_in(thread);
                if let Some(slot) = examples.get(member).filter(|_| filter.takes_session(session, subagent)) {
                    named.push((*slot, session.into(), subagent.map(Name::new)));
                    ids.push(id);
                }
            })?;
            let members: HashSet<_> = named.iter().map(|(slot, ..)| &classes[*slot as usize].0).collect();
            taken.retain(|class| members.contains(&class.member));
        }
        let choice = Choice { time: Moment::ALWAYS, days: reading.days()?, classes: taken, threads };

        let (shared, setup) = (reading.shared(&choice.within(filter.time.clone()))?, &reading.setup);
        let own_only = format!("the role `{}` is no viewer, so only its own calls count here", setup.role);
        let warnings = (!setup.sees_everyone).then_some(own_only).into_iter().chain(shared_note(&shared)).collect();
        Ok(Self { engine, reading, classes, named, sessions, choice, uncounted, warnings })
    }

    pub fn sums(&mut self, detail: Detail) -> Result<Snapshot, TeamError> {
        let mut rebuilt = Rebuilt::new(&self.classes, &self.engine.price_list());
        let edges = detail.edges(self.engine, &self.choice.days);
        let threads = self.choice.threads.is_some() || detail.has_any(&[Dimension::Session, Dimension::Subagent]);
        let mut cells = HashMap::<_, Sums>::default();
        for Stretch { time, tells_owners } in detail.stretches(self.engine.filter.time.clone()) {
            let mut choice = self.choice.within(time);
            if !tells_owners {
                rebuilt.join_owners(&mut choice.classes);
            }
            for (choice, cuts) in self.by_needs(&rebuilt, choice) {
                let times = cuts.times.into_iter().chain(edges.iter().copied()).sorted().dedup().collect();
                self.reading.sums(&choice, &Cuts { times, threads, ..cuts }, |sum| {
                    let mut alike = Alike { call: sum.call, last: sum.last, calls: sum.calls, prompt: sum.prompt };
                    alike.call.origin =
                        rebuilt.origin(sum.slot, sum.thread.map(|thread| self.sessions.restored_in(thread)));
                    let period = edges.partition_point(|edge| *edge <= alike.call.at);
                    *cells.entry((alike.call.origin, period)).or_default() += rebuilt.usage.price(&alike);
                })?;
            }
        }
        let cells = cells.into_iter().sorted_unstable_by_key(|(cell, _)| *cell);
        rebuilt.usage.set_sums(cells.map(|((origin, _), sums)| (origin, sums)));
        Ok(self.snapshot(rebuilt))
    }

    /// Splits the choice by where its rates change, since a model that needs fine sums must not slow the others down.
    fn by_needs(&self, rebuilt: &Rebuilt, mut choice: Choice) -> Vec<(Choice, Cuts)> {
        let days = choice.days.iter().map(|day| i64::from(*day)).collect_vec();
        let by_tariff = std::mem::take(&mut choice.classes)
            .into_iter()
            .into_group_map_by(|class| std::ptr::from_ref(rebuilt.usage.tariff(OriginId(class.slot))));
        let mut groups = HashMap::<_, (Choice, Cuts)>::default();
        for classes in by_tariff.into_values() {
            let tariff = rebuilt.usage.tariff(OriginId(classes[0].slot));
            let is_inside = |at: &Moment| choice.time.start < *at && *at < choice.time.end;
            let (times, prompts) =
                (tariff.changes(&days).into_iter().filter(is_inside).collect_vec(), tariff.thresholds());
            let needs = (times.is_empty(), tariff.varies_by_hour(), self.reading.has_bands(prompts));
            let (choice, cuts) = groups.entry(needs).or_insert_with(|| (choice.clone(), Cuts::default()));
            choice.classes.extend(classes);
            cuts.times.extend(times);
            cuts.prompts = cuts.prompts.iter().merge(prompts).copied().dedup().collect();
        }
        groups.into_values().collect()
    }

    /// The filter's time, in parts of about so many calls.
    pub fn pages(&mut self, calls: i64) -> Result<Vec<Range<Moment>>, TeamError> {
        self.reading.pages(&self.choice.within(self.engine.filter.time.clone()), calls)
    }

    /// Those in the filter's time, from the stored sums where they can tell.
    pub fn count(&mut self) -> Result<u64, TeamError> {
        let (mut choice, mut calls) = (self.choice.within(self.engine.filter.time.clone()), 0u64);
        choice.classes.iter_mut().for_each(|class| class.slot = 0);
        self.reading.sums(&choice, &Cuts::default(), |sum| calls = calls.saturating_add(sum.calls))?;
        Ok(calls)
    }

    pub fn calls(&mut self, time: Range<Moment>) -> Result<Snapshot, TeamError> {
        let mut rebuilt = Rebuilt::new(&self.classes, &self.engine.price_list());
        self.reading.calls(&self.choice.within(time), |sum| {
            let mut call = sum.call;
            call.origin = rebuilt.origin(sum.slot, sum.thread.map(|thread| self.sessions.restored_in(thread)));
            if let Some(team) = rebuilt.usage.ownership.team.as_mut().filter(|_| sum.is_shared) {
                team.shared.insert(call.key);
            }
            rebuilt.usage.settled.calls.push(call);
        })?;
        rebuilt.usage.settled.calls.sort_unstable_by_key(|call| (call.origin, call.at));
        Ok(self.snapshot(rebuilt))
    }

    fn snapshot(&self, mut rebuilt: Rebuilt) -> Snapshot {
        // A session with no call in these days is known all the same.
        for (slot, session, subagent) in &self.named {
            rebuilt.origin(*slot, Some(Thread { session, subagent: subagent.as_deref() }));
        }
        Snapshot { uncounted: self.uncounted.clone(), ..rebuilt.into_snapshot(self.engine, &self.warnings) }
    }
}

fn shared_note(counts: &[(String, u64)]) -> Option<String> {
    const MOST_NAMED: usize = 5;
    let calls = text::counted(counts.iter().map(|(_, count)| *count).reduce(u64::saturating_add)?, "call");
    let named = counts.iter().take(MOST_NAMED).map(|(member, count)| format!("{member} {}", text::count(*count)));
    let whose = named.chain((counts.len() > MOST_NAMED).then(|| "…".into())).join(", ");
    Some(format!(
        "another member also holds {calls} in this answer ({whose}); such a call counts for each who holds it"
    ))
}
