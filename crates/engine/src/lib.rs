//! Configuration, and the one door for front ends.
//!
//! An [`Engine`] is built from [`Options`] and the user's config. [`Engine::refresh`] brings the ledger up to date and
//! returns a [`Snapshot`], which answers every question about usage, and [`Engine::archive`] does the same for an
//! [`Archive`] of conversations. A [`Follower`] keeps both current for a front end that stays open. Front ends only draw
//! what they are given, in the words of [`text`].

mod agents;
mod archive;
mod bundle;
mod calendar;
mod config;
mod config_edit;
mod config_text;
mod delta;
pub mod diff;
mod drift;
mod error;
mod follower;
mod forget;
mod health;
mod homes;
mod import;
mod limits;
mod live_sessions;
mod overview;
mod own_prices;
mod paths;
mod pet_folder;
mod plan;
mod plugins;
mod recovery;
mod refresh;
mod resume;
mod saver;
mod selection;
mod sessions;
mod setup;
mod snapshot;
mod snapshot_lock;
mod status;
mod succession;
mod team;
pub mod text;
mod uncounted;
mod watching;
mod whole_file;

pub use archive::Archive;
pub use archive::files::{Change, EditedFile};
pub use archive::said::{MessageReader, Said};
pub use archive::tools::{Runs, ToolKey, ToolReport};
pub use archive::transcript::{Step, Transcript, Turn};
pub use bundle::{Bundle, BundleOptions, Bundled, ExportError, Merged};
pub use calendar::parse_weekday;
pub use error::EngineError;
pub use follower::{Current, Follow, Follower};
pub use forget::Forgetting;
pub use health::{AgentHealth, Status};
pub use import::{CursorUsage, Import, Imported};
pub use limits::{BlockEstimate, BudgetStatus, Gauge, Level, Limits, Period, QuotaStatus};
pub use live_sessions::LiveSession;
pub use overview::Overview;
pub use paths::whole_path;
pub use pawtrail_agents::{AGENTS, Agent, Platform};
pub use pawtrail_history as history;
pub use pawtrail_ledger::{Machines, create_private_folder};
pub use pawtrail_live as live;
pub use pawtrail_scan::Meter;
pub use pawtrail_team as server;
pub use pawtrail_watchdog as watchdog;
pub use plan::PlanValue;
pub use resume::Resumption;
pub use selection::Selection;
pub use sessions::{SessionOrder, SessionRow, main_project};
pub use setup::{Engine, Options};
pub use snapshot::{Snapshot, Warning};
pub use status::{Field, RunningBlock, Spending, StatusConfig, StatusSession, StatusSetting, Template};
pub use team::{Detail, Initialised, Pushed, Pusher};
pub use whole_file::WholeFile;
pub use {pawtrail_model as model, pawtrail_prices as prices, pawtrail_report as report};
