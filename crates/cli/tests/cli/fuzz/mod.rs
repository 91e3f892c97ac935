//! Feeds every parser mutations of our fixtures. `scripts/fuzz` does so for a time, and the tests for a few cases.
//!
//! A target and a case's number fix the input. Cases run in a child of this test program, under caps, so a panic, a
//! stack overflow, a hang and a blow-up of memory all end the same way, and leave the input behind.

mod findings;
mod mutation;
mod targets;

use std::collections::BTreeSet;
use std::ops::Range;
use std::process::{Command, exit};
use std::time::{Duration, Instant};
use std::{env, fs, panic};

use itertools::Itertools;
use rayon::prelude::*;

use crate::capped::capped;

const THIS_TEST: &str = "fuzz::no_mutation_crashes_a_parser";
/// Makes this test the child: `TARGET FIRST END MILLISECONDS`.
const ORDER: &str = "PAWTRAIL_FUZZ_ORDER";
const LATEST_CASE: &str = "case";

const MOST_MIB: u64 = 1024;
const MOST_CPU_SECONDS: u64 = 45;
/// A child starts no case after this long, so only one that hangs reaches the cap.
const SHIFT: Duration = Duration::from_secs(15);

#[test]
fn no_mutation_crashes_a_parser() {
    if let Ok(order) = env::var(ORDER) {
        return rayon::scope(|_| work(&order));
    }
    let setting = |name: &str| env::var(format!("PAWTRAIL_FUZZ_{name}")).ok().filter(|value| !value.is_empty());
    let number = |name| setting(name).map(|value| value.parse::<u64>().expect("a whole number"));
    let mut targets = targets::all();
    if let Some(named) = setting("TARGETS") {
        let find = |name| *targets.iter().find(|it| it.name == name).unwrap_or_else(|| panic!("no target {name}"));
        targets = named.split(',').map(find).collect();
    }
    let first = number("CASE").unwrap_or(0);
    let crashes: usize = match number("SECONDS").map(Duration::from_secs) {
        Some(time) => targets.iter().map(|target| supervise(target.name, first..u64::MAX, time)).sum(),
        None => targets.par_iter().map(|it| supervise(it.name, first..first + it.quick_cases, Duration::MAX)).sum(),
    };
    assert_eq!(crashes, 0, "crashes");
}

/// Runs at least one case, goes on after a crash, and returns how many distinct ones there were.
fn supervise(target: &str, cases: Range<u64>, time: Duration) -> usize {
    let (started, mut next, mut causes) = (Instant::now(), cases.start, BTreeSet::new());
    while next == cases.start || (next < cases.end && started.elapsed() < time) {
        let scratch = tempfile::tempdir().unwrap();
        let millis = time.saturating_sub(started.elapsed()).min(SHIFT).as_millis();
        let mut child = Command::new(env::current_exe().unwrap());
        child.args([THIS_TEST, "--exact", "--nocapture"]).current_dir(&scratch).env_clear();
        child.env("HOME", scratch.path()).env("TMPDIR", scratch.path()).env("TZ", "UTC");
        child.env(ORDER, format!("{target} {next} {} {millis}", cases.end));
        let output = capped(&child, MOST_MIB, MOST_CPU_SECONDS).output().unwrap();
        let stderr = String::from_utf8_lossy(&output.stderr);
        let latest = fs::read_to_string(scratch.path().join(LATEST_CASE));
        let case: u64 = latest.unwrap_or_else(|_| panic!("{target} did not start: {stderr}")).parse().unwrap();
        // The line of a stack overflow names its thread, which differs from run to run.
        let cause = stderr.lines().find(|line| !line.is_empty() && !line.starts_with("thread")).unwrap_or_default();
        if !output.status.success() && causes.insert(cause.to_owned()) {
            let told: String = stderr.trim().chars().take(1000).collect();
            println!("CRASH ({}): scripts/fuzz 0 {target} {case}\n{told}", output.status);
            println!("Its input is below {}", scratch.keep().display());
        }
        next = case + 1;
    }
    let (count, seconds) = (next - cases.start, started.elapsed().as_secs());
    println!("{target}: {count} cases from {} in {seconds} s, {} crashes", cases.start, causes.len());
    causes.len()
}

fn work(order: &str) {
    // A scan survives a reader's panic, and unwinding would remove the input.
    panic::set_hook(Box::new(|panic| {
        eprintln!("{panic}");
        exit(1)
    }));
    let (name, numbers) = order.split_once(' ').unwrap();
    let [first, end, millis] = numbers.split(' ').map(|number| number.parse().unwrap()).collect_array().unwrap();
    let target = targets::all().into_iter().find(|target| target.name == name).unwrap();
    let (mut run, started) = ((target.prepare)(name), Instant::now());
    for case in (first..end).take_while(|case| *case == first || started.elapsed() < Duration::from_millis(millis)) {
        fs::write(LATEST_CASE, case.to_string()).unwrap();
        run(case);
    }
}
