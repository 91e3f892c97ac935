//! Turns the server's rows back into a [`Usage`].

use foldhash::HashMap;
use pawtrail_model::{Batch, Machine, MachineId, Name, OriginId, Records, SourceName, settle};
use pawtrail_prices::PriceList;
use pawtrail_report::{Ownership, Team, Usage};
use pawtrail_team::{Class, Sum, Thread};

/// A class with its member and id.
pub type Listed = (String, i64, Class);

pub struct Rebuilt<'a> {
    /// Its first origins are the classes, in their order.
    pub usage: Usage,
    classes: HashMap<&'a str, HashMap<i64, OriginId>>,
    threads: HashMap<(OriginId, Name, Option<Name>), OriginId>,
}

impl<'a> Rebuilt<'a> {
    pub fn new(listed: &'a [Listed], prices: &PriceList) -> Self {
        let (mut records, mut team, mut machines) = (Records::default(), Team::default(), Vec::new());
        let (mut places, mut classes) = (HashMap::default(), HashMap::<_, HashMap<_, _>>::default());
        for (place, (member, id, Class { machine, agent, origin })) in listed.iter().enumerate() {
            let machine_id = *places.entry((member, machine)).or_insert_with(|| {
                machines.push(Machine { name: machine.clone(), ..Machine::default() });
                team.members.push(member.clone());
                MachineId(machines.len() as u32 - 1)
            });
            let name = SourceName { agent: agent.clone(), path: format!("(pushed by {member} from {machine})") };
            let source = records.add_source_on(name, machine_id);
            records.add(source, Batch { origins: vec![origin.clone()], ..Batch::default() });
            classes.entry(member.as_str()).or_default().insert(*id, OriginId(place as u32));
        }
        records.set_machines(machines);
        let usage = Usage::new(settle(records), Ownership { team: Some(team), ..Ownership::default() }, prices);
        Self { usage, classes, threads: HashMap::default() }
    }

    pub fn class_of(&self, sum: &Sum) -> Option<OriginId> {
        self.classes.get(sum.member)?.get(&sum.class).copied()
    }

    /// For each of these classes, one of them that differs from it at most in its member and machine.
    pub fn without_owners(&self, classes: &[OriginId]) -> HashMap<OriginId, OriginId> {
        let (settled, mut first) = (&self.usage.settled, HashMap::default());
        let joined = |&class| (class, *first.entry((settled.agent(class), settled.origin(class))).or_insert(class));
        classes.iter().map(joined).collect()
    }

    pub fn origin(&mut self, class: OriginId, thread: Option<Thread>) -> OriginId {
        let Some(Thread { session, subagent }) = thread else { return class };
        *self.threads.entry((class, session.into(), subagent.map(Name::new))).or_insert_with_key(
            |(_, session, subagent)| self.usage.add_thread(class, session.clone(), subagent.clone()),
        )
    }
}
