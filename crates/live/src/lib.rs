//! Hook events, the pet folder, the pool of windows and the RPG.
//!
//! An agent's hook hands each event to [`Folder::record`], which leaves one [`Slice`] a session in a [`Folder`] that
//! Codogotchi can share. A [`Viewer`] reads that folder once a second, and its pool decides which [`Window`]s exist.
//! [`Hooks`] puts the hook into the agents' own settings. Every step is told the time; only the lock reads a clock.

mod actions;
mod agents;
mod demo;
mod files;
mod folder;
mod hook;
mod install;
mod json_file;
mod key;
mod logs;
mod pool;
mod removal;
mod rpg;
mod state;
mod sweep;
mod view;
mod viewer;

use std::fmt::Display;
use std::path::Path;

pub use agents::{Hooked, agent_of, origin_label};
pub use files::app_state::{AppState, Frame};
pub use files::assignments::{Assignments, BUILT_IN_PET};
pub use files::config::{HudMode, PetConfig};
pub use files::customization::{Customization, Mode};
pub use files::labels::Labels;
pub use files::prompts::Prompts;
pub use files::setting::Setting;
pub use files::sidecar::Ticket;
pub use files::slice::{Attention, Reason, Slice, timer_text};
pub use folder::Folder;
pub use hook::Delivery;
pub use install::{HookStatus, Hooks, Installed};
pub use json_file::JsonFile;
pub use key::{SessionKey, WindowKey};
pub use removal::Mention;
pub use rpg::{Health, Rpg};
pub use state::State;
pub use view::{Absence, Away, Mood, View, Window};
pub use viewer::Viewer;

#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct LiveError(String);

impl LiveError {
    fn at(path: &Path, cause: impl Display) -> Self {
        Self(format!("{}: {cause}", path.display()))
    }
}

type Result<T = ()> = std::result::Result<T, LiveError>;
