//! pawtrail's terminal dashboard.
//!
//! Keys, scans and searches wake one loop. The `App` holds a `View` of the latest scan, and a `Pane` for each tab. A
//! pane asks the engine when the view or its own question changes, and keeps the answer; a frame only lays out the part
//! of it that is visible, on a `Canvas`, which also notes what a click on each place would do. A key that comes before
//! what it acts on waits for that, so typing ahead gives what waiting would.

mod app;
mod canvas;
mod chrome;
mod input;
mod list;
mod panes;
mod prose;
mod resume;
mod scope;
mod sheet;
mod terminal;
#[cfg(test)]
mod tests;
mod theme;
mod transcript;
mod view;

use std::process::Command;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Sender};
use std::time::Duration;
use std::{io, thread};

use pawtrail_engine::model::Moment;
use pawtrail_engine::{Engine, Follow, Follower};
use ratatui::DefaultTerminal;
use ratatui::crossterm::event::{self, Event};
use signal_hook::consts::{SIGINT, SIGTERM};
pub use terminal::with_terminal;

use self::app::{App, Outcome};

/// How soon the keyboard is let go after the dashboard has ended.
const KEYBOARD_PATIENCE: Duration = Duration::from_millis(500);

enum Wake {
    Terminal(io::Result<Event>),
    Scanned,
    Searched,
    ScansEnded,
}

/// Runs until the user leaves. If that is to resume a session, it returns the agent's command.
pub fn run(engine: Engine, has_colour: bool) -> io::Result<Option<Command>> {
    // A long scan fills the global pool, and a key must not wait for its end.
    let pool = rayon::ThreadPoolBuilder::new().num_threads(rayon::current_num_threads()).build();
    pool.map_err(io::Error::other)?.install(|| with_terminal(|terminal| attend(terminal, engine, has_colour)))
}

fn attend(terminal: &mut DefaultTerminal, engine: Engine, has_colour: bool) -> io::Result<Option<Command>> {
    let (waker, wakes) = mpsc::channel();
    let is_told_to_end = Arc::new(AtomicBool::new(false));
    for signal in [SIGINT, SIGTERM] {
        signal_hook::flag::register(signal, is_told_to_end.clone())?;
    }
    let mut app = App::new(&engine, has_colour, waker.clone()).map_err(io::Error::other)?;
    let (scans, folder) = (Scans(waker.clone()), app.folder().clone());
    let follower = Follower::start(engine, Follow::UsageAndHistory, move |current| {
        scans.tell(Wake::Scanned);
        current.engine.feed_pets(&current.snapshot, &folder, current.engine.now);
    });
    let _listening = listen(waker);

    let mut has_changed = true;
    while !is_told_to_end.load(Ordering::Relaxed) {
        if app.tick(now()) || has_changed {
            terminal.draw(|frame| app.draw(frame))?;
        }
        has_changed = false;
        // All that has come is handled before the next frame, so that a held key never runs behind.
        for wake in wakes.recv_timeout(app.patience()).into_iter().chain(wakes.try_iter()) {
            match wake {
                Wake::Terminal(Ok(Event::Resize(..))) => {}
                Wake::Terminal(event) => {
                    if !app.hear(event?) {
                        continue;
                    }
                }
                Wake::Scanned => app.show(follower.wait(), now()),
                Wake::Searched => {}
                Wake::ScansEnded => {
                    return Err(io::Error::other("scanning has stopped, so the figures would go stale"));
                }
            }
            match app.catch_up() {
                Outcome::Quit => return Ok(None),
                Outcome::Resume(agent) => return Ok(Some(*agent)),
                Outcome::Done | Outcome::TooEarly => has_changed = true,
            }
        }
    }
    Ok(None)
}

fn now() -> Moment {
    jiff::Timestamp::now().into()
}

/// It lives on the follower's thread, and so also tells of that thread's end.
struct Scans(Sender<Wake>);

impl Scans {
    fn tell(&self, wake: Wake) {
        let _ = self.0.send(wake);
    }
}

impl Drop for Scans {
    fn drop(&mut self) {
        self.tell(Wake::ScansEnded);
    }
}

/// Until what it returns is dropped, since a resumed agent needs the keyboard.
fn listen(waker: Sender<Wake>) -> Arc<()> {
    let listening = Arc::new(());
    let wanted = Arc::downgrade(&listening);
    thread::spawn(move || {
        while wanted.strong_count() > 0 {
            let event = event::poll(KEYBOARD_PATIENCE).and_then(|has_come| has_come.then(event::read).transpose());
            if event.transpose().is_some_and(|event| waker.send(Wake::Terminal(event)).is_err()) {
                break;
            }
        }
    });
    listening
}
