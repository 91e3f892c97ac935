//! `team init` and `team push`.

use std::sync::mpsc;
use std::time::Duration;

use anyhow::Result;
use clap::{Args, Subcommand};
use pawtrail_engine::server::{Changes, Setup};
use pawtrail_engine::{Engine, Follow, Follower, Initialised, Pushed, Pusher, Snapshot};
use serde_json::json;

use super::{Context, team_dry_run};
use crate::output::{self, ACCENT, DIM, Format, text};

/// A busy agent writes many times a second, and the server need not hear of each.
const PAUSE_BETWEEN_PUSHES: Duration = Duration::from_secs(5);

#[derive(Subcommand)]
pub enum Action {
    /// Set the database up, or bring it up to date, and remember its address
    Init(Init),
    /// Send the usage that the server lacks: no text, titles, branches or paths
    Push(Push),
}

#[derive(Args)]
pub struct Init {
    /// Such as postgres://USER@HOST/DATABASE [default: PAWTRAIL_TEAM_URL, the config, or PGHOST and the like]
    url: Option<String>,
    /// Let these database roles push, and read their own calls
    #[arg(long = "member", value_name = "ROLE,…", value_delimiter = ',')]
    members: Vec<String>,
    /// Let these database roles read everyone's calls
    #[arg(long = "viewer", value_name = "ROLE,…", value_delimiter = ',')]
    viewers: Vec<String>,
}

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

pub fn run(context: &mut Context, action: Action) -> Result<()> {
    let Push { url, watch, dry_run } = match action {
        Action::Init(arguments) => return init(context, arguments),
        Action::Push(arguments) => arguments,
    };
    let pusher = context.engine.pusher(url.as_deref(), dry_run)?;
    if watch {
        return keep_pushing(context, &pusher);
    }
    let snapshot = context.refresh();
    if dry_run {
        return team_dry_run::show(context, &pusher.plan(&context.engine, snapshot)?, pusher.address());
    }
    let pushed = pusher.push(&context.engine, snapshot, output::warning)?;
    tell(context, &pusher, &pushed, "")?;
    if snapshot.is_empty() {
        context.explains_emptiness(snapshot, true)?;
    }
    Ok(())
}

fn init(context: &mut Context, arguments: Init) -> Result<()> {
    let [members, viewers] = [arguments.members, arguments.viewers].map(|roles| {
        roles.iter().map(|role| role.trim().to_owned()).filter(|role| !role.is_empty()).collect::<Vec<_>>()
    });
    let Initialised { address, setup, is_changed, saved_in } =
        context.engine.team_init(arguments.url.as_deref(), &members, &viewers)?;
    let Setup { role, member_role, viewer_role, may_push, may_read, sees_everyone, .. } = setup;
    let saved_in = saved_in.map(|path| context.short_path(&path.to_string_lossy()));
    if context.out.format == Format::Json {
        return Ok(context.out.json(&json!({
            "server": address.to_string(), "changed": is_changed, "role": role, "memberRole": member_role,
            "viewerRole": viewer_role, "mayPush": may_push, "seesEveryone": sees_everyone, "savedIn": saved_in,
        }))?);
    }
    let state = if is_changed { "is now set up" } else { "is up to date" };
    let rights = match (may_push, sees_everyone) {
        (true, true) => "may push, and read everyone's calls",
        (true, false) => "may push, and read your own calls",
        (false, true) => "may read everyone's calls",
        (false, false) => "may neither push nor read until the database's owner allows it",
    };
    let mut lines = vec![format!("{address} {state}. As `{role}` you {rights}.")];
    lines.extend((!members.is_empty()).then(|| format!("May push: {}.", members.join(", "))));
    lines.extend((!viewers.is_empty()).then(|| format!("May read everyone's calls: {}.", viewers.join(", "))));
    lines.extend(saved_in.iter().map(|path| format!("The address is kept in {path}.")));
    if saved_in.is_some() && address.has_typed_password() {
        lines.push("Its password is not: put it in ~/.pgpass or PGPASSWORD.".into());
    }
    lines.iter().try_for_each(|line| context.out.note(anstyle::Style::new(), line))?;
    if is_changed && members.is_empty() {
        context.out.note(DIM, "To let others in, give each a role of their own:")?;
        context.out.aside(ACCENT, "  createuser --pwprompt ada")?;
        context.out.aside(ACCENT, "  pawtrail team init --member ada --viewer ada")?;
    }
    if may_read {
        context.out.note(DIM, "Next:")?;
        may_push.then(|| context.out.aside(ACCENT, "  pawtrail team push")).transpose()?;
        context.out.aside(ACCENT, "  pawtrail report --team --by user,machine")?;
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
