//! What the user can ask for, from any window or the tray.

use std::path::PathBuf;

use pawtrail_engine::live::{Frame, Hooked, SessionKey, Setting, WindowKey};

use crate::preferences::Preferences;

#[derive(Clone, Debug, PartialEq)]
pub enum Action {
    Change(Change),
    OpenMenu(WindowKey),
    CloseMenu,
    OpenSettings,
    CloseSettings,
    /// Gives a pet this many points on each side.
    Resize(WindowKey, f64),
    /// Where a window is, or what it shows beside it, has changed.
    Rearrange,
    Quit,
}

/// An action that writes a file.
#[derive(Clone, Debug, PartialEq)]
pub enum Change {
    Show(WindowKey),
    ShowAll,
    Hide(WindowKey),
    ForceIdle(WindowKey),
    Dismiss(WindowKey),
    Rename(WindowKey, String),
    Prune(SessionKey),
    Place(WindowKey, Frame),
    Set(Setting),
    Prefer(Preferences),
    /// No origin means the default; no pet means that the origin follows the default.
    Assign {
        origin: Option<String>,
        pet: Option<String>,
    },
    InstallPet(PathBuf),
    InstallHooks(Vec<Hooked>),
    UninstallHook(Hooked),
    FinishOnboarding,
}

/// What one pass over a window asked for.
#[derive(Default)]
pub struct Actions(pub Vec<Action>);

impl Actions {
    pub fn push(&mut self, action: impl Into<Action>) {
        self.0.push(action.into());
    }
}

impl From<Change> for Action {
    fn from(change: Change) -> Self {
        Self::Change(change)
    }
}

impl From<Setting> for Action {
    fn from(setting: Setting) -> Self {
        Change::Set(setting).into()
    }
}
