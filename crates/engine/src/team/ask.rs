//! A snapshot from the team's server, which holds no more than one question needs.

use foldhash::{HashMap, HashSet};
use itertools::Itertools;
use pawtrail_model::{AgentId, Moment, Name, OriginId};
use pawtrail_prices::Tariff;
use pawtrail_report::{Alike, Dimension, Filter, Sums, Unit};
use pawtrail_team::{Choice, Cuts, Reading, Server, TeamError, Thread};

use super::failure;
use super::rebuilt::{Listed, Rebuilt};
use crate::{Engine, EngineError, Snapshot, Warning, text};

const MOST_CALLS: u64 = 500_000;
const CALLS_IN_A_PAGE: i64 = 50_000;

/// The finest thing that will be asked of a snapshot.
#[derive(Clone, Copy)]
pub enum Detail<'a> {
    /// Reports by any of these.
    By(&'a [Dimension]),
    Overview,
    Calls,
}

impl Detail<'_> {
    fn has_any(self, dimensions: &[Dimension]) -> bool {
        matches!(self, Self::By(by) if dimensions.iter().any(|dimension| by.contains(dimension)))
    }
}

impl Engine {
    /// The ledger's, which can answer anything, or with `--team` the server's.
    pub fn snapshot(&self, detail: Detail) -> Result<Snapshot, EngineError> {
        if self.is_team() { self.ask_team(detail) } else { Ok(self.refresh(&())) }
    }

    /// It answers only for this engine's filter, or for one that is narrower by whole periods of `detail`.
    fn ask_team(&self, detail: Detail) -> Result<Snapshot, EngineError> {
        if detail.has_any(&[Dimension::Branch]) {
            return Err(EngineError::wrong_call(
                "the team's server has no branches: their names never leave a machine",
            ));
        }
        let snapshot = self.ask(|mut question| match detail {
            Detail::Calls => question.calls(&question.choice.clone(), MOST_CALLS),
            _ => question.sums(detail).map(Some),
        })?;
        snapshot.ok_or_else(|| {
            EngineError::WrongCall(format!(
                "this needs each call by itself, and the team has more than {} that match; narrow it with --user, \
                 --project or --session, or use `pawtrail export --team`",
                text::count(MOST_CALLS)
            ))
        })
    }

    /// Gives all of the team's calls that the filter takes, some at a time and in order of time.
    pub fn team_pages<E: From<EngineError>>(&self, mut each: impl FnMut(&Snapshot) -> Result<(), E>) -> Result<(), E> {
        self.ask(|mut question| {
            for page in question.reading.pages(&question.choice, CALLS_IN_A_PAGE)? {
                if let Some(Err(error)) = question.calls(&page, u32::MAX.into())?.as_ref().map(&mut each) {
                    return Ok(Err(error));
                }
            }
            Ok(Ok(()))
        })?
    }

    fn ask<T>(&self, answer: impl FnOnce(Question) -> Result<T, TeamError>) -> Result<T, EngineError> {
        if let Some(path) = self.filter.projects.iter().find(|project| project.contains(['/', '\\'])) {
            let cause = format!("the team's server knows projects by name only, and `{path}` is a path");
            return Err(EngineError::WrongCall(cause));
        }
        let address = self.server(None)?;
        Server::connect(&address)
            .and_then(|mut server| answer(Question::new(self, server.read()?)?))
            .map_err(|error| failure(&address, error))
    }
}

struct Question<'a> {
    engine: &'a Engine,
    reading: Reading<'a>,
    classes: Vec<Listed>,
    /// The classes that the filter takes.
    taken: Vec<OriginId>,
    /// The threads that the filter names, each with a class of its member.
    named: Vec<(OriginId, Name, Option<Name>)>,
    choice: Choice,
    warnings: Vec<String>,
}

impl<'a> Question<'a> {
    /// The filter is applied here, to classes and threads, so that the server needs no rule of its own.
    fn new(engine: &'a Engine, mut reading: Reading<'a>) -> Result<Self, TeamError> {
        let filter = &engine.filter;
        let mut classes = reading.classes()?;
        let all = classes.len();
        // An opt-in agent that a member pushed counts, unless the reader's config says no.
        let is_off = |agent: &AgentId| {
            let configured = engine.config.agents.get(agent.as_str()).and_then(|settings| settings.enabled);
            configured == Some(false) && !filter.agents.contains(agent)
        };
        classes.retain(|(_, _, class)| !is_off(&class.agent));
        let usage = Rebuilt::new(&classes, &engine.price_list()).usage;
        let of_classes = Filter { sessions: Vec::new(), ..filter.clone() };
        let mut taken = usage.settled.origin_ids().filter(|class| usage.takes(&of_classes, *class)).collect_vec();
        let member = |class: &OriginId| classes[class.index()].0.as_str();

        let (mut choice, mut named) = (reading.all_within(filter.time.clone())?, Vec::new());
        if !filter.sessions.is_empty() {
            let (examples, mut ids): (HashMap<_, _>, _) =
                (taken.iter().map(|it| (member(it), *it)).collect(), Vec::new());
            reading.threads(|member, id, Thread { session, subagent }| {
                if let Some(class) = examples.get(member).filter(|_| filter.takes_session(session, subagent)) {
                    named.push((*class, session.into(), subagent.map(Name::new)));
                    ids.push(id);
                }
            })?;
            let members: HashSet<_> = named.iter().map(|(class, ..)| member(class)).collect();
            taken.retain(|class| members.contains(member(class)));
            choice.threads = Some(ids);
        }
        if taken.len() < all {
            choice = narrowed(&choice, &classes, &taken);
        }

        let (role, shared) = (reading.setup.role.clone(), reading.shared(&choice)?);
        let own_only = (!reading.setup.sees_everyone)
            .then(|| format!("the role `{role}` is no viewer, so only its own calls count here"));
        let warnings = own_only.into_iter().chain(shared_note(&shared)).collect();
        Ok(Self { engine, reading, classes, taken, named, choice, warnings })
    }

    fn sums(&mut self, detail: Detail) -> Result<Snapshot, TeamError> {
        let mut rebuilt = Rebuilt::new(&self.classes, &self.engine.price_list());
        let periods = self.starts_of_periods(detail);
        let threads = self.choice.threads.is_some() || detail.has_any(&[Dimension::Session, Dimension::Subagent]);
        // A model that needs finer sums than most must not slow the others down.
        let is_band = |size: &u64| self.reading.setup.bands.contains(&(*size as i64));
        let needs = |tariff: &Tariff| (tariff.varies_by_hour(), tariff.thresholds().iter().all(is_band));
        let groups = self.taken.iter().copied().into_group_map_by(|class| needs(rebuilt.usage.tariff(*class)));

        let tells_owners = threads || detail.has_any(&[Dimension::User, Dimension::Machine]);
        let joined = if tells_owners { HashMap::default() } else { rebuilt.without_owners(&self.taken) };
        let mut cells = HashMap::<_, Sums>::default();
        for group in groups.values() {
            let choice =
                if groups.len() > 1 { narrowed(&self.choice, &self.classes, group) } else { self.choice.clone() };
            let tariffs =
                group.iter().map(|class| rebuilt.usage.tariff(*class)).unique_by(|it| std::ptr::from_ref(*it));
            let (tariffs, days) = (tariffs.collect_vec(), choice.days.iter().map(|day| i64::from(*day)).collect_vec());
            let changes = tariffs.iter().flat_map(|tariff| tariff.changes(&days));
            let cuts = Cuts {
                times: changes.chain(periods.iter().copied()).sorted().dedup().collect(),
                prompts: tariffs.iter().flat_map(|tariff| tariff.thresholds()).copied().sorted().dedup().collect(),
                threads,
            };
            self.reading.sums(&choice, &cuts, |sum| {
                let Some(class) = rebuilt.class_of(&sum).filter(|class| group.binary_search(class).is_ok()) else {
                    return;
                };
                let mut alike = Alike { call: sum.call, last: sum.last, calls: sum.calls, prompt: sum.prompt };
                alike.call.origin = rebuilt.origin(class, sum.thread);
                let period = periods.partition_point(|start| *start <= alike.call.at);
                let origin = joined.get(&class).copied().unwrap_or(alike.call.origin);
                *cells.entry((origin, period)).or_default() += rebuilt.usage.price(&alike);
            })?;
        }
        let cells = cells.into_iter().sorted_unstable_by_key(|(cell, _)| *cell);
        rebuilt.usage.set_sums(cells.map(|((origin, _), sums)| (origin, sums)));
        Ok(self.snapshot(rebuilt))
    }

    /// `None` if there are more than `most`.
    fn calls(&mut self, choice: &Choice, most: u64) -> Result<Option<Snapshot>, TeamError> {
        let mut rebuilt = Rebuilt::new(&self.classes, &self.engine.price_list());
        let outcome = self.reading.calls(choice, most, |sum| {
            let Some(class) = rebuilt.class_of(&sum) else { return };
            let mut call = sum.call;
            call.origin = rebuilt.origin(class, sum.thread);
            if let Some(team) = rebuilt.usage.ownership.team.as_mut().filter(|_| sum.is_shared) {
                team.shared.insert(call.key);
            }
            rebuilt.usage.settled.calls.push(call);
        })?;
        rebuilt.usage.settled.calls.sort_unstable_by_key(|call| (call.origin, call.at));
        Ok(outcome.is_continue().then(|| self.snapshot(rebuilt)))
    }

    /// In order. Only days with calls are looked at, so a stray date far away costs nothing.
    fn starts_of_periods(&self, detail: Detail) -> Vec<Moment> {
        let calendar = &self.engine.calendar;
        let unit = match detail {
            Detail::Overview => return self.engine.overview_periods().sorted().dedup().collect(),
            Detail::By(by) => {
                match by.iter().filter_map(|dimension| dimension.unit()).sorted().dedup().collect_vec()[..] {
                    [] => return Vec::new(),
                    [only] => only,
                    [finest, ..] => finest.min(Unit::Day),
                }
            }
            Detail::Calls => return Vec::new(),
        };
        let on = |day: &i32| {
            let start = Moment::default().plus(i64::from(*day) * Moment::DAY);
            let next = move |period: &std::ops::Range<Moment>| {
                (period.end < start.plus(Moment::DAY)).then(|| calendar.period(unit, period.end))
            };
            std::iter::successors(Some(calendar.period(unit, start)), next)
                .flat_map(|period| [period.start, period.end])
        };
        self.choice.days.iter().flat_map(on).sorted().dedup().collect()
    }

    fn snapshot(&self, mut rebuilt: Rebuilt) -> Snapshot {
        // A session with no call in these days is known all the same.
        for (class, session, subagent) in &self.named {
            rebuilt.origin(*class, Some(Thread { session, subagent: subagent.as_deref() }));
        }
        let warnings = self.warnings.iter().map(|text| Warning { agent: None, text: text.clone() }).collect();
        Snapshot {
            usage: rebuilt.usage,
            prices: self.engine.price_list(),
            roots: Vec::new(),
            files_read: 0,
            is_saved: true,
            sources: Vec::new(),
            warnings,
            out_of_reach: Vec::new(),
            watch: self.engine.watch(),
        }
    }
}

fn narrowed(choice: &Choice, classes: &[Listed], taken: &[OriginId]) -> Choice {
    let taken = taken.iter().map(|class| &classes[class.index()]);
    let (members, ids) = (taken.clone().map(|(member, ..)| member).dedup(), taken.map(|(_, id, _)| *id));
    Choice { members: Some(members.cloned().collect()), classes: Some(ids.collect()), ..choice.clone() }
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
