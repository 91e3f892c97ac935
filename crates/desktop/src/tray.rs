//! The tray icon: today's cost, the limits, and the way back for pets that are away.

use std::sync::Arc;
use std::sync::mpsc::{self, Receiver};

use eframe::egui::{Context, ViewportId};
use pawtrail_engine::text;
use tray_icon::menu::{Menu, MenuEvent, MenuItem, PredefinedMenuItem};
use tray_icon::{Icon, TrayIcon, TrayIconBuilder};

use crate::action::{Action, Change};
use crate::model::Model;
use crate::settings::away_name;
use crate::{platform, usage};

/// The settings list them all.
const MOST_AWAY: usize = 12;

#[derive(PartialEq)]
enum Entry {
    /// Without an action it is only there to be read.
    Line(String, Option<Action>),
    Rule,
}

pub struct Tray {
    icon: TrayIcon,
    entries: Vec<Entry>,
    clicks: Receiver<MenuEvent>,
}

impl Tray {
    pub fn new(context: &Context) -> anyhow::Result<Self> {
        let (context, (sender, clicks)) = (context.clone(), mpsc::channel());
        MenuEvent::set_event_handler(Some(Arc::new(move |click| {
            let _ = sender.send(click);
            context.request_repaint_of(ViewportId::ROOT);
        })));
        let picture = platform::icon();
        let icon = Icon::from_rgba(picture.rgba, picture.width, picture.height)?;
        let icon = TrayIconBuilder::new().with_id("pawtrail").with_icon(icon).build()?;
        Ok(Self { icon, entries: Vec::new(), clicks })
    }

    pub fn chosen(&self) -> Vec<Action> {
        let action = |click: MenuEvent| {
            self.entries.iter().find_map(|entry| match entry {
                Entry::Line(_, Some(action)) if id(action) == click.id.0 => Some(action.clone()),
                _ => None,
            })
        };
        self.clicks.try_iter().filter_map(action).collect()
    }

    pub fn update(&mut self, model: &Model) -> anyhow::Result<()> {
        let entries = entries(model);
        if entries == self.entries {
            return Ok(());
        }
        self.entries = entries;
        let menu = Menu::new();
        for entry in &self.entries {
            let Entry::Line(words, action) = entry else {
                menu.append(&PredefinedMenuItem::separator())?;
                continue;
            };
            // A single ampersand would mark a mnemonic.
            let words = text::printable(words).replace('&', "&&");
            menu.append(&MenuItem::with_id(
                action.as_ref().map(id).unwrap_or_default(),
                words,
                action.is_some(),
                None,
            ))?;
        }
        self.icon.set_menu(Some(Box::new(menu)));
        Ok(self.icon.set_tooltip(Some(&model.usage.today))?)
    }
}

/// A click names its action and not its place, since the menu may have changed while it was open.
fn id(action: &Action) -> String {
    format!("{action:?}")
}

fn entries(model: &Model) -> Vec<Entry> {
    let note = |words: String| Entry::Line(words, None);
    let item = |words: &str, action: Action| Entry::Line(words.to_owned(), Some(action));
    let gauges = model.usage.gauges.iter();
    let mut entries = vec![note(model.usage.today.clone())];
    entries.extend(gauges.map(|gauge| note(format!("{}: {}, {}", gauge.label, usage::reading(gauge), gauge.detail))));
    entries.extend([Entry::Rule, note(model.summary())]);
    let notices = model.problems().count() + model.usage.notes.len();
    if notices > 0 {
        entries.push(item(&format!("See {}…", text::counted(notices as u64, "notice")), Action::OpenSettings));
    }
    for away in model.view.away.iter().take(MOST_AWAY) {
        entries.push(item(&format!("Show {}", away_name(away)), Change::Show(away.key.clone()).into()));
    }
    entries.push(Entry::Line("Show All".to_owned(), model.can_show_all().then(|| Change::ShowAll.into())));
    entries.extend([Entry::Rule, item("Settings…", Action::OpenSettings), item("Quit", Action::Quit)]);
    entries
}
