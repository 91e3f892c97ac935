//! A session's total, which its transcript dates.

use std::fs::File;
use std::io;
use std::path::Path;
use std::sync::LazyLock;

use memchr::memmem::Finder;
use pawtrail_model::{Counts, Doubt, Extras, Includes, Key, Moment, Name, Origin, RunningTotal};
use serde::Deserialize;

use super::{FAMILY, Line, Session, TOTAL_FIELDS};
use crate::read::json::{self, Count};
use crate::read::lines::{Position, each_line};
use crate::read::watched::Watched;
use crate::read::{Flaw, Progress, ReadError, Reader, Sink, Source};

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

pub struct SessionTotal;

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
