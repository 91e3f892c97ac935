//! Two logs for people to read: one line for each change that a viewer sees, and a heartbeat after a quiet hour.

use std::collections::BTreeMap;
use std::fs::{self, File, OpenOptions};
use std::io::{self, Write};
use std::path::Path;

use pawtrail_model::Moment;
use serde_json::{Value, json};

use crate::files::sidecar::Sidecars;
use crate::folder::age;
use crate::json_file::{Fields, stamp};
use crate::{Folder, SessionKey, Slice, State};

const HEARTBEAT: i64 = Moment::HOUR;
const LARGEST_LOG: u64 = 10 << 20;

pub(crate) struct Logs {
    states: Log,
    gates: Log,
    state: Option<State>,
    /// Each session's gate and its start.
    seen_gates: BTreeMap<SessionKey, [Option<String>; 2]>,
    /// Of several viewers, only the one that holds this writes.
    turn: Option<File>,
}

struct Log {
    name: &'static str,
    last_line: Moment,
}

impl Logs {
    pub fn starting(now: Moment) -> Self {
        let log = |name| Log { name, last_line: now };
        let (states, gates) = (log("state-transitions.log"), log("gate-transitions.log"));
        Self { states, gates, state: None, seen_gates: BTreeMap::new(), turn: None }
    }

    /// `newest` is of all fresh slices.
    pub fn note(
        &mut self,
        folder: &Folder,
        newest: Option<&Slice>,
        sidecars: &BTreeMap<SessionKey, Sidecars>,
        now: Moment,
    ) {
        if self.turn.is_none() {
            self.turn = open(&folder.root().join(".viewer.lock")).ok().filter(|file| file.try_lock().is_ok());
        }
        if self.turn.is_none() {
            return;
        }
        let state = newest.map_or(State::Idle, |slice| slice.state);
        match self.state.replace(state) {
            Some(prev) if prev == state => self.states.beat(folder, json!({"state": state, "heartbeat": true}), now),
            prev => self.states.append(folder, transition(state, prev.unwrap_or(state), newest), now),
        }
        for (key, gate) in sidecars.iter().filter_map(|(key, sidecars)| Some((key, sidecars.gate.as_ref()?))) {
            let identity = [gate.name("gate"), gate.name("since")];
            if self.seen_gates.insert(key.clone(), identity.clone()) != Some(identity) {
                let mut line = gate.clone();
                line.put("origin", Some(key.origin.as_str()));
                line.put("session_id", Some(key.session.as_str()));
                self.gates.append(folder, line.into(), now);
            }
        }
        self.seen_gates.retain(|key, _| sidecars.contains_key(key));
        self.gates.beat(folder, json!({"heartbeat": true}), now);
    }
}

fn transition(state: State, prev: State, slice: Option<&Slice>) -> Value {
    let Some(slice) = slice else { return json!({"state": state, "prev": prev}) };
    let attention = slice.attention.as_ref();
    json!({
        "state": state,
        "prev": prev,
        "state_schema_version": slice.schema,
        "updated_at": stamp(slice.updated_at),
        "source_origin": slice.key.origin,
        "source_kind": slice.source_kind,
        "source_name": slice.source_name,
        "source_repo_root": slice.repo_root,
        "source_terminal_bundle_id": slice.terminal_bundle_id,
        "tool_command": slice.tool_command,
        "reason_kind": attention.map(|attention| attention.reason),
        "attention_created_at": attention.and_then(|attention| stamp(attention.created_at)),
        "attention_expires_at": attention.and_then(|attention| stamp(attention.expires_at)),
    })
}

impl Log {
    fn beat(&mut self, folder: &Folder, fields: Value, now: Moment) {
        if age(self.last_line, now) >= HEARTBEAT {
            self.append(folder, fields, now);
        }
    }

    /// The file may be deleted at any time, so it is opened for each line, and a failure is ignored.
    fn append(&mut self, folder: &Folder, fields: Value, now: Moment) {
        let mut line = json!({"ts": now.to_string(), "schema_version": 1});
        for (key, value) in fields.as_object().into_iter().flatten().filter(|(_, value)| !value.is_null()) {
            line[key] = value.clone();
        }
        let path = folder.root().join(self.name);
        if fs::metadata(&path).is_ok_and(|metadata| metadata.len() > LARGEST_LOG) {
            let _ = fs::rename(&path, path.with_added_extension("1"));
        }
        let _ = open(&path).and_then(|mut file| file.write_all(format!("{line}\n").as_bytes()));
        self.last_line = now;
    }
}

/// Commands are private text.
fn open(path: &Path) -> io::Result<File> {
    let mut options = OpenOptions::new();
    options.create(true).read(true).append(true);
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options.open(path)
}
