//! The counting rules: each answer's usage, and the ledger's events that no answer accounts for.

use pawtrail_model::{Call, Counts, Extras, Key, Moment, Origin, Tokens};
use serde::Deserialize;
use serde::de::IgnoredAny;

use super::{FAMILY, USAGE_FIELDS, conversation};
use crate::read::json::{self, Count, Raw, Text, filled};
use crate::read::watched::Watched;
use crate::read::{Flaw, Progress, ReadError, Reader, Sink, Source, file_uri};

pub struct Threads;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Thread<'a> {
    #[serde(borrow)]
    id: Option<Text<'a>>,
    created: Option<i64>,
    title: Option<Text<'a>>,
    env: Option<Environment>,
    #[serde(rename = "originThreadID")]
    origin_thread: Option<Text<'a>>,
    fork_point_index: Option<usize>,
    messages: Option<Vec<Raw<'a>>>,
    usage_ledger: Option<Ledger<'a>>,
}

#[derive(Deserialize)]
struct Environment {
    initial: Option<Initial>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Initial {
    trees: Vec<Tree>,
    tags: Vec<String>,
}

#[derive(Deserialize)]
struct Tree {
    uri: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Entry<'a> {
    #[serde(borrow)]
    role: Text<'a>,
    message_id: Option<u64>,
    content: Option<Raw<'a>>,
    meta: Option<Meta>,
    state: Option<State<'a>>,
    usage: Option<Watched<Usage<'a>>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Meta {
    sent_at: Option<i64>,
}

#[derive(Deserialize)]
struct State<'a> {
    #[serde(borrow, rename = "type")]
    kind: Option<Text<'a>>,
}

/// The ledger has the short names.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Usage<'a> {
    #[serde(borrow)]
    model: Option<Text<'a>>,
    timestamp: Option<Text<'a>>,
    #[serde(alias = "input")]
    input_tokens: Option<Count>,
    cache_read_input_tokens: Option<Count>,
    cache_creation_input_tokens: Option<Count>,
    #[serde(alias = "output")]
    output_tokens: Option<Count>,
    total_input_tokens: Option<Count>,
    credits: Option<f64>,
    #[serde(rename = "maxInputTokens")]
    _window: Option<IgnoredAny>,
    #[serde(rename = "thinkingBudget")]
    _budget: Option<IgnoredAny>,
}

#[derive(Deserialize)]
struct Ledger<'a> {
    #[serde(borrow)]
    events: Option<Vec<Raw<'a>>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Event<'a> {
    #[serde(borrow)]
    timestamp: Option<Text<'a>>,
    model: Option<Text<'a>>,
    credits: Option<f64>,
    to_message_id: Option<u64>,
    tokens: Option<Usage<'a>>,
}

impl Usage<'_> {
    fn counts(&self) -> [Option<Count>; 4] {
        [self.input_tokens, self.cache_read_input_tokens, self.cache_creation_input_tokens, self.output_tokens]
    }

    fn stored(&self) -> [u64; 4] {
        self.counts().map(Count::or_zero)
    }

    /// Only Claude bills cache writes. For other models, Amp files the uncached prompt under them.
    fn tokens(&self, model: Option<&str>) -> Tokens {
        let [input, cache_read, created, output] = self.stored();
        let cache_write = if model.is_none_or(|model| model.contains("claude")) { created } else { 0 };
        Counts { input: input + created - cache_write, cache_read, cache_write, output, ..Counts::default() }.into()
    }
}

fn with_credits(call: Call, credits: Option<f64>) -> Call {
    call.with_extras(Extras { microcredits: json::millionths(credits), ..Extras::default() })
}

impl Reader for Threads {
    fn read(&self, source: &Source, _: Option<&[u8]>, sink: &mut Sink) -> Result<Progress, ReadError> {
        let text = json::read_document(source.path)?;
        let mut thread: Thread = json::parse(&text)?;
        let initial = thread.env.take().and_then(|env| env.initial).unwrap_or_default();
        let cwd = initial.trees.first().and_then(|tree| file_uri::path_of(tree.uri.as_deref()?));
        let own = Origin {
            session: filled(&thread.id).unwrap_or(source.stem()),
            model: initial.tags.iter().find_map(|tag| tag.strip_prefix("model:")),
            cwd: cwd.as_deref(),
            precedence: thread.created.unwrap_or(i64::MAX),
            ..Origin::default()
        };
        sink.title(own.session, thread.title.as_deref().unwrap_or_default(), false);

        let events = thread.usage_ledger.iter().flat_map(|ledger| &ledger.events).flatten().zip(1..);
        let parse = |(event, number)| sink.unless_flawed(format_args!("event {number}"), json::parse(Raw::get(event)));
        let events = events.filter_map(parse).map(|event| (event, false)).collect();
        let mut reading = Reading { thread: &thread, source, own, events, sent_at: None, answered_at: None };
        for (place, entry) in thread.messages.iter().flatten().enumerate() {
            let outcome = json::parse(entry.get()).and_then(|entry| reading.entry(&entry, place, sink));
            sink.unless_flawed(format_args!("message {}", place + 1), outcome);
        }
        for (event, _) in reading.events.iter().filter(|(_, is_counted)| !is_counted) {
            let outcome = reading.event(event, sink);
            sink.unless_flawed("an event of the ledger", outcome);
        }
        Ok(Progress::WHOLE)
    }
}

struct Reading<'a> {
    thread: &'a Thread<'a>,
    source: &'a Source<'a>,
    own: Origin<&'a str>,
    /// With whether an answer accounts for it.
    events: Vec<(Event<'a>, bool)>,
    /// Of the latest prompt.
    sent_at: Option<Moment>,
    /// Of the latest answer, which dates its tools' results too.
    answered_at: Option<Moment>,
}

impl Reading<'_> {
    fn entry(&mut self, entry: &Entry, place: usize, sink: &mut Sink) -> Result<(), Flaw> {
        self.sent_at = entry.meta.as_ref().and_then(|meta| Moment::from_millis(meta.sent_at?)).or(self.sent_at);
        let usage = entry.usage.as_ref();
        let stamp = usage.and_then(|usage| json::moment(&usage.timestamp));
        let created = self.thread.created.and_then(Moment::from_millis);
        self.answered_at = stamp.or(self.answered_at);
        let at = stamp.or(self.sent_at.max(self.answered_at)).or(created).ok_or(Flaw::Missing("created"))?;
        let parent = filled(&self.thread.origin_thread).filter(|_| Some(place) <= self.thread.fork_point_index);
        let model = usage.and_then(|usage| filled(&usage.model)).or(self.own.model);
        let origin = Origin { session: parent.unwrap_or(self.own.session), model, ..self.own.clone() };
        // A message's number is unique only in its thread, and a fork keeps it.
        let identity = Key::of(FAMILY, (self.sent_at, self.sent_at.is_none().then_some(origin.session), place));
        let credits = usage.and_then(|usage| self.match_event(entry.message_id, model, usage).or(usage.credits));

        // With no time to tell a copy by, only the parent's own thread may speak for it.
        let is_there = |parent| self.source.path.with_file_name(format!("{parent}.json")).exists();
        if stamp.or(self.sent_at).is_none() && parent.is_some_and(is_there) {
            return Ok(());
        }
        let is_streaming = entry.state.as_ref().is_some_and(|state| state.kind.as_deref() == Some("streaming"));
        if sink.wants_conversation() && !is_streaming {
            conversation::read(&entry.role, &entry.content, identity, at, &origin, sink);
        }
        if &*entry.role != "assistant" || is_streaming {
            return Ok(());
        }
        let [input, read, created, output] = usage.map_or([false; 4], |usage| usage.counts().map(|n| n.is_some()));
        let sighting = sink.saw(&USAGE_FIELDS, at, None, &[model.is_some(), input, read, created, output]);
        let Some(usage) = usage else { return Ok(()) };
        usage.report_to(sighting);
        let tokens = usage.tokens(model);
        sighting.disagreeing += u32::from(usage.total_input_tokens.is_some_and(|total| total.0 != tokens.prompt()));
        let key = match stamp {
            Some(stamp) => Key::of(FAMILY, (stamp, usage.stored())),
            None => Key::of(FAMILY, (identity, usage.stored())),
        };
        sink.call(&origin, with_credits(Call::new(key, at, tokens), credits));
        Ok(())
    }

    /// Marks the events that repeat this answer, and returns the credits of one.
    fn match_event(&mut self, id: Option<u64>, model: Option<&str>, usage: &Usage) -> Option<f64> {
        let ends = |usage: &Usage| [usage.input_tokens, usage.output_tokens].map(Count::or_zero);
        let mut credits = None;
        for (event, is_counted) in &mut self.events {
            let is_named = id.is_some() && event.to_message_id == id;
            if is_named || (filled(&event.model) == model && event.tokens.as_ref().map(ends) == Some(ends(usage))) {
                *is_counted = true;
                credits = if is_named { event.credits.or(credits) } else { credits.or(event.credits) };
            }
        }
        credits
    }

    fn event(&self, event: &Event, sink: &mut Sink) -> Result<(), Flaw> {
        let at = json::moment(&event.timestamp).ok_or(Flaw::Missing("timestamp"))?;
        let usage = event.tokens.as_ref().filter(|usage| usage.input_tokens.or(usage.output_tokens).is_some());
        let (usage, model) = (usage.ok_or(Flaw::Missing("tokens"))?, filled(&event.model));
        let call = Call::new(Key::of(FAMILY, (at, usage.stored())), at, usage.tokens(model));
        sink.call(&Origin { model, ..self.own.clone() }, with_credits(call, event.credits));
        Ok(())
    }
}
