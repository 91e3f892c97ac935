//! Unsloth Studio's database: a row for each turn of its chat, and one for each request to its API.

use pawtrail_model::{Call, Counts, Grain, Key, Message, Moment, Origin, Role, Tokens};
use rusqlite::{Connection, Row};
use serde::Deserialize;

use crate::read::database::{self, Columns, text};
use crate::read::json::{self, Count, Raw, Text, filled};
use crate::read::{Flaw, Progress, ReadError, Reader, Shape, Sink, Source, tools};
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

struct Studio;

impl Reader for Studio {
    fn shape(&self) -> Shape {
        Shape::Database
    }

    /// Always whole, since rows are updated in place and do not say when.
    fn read(&self, source: &Source, _: Option<&[u8]>, sink: &mut Sink) -> Result<Progress, ReadError> {
        const MESSAGES: &str = "
            SELECT message.id, thread_id, role, metadata_json, model_id, title, iif(?1, content_json, NULL),
                message.created_at, thread.created_at, message.created_at = (SELECT max(created_at) FROM chat_messages)
            FROM chat_messages AS message LEFT JOIN chat_threads AS thread ON thread.id = thread_id
            WHERE ?1 OR role = 'assistant' ORDER BY message.created_at, message.rowid";
        const REQUESTS: &str = "SELECT id, model, prompt_tokens, completion_tokens, created_at FROM api_usage_events";
        database::read_only(source.path, |connection| {
            if Columns::of(connection, "chat_messages")?.exist() {
                each_row(connection, MESSAGES, [sink.wants_conversation()], read_message, sink)?;
            }
            if Columns::of(connection, "api_usage_events")?.exist() {
                each_row(connection, REQUESTS, [], read_request, sink)?;
            }
            Ok(Progress::WHOLE)
        })
    }
}

fn each_row(
    connection: &Connection,
    query: &str,
    parameters: impl rusqlite::Params,
    read: fn(&Row, &mut Sink) -> Result<(), Flaw>,
    sink: &mut Sink,
) -> rusqlite::Result<()> {
    let mut statement = connection.prepare(query)?;
    let mut rows = statement.query(parameters)?;
    while let Some(row) = rows.next()? {
        let outcome = read(row, sink);
        sink.unless_flawed(format_args!("row {}", text(row, 0).unwrap_or_default()), outcome);
    }
    Ok(())
}

fn read_request(row: &Row, sink: &mut Sink) -> Result<(), Flaw> {
    let (id, model) = (text(row, 0).ok_or(Flaw::Missing("id"))?, text(row, 1));
    let (input, output) = (Count::in_column(row, 2, "prompt_tokens")?, Count::in_column(row, 3, "completion_tokens")?);
    let at = row.get(4).ok().and_then(Moment::from_millis).ok_or(Flaw::Missing("created_at"))?;
    let origin = Origin { session: "api", model: model.as_deref(), ..Origin::default() };
    let tokens = Counts { input, output, ..Counts::default() }.into();
    sink.call(&origin, Call::new(Key::of(FAMILY, ("api", id)), at, tokens));
    Ok(())
}

fn read_message(row: &Row, sink: &mut Sink) -> Result<(), Flaw> {
    let [thread, role, stored, thread_model, title, content] = [1, 2, 3, 4, 5, 6].map(|column| text(row, column));
    let at = row.get(7).ok().and_then(Moment::from_millis).ok_or(Flaw::Missing("created_at"))?;
    let metadata: Option<Metadata> = stored.as_deref().map(json::parse).transpose()?.flatten();
    let Metadata { context_usage: usage, response_details: details } = metadata.unwrap_or_default();
    let details = details.unwrap_or_default();
    let asked_for = usage.as_ref().and_then(|usage| filled(&usage.model_id));
    let origin = Origin {
        session: thread.as_deref().unwrap_or_default(),
        model: filled(&details.response_model_id).or(asked_for).or(thread_model.as_deref()),
        provider: filled(&details.provider_type),
        grain: Grain::Sum,
        precedence: row.get(8).unwrap_or(i64::MAX),
        ..Origin::default()
    };
    let speaker = match role.as_deref() {
        Some("user") => Role::Prompt,
        Some("assistant") => Role::Answer,
        _ => return Ok(()),
    };
    if speaker == Role::Answer {
        sink.saw(&TURN_FIELDS, at, None, &[usage.is_some(), origin.provider.is_some()]);
        // A fork's clones have new ids.
        if let Some(tokens) = usage.as_ref().map(Usage::tokens) {
            sink.call(&origin, Call::new(Key::of(FAMILY, (at, origin.model, tokens)), at, tokens));
        }
    }
    let may_be_running = speaker == Role::Answer && stored.is_none() && row.get(9).unwrap_or(false);
    if let Some(content) = content.filter(|_| !may_be_running) {
        sink.title(origin.session, title.as_deref().unwrap_or_default(), false);
        pass_on(&json::parse(&content)?, speaker, at, &origin, sink);
    }
    Ok(())
}

fn pass_on(content: &Raw, speaker: Role, at: Moment, origin: &Origin<&str>, sink: &mut Sink) {
    for part in json::items::<Part>(content) {
        let [said, id, name] =
            [&part.text, &part.tool_call_id, &part.tool_name].map(|text| filled(text).unwrap_or_default());
        let key = |role: Role| Key::of(FAMILY, (at, role, said, id));
        match &*part.kind {
            "text" => sink.message(origin, Message::new(key(speaker), at, speaker, said)),
            "reasoning" => sink.message(origin, Message::new(key(Role::Thinking), at, Role::Thinking, said)),
            "tool-call" => {
                sink.message(origin, tools::call(key(Role::ToolCall), at, id, name, part.args.as_ref()));
                let Some(result) = &part.result else { continue };
                let output = json::string(result).map_or_else(|| result.get().to_owned(), String::from);
                let failed = output.starts_with("Error:");
                sink.message(origin, Message::tool_result(key(Role::ToolResult), at, id, failed, output));
            }
            _ => {}
        }
    }
}
