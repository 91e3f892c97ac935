//! The tables that say what counts, and their rows.

use pawtrail_model::{
    AgentId, Call, Counts, Doubt, Extras, Grain, Key, Modifiers, Moment, Name, Origin, Reported, Usd,
};
use pawtrail_prices::Bucket;
use postgres::Row;
use postgres::binary_copy::BinaryCopyInWriter;
use postgres::types::Type;
use serde::Serialize;
use strum::VariantArray;

use crate::bulk::Table;
use crate::parcel::mark;

type Written = Result<(), postgres::Error>;

/// What calls are grouped and priced by, short of their session.
#[derive(Clone, Serialize)]
pub struct Class {
    pub machine: Name,
    pub agent: AgentId,
    /// Its `cwd` is the project's name.
    pub origin: Origin,
}

impl Class {
    pub(crate) const TABLE: Table = Table {
        name: "class",
        columns: &[
            ("id", Type::INT8),
            ("machine", Type::TEXT),
            ("agent", Type::TEXT),
            ("project", Type::TEXT),
            ("provider", Type::TEXT),
            ("model", Type::TEXT),
            ("speed", Type::TEXT),
            ("service_tier", Type::TEXT),
            ("region", Type::TEXT),
            ("is_coarse", Type::BOOL),
            ("doubt", Type::INT2),
        ],
    };

    pub(crate) fn of(machine: &str, agent: &AgentId, origin: &Origin) -> Self {
        let Origin { cwd, provider, model, modifiers, grain, doubt, .. } = origin.clone();
        let origin = Origin { cwd, provider, model, modifiers, grain, doubt, ..Origin::default() };
        Self { machine: machine.into(), agent: agent.clone(), origin }
    }

    pub(crate) fn write(&self, id: i64, writer: &mut BinaryCopyInWriter) -> Written {
        let Origin { cwd, provider, model, modifiers, grain, doubt, .. } = self.origin.borrowed();
        let Modifiers { speed, service_tier, region } = modifiers;
        let (machine, agent, is_coarse) = (self.machine.as_str(), self.agent.as_str(), grain == Grain::Sum);
        writer.write(&[
            &id,
            &machine,
            &agent,
            &cwd,
            &provider,
            &model,
            &speed,
            &service_tier,
            &region,
            &is_coarse,
            &doubt.map(|doubt| doubt as i16),
        ])
    }

    pub(crate) fn read(row: &Row) -> Self {
        let [cwd, provider, model, speed, service_tier, region] = [3, 4, 5, 6, 7, 8].map(|place| name(row, place));
        let grain = if row.get(9) { Grain::Sum } else { Grain::Request };
        let doubt = row.get::<_, Option<i16>>(10).and_then(|place| Doubt::VARIANTS.get(place as usize).copied());
        let modifiers = Modifiers { speed, service_tier, region };
        let origin = Origin { cwd, provider, model, modifiers, grain, doubt, ..Origin::default() };
        Self { machine: Name::new(row.get::<_, &str>(1)), agent: AgentId::new(row.get(2)), origin }
    }
}

fn name(row: &Row, place: usize) -> Option<Name> {
    row.get::<_, Option<&str>>(place).map(Name::new)
}

#[derive(Clone, Copy, Serialize)]
pub struct Thread<'a> {
    pub session: &'a str,
    pub subagent: Option<&'a str>,
}

impl Thread<'_> {
    pub(crate) const TABLE: Table =
        Table { name: "thread", columns: &[("id", Type::INT8), ("session", Type::TEXT), ("subagent", Type::TEXT)] };
}

/// A settled call, with the ids of its class and thread.
pub struct Counted<'a> {
    pub call: &'a Call,
    pub class: i64,
    pub thread: i64,
}

/// The columns that are added up, as [`call_in`] reads them. `reported_cost` follows them.
pub const COUNTS: [&str; 11] = [
    "input",
    "cache_read",
    "cache_write",
    "cache_write_1h",
    "output",
    "reasoning",
    "web_searches",
    "reported_tokens",
    "microcredits",
    "unsplit_tokens",
    "microyuan",
];

impl Counted<'_> {
    pub const TABLE: Table = Table {
        name: "call",
        columns: &[
            ("at", Type::INT8),
            ("class", Type::INT8),
            ("thread", Type::INT8),
            (COUNTS[0], Type::INT8),
            (COUNTS[1], Type::INT8),
            (COUNTS[2], Type::INT8),
            (COUNTS[3], Type::INT8),
            (COUNTS[4], Type::INT8),
            (COUNTS[5], Type::INT8),
            ("day", Type::INT4),
            ("shape", Type::INT2),
            ("key", Type::BYTEA),
            (COUNTS[6], Type::INT8),
            (COUNTS[7], Type::INT8),
            (COUNTS[8], Type::INT8),
            (COUNTS[9], Type::INT8),
            (COUNTS[10], Type::INT8),
            ("reported_cost", Type::NUMERIC),
        ],
    };

    pub fn mark(&self) -> u64 {
        let Self { call, class, thread } = self;
        mark((call.key, call.at, call.tokens(), call.extras(), class, thread))
    }

    pub fn write(&self, writer: &mut BinaryCopyInWriter) -> Written {
        let Self { call, class, thread } = self;
        let Counts { input, cache_read, cache_write, cache_write_1h, output, reasoning } = *call.tokens();
        let [input, cache_read, cache_write, cache_write_1h, output, reasoning] =
            [input, cache_read, cache_write, cache_write_1h, output, reasoning].map(|count| count as i64);
        let extra = |count: fn(&Extras) -> u64| call.extras().map(|extras| count(extras) as i64);
        writer.write(&[
            &call.at.millis(),
            class,
            thread,
            &input,
            &cache_read,
            &cache_write,
            &cache_write_1h,
            &output,
            &reasoning,
            &(call.at.day() as i32),
            &shape(call),
            &&call.key.bits().to_be_bytes()[..],
            &extra(|extras| extras.web_searches),
            &extra(|extras| extras.reported.tokens),
            &extra(|extras| extras.microcredits),
            &extra(|extras| extras.unsplit_tokens),
            &extra(|extras| extras.microyuan),
            &call.extras().map(|extras| extras.reported.cost.to_string()),
        ])
    }
}

/// Everything of which it matters whether a call has any, and not only how much.
fn shape(call: &Call) -> i16 {
    let reported = call.extras().map(|extras| extras.reported).unwrap_or_default();
    let buckets = Bucket::counts(call.tokens(), call.web_searches()).map(|(bucket, _)| 4 << bucket as i16);
    buckets.sum::<i16>() | (i16::from(reported.cost > Usd::ZERO) << 1) | i16::from(reported.tokens > 0)
}

/// What [`call_in`] reads of the table `call`.
pub fn call_columns() -> String {
    format!("key, at, {}, reported_cost::text", COUNTS.join(", "))
}

/// From a row that starts with a key or null, a time, the [`COUNTS`] and the reported cost as text.
pub fn call_in(row: &Row) -> Call {
    let key = row.get::<_, Option<&[u8]>>(0).and_then(|bytes| bytes.try_into().ok()).map_or(0, u128::from_be_bytes);
    let [
        input,
        cache_read,
        cache_write,
        cache_write_1h,
        output,
        reasoning,
        web_searches,
        tokens,
        microcredits,
        unsplit_tokens,
        microyuan,
    ] = std::array::from_fn(|place| row.get::<_, Option<i64>>(2 + place).unwrap_or(0) as u64);
    let cost = row.get::<_, Option<&str>>(2 + COUNTS.len()).and_then(|cost| cost.parse().ok()).unwrap_or_default();
    let counts = Counts { input, cache_read, cache_write, cache_write_1h, output, reasoning };
    Call::new(Key::from_bits(key), moment(row.get(1)), counts.into()).with_extras(Extras {
        web_searches,
        reported: Reported { cost, tokens },
        microcredits,
        unsplit_tokens,
        microyuan,
    })
}

pub const AFTER_CALL: usize = 3 + COUNTS.len();

pub fn moment(millis: i64) -> Moment {
    Moment::default().plus(millis)
}
