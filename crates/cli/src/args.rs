use std::path::PathBuf;
use std::str::FromStr;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{ArgAction, Args, Parser, Subcommand, value_parser};
use jiff::civil::Weekday;
use pawtrail_engine::{Options, Platform, Selection, parse_weekday};
use strum::VariantNames;

use crate::commands::{
    agents, blocks, explain, export, files, forget, grouped, hooks, import, live, periods, pet, price, prices, resume,
    search, serve, sessions, show, sync, team, tools, watchdog,
};
use crate::output::Format;

/// An exact ledger of what your coding agents used and cost.
///
/// With no command, it shows this month at a glance. Cost is list value: what the API would charge, not your bill.
#[derive(Parser)]
#[command(name = "pawtrail", version, disable_version_flag = true, max_term_width = 100)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Option<Command>,
    /// Print the version
    #[arg(short = 'v', short_alias = 'V', long, action = ArgAction::Version)]
    version: Option<bool>,
    #[command(flatten)]
    filters: Filters,
    #[command(flatten)]
    pub display: Display,
    #[command(flatten)]
    pub setup: Setup,
}

#[derive(Subcommand)]
pub enum Command {
    /// Usage by day
    Daily(periods::Arguments),
    /// Usage by week
    Weekly(periods::Arguments),
    /// Usage by month, beside what your plans cost
    Monthly(periods::Arguments),
    /// Usage by session, the dearest first
    Session(sessions::Arguments),
    /// Usage by five-hour billing window, as estimated from the times of calls
    Blocks(blocks::Arguments),
    /// How near you are to the providers' quotas and to your own budgets
    Limits(crate::commands::limits::Arguments),
    /// One line for Claude Code's status bar; --install sets it up
    Statusline(crate::commands::statusline::Arguments),
    /// Usage grouped any way, such as --by month,project
    Report(grouped::Arguments),
    /// Where a number comes from: each call with its file, its dropped copies and its rates
    Explain(explain::Arguments),
    /// What one call costs, and why
    Price(price::Arguments),
    /// List or update the rates, or set your own
    #[command(subcommand)]
    Prices(prices::Action),
    /// Where each agent was looked for, what was found, and what went wrong
    Agents(agents::Arguments),
    /// Find text in any conversation, of any agent
    Search(search::Arguments),
    /// Read a conversation, with its diffs and each turn's cost
    Show(show::Arguments),
    /// Which sessions edited a file or folder, and how
    Files(files::Arguments),
    /// Which tools run, and how often they fail
    Tools(tools::Arguments),
    /// Go on with a session in its own agent and folder
    Resume(resume::Arguments),
    /// Serve usage, limits and history to an agent, over the Model Context Protocol
    Mcp,
    /// Copy what is new into the ledger and the history
    Sync(sync::Arguments),
    /// Open the dashboard in a browser
    Serve(serve::Arguments),
    /// Open the dashboard in this terminal
    Tui,
    /// Write calls and conversations as JSON Lines or CSV, or a bundle for another machine
    Export(export::Arguments),
    /// Add another machine's bundle, a backup, or Cursor's usage CSV
    Import(import::Arguments),
    /// Remove conversations for good, by --session, --project, --machine, --since or --until
    Forget(forget::Arguments),
    /// Which agents are working, and which wait for you
    Live(live::Arguments),
    /// Let agents report what they are doing: install, uninstall or status
    Hooks {
        #[command(subcommand)]
        action: Option<hooks::Action>,
    },
    /// Take one event from an agent; `hooks install` sets this up
    Hook(crate::hook::Arguments),
    /// Show, hide, name, choose and set up the pets
    ///
    /// A PET is an agent, the start of a session's id, `combined`, or a name that you gave it.
    Pet {
        #[command(subcommand)]
        action: Option<pet::Action>,
    },
    /// Add up a whole team's usage on a PostgreSQL server; read it with --team
    #[command(subcommand)]
    Team(team::Action),
    /// Check for unknown model ids, changed rates and changed log formats
    Watchdog(watchdog::Arguments),
    /// Print the script that completes commands and options in a shell
    Completions(crate::commands::completions::Arguments),
    /// Write a man page for each command
    Man(crate::commands::man::Arguments),
}

impl Command {
    pub fn stays_open(&self) -> bool {
        match self {
            Self::Sync(arguments) => arguments.watch,
            Self::Team(team::Action::Push(arguments)) => arguments.watch,
            Self::Mcp | Self::Serve(_) | Self::Statusline(_) | Self::Tui => true,
            Self::Live(arguments) => arguments.follow,
            _ => false,
        }
    }

    pub fn can_ask_the_team(&self) -> bool {
        use Command::*;
        let is_report = matches!(self, Daily(_) | Weekly(_) | Monthly(_) | Session(_) | Blocks(_) | Report(_));
        is_report || matches!(self, Explain(_) | Export(_) | Mcp | Serve(_))
    }
}

#[derive(Args)]
#[command(next_help_heading = "Filters")]
struct Filters {
    /// First day: 2026-12-01, 20261201, 2026-12, today, yesterday or 7d
    #[arg(global = true, short, long, value_name = "DATE")]
    since: Option<String>,
    /// Last day
    #[arg(global = true, short, long, value_name = "DATE")]
    until: Option<String>,
    /// Only these agents; naming one turns it on
    #[arg(global = true, long = "agent", value_name = "ID,…", value_delimiter = ',')]
    agents: Vec<String>,
    /// Only these model ids
    #[arg(global = true, long = "model", value_name = "ID,…", value_delimiter = ',')]
    models: Vec<String>,
    /// Only these projects, by name or path
    #[arg(global = true, short, long = "project", value_name = "NAME,…", value_delimiter = ',')]
    projects: Vec<String>,
    /// Only the sessions whose ids start so
    #[arg(global = true, long = "session", value_name = "ID,…", value_delimiter = ',')]
    sessions: Vec<String>,
    /// Only these machines, by name
    #[arg(global = true, long = "machine", value_name = "NAME,…", value_delimiter = ',')]
    machines: Vec<String>,
    /// Only these members of the team
    #[arg(global = true, long = "user", value_name = "NAME,…", value_delimiter = ',')]
    users: Vec<String>,
    /// Where days are cut [default: the system's zone]
    #[arg(global = true, short = 'z', long, value_name = "ZONE")]
    timezone: Option<String>,
    /// The day on which a week starts [default: monday]
    #[arg(global = true, short = 'w', long, value_name = "DAY", value_parser = parse_weekday)]
    start_of_week: Option<Weekday>,
    /// The day on which a month starts [default: 1]
    #[arg(global = true, long, value_name = "DAY", value_parser = value_parser!(i8).range(1..=31))]
    billing_day: Option<i8>,
}

#[derive(Args)]
#[command(next_help_heading = "Output")]
pub struct Display {
    /// Short for --format json
    #[arg(global = true, short, long, conflicts_with = "format")]
    pub json: bool,
    /// How to write the answer [default: table]
    #[arg(global = true, long, ignore_case = true)]
    pub format: Option<Format>,
    /// Show only the main columns
    #[arg(global = true, long)]
    pub compact: bool,
    /// Leave out dollars
    #[arg(global = true, long)]
    pub no_cost: bool,
    /// Use colour even in a pipe
    #[arg(global = true, long, overrides_with = "no_color")]
    pub color: bool,
    /// Use no colour, as NO_COLOR also asks
    #[arg(global = true, long)]
    pub no_color: bool,
}

#[derive(Args)]
#[command(next_help_heading = "Setup")]
pub struct Setup {
    /// Read this home instead, apart from your own ledger and config
    #[arg(global = true, long, value_name = "DIR")]
    home: Option<PathBuf>,
    /// The layout of that home [default: this system's]
    #[arg(global = true, long, ignore_case = true, value_parser = one_of::<Platform>())]
    platform: Option<Platform>,
    /// Where the ledger is kept
    #[arg(global = true, long, value_name = "DIR", env = "PAWTRAIL_DATA_DIR", hide_env_values = true)]
    data_dir: Option<PathBuf>,
    /// The config file, in TOML
    #[arg(global = true, long, value_name = "FILE", env = "PAWTRAIL_CONFIG", hide_env_values = true)]
    config: Option<PathBuf>,
    /// Answer from the team's server, and not from this machine
    #[arg(global = true, long, value_name = "URL", num_args = 0..=1, require_equals = true, default_missing_value = "")]
    team: Option<String>,
    /// Say what the scan did and how long it took
    #[arg(global = true, short, long)]
    pub debug: bool,
    /// Use one core
    #[arg(global = true, long)]
    pub single_thread: bool,
    /// Let the watchdog fetch no rates; reports never do
    #[arg(global = true, short = 'O', long)]
    pub offline: bool,
    // These two are ccusage's, and change nothing here.
    #[arg(global = true, long, hide = true)]
    all: bool,
    #[arg(global = true, long, hide = true)]
    debug_samples: Option<u32>,
}

impl Cli {
    pub fn options(&self) -> Options {
        let Self { filters, setup, .. } = self;
        Options {
            home: setup.home.clone(),
            platform: setup.platform,
            data_dir: setup.data_dir.clone(),
            config: setup.config.clone(),
            writes_config: matches!(&self.command, Some(Command::Prices(action)) if action.writes_config())
                || matches!(&self.command, Some(Command::Team(team::Action::Init(_)))),
            team: setup.team.clone(),
            timezone: filters.timezone.clone(),
            start_of_week: filters.start_of_week,
            billing_day: filters.billing_day,
            selection: Selection {
                since: filters.since.clone(),
                until: filters.until.clone(),
                agents: filters.agents.clone(),
                models: filters.models.clone(),
                projects: filters.projects.clone(),
                sessions: filters.sessions.clone(),
                machines: filters.machines.clone(),
                users: filters.users.clone(),
            },
        }
    }
}

/// Lets help and errors list the names of an enum from another crate.
pub fn one_of<T>() -> impl TypedValueParser<Value = T>
where
    T: VariantNames + FromStr<Err = strum::ParseError> + Clone + Send + Sync + 'static,
{
    PossibleValuesParser::new(T::VARIANTS).try_map(|name| name.parse())
}

#[cfg(test)]
mod tests {
    use clap::CommandFactory;

    #[test]
    fn no_two_options_clash() {
        super::Cli::command().debug_assert();
    }
}
