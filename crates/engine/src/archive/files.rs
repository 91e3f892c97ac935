//! Which sessions edited what.

use std::path::Path;

use itertools::Itertools;
use pawtrail_history::{Entry, FileEdit, HistoryError, Text, normalised};
use pawtrail_model::{AgentId, Edit};
use pawtrail_report::Filter;

use crate::{Archive, Engine, EngineError, diff};

pub struct EditedFile<'a> {
    pub path: &'a str,
    /// At least one, in order of time.
    pub edits: Vec<&'a FileEdit<'a>>,
}

/// An edit, with what led to it.
pub struct Change<'a> {
    pub edit: &'a FileEdit<'a>,
    pub prompt: Option<String>,
    pub hunks: Vec<Edit>,
}

impl Change<'_> {
    pub fn diff_lines(&self) -> Vec<(char, String)> {
        diff::lines_of_all(&self.hunks)
    }

    pub fn diff(&self) -> String {
        diff::joined(self.diff_lines())
    }
}

impl<'a> EditedFile<'a> {
    /// The latest to be edited first.
    pub fn all_of(edits: &'a [FileEdit<'a>]) -> Vec<Self> {
        let by_path = edits.iter().into_group_map_by(|edit| edit.path.as_str()).into_iter();
        let files = by_path.map(|(path, edits)| Self { path, edits });
        files.sorted_by_key(|file| (std::cmp::Reverse(file.last().at), file.path)).collect()
    }

    pub fn last(&self) -> &'a Entry<'a> {
        &self.edits[self.edits.len() - 1].entry
    }

    pub fn sessions(&self) -> u64 {
        self.edits.iter().map(|edit| (&edit.entry.thread.agent, &edit.entry.thread.session)).unique().count() as u64
    }

    pub fn agents(&self) -> Vec<&'a AgentId> {
        self.edits.iter().map(|edit| &edit.entry.thread.agent).sorted().dedup().collect()
    }
}

impl Engine {
    /// Edits at or below a path. A relative one that matches none from here stands for any path that ends so.
    pub fn edits<'a>(&self, archive: &'a Archive, typed: Option<&str>) -> Result<Vec<FileEdit<'a>>, EngineError> {
        let mut edits = archive.checked(archive.history.edits(&self.within(archive, &self.filter)))?;
        let Some(typed) = typed else { return Ok(edits) };
        let here = std::env::current_dir().unwrap_or_default();
        let whole = normalised(&self.typed_path(typed.into()), here.to_str());
        let real = Path::new(&whole).canonicalize().map(|real| real.to_string_lossy().into_owned());
        let place = Filter { projects: [whole].into_iter().chain(real).collect(), ..Filter::default() };
        let is_there = |edit: &FileEdit| place.takes_project(Some(&edit.path), None);
        if edits.iter().any(is_there) || Path::new(typed).is_absolute() {
            edits.retain(is_there);
        } else {
            let ending = format!("/{}/", normalised(typed, None).replace('\\', "/"));
            edits.retain(|edit| format!("/{}/", edit.path.replace('\\', "/")).contains(&ending));
        }
        Ok(edits)
    }
}

impl Archive {
    pub fn changes<'a>(&self, edits: &'a [FileEdit<'a>]) -> Result<Vec<Change<'a>>, EngineError> {
        self.changes_as(std::convert::identity, |_| true, edits)
    }

    /// With each text passed through `prepare`, and only the prompts that it `may_show`.
    pub fn changes_as<'a>(
        &self,
        prepare: fn(Text) -> Text,
        may_show: impl Fn(&Entry) -> bool,
        edits: &'a [FileEdit<'a>],
    ) -> Result<Vec<Change<'a>>, EngineError> {
        let prompts = self.checked(self.history.prompts_before(edits.iter().map(|edit| &edit.entry), &self.threads))?;
        let mut text_of = self.history.texts();
        let change = |(edit, prompt): (&'a FileEdit, Option<Entry>)| -> Result<_, HistoryError> {
            let Text { edits: mut hunks, .. } = prepare(text_of(&edit.entry)?);
            hunks.retain(|hunk| hunk.path == edit.path);
            let prompt = prompt
                .filter(&may_show)
                .map(|prompt| text_of(&prompt).map(prepare))
                .transpose()?
                .map(|prompt| prompt.body);
            Ok(Change { edit, prompt, hunks })
        };
        self.checked(edits.iter().zip(prompts).map(change).collect())
    }
}
