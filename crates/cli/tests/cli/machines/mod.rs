//! Several machines with no server: further homes, and bundles.

mod bundles;
mod conversations;
pub mod damage;
mod homes;

use std::process::Stdio;

use serde_json::Value;

use crate::home::{CONFIG, Home};
use crate::stores::{Edit, claude};

/// A call of `count` tokens, in a session that has its id.
fn call(home: &Home, id: &str, count: u64) {
    let lines =
        [claude::user(&format!("ask-{id}"), 0, format!("Find the {id}")), claude::answer(id, 1, [count, 0, 0, 0])];
    home.log(format!(".claude/projects/-home-ada-shop/{id}.jsonl"), &lines.map(|line| line.with("sessionId", id)));
}

fn machine(name: &str, calls: &[(&str, u64)]) -> Home {
    let home = Home::new();
    home.write(CONFIG, format!("machine = '{name}'\n"));
    calls.iter().for_each(|(id, count)| call(&home, id, *count));
    home
}

impl Home {
    /// `export --bundle - | import -`, with more options for the export.
    #[track_caller]
    fn pull(&self, from: &Home, options: &str) -> Value {
        let mut export = from.command(&format!("export --bundle - {options}"));
        let mut export = export.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
        let import = self.command("import - --json").stdin(export.stdout.take().unwrap()).output().unwrap();
        assert!(export.wait().unwrap().success());
        assert!(import.status.success(), "{}", String::from_utf8_lossy(&import.stderr));
        serde_json::from_slice(&import.stdout).unwrap()
    }

    #[track_caller]
    fn bundle(&self, options: &str) -> Vec<u8> {
        self.text(&format!("export --bundle out.bundle {options}"));
        std::fs::read(self.path("out.bundle")).unwrap()
    }

    #[track_caller]
    fn import(&self, bundle: &[u8]) -> Value {
        self.write("in.bundle", bundle);
        self.json("import in.bundle")
    }

    /// `MACHINE: TEXT` for each prompt that the history holds.
    #[track_caller]
    fn prompts(&self, options: &str) -> Vec<String> {
        let lines = self.text(&format!("export --only messages {options}"));
        let messages = lines.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
        let prompts = messages.filter(|message| message["role"] == "prompt");
        prompts.map(|it| format!("{}: {}", it["machine"].as_str().unwrap(), it["text"].as_str().unwrap())).collect()
    }
}
