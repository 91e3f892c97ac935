//! The part of `session --id` that says why it cost what it did.

use anyhow::Result;
use itertools::Itertools;
use pawtrail_engine::Transcript;
use pawtrail_engine::model::{Call, Moment};
use pawtrail_engine::report::{CacheMisses, Figures, Sums, Usage};
use serde_json::{Value, json};

use crate::commands::{Context, usage_table};
use crate::output::{BOLD, Cell, Column, DIM, Table, text};

const SHOWN: usize = 5;

pub struct WhyDear<'a> {
    pub title: Option<String>,
    /// Each with its prompt. Only the archive knows where turns begin.
    turns: Option<Vec<(Moment, Option<String>, Sums)>>,
    subagents: Vec<(&'a str, Sums)>,
    misses: CacheMisses,
}

impl<'a> WhyDear<'a> {
    /// The engine's filter names the session, and `calls` are its calls.
    pub fn of(context: &Context, usage: &'a Usage, calls: &[&Call]) -> Result<Self> {
        let mut why =
            Self { title: None, turns: None, subagents: usage.by_subagent(calls), misses: usage.cache_misses(calls) };
        let has_turns = context.engine.history_is_in_use() && !context.engine.is_team();
        let Some(archive) = has_turns.then(|| context.archive()).transpose()? else {
            return Ok(why);
        };
        let transcript = context.engine.transcript(archive, usage, &context.engine.filter)?;
        let (mut text_of, mut largest) = (archive.history.texts(), Vec::new());
        for (_, turn) in transcript.iter().flat_map(Transcript::dearest_turns).take(SHOWN) {
            let prompt = archive.checked(turn.prompt().map(&mut text_of).transpose())?;
            largest.push((turn.at, prompt.map(|prompt| text::shortened(&prompt.body, 200).into_owned()), turn.sums));
        }
        (why.title, why.turns) = (transcript.and_then(|whole| whole.title), Some(largest));
        Ok(why)
    }

    pub fn json(&self) -> Value {
        let with = |sums: &Sums, more: Value| {
            let mut entry = json!(Figures::new(sums, Vec::new()));
            entry
                .as_object_mut()
                .zip(more.as_object())
                .map(|(entry, more)| (entry.remove("unpricedModels"), entry.extend(more.clone())));
            entry
        };
        let turn = |(at, prompt, sums): &(Moment, _, _)| with(sums, json!({ "at": at.to_string(), "prompt": prompt }));
        json!({
            "title": self.title,
            "largestTurns": self.turns.as_ref().map(|turns| turns.iter().map(turn).collect_vec()),
            "subagents": self.subagents.iter().map(|(id, sums)| with(sums, json!({ "subagent": id }))).collect_vec(),
            "cacheMisses": { "calls": self.misses.calls, "tokens": self.misses.tokens, "cost": self.misses.lost },
        })
    }

    pub fn draw(&self, context: &mut Context) -> std::io::Result<()> {
        let figures = || [Column::number("Tokens", ""), Column::money("Cost", "")];
        let cells = |sums: &Sums| [usage_table::tokens(sums), usage_table::cost(sums)];
        if let Some(turns) = self.turns.as_ref().filter(|turns| !turns.is_empty()) {
            let mut table =
                Table::new([Column::label("Largest turns", ""), Column::name("", "")].into_iter().chain(figures()));
            for (at, prompt, sums) in turns {
                table.row(
                    [context.time_cell(*at, "%m-%d %H:%M"), Cell::or_unknown(prompt.as_ref())]
                        .into_iter()
                        .chain(cells(sums)),
                );
            }
            context.out.line("")?;
            context.out.table(table)?;
        }
        if !self.subagents.is_empty() {
            let mut table =
                Table::new([Column::name("Subagents", ""), Column::number("Calls", "")].into_iter().chain(figures()));
            let row =
                |label: &str, sums: &Sums| [Cell::text(label), usage_table::calls(sums)].into_iter().chain(cells(sums));
            self.subagents.iter().take(SHOWN).for_each(|(id, sums)| table.row(row(id, sums)));
            if self.subagents.len() > 1 {
                table.total(row(
                    &format!("All {}", self.subagents.len()),
                    &self.subagents.iter().map(|(_, sums)| *sums).sum(),
                ));
            }
            context.out.line("")?;
            context.out.table(table)?;
        }
        context.out.line("")?;
        let misses = text::cache_misses(self.misses, context.out.shows_cost);
        context.out.note(if self.misses.calls == 0 { DIM } else { BOLD }, &misses)?;
        if self.turns.is_none() && context.engine.history_is_on() {
            context.out.note(DIM, "After `pawtrail sync`, this also shows its title and its largest turns.")?;
        }
        Ok(())
    }
}
