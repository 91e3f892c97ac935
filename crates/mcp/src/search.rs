use itertools::Itertools;
use pawtrail_engine::history::{Hit, Search};
use pawtrail_engine::{Engine, EngineError};
use rmcp::schemars::{self, JsonSchema};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::answer;
use crate::scope::{Scope, list_of};

const HITS: usize = 20;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Question {
    /// Every word must be there; put "a phrase" in quotes
    text: String,
    /// Comma-separated: prompt, task, answer, thinking, tool_call, tool_result
    #[serde(default)]
    role: String,
    #[serde(flatten)]
    scope: Scope,
    /// An earlier answer's nextOffset
    #[serde(default)]
    offset: usize,
}

impl Question {
    pub fn answer(self, server: &Engine) -> Result<Value, EngineError> {
        let (engine, roles) = (self.scope.narrow(server, "")?, list_of(&self.role)?);
        let search = Search { text: &self.text, roles: &roles, tools: &[], limit: self.offset.saturating_add(HITS) };
        if search.is_empty() {
            return Err(EngineError::wrong_call("there is no text to look for"));
        }
        let (archive, warnings) = answer::archive(&engine)?;
        let found =
            archive.checked(archive.history.search_masked(&search, &engine.within(&archive, &engine.filter)))?;
        let titles = answer::titles(server, &archive)?;
        let hits = found.hits.get(self.offset..).unwrap_or_default();
        let threads = hits.iter().map(|hit| hit.entry.thread).unique_by(|thread| (&thread.agent, &thread.session));
        let sessions = threads.map(|thread| {
            let is_in_it = |hit: &&Hit| (&hit.entry.thread.agent, &hit.entry.thread.session) == (&thread.agent, &thread.session);
            let describe = |Hit { entry, snippet }: &Hit| {
                json!({ "at": entry.at.to_string(), "role": entry.role, "text": snippet.text })
            };
            json!({
                "session": thread.session,
                "agent": thread.agent,
                "project": thread.project,
                "title": answer::title(titles.get(thread.agent.as_str(), &thread.session)),
                "hits": hits.iter().filter(is_in_it).map(describe).collect_vec(),
            })
        });
        let next = found.has_more.then_some(search.limit);
        Ok(json!({ "sessions": sessions.collect_vec(), "nextOffset": next, "warnings": warnings }))
    }
}
