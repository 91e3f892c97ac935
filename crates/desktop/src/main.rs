//! pawtrail's desktop pets and tray.
//!
//! Once a second the [`model::Model`] asks the live view what to show. The [`desk::Desk`] keeps a window for each
//! answer. Windows only draw, and return [`action::Action`]s; every decision and number comes from the engine.

#![windows_subsystem = "windows"]

mod action;
mod app;
mod bubble;
mod cast;
mod desk;
mod instance;
mod menu;
mod model;
mod pet;
mod platform;
mod preferences;
mod screens;
mod settings;
mod theme;
mod tray;
mod usage;
mod welcome;

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::anyhow;
use clap::Parser;
use pawtrail_engine::{Engine, Options};

use crate::app::App;
use crate::instance::Instance;
use crate::model::Model;

/// Pets that show what your coding agents are doing, and a tray with today's cost.
///
/// Right-click a pet for its menu. Starting the app again opens its settings.
#[derive(Parser)]
#[command(version)]
struct Arguments {
    /// Open the settings
    #[arg(long)]
    settings: bool,
    /// Tour the states with a made-up session, and leave the real ones alone
    #[arg(long)]
    demo: bool,
    /// Where the ledger is kept
    #[arg(long, env = "PAWTRAIL_DATA_DIR", value_name = "DIR")]
    data_dir: Option<PathBuf>,
    /// pawtrail's config file
    #[arg(long, env = "PAWTRAIL_CONFIG", value_name = "FILE")]
    config: Option<PathBuf>,
    #[arg(long = usage::PRINT_OPTION, hide = true)]
    print_usage: bool,
}

fn main() -> ExitCode {
    let arguments = Arguments::parse();
    if !arguments.print_usage {
        platform::keep_no_freed_memory();
    }
    match run(arguments) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}

fn run(arguments: Arguments) -> anyhow::Result<()> {
    let engine = Engine::new(Options { data_dir: arguments.data_dir, config: arguments.config, ..Options::default() })?;
    if arguments.print_usage {
        return usage::print(&engine);
    }
    let viewer = engine.viewer(arguments.demo)?;
    let Some(instance) = Instance::claim(&engine.data_dir, viewer.folder().root())? else {
        eprintln!("pawtrail-desktop is already running, and opens its settings");
        return Ok(());
    };
    let model = Model::new(engine, viewer)?;
    if model.view.windows.is_empty() && model.view.is_onboarded && !arguments.settings {
        eprintln!("{}. Start pawtrail-desktop again for its settings.", model.summary());
    }
    let start =
        |context: &eframe::CreationContext| Ok(Box::new(App::new(context, model, instance, arguments.settings)) as _);
    eframe::run_native("pawtrail", platform::options(), Box::new(start))
        .map_err(|error| anyhow!("no window could be opened, which needs a display with OpenGL 2: {error}"))
}
