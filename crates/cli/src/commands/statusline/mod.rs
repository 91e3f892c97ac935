//! `statusline`: one line for Claude Code's status bar, by a deadline.

mod input;
mod install;
mod line;

use std::ffi::OsString;
use std::io::{self, IsTerminal};
use std::process::{Child, Command};
use std::sync::mpsc::{self, Sender};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::Result;
use clap::Args;
use pawtrail_engine::live::Slice;
use pawtrail_engine::{Engine, EngineError, Field, QuotaStatus, Spending, StatusSession, Template};

use self::input::Input;
use self::line::{Known, Look};
use super::Context;
use crate::output::{self, Format};

#[derive(Args)]
pub struct Arguments {
    /// Make this Claude Code's status line, with the other options given here
    #[arg(long, conflicts_with = "uninstall")]
    install: bool,
    /// Take it out again, and bring back the line that it replaced
    #[arg(long)]
    uninstall: bool,
    /// The layout, such as "{model} | {today} today | {quota}"
    #[arg(long, value_name = "TEXT")]
    template: Option<Template>,
    #[command(flatten)]
    look: Look,
    /// How often the other stores are scanned in the background [default: 15]
    #[arg(long, value_name = "SECONDS")]
    refresh_interval: Option<u32>,
    // These two are ccusage's, and change nothing here: no line is ever an old one.
    #[arg(long, hide = true)]
    cache: bool,
    #[arg(long, hide = true)]
    no_cache: bool,
    /// This is the background process, for a session's id and transcript
    #[arg(long, hide = true, num_args = 2, allow_hyphen_values = true)]
    refresh_for: Vec<OsString>,
}

/// What the line learns, the quickest first.
enum Learnt {
    Input(Box<Result<Input>>),
    Quotas(Vec<QuotaStatus>),
    Waiting(Vec<Slice>),
    Spending(Box<Result<Spending, EngineError>>),
}

pub fn run(context: &mut Context, arguments: Arguments) -> Result<()> {
    context.engine.refuse_filters_but_agent("the status line's only filter is --agent, for today's cost")?;
    if arguments.install || arguments.uninstall {
        return if arguments.install { install::install(context) } else { install::uninstall(context) };
    }
    if let [id, transcript] = &arguments.refresh_for[..] {
        let session = StatusSession { id: id.to_string_lossy().into(), transcript: transcript.into() };
        return Ok(context.engine.refresh_for(&session)?);
    }
    if io::stdin().is_terminal() {
        return Err(
            EngineError::wrong_call("Claude Code runs this; set it up with `pawtrail statusline --install`").into()
        );
    }
    draw(context, &arguments)
}

fn draw(context: &mut Context, arguments: &Arguments) -> Result<()> {
    let (engine, config) = (&context.engine, context.engine.status_config());
    let deadline = Instant::now() + Duration::from_millis(config.deadline_ms.into());
    let (sender, learnt) = mpsc::channel();
    let (worker, every_seconds) = (engine.clone(), arguments.refresh_interval.unwrap_or(config.refresh_seconds));
    // Whatever this thread is stuck on at the deadline ends with the process.
    thread::spawn(move || learn(&worker, every_seconds, deadline, &sender));
    let mut known = Known::default();
    let outcome = loop {
        match learnt.recv_timeout(deadline.saturating_duration_since(Instant::now())) {
            Ok(Learnt::Input(input)) => known.input = Some((*input)?),
            Ok(Learnt::Quotas(quotas)) => known.quotas = quotas,
            Ok(Learnt::Waiting(waiting)) => known.waiting = waiting,
            Ok(Learnt::Spending(spending)) => break spending.map_err(|error| error.to_string()),
            Err(_) => break Err(format!("no answer within {} ms", config.deadline_ms)),
        }
    };
    match &outcome {
        Ok(spending) if context.debug => {
            output::notice(if spending.is_from_cache { "answered from the cache" } else { "answered from the ledger" })
        }
        Ok(_) => {}
        Err(cause) => output::warning(&format!("costs are unknown: {cause}")),
    }
    known.take_spending(outcome.ok());

    let is_money = |field| matches!(field, Field::Session | Field::Today | Field::Block | Field::Burn);
    let value =
        |field| known.field(field, &arguments.look, engine.now).filter(|_| context.out.shows_cost || !is_money(field));
    let line = arguments.template.as_ref().unwrap_or(&config.format).fill(value);
    Ok(match context.out.format {
        Format::Json => context.out.json(&known.as_json(anstream::adapter::strip_str(&line).to_string())),
        Format::Table => context.out.line(line),
        _ => context.out.line(anstream::adapter::strip_str(&line)),
    }?)
}

fn learn(engine: &Engine, every_seconds: u32, deadline: Instant, line: &Sender<Learnt>) -> Option<()> {
    let input = Input::read();
    let read = input.as_ref().ok().map(|input| (input.session(), input.quotas(engine.now)));
    line.send(Learnt::Input(Box::new(input))).ok()?;
    let (session, sent) = read?;
    let mut quotas = engine.take_claude_readings(&sent);
    quotas.retain(|quota| !quota.expired || sent.iter().any(|sent| sent.window_minutes == quota.window_minutes));
    line.send(Learnt::Quotas(quotas)).ok()?;
    line.send(Learnt::Waiting(engine.others_waiting(&session))).ok()?;

    match refresher(&session).and_then(|command| engine.start_refresher(command, every_seconds)) {
        Ok(Some(child)) => wait_for_scan(engine, child, every_seconds, deadline),
        Ok(None) => {}
        Err(error) => output::warning(&format!("the other stores are not being scanned: {error}")),
    }
    line.send(Learnt::Spending(Box::new(engine.spending(&session, every_seconds)))).ok()
}

/// This program again, with the same options.
fn refresher(session: &StatusSession) -> io::Result<Command> {
    let mut command = Command::new(std::env::current_exe()?);
    command.args(std::env::args_os().skip(1)).arg("--refresh-for").arg(&session.id).arg(&session.transcript);
    Ok(command)
}

/// After a pause, a quarter of the time is worth spending on an exact figure in place of a lower bound.
fn wait_for_scan(engine: &Engine, mut refresher: Child, every_seconds: u32, deadline: Instant) {
    let end = Instant::now() + deadline.saturating_duration_since(Instant::now()) / 4;
    while engine.is_ledger_behind(every_seconds) && Instant::now() < end && matches!(refresher.try_wait(), Ok(None)) {
        thread::sleep(Duration::from_millis(2));
    }
}
