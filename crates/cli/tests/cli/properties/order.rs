use std::fs;

use fastrand::Rng;
use itertools::Itertools;
use serde_json::Value;

use super::{for_each_fixture, seeds};
use crate::every_agent::backdate;
use crate::home::{CONFIG, Home, buckets};

/// A later file takes the place of each. They hold counts that it lacks, to show that they are then not read.
const DECOYS: [&str; 2] = ["chatSessions/vents.json", "s1/session.jsonl"];

#[test]
fn any_order_of_any_agents_files_gives_the_same_totals() {
    for_each_fixture(|home, options, random| {
        let totals = |folder: &str| {
            let totals = home.json(&format!("daily {options} --data-dir {folder}"))["totals"].take();
            (buckets(&totals), ["unsplitTokens", "credits", "reportedCost"].map(|name| totals[name].clone()))
        };
        let mut files = home.files("").into_iter().collect_vec();
        let whole = totals("whole");
        files.iter().for_each(|(path, _)| fs::remove_file(home.path(path)).unwrap());
        random.shuffle(&mut files);
        files.sort_by_key(|(path, _)| DECOYS.iter().any(|decoy| path.ends_with(decoy)));
        let mut last = None;
        for (path, bytes) in &files {
            home.write(path, bytes);
            backdate(&home.path(path));
            last = Some(totals("in-turn"));
        }
        assert_eq!(last, Some(whole), "{options}: {:?}", files.iter().map(|(path, _)| path).collect_vec());
    });
}

#[test]
fn any_order_of_copies_deletions_and_imports_gives_the_same_rows() {
    let rows = |home: &Home| -> Value { home.json("report --by hour,agent,model,session --sort key")["rows"].take() };
    let sample = Home::fixture();
    let (files, whole) = (sample.files(""), rows(&sample));
    for seed in seeds() {
        let mut random = Rng::with_seed(seed);
        let machines = ["alder", "birch", "cedar"].map(|name| {
            let home = Home::new();
            home.write(CONFIG, format!("machine = '{name}'"));
            home
        });
        let mut arrivals = files.iter().flat_map(|file| vec![file; random.usize(1..=2)]).collect_vec();
        random.shuffle(&mut arrivals);
        let mut bundles = Vec::new();
        for (number, (path, bytes)) in arrivals.into_iter().enumerate() {
            let home = &machines[random.usize(..3)];
            home.write(path, bytes);
            if path.starts_with(".claude/projects") && random.bool() {
                home.write(format!(".config/claude/{}", path.strip_prefix(".claude").unwrap().display()), bytes);
            }
            if let Some(earlier) = random.choice(&bundles) {
                home.text(&format!("import {earlier}"));
            }
            bundles.push(sample.path(format!("{number}.bundle")).display().to_string());
            home.text(&format!("export --bundle {}", bundles[number]));
            if random.bool() {
                fs::remove_file(home.path(path)).unwrap();
            }
        }
        random.shuffle(&mut bundles);
        let last = &machines[random.usize(..3)];
        bundles.iter().for_each(|bundle| drop(last.text(&format!("import {bundle}"))));
        assert_eq!(rows(last), whole, "seed {seed}");
    }
}
