//! `team push`.

use std::sync::mpsc;
use std::time::Duration;

use anyhow::Result;
use clap::Args;
use pawtrail_engine::server::Changes;
use pawtrail_engine::{Engine, Follow, Follower, Pushed, Pusher, Snapshot};
use serde_json::json;

use super::dry_run;
use crate::commands::Context;
use crate::output::{self, Format, text};

/// A busy agent writes many times a second, and the server need not hear of each.
const PAUSE_BETWEEN_PUSHES: Duration = Duration::from_secs(5);

#[derive(Args)]
pub struct Push {
    /// Such as postgres://USER@HOST/DATABASE [default: PAWTRAIL_TEAM_URL, the config, or PGHOST and the like]
    url: Option<String>,
    /// Go on, and push whenever a store changes
    #[arg(long)]
    pub watch: bool,
    /// Show every record that would go, and send nothing
    #[arg(long, conflicts_with = "watch")]
    dry_run: bool,
}

pub fn run(context: &mut Context, Push { url, watch, dry_run }: Push) -> Result<()> {
    let pusher = context.engine.pusher(url.as_deref(), dry_run)?;
    if watch {
        return keep_pushing(context, &pusher);
    }
    let snapshot = context.refresh();
    if dry_run {
        return dry_run::show(context, &pusher.plan(&context.engine, snapshot)?, pusher.address());
    }
    let pushed = pusher.push(&context.engine, snapshot, output::warning)?;
    tell(context, &pusher, &pushed, "")?;
    if snapshot.is_empty() {
        context.explains_emptiness(snapshot, true)?;
    }
    Ok(())
}

/// The first push must succeed, so that a wrong address or password is not found out days later.
fn keep_pushing(context: &mut Context, pusher: &Pusher) -> Result<()> {
    let (scanned, scans) = mpsc::sync_channel(1);
    let follower = Follower::start(context.engine.clone(), Follow::Usage, move |_| _ = scanned.try_send(()));
    let mut warned = Vec::new();
    for (number, ()) in scans.iter().enumerate() {
        let current = follower.wait();
        let (engine, snapshot): (&Engine, &Snapshot) = (&current.engine, &current.snapshot);
        let mut warnings = current.warnings(&engine.filter);
        let outcome = pusher.push(engine, snapshot, |_| {});
        warnings.extend(
            outcome.as_ref().err().filter(|_| number > 0).map(|error| format!("{error}; it will be tried again")),
        );
        output::new_warnings(warnings, &mut warned);
        if number == 0 {
            tell(context, pusher, &outcome?, "")?;
            output::notice("Watching for new calls; Ctrl-C stops.");
        } else if let Some(pushed) = outcome.ok().filter(|pushed| pushed.changes != Changes::default()) {
            tell(context, pusher, &pushed, &engine.calendar.format(engine.now, "%H:%M:%S  "))?;
        }
        std::thread::sleep(PAUSE_BETWEEN_PUSHES);
    }
    anyhow::bail!("watching the stores has stopped")
}

fn tell(context: &mut Context, pusher: &Pusher, pushed: &Pushed, time: &str) -> Result<()> {
    let Pushed { member, changes: Changes { new, new_others, corrected, removed } } = pushed;
    let server = pusher.address().map(ToString::to_string).unwrap_or_default();
    if context.out.format == Format::Json {
        let figures = json!({ "server": server, "user": member, "new": new, "newOtherRecords": new_others, "corrected": corrected, "removed": removed });
        context.out.json(&figures)?;
    } else {
        let others = [(corrected, "corrected"), (removed, "removed")].into_iter().filter(|(count, _)| **count > 0);
        let others: String = others.map(|(count, how)| format!(", {} {how}", text::count(*count))).collect();
        let records = (*new_others > 0).then(|| format!(" and {}", text::counted(*new_others, "other record")));
        let others = records.unwrap_or_default() + &others;
        let line = match pushed.changes == Changes::default() {
            true => format!("{time}{server} is up to date for {member}."),
            false => format!("{time}Pushed to {server} as {member}: {}{others}.", text::counted(*new, "new call")),
        };
        context.out.line(text::printable(&line))?;
    }
    Ok(context.out.flush()?)
}
