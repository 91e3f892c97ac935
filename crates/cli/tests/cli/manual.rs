//! Completions and man pages.

use std::process::Command;

use crate::home::{CONFIG, Home, Run};

fn bash(home: &Home, script: &str) -> String {
    let mut bash = Command::new("bash");
    bash.args(["-c", script]).current_dir(home.path("")).env_clear().env("HOME", home.path(""));
    let run = Run::from(bash.env("PATH", std::env::var_os("PATH").unwrap()).output().unwrap());
    assert_eq!(run.status, 0, "{}", run.stderr);
    run.stdout
}

#[test]
fn bash_completes_commands_options_and_values_even_with_a_bad_config() {
    let home = Home::new();
    home.write(CONFIG, "oops");
    home.write("script", home.text("completions bash"));
    for (typed, offered) in [
        ("wee", "weekly"),
        ("prices up", "update"),
        ("daily --sin", "--since --single-thread"),
        ("daily --format c", "csv"),
        ("report --by mon", "month"),
        ("daily --agent gem", "gemini"),
    ] {
        let script = format!(
            r#"source ./script; COMP_WORDS=(pawtrail {typed}); COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1))
            _pawtrail pawtrail "${{COMP_WORDS[COMP_CWORD]}}" "${{COMP_WORDS[COMP_CWORD - 1]}}"; echo "${{COMPREPLY[@]}}""#
        );
        assert_eq!(bash(&home, &script).trim(), offered);
    }
}

#[test]
fn every_other_shell_has_a_script() {
    for shell in ["zsh", "fish", "PowerShell", "elvish"] {
        assert!(Home::new().text(&format!("completions {shell}")).contains("billing-day"), "{shell}");
    }
}

#[test]
fn man_finds_a_page_for_a_command_and_for_those_below_it() {
    let home = Home::new();
    home.text("man pages/man1");
    let page = |name| bash(&home, &format!("man -M \"$PWD/pages\" {name}")).split_whitespace().collect::<String>();
    assert!(page("pawtrail").contains("pawtrail-daily(1)Usagebyday"));
    let below = page("pawtrail-prices-set");
    assert!(below.contains("SYNOPSISpawtrailpricesset[OPTIONS]") && below.contains("--cache-read"), "{below}");
    assert!(home.run("man pages/man1/pawtrail.1").stderr.starts_with("error: pages/man1/pawtrail.1: "));
}
