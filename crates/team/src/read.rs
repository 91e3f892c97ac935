//! Questions to the server. It adds up only calls that the reader says are charged alike, and every answer is streamed.

use std::ops::{ControlFlow, Range};

use itertools::Itertools;
use pawtrail_model::{Call, Moment};
use postgres::fallible_iterator::FallibleIterator;
use postgres::types::ToSql;
use postgres::{Row, RowIter, Transaction};

use crate::rows::{AFTER_CALL, COUNTS, call_columns, call_in, moment};
use crate::{Class, Server, Setup, TeamError, Thread};

const QUARTER: i64 = 15 * Moment::MINUTE;
const CALLS_AS_SUMS: &str =
    "(SELECT *, at AS last, 1::int8 AS calls, input + cache_read + cache_write AS prompt FROM pawtrail.call) call";

/// The server as of one moment.
pub struct Reading<'a> {
    transaction: Transaction<'a>,
    pub setup: Setup,
}

/// Which calls to answer for. `None` takes all.
#[derive(Clone)]
pub struct Choice {
    pub time: Range<Moment>,
    /// The days within `time` that have calls, in order.
    pub days: Vec<i32>,
    pub members: Option<Vec<String>>,
    pub classes: Option<Vec<i64>>,
    pub threads: Option<Vec<i64>>,
}

/// What no sum may reach across.
pub struct Cuts {
    /// In order.
    pub times: Vec<Moment>,
    /// In order. A prompt is on the far side of one if it is larger.
    pub prompts: Vec<u64>,
    pub threads: bool,
}

pub struct Sum<'a> {
    pub member: &'a str,
    pub class: i64,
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
        let [member, class, session, subagent, last, calls, prompt, is_shared] =
            std::array::from_fn(|n| AFTER_CALL + n);
        Self {
            member: row.get(member),
            class: row.get(class),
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
        let rows = self.transaction.query_typed_raw(&query, std::iter::empty::<(i64, _)>())?;
        Ok(rows.map(|row| Ok((row.get(row.len() - 1), row.get(0), Class::read(&row)))).collect()?)
    }

    /// Gives each thread with its member and id.
    pub fn threads(&mut self, mut each: impl FnMut(&str, i64, Thread)) -> Result<(), TeamError> {
        let query = "SELECT member, id, session, subagent FROM pawtrail.thread";
        let mut rows = self.transaction.query_typed_raw(query, std::iter::empty::<(i64, _)>())?;
        while let Some(row) = rows.next()? {
            each(row.get(0), row.get(1), Thread { session: row.get(2), subagent: row.get(3) });
        }
        Ok(())
    }

    /// Everything within `time`.
    pub fn all_within(&mut self, time: Range<Moment>) -> Result<Choice, TeamError> {
        let query = "SELECT DISTINCT day FROM pawtrail.day WHERE day BETWEEN $1::int8 AND $2::int8 ORDER BY day";
        let rows = self.transaction.query(query, &[&time.start.day(), &time.end.plus(-1).day()])?;
        let days = rows.iter().map(|row| row.get(0)).collect();
        Ok(Choice { time, days, members: None, classes: None, threads: None })
    }

    /// Each day is answered from the coarsest table whose rows no cut goes through.
    pub fn sums(&mut self, choice: &Choice, cuts: &Cuts, mut each: impl FnMut(Sum)) -> Result<(), TeamError> {
        let ends = [choice.time.start, choice.time.end];
        let times = cuts.times.iter().merge(&ends).map(|at| at.millis()).collect_vec();
        let prompts = cuts.prompts.iter().map(|size| i64::try_from(*size).unwrap_or(i64::MAX)).collect_vec();
        let is_summed =
            !cuts.threads && choice.threads.is_none() && prompts.iter().all(|size| self.setup.bands.contains(size));
        let table = |day: &i32| {
            let start = i64::from(*day) * Moment::DAY;
            let later = &times[times.partition_point(|at| *at <= start)..];
            match &later[..later.partition_point(|at| *at < start + Moment::DAY)] {
                [] if is_summed => "pawtrail.day_sum",
                inside if is_summed && inside.iter().all(|at| at % QUARTER == 0) => "pawtrail.quarter_sum",
                _ => CALLS_AS_SUMS,
            }
        };
        let sum = |column: &str| format!("least(coalesce(sum({column}), 0), {})::int8", i64::MAX);
        let counts = COUNTS.into_iter().map(sum).join(", ");
        let (names, threads, by_thread) = match cuts.threads {
            true => ("min(session), min(subagent)", "JOIN pawtrail.thread USING (member)", "AND id = thread"),
            false => ("NULL::text, NULL::text", "", ""),
        };
        for (table, days) in choice.days.iter().copied().into_group_map_by(table) {
            let query = format!(
                "SELECT NULL::bytea, min(at), {counts}, least(coalesce(sum(reported_cost), 0), 1e9)::text,
                    member, class, {names}, max(last), {}, max(prompt), false
                FROM {table} {threads} WHERE {} {by_thread}
                GROUP BY member, class, {}shape, width_bucket(at, $7::int8[]), width_bucket(prompt - 1, $8::int8[])",
                sum("calls"),
                choice.condition(),
                if cuts.threads { "thread, " } else { "" },
            );
            let mut rows = self.query(&query, &Choice { days, ..choice.clone() }, &[&times, &prompts])?;
            while let Some(row) = rows.next()? {
                each(Sum::of(&row));
            }
        }
        Ok(())
    }

    /// One by one, in no order, and `most` at most.
    pub fn calls(
        &mut self,
        choice: &Choice,
        most: u64,
        mut each: impl FnMut(Sum),
    ) -> Result<ControlFlow<()>, TeamError> {
        let query = format!(
            "SELECT {}, member, class, session, subagent, last, calls, prompt,
                EXISTS (SELECT FROM pawtrail.shared WHERE shared.key = call.key AND shared.member = call.member)
            FROM {CALLS_AS_SUMS} JOIN pawtrail.thread USING (member) WHERE {} AND id = thread LIMIT $7::int8 + 1",
            call_columns(),
            choice.condition()
        );
        let (mut rows, mut count) = (self.query(&query, choice, &[&(most as i64)])?, 0);
        while let Some(row) = rows.next()? {
            each(Sum::of(&row));
            count += 1;
        }
        Ok(if count > most { ControlFlow::Break(()) } else { ControlFlow::Continue(()) })
    }

    /// Splits the choice, in order of time, into parts of about `calls` calls. A quarter of an hour stays whole.
    pub fn pages(&mut self, choice: &Choice, calls: i64) -> Result<Vec<Choice>, TeamError> {
        let everyone = Choice { threads: None, ..choice.clone() };
        let query = format!(
            "SELECT min(quarter) FROM (
                SELECT at / {QUARTER} AS quarter, sum(sum(calls)) OVER (ORDER BY at / {QUARTER}) AS so_far
                FROM pawtrail.quarter_sum WHERE {} GROUP BY 1
            ) quarters GROUP BY div(so_far, $7::int8) ORDER BY 1 OFFSET 1",
            everyone.condition()
        );
        let starts: Vec<_> = self.query(&query, &everyone, &[&calls])?.map(|row| Ok(row.get::<_, i64>(0))).collect()?;
        let starts = starts.into_iter().map(|quarter| moment(quarter * QUARTER).max(choice.time.start));
        let page = |(start, end): (Moment, Moment)| {
            let days = choice.days.iter().filter(|day| (start.day()..=end.day()).contains(&i64::from(**day)));
            Choice { time: start..end, days: days.copied().collect(), ..choice.clone() }
        };
        Ok([choice.time.start].into_iter().chain(starts).chain([choice.time.end]).tuple_windows().map(page).collect())
    }

    /// How many of each member's calls another member holds too.
    pub fn shared(&mut self, choice: &Choice) -> Result<Vec<(String, u64)>, TeamError> {
        let query =
            format!("SELECT member, count(*) FROM pawtrail.shared WHERE {} GROUP BY 1 ORDER BY 1", choice.condition());
        Ok(self.query(&query, choice, &[])?.map(|row| Ok((row.get(0), row.get::<_, i64>(1) as u64))).collect()?)
    }

    /// `more` are the parameters from the seventh on.
    fn query(&mut self, query: &str, choice: &Choice, more: &[&(dyn ToSql + Sync)]) -> Result<RowIter<'_>, TeamError> {
        let Choice { time, days, members, classes, threads } = choice;
        let (start, end) = (time.start.millis(), time.end.millis());
        let own: [&(dyn ToSql + Sync); 6] = [&start, &end, days, members, classes, threads];
        Ok(self.transaction.query_raw(query, [&own[..], more].concat())?)
    }
}

impl Choice {
    fn condition(&self) -> String {
        // The tables of sums have no such column.
        let threads = if self.threads.is_some() { "thread = ANY ($6)" } else { "$6::int8[] IS NULL" };
        format!(
            "at >= $1 AND at < $2 AND day = ANY ($3) AND ($4::text[] IS NULL OR member = ANY ($4))
            AND ($5::int8[] IS NULL OR class = ANY ($5)) AND {threads}"
        )
    }
}
