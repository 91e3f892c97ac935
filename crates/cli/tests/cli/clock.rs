//! The real clock, for the few tests that cannot do without it.

use std::thread;
use std::time::{Duration, Instant};

use jiff::{SignedDuration, Timestamp};

#[track_caller]
pub fn wait_until(mut holds: impl FnMut() -> bool) {
    let end = Instant::now() + Duration::from_secs(300);
    while !holds() {
        assert!(Instant::now() < end, "it never came about");
        thread::sleep(Duration::from_millis(20));
    }
}

/// Lets the turn of an hour or a day go by, if it is near, for a test that compares two programs' idea of now.
pub fn keep_clear_of(turn: &str, zone: &str) {
    let period = |at: Timestamp| at.in_tz(zone).unwrap().strftime(turn).to_string();
    wait_until(|| period(Timestamp::now()) == period(Timestamp::now() + SignedDuration::from_mins(2)));
}

pub const A_NEW_HOUR: &str = "%H";
pub const MIDNIGHT: &str = "%d";
