use pawtrail_engine::history::Text;
use pawtrail_engine::{Change, EditedFile, Engine, EngineError};
use rmcp::schemars::{self, JsonSchema};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::answer::{self, Page};
use crate::scope::Scope;

const PROMPT_BYTES: usize = 300;
const DIFF_BYTES: usize = 1500;
/// On one page. Few are so short that this many fit.
const MOST_CHANGES: usize = 50;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Question {
    /// A file or folder: its whole path, or the end of it
    path: String,
    #[serde(flatten)]
    scope: Scope,
    /// An earlier answer's nextOffset
    #[serde(default)]
    offset: usize,
}

impl Question {
    pub fn answer(self, server: &Engine) -> Result<Value, EngineError> {
        let engine = self.scope.narrow(server, "")?;
        let (archive, warnings) = answer::archive(&engine)?;
        let edits = engine.edits(&archive, Some(self.path.trim()))?;
        let files = EditedFile::all_of(&edits);
        let [file] = &files[..] else {
            let page = Page::of(&files, self.offset, |file| Ok(summary(file)))?;
            return Ok(json!({ "files": page.items, "nextOffset": page.next, "warnings": warnings }));
        };
        let (file, allowed) = (summary(file), server.within(&archive, &server.filter));
        let latest: Vec<_> = edits.into_iter().rev().skip(self.offset).take(MOST_CHANGES + 1).collect();
        let changes = archive.changes_as(Text::masked, |prompt| allowed.holds(prompt), &latest)?;
        let page = Page::of(changes.iter().take(MOST_CHANGES), 0, |change| Ok(describe(change)))?;
        let next = (page.items.len() < changes.len()).then(|| self.offset + page.items.len());
        Ok(json!({ "file": file, "changes": page.items, "nextOffset": next, "warnings": warnings }))
    }
}

fn summary(file: &EditedFile) -> Value {
    let last_edit = file.last().at.to_string();
    json!({ "path": file.path, "edits": file.edits.len(), "sessions": file.sessions(), "lastEdit": last_edit })
}

fn describe(change @ Change { edit, prompt, .. }: &Change) -> Value {
    json!({
        "at": edit.entry.at.to_string(),
        "agent": edit.entry.thread.agent,
        "session": edit.entry.thread.session,
        "prompt": prompt.as_deref().map(|prompt| answer::excerpt(prompt, PROMPT_BYTES)),
        "diff": answer::excerpt(&change.diff(), DIFF_BYTES),
    })
}
