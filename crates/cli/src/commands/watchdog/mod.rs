//! `watchdog`: the drift checks.

mod schedule;

use std::io;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use clap::{Args, Subcommand};
use itertools::Itertools;
use pawtrail_engine::watchdog::{Action, Filing, Finding, Outcome, Sources, Status, Subject, Verdict};
use serde_json::{Value, json};

use super::Context;
use crate::output::{self, BOLD, CAUTION, Cell, Column, DIM, Format, GOOD, Output, Table, text};

const NEW_FINDING: u8 = 3;

#[derive(Args)]
pub struct Arguments {
    #[command(subcommand)]
    task: Option<Task>,
    /// A mirror of Anthropic's pricing page, in Markdown
    #[arg(global = true, long, value_name = "URL")]
    rates_url: Option<String>,
    /// A mirror of the genai-prices catalogue
    #[arg(global = true, long, value_name = "URL")]
    genai_prices_url: Option<String>,
    /// A mirror of LiteLLM's catalogue
    #[arg(global = true, long, value_name = "URL")]
    litellm_url: Option<String>,
    /// For maintainers: use the allowlist, log and issues of this checkout of pawtrail
    #[arg(global = true, long, value_name = "DIR")]
    repo: Option<PathBuf>,
    /// Open an issue for each new finding, and push the log to a loop/ branch
    #[arg(global = true, long, requires = "repo")]
    file: bool,
    /// Also open a pull request for what a machine can check
    #[arg(global = true, long, requires = "repo")]
    fix: bool,
    /// First bring the history of conversations up to date, if you keep one
    #[arg(long)]
    archive: bool,
}

#[derive(Subcommand)]
enum Task {
    /// Run the watchdog daily with these options, which also keeps the archive up to date
    Schedule {
        /// Remove the daily run
        #[arg(long)]
        remove: bool,
    },
}

pub fn run(context: &mut Context, arguments: Arguments, offline: bool) -> Result<ExitCode> {
    let status = match arguments.task {
        Some(Task::Schedule { remove }) => {
            schedule::run(context, &arguments, offline, remove).map(|()| ExitCode::SUCCESS)
        }
        None => check(context, arguments, offline),
    }?;
    context.out.flush()?;
    Ok(status)
}

fn check(context: &mut Context, arguments: Arguments, offline: bool) -> Result<ExitCode> {
    let Arguments { rates_url, genai_prices_url, litellm_url, repo, file, fix, archive, .. } = arguments;
    let sources = Sources { anthropic: rates_url, genai_prices: genai_prices_url, litellm: litellm_url };
    let filing = repo.map(|repo| Filing { repo, file, fix });
    let snapshot = context.refresh_quietly();
    snapshot.ledger_warnings().for_each(output::warning);
    if archive {
        context.engine.keep_history_current(&output::ProgressBar::new())?;
    }
    let outcome = context.engine.run_watchdog(snapshot, Some(&sources).filter(|_| !offline), filing.as_ref())?;
    match context.out.format {
        Format::Json => context.out.json(&as_json(&outcome, context.out.shows_cost))?,
        Format::Table => draw(context, &outcome, filing.is_some())?,
        Format::Csv | Format::Markdown | Format::Html | Format::Jsonl => {
            context.out.table(as_table(&outcome, context.out.shows_cost))?
        }
    }
    context.out.flush()?;
    outcome
        .errors
        .iter()
        .for_each(|error| if outcome.has_failed { output::error(error) } else { output::warning(error) });
    Ok(match () {
        _ if outcome.has_failed => ExitCode::FAILURE,
        _ if outcome.findings().any(|(_, verdict)| verdict.is_new) => NEW_FINDING.into(),
        _ => ExitCode::SUCCESS,
    })
}

fn summary(finding: &Finding, shows_cost: bool) -> String {
    let wording = &finding.wording;
    if shows_cost { format!("{} {}", wording.summary, wording.consequence) } else { wording.summary.clone() }
}

fn as_json(outcome: &Outcome, shows_cost: bool) -> Value {
    let checks = outcome.checks.iter().map(|checked| {
        json!({ "name": checked.check.to_string(), "status": checked.status().to_string(), "reason": checked.reason() })
    });
    let findings = outcome.findings().map(|(finding, verdict)| {
        let mut all = json!({
            "check": finding.check().to_string(),
            "id": finding.id,
            "summary": summary(finding, shows_cost),
            "new": verdict.is_new,
            "action": verdict.action.to_string(),
            "why": verdict.why.trim_end(),
        });
        facts(&finding.subject).into_iter().for_each(|(key, value)| all[key] = value);
        all
    });
    let (checks, findings) = (checks.collect_vec(), findings.collect_vec());
    json!({ "checks": checks, "findings": findings, "log": outcome.log, "warnings": outcome.errors })
}

fn facts(subject: &Subject) -> Vec<(&'static str, Value)> {
    match subject {
        Subject::Model(observed) => {
            let sums = observed.sums();
            vec![
                ("model", json!(observed.model)),
                ("calls", json!(sums.calls)),
                ("totalTokens", json!(sums.tokens.total())),
                ("resolvesTo", json!(observed.resolution().map(ToString::to_string))),
                ("totalCost", json!(sums.cost)),
            ]
        }
        Subject::Rates { model, url, differences } => {
            let differences =
                differences.iter().map(|it| json!({ "rate": it.rate, "ours": it.ours, "theirs": it.theirs }));
            vec![("model", json!(model)), ("url", json!(url)), ("differences", differences.collect())]
        }
        Subject::Schema { agent, version, .. } => vec![("agent", json!(agent)), ("version", json!(version))],
    }
}

fn as_table(outcome: &Outcome, shows_cost: bool) -> Table {
    let columns = [("Check", "check"), ("Status", "status"), ("Id", "id"), ("Summary", "summary")];
    let mut table = Table::new(columns.map(|(title, key)| Column::name(title, key)));
    for checked in &outcome.checks {
        table.row(
            [checked.check.to_string(), checked.status().to_string(), String::new(), checked.reason()].map(Cell::Text),
        );
    }
    for (finding, verdict) in outcome.findings() {
        let state = if verdict.is_new { "new" } else { "known" };
        table.row([&finding.check().to_string(), state, &finding.id, &summary(finding, shows_cost)].map(Cell::text));
    }
    table
}

fn draw(context: &mut Context, outcome: &Outcome, is_for_repository: bool) -> io::Result<()> {
    let log = outcome.log.as_deref().map(|log| context.engine.short_path(log));
    let out = &mut context.out;
    for checked in &outcome.checks {
        let (style, status) = match checked.status() {
            Status::Findings => (CAUTION, text::counted(checked.findings.len() as u64, "finding")),
            Status::Clean => (GOOD, Status::Clean.to_string()),
            Status::Skipped => (CAUTION, Status::Skipped.to_string()),
        };
        out.line(format_args!("{BOLD}{:<8}{BOLD:#}{style}{status}{style:#}", checked.check))?;
        indented(out, 8, &checked.reason())?;
    }
    let (new, known): (Vec<_>, Vec<_>) = outcome.findings().partition(|(_, verdict)| verdict.is_new);
    for (finding, verdict) in new.into_iter().chain(known) {
        let Verdict { is_new, action, why } = verdict;
        let (style, state) = if *is_new { (CAUTION, "new") } else { (DIM, "known") };
        out.line(format_args!("\n{style}{state:<8}{style:#}{BOLD}{}{BOLD:#}", finding.id))?;
        indented(out, 8, &summary(finding, out.shows_cost))?;
        match action {
            Action::Filed(_) | Action::PullRequest(_) if *is_new => indented(out, 8, &format!("{action}: {why}"))?,
            _ if is_for_repository => indented(out, 8, why)?,
            _ => {}
        }
    }
    out.line("")?;
    log.map_or(Ok(()), |log| out.note(DIM, &format!("Logged in {log}")))
}

fn indented(out: &mut Output, indent: usize, paragraph: &str) -> io::Result<()> {
    let lines = text::wrapped(&text::printable(paragraph.trim_end()), out.width.saturating_sub(indent).max(20));
    lines.iter().try_for_each(|line| out.line(format_args!("{:indent$}{line}", "")))
}
