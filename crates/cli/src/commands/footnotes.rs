//! What is said under a report, or in place of an empty one.

use std::io;

use itertools::Itertools;
use pawtrail_engine::Snapshot;
use pawtrail_engine::prices::{Bucket, Unpriced};
use pawtrail_engine::report::{Row, Sums};
use pawtrail_engine::text::LeftOut;

use super::Context;
use crate::output::{ACCENT, CAUTION, DIM, Format, text};

impl Context {
    /// Says why there is nothing to draw, and returns whether that is so. JSON and CSV keep their shape regardless.
    pub(super) fn explains_emptiness(&mut self, snapshot: &Snapshot, is_empty: bool) -> io::Result<bool> {
        if snapshot.is_empty() {
            self.say_where_we_looked(snapshot)?;
        } else if is_empty && self.out.format == Format::Table {
            self.out.line("No calls match.")?;
            self.note_silent_agents(snapshot)?;
        }
        Ok((is_empty || snapshot.is_empty()) && self.out.format == Format::Table)
    }

    fn say_where_we_looked(&mut self, snapshot: &Snapshot) -> io::Result<()> {
        const BEST_KNOWN: [&str; 4] = ["claude", "codex", "gemini", "opencode"];
        const MOST_ROOTS: usize = 10;
        self.out.note(CAUTION, "No agent's logs were found. pawtrail looked in:")?;
        let filter = &self.engine.filter;
        let searched = snapshot.roots.iter().filter(|root| filter.takes_agent(&root.agent)).collect_vec();
        let telling =
            searched.iter().filter(|root| !filter.agents.is_empty() || BEST_KNOWN.contains(&root.agent.as_str()));
        let shown = telling.take(MOST_ROOTS).collect_vec();
        for root in &shown {
            self.out.aside(
                DIM,
                &format!("  {:<10} {}", root.agent, self.engine.short_path(&root.path.to_string_lossy())),
            )?;
        }
        if let more @ 1.. = searched.len() - shown.len() {
            let places = text::counted(more as u64, "other place");
            self.out.note(DIM, &format!("  and {places}; `pawtrail agents` lists every agent."))?;
        }
        self.out.note(
            DIM,
            "For logs elsewhere, give --home DIR. To try it on made-up logs, in pawtrail's source folder:",
        )?;
        self.out.aside(ACCENT, "  pawtrail daily --home fixtures/home")
    }

    /// What the figures leave out, and how to mend that.
    pub(super) fn footnotes(&mut self, snapshot: &Snapshot, totals: &Row) -> io::Result<()> {
        const MOST_MODELS: usize = 3;
        let unpriced = if self.out.shows_cost { LeftOut::of(totals) } else { Vec::new() };
        for left_out in unpriced.iter().take(MOST_MODELS) {
            self.out.note(CAUTION, &left_out.to_string())?;
            if let Some(model) = left_out.model.filter(|_| left_out.reason != Unpriced::NoModel) {
                self.offer_to_set_price(model, &rate_options(&left_out.sums))?;
            }
        }
        if !unpriced.is_empty() && !self.engine.is_own_home() && self.engine.named_config.is_none() {
            self.out.note(DIM, "With --home, prices apply only from a file: give both commands --config FILE.")?;
        }
        if let Some(more @ 1..) = unpriced.len().checked_sub(MOST_MODELS) {
            self.out.note(CAUTION, &format!("`pawtrail report --by model` shows {more} more with no price."))?;
        }
        if self.out.format == Format::Json {
            return Ok(());
        }
        let lower_bound = text::lower_bound_note(&totals.sums).filter(|_| self.out.shows_cost);
        text::coarse_note(&totals.sums).iter().chain(&lower_bound).try_for_each(|note| self.out.note(DIM, note))?;
        text::doubt_notes(totals).iter().try_for_each(|note| self.out.note(CAUTION, note))?;
        self.note_silent_agents(snapshot)
    }

    fn offer_to_set_price(&mut self, model: &str, rates: &str) -> io::Result<()> {
        let config = self.engine.named_config.as_ref().map(|path| text::quoted(&path.to_string_lossy()));
        let config = config.map(|path| format!(" --config {path}")).unwrap_or_default();
        let command = format!("  pawtrail prices set {}{config}", text::quoted(model));
        if command.len() + rates.len() < self.out.width {
            return self.out.aside(ACCENT, &format!("{command} {rates}"));
        }
        self.out.aside(ACCENT, &format!("{command} \\"))?;
        self.out.aside(ACCENT, &format!("    {rates}"))
    }

    fn note_silent_agents(&mut self, snapshot: &Snapshot) -> io::Result<()> {
        snapshot.silent_agents_note(&self.engine.filter).map_or(Ok(()), |note| self.out.note(DIM, &note))
    }
}

/// The options of `prices set` that it takes to price all of these calls.
fn rate_options(sums: &Sums) -> String {
    let used = Bucket::counts(sums.tokens, sums.extras.web_searches).map(|(bucket, _)| bucket);
    let buckets = [Bucket::Input, Bucket::Output].into_iter().chain(used);
    buckets.map(|bucket| format!("--{} USD", bucket.to_string().replace('_', "-"))).unique().join(" ")
}
