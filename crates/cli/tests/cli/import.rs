use crate::home::{Home, buckets};

const HEADER: &str = "Date,Kind,Model,Max Mode,Input (w/ Cache Write),Input (w/o Cache Write),Cache Read,Output Tokens,Total Tokens,Cost";
const FIRST: &str = "2026-11-03T10:15:30.250Z,On-Demand,gpt-5.5,No,1200,100,30000,40,31340,0.19";
const SECOND: &str = r#"2026-11-04T09:00:00.000Z,"Errored, No Charge",auto,No,0,7,0,3,10,-"#;
const THIRD: &str = "2026-11-05T09:00:00.000Z,Included,gpt-5.5,No,0,500,0,50,550,Included";

fn new_rows(home: &Home, name: &str, bytes: impl AsRef<[u8]>) -> u64 {
    home.write(name, bytes);
    home.json(&format!("import {name}"))["newRows"].as_u64().unwrap()
}

#[test]
fn repeated_and_overlapping_exports_count_each_row_once() {
    let home = Home::new();
    assert_eq!(new_rows(&home, "a.csv", [HEADER, FIRST, SECOND].join("\n")), 2);
    assert_eq!(buckets(&home.totals()), [107, 30000, 1200, 43]);
    assert_eq!(new_rows(&home, "a.csv", [HEADER, FIRST, SECOND].join("\n")), 0);
    assert_eq!(new_rows(&home, "a.csv", [HEADER, THIRD, SECOND].join("\n")), 1);
    assert_eq!(new_rows(&home, "joined.csv", [HEADER, FIRST, SECOND, HEADER, SECOND, THIRD].join("\n")), 0);
    assert_eq!(home.tokens_by("day"), ["2026-11-03=31340", "2026-11-04=10", "2026-11-05=550"]);
    assert_eq!(home.totals()["reportedCost"], 0.19);
}

#[test]
fn a_spreadsheets_copy_holds_the_same_rows() {
    let saved = "\u{feff}November\r\n\r\n\
        model;DATE;Input (w/o Cache Write);Input (w/ Cache Write);Cache Read;Output Tokens;Total Tokens;Cost\r\n\
        gpt-5.5;2026-11-03 10:15:30;100;1.200;30 000;40,00;31.340;0,19 $\r\n;;;;;;;\r\n\
        ;Total;100;1.200;30 000;40;31.340;0,19\r\n";
    let home = Home::new();
    assert_eq!(new_rows(&home, "wide.csv", saved.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>()), 1);
    assert_eq!(new_rows(&home, "saved.csv", saved), 0);
    assert_eq!(new_rows(&home, "downloaded.csv", [HEADER, FIRST].join("\n")), 0);
    assert_eq!(buckets(&home.totals()), [100, 30000, 1200, 40]);
    assert_eq!(home.totals()["reportedCost"], 0.19);
}

#[test]
fn like_rows_of_one_day_are_two_calls() {
    let (home, row) = (Home::new(), THIRD.replace("T09:00:00.000Z", ""));
    assert_eq!(new_rows(&home, "old.csv", [HEADER, &row, &row].join("\n")), 2);
    assert_eq!(home.tokens_by("day --timezone America/Los_Angeles"), ["2026-11-05=1100"]);
}

#[test]
fn a_doubtful_row_is_named_and_nothing_is_imported() {
    let home = Home::new();
    for (from, to, message) in [
        ("2026-11-05T09:00:00.000Z", "05/11/2026", "line 3: `Date` is `05/11/2026`"),
        (",500,", ",5E+02,", "line 3: `Input (w/o Cache Write)` is `5E+02`"),
        (",550,", ",551,", "line 3: the four counts add up to 550"),
        (",550,Included", "", "line 3: there is no `Total Tokens`"),
        ("Cache Read", "Cached", "line 1: there is no `Cache Read`"),
        ("Date", "Day", "not Cursor's usage CSV"),
    ] {
        home.write("bad.csv", [HEADER, FIRST, THIRD].join("\n").replace(from, to));
        let run = home.run("import bad.csv");
        assert!(run.status == 1 && run.stderr.contains(message), "{}", run.stderr);
    }
    assert_eq!(home.tokens(), 0);
}

#[test]
fn forgotten_rows_do_not_come_back() {
    let home = Home::new();
    new_rows(&home, "a.csv", [HEADER, FIRST, THIRD].join("\n"));
    home.text("forget --usage --until 2026-11-03 --yes");
    assert_eq!(new_rows(&home, "b.csv", [HEADER, FIRST, THIRD].join("\n")), 0);
    assert_eq!(home.tokens(), 550);
}

#[test]
fn a_row_with_a_cost_and_no_tokens_keeps_its_cost() {
    let (home, row) = (Home::new(), "2026-11-05T09:00:00.000Z,On-Demand,gpt-5.5,No,0,0,0,0,0,0.04");
    assert_eq!(new_rows(&home, "a.csv", [HEADER, row].join("\n")), 1);
    assert_eq!(home.totals()["reportedCost"], 0.04);
}
