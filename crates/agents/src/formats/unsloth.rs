//! Unsloth Studio's database: a row for each turn of its chat, and one for each request to its API.

use foldhash::HashMap;
use pawtrail_model::{Call, Counts, Doubt, Grain, Key, Moment, Name, Origin, Role, Tokens};
use rusqlite::Connection;
use serde::Deserialize;

use crate::read::database::{self, Columns, text};
use crate::read::json::{self, Count, Raw, Text, filled};
use crate::read::table::{Row, Table};
use crate::read::utterance::Utterance;
use crate::read::{Flaw, Progress, ReadError, Reader, Shape, Sink, Source, decode_cursor, tools};
use crate::{Agent, Evidence, Fields, Files, Keeps, Root, Store};

const FAMILY: &str = "unsloth";

pub const UNSLOTH: Agent = Agent {
    id: "unsloth",
    label: "Unsloth Studio",
    serves_other_agents: true,
    stores: &[Store {
        roots: &[
            Root::variable("UNSLOTH_STUDIO_HOME", ""),
            Root::variable("STUDIO_HOME", "").unless_set("UNSLOTH_STUDIO_HOME"),
            Root::home(".unsloth/studio").unless_set("UNSLOTH_STUDIO_HOME").nor_set("STUDIO_HOME"),
        ],
        files: &[Files::new("studio.db", &Studio)],
    }],
    keeps: &[Keeps::Tokens, Keeps::Prompts, Keeps::Answers, Keeps::Tools, Keeps::Edits],
    fields: &[&TURN_FIELDS],
    caveats: &[
        "Usage is stored by turn, and not for every one. A local model's turn keeps only its last prompt.",
        "Requests to its API have no provider and no cache counts.",
    ],
    evidence: Evidence::AgentSource,
    ..Agent::DEFAULTS
};

const TURN_FIELDS: Fields = Fields { kind: "assistant", names: &["contextUsage", "responseDetails.providerType"] };

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Metadata<'a> {
    #[serde(borrow)]
    context_usage: Option<Usage<'a>>,
    response_details: Option<Details<'a>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Usage<'a> {
    prompt_tokens: Count,
    completion_tokens: Count,
    cached_tokens: Option<Count>,
    cache_write_tokens: Option<Count>,
    #[serde(borrow)]
    model_id: Option<Text<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Details<'a> {
    #[serde(borrow)]
    response_model_id: Option<Text<'a>>,
    provider_type: Option<Text<'a>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Part<'a> {
    #[serde(borrow, rename = "type")]
    kind: Text<'a>,
    text: Option<Text<'a>>,
    tool_call_id: Option<Text<'a>>,
    tool_name: Option<Text<'a>>,
    args: Option<Raw<'a>>,
    result: Option<Raw<'a>>,
}

impl Usage<'_> {
    fn tokens(&self) -> Tokens {
        let [cache_read, cache_write] = [self.cached_tokens, self.cache_write_tokens].map(Count::or_zero);
        let input = self.prompt_tokens.0.saturating_sub(cache_read + cache_write);
        Counts { input, cache_read, cache_write, output: self.completion_tokens.0, ..Counts::default() }.into()
    }
}

struct Thread {
    model: Option<Name>,
    created: Option<i64>,
}

/// Rows are updated in place and do not say when. SQLite knows a value's length without reading it.
const MESSAGE_STAMP: &str = "json_array(id, octet_length(content_json), octet_length(metadata_json),
    rowid = (SELECT max(rowid) FROM chat_messages))";

struct Studio;

impl Reader for Studio {
    fn shape(&self) -> Shape {
        Shape::Database
    }

    fn read(&self, source: &Source, cursor: Option<&[u8]>, sink: &mut Sink) -> Result<Progress, ReadError> {
        database::read_only(source.path, |connection| {
            let (stamps, requests) = cursor.and_then(decode_cursor).unzip();
            let (mut threads, mut titles) = (HashMap::default(), Vec::new());
            Table::optional(connection, "chat_threads", &["id", "title", "model_id", "created_at"])?.each(
                "",
                [],
                sink,
                |row, _| {
                    let id = Name::from(row.needed("id")?);
                    titles.extend(row.name("title").map(|title| (id.clone(), title)));
                    threads.insert(id, Thread { model: row.name("model_id"), created: row.integer("created_at") });
                    Ok(())
                },
            )?;

            let columns = ["thread_id", "role", "metadata_json", "created_at", "content_json"];
            let wanted = &columns[..columns.len() - usize::from(!sink.wants_conversation())];
            let messages = Table::optional(connection, "chat_messages", wanted)?;
            let changed = messages.changed_rows(MESSAGE_STAMP, "rowid", stamps)?;
            let newest = messages.new_rows("id", None)?.last.rowid;
            messages.each_in_shares(connection, &changed.rowids, sink, |row, sink| {
                read_message(row, &threads, row.rowid == newest, sink)
            })?;
            titles.iter().for_each(|(thread, title)| sink.title(thread, title, false));

            let requests = read_requests(connection, requests.unwrap_or_default(), sink)?;
            Ok(Progress::new(changed.extent, &(changed.stamps, requests)))
        })
    }
}

/// The time of the latest request that was read, and how many there were.
type Requests = (i64, i64);

/// The table has no row numbers. If it has as many requests up to that time as before, only later ones are new.
fn read_requests(connection: &Connection, (latest, count): Requests, sink: &mut Sink) -> Result<Requests, ReadError> {
    const SURVEY: &str = "SELECT CAST(coalesce(max(created_at), 0) AS INTEGER), count(*), count(*) FILTER (WHERE created_at <= ?) FROM api_usage_events";
    const LATER: &str = "SELECT id, model, prompt_tokens, completion_tokens, created_at FROM api_usage_events
        WHERE coalesce(created_at > ?, true)";
    if !Columns::of(connection, "api_usage_events")?.exist() {
        return Ok(Requests::default());
    }
    let (last, all, as_old): (i64, i64, i64) = connection.query_row(SURVEY, [latest], |row| row.try_into())?;
    let mut statement = connection.prepare(LATER)?;
    let mut rows = statement.query([Some(latest).filter(|_| as_old == count)])?;
    while let Some(row) = rows.next()? {
        let outcome = read_request(row, sink);
        sink.unless_flawed(format_args!("request {}", text(row, 0).unwrap_or_default()), outcome);
    }
    Ok((last, all))
}

fn read_request(row: &rusqlite::Row, sink: &mut Sink) -> Result<(), Flaw> {
    let (id, model) = (text(row, 0).ok_or(Flaw::Missing("id"))?, text(row, 1));
    let (input, output) = (Count::in_column(row, 2, "prompt_tokens")?, Count::in_column(row, 3, "completion_tokens")?);
    let at = row.get(4).ok().and_then(Moment::from_millis).ok_or(Flaw::Missing("created_at"))?;
    let origin = Origin { session: "api", model: model.as_deref(), ..Origin::default() };
    let tokens = Counts { input, output, ..Counts::default() }.into();
    sink.call(&origin, Call::new(Key::of(FAMILY, ("api", id)), at, tokens));
    Ok(())
}

fn read_message(row: &Row, threads: &HashMap<Name, Thread>, is_newest: bool, sink: &mut Sink) -> Result<(), Flaw> {
    let speaker = match row.text("role").as_deref() {
        Some("user") if sink.wants_conversation() => Role::Prompt,
        Some("assistant") => Role::Answer,
        _ => return Ok(()),
    };
    let (id, stored) = (row.needed("thread_id")?, row.text("metadata_json"));
    let (at, thread) = (row.moment("created_at").ok_or(Flaw::Missing("created_at"))?, threads.get(&*id));
    let metadata: Option<Metadata> = stored.as_deref().map(json::parse).transpose()?.flatten();
    let Metadata { context_usage: usage, response_details: details } = metadata.unwrap_or_default();
    let details = details.unwrap_or_default();
    let asked_for = usage.as_ref().and_then(|usage| filled(&usage.model_id));
    let origin = Origin {
        session: &*id,
        model: filled(&details.response_model_id).or(asked_for).or_else(|| thread?.model.as_deref()),
        provider: filled(&details.provider_type),
        grain: Grain::Sum,
        doubt: (filled(&details.provider_type) == Some("local")).then_some(Doubt::LastPrompt),
        precedence: thread.and_then(|thread| thread.created).unwrap_or(i64::MAX),
        ..Origin::default()
    };
    if speaker == Role::Answer {
        sink.saw(&TURN_FIELDS, at, None, &[usage.is_some(), origin.provider.is_some()]);
        // A fork's clones have new ids.
        if let Some(tokens) = usage.as_ref().map(Usage::tokens) {
            sink.call(&origin, Call::new(Key::of(FAMILY, (at, origin.model, tokens)), at, tokens));
        }
    }
    let may_be_running = speaker == Role::Answer && stored.is_none() && is_newest;
    if sink.wants_conversation()
        && !may_be_running
        && let Some(content) = row.text("content_json")
    {
        pass_on(
            &json::parse(&content)?,
            speaker,
            &Utterance { origin: &origin, at, identity: Key::of(FAMILY, at) },
            sink,
        );
    }
    Ok(())
}

fn pass_on(content: &Raw, speaker: Role, said: &Utterance, sink: &mut Sink) {
    for part in json::items::<Part>(content) {
        let [text, id, name] =
            [&part.text, &part.tool_call_id, &part.tool_name].map(|text| filled(text).unwrap_or_default());
        match &*part.kind {
            "text" => said.say(speaker, text, sink),
            "reasoning" => said.say(Role::Thinking, text, sink),
            "tool-call" => {
                said.call(id, name, part.args.as_ref(), Vec::new(), sink);
                let Some(output) = part.result.as_ref().map(tools::text_or_json) else { continue };
                said.result(id, output.starts_with("Error:"), &output, sink);
            }
            _ => {}
        }
    }
}
