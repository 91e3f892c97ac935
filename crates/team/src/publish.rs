//! Brings a member's rows in line with what `settle` says, and touches only those that differ.

use foldhash::{HashMap, HashSet};
use itertools::Itertools;
use pawtrail_model::{Grain, Key, Settled};
use postgres::Transaction;
use postgres::fallible_iterator::FallibleIterator;
use postgres::types::Type;
use rayon::prelude::*;

use crate::bulk::{OWN, Table};
use crate::parcel::mark;
use crate::rows::{AFTER_CALL, Counted, call_columns, call_in};
use crate::{Class, TeamError, Thread};

const DAYS: Table = Table { name: "day", columns: &[("day", Type::INT4), ("digest", Type::INT8)] };

/// In the calls that count for a member.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Changes {
    /// Requests with tokens, as a report counts its calls.
    pub new: u64,
    /// Sums, and records with no tokens.
    pub new_others: u64,
    pub corrected: u64,
    pub removed: u64,
}

pub fn publish(transaction: &mut Transaction, member: &str, settled: &Settled) -> Result<Changes, TeamError> {
    let (mut classes, mut threads) = (HashMap::default(), HashMap::default());
    let mut calls = Vec::with_capacity(settled.calls.len());
    for run in settled.calls.chunk_by(|left, right| left.origin == right.origin) {
        let (id, origin) = (run[0].origin, settled.origin(run[0].origin));
        let class = Class::of(settled.machine(id).unwrap_or_default(), settled.agent(id), origin);
        let thread = Thread { session: &origin.session, subagent: origin.subagent.as_deref() };
        let (class_id, thread_id) = (mark((member, &class)) as i64, mark((member, thread)) as i64);
        classes.insert(class_id, class);
        threads.insert(thread_id, thread);
        calls.extend(run.iter().map(|call| Counted { call, class: class_id, thread: thread_id }));
    }
    keep_only(transaction, &Class::TABLE, &mut classes)?;
    Class::TABLE.insert(transaction, classes, |writer, (id, class)| class.write(id, writer))?;
    keep_only(transaction, &Thread::TABLE, &mut threads)?;
    Thread::TABLE
        .insert(transaction, threads, |writer, (id, thread)| writer.write(&[&id, &thread.session, &thread.subagent]))?;

    let days = replace_digests(transaction, &calls)?;
    let mut held = marks_on(transaction, &days)?;
    let (mut stale, is_changed): (Vec<Key>, HashSet<_>) = (Vec::new(), days.iter().copied().collect());
    let mut changes = Changes::default();
    calls.retain(|counted| {
        is_changed.contains(&day(counted)) && {
            let before = held.remove(&counted.call.key);
            let differs = before != Some(counted.mark());
            stale.extend(before.filter(|_| differs).map(|_| counted.call.key));
            let is_call =
                settled.origin(counted.call.origin).grain == Grain::Request && !counted.call.tokens().is_zero();
            *if is_call { &mut changes.new } else { &mut changes.new_others } += u64::from(before.is_none());
            differs
        }
    });
    (changes.corrected, changes.removed) = (stale.len() as u64, held.len() as u64);
    let stale = stale.into_iter().chain(held.into_keys()).map(|key| key.bits().to_be_bytes().to_vec()).collect_vec();
    Counted::TABLE.delete(transaction, "key", &stale)?;
    // A day's calls then lie together, and its keys go into the index in order.
    calls.par_sort_unstable_by_key(|counted| (day(counted), counted.call.key));
    Counted::TABLE.insert(transaction, calls, |writer, counted| counted.write(writer))?;
    transaction.execute("SELECT pawtrail.sum_again($1, $2)", &[&member, &days])?;
    Ok(changes)
}

fn day(counted: &Counted) -> i32 {
    counted.call.at.day() as i32
}

/// Deletes the rows that are not `wanted`, and leaves in `wanted` those that are missing.
fn keep_only<T>(transaction: &mut Transaction, table: &Table, wanted: &mut HashMap<i64, T>) -> Result<(), TeamError> {
    let held = transaction.query(&format!("SELECT id FROM pawtrail.{} WHERE {OWN}", table.name), &[])?;
    let unused = held.iter().map(|row| row.get(0)).filter(|id: &i64| wanted.remove(id).is_none()).collect_vec();
    table.delete(transaction, "id", &unused)
}

/// Returns the days whose calls differ.
fn replace_digests(transaction: &mut Transaction, calls: &[Counted]) -> Result<Vec<i32>, TeamError> {
    let mut wanted = HashMap::<i32, i64>::default();
    for counted in calls {
        let digest = wanted.entry(day(counted)).or_default();
        *digest = digest.wrapping_add(counted.mark() as i64);
    }
    let mut outdated = Vec::new();
    for row in transaction.query(&format!("SELECT day, digest FROM pawtrail.day WHERE {OWN}"), &[])? {
        match row.get::<_, i32>(0) {
            day if wanted.get(&day) == Some(&row.get(1)) => _ = wanted.remove(&day),
            day => outdated.push(day),
        }
    }
    DAYS.delete(transaction, "day", &outdated)?;
    DAYS.insert(transaction, &wanted, |writer, (day, digest)| writer.write(&[day, digest]))?;
    Ok(outdated.into_iter().chain(wanted.into_keys()).unique().collect())
}

fn marks_on(transaction: &mut Transaction, days: &[i32]) -> Result<HashMap<Key, u64>, TeamError> {
    let query = format!("SELECT {}, class, thread FROM pawtrail.call WHERE {OWN} AND day = ANY ($1)", call_columns());
    let marks = transaction.query_raw(&query, [days])?.map(|row| {
        let call = &call_in(&row);
        Ok((call.key, Counted { call, class: row.get(AFTER_CALL), thread: row.get(AFTER_CALL + 1) }.mark()))
    });
    Ok(marks.collect()?)
}
