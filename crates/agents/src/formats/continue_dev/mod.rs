//! Continue's sessions: one document each, whose messages have neither an id nor a time.

mod conversation;

use foldhash::HashMap;
use pawtrail_model::{Call, Content, Counts, Extras, Grain, Includes, Key, Moment, Name, Origin, RunningTotal, Tokens};
use serde::Deserialize;
use serde::de::IgnoredAny;

use crate::read::cached::Cached;
use crate::read::json::{self, Count, Raw, Text, filled};
use crate::read::watched::Watched;
use crate::read::{Flaw, Progress, ReadError, Reader, Sink, Source, any_time};
use crate::{Agent, Evidence, Fields, Files, Root, Store, editors};

const FAMILY: &str = "continue";
const INDEX: &str = "sessions.json";

pub const CONTINUE: Agent = Agent {
    id: "continue",
    label: "Continue",
    stores: &[Store {
        roots: &[Root::variable("CONTINUE_GLOBAL_DIR", ""), Root::home(".continue").unless_set("CONTINUE_GLOBAL_DIR")],
        files: &[Files::new("sessions/*.json", &Sessions).except(&[INDEX])],
    }],
    fields: &[&USAGE_FIELDS],
    caveats: &[
        "Messages have no time, so every call is dated at the start of its session, or at its file's time if the index lacks it.",
        "Only the CLI stores counts. The editor extensions' sessions have history alone.",
        "Calls that a compaction removed before they were read have no model and no cache counts.",
    ],
    // It cannot reopen a session by its id, but it can go on in a copy.
    resume: &["cn", "--fork", "{session}"],
    evidence: Evidence::AgentSource,
    ..Agent::DEFAULTS
};

const USAGE_FIELDS: Fields = Fields { kind: "usage", names: &["model", "prompt_tokens", "completion_tokens"] };

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Indexed {
    session_id: Name,
    date_created: Name,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Document<'a> {
    #[serde(borrow)]
    session_id: Text<'a>,
    title: Option<Text<'a>>,
    workspace_directory: Option<Text<'a>>,
    history: Vec<Raw<'a>>,
    usage: Option<Total>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Total {
    prompt_tokens: Option<Count>,
    completion_tokens: Option<Count>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Item<'a> {
    #[serde(borrow)]
    message: Said<'a>,
    tool_call_states: Option<Raw<'a>>,
}

#[derive(Deserialize)]
struct Said<'a> {
    #[serde(borrow)]
    role: Text<'a>,
    content: Option<Raw<'a>>,
    usage: Option<Watched<Usage>>,
}

#[derive(Deserialize)]
struct Usage {
    model: Option<Name>,
    prompt_tokens: Option<Count>,
    completion_tokens: Option<Count>,
    prompt_tokens_details: Option<PromptDetails>,
    completion_tokens_details: Option<CompletionDetails>,
    #[serde(rename = "total_tokens")]
    _total: Option<IgnoredAny>,
    /// Rounded to whole cents, which is more than many calls cost.
    #[serde(rename = "cost_cents")]
    _cost: Option<IgnoredAny>,
}

#[derive(Clone, Copy, Default, Deserialize)]
struct PromptDetails {
    cached_tokens: Option<Count>,
    cache_read_tokens: Option<Count>,
    cache_write_tokens: Option<Count>,
}

#[derive(Clone, Copy, Deserialize)]
struct CompletionDetails {
    reasoning_tokens: Option<Count>,
}

struct Sessions;

impl Reader for Sessions {
    fn read(&self, source: &Source, _: Option<&[u8]>, sink: &mut Sink) -> Result<Progress, ReadError> {
        let text = json::read_document(source.path)?;
        let document: Document = json::parse(&text)?;
        if document.history.is_empty() && document.usage.is_none() {
            return Ok(Progress::WHOLE);
        }
        // Copies of a call keep their earliest time, so the index corrects this once it lists the session.
        let at = created(source, &document.session_id).unwrap_or_else(|| source.modified());
        let cwd = filled(&document.workspace_directory).map(editors::path_of_uri);
        let origin = Origin { session: &*document.session_id, cwd: cwd.as_deref(), ..Origin::default() };
        sink.title(origin.session, filled(&document.title).unwrap_or_default(), false);
        let mut session = Session { origin, at, repeats: HashMap::default(), answers: Vec::new() };
        for (number, item) in (1..).zip(&document.history) {
            let outcome = json::parse(item.get()).and_then(|item| session.take(&item, sink));
            sink.unless_flawed(format_args!("message {number}"), outcome);
        }
        if let Some(total) = &document.usage {
            session.push_total(total, sink);
        }
        // Only the CLI writes counts, and it always writes the total.
        if document.usage.is_none() && session.answers.is_empty() {
            sink.content = Content::Uncounted;
        }
        Ok(Progress::WHOLE)
    }
}

fn created(source: &Source, session: &str) -> Option<Moment> {
    static INDEXES: Cached<Indexed> = Cached::new();
    let index = INDEXES.items(&source.path.with_file_name(INDEX))?;
    any_time::from_text(&index.iter().find(|entry| entry.session_id == session)?.date_created)
}

struct Session<'a> {
    origin: Origin<&'a str>,
    at: Moment,
    repeats: HashMap<Key, u32>,
    /// Each one's `prompt_tokens` as stored, and its buckets.
    answers: Vec<(u64, Tokens)>,
}

impl Session<'_> {
    /// A compaction shifts every place in the history, so only equal records are told apart by their order.
    fn numbered(&mut self, content: Key) -> Key {
        let repeats = self.repeats.entry(content).or_default();
        *repeats += 1;
        Key::of(FAMILY, (content, *repeats))
    }

    fn take(&mut self, item: &Item, sink: &mut Sink) -> Result<(), Flaw> {
        if sink.wants_conversation() {
            self.conversation(item, sink);
        }
        let Some(usage) = &item.message.usage else { return Ok(()) };
        let present = [usage.model.is_some(), usage.prompt_tokens.is_some(), usage.completion_tokens.is_some()];
        usage.report_to(sink.saw(&USAGE_FIELDS, self.at, None, &present));
        let prompt = usage.prompt_tokens.ok_or(Flaw::Missing("prompt_tokens"))?.0;
        let output = usage.completion_tokens.ok_or(Flaw::Missing("completion_tokens"))?.0;
        let details = usage.prompt_tokens_details.unwrap_or_default();
        let cache_read = Count::or_zero(details.cache_read_tokens.or(details.cached_tokens));
        let cache_write = Count::or_zero(details.cache_write_tokens);
        // Continue's Anthropic client leaves the cache out of the prompt, and no field says which client it was.
        let input = prompt.checked_sub(cache_read + cache_write).unwrap_or(prompt);
        let reasoning = Count::or_zero(usage.completion_tokens_details.and_then(|details| details.reasoning_tokens));
        let tokens = Counts { input, cache_read, cache_write, output, reasoning, ..Counts::default() }.into();
        self.answers.push((prompt, tokens));

        let text = item.message.content.as_ref().map(Raw::get);
        let key = self.numbered(Key::of(FAMILY, (text, prompt, output, cache_read, cache_write)));
        let origin = Origin { model: usage.model.as_deref(), grain: Grain::Sum, ..self.origin.clone() };
        sink.call(&origin, Call::new(key, self.at, tokens));
        Ok(())
    }

    /// A fork's total starts at zero, so the session's own answers are the last ones, as many as the total holds.
    fn push_total(&self, total: &Total, sink: &mut Sink) {
        let (mut input, mut output) = (Count::or_zero(total.prompt_tokens), Count::or_zero(total.completion_tokens));
        let mut own = Tokens::default();
        for (prompt, tokens) in self.answers.iter().rev() {
            let Some(rest) = input.checked_sub(*prompt).zip(output.checked_sub(tokens.output)) else { break };
            (input, output) = rest;
            own += *tokens;
        }
        let removed = Tokens::from(Counts { input, output, ..Counts::default() });
        if removed.is_zero() {
            return;
        }
        let series = Key::of(FAMILY, ("total", self.origin.session));
        // The first says that the total began at zero, which is otherwise doubted in a session that has a fork.
        for (at, tokens) in [(Moment::default(), Tokens::default()), (self.at, own + removed)] {
            let parts = vec![sink.part(self.origin.clone(), tokens, Extras::default())];
            let includes = Includes::SessionCalls;
            sink.total(RunningTotal { series, at, includes, inherited: false, scope: None, parts });
        }
    }
}
