//! What is fuzzed: each entry of the registry, and every other parser of ours.

mod bundle;
mod commands;
mod hook;
mod pet;
mod prices;
pub mod questions;
mod readers;
mod seals;
mod store;

use std::path::Path;

use pawtrail_engine::AGENTS;

/// Runs the case with a number, and panics if it goes wrong.
type Run = Box<dyn FnMut(u64)>;

#[derive(Clone, Copy)]
pub struct Target {
    pub name: &'static str,
    /// How many cases the tests run.
    pub quick_cases: u64,
    /// It is given the name.
    pub prepare: fn(&str) -> Run,
}

pub fn all() -> Vec<Target> {
    let target = |name, quick_cases, prepare| Target { name, quick_cases, prepare };
    let others = [
        target("plugin", 20, readers::plugin as fn(&str) -> Run),
        target("csv", 20, readers::csv),
        target("bundle", 4, bundle::whole),
        target("bundle-records", 20, bundle::records),
        target("hook", 20, hook::payloads),
        target("statusline", 4, commands::status_line),
        target("price-page", 20, prices::page),
        target("price-catalogues", 20, prices::catalogues),
        target("watchdog", 2, prices::watchdog),
        target("pet", 10, pet::packages),
        target("commands", 2, commands::on_any_store),
    ];
    AGENTS.iter().map(|agent| target(agent.id, 6, readers::agent)).chain(others).collect()
}

const SEEDS: &str = "fixtures/fuzz";

fn seed(name: &str) -> Vec<u8> {
    std::fs::read(Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(SEEDS).join(name)).unwrap()
}
