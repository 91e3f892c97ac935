//! Each folder of `fixtures/stored` holds a ledger, an archive and a bundle as one version wrote them, and what that
//! version answered while the logs were there. Every later version must give the same answers with no logs.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use itertools::Itertools;
use pawtrail_engine::AGENTS;
use serde_json::{Value, json};

use crate::every_agent::{backdate, fixture, in_repository};
use crate::home::{CONFIG, DATA, Home, Run};
use crate::stores::{Edit, claude};

const DATABASES: [&str; 2] = ["ledger.db", "history.db"];
const BUNDLE: &str = "backup.bundle";
const ANSWERS: &str = "answers.json";
const SETTINGS: &str = "machine = 'desk'\nuser = 'ada'\n";
const QUESTIONS: [&str; 9] = [
    "export",
    "report --by hour,agent,provider,model,project,branch,session,subagent,machine --sort key --json",
    "show 6513270e --json",
    "show 3f9aa884 --json",
    "show away --json",
    "search invoice --session 6513270e --role answer --json",
    "search heron --json",
    "files /home/ada/shop/src/cart.py --json",
    "tools --agent claude --json",
];
/// They follow the catalogue, and no stored format holds them.
const OF_PRICES: [&str; 5] = ["cost", "totalCost", "unpricedTokens", "unpricedModels", "costIsLowerBound"];

fn versions() -> Vec<PathBuf> {
    fs::read_dir(in_repository("fixtures/stored")).unwrap().map(|folder| folder.unwrap().path()).collect()
}

fn unpacked(version: &Path, name: &str) -> Vec<u8> {
    zstd::decode_all(fs::File::open(version.join(format!("{name}.zst"))).unwrap()).unwrap()
}

fn parsed(output: &str) -> Value {
    serde_json::Deserializer::from_str(output).into_iter::<Value>().map(Result::unwrap).collect()
}

/// A later version may add fields, and rank hits in another order.
#[track_caller]
fn assert_holds(now: &Value, then: &Value, place: &str) {
    match (now, then) {
        (Value::Object(_), Value::Object(fields)) => {
            let stored = fields.iter().filter(|(name, _)| !OF_PRICES.contains(&name.as_str()) && *name != "warnings");
            stored.for_each(|(name, then)| assert_holds(&now[name], then, &format!("{place}.{name}")));
        }
        (Value::Array(now), Value::Array(then)) => {
            assert_eq!(now.len(), then.len(), "{place}");
            let rank = |item: &&Value| item.get("snippet").map(Value::to_string);
            now.iter()
                .sorted_by_key(rank)
                .zip(then.iter().sorted_by_key(rank))
                .zip(0..)
                .for_each(|((now, then), at)| assert_holds(now, then, &format!("{place}[{at}]")));
        }
        _ => assert_eq!(now, then, "{place}"),
    }
}

fn assert_answers_as_then(home: &Home, version: &Path) {
    let answers: Value = serde_json::from_slice(&unpacked(version, ANSWERS)).unwrap();
    for (question, then) in answers.as_object().unwrap() {
        assert_holds(&parsed(&home.text(question)), then, &format!("{}: {question}", version.display()));
    }
}

fn empty_home() -> Home {
    let home = Home::new();
    home.write(CONFIG, SETTINGS);
    home
}

#[test]
fn every_versions_ledger_and_archive_open_whole_and_can_then_be_recovered() {
    for version in versions() {
        let home = empty_home();
        DATABASES.iter().for_each(|name| home.write(format!("{DATA}/{name}"), unpacked(&version, name)));
        assert_answers_as_then(&home, &version);
        assert!(!home.files(DATA).keys().any(|name| name.to_string_lossy().contains("damaged")));

        for path in DATABASES.map(|name| home.path(DATA).join(name)) {
            fs::write(&path, [&[0; 16], &fs::read(&path).unwrap()[16..]].concat()).unwrap();
        }
        assert_answers_as_then(&home, &version);
    }
}

#[test]
fn every_versions_bundle_imports_whole() {
    for version in versions() {
        let home = empty_home();
        home.text(&format!("import {}", version.join(BUNDLE).display()));
        assert_answers_as_then(&home, &version);
    }
}

#[test]
fn todays_formats_are_among_them() {
    let numbers = |databases: [Vec<u8>; 2], bundle: Vec<u8>| {
        let first_line = bundle.into_iter().take_while(|byte| *byte != b'\n').collect_vec();
        (databases.map(|bytes| bytes[60..64].to_vec()), first_line)
    };
    let home = Home::fixture();
    home.text("export --conversations --bundle today");
    let read = |path: PathBuf| fs::read(path).unwrap();
    let today = numbers(DATABASES.map(|name| read(home.path(DATA).join(name))), read(home.path("today")));
    let kept = |version: PathBuf| numbers(DATABASES.map(|name| unpacked(&version, name)), read(version.join(BUNDLE)));
    assert!(versions().into_iter().map(kept).contains(&today), "a format has a new number: run scripts/freeze-formats");
}

/// Runs as `/home/ada` on `desk`, so that nothing of the real machine is stored.
fn run_as_ada(home: &Home, arguments: &str) -> String {
    let setting = "--unshare-all --hostname desk --ro-bind /usr /usr --ro-bind-try /lib /lib --ro-bind-try /lib64 /lib64 \
        --proc /proc --dev /dev --tmpfs /tmp --chdir /home/ada --setenv HOME /home/ada --setenv TZ UTC";
    let mut command = Command::new("/usr/bin/bwrap");
    command.env_clear().args(setting.split_whitespace()).arg("--bind").arg(home.path("")).arg("/home/ada");
    command.args(["--ro-bind", env!("CARGO_BIN_EXE_pawtrail"), "/pawtrail", "/pawtrail"]).args(arguments.split(' '));
    let run = Run::from(command.output().unwrap());
    assert_eq!(run.status, 0, "{arguments}: {}", run.stderr);
    run.stdout
}

#[test]
#[ignore = "it writes this version's fixtures, for scripts/freeze-formats"]
fn freeze() {
    let (home, laptop) = (empty_home(), Home::new());
    for (path, bytes) in AGENTS.iter().flat_map(|agent| fixture(agent.id).0.files("")) {
        home.write(&path, bytes);
        backdate(&home.path(path));
    }
    laptop.write(CONFIG, "machine = 'laptop'");
    for session in ["away", "unwanted"] {
        let lines = [claude::user(session, 0, "Find the heron"), claude::answer(session, 1, [1 << 33, 20, 300, 4])];
        laptop.log(format!(".claude/projects/p/{session}.jsonl"), &lines.map(|line| line.with("sessionId", session)));
    }
    run_as_ada(&laptop, "export --conversations --bundle sent");
    fs::copy(laptop.path("sent"), home.path("sent")).unwrap();
    run_as_ada(&home, "import sent");
    run_as_ada(&home, "forget --usage --yes --session unwanted");
    run_as_ada(&home, &format!("export --conversations --show-secrets --bundle {BUNDLE}"));
    let answers = QUESTIONS.map(|question| (question.to_owned(), parsed(&run_as_ada(&home, question))));
    let answers = json!(serde_json::Map::from_iter(answers)).to_string().into_bytes();

    let version = in_repository(concat!("fixtures/stored/", env!("CARGO_PKG_VERSION")));
    fs::create_dir_all(&version).unwrap();
    let databases = DATABASES.map(|name| (name, fs::read(home.path(DATA).join(name)).unwrap()));
    for (name, bytes) in databases.into_iter().chain([(ANSWERS, answers)]) {
        fs::write(version.join(format!("{name}.zst")), zstd::encode_all(&bytes[..], 19).unwrap()).unwrap();
    }
    fs::write(version.join(BUNDLE), fs::read(home.path(BUNDLE)).unwrap()).unwrap();
}
