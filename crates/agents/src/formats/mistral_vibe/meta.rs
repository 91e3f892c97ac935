//! What a version 2 session's `meta.json` says of it.

use std::collections::BTreeMap;
use std::path::Path;

use pawtrail_model::{Moment, Origin};
use serde::Deserialize;

use crate::read::json::{self, Count, Raw};
use crate::read::{Flaw, Sink, local_time};

#[derive(Deserialize)]
pub struct Meta {
    pub session_id: String,
    pub parent_session_id: Option<String>,
    pub start_time: String,
    pub end_time: Option<String>,
    title: Option<String>,
    git_branch: Option<String>,
    environment: Option<Environment>,
    pub stats: Stats,
    config: Option<Config>,
}

#[derive(Deserialize)]
struct Environment {
    working_directory: Option<String>,
}

#[derive(Deserialize)]
pub struct Stats {
    pub session_prompt_tokens: Count,
    pub session_completion_tokens: Count,
    pub session_cached_tokens: Option<Count>,
}

#[derive(Deserialize)]
struct Config {
    active_model: Option<String>,
    #[serde(default, deserialize_with = "listed_or_by_alias")]
    models: Vec<Model>,
}

#[derive(Deserialize)]
struct Model {
    name: String,
    alias: Option<String>,
    provider: Option<String>,
}

fn listed_or_by_alias<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<Vec<Model>, D::Error> {
    let models = Raw::deserialize(deserializer)?;
    let by_alias = json::loosely::<BTreeMap<String, Model>>(&models);
    Ok(by_alias.map_or_else(|| json::items(&models), |models| models.into_values().collect()))
}

pub(super) fn moment(text: &str) -> Option<Moment> {
    Moment::parse(text).or_else(|| local_time::parse(text))
}

impl Meta {
    pub(super) fn of(folder: &Path) -> Result<Self, Flaw> {
        json::parse(&json::read_document(&folder.join("meta.json"))?)
    }

    pub(super) fn pass_on_title(&self, sink: &mut Sink) {
        sink.title(&self.session_id, self.title.as_deref().unwrap_or_default(), false);
    }

    pub(super) fn origin(&self, folder: &Path) -> Origin {
        let spawner = folder.parent().filter(|above| above.ends_with("agents")).and_then(Path::parent);
        let parent = spawner.and_then(|folder| Self::of(folder).ok()).map(|parent| parent.session_id);
        let model = self.config.as_ref().and_then(|config| {
            let active = config.active_model.as_ref()?;
            config.models.iter().find(|model| model.alias.as_ref().unwrap_or(&model.name) == active)
        });
        let origin = Origin {
            session: parent.as_deref().unwrap_or(&self.session_id),
            subagent: parent.as_ref().map(|_| self.session_id.as_str()),
            model: model.map(|model| model.name.as_str()),
            provider: model.and_then(|model| model.provider.as_deref()),
            cwd: self.environment.as_ref().and_then(|environment| environment.working_directory.as_deref()),
            branch: self.git_branch.as_deref(),
            precedence: moment(&self.start_time).map_or(i64::MAX, Moment::millis),
            ..Origin::default()
        };
        origin.owned()
    }
}
