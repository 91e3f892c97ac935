//! Configuration, and the one door for front ends.
//!
//! An [`Engine`] is built from [`Options`] and the user's config. [`Engine::refresh`] brings the ledger up to date and
//! returns a [`Snapshot`], which answers every question about usage. Front ends only draw what they are given.

mod archive;
mod bundle;
mod config;
mod config_text;
pub mod diff;
mod error;
mod files;
mod follower;
mod forget;
mod health;
mod homes;
mod import;
mod limits;
mod live_sessions;
mod overview;
mod own_prices;
mod pet_folder;
mod plan;
mod plugins;
mod refresh;
mod resume;
mod said;
mod sessions;
mod setup;
mod snapshot;
mod snapshot_lock;
mod status;
mod succession;
mod team;
pub mod text;
mod transcript;
mod uncounted;
mod watch;

pub use archive::Archive;
pub use bundle::{Bundle, BundleOptions, Bundled, ExportError, Merged};
pub use error::EngineError;
pub use files::{Change, EditedFile};
pub use follower::{Current, Follow, Follower};
pub use forget::Forgetting;
pub use health::{AgentHealth, Status};
pub use import::{CursorUsage, Import, Imported};
pub use limits::{BlockEstimate, BudgetStatus, Gauge, Level, Limits, Period, QuotaStatus};
pub use live_sessions::LiveSession;
pub use overview::Overview;
pub use pawtrail_agents::{AGENTS, Agent, Platform};
pub use pawtrail_history as history;
pub use pawtrail_ledger::{Machines, create_private_folder};
pub use pawtrail_live as live;
pub use pawtrail_scan::Meter;
pub use pawtrail_team as server;
pub use pawtrail_watchdog as watchdog;
pub use plan::PlanValue;
pub use resume::Resumption;
pub use said::{MessageReader, Said};
pub use sessions::{SessionOrder, SessionRow};
pub use setup::{Engine, Options, Selection, parse_weekday};
pub use snapshot::{Snapshot, Warning};
pub use status::{Field, RunningBlock, Spending, StatusConfig, StatusSession, StatusSetting, Template};
pub use team::{Detail, Initialised, Pushed, Pusher};
pub use transcript::{Step, Transcript, Turn};
pub use watch::whole_path;
pub use {pawtrail_model as model, pawtrail_prices as prices, pawtrail_report as report};
