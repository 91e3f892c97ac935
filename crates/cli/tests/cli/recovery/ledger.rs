use std::fs;

use fastrand::Rng;
use rayon::prelude::*;

use super::{DataCopy, LONG, PAGE, SESSIONS, ask, calls_in, home_after, is_deleted, log, page_start, place_of};
use crate::clock::{MIDNIGHT, keep_clear_of};
use crate::home::{CONFIG, DATA, Home};

const LEDGER: &str = "ledger.db";

struct Outcome {
    missing: Vec<u64>,
    warning: String,
}

/// Whatever the damage, no session has a wrong number, no log that exists is left out, and no loss goes untold.
fn outcome(home: &Home, damaged: &DataCopy) -> Outcome {
    let report = home.json(&format!("report --by agent,session {}", damaged.option));
    let (rows, warning) = (report["rows"].as_array().unwrap(), report["warnings"].to_string());
    let mut missing: Vec<_> = (0..SESSIONS).collect();
    for row in rows {
        let session: u64 = row["session"].as_str().unwrap().parse().unwrap();
        assert!(row["agent"] == "claude" && row["totalTokens"] == (1000 + session) * calls_in(session), "{row}");
        missing.retain(|other| *other != session);
    }
    let case = format!("{}: {warning}", damaged.option);
    assert!(missing.iter().all(|session| is_deleted(*session)), "{case}");
    if warning != "[]" {
        assert!(warning.contains("is set aside as ledger.damaged-") && report["warnings"][1].is_null(), "{case}");
        damaged.assert_is_set_aside_once();
    }
    assert!(missing.is_empty() || (warning.contains("Lost: ") && !warning.contains("Lost: none")), "{case}");
    Outcome { missing, warning }
}

fn after(home: &Home, name: &str, harm: impl FnOnce(&mut Vec<u8>)) -> Outcome {
    outcome(home, &DataCopy::new(home, name, LEDGER, harm))
}

fn long_segment(home: &Home) -> Vec<u8> {
    ask(home, LEDGER, "SELECT records FROM segment ORDER BY length(records) DESC")
}

#[test]
fn a_broken_header_or_a_lost_top_page_costs_nothing() {
    let home = home_after("daily");
    let zeroed = ["name = 'segment' AND path = '/'", "name = 'source' AND path = '/'", "name = 'segment_by_source'"];
    let zeroed = zeroed.map(|condition| page_start(&home, LEDGER, condition)).map(|start| start..start + PAGE);
    for bytes in [0..16, 16..18, 60..64, 100..108].into_iter().chain(zeroed) {
        let Outcome { missing, warning } = after(&home, &format!("{bytes:?}"), |all| all[bytes].fill(0));
        assert!(missing.is_empty() && warning.contains("Kept: 699 records."), "{warning}");
    }
}

#[test]
fn a_flipped_bit_in_a_count_is_noticed_and_costs_only_its_log() {
    let home = home_after("daily");
    let segment = long_segment(&home);
    let Outcome { missing, warning } = after(&home, "flipped", |bytes| {
        let start = place_of(bytes, &segment[segment.len() - 1000..][..500]);
        let count = start + place_of(&bytes[start..], &1000_u32.to_le_bytes());
        bytes[count] ^= 1;
    });
    let told = format!("Kept: {} records. Lost: what was read from {}.", SESSIONS - 1, home.path(log(0)).display());
    assert!(missing == [0] && warning.contains(&told), "{warning}");
}

#[test]
fn what_sqlite_does_not_notice_is_noticed() {
    let home = home_after("daily");
    let renamed = after(&home, "renamed", |bytes| {
        let agent = place_of(bytes, format!("claude{}", home.path(log(0)).display()).as_bytes());
        bytes[agent] ^= 1;
    });
    assert!(renamed.missing == [0] && renamed.warning.contains(&format!("Lost: {LONG} records.")));
    for table in ["segment", "source"] {
        let leaf = page_start(&home, LEDGER, &format!("name = '{table}' AND pagetype = 'leaf' ORDER BY ncell DESC"));
        let Outcome { missing, warning } = after(&home, table, |bytes| bytes[leaf + 4] -= 1);
        assert!(missing.len() <= 1 && warning.contains("Kept: ") && !warning.contains("Lost: none"), "{warning}");
    }
    let tombstones = page_start(&home, LEDGER, "name = 'tombstones'");
    assert!(
        after(&home, "tombstones", |bytes| bytes[tombstones + 4] = 0).warning.contains("forgotten, it may be back")
    );
}

#[test]
fn any_cut_zeroed_page_or_flipped_bit_gives_right_numbers_and_tells_of_what_is_lost() {
    let home = home_after("daily");
    let sound = fs::read(home.path(DATA).join(LEDGER)).unwrap();
    (0..sound.len() / PAGE).into_par_iter().for_each(|page| {
        let (mut random, start) = (Rng::with_seed(page as u64), page * PAGE);
        let cut = start + if page == 0 { 0 } else { random.usize(..PAGE / 2) };
        assert!(after(&home, &format!("cut at {cut}"), |bytes| bytes.truncate(cut)).warning.contains("Kept: "));
        after(&home, &format!("page {page}"), |bytes| bytes[start..][..PAGE].fill(0));
        // The header's version may say that a newer pawtrail wrote it.
        let used: Vec<_> = (start.max(100)..start + PAGE).filter(|place| sound[*place] != 0).collect();
        let (place, bit) = (random.choice(used).unwrap_or(start), random.u8(..8));
        after(&home, &format!("bit {bit} of {place}"), |bytes| bytes[place] ^= 1 << bit);
    });
}

#[test]
fn the_warning_lasts_until_the_file_is_taken_away_and_a_backup_brings_back_what_was_lost() {
    keep_clear_of(MIDNIGHT, "UTC");
    let home = home_after("export --bundle backup");
    let overflow = page_start(&home, LEDGER, "name = 'segment' AND pagetype = 'overflow'");
    let damaged = DataCopy::new(&home, "zeroed", LEDGER, |bytes| bytes[overflow..][..PAGE].fill(0));
    let first = outcome(&home, &damaged);
    assert_eq!((first.missing, first.warning), (vec![0], outcome(&home, &damaged).warning));

    home.write(CONFIG, "[[budgets]]\nper = 'month'\nusd = 5");
    let doubts_the_budget = |option: &str| home.run(&format!("limits {option}")).stderr.contains("could not be read");
    assert!(doubts_the_budget(&damaged.option) && !doubts_the_budget(""));

    home.text(&format!("import backup {}", damaged.option));
    fs::rename(damaged.folder.join(&damaged.set_aside()[0].0), home.path("elsewhere")).unwrap();
    let last = outcome(&home, &damaged);
    assert_eq!((last.missing, last.warning.as_str()), (Vec::new(), "[]"));
}

#[test]
fn another_machine_keeps_what_this_one_lost() {
    let (home, other) = (home_after("export --bundle before"), Home::new());
    other.text(&format!("import {}", home.path("before").display()));
    // Log 0 is back, but empty, and its bookmark is damaged as well as its records.
    home.write(log(0), "");
    let segment = long_segment(&home);
    let bookmark: Vec<u8> = ask(&home, LEDGER, "SELECT bookmark FROM source WHERE path LIKE '%/0.jsonl'");
    let damaged = DataCopy::new(&home, "twice", LEDGER, |bytes| {
        for place in [place_of(bytes, &segment[segment.len() - 100..]), place_of(bytes, &bookmark)] {
            bytes[place + 9] ^= 1;
        }
    });
    assert_eq!(outcome(&home, &damaged).missing, [0]);
    home.text(&format!("export --bundle after {}", damaged.option));
    other.text(&format!("import {}", home.path("after").display()));
    assert_eq!(other.tokens(), home.tokens());
}

#[test]
fn a_ledger_that_cannot_be_set_aside_is_left_as_it_is_and_the_logs_answer() {
    let home = home_after("daily");
    let damaged = DataCopy::new(&home, "stuck", LEDGER, |bytes| bytes[..16].fill(0));
    fs::create_dir(damaged.folder.join("ledger.copying")).unwrap();
    let report = home.json(&format!("session {}", damaged.option));
    let warnings = report["warnings"].to_string();
    assert!(warnings.contains("it was not recovered") && warnings.contains("from the logs alone"), "{warnings}");
    assert_eq!(report["session"].as_array().unwrap().len() as u64, SESSIONS / 2);
    assert!(fs::read(damaged.folder.join(LEDGER)).unwrap() == damaged.bytes);
}
