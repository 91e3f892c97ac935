//! `prompt-attention.json`: the start of each session's latest prompt.

use std::collections::BTreeMap;

use pawtrail_model::Moment;
use serde_json::{Value, json};

use crate::folder::age;
use crate::json_file::{Fields, Object};
use crate::{Folder, Result, SessionKey, WindowKey};

const FILE: &str = "prompt-attention.json";
const SESSIONS: &str = "by_session";
const LIFETIME: i64 = 2 * Moment::HOUR;
const LONGEST_SUMMARY: usize = 120;

/// Those that have not expired.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Prompts(BTreeMap<SessionKey, (Moment, String)>);

impl Prompts {
    pub fn of_session(&self, session: &SessionKey) -> Option<&str> {
        self.0.get(session).map(|(_, summary)| summary.as_str())
    }

    pub(crate) fn of_origin(&self, origin: &str) -> Option<&str> {
        let own = self.0.iter().filter(|(key, _)| key.origin == origin);
        own.map(|(_, entry)| entry).max().map(|(_, summary)| summary.as_str())
    }
}

fn unexpired(entry: &Value, now: Moment) -> Option<(Moment, String)> {
    let entry = entry.as_object()?;
    let expires = entry.moment("expires_at");
    let at =
        entry.moment("updated_at").filter(|at| age(*at, now) <= LIFETIME && expires.is_none_or(|end| now <= end))?;
    Some((at, entry.name("summary")?))
}

/// One line, short enough for a bubble.
pub(crate) fn summary(text: &str) -> String {
    let words = text.split_whitespace().flat_map(|word| [' '].into_iter().chain(word.chars()));
    words.skip(1).take(LONGEST_SUMMARY).collect::<String>().trim_end().into()
}

impl Folder {
    pub fn prompts(&self, now: Moment) -> Prompts {
        let file = self.file(FILE).read_or_empty();
        let entry = |(key, entry): (&String, &Value)| match key.as_str().into() {
            WindowKey::Session(session) => Some((session, unexpired(entry, now)?)),
            _ => None,
        };
        Prompts(file.object(SESSIONS).into_iter().flatten().filter_map(entry).collect())
    }

    /// Of the expired ones too.
    pub(crate) fn prompt_keys(&self) -> Vec<WindowKey> {
        self.file(FILE).read_or_empty().section(SESSIONS).keys().map(|key| key.as_str().into()).collect()
    }

    pub(crate) fn drop_expired_prompts(&self, now: Moment) -> Result {
        self.drop_prompts(|_, entry| unexpired(entry, now).is_none())
    }

    pub(crate) fn drop_prompts(&self, is_gone: impl Fn(&str, &Value) -> bool) -> Result {
        if !self.file(FILE).read_or_empty().section(SESSIONS).iter().any(|(key, entry)| is_gone(key, entry)) {
            return Ok(());
        }
        self.merge(FILE, |file| file.section(SESSIONS).retain(|key, entry| !is_gone(key, entry)))
    }

    /// The caller holds the lock.
    pub(crate) fn store_prompt(&self, session: &SessionKey, prompt: &str, now: Moment) -> Result {
        let mut file: Object = self.file(FILE).read_or_empty();
        let sessions = file.section(SESSIONS);
        sessions.retain(|_, entry| unexpired(entry, now).is_some());
        sessions.insert(session.to_string(), json!({"summary": summary(prompt), "updated_at": now.to_string()}));
        self.file(FILE).write(&file)
    }
}
