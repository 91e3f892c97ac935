//! A push. It compares with the server and not with a note of its own, so nothing can get out of step.

use std::collections::BTreeMap;

use foldhash::HashMap;
use itertools::Itertools;
use pawtrail_model::{AgentId, Batch, Key, Machine, MachineId, Name, Records, SourceName, Tombstones, settle};
use postgres::Transaction;
use postgres::types::Type;
use rayon::prelude::*;

use crate::bulk::{OWN, Table};
use crate::parcel::{self, digest, folded};
use crate::publish::publish;
use crate::{Changes, Server, Setup, TeamError};

const SOURCES: Table = Table {
    name: "source",
    columns: &[
        ("id", Type::INT8),
        ("generation", Type::INT8),
        ("digest", Type::INT8),
        ("agent", Type::TEXT),
        ("machine", Type::TEXT),
        ("lacks_counts", Type::BOOL),
    ],
};
const PARCELS: Table = Table { name: "parcel", columns: &[("source", Type::INT8), ("records", Type::BYTEA)] };

/// All that a ledger holds, [`scrubbed`](crate::scrubbed).
#[derive(Default)]
pub struct Offer {
    pub sources: Vec<Source>,
    pub tombstones: Tombstones,
}

pub struct Source {
    /// The same wherever the source is held: by the ledger that reads it, or by one that imported it.
    pub key: Key,
    pub agent: AgentId,
    pub machine: Name,
    pub generation: i64,
    /// Only the ledger that reads a source can rename its machine.
    pub is_imported: bool,
    /// It tells of calls whose counts the agent did not store.
    pub lacks_counts: bool,
    pub batch: Batch,
}

/// What a push sends.
#[derive(Default)]
pub struct Plan {
    pub member: String,
    pub sent: Vec<Sent>,
    /// All of the member's, if the server lacks any.
    pub tombstones: Option<Tombstones>,
    /// Every source as it is to be, with its records if they are at hand.
    sources: BTreeMap<i64, (Head, Option<Batch>)>,
}

pub struct Sent {
    pub id: i64,
    pub agent: AgentId,
    pub machine: Name,
    pub generation: i64,
    pub lacks_counts: bool,
    /// The records take the place of those that the server holds of this source.
    pub replaces: bool,
    pub records: Batch,
}

#[derive(Clone, PartialEq)]
struct Head {
    generation: i64,
    digest: i64,
    agent: AgentId,
    machine: Name,
    lacks_counts: bool,
}

impl Server {
    /// All or nothing.
    pub fn push(&mut self, offer: Offer) -> Result<(String, Changes), TeamError> {
        let mut transaction = self.begin(true)?;
        let member = member(&mut transaction)?;
        transaction.batch_execute(
            "INSERT INTO pawtrail.member VALUES (session_user, now()) ON CONFLICT (member) DO UPDATE SET pushed = now()",
        )?;
        let plan = Plan::against(&mut transaction, offer, member.clone())?;
        let changes = plan.carry_out(&mut transaction)?;
        transaction.commit()?;
        Ok((member, changes))
    }

    /// Only reads.
    pub fn plan(&mut self, offer: Offer) -> Result<Plan, TeamError> {
        let mut transaction = self.begin(false)?;
        let member = member(&mut transaction)?;
        Plan::against(&mut transaction, offer, member)
    }
}

fn member(transaction: &mut Transaction) -> Result<String, TeamError> {
    match Setup::of(transaction)? {
        Setup { role, may_push: true, .. } => Ok(role),
        Setup { role, .. } => Err(TeamError::NotAllowed { role, action: "push", option: "--member" }),
    }
}

impl Plan {
    /// For a server that holds nothing yet.
    pub fn first(offer: Offer) -> Self {
        Self::new(offer, Tombstones::default(), BTreeMap::new(), |_| Ok(HashMap::default()))
            .expect("nothing is fetched")
    }

    fn against(transaction: &mut Transaction, offer: Offer, member: String) -> Result<Self, TeamError> {
        let row = transaction.query_opt(&format!("SELECT tombstones FROM pawtrail.member WHERE {OWN}"), &[])?;
        let tombstones = row.as_ref().and_then(|row| row.get(0)).map(parcel::unpack).transpose()?.unwrap_or_default();
        let rows = transaction.query(&format!("SELECT {} FROM pawtrail.source WHERE {OWN}", SOURCES.names()), &[])?;
        let heads = rows.iter().map(|row| {
            let (agent, machine) = (AgentId::new(row.get(3)), Name::new(row.get::<_, &str>(4)));
            (row.get(0), Head { generation: row.get(1), digest: row.get(2), agent, machine, lacks_counts: row.get(5) })
        });
        Ok(Self { member, ..Self::new(offer, tombstones, heads.collect(), |ids| fetch(transaction, ids))? })
    }

    fn new(
        offer: Offer,
        mut tombstones: Tombstones,
        heads: BTreeMap<i64, Head>,
        fetch: impl FnOnce(&[i64]) -> Result<HashMap<i64, Batch>, TeamError>,
    ) -> Result<Self, TeamError> {
        let forgets = tombstones.absorb(&offer.tombstones);
        let without_forgotten = |mut batch: Batch| {
            tombstones.apply(&mut batch);
            folded(batch)
        };
        let offered = offer.sources.into_par_iter().filter_map(|source| {
            let Source { key, agent, machine, generation, is_imported, lacks_counts, batch } = source;
            let (id, batch) = (key.short() as i64, without_forgotten(batch));
            let told = heads.get(&id).filter(|_| is_imported).map(|held| (held.machine.clone(), held.lacks_counts));
            let (machine, lacks_counts) = told.unwrap_or((machine, lacks_counts));
            // A later generation is news even if it is empty.
            let is_news = heads
                .get(&id)
                .map_or(generation > 1 || lacks_counts || !batch.is_empty(), |held| generation >= held.generation);
            is_news
                .then(|| (id, (Head { generation, digest: digest(&batch), agent, machine, lacks_counts }, Some(batch))))
        });
        let mut sources: BTreeMap<_, _> = offered.collect();
        let is_unsure =
            |(id, held): &(&i64, &Head)| sources.get(*id).map_or(forgets, |(head, _)| head.digest != held.digest);
        let mut fetched = fetch(&heads.iter().filter(is_unsure).map(|(id, _)| *id).collect_vec())?;
        heads.iter().for_each(|(id, held)| _ = sources.entry(*id).or_insert_with(|| (held.clone(), None)));

        let mut sent = Vec::new();
        for (id, (head, batch)) in &mut sources {
            let (mut records, mut replaces) = (Batch::default(), false);
            match (heads.get(id), fetched.remove(id)) {
                (None, _) => records = batch.clone().unwrap_or_default(),
                (Some(_), None) => {}
                (Some(before), Some(held)) => {
                    // Within one generation records only grow, whichever copy of a ledger offers them.
                    let kept = if head.generation == before.generation { held.clone() } else { Batch::default() };
                    let wanted = without_forgotten(kept).reread_as(batch.take().unwrap_or_default());
                    (head.digest, records) = (digest(&wanted), parcel::beyond(&wanted, &held));
                    replaces = digest(&held.reread_as(records.clone())) != head.digest;
                    if replaces {
                        records = wanted.clone();
                    }
                    *batch = Some(wanted);
                }
            }
            if heads.get(id) != Some(head) || replaces {
                let Head { generation, agent, machine, lacks_counts, .. } = head.clone();
                sent.push(Sent { id: *id, agent, machine, generation, lacks_counts, replaces, records });
            }
        }
        Ok(Self { member: String::new(), sent, tombstones: forgets.then_some(tombstones), sources })
    }

    fn carry_out(self, transaction: &mut Transaction) -> Result<Changes, TeamError> {
        let Self { member, sent, tombstones, sources } = self;
        if let Some(tombstones) = tombstones {
            let statement = format!("UPDATE pawtrail.member SET tombstones = $1 WHERE {OWN}");
            transaction.execute(&statement, &[&parcel::pack(&tombstones)])?;
        }
        if sent.is_empty() {
            return Ok(Changes::default());
        }
        let elsewhere = sources.iter().filter(|(_, (_, batch))| batch.is_none()).map(|(id, _)| *id).collect_vec();
        let mut fetched = fetch(transaction, &elsewhere)?;

        SOURCES.delete(transaction, "id", &sent.iter().map(|sent| sent.id).collect_vec())?;
        SOURCES.insert(transaction, &sent, |writer, sent| {
            let Head { generation, digest, agent, machine, lacks_counts } = &sources[&sent.id].0;
            writer.write(&[&sent.id, generation, digest, &agent.as_str(), &machine.as_str(), lacks_counts])
        })?;
        PARCELS.delete(
            transaction,
            "source",
            &sent.iter().filter(|sent| sent.replaces).map(|sent| sent.id).collect_vec(),
        )?;
        let filled = sent.into_par_iter().filter(|sent| !sent.records.is_empty());
        let parcels: Vec<_> = filled.map(|sent| (sent.id, parcel::pack(&sent.records))).collect();
        PARCELS.insert(transaction, parcels, |writer, (id, bytes)| writer.write(&[&id, &bytes]))?;

        let names = sources.values().map(|(head, _)| head.machine.clone()).sorted().dedup().collect_vec();
        let mut records = Records::default();
        records
            .set_machines(names.iter().map(|name| Machine { name: name.clone(), ledger: None, home: None }).collect());
        for (id, (head, batch)) in sources {
            let machine = MachineId(names.partition_point(|name| *name < head.machine) as u32);
            let source = records.add_source_on(SourceName { agent: head.agent, path: String::new() }, machine);
            records.add(source, batch.or_else(|| fetched.remove(&id)).unwrap_or_default());
        }
        publish(transaction, &member, &settle(records))
    }
}

/// The records that the server holds of these sources.
fn fetch(transaction: &mut Transaction, ids: &[i64]) -> Result<HashMap<i64, Batch>, TeamError> {
    let mut parcels: HashMap<i64, Vec<_>> = ids.iter().map(|id| (*id, Vec::new())).collect();
    if !ids.is_empty() {
        let query = format!("SELECT source, records FROM pawtrail.parcel WHERE {OWN} AND source = ANY ($1)");
        for row in transaction.query(&query, &[&ids])? {
            parcels.entry(row.get(0)).or_default().push(row);
        }
    }
    let joined = |(id, rows): (i64, Vec<postgres::Row>)| {
        let batches: Vec<_> = rows.iter().map(|row| parcel::open(row.get(1))).try_collect()?;
        Ok((id, batches.into_iter().tree_reduce(Batch::reread_as).unwrap_or_default()))
    };
    parcels.into_par_iter().map(joined).collect()
}
