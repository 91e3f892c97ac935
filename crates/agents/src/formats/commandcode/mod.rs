//! Command Code's sessions: a header and a tree of entries, or in version 2 bare messages with no counts.

mod conversation;

use conversation::{Titles, converse};
use pawtrail_model::{Call, Content, Counts, Extras, Key, Moment, Name, Origin, Reported, Tokens};
use serde::{Deserialize, Serialize};

use super::claude::remember;
use crate::read::json::{self, Count, Raw, Text, filled};
use crate::read::log::{LineFormat, Log};
use crate::read::watched::Watched;
use crate::read::{Flaw, Sink, Source};
use crate::{Agent, Evidence, Fields, Files, Root, Store};

const FAMILY: &str = "commandcode";

pub const COMMAND_CODE: Agent = Agent {
    id: "commandcode",
    label: "Command Code",
    stores: &[Store {
        roots: &[Root::home(".commandcode")],
        files: &[
            Files::new("projects/*/*.jsonl", &Log(Session)).except(&["*.checkpoints.*", "*.prompts.*", "*.v2.bak*"]),
            Files::new("projects/*/*.meta.json", &Titles).without_usage(),
        ],
    }],
    fields: &[&ANSWER_FIELDS],
    caveats: &["Calls made before version 3 of its format have no counts.", "Subagents' calls may be missing."],
    resume: &["command-code", "--resume", "{session}"],
    evidence: Evidence::AgentSource,
    ..Agent::DEFAULTS
};

const ANSWER_FIELDS: Fields = Fields {
    kind: "message",
    names: &["model", "usage.inputTokens", "usage.cacheReadTokens", "usage.cacheWriteTokens", "usage.outputTokens"],
};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Entry<'a> {
    #[serde(borrow, rename = "type")]
    kind: Option<Text<'a>>,
    id: Option<Text<'a>>,
    timestamp: Option<Text<'a>>,
    cwd: Option<Text<'a>>,
    name: Option<Text<'a>>,
    model: Option<Text<'a>>,
    usage: Option<Watched<Usage>>,
    message: Option<Said<'a>>,
    /// This and the rest are version 2's.
    role: Option<Text<'a>>,
    content: Option<Raw<'a>>,
    git_branch: Option<Text<'a>>,
    metadata: Option<Metadata<'a>>,
}

#[derive(Deserialize)]
struct Said<'a> {
    #[serde(borrow)]
    role: Option<Text<'a>>,
    content: Option<Raw<'a>>,
    meta: Option<Metadata<'a>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Metadata<'a> {
    #[serde(borrow)]
    cwd: Option<Text<'a>>,
    source: Option<Text<'a>>,
    is_meta: Option<bool>,
    is_automated: Option<bool>,
    is_summary: Option<bool>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Usage {
    input_tokens: Option<Count>,
    cache_read_tokens: Option<Count>,
    cache_write_tokens: Option<Count>,
    #[serde(rename = "cacheWriteTokens1h")]
    one_hour_writes: Option<Count>,
    output_tokens: Option<Count>,
    cost_usd: Option<f64>,
}

impl Usage {
    fn counts(&self) -> [Option<Count>; 4] {
        [self.input_tokens, self.cache_read_tokens, self.cache_write_tokens, self.output_tokens]
    }

    /// `inputTokens` holds both cache buckets.
    fn tokens(&self) -> Tokens {
        let [prompt, cache_read, cache_write, output] = self.counts().map(Count::or_zero);
        let (input, cache_write_1h) =
            (prompt.saturating_sub(cache_read + cache_write), Count::or_zero(self.one_hour_writes));
        Counts { input, cache_read, cache_write, cache_write_1h, output, reasoning: 0 }.into()
    }
}

struct Session;

#[derive(Default, Serialize, Deserialize)]
struct State {
    session: Name,
    cwd: Option<Name>,
    branch: Option<Name>,
    /// A fork's header is younger than its parent's, so the parent owns the entries that both hold.
    born: Option<Moment>,
}

impl LineFormat for Session {
    type State = State;

    fn start(&self, source: &Source, _: &mut Sink) -> State {
        State { session: source.stem().into(), ..State::default() }
    }

    fn line(&self, state: &mut State, text: &str, sink: &mut Sink) -> Result<(), Flaw> {
        let entry: Entry = json::parse(text)?;
        let at = json::moment(&entry.timestamp);
        state.born = state.born.or(at);
        if state.cwd.is_none() {
            state.cwd =
                filled(&entry.cwd).or(entry.metadata.as_ref().and_then(|meta| filled(&meta.cwd))).map(Name::new);
        }
        remember(&mut state.branch, filled(&entry.git_branch));
        if entry.kind.as_deref() == Some("session_info") {
            sink.title(&state.session, filled(&entry.name).unwrap_or_default(), true);
        }
        if entry.message.is_none() && entry.role.is_none() && entry.usage.is_none() {
            return Ok(());
        }
        let at = at.ok_or(Flaw::Missing("timestamp"))?;
        let origin = Origin {
            session: state.session.as_str(),
            model: filled(&entry.model),
            cwd: state.cwd.as_deref(),
            branch: state.branch.as_deref(),
            precedence: state.born.unwrap_or(at).millis(),
            ..Origin::default()
        };
        if sink.wants_conversation() {
            converse(&entry, at, &origin, sink);
        }
        // An answer that was migrated from version 2 has neither, and is no evidence of drift.
        if entry.usage.is_none() && origin.model.is_none() {
            if filled(entry.message.as_ref().map_or(&entry.role, |said| &said.role)) == Some("assistant") {
                sink.content = Content::Uncounted;
            }
            return Ok(());
        }
        let counts = entry.usage.as_ref().map_or([None; 4], |usage| usage.counts());
        let [input, reads, writes, output] = counts.map(|count| count.is_some());
        let sighting = sink.saw(&ANSWER_FIELDS, at, None, &[origin.model.is_some(), input, reads, writes, output]);
        let Some(usage) = &entry.usage else { return Ok(()) };
        usage.report_to(sighting);
        usage.input_tokens.or(usage.output_tokens).ok_or(Flaw::Missing("usage.inputTokens"))?;
        let (id, tokens) = (filled(&entry.id).ok_or(Flaw::Missing("id"))?, usage.tokens());
        let extras = Extras { reported: Reported::new(json::dollars(usage.cost_usd), tokens), ..Extras::default() };
        sink.call(&origin, Call::new(Key::of(FAMILY, (id, at)), at, tokens).with_extras(extras));
        Ok(())
    }
}
