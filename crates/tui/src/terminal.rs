//! Takes the terminal over, and gives it back whatever happens.

use std::backtrace::{Backtrace, BacktraceStatus};
use std::io::{self, Write};
use std::panic::{self, AssertUnwindSafe};
use std::sync::mpsc;

use pawtrail_engine::text;
use ratatui::DefaultTerminal;
use ratatui::backend::CrosstermBackend;
use ratatui::crossterm::event::{DisableBracketedPaste, DisableMouseCapture, EnableBracketedPaste, EnableMouseCapture};
use ratatui::crossterm::terminal::{EnterAlternateScreen, LeaveAlternateScreen, disable_raw_mode, enable_raw_mode};
use ratatui::crossterm::{execute, style};

/// What any thread's panic says is held back until the ordinary screen is there to keep it. A panic that is caught, as a
/// reader's is, thus leaves the dashboard whole.
pub fn with_terminal<T>(work: impl FnOnce(&mut DefaultTerminal) -> io::Result<T>) -> io::Result<T> {
    let (keep, panics) = mpsc::channel();
    let usual_hook = panic::take_hook();
    panic::set_hook(Box::new(move |panic| drop(keep.send((panic.to_string(), Backtrace::capture())))));
    let outcome = panic::catch_unwind(AssertUnwindSafe(|| work(&mut take()?)));
    let given_back = give_back();
    panic::set_hook(usual_hook);
    for (message, trace) in panics.try_iter() {
        let trace = if trace.status() == BacktraceStatus::Captured { trace.to_string() } else { String::new() };
        let _ = write!(io::stderr(), "pawtrail {}\n{trace}", text::printable_lines(&message));
    }
    let outcome = outcome.unwrap_or_else(|panic| panic::resume_unwind(panic))?;
    given_back.map(|()| outcome)
}

fn take() -> io::Result<DefaultTerminal> {
    // The canvas leaves colours out by itself. Crossterm's way of doing so also resets bold and reverse.
    style::force_color_output(true);
    enable_raw_mode()?;
    execute!(io::stdout(), EnterAlternateScreen, EnableMouseCapture, EnableBracketedPaste)?;
    DefaultTerminal::new(CrosstermBackend::new(io::stdout()))
}

fn give_back() -> io::Result<()> {
    execute!(io::stdout(), DisableBracketedPaste, DisableMouseCapture, LeaveAlternateScreen).and(disable_raw_mode())
}
