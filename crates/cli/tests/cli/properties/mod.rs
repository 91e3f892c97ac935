//! What must hold however logs arrive and wherever a run is cut off. `PAWTRAIL_TEST_SEEDS=N` tries N seeds, not one.

mod appends;
#[cfg(unix)]
mod kills;
mod order;
mod pinned;

use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};

use fastrand::Rng;
use itertools::{Itertools, iproduct};
use pawtrail_engine::AGENTS;
use rayon::prelude::*;

use crate::every_agent::{IN_THE_SAMPLE_HOME, fixture};
use crate::home::Home;

fn seeds() -> Range<u64> {
    0..std::env::var("PAWTRAIL_TEST_SEEDS").map_or(1, |count| count.parse().unwrap())
}

/// Gives `check` each fixture as a home, with the options that read it, once for each seed.
fn for_each_fixture(check: impl Fn(&Home, &str, &mut Rng) + Sync) {
    let agents = AGENTS.iter().filter(|agent| !IN_THE_SAMPLE_HOME[1..].contains(&agent.id));
    let fails = |(id, seed): &(&str, u64)| {
        let (home, setup) = fixture(id);
        let agents = if IN_THE_SAMPLE_HOME.contains(id) { IN_THE_SAMPLE_HOME.join(",") } else { id.to_string() };
        let mut random = Rng::with_seed(xxhash_rust::xxh3::xxh3_64_with_seed(id.as_bytes(), *seed));
        catch_unwind(AssertUnwindSafe(|| check(&home, &format!("{setup} --agent {agents}"), &mut random))).is_err()
    };
    let cases = iproduct!(agents.map(|agent| agent.id), seeds()).collect_vec();
    let failed: Vec<_> = cases.into_par_iter().filter(fails).collect();
    assert!(failed.is_empty(), "these agents failed, with these seeds: {failed:?}");
}
