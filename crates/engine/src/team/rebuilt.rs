//! Turns the server's rows back into a [`Usage`].

use foldhash::HashMap;
use pawtrail_model::{Batch, Machine, MachineId, Name, OriginId, Records, SourceName, settle};
use pawtrail_prices::PriceList;
use pawtrail_report::{Ownership, Team, Usage};
use pawtrail_team::{Class, Taken, Thread};

use crate::{Engine, Snapshot, Warning};

/// A class with its member and id.
pub type Listed = (String, i64, Class);

pub struct Rebuilt {
    /// Its first origins are the classes, in their order.
    pub usage: Usage,
    threads: HashMap<(u32, Name, Option<Name>), OriginId>,
}

impl Rebuilt {
    pub fn new(classes: &[Listed], prices: &PriceList) -> Self {
        let (mut records, mut team) = (Records::default(), Team::default());
        let (mut machines, mut places) = (Vec::new(), HashMap::default());
        for (member, _, Class { machine, agent, origin }) in classes {
            let machine_id = *places.entry((member, machine)).or_insert_with(|| {
                machines.push(Machine { name: machine.clone(), ..Machine::default() });
                team.members.push(member.clone());
                MachineId(machines.len() as u32 - 1)
            });
            let name = SourceName { agent: agent.clone(), path: format!("(pushed by {member} from {machine})") };
            let source = records.add_source_on(name, machine_id);
            records.add(source, Batch { origins: vec![origin.clone()], ..Batch::default() });
        }
        records.set_machines(machines);
        let usage = Usage::new(settle(records), Ownership { team: Some(team), ..Ownership::default() }, prices);
        Self { usage, threads: HashMap::default() }
    }

    /// Puts classes that differ only in their member and machine into one slot.
    pub fn join_owners(&self, classes: &mut [Taken]) {
        let (settled, mut first) = (&self.usage.settled, HashMap::default());
        for Taken { slot, .. } in classes {
            *slot = *first.entry((settled.agent(OriginId(*slot)), settled.origin(OriginId(*slot)))).or_insert(*slot);
        }
    }

    pub fn origin(&mut self, slot: u32, thread: Option<Thread>) -> OriginId {
        let Some(Thread { session, subagent }) = thread else { return OriginId(slot) };
        let add = |(_, session, subagent): &(_, Name, Option<Name>)| {
            self.usage.add_thread(OriginId(slot), session.clone(), subagent.clone())
        };
        *self.threads.entry((slot, session.into(), subagent.map(Name::new))).or_insert_with_key(add)
    }

    pub fn into_snapshot(self, engine: &Engine, warnings: &[String]) -> Snapshot {
        Snapshot {
            usage: self.usage,
            prices: engine.price_list(),
            roots: Vec::new(),
            files_read: 0,
            is_saved: true,
            has_met_damage: false,
            sources: Vec::new(),
            uncounted: Vec::new(),
            warnings: warnings.iter().map(|text| Warning { agent: None, text: text.clone() }).collect(),
            gaps: Vec::new(),
            out_of_reach: Vec::new(),
            watch: engine.watch(),
        }
    }
}
