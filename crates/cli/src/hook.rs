//! `pawtrail hook AGENT`. An agent obeys a hook's output and exit status, so there is none and it is 0, whatever happens.

use std::ffi::OsString;
use std::io::{self, IsTerminal, Read, Write};
use std::{env, panic};

use clap::Args;
use jiff::Timestamp;
use jiff::tz::TimeZone;
use pawtrail_engine::live::{Delivery, Folder, Hooked};

/// A payload can hold a whole file. A larger one is read to its end, and dropped.
const LARGEST_PAYLOAD: u64 = 64 << 20;

#[derive(Args)]
pub struct Arguments {
    /// claude, codex, gemini, qwen, droid, copilot, vscode, cursor, antigravity, opencode or pi
    agent: OsString,
    /// The event's name, if its payload has none
    event: Option<OsString>,
}

impl Arguments {
    /// Without clap, which is slow to start and exits with 2 on a wrong call. Only a person gets help.
    pub fn of_this_run() -> Option<Self> {
        let mut words = env::args_os().skip(1);
        words.next().filter(|command| command == "hook")?;
        let arguments = Self { agent: words.next().unwrap_or_default(), event: words.next() };
        let asks_for_help =
            ["--help", "-h", ""].iter().any(|word| arguments.agent == *word) && io::stdin().is_terminal();
        (!asks_for_help).then_some(arguments)
    }
}

pub fn run(arguments: &Arguments) {
    panic::set_hook(Box::new(|_| {}));
    let agent = arguments.agent.to_str().and_then(Hooked::named);
    let _ = panic::catch_unwind(|| record(agent, arguments.event.as_deref().and_then(|event| event.to_str())));
    if agent == Some(Hooked::Antigravity) {
        let _ = writeln!(io::stdout(), "{{}}");
    }
}

fn record(agent: Option<Hooked>, event: Option<&str>) -> Option<()> {
    let (now, mut payload) = (Timestamp::now().into(), Vec::with_capacity(16 << 10));
    let length = io::stdin().take(LARGEST_PAYLOAD).read_to_end(&mut payload).ok()?;
    if length as u64 == LARGEST_PAYLOAD {
        return io::copy(&mut io::stdin(), &mut io::sink()).ok().map(drop);
    }
    let delivery = Delivery {
        agent: agent?,
        event,
        payload: &payload,
        is_copilot_cli: env::var_os("COPILOT_CLI").is_some(),
        terminal_bundle_id: env::var("__CFBundleIdentifier").ok(),
    };
    Folder::from_env()?.record(&delivery, now, TimeZone::system).ok()
}
