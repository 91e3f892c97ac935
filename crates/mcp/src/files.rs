use itertools::Itertools;
use pawtrail_engine::history::Text;
use pawtrail_engine::{Change, EditedFile, Engine, EngineError, diff};
use rmcp::schemars::{self, JsonSchema};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::answer::{self, Page};
use crate::scope::Scope;

const PROMPT_BYTES: usize = 300;
const DIFF_BYTES: usize = 1500;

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
    pub fn answer(self, engine: &Engine) -> Result<Value, EngineError> {
        let (since, engine) = (engine.filter.time.start, self.scope.narrow(engine, "")?);
        let (archive, warnings) = answer::archive(&engine)?;
        let edits = engine.edits(&archive, Some(self.path.trim()))?;
        let files = EditedFile::all_of(&edits);
        let [file] = &files[..] else {
            let page = Page::of(&files, self.offset, |file| Ok(summary(file)))?;
            return Ok(json!({ "files": page.items, "nextOffset": page.next, "warnings": warnings }));
        };
        let page = Page::of(edits.chunks(1).rev(), self.offset, |edit| {
            Ok(describe(&archive.changes_as(Text::masked, since, edit)?[0]))
        })?;
        Ok(json!({ "file": summary(file), "changes": page.items, "nextOffset": page.next, "warnings": warnings }))
    }
}

fn summary(file: &EditedFile) -> Value {
    let last_edit = file.last().at.to_string();
    json!({ "path": file.path, "edits": file.edits.len(), "sessions": file.sessions(), "lastEdit": last_edit })
}

fn describe(Change { edit, prompt, hunks }: &Change) -> Value {
    json!({
        "at": edit.entry.at.to_string(),
        "agent": edit.entry.thread.agent,
        "session": edit.entry.thread.session,
        "prompt": prompt.as_deref().map(|prompt| answer::excerpt(prompt, PROMPT_BYTES)),
        "diff": answer::excerpt(&hunks.iter().map(diff::text).join("⋮\n"), DIFF_BYTES),
    })
}
