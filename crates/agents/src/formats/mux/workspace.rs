//! What `config.json` says of a workspace, and whose its records are.

use std::path::Path;

use pawtrail_model::{Grain, Moment, Name, Origin, Scope};
use serde::{Deserialize, Serialize};

use super::FAMILY;
use crate::read::{Flaw, Progress, ReadError, Reader, Sink, Source, json};

/// Once a removed subagent is rolled into its parent's total, what its own folder said no longer counts.
pub const ROLLED_UP: u8 = 0;
const OWN_FOLDER: u8 = 1;

pub fn scope(workspace: &str) -> Scope {
    Scope::of(FAMILY, workspace)
}

#[derive(Deserialize)]
struct Config {
    #[serde(default)]
    projects: Vec<(Name, Project)>,
}

#[derive(Deserialize)]
struct Project {
    #[serde(default)]
    workspaces: Vec<Listed>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Listed {
    id: Option<Name>,
    name: Option<String>,
    title: Option<String>,
    created_at: Option<Name>,
}

/// Each with its project's path, in the order of their making within a project.
fn listed_in(config: &Path) -> Result<impl Iterator<Item = (Name, Listed)> + use<>, Flaw> {
    let Config { projects } = json::parse(&json::read_document(config)?)?;
    let with_path =
        |(path, project): (Name, Project)| project.workspaces.into_iter().map(move |own| (path.clone(), own));
    Ok(projects.into_iter().flat_map(with_path))
}

#[derive(Serialize, Deserialize)]
pub struct Workspace {
    pub id: Name,
    removed_subagent: Option<Name>,
    project: Option<Name>,
    /// A workspace owns its messages before any fork of it does. This moves tokens between sessions, and no total.
    seniority: i64,
}

impl Workspace {
    pub fn of(source: &Source) -> Self {
        let subagent = source.folder_name(1).filter(|_| source.folder_name(2) == Some("subagent-transcripts"));
        let id = source.folder_name(if subagent.is_some() { 3 } else { 1 }).unwrap_or_default();
        let mut all = listed_in(&source.root.join("config.json")).into_iter().flatten().zip(0..);
        let listed = all.find(|((_, listed), _)| listed.id.as_deref() == Some(id));
        let created = listed.as_ref().and_then(|((_, listed), _)| Moment::parse(listed.created_at.as_deref()?));
        let seniority = created.map(Moment::millis).or(listed.as_ref().map(|(_, place)| *place)).unwrap_or(i64::MAX);
        let project = listed.map(|((project, _), _)| project);
        Self { id: id.into(), removed_subagent: subagent.map(Name::new), project, seniority }
    }

    pub fn scope(&self) -> Scope {
        scope(self.removed_subagent.as_ref().unwrap_or(&self.id))
    }

    /// `model` is `provider:model`.
    pub fn origin<'a>(&'a self, model: Option<&'a str>) -> Origin<&'a str> {
        let halves = model.and_then(|model| model.split_once(':'));
        Origin {
            session: &self.id,
            subagent: self.removed_subagent.as_deref(),
            provider: halves.map(|(provider, _)| provider),
            model: halves.map(|(_, model)| model).or(model),
            cwd: self.project.as_deref(),
            grain: Grain::Sum,
            precedence: self.seniority,
            rank: if self.removed_subagent.is_some() { ROLLED_UP } else { OWN_FOLDER },
            ..Origin::default()
        }
    }
}

pub struct Titles;

impl Reader for Titles {
    fn read(&self, source: &Source, _: Option<&[u8]>, sink: &mut Sink) -> Result<Progress, ReadError> {
        for (_, Listed { id, name, title, .. }) in listed_in(source.path)? {
            id.zip(title.or(name)).inspect(|(id, title)| sink.title(id, title, false));
        }
        Ok(Progress::WHOLE)
    }
}
