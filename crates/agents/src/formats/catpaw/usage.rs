//! A call for each assistant row with usage. Any doubt fails the whole read, which keeps the last good snapshot.

use foldhash::HashMap;
use pawtrail_model::{Call, Counts, Key, Origin, Tokens};
use rusqlite::Connection;
use serde::Deserialize;

use super::model::{Model, SessionExtra};
use super::{ANSWER_FIELDS, FAMILY, Place, safe_integer, time_of};
use crate::read::database::text;
use crate::read::json::{self, Raw};
use crate::{ReadError, Sink};

const MOST_ROWS: usize = 100_000;
const MOST_MIB: usize = 50;

#[derive(Deserialize)]
struct Payload<'a> {
    #[serde(borrow)]
    extra: Option<Extra<'a>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Extra<'a> {
    #[serde(borrow)]
    context_info: Option<ContextInfo<'a>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct ContextInfo<'a> {
    #[serde(borrow)]
    usage: Option<Raw<'a>>,
    total_usage_tokens: Option<Raw<'a>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Usage<'a> {
    #[serde(borrow)]
    prompt_tokens: Raw<'a>,
    cache_read_tokens: Raw<'a>,
    cache_write_tokens: Raw<'a>,
    completion_tokens: Raw<'a>,
    total_tokens: Raw<'a>,
}

pub fn read(connection: &Connection, place: &Place, sink: &mut Sink) -> Result<(), ReadError> {
    let (models, unknown) = (models(connection, place)?, place.edition.model_of(&SessionExtra::default()));
    let mut statement = connection.prepare(
        "SELECT conversation_id, message_id, payload, schema_version, seq, created_at_ms, updated_at_ms
        FROM ui_sdk_messages WHERE role = 'assistant'",
    )?;
    let mut rows = statement.query([])?;
    let (mut calls, mut count, mut bytes) = (Vec::new(), 0, 0);
    while let Some(row) = rows.next()? {
        let (seq, at) = (row.get::<_, i64>("seq")?, time_of(row));
        let failure = |cause: &str| ReadError::Format(format!("the row with seq {seq} {cause}; the file is not read"));
        let [conversation, message, payload] = [0, 1, 2].map(|column| text(row, column).unwrap_or_default());
        let payload: Payload = json::parse(&payload).map_err(|_| failure("has a malformed payload"))?;
        let info = payload.extra.and_then(|extra| extra.context_info);
        let usage = info.and_then(|info| Some((info.usage?, info.total_usage_tokens)));
        sink.saw(&ANSWER_FIELDS, at, None, &[usage.is_some()]);
        let Some((usage, other_total)) = usage else { continue };

        let model = models.get(&*conversation).unwrap_or(&unknown);
        count += 1;
        bytes += conversation.len() + message.len() + usage.get().len() + model.bytes;
        if count > MOST_ROWS || bytes > MOST_MIB << 20 {
            return Err(ReadError::Format(format!(
                "it is over the limit of {MOST_ROWS} calls or {MOST_MIB} MiB of usage"
            )));
        }
        if row.get::<_, i64>("schema_version").ok() != Some(1) {
            return Err(failure("has an unknown schema version"));
        }
        if conversation.is_empty() || message.is_empty() {
            return Err(failure("lacks an id"));
        }
        let tokens = tokens_of(&usage, other_total.as_ref()).map_err(failure)?;
        let key = Key::of(FAMILY, ("call", place.edition.folder, place.file_name, &conversation, &message));
        let age = (row.get::<_, i64>("updated_at_ms").ok(), seq);
        calls.push((Call::new(key, at, tokens), age, conversation.into_owned(), model));
    }

    // One message can sit at two places, and its latest state stands.
    calls.sort_by_key(|(call, age, ..)| (call.key, std::cmp::Reverse(*age)));
    calls.dedup_by_key(|(call, ..)| call.key);
    for (call, _, session, model) in calls {
        let (provider, model) = (Some(model.provider), Some(&*model.label));
        sink.call(&Origin { session: &session, provider, model, ..Origin::default() }, call);
    }
    Ok(())
}

fn models(connection: &Connection, place: &Place) -> Result<HashMap<String, Model>, ReadError> {
    let mut statement = connection.prepare("SELECT conversation_id, extra FROM sessions")?;
    let (mut rows, mut models) = (statement.query([])?, HashMap::default());
    while let Some(row) = rows.next()? {
        if let (Some(conversation), Some(extra)) = (text(row, 0), text(row, 1)) {
            models.insert(conversation.into_owned(), place.edition.model_of(&json::parse(&extra)?));
        }
    }
    Ok(models)
}

fn tokens_of(usage: &Raw, other_total: Option<&Raw>) -> Result<Tokens, &'static str> {
    const MALFORMED: &str = "has malformed usage";
    let count = |raw: &Raw| safe_integer(raw).and_then(|count| u64::try_from(count).ok()).ok_or(MALFORMED);
    let usage: Usage = json::loosely(usage).ok_or(MALFORMED)?;
    let tokens = Tokens::from(Counts {
        input: count(&usage.prompt_tokens)?,
        cache_read: count(&usage.cache_read_tokens)?,
        cache_write: count(&usage.cache_write_tokens)?,
        output: count(&usage.completion_tokens)?,
        ..Counts::default()
    });
    // Older builds left cache reads out of the first total.
    let totals = [Some(count(&usage.total_tokens)?), other_total.and_then(|total| count(total).ok())];
    if totals.contains(&Some(tokens.total())) { Ok(tokens) } else { Err("has counts that add up to neither total") }
}
