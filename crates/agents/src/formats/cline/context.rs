//! What the files around a task's messages say of its models and its working directory.

use std::cell::OnceCell;
use std::path::Path;

use pawtrail_model::{Moment, Name};
use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::API_HISTORY;
use crate::read::Source;
use crate::read::cached::Cached;
use crate::read::json::{self, Raw, Text};

/// An entry of Cline's index, or Roo Code's `history_item.json`.
#[derive(Clone, Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Summary {
    id: Option<Name>,
    cwd_on_task_initialization: Option<Name>,
    workspace: Option<Name>,
    model_id: Option<Name>,
    parent_task_id: Option<Name>,
}

#[derive(Default, Deserialize)]
struct Metadata {
    model_usage: Vec<ModelUse>,
}

#[derive(Deserialize)]
struct ModelUse {
    ts: i64,
    model_id: Name,
    model_provider_id: Option<Name>,
}

/// A message of the API history.
#[derive(Deserialize)]
pub struct Sent<'a> {
    #[serde(borrow)]
    pub role: Text<'a>,
    pub ts: Option<i64>,
    pub content: Raw<'a>,
}

/// What the `<environment_details>` that were sent to the model say.
#[derive(Default)]
struct Environment {
    cwd: Option<Name>,
    models: Vec<(Option<i64>, Name)>,
}

/// Each file is read only once it is needed, since the API history is as large as the task.
pub struct Context<'a> {
    folder: &'a Path,
    summary: Summary,
    metadata: OnceCell<Metadata>,
    environment: OnceCell<Environment>,
}

impl<'a> Context<'a> {
    pub fn of(source: &Source<'a>, task: &str) -> Self {
        static INDEX: Cached<Summary> = Cached::new();
        let folder = source.path.parent().unwrap_or(source.root);
        let indexed = || {
            let index = INDEX.items(&source.root.join("state/taskHistory.json"))?;
            index.iter().find(|entry| entry.id.as_deref() == Some(task)).cloned()
        };
        let summary = document(&folder.join("history_item.json")).or_else(indexed).unwrap_or_default();
        Self { folder, summary, metadata: OnceCell::new(), environment: OnceCell::new() }
    }

    pub fn is_subtask(&self) -> bool {
        self.summary.parent_task_id.is_some()
    }

    pub fn cwd(&self) -> Option<&str> {
        let stated = self.summary.cwd_on_task_initialization.as_deref().or(self.summary.workspace.as_deref());
        stated.filter(|cwd| !cwd.is_empty()).or_else(|| self.environment().cwd.as_deref())
    }

    /// The model and its provider, for a call that does not name them.
    pub fn model_at(&self, at: Moment) -> (Option<&str>, Option<&str>) {
        let metadata =
            self.metadata.get_or_init(|| document(&self.folder.join("task_metadata.json")).unwrap_or_default());
        let earlier = metadata.model_usage.iter().filter(|used| used.ts <= at.millis());
        if let Some(used) = earlier.max_by_key(|used| used.ts) {
            return (Some(used.model_id.as_str()), used.model_provider_id.as_deref());
        }
        // A request is noted just before its message is added to the history.
        let sent = || {
            let models = &self.environment().models;
            models.iter().find(|(ts, _)| *ts >= Some(at.millis())).or(models.last()).map(|(_, model)| model.as_str())
        };
        (self.summary.model_id.as_deref().or_else(sent), None)
    }

    fn environment(&self) -> &Environment {
        let path = || self.folder.join(API_HISTORY);
        self.environment.get_or_init(|| Environment::read(&path()).unwrap_or_default())
    }
}

impl Environment {
    fn read(path: &Path) -> Option<Self> {
        let text = json::read_document(path).ok()?;
        let mut environment = Self::default();
        for sent in json::parse::<Vec<Sent>>(&text).ok()?.iter().filter(|sent| &*sent.role == "user") {
            let content = sent.content.get();
            let Some(start) = memchr::memmem::rfind(content.as_bytes(), b"<environment_details>") else { continue };
            let details = &content[start..];
            environment.models.extend(between(details, "<model>", "</model>").map(|model| (sent.ts, model)));
            if environment.cwd.is_none() {
                let headings = ["# Current Working Directory (", "# Current Workspace Directory ("];
                environment.cwd = headings.iter().find_map(|heading| between(details, heading, ") Files"));
            }
        }
        Some(environment)
    }
}

/// Decodes only that stretch of a JSON string.
fn between(escaped: &str, start: &str, end: &str) -> Option<Name> {
    let (inner, _) = escaped.split_once(start)?.1.split_once(end)?;
    json::parse::<Name>(&format!("\"{inner}\"")).ok().filter(|inner| !inner.is_empty())
}

fn document<T: DeserializeOwned>(path: &Path) -> Option<T> {
    json::parse(&json::read_document(path).ok()?).ok()
}
