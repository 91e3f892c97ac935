use std::collections::BTreeSet;

use rayon::prelude::*;
use serde_json::Value;

use super::{DataCopy, PAGE, SESSIONS, ask, home_after, is_deleted, page_start, place_of};
use crate::home::{DATA, Home};

const ARCHIVE: &str = "history.db";
const EXPORT: &str = "export --only messages";
const NO_TEXT: &str = "[damaged in the archive]";

/// Each message's session, key and text.
fn messages(lines: &str) -> BTreeSet<(u64, String, String)> {
    let message = |line: &str| {
        let message: Value = serde_json::from_str(line).unwrap();
        let [session, key, text] = ["session", "key", "text"].map(|name| message[name].as_str().unwrap().to_owned());
        (session.parse().unwrap(), key, text)
    };
    lines.lines().map(message).collect()
}

/// Damage that shows only in the middle of an answer is recovered by the next run, and the first says so.
fn answer(home: &Home, command: &str, damaged: &DataCopy) -> (String, String) {
    let command = format!("{command} {}", damaged.option);
    let mut run = home.run(&command);
    if run.status != 0 {
        assert!(run.stderr.contains("run this again"), "{command}: {}", run.stderr);
        run = home.run(&command);
    }
    assert_eq!(run.status, 0, "{command}: {}", run.stderr);
    (run.stdout, run.stderr)
}

#[test]
fn a_flipped_bit_in_a_block_costs_only_the_text_of_a_deleted_log() {
    let home = home_after("sync");
    let damaged = DataCopy::new(&home, "flipped", ARCHIVE, |bytes| {
        for session in [22, 23] {
            let query = format!(
                "SELECT texts FROM block JOIN message ON block = block.id JOIN thread ON thread = thread.id
                 WHERE session = '{session}'"
            );
            let block: Vec<u8> = ask(&home, ARCHIVE, &query);
            let middle = place_of(bytes, &block) + block.len() / 2;
            bytes[middle] ^= 1;
        }
    });
    let (shown, told) = answer(&home, "show 23", &damaged);
    assert!(shown == home.text("show 23") && told.contains("Kept: 795 messages. Lost: 4 messages."), "{told}");
    damaged.assert_is_set_aside_once();
    assert!(answer(&home, "show 22", &damaged).0.contains(NO_TEXT));
    let found = home.json(&format!("search otter --limit 0 {}", damaged.option));
    assert_eq!(found["hits"].as_array().unwrap().len() as u64, SESSIONS - 1);
    assert_eq!(home.json(&format!("forget --yes --session 22 {}", damaged.option))["messages"], 2);
}

#[test]
fn a_lost_top_page_costs_nothing() {
    let home = home_after("sync");
    let top = page_start(&home, ARCHIVE, "name = 'message' AND pagetype = 'internal'");
    let damaged = DataCopy::new(&home, "zeroed", ARCHIVE, |bytes| bytes[top..][..PAGE].fill(0));
    assert!(answer(&home, EXPORT, &damaged).0 == home.text(EXPORT));
    damaged.assert_is_set_aside_once();
}

#[test]
fn any_cut_or_zeroed_page_keeps_the_logs_that_exist_and_tells_of_what_is_lost() {
    let home = home_after("sync");
    let whole = messages(&home.text(EXPORT));
    let pages = home.path(DATA).join(ARCHIVE).metadata().unwrap().len() as usize / PAGE;
    let zeroed = (0..pages).map(|page| (page, false));
    let cases: Vec<_> = zeroed.chain((0..pages).step_by(4).map(|page| (page, true))).collect();
    cases.into_par_iter().for_each(|(page, is_cut)| {
        let damaged = DataCopy::new(&home, &format!("{page}-{is_cut}"), ARCHIVE, |bytes| match is_cut {
            true => bytes.truncate(page * PAGE),
            false => bytes[page * PAGE..][..PAGE].fill(0),
        });
        let (lines, told) = answer(&home, EXPORT, &damaged);
        let (left, case) = (messages(&lines), format!("{}: {told}", damaged.option));
        assert!(left.difference(&whole).all(|(.., text)| text == NO_TEXT), "{case}");
        assert!(whole.difference(&left).all(|(session, ..)| is_deleted(*session)), "{case}");
        if left != whole {
            assert!(told.contains("Lost: ") && !told.contains("Lost: none"), "{case}");
            damaged.assert_is_set_aside_once();
        }
    });
}
