use std::io::{self, IsTerminal, Write};
use std::sync::mpsc;
use std::time::Duration;

use anstyle::Style;
use anyhow::Result;
use clap::Args;
use jiff::Timestamp;
use pawtrail_engine::live::{State, View, Viewer, timer_text};
use pawtrail_engine::model::Moment;
use pawtrail_engine::report::project_name;
use pawtrail_engine::{Follow, Follower, LiveSession};
use serde_json::{Value, json};

use super::Context;
use crate::output::{self, BAD, CAUTION, Cell, Column, DIM, Format, GOOD, Output, Table, text};

const TICK: Duration = Duration::from_secs(1);
const CLEAR_SCREEN: &str = "\x1b[H\x1b[J";

#[derive(Args)]
pub struct Arguments {
    /// Go on, and show each change; with --json, as one line each
    #[arg(short, long, visible_alias = "watch")]
    pub follow: bool,
    /// Show a made-up session, as CODOGOTCHI_DEMO=1 also asks
    #[arg(long)]
    demo: bool,
}

struct Picture {
    sessions: Vec<LiveSession>,
    view: View,
    warnings: Vec<String>,
    now: Moment,
}

pub fn run(context: &mut Context, arguments: Arguments) -> Result<()> {
    let mut viewer = context.engine.viewer(arguments.demo)?;
    if arguments.follow {
        return follow(context, viewer);
    }
    let (snapshot, engine, now) = (context.refresh_quietly(), &context.engine, Timestamp::now().into());
    engine.feed_pets(snapshot, viewer.folder(), now);
    let view = viewer.glance(now);
    let sessions = engine.live_sessions(snapshot, viewer.folder(), now);
    let picture = Picture::new(sessions, view, snapshot.warnings(&engine.filter), now);
    output::warnings(&picture.warnings);
    match context.out.format {
        Format::Json => context.out.json(&picture.json())?,
        _ => picture.draw(&mut context.out, usize::MAX)?,
    }
    Ok(())
}

fn follow(context: &mut Context, mut viewer: Viewer) -> Result<()> {
    let (folder, (scanned, scans)) = (viewer.folder().clone(), mpsc::sync_channel(1));
    let follower = Follower::start(context.engine.clone(), Follow::Usage, move |current| {
        current.engine.feed_pets(&current.snapshot, &folder, Timestamp::now().into());
        let _ = scanned.try_send(());
    });
    let (out, mut last) = (&mut context.out, None::<Picture>);
    loop {
        let (current, now) = (follower.wait(), Timestamp::now().into());
        let view = viewer.tick(now);
        let sessions = current.engine.live_sessions(&current.snapshot, viewer.folder(), now);
        let picture = Picture::new(sessions, view, current.warnings(&current.engine.filter), now);
        if out.format == Format::Table && io::stdout().is_terminal() {
            picture.redraw(out)?;
        } else if last.as_ref().is_none_or(|last| !picture.says_the_same_as(last)) {
            if last.as_ref().is_none_or(|last| last.warnings != picture.warnings) {
                output::warnings(&picture.warnings);
            }
            match out.format {
                Format::Json => out.json_line(&picture.json())?,
                _ => picture.draw(out, usize::MAX).and_then(|()| out.line(""))?,
            }
        }
        out.flush()?;
        last = Some(picture);
        let _ = scans.recv_timeout(TICK);
    }
}

impl Picture {
    fn new(sessions: Vec<LiveSession>, view: View, of_ledger: Vec<String>, now: Moment) -> Self {
        Self { warnings: [view.problems.clone(), of_ledger].concat(), sessions, view, now }
    }

    /// Timers aside.
    fn says_the_same_as(&self, other: &Self) -> bool {
        let timeless = |picture: &Self| {
            let mut all = picture.json();
            all["windows"].as_array_mut().into_iter().flatten().for_each(|window| window["turnMillis"] = Value::Null);
            all
        };
        timeless(self) == timeless(other)
    }

    fn json(&self) -> Value {
        let Self { sessions, view: View { windows, away, rpg, .. }, warnings, .. } = self;
        json!({"sessions": sessions, "windows": windows, "away": away, "rpg": rpg, "warnings": warnings})
    }

    fn redraw(&self, out: &mut Output) -> io::Result<()> {
        /// For the heading and the notes.
        const SPARE_LINES: usize = 7;
        let size = terminal_size::terminal_size_of(io::stdout());
        out.width = size.map_or(out.width, |(width, _)| width.0.into());
        // Past the writer that would strip it along with colour.
        write!(io::stdout(), "{CLEAR_SCREEN}")?;
        self.draw(
            out,
            size.map_or(usize::MAX, |(_, height)| usize::from(height.0).saturating_sub(SPARE_LINES).max(1)),
        )?;
        self.warnings.iter().take(2).try_for_each(|warning| out.note(CAUTION, warning))
    }

    fn draw(&self, out: &mut Output, most_rows: usize) -> io::Result<()> {
        if self.sessions.is_empty() && out.format == Format::Table {
            out.line("No agent is working or waiting.")?;
        } else {
            out.table(self.table(most_rows, out.width))?;
        }
        if let Some(more @ 1..) = self.sessions.len().checked_sub(most_rows) {
            out.note(DIM, &format!("and {more} more"))?;
        }
        if self.view.no_hook_has_run {
            out.note(
                DIM,
                "No hook has run yet. After `pawtrail hooks install`, this shows what each agent does and waits for.",
            )?;
        } else if self.sessions.iter().any(|live| live.state.is_none()) {
            out.note(DIM, "Active: no hook reports on it, but it wrote to its store that long ago.")?;
        }
        Ok(())
    }

    fn table(&self, most_rows: usize, width: usize) -> Table {
        let has = |test: fn(&LiveSession) -> bool| self.sessions.iter().any(test);
        let mut table = Table::new([
            Column::label("Agent", "agent"),
            Column::name("Project", "project"),
            Column::name("Session", "title"),
            Column::label("Id", "session").dispensable(1).drawn_if(has(|live| live.title.is_some())),
            Column::label("State", "state"),
            Column::name("Waits for", "waitsFor").drawn_if(has(|live| live.needs_user)),
            Column::number("For", "since"),
            Column::money("Cost", "totalCost"),
        ]);
        let ids = text::ShortIds::of(self.sessions.iter().filter_map(|live| live.session.as_deref()));
        for live in self.sessions.iter().take(most_rows) {
            let lasted = |since: Moment| Cell::Short {
                shown: timer_text(self.now.millis() - since.millis()),
                whole: since.to_string(),
            };
            let id = live.session.as_deref().map_or(text::UNKNOWN, |id| ids.shown(id));
            // What a session waits for needs the room more.
            let name = text::shortened(live.title.as_deref().unwrap_or(id), (width / 2).saturating_sub(24).max(14));
            let cost = live.sums.as_ref().map_or(text::Worth::Unknown, text::Worth::alone);
            table.styled_row(
                style(live),
                [
                    Cell::text(&live.agent),
                    Cell::short(project_name, live.project.as_deref()),
                    Cell::Short { shown: name.into(), whole: live.title.clone().unwrap_or_default() },
                    Cell::short(|id| ids.shown(id), live.session.as_deref()),
                    Cell::Short {
                        shown: live.state_label().into(),
                        whole: live.state.map_or("active", Into::into).into(),
                    },
                    live.waits_for().map_or(Cell::Blank, Cell::Text),
                    live.since.map_or(Cell::Unknown, lasted),
                    cost.into(),
                ],
            );
        }
        table
    }
}

fn style(live: &LiveSession) -> Style {
    match live.state {
        Some(State::WaitingForInput) => CAUTION.bold(),
        Some(State::Errored) => BAD,
        _ if live.needs_user => GOOD,
        Some(state) if !state.is_in_flight() => DIM,
        _ => Style::new(),
    }
}
