//! Today's cost and the limits. A short-lived copy of this program works them out each minute, so that the one which
//! stays open never holds the ledger.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;
use std::{env, io, thread};

use anyhow::bail;
use pawtrail_engine::model::Moment;
use pawtrail_engine::report::Unit;
use pawtrail_engine::{Engine, Gauge, text};
use serde::{Deserialize, Serialize};

pub const PRINT_OPTION: &str = "print-usage";

#[derive(Clone, Serialize, Deserialize)]
pub struct Usage {
    /// "Today: $1.20, 3.4M tokens"
    pub today: String,
    pub gauges: Vec<Gauge>,
    pub notes: Vec<String>,
}

pub fn reading(gauge: &Gauge) -> String {
    gauge.cost_summary.clone().unwrap_or_else(|| gauge.percent())
}

impl Usage {
    pub fn only(today: &str) -> Self {
        Self { today: today.to_owned(), gauges: Vec::new(), notes: Vec::new() }
    }
}

pub fn print(engine: &Engine) -> anyhow::Result<()> {
    let snapshot = engine.refresh(&());
    engine.feed_pets(&snapshot, &engine.live_folder(), engine.now);
    let limits = engine.limits(&snapshot);
    let notified = engine.notify(&limits);

    let filter = engine.filter.within(engine.calendar.period(Unit::Day, engine.now));
    let totals = snapshot.usage.report(&[], &filter, &engine.calendar).totals;
    let today = match totals.sums.span {
        None => "Today: no calls recorded".to_owned(),
        Some(_) => format!("Today: {}, {} tokens", text::Worth::alone(&totals.sums), text::tokens(&totals.sums)),
    };
    let gauges = limits.gauges();
    let mut notes = [snapshot.notes(&totals, &filter), snapshot.warnings(&filter), limits.warnings].concat();
    notes.extend(notified.err().map(|error| error.to_string()));
    Ok(serde_json::to_writer(io::stdout().lock(), &Usage { today, gauges, notes })?)
}

/// A reading at once, and one at each full minute, so that the day turns at midnight.
pub fn follow(program: PathBuf) -> Receiver<Usage> {
    let (sender, readings) = mpsc::channel();
    let unknown = |error: anyhow::Error| Usage { notes: vec![error.to_string()], ..Usage::only("Today: unknown") };
    thread::spawn(move || {
        while sender.send(ask(&program).unwrap_or_else(unknown)).is_ok() {
            let into_minute = crate::model::now().millis().rem_euclid(Moment::MINUTE);
            thread::sleep(Duration::from_millis((Moment::MINUTE - into_minute) as u64));
        }
    });
    readings
}

fn ask(program: &Path) -> anyhow::Result<Usage> {
    let output = Command::new(program).args(env::args_os().skip(1)).arg(format!("--{PRINT_OPTION}")).output()?;
    if !output.status.success() {
        bail!("reading usage failed ({}): {}", output.status, String::from_utf8_lossy(&output.stderr).trim());
    }
    Ok(serde_json::from_slice(&output.stdout)?)
}
