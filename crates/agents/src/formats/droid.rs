//! Factory's Droid: a transcript with no counts, and beside it the session's settings with one running total.

use std::fs::File;
use std::io;
use std::path::Path;
use std::sync::LazyLock;

use memchr::memmem::Finder;
use pawtrail_model::{Counts, Doubt, Extras, Includes, Key, Moment, Name, Origin, Role, RunningTotal};
use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};

use super::claude::conversation::{blocks, say, typed_text};
use super::claude::line::Block;
use crate::read::json::{self, Count, Raw, Text, filled};
use crate::read::lines::{Position, each_line};
use crate::read::log::{LineFormat, Log};
use crate::read::utterance::{Draft, Utterance};
use crate::read::watched::Watched;
use crate::read::{Flaw, Progress, ReadError, Reader, Sink, Source, edits};
use crate::{Agent, Evidence, Fields, Files, Root, Store};

const FAMILY: &str = "droid";

pub const DROID: Agent = Agent {
    id: "droid",
    label: "Droid",
    stores: &[Store {
        roots: &[
            Root::variable("FACTORY_HOME_OVERRIDE", ".factory/sessions"),
            Root::home(".factory/sessions").unless_set("FACTORY_HOME_OVERRIDE"),
        ],
        files: &[
            Files::new("**/*.settings.json", &SessionTotal),
            Files::new("**/*.jsonl", &Log(Transcript)).without_usage(),
        ],
    }],
    fields: &[&TOTAL_FIELDS],
    caveats: &[
        "It keeps one total for each session. All that the total gained between two scans goes to the last answer's day and the current model. Reports mark a session that changed model.",
        "A custom model is stored only by your label for it, which is unpriced until you give it an alias.",
        "Whether a fork's total starts at zero is not verified. It counts in full, and reports mark it.",
    ],
    resume: &["droid", "--resume", "{session}"],
    evidence: Evidence::Recording,
    ..Agent::DEFAULTS
};

const TOTAL_FIELDS: Fields = Fields {
    kind: "settings",
    names: &[
        "model",
        "tokenUsage.inputTokens",
        "tokenUsage.cacheReadTokens",
        "tokenUsage.cacheCreationTokens",
        "tokenUsage.outputTokens",
    ],
};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Line<'a> {
    #[serde(borrow, rename = "type")]
    kind: Option<Text<'a>>,
    id: Option<Text<'a>>,
    timestamp: Option<Text<'a>>,
    title: Option<Text<'a>>,
    is_session_title_manually_set: Option<bool>,
    cwd: Option<Name>,
    calling_session_id: Option<Name>,
    parent: Option<IgnoredAny>,
    message: Option<Said<'a>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Said<'a> {
    #[serde(borrow)]
    role: Option<Text<'a>>,
    content: Option<Raw<'a>>,
    visibility: Option<Text<'a>>,
    hook_event_name: Option<IgnoredAny>,
    model_id: Option<Name>,
}

#[derive(Default, Serialize, Deserialize)]
struct Session {
    id: Name,
    caller: Option<Name>,
    cwd: Option<Name>,
    is_fork: bool,
}

impl Session {
    fn of(source: &Source) -> Self {
        Self { id: source.stem().into(), ..Self::default() }
    }

    fn describe(&mut self, start: Line) {
        (self.caller, self.cwd, self.is_fork) = (start.calling_session_id, start.cwd, start.parent.is_some());
    }

    fn origin(&self) -> Origin<&str> {
        Origin {
            session: self.caller.as_ref().unwrap_or(&self.id),
            subagent: self.caller.as_ref().map(|_| self.id.as_str()),
            cwd: self.cwd.as_deref(),
            precedence: self.is_fork.into(),
            ..Origin::default()
        }
    }
}

struct Transcript;

impl LineFormat for Transcript {
    type State = Session;

    fn start(&self, source: &Source, _: &mut Sink) -> Session {
        Session::of(source)
    }

    fn line(&self, session: &mut Session, text: &str, sink: &mut Sink) -> Result<(), Flaw> {
        let line: Line = json::parse(text)?;
        if line.kind.as_deref() == Some("session_start") {
            let is_chosen = line.is_session_title_manually_set == Some(true);
            sink.title(&session.id, filled(&line.title).unwrap_or_default(), is_chosen);
            session.describe(line);
            return Ok(());
        }
        let Some(said) = line.message.as_ref().filter(|said| said.hook_event_name.is_none()) else { return Ok(()) };
        let id = filled(&line.id).ok_or(Flaw::Missing("id"))?;
        let at = json::moment(&line.timestamp).ok_or(Flaw::Missing("timestamp"))?;
        let utterance = Utterance { origin: &session.origin(), at, identity: Key::of(FAMILY, (id, at)) };
        let is_answer = said.role.as_deref() == Some("assistant");
        let (output, mut typed): (Vec<Block>, Vec<_>) =
            blocks(said.content.as_ref()).partition(|block| is_answer || &*block.kind == "tool_result");
        if output.is_empty() && said.visibility.as_deref() != Some("llm_only") {
            typed.retain(|block| !filled(&block.text).is_some_and(|text| text.starts_with("<system-reminder>")));
            utterance.say(Role::Prompt, &typed_text(typed), sink);
        }
        for block in output {
            match patched_files(&block) {
                Some(result) => utterance.send(result, sink),
                None => say(block, &utterance, sink),
            }
        }
        Ok(())
    }
}

/// The result of an `ApplyPatch`, which names the files that it changed in JSON text.
fn patched_files(block: &Block) -> Option<Draft> {
    #[derive(Deserialize)]
    struct Patched {
        success: bool,
        files: Vec<PatchedFile>,
    }
    #[derive(Deserialize)]
    struct PatchedFile {
        file_path: String,
        /// Tells it from other JSON that a tool may print.
        #[serde(rename = "display_operation")]
        _operation: IgnoredAny,
    }
    let text = json::string(&block.content).filter(|text| text.starts_with('{'))?;
    let Patched { success, files } = json::parse(&text).ok()?;
    let result = Draft::result(filled(&block.tool_use_id)?, !success || block.is_error == Some(true), &*text);
    Some(result.with_edits(files.iter().map(|file| edits::untouched(&file.file_path)).collect()))
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Settings {
    model: Option<Name>,
    provider_lock: Option<Name>,
    /// Without subagents, which have their own files.
    token_usage: Option<Watched<Usage>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Usage {
    input_tokens: Option<Count>,
    cache_read_tokens: Option<Count>,
    cache_creation_tokens: Option<Count>,
    output_tokens: Option<Count>,
    thinking_tokens: Option<Count>,
    factory_credits: Option<f64>,
}

struct SessionTotal;

impl Reader for SessionTotal {
    fn read(&self, source: &Source, _: Option<&[u8]>, sink: &mut Sink) -> Result<Progress, ReadError> {
        let settings: Settings = json::parse(&json::read_document(source.path)?)?;
        let Some(usage) = &settings.token_usage else { return Ok(Progress::WHOLE) };
        let mut session = Session::of(source);
        let transcript = source.path.with_file_name(format!("{}.jsonl", session.id));
        let answers = if transcript.is_file() { Answers::of(&transcript, &mut session)? } else { Answers::default() };
        let at = answers.last.unwrap_or_else(|| source.modified());

        let model = settings.model.as_deref().or(answers.models.last().map(Name::as_str));
        let counts = [usage.input_tokens, usage.cache_read_tokens, usage.cache_creation_tokens, usage.output_tokens];
        let [input, reads, writes, output] = counts.map(|count| count.is_some());
        usage.report_to(sink.saw(&TOTAL_FIELDS, at, None, &[model.is_some(), input, reads, writes, output]));
        usage.input_tokens.or(usage.output_tokens).ok_or(Flaw::Missing("tokenUsage.inputTokens"))?;
        let [input, cache_read, cache_write, output] = counts.map(Count::or_zero);
        let provider = settings.provider_lock.as_deref();
        // For other providers, Droid guesses it from the length of the text.
        let reasoning = Count::or_zero(usage.thinking_tokens.filter(|_| provider == Some("openai")));
        let tokens = Counts { input, cache_read, cache_write, cache_write_1h: 0, output, reasoning }.into();
        let microcredits = json::millionths(usage.factory_credits);
        let is_fork = session.is_fork && session.caller.is_none();
        let is_mixed = answers.models.iter().any(|used| Some(used.as_str()) != model);
        let doubt = is_fork.then_some(Doubt::UnclearFork).or(is_mixed.then_some(Doubt::MixedModels));
        let origin = Origin { model, provider, doubt, ..session.origin() };
        let parts = vec![sink.part(origin, tokens, Extras { microcredits, ..Extras::default() })];
        let series = Key::of(FAMILY, &session.id);
        sink.total(RunningTotal { series, at, includes: Includes::NoCalls, inherited: false, scope: None, parts });
        Ok(Progress::WHOLE)
    }
}

#[derive(Default)]
struct Answers {
    last: Option<Moment>,
    /// With an entry for each change.
    models: Vec<Name>,
}

impl Answers {
    /// Also describes the session by the transcript's first line. Of the others, it parses only the last answer and
    /// those that may name another model.
    fn of(transcript: &Path, session: &mut Session) -> io::Result<Self> {
        static ANSWER: LazyLock<Finder> = LazyLock::new(|| Finder::new(b"\"assistant\""));
        let (mut answers, mut unparsed, mut same_model) = (Self::default(), Vec::new(), None::<Finder>);
        each_line(File::open(transcript)?, &mut Position::default(), |line| {
            if line.number == 1 {
                json::parse(&json::text_of(line.bytes)).into_iter().for_each(|start| session.describe(start));
            }
            if ANSWER.find(line.bytes).is_none() {
                return;
            }
            if same_model.as_ref().is_some_and(|model| model.find(line.bytes).is_some()) {
                line.bytes.clone_into(&mut unparsed);
            } else if let Some(model) = answers.take(line.bytes) {
                same_model = Some(Finder::new(&format!("\"modelId\":\"{model}\"")).into_owned());
            }
        })?;
        answers.last = answers.last.max(answer(&unparsed).map(|(at, _)| at));
        Ok(answers)
    }

    fn take(&mut self, line: &[u8]) -> Option<&Name> {
        let (at, model) = answer(line)?;
        self.last = Some(at);
        self.models.extend(model.filter(|model| self.models.last() != Some(model)));
        self.models.last()
    }
}

/// Its time and its model.
fn answer(line: &[u8]) -> Option<(Moment, Option<Name>)> {
    let text = json::text_of(line);
    let line: Line = json::parse(&text).ok()?;
    let said = line.message.filter(|said| said.role.as_deref() == Some("assistant"))?;
    Some((json::moment(&line.timestamp)?, said.model_id))
}
