//! Jcode's sessions: a snapshot, and a journal of what came since.

use pawtrail_model::{Call, Counts, Doubt, Key, Merge, Moment, Origin, Role, Tokens};
use serde::{Deserialize, Serialize};

use crate::read::content_block::ContentBlock;
use crate::read::json::{self, Count, Raw, Text, filled};
use crate::read::log::{LineFormat, Log};
use crate::read::utterance::Utterance;
use crate::read::watched::Watched;
use crate::read::{Flaw, Progress, ReadError, Reader, Sink, Source, tools};
use crate::{Agent, Evidence, Fields, Files, Root, Store};

const FAMILY: &str = "jcode";
const OTHER_AGENTS_SESSIONS: &[&str] = &["imported_*"];
const NOT_TYPED: &[&str] = &["<system-reminder>", "[Scheduled task]"];

pub const JCODE: Agent = Agent {
    id: "jcode",
    label: "Jcode",
    stores: &[Store {
        roots: &[Root::variable("JCODE_HOME", ""), Root::home(".jcode").unless_set("JCODE_HOME")],
        files: &[
            Files::new("sessions/*.json", &Snapshot).except(OTHER_AGENTS_SESSIONS),
            Files::new("sessions/*.journal.jsonl", &Log(Journal)).except(OTHER_AGENTS_SESSIONS),
        ],
    }],
    fields: &[&ANSWER_FIELDS],
    caveats: &[
        "A snapshot names only its latest model, which calls first seen there get even if they had another.",
        "Gemini's thinking tokens are not stored. One-hour cache writes are priced as five-minute ones.",
    ],
    resume: &["jcode", "--resume", "{session}"],
    evidence: Evidence::AgentSource,
    ..Agent::DEFAULTS
};

const ANSWER_FIELDS: Fields = Fields { kind: "assistant", names: &["model", "token_usage"] };

/// A snapshot, or the `meta` of a journal's line.
#[derive(Default, Deserialize)]
struct Session<'a> {
    #[serde(borrow)]
    title: Option<Text<'a>>,
    custom_title: Option<Text<'a>>,
    created_at: Option<Text<'a>>,
    updated_at: Option<Text<'a>>,
    provider_key: Option<Text<'a>>,
    model: Option<Text<'a>>,
    working_dir: Option<Text<'a>>,
    messages: Option<Vec<Raw<'a>>>,
}

#[derive(Deserialize)]
struct Stored<'a> {
    #[serde(borrow)]
    id: Text<'a>,
    role: Text<'a>,
    content: Option<Raw<'a>>,
    timestamp: Option<Text<'a>>,
    display_role: Option<Text<'a>>,
    token_usage: Option<Watched<Usage>>,
}

#[derive(Deserialize)]
struct Usage {
    input_tokens: Count,
    output_tokens: Count,
    cache_read_input_tokens: Option<Count>,
    cache_creation_input_tokens: Option<Count>,
}

impl Usage {
    /// The counts are the provider's own, and only their shape says whether the input holds the cache read.
    fn tokens(&self) -> Tokens {
        let (prompt, written) = (self.input_tokens.0, self.cache_creation_input_tokens);
        let [cache_read, cache_write] = [self.cache_read_input_tokens, written].map(Count::or_zero);
        let input = prompt.checked_sub(cache_read).filter(|_| written.is_none()).unwrap_or(prompt);
        Counts { input, cache_read, cache_write, output: self.output_tokens.0, ..Counts::default() }.into()
    }
}

#[derive(Serialize, Deserialize)]
struct Identity {
    id: String,
    created: Option<Moment>,
}

impl Identity {
    fn of(source: &Source, snapshot: &Session) -> Self {
        let in_id = || Moment::from_millis(source.stem().rsplit('_').nth(1)?.parse().ok()?);
        Self { id: source.stem().into(), created: json::moment(&snapshot.created_at).or_else(in_id) }
    }

    /// The oldest session owns a call. Within it, the journal and then the shortest snapshot knew its model best.
    fn precedence(&self, snapshot: &Session) -> i64 {
        const MOST_MESSAGES: usize = (1 << 20) - 1;
        let length = snapshot.messages.as_ref().map_or(0, Vec::len).min(MOST_MESSAGES);
        self.created.map_or(i64::MAX, |created| created.millis().saturating_mul(1 << 20).saturating_add(length as i64))
    }

    fn read(&self, session: &Session, messages: &[Raw], sink: &mut Sink) {
        let chosen = filled(&session.custom_title);
        sink.title(&self.id, chosen.or(filled(&session.title)).unwrap_or_default(), chosen.is_some());
        let origin = Origin {
            session: self.id.as_str(),
            model: filled(&session.model),
            provider: filled(&session.provider_key),
            cwd: filled(&session.working_dir),
            merge: Merge::Latest,
            // Gemini's thinking is in no count.
            doubt: filled(&session.model).is_some_and(|model| model.starts_with("gemini")).then_some(Doubt::Partial),
            precedence: self.precedence(session),
            ..Origin::default()
        };
        let is_journal = session.messages.is_none();
        let mut latest = json::moment(&session.updated_at).filter(|_| is_journal).or(self.created);
        for (number, message) in (1..).zip(messages) {
            let outcome = json::parse(message.get()).and_then(|message: Stored| {
                latest = json::moment(&message.timestamp).or(latest);
                message.read(latest.ok_or(Flaw::Missing("timestamp"))?, is_journal.into(), &origin, sink);
                Ok(())
            });
            sink.unless_flawed(format_args!("message {number}"), outcome);
        }
    }
}

impl Stored<'_> {
    fn read(&self, at: Moment, revision: u32, origin: &Origin<&str>, sink: &mut Sink) {
        if sink.wants_conversation() && self.display_role.is_none() {
            self.pass_on(at, origin, sink);
        }
        if &*self.role == "assistant" {
            let sighting = sink.saw(&ANSWER_FIELDS, at, None, &[origin.model.is_some(), self.token_usage.is_some()]);
            if let Some(usage) = &self.token_usage {
                usage.report_to(sighting);
                sink.call(origin, Call::new(Key::of(FAMILY, &*self.id), at, usage.tokens()).with_revision(revision));
            }
        }
    }

    fn pass_on(&self, at: Moment, origin: &Origin<&str>, sink: &mut Sink) {
        let (blocks, is_user) = (json::items::<ContentBlock>(&self.content), &*self.role == "user");
        let opening = blocks.iter().find_map(|block| filled(&block.text)).unwrap_or_default().trim_start();
        let is_injected = is_user && NOT_TYPED.iter().any(|start| opening.starts_with(start));
        let said = Utterance { origin, at, identity: Key::of(FAMILY, &*self.id) };
        for block in &blocks {
            let [text, id, name] = [&block.text, &block.id, &block.name].map(|text| filled(text).unwrap_or_default());
            match &*block.kind {
                "text" if !is_injected => said.say(if is_user { Role::Prompt } else { Role::Answer }, text, sink),
                "reasoning" | "reasoning_trace" | "anthropic_thinking" => said.say(Role::Thinking, text, sink),
                "tool_use" => said.call(id, name, block.input.as_ref(), Vec::new(), sink),
                "tool_result" => {
                    said.result(id, block.is_error == Some(true), &tools::text_of_content(&block.content), sink)
                }
                _ => {}
            }
        }
    }
}

struct Snapshot;

impl Reader for Snapshot {
    fn read(&self, source: &Source, _: Option<&[u8]>, sink: &mut Sink) -> Result<Progress, ReadError> {
        let text = json::read_document(source.path)?;
        let session: Session = json::parse(&text)?;
        let messages = session.messages.as_ref().ok_or(Flaw::Missing("messages"))?;
        Identity::of(source, &session).read(&session, messages, sink);
        Ok(Progress::WHOLE)
    }
}

struct Journal;

impl LineFormat for Journal {
    type State = Identity;

    fn start(&self, source: &Source, _: &mut Sink) -> Identity {
        let snapshot = source.path.with_file_name(format!("{}.json", source.stem()));
        let text = json::read_document(&snapshot).unwrap_or_default();
        Identity::of(source, &json::parse(&text).unwrap_or_default())
    }

    fn line(&self, identity: &mut Identity, line: &str, sink: &mut Sink) -> Result<(), Flaw> {
        #[derive(Deserialize)]
        struct Change<'a> {
            #[serde(borrow)]
            meta: Session<'a>,
            #[serde(default)]
            append_messages: Vec<Raw<'a>>,
        }
        let change: Change = json::parse(line)?;
        identity.read(&change.meta, &change.append_messages, sink);
        Ok(())
    }
}
