//! pawtrail's entries among the user's own, in a JSON file of hooks by event.

use serde_json::{Value, json};

use super::Installed;
use super::command::Program;
use crate::Hooked;
use crate::json_file::{Fields, Object};

const TIMEOUT_SECONDS: u32 = 5;

pub struct Entries {
    pub agent: Hooked,
    /// The key that the events are under.
    pub section: Option<&'static str>,
    pub events: &'static str,
}

/// An entry is a hook, or a group of them under `hooks`.
fn hooks_in(entries: &mut Value) -> impl Iterator<Item = &mut Value> {
    entries.as_array_mut().into_iter().flatten().flat_map(|entry| {
        match entry.get("hooks").is_some_and(Value::is_array) {
            true => entry["hooks"].as_array_mut().map_or(&mut [][..], Vec::as_mut_slice),
            false => std::slice::from_mut(entry),
        }
    })
}

fn is_ours(hook: &Value, program: &Program) -> bool {
    hook["command"].as_str().is_some_and(|line| program.is_hook(line))
}

impl Entries {
    pub fn blank(&self) -> Object {
        let has_version = matches!(self.agent, Hooked::Copilot | Hooked::Cursor);
        has_version.then(|| ("version".into(), 1.into())).into_iter().collect()
    }

    fn entry(&self, event: &str, line: String) -> Value {
        let hook = |timeout: u32| json!({"type": "command", "command": line, "timeout": timeout});
        match self.agent {
            Hooked::Antigravity if event == "PostToolUse" => json!({"matcher": "*", "hooks": [hook(TIMEOUT_SECONDS)]}),
            Hooked::Antigravity | Hooked::Copilot | Hooked::Cursor => hook(TIMEOUT_SECONDS),
            Hooked::Gemini => json!({"hooks": [hook(TIMEOUT_SECONDS * 1000)]}),
            _ => json!({"hooks": [hook(TIMEOUT_SECONDS)]}),
        }
    }

    /// One that is already there keeps its place, by which Codex remembers what the user trusts.
    pub fn add(&self, file: &mut Object, program: &Program) -> Result<(), String> {
        for (key, value) in self.blank() {
            file.entry(key).or_insert(value);
        }
        let by_event = match self.section {
            Some(key) if file.get(key).is_some_and(|old| !old.is_object() && !old.is_null()) => {
                return Err(format!("its `{key}` is not an object"));
            }
            Some(key) => file.section(key),
            None => file,
        };
        for event in self.events.split(' ') {
            let (line, entries) = (program.line(self.agent, event)?, by_event.entry(event).or_insert(json!([])));
            let ours = hooks_in(entries).filter(|hook| is_ours(hook, program));
            if ours.map(|hook| hook["command"] = line.as_str().into()).count() == 0 {
                entries.as_array_mut().ok_or(format!("its `{event}` is not a list"))?.push(self.entry(event, line));
            }
        }
        Ok(())
    }

    /// Also removes each group, event and section that this leaves empty, unless it was so in the `original`.
    pub fn remove(&self, file: &mut Object, program: &Program, original: &Object) {
        let is_emptied = |list: Option<&mut Value>, goes: &dyn Fn(&mut Value) -> bool| {
            list.and_then(Value::as_array_mut).filter(|list| !list.is_empty()).is_some_and(|list| {
                list.retain_mut(|item| !goes(item));
                list.is_empty()
            })
        };
        let entry_goes = |entry: &mut Value| {
            is_ours(entry, program) || is_emptied(entry.get_mut("hooks"), &|hook| is_ours(hook, program))
        };
        let own_events = self.section.map_or(Some(original), |key| original.object(key));
        let was_empty = |event: &str| own_events.and_then(|events| events.get(event)) == Some(&json!([]));
        let clear = |by_event: &mut Object| {
            by_event.retain(|event, entries| !is_emptied(Some(entries), &entry_goes) || was_empty(event))
        };
        let Some(key) = self.section else { return clear(file) };
        if let Some(by_event) = file.get_mut(key).and_then(Value::as_object_mut).filter(|events| !events.is_empty()) {
            clear(by_event);
            if by_event.is_empty() && !own_events.is_some_and(Object::is_empty) {
                file.shift_remove(key);
            }
        }
    }

    pub fn installed(&self, file: &Object, program: &Program) -> Installed {
        let (mut with, mut without) = (file.clone(), file.clone());
        self.remove(&mut without, program, &Object::new());
        match self.add(&mut with, program) {
            _ if without == *file => Installed::No,
            Ok(()) if with == *file => Installed::Yes,
            _ => Installed::Partly,
        }
    }
}
