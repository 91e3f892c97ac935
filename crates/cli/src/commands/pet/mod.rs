//! A command for everything that a pet's menu, the tray and the settings page do.

mod packages;
mod settings;
mod target;

use std::path::PathBuf;

use anyhow::Result;
use clap::Subcommand;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use pawtrail_engine::live::{Mode, Setting, View, Viewer, WindowKey, origin_label};
use serde_json::json;

use self::target::Target;
use super::Context;
use crate::output::{self, Cell, Column, DIM, Format, Table, text};

#[derive(Subcommand)]
pub enum Action {
    /// The pets that a viewer would show if it started now, and those that would be away
    Status,
    /// Bring back a pet that is hidden, dismissed or archived; without one, all of them
    Show {
        pet: Option<String>,
        /// The same as naming none
        #[arg(long, conflicts_with = "pet")]
        all: bool,
    },
    /// Take a pet off the screen until it is shown again
    Hide { pet: String },
    /// Make a pet idle whose agent stopped without a word
    #[command(visible_alias = "idle")]
    ForceIdle { pet: String },
    /// Close a pet's bubble, which makes it idle
    Dismiss { pet: String },
    /// Give a pet a name of up to 24 characters; without one, take its name away
    Rename { pet: String, name: Vec<String> },
    /// Delete a session's state and name; its next event brings it back
    Prune { pet: String },
    /// Whether an agent has its own pet, shares one, has only a strip of badges, or has none
    #[command(visible_alias = "set-mode")]
    Mode {
        #[arg(value_name = "AGENT")]
        origin: String,
        #[arg(ignore_case = true, value_parser = modes())]
        mode: Mode,
    },
    /// Change a setting; without one, list them all
    #[command(visible_alias = "settings")]
    Set(settings::Arguments),
    /// The pets to choose from: built in, installed, and Codex's
    List,
    /// Add a Codex or Codogotchi pet package, from a folder or a zip
    Install {
        package: PathBuf,
        /// Replace an installed pet of the same id
        #[arg(long)]
        replace: bool,
    },
    /// Choose the default pet, or an agent's own; the id `default` undoes that
    Assign {
        id: String,
        #[arg(value_name = "AGENT")]
        origins: Vec<String>,
    },
}

fn modes() -> impl TypedValueParser<Value = Mode> {
    PossibleValuesParser::new(Mode::ALL.iter().map(<&str>::from)).try_map(|name| name.to_lowercase().parse())
}

pub fn run(context: &mut Context, action: Option<Action>) -> Result<()> {
    let (mut viewer, now) = (context.engine.viewer(false)?, context.engine.now);
    let folder = viewer.folder().clone();
    let find = |typed: &str| Target::named(typed, &folder, now);
    let done = match action.unwrap_or(Action::Status) {
        Action::Status => {
            if folder.config().rpg_enabled {
                context.engine.feed_pets(context.refresh_quietly(), &folder, now);
            }
            return status(context, &viewer.glance(now));
        }
        Action::Set(arguments) => return settings::run(context, &folder, arguments),
        Action::List => return packages::list(context, &folder),
        Action::Install { package, replace } => packages::install(context, &folder, &package, replace)?,
        Action::Assign { id, origins } => packages::assign(context, &folder, &id, &origins)?,
        Action::Show { pet: None, .. } => {
            viewer.show_all(now)?;
            "Every pet is shown, up to each agent's cap.".into()
        }
        Action::Show { pet: Some(pet), .. } => show(&mut viewer, &find(&pet)?, context)?,
        Action::Hide { pet } => {
            let windows = find(&pet)?.windows()?;
            windows.iter().try_for_each(|window| folder.hide(window))?;
            format!("Hidden until `pawtrail pet show`: {}", names(&windows))
        }
        Action::ForceIdle { pet } | Action::Dismiss { pet } => {
            let target = find(&pet)?;
            if target.slices.is_empty() {
                return Err(target.absence().into());
            }
            let window = target.only_window()?;
            folder.force_idle(&window, now)?;
            match target.slices.iter().all(|slice| slice.is_stale(now)) {
                true => format!("{window} has had no event for two hours, and was left as it is."),
                false => format!("{window} is idle."),
            }
        }
        Action::Rename { pet, name } => {
            let window = find(&pet)?.only_window()?;
            folder.rename(&window, &name.join(" "))?;
            folder
                .labels()
                .rename(&window)
                .map_or(format!("{window} has no name of yours."), |name| format!("{window} is now “{name}”."))
        }
        Action::Prune { pet } => {
            let session = find(&pet)?.only_session()?;
            viewer.prune(&session)?;
            format!("Pruned {session}.")
        }
        Action::Mode { origin, mode } => {
            let origin = target::origin(&origin, context, &folder)?;
            folder.set(Setting::Mode(origin.clone(), mode), now)?;
            format!("{}'s mode is now {mode}.", origin_label(&origin))
        }
    };
    say(context, &done)
}

fn say(context: &mut Context, done: &str) -> Result<()> {
    Ok(match context.out.format {
        Format::Json => context.out.json(&json!({"message": done})),
        _ => context.out.line(text::printable(done)),
    }?)
}

fn names(windows: &[WindowKey]) -> String {
    itertools::join(windows, ", ")
}

fn show(viewer: &mut Viewer, target: &Target, context: &Context) -> Result<String> {
    let windows = target.windows()?;
    // A session can be covered by a newer one in the window that they share.
    let covered =
        Some(&target.key).filter(|key| !windows.contains(key) && !matches!(windows[..], [WindowKey::Session(_), ..]));
    let (hidden, now) = (viewer.folder().app_state().hidden, context.engine.now);
    if target.slices.is_empty() && !windows.iter().any(|window| hidden.contains(window)) {
        return Err(target.absence().into());
    }
    match covered {
        Some(key) => viewer.show(key, now).and_then(|()| viewer.folder().unhide(&windows[0]))?,
        None => windows.iter().try_for_each(|window| viewer.show(window, now))?,
    }
    Ok(format!("Shown: {}", names(&windows)))
}

fn status(context: &mut Context, view: &View) -> Result<()> {
    output::warnings(&view.problems);
    let out = &mut context.out;
    if out.format == Format::Json {
        return Ok(
            out.json(&json!({"windows": view.windows, "away": view.away, "rpg": view.rpg, "warnings": view.problems}))?
        );
    }
    let columns = [("Pet", "key"), ("Name", "label"), ("State", "state"), ("Says", "bubble")];
    let mut table = Table::new(columns.map(|(title, key)| Column::name(title, key)));
    for window in &view.windows {
        let says = window.conflict.clone().or(window.bubble.clone()).map_or(Cell::Blank, Cell::Text);
        table.row([Cell::text(&window.key), Cell::text(&window.label), Cell::text(window.badge), says]);
    }
    for away in &view.away {
        table.styled_row(DIM, [Cell::text(&away.key), Cell::text(&away.label), Cell::text(away.why), Cell::Blank]);
    }
    match view.windows.len() + view.away.len() {
        0 if out.format == Format::Table && view.no_hook_has_run => {
            out.line("No hook has run yet; see `pawtrail hooks install`.")
        }
        0 if out.format == Format::Table => {
            out.line("No pet is out: no agent with one has had a session in the last day.")
        }
        _ if out.format == Format::Table => out.table(table).and_then(|()| {
            out.note(DIM, "As a viewer would start now. One that runs keeps its own seats and dismisses idle pets.")
        }),
        _ => out.table(table),
    }?;
    if let Some(rpg) = view.rpg {
        let (level, percent, hearts) =
            (rpg.level, (rpg.level_fraction * 100.0).floor(), f64::from(rpg.half_hearts) / 2.0);
        out.aside(Default::default(), &format!("Level {level} ({percent}%), {hearts} of 3 hearts"))?;
    }
    Ok(())
}
