//! Two logs for people to read: one line for each change that a viewer sees, and a heartbeat after a quiet hour.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File, OpenOptions};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use pawtrail_model::Moment;
use serde_json::{Value, json};

use crate::files::sidecar::Sidecars;
use crate::folder::age;
use crate::json_file::{Fields, Object, absent, replace, stamp};
use crate::{Folder, LiveError, Mention, Result, SessionKey, Slice, State};

const STATES: &str = "state-transitions.log";
const GATES: &str = "gate-transitions.log";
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
        let (states, gates) = (log(STATES), log(GATES));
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
        "session_id": slice.key.session,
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
            let _ = fs::rename(&path, older(&path));
        }
        let _ = open(&path).and_then(|mut file| file.write_all(format!("{line}\n").as_bytes()));
        self.last_line = now;
    }
}

impl Folder {
    fn logs(&self) -> impl Iterator<Item = PathBuf> {
        [STATES, GATES].into_iter().map(|name| self.root().join(name)).flat_map(|path| [older(&path), path])
    }

    pub(crate) fn mentions_in_logs(&self) -> Vec<Mention> {
        let logs: Vec<_> = self.logs().filter_map(|path| fs::read(path).ok()).collect();
        logs.iter().flat_map(|log| lines(log)).filter_map(mention).collect()
    }

    pub(crate) fn drop_log_lines(&self, sessions: &BTreeSet<SessionKey>) -> Result {
        let stays = |line: &&[u8]| mention(line).is_none_or(|mention| !sessions.contains(&mention.key));
        let clear = |path: &Path| {
            let log = fs::read(path).or_else(absent)?;
            let left = lines(&log).filter(stays).collect::<Vec<_>>().concat();
            if left.len() < log.len() { replace(path, &left, None) } else { Ok(()) }
        };
        self.logs().try_for_each(|path| clear(&path).map_err(|error| LiveError::at(&path, error)))
    }
}

fn older(log: &Path) -> PathBuf {
    log.with_added_extension("1")
}

fn lines(log: &[u8]) -> impl Iterator<Item = &[u8]> {
    log.split_inclusive(|byte| *byte == b'\n')
}

fn mention(line: &[u8]) -> Option<Mention> {
    let line: Object = serde_json::from_slice(line).ok()?;
    let key =
        SessionKey { origin: line.name("source_origin").or(line.name("origin"))?, session: line.name("session_id")? };
    Some(Mention { key, cwd: line.name("source_repo_root"), at: line.moment("updated_at").or(line.moment("ts")) })
}

/// Commands are private text.
fn open(path: &Path) -> io::Result<File> {
    let mut options = OpenOptions::new();
    options.create(true).read(true).append(true);
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options.open(path)
}
