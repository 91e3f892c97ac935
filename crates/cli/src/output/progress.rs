use std::io::{IsTerminal, stderr};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant};

use indicatif::ProgressStyle;
use pawtrail_engine::Meter;

/// Work that ends sooner shows no bar at all.
const PATIENCE: Duration = Duration::from_millis(500);

/// For one piece of work.
pub struct ProgressBar {
    label: &'static str,
    started: Instant,
    is_terminal: bool,
    total: AtomicU64,
    done: AtomicU64,
    bar: OnceLock<indicatif::ProgressBar>,
}

impl ProgressBar {
    pub fn new(label: &'static str) -> Self {
        let (total, done, bar) = Default::default();
        Self { label, started: Instant::now(), is_terminal: stderr().is_terminal(), total, done, bar }
    }

    fn show(&self) -> indicatif::ProgressBar {
        let style = ProgressStyle::with_template("{msg} {wide_bar:.cyan/dim} {bytes}/{total_bytes}");
        let style = style.expect("the template is valid").progress_chars("━╸─");
        indicatif::ProgressBar::new(0).with_style(style).with_message(self.label)
    }
}

impl Meter for ProgressBar {
    fn expect(&self, bytes: u64) {
        self.total.fetch_add(bytes, Relaxed);
    }

    fn advance(&self, bytes: u64) {
        let done = self.done.fetch_add(bytes, Relaxed) + bytes;
        if self.is_terminal && self.started.elapsed() > PATIENCE {
            let bar = self.bar.get_or_init(|| self.show());
            bar.set_length(self.total.load(Relaxed));
            bar.set_position(done);
        }
    }
}

impl Drop for ProgressBar {
    fn drop(&mut self) {
        self.bar.get().inspect(|bar| bar.finish_and_clear());
    }
}
