//! What the desktop app keeps beside a session's sandbox.

use pawtrail_model::Name;
use serde::Deserialize;

use crate::read::{Sink, Source, json};

/// Passes on a desktop session's title, and returns its project. The settings lie beside `local_ID/.claude`.
pub fn read_settings(source: &Source, sink: &mut Sink) -> Option<Name> {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Settings {
        title: Option<String>,
        cli_session_id: Option<String>,
        user_selected_folders: Option<Vec<Name>>,
    }
    let sandbox = source.root.parent()?;
    sandbox.file_name()?.to_str()?.strip_prefix("local_")?;
    let settings: Settings = json::parse(&json::read_document(&sandbox.with_extension("json")).ok()?).ok()?;
    if let Some((session, title)) = settings.cli_session_id.zip(settings.title) {
        sink.title(&session, &title, true);
    }
    settings.user_selected_folders?.into_iter().next()
}
