//! What people see.

use unicode_width::UnicodeWidthStr;

use crate::home::Home;
use crate::stores::Edit;
use crate::stores::claude::{LOG, answer};

#[test]
fn the_main_tables_of_the_fixture_home() {
    let home = Home::fixture();
    for (name, arguments) in [
        ("daily", "daily"),
        ("weekly", "weekly --breakdown"),
        ("monthly", "monthly --by-agent --plan 2"),
        ("blocks", "blocks"),
        ("expenses", "report --by month,project,agent,model --format csv"),
        ("markdown", "report --by project --format markdown"),
    ] {
        insta::assert_snapshot!(name, home.text(arguments));
    }
    insta::assert_snapshot!("daily_wide", home.with_variable("COLUMNS", "140").text("daily"));
}

fn heavy_home() -> Home {
    let unpriced = answer("b", 0, [5_000_000; 4]).with("message.model", "数据-model-".repeat(9));
    let calls = [answer("a", 0, [123_456_789, 9_876_543_210, 345_678_901, 45_678_901]), unpriced];
    Home::new().with_log(LOG, &calls.map(|call| call.with("cwd", format!("/home/ada/{}", "long".repeat(30)))))
}

/// The lines of the table, without the notes below it.
fn table_lines(text: &str) -> Vec<&str> {
    text.lines().take_while(|line| !line.starts_with("Cost leaves")).collect()
}

#[test]
fn tables_fit_80_columns_with_long_names_and_keep_their_totals_whole() {
    let home = heavy_home();
    for arguments in [
        "daily -b --by-agent",
        "monthly --plan 200",
        "session -b",
        "session -i one",
        "blocks -b",
        "report --by day,project,model",
    ] {
        let text = home.text(arguments);
        assert!(table_lines(&text).iter().all(|line| line.width() <= 80), "{text}");
        // $370.37 + $2,962.96 + $1,296.30 + $685.18
        assert!(text.contains("10,411,357,801  $5,314.81"), "{text}");
    }
}

#[test]
fn a_heavy_users_days_keep_their_four_buckets_in_80_columns() {
    let text = heavy_home().text("daily");
    let total: Vec<_> = table_lines(&text).last().unwrap().split_whitespace().collect();
    assert_eq!(total, ["Total", "128M", "50.7M", "351M", "9.88B", "10,411,357,801", "$5,314.81", "20.0M"]);
}

#[test]
fn no_width_cuts_a_number() {
    let mut home = heavy_home();
    for width in [1, 20, 45, 60, 100, 300] {
        home = home.with_variable("COLUMNS", width.to_string());
        let text = home.text("report --by model");
        assert!(text.contains("10,411,357,801  $5,314.81"), "{text}");
    }
}

#[test]
fn a_pipe_gets_colour_only_on_request() {
    let home = Home::fixture();
    assert_eq!(["daily", "daily --color"].map(|arguments| home.text(arguments).contains('\x1b')), [false, true]);
}

#[cfg(target_os = "linux")]
#[test]
fn a_terminal_gets_colour_unless_no_color_is_set() {
    let home = Home::fixture().with_variable("TERM", "xterm");
    let is_coloured = |prefix: &str, option: &str| {
        let command = home.command("");
        let program = shlex::try_quote(command.get_program().to_str().unwrap()).unwrap();
        let mut terminal = std::process::Command::new("/usr/bin/script");
        terminal.env_clear().envs(command.get_envs().filter_map(|(name, value)| Some((name, value?))));
        terminal.args(["-qec", &format!("{prefix} {program} daily {option}"), "/dev/null"]);
        let text = String::from_utf8(terminal.output().unwrap().stdout).unwrap();
        assert!(text.contains("1,480,260"), "{text}");
        text.contains('\x1b')
    };
    assert_eq!(
        [is_coloured("", ""), is_coloured("NO_COLOR=1", ""), is_coloured("", "--no-color")],
        [true, false, false]
    );
}
