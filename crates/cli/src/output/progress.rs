use std::io::{IsTerminal, stderr};
use std::time::{Duration, Instant};

use indicatif::{ProgressDrawTarget, ProgressStyle};
use pawtrail_engine::Meter;

/// Work that ends sooner shows no bar at all.
const PATIENCE: Duration = Duration::from_millis(500);

pub struct ProgressBar {
    started: Instant,
    /// `None` where no one would see it.
    bar: Option<indicatif::ProgressBar>,
}

impl ProgressBar {
    pub fn new() -> Self {
        let hidden = || {
            let style = ProgressStyle::with_template("{msg} {wide_bar:.cyan/dim} {percent:>3}%");
            indicatif::ProgressBar::hidden().with_style(style.expect("the template is valid").progress_chars("━╸─"))
        };
        Self { started: Instant::now(), bar: stderr().is_terminal().then(hidden) }
    }
}

impl Meter for ProgressBar {
    fn begin(&self, task: &'static str, bytes: u64) {
        if let Some(bar) = &self.bar {
            bar.set_message(task);
            bar.set_length(bytes);
            bar.set_position(0);
        }
    }

    fn advance(&self, bytes: u64) {
        if let Some(bar) = &self.bar {
            if bar.is_hidden() && self.started.elapsed() > PATIENCE {
                bar.set_draw_target(ProgressDrawTarget::stderr());
            }
            bar.inc(bytes);
        }
    }
}

impl Drop for ProgressBar {
    fn drop(&mut self) {
        self.bar.iter().for_each(indicatif::ProgressBar::finish_and_clear);
    }
}
