//! `team push --dry-run`. JSON is made from the very values that a push would pack, so it can leave nothing out.

use anyhow::Result;
use itertools::Itertools;
use pawtrail_engine::model::{Key, Moment, OriginId, Tokens, Tombstones};
use pawtrail_engine::server::{Address, Plan, Sent};
use serde::{Serialize, Serializer};
use serde_json::{Value, json};

use crate::commands::Context;
use crate::output::{Cell, Column, DIM, Format, Table, text};

#[derive(Serialize)]
struct Json<'a> {
    server: Option<String>,
    #[serde(serialize_with = "one_by_one")]
    sources: &'a [Sent],
    forgotten: Option<Value>,
}

fn one_by_one<S: Serializer>(sent: &[Sent], serializer: S) -> Result<S::Ok, S::Error> {
    let readable = |mut record: Value, (name, key): (&str, Key), at: Moment| {
        (record[name], record["at"]) = (key.to_string().into(), at.to_string().into());
        record
    };
    serializer.collect_seq(sent.iter().map(|Sent { id, agent, machine, generation, lacks_counts, replaces, records }| {
        let calls = records.calls.iter().map(|call| readable(json!(call), ("key", call.key), call.at));
        let totals = records.totals.iter().map(|total| readable(json!(total), ("series", total.series), total.at));
        json!({
            "id": format!("{id:016x}"), "agent": agent, "machine": machine, "generation": generation, "replaces": replaces,
            "lacksCounts": lacks_counts,
            "origins": records.origins, "calls": calls.collect_vec(), "totals": totals.collect_vec(), "claims": records.claims,
        })
    }))
}

fn forgotten(tombstones: &Tombstones) -> Value {
    let calls = tombstones.calls().map(|key| key.to_string());
    let scopes = tombstones.scopes().map(|(scope, rank)| json!({ "scope": scope, "rank": rank }));
    let gaps = tombstones.gaps().map(|(series, gap)| {
        json!({ "series": series.to_string(), "from": gap.start.to_string(), "before": gap.end.to_string() })
    });
    json!({ "calls": calls.collect_vec(), "scopes": scopes.collect_vec(), "gaps": gaps.collect_vec() })
}

pub fn show(context: &mut Context, plan: &Plan, address: Option<&Address>) -> Result<()> {
    let server = address.map(ToString::to_string);
    if context.out.format == Format::Json {
        let forgotten = plan.tombstones.as_ref().map(forgotten);
        return Ok(context.out.json(&Json { server, sources: &plan.sent, forgotten })?);
    }
    let count = |of: fn(&Sent) -> usize| plan.sent.iter().map(of).sum::<usize>() as u64;
    let (calls, totals) = (count(|sent| sent.records.calls.len()), count(|sent| sent.records.totals.len()));
    if calls + totals > 0 || context.out.format != Format::Table {
        context.out.table(table(context, plan))?;
    }
    let (calls, totals) = (text::counted(calls, "record"), text::counted(totals, "running total"));
    let mut notes =
        vec![format!("{calls} and {totals} would go to {}.", server.as_deref().unwrap_or("an empty server"))];
    if let replaced @ 1.. = count(|sent| sent.replaces.into()) {
        notes.push(format!("What it holds of {} would be replaced.", text::counted(replaced, "source")));
    }
    notes.extend(plan.tombstones.iter().map(|_| "The keys of the calls that you forgot would go too.".into()));
    notes.push("Nothing was sent. --json shows every field.".into());
    Ok(context.out.note(DIM, &notes.join(" "))?)
}

fn table(context: &Context, plan: &Plan) -> Table {
    let mut table = Table::new([
        Column::label("Time", "at"),
        Column::label("Kind", "kind").dispensable(9),
        Column::name("Machine", "machine"),
        Column::name("Agent", "agent"),
        Column::name("Project", "project"),
        Column::name("Session", "session"),
        Column::name("Subagent", "subagent").dispensable(10),
        Column::name("Provider", "provider").dispensable(10),
        Column::name("Model", "model"),
        Column::number("Tokens", "totalTokens"),
    ]);
    for Sent { agent, machine, records, .. } in &plan.sent {
        let mut add = |kind: &str, at: Moment, origin: OriginId, tokens: Tokens| {
            let origin = records.origins[origin.index()].borrowed();
            let or_blank = |text: Option<&str>| text.map_or(Cell::Blank, Cell::text);
            table.row([
                context.time_cell(at, "%Y-%m-%d %H:%M"),
                Cell::text(kind),
                Cell::text(machine),
                Cell::text(agent),
                or_blank(origin.cwd),
                Cell::text(origin.session),
                or_blank(origin.subagent),
                or_blank(origin.provider),
                or_blank(origin.model),
                Cell::Count(tokens.total()),
            ]);
        };
        records.calls.iter().for_each(|call| add("call", call.at, call.origin, call.tokens()));
        for total in &records.totals {
            total.parts.iter().for_each(|part| add("total", total.at, part.origin, part.tokens));
        }
    }
    table
}
