//! Questions to the server. It adds up only calls that the reader says are charged alike, and every answer is streamed.

use std::ops::Range;

use itertools::Itertools;
use pawtrail_model::{AgentId, Call, Moment, Name};
use postgres::fallible_iterator::FallibleIterator;
use postgres::types::ToSql;
use postgres::{Row, RowIter, Transaction};

use crate::levels::{CALLS_AS_SUMS, QUARTER, coarsest};
use crate::rows::{AFTER_CALL, COUNTS, call_columns, call_in, moment};
use crate::{Class, Server, Setup, TeamError, Thread};

/// The server as of one moment.
pub struct Reading<'a> {
    transaction: Transaction<'a>,
    pub setup: Setup,
}

/// Which calls to answer for.
#[derive(Clone)]
pub struct Choice {
    pub time: Range<Moment>,
    /// The days within `time` that have calls, in order.
    pub days: Vec<i32>,
    pub classes: Vec<Taken>,
    /// `None` takes all.
    pub threads: Option<Vec<i64>>,
}

#[derive(Clone)]
pub struct Taken {
    pub member: String,
    pub class: i64,
    /// The reader's own number. Classes that share one are added up together.
    pub slot: u32,
}

/// What no sum may reach across.
#[derive(Default)]
pub struct Cuts {
    /// In order.
    pub times: Vec<Moment>,
    /// In order. A prompt is on the far side of one if it is larger.
    pub prompts: Vec<u64>,
    pub threads: bool,
}

pub struct Sum<'a> {
    pub slot: u32,
    pub thread: Option<Thread<'a>>,
    /// With the counts of all, and the time of the first.
    pub call: Call,
    pub last: Moment,
    pub calls: u64,
    /// The largest.
    pub prompt: u64,
    /// Said only of a single call: another member holds it too.
    pub is_shared: bool,
}

impl<'a> Sum<'a> {
    fn of(row: &'a Row) -> Self {
        let [slot, last, calls, prompt, is_shared, _member, _thread, session, subagent] =
            std::array::from_fn(|n| AFTER_CALL + n);
        Self {
            slot: row.get::<_, i32>(slot) as u32,
            thread: row.get::<_, Option<_>>(session).map(|session| Thread { session, subagent: row.get(subagent) }),
            call: call_in(row),
            last: moment(row.get(last)),
            calls: row.get::<_, i64>(calls) as u64,
            prompt: row.get::<_, i64>(prompt) as u64,
            is_shared: row.get(is_shared),
        }
    }
}

impl Server {
    pub fn read(&mut self) -> Result<Reading<'_>, TeamError> {
        let mut transaction = self.begin(false)?;
        // The planner cannot know how many rows a list of classes picks, and a wrong guess would scan once for each,
        // or sort every call on disk.
        transaction.batch_execute(
            "SET LOCAL enable_nestloop = off; SET LOCAL enable_mergejoin = off; SET LOCAL enable_sort = off",
        )?;
        match Setup::of(&mut transaction)? {
            setup if setup.may_read => Ok(Reading { transaction, setup }),
            Setup { role, .. } => Err(TeamError::NotAllowed { role, action: "read", option: "--viewer" }),
        }
    }
}

impl Reading<'_> {
    /// With their members and ids.
    pub fn classes(&mut self) -> Result<Vec<(String, i64, Class)>, TeamError> {
        let query = format!("SELECT {}, member FROM pawtrail.class ORDER BY member, id", Class::TABLE.names());
        Ok(self.all(&query)?.map(|row| Ok((row.get(row.len() - 1), row.get(0), Class::read(&row)))).collect()?)
    }

    /// Each member, machine and agent with calls whose counts the agent did not store.
    pub fn uncounted(&mut self) -> Result<Vec<(String, Name, AgentId)>, TeamError> {
        let rows = self.all("SELECT DISTINCT member, machine, agent FROM pawtrail.source WHERE lacks_counts")?;
        Ok(rows.map(|row| Ok((row.get(0), Name::new(row.get::<_, &str>(1)), AgentId::new(row.get(2))))).collect()?)
    }

    /// Gives each thread with its member and id.
    pub fn threads(&mut self, mut each: impl FnMut(&str, i64, Thread)) -> Result<(), TeamError> {
        let mut rows = self.all("SELECT member, id, session, subagent FROM pawtrail.thread")?;
        while let Some(row) = rows.next()? {
            each(row.get(0), row.get(1), Thread { session: row.get(2), subagent: row.get(3) });
        }
        Ok(())
    }

    /// Those with calls, in order.
    pub fn days(&mut self) -> Result<Vec<i32>, TeamError> {
        Ok(self.all("SELECT DISTINCT day FROM pawtrail.day ORDER BY day")?.map(|row| Ok(row.get(0))).collect()?)
    }

    /// Whether the stored sums keep apart the prompts on either side of each of these sizes.
    pub fn has_bands(&self, prompts: &[u64]) -> bool {
        prompts.iter().all(|size| self.setup.bands.contains(&(*size as i64)))
    }

    pub fn sums(&mut self, choice: &Choice, cuts: &Cuts, mut each: impl FnMut(Sum)) -> Result<(), TeamError> {
        let ends = [choice.time.start, choice.time.end];
        let times = cuts.times.iter().merge(&ends).map(|at| at.millis()).collect_vec();
        let prompts = cuts.prompts.iter().map(|size| i64::try_from(*size).unwrap_or(i64::MAX)).collect_vec();
        let is_summed = !cuts.threads && choice.threads.is_none() && self.has_bands(&cuts.prompts);
        let place = |day: &i32| if is_summed { coarsest(*day, &times) } else { (CALLS_AS_SUMS, *day) };

        let sum = |column: &str| format!("least(coalesce(sum({column}), 0), {})::int8", i64::MAX);
        let (counts, calls) = (COUNTS.into_iter().map(sum).join(", "), sum("calls"));
        let (thread, by_thread) =
            if cuts.threads { ("member, thread", "member, thread,") } else { ("NULL, NULL, NULL, NULL", "") };
        for (table, days) in choice.days.iter().map(place).dedup().into_group_map() {
            let query = format!(
                "SELECT NULL::bytea, min(at), {counts}, least(coalesce(sum(reported_cost), 0), 1e9)::text,
                    slot, max(last), {calls}, max(prompt), false, {thread} {}
                GROUP BY slot, {by_thread} shape, width_bucket(at, $9::int8[]), width_bucket(prompt - 1, $10::int8[])",
                choice.among(table),
            );
            let query = if cuts.threads { with_names(&query) } else { query };
            let mut rows = self.chosen(&query, &Choice { days, ..choice.clone() }, &[&times, &prompts])?;
            while let Some(row) = rows.next()? {
                each(Sum::of(&row));
            }
        }
        Ok(())
    }

    /// One by one, and in no order.
    pub fn calls(&mut self, choice: &Choice, mut each: impl FnMut(Sum)) -> Result<(), TeamError> {
        let query = format!(
            "SELECT {}, slot, last, calls, prompt,
                EXISTS (SELECT FROM pawtrail.shared WHERE shared.key = call.key AND shared.member = call.member),
                member, thread {}",
            call_columns(),
            choice.among(CALLS_AS_SUMS)
        );
        let mut rows = self.chosen(&with_names(&query), choice, &[])?;
        while let Some(row) = rows.next()? {
            each(Sum::of(&row));
        }
        Ok(())
    }

    /// Splits the choice's time into parts of about `calls` calls. A quarter of an hour stays whole.
    pub fn pages(&mut self, choice: &Choice, calls: i64) -> Result<Vec<Range<Moment>>, TeamError> {
        let choice = &Choice { threads: None, ..choice.clone() };
        let query = format!(
            "SELECT min(quarter) FROM (
                SELECT at / {QUARTER} AS quarter, sum(sum(calls)) OVER (ORDER BY at / {QUARTER}) AS so_far {} GROUP BY 1
            ) quarters GROUP BY div(so_far, $9::int8) ORDER BY 1 OFFSET 1",
            choice.among("pawtrail.quarter_sum")
        );
        let start = |row: Row| Ok(moment(row.get::<_, i64>(0) * QUARTER));
        let starts: Vec<_> = self.chosen(&query, choice, &[&calls])?.map(start).collect()?;
        let edges = [choice.time.start].into_iter().chain(starts).chain([choice.time.end]);
        Ok(edges.tuple_windows().map(|(start, end)| start..end).collect())
    }

    /// How many of each member's calls another member holds too.
    pub fn shared(&mut self, choice: &Choice) -> Result<Vec<(String, u64)>, TeamError> {
        let query = format!("SELECT member, count(*) {} GROUP BY 1 ORDER BY 1", choice.among("pawtrail.shared"));
        Ok(self.chosen(&query, choice, &[])?.map(|row| Ok((row.get(0), row.get::<_, i64>(1) as u64))).collect()?)
    }

    fn all(&mut self, query: &str) -> Result<RowIter<'_>, TeamError> {
        Ok(self.transaction.query_typed_raw(query, std::iter::empty::<(i64, _)>())?)
    }

    /// `more` are the parameters from the ninth on.
    fn chosen(&mut self, query: &str, choice: &Choice, more: &[&(dyn ToSql + Sync)]) -> Result<RowIter<'_>, TeamError> {
        let Choice { time, days, classes, threads } = choice;
        let (start, end) = (time.start.millis(), time.end.millis());
        let (members, ids, slots): (Vec<_>, Vec<_>, Vec<_>) =
            classes.iter().map(|taken| (&taken.member, taken.class, taken.slot as i32)).multiunzip();
        let distinct = members.iter().unique().collect_vec();
        let own: [&(dyn ToSql + Sync); 8] = [&members, &ids, &slots, &start, &end, days, &distinct, threads];
        Ok(self.transaction.query_raw(query, [&own[..], more].concat())?)
    }
}

/// Joined last, since the planner would otherwise take the calls for the smaller side.
fn with_names(query: &str) -> String {
    format!(
        "SELECT chosen.*, session, subagent FROM ({query}) chosen
        LEFT JOIN pawtrail.thread ON thread.member = chosen.member AND thread.id = chosen.thread"
    )
}

impl Choice {
    pub fn within(&self, time: Range<Moment>) -> Self {
        let days =
            self.days.iter().filter(|day| (time.start.day()..=time.end.plus(-1).day()).contains(&i64::from(**day)));
        Self { days: days.copied().collect(), time, ..self.clone() }
    }

    /// A query's `FROM` and `WHERE`.
    fn among(&self, table: &str) -> String {
        // The tables of sums have no such column.
        let threads = if self.threads.is_some() { "thread = ANY ($8)" } else { "$8::int8[] IS NULL" };
        format!(
            "FROM {table} JOIN unnest($1::text[], $2::int8[], $3::int4[]) taken (member, class, slot) USING (member, class)
            WHERE at >= $4 AND at < $5 AND day = ANY ($6) AND member = ANY ($7) AND {threads}"
        )
    }
}
