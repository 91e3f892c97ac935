//! The documents that say what a version 3 session is, and on which model it runs.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use pawtrail_model::Name;
use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::log;
use crate::read::json;
use crate::read::{Flaw, ReadError};

/// The latest one that a session has published.
pub struct Generation {
    pub id: Name,
    pub cwd: Option<Name>,
    /// For a subagent.
    pub parent: Option<Name>,
    /// The files of its history, by digest.
    pub chunks: Vec<String>,
    /// The file that goes on from it, and how many of its lines came before.
    pub journal: (PathBuf, u64),
    /// It began as a copy of another session's log.
    pub is_forked_log: bool,
    pub projection: String,
    children: Vec<Child>,
    folder: PathBuf,
}

#[derive(Default)]
pub struct Route {
    pub provider: Option<Name>,
    pub model: Option<Name>,
}

#[derive(Deserialize)]
struct Current {
    session_id: Name,
    generation: Option<String>,
    layout: Option<Name>,
}

#[derive(Deserialize)]
struct Manifest {
    projection_state: Pooled,
    recovery_journal_segment: Segment,
}

#[derive(Deserialize)]
struct Pooled {
    chunks: Option<Vec<String>>,
}

#[derive(Deserialize)]
struct Segment {
    first_sequence: u64,
}

#[derive(Deserialize)]
struct Runtime {
    session_metadata: Place,
    identity: Identity,
    subagents: Option<Subagents>,
}

#[derive(Deserialize)]
struct Place {
    cwd: Option<Name>,
}

#[derive(Deserialize)]
struct Identity {
    kind: Name,
    parent_session_id: Option<Name>,
}

#[derive(Deserialize)]
struct Subagents {
    children: BTreeMap<Name, Child>,
}

#[derive(Deserialize)]
struct Child {
    child_session_id: Name,
    agent_type: Option<Name>,
}

fn document<T: DeserializeOwned>(path: &Path) -> Result<T, Flaw> {
    json::parse(&json::read_document(path)?)
}

fn text_at(document: &str, path: &[&str]) -> Option<Name> {
    json::parse(sonic_rs::get(document, path).ok()?.as_raw_str()).ok()
}

/// Where a generation's documents are, which depends on the layout.
pub struct Published {
    pub runtime: PathBuf,
    pub projection: PathBuf,
    pub chunks: Vec<String>,
    pub journal: (PathBuf, u64),
    pub is_forked_log: bool,
}

impl Published {
    fn in_generation(folder: &Path, number: &str) -> Result<Self, Flaw> {
        let file = |name| folder.join("generations").join(number).join(name);
        let manifest: Manifest = document(&file("manifest.json"))?;
        Ok(Self {
            runtime: file("runtime-state.json"),
            projection: file("projection-state.json"),
            chunks: manifest.projection_state.chunks.unwrap_or_default(),
            journal: (
                folder.join(format!("journal/{:016}.jsonl", manifest.recovery_journal_segment.first_sequence)),
                0,
            ),
            is_forked_log: false,
        })
    }
}

impl Generation {
    pub fn of(folder: &Path) -> Result<Self, ReadError> {
        let Current { session_id: id, generation, layout } = document(&folder.join("CURRENT"))?;
        let published = match generation.filter(|name| name.bytes().all(|byte| byte.is_ascii_digit())) {
            _ if layout.as_deref() == Some("log") => log::last_checkpoint(folder)?,
            Some(number) => Published::in_generation(folder, &number)?,
            None => {
                return Err(ReadError::Format("its layout is newer than this reader, so its usage is missing".into()));
            }
        };
        let Runtime { session_metadata, identity, subagents } = document(&published.runtime)?;
        Ok(Self {
            id,
            cwd: session_metadata.cwd,
            parent: identity.parent_session_id.filter(|_| identity.kind == "subagent"),
            chunks: published.chunks,
            journal: published.journal,
            is_forked_log: published.is_forked_log,
            projection: json::read_document(&published.projection)?,
            children: subagents.into_iter().flat_map(|subagents| subagents.children.into_values()).collect(),
            folder: folder.into(),
        })
    }

    /// A subagent names no model. One without a type runs on its parent's, and for any other it is unknown.
    /// `None` until its parent lists it.
    pub fn route(&self) -> Option<Route> {
        let Some(parent) = &self.parent else { return Some(self.own_route()) };
        let parent = Self::of(&self.folder.with_file_name(Path::new(parent).file_name()?)).ok()?;
        let listed = parent.children.iter().find(|child| child.child_session_id == self.id)?;
        Some(if listed.agent_type.is_none() { parent.own_route() } else { Route::default() })
    }

    /// `meta.json` can be newer than the generation.
    fn own_route(&self) -> Route {
        let configured = |key| text_at(&self.projection, &["session_api", "agent_config", "completion", key]);
        let meta = json::read_document(&self.folder.join("meta.json")).unwrap_or_default();
        match (text_at(&meta, &["config", "model_name"]), configured("model")) {
            (Some(chosen), model) if model.as_ref() != Some(&chosen) => Route { provider: None, model: Some(chosen) },
            (_, model) => Route { provider: configured("type"), model },
        }
    }
}
