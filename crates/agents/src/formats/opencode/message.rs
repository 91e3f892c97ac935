//! The counting rules, which all generations share.

use std::borrow::Cow;

use pawtrail_model::{Call, Counts, Extras, Key, Moment, Name, Origin, Reported, Scope, Tokens};
use serde::de::IntoDeserializer;
use serde::{Deserialize, Deserializer};

use super::{ANSWER_FIELDS, Dialect, FAMILY, conversation};
use crate::formats::claude;
use crate::read::json::{self, Count, Raw, Text, filled};
use crate::read::watched::Watched;
use crate::read::{Flaw, Sink};

#[derive(Default)]
pub struct Session {
    pub id: Name,
    pub parent: Option<Name>,
    pub directory: Option<Name>,
    pub title: Option<String>,
    pub version: Option<Name>,
    /// A fork's copy belongs to the session that was created first.
    pub created: Option<i64>,
}

impl Session {
    pub fn origin(&self) -> Origin<&str> {
        Origin {
            session: self.parent.as_deref().unwrap_or(&self.id),
            subagent: self.parent.as_ref().map(|_| self.id.as_str()),
            cwd: self.directory.as_deref(),
            precedence: self.created.unwrap_or(i64::MAX),
            ..Origin::default()
        }
    }
}

/// Where a message was found, from the most trusted on.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Generation {
    SessionMessages,
    Tables,
    Files,
}

#[derive(Deserialize)]
pub struct MessageData<'a> {
    #[serde(borrow)]
    pub role: Option<Text<'a>>,
    #[serde(rename = "modelID")]
    model_id: Option<Text<'a>>,
    #[serde(rename = "providerID")]
    provider_id: Option<Text<'a>>,
    model: Option<Model<'a>>,
    tokens: Option<Watched<Usage>>,
    cost: Option<f64>,
    pub time: Option<Times>,
    path: Option<Raw<'a>>,
    pub summary: Option<Raw<'a>>,
    pub text: Option<Text<'a>>,
    pub content: Option<Raw<'a>>,
    pub semantics: Option<Raw<'a>>,
}

impl MessageData<'_> {
    pub fn created(&self, dialect: Dialect) -> Result<Moment, Flaw> {
        let moment = |time| match time {
            ..=1_000_000_000_000 if dialect == Dialect::Mimo => Moment::from_seconds(time),
            _ => Moment::from_millis(time),
        };
        self.time.and_then(|time| time.created).and_then(moment).ok_or(Flaw::Missing("time.created"))
    }

    pub fn route(&self) -> (Option<&str>, Option<&str>) {
        let model = self.model.as_ref();
        (
            filled(&self.provider_id).or(model.and_then(|model| filled(&model.provider_id))),
            filled(&self.model_id).or(model.and_then(|model| filled(&model.id))),
        )
    }

    /// Leaves out an imported message's work, which a fork copies under ids that no import lists.
    pub fn disown(&self, at: Moment, sink: &mut Sink) {
        let (provider, model) = self.route();
        sink.claim(Scope::of(MIMO_FAMILY, (at, provider, model)), 0);
    }
}

/// Its own, so that what it disowns stays OpenCode's.
const MIMO_FAMILY: &str = "mimo";

#[derive(Deserialize)]
struct Model<'a> {
    #[serde(borrow)]
    id: Option<Text<'a>>,
    #[serde(rename = "providerID")]
    provider_id: Option<Text<'a>>,
}

#[derive(Clone, Copy, Deserialize)]
pub struct Times {
    pub created: Option<i64>,
    pub completed: Option<i64>,
}

#[derive(Deserialize)]
struct Step<'a> {
    #[serde(borrow)]
    r#type: Text<'a>,
    tokens: Option<Watched<Usage>>,
    cost: Option<f64>,
}

#[derive(Deserialize)]
struct Usage {
    total: Option<Count>,
    input: Option<Signed>,
    output: Option<Signed>,
    reasoning: Option<Signed>,
    cache: Option<Watched<Cache>>,
}

#[derive(Deserialize)]
struct Cache {
    read: Option<Signed>,
    write: Option<Signed>,
}

/// A count that was worked out by subtraction, and is taken as 0 where that went below it.
#[derive(Clone, Copy)]
struct Signed {
    count: Count,
    is_negative: bool,
}

impl<'de> Deserialize<'de> for Signed {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let number = f64::deserialize(deserializer)?;
        Count::deserialize(number.max(0.0).into_deserializer()).map(|count| Self { count, is_negative: number < 0.0 })
    }
}

impl Usage {
    fn counts(&self) -> [Option<Count>; 5] {
        self.stated().map(|stated| Some(stated?.count))
    }

    fn has_a_negative(&self) -> bool {
        self.stated().iter().flatten().any(|stated| stated.is_negative)
    }

    fn stated(&self) -> [Option<Signed>; 5] {
        let cache = self.cache.as_ref();
        [
            self.input,
            self.output,
            self.reasoning,
            cache.and_then(|cache| cache.read),
            cache.and_then(|cache| cache.write),
        ]
    }

    /// Up to 1.3.15 `output` held reasoning. The total says which it is, and failing that the version.
    fn tokens(&self, version: Option<&str>) -> Tokens {
        let [input, output, reasoning, cache_read, cache_write] = self.counts().map(Count::or_zero);
        let four = input + output + cache_read + cache_write;
        let is_inside = match self.total {
            Some(Count(total)) if total == four => true,
            Some(Count(total)) if total == four + reasoning => false,
            _ => version.is_some_and(keeps_reasoning_inside),
        };
        let output = if is_inside { output } else { output + reasoning };
        Counts { input, cache_read, cache_write, cache_write_1h: 0, output, reasoning }.into()
    }
}

/// Builds of other channels are all numbered 0.0.0, which says nothing.
fn keeps_reasoning_inside(version: &str) -> bool {
    let numbers: Vec<u32> = version.split(['.', '-']).take(3).map_while(|number| number.parse().ok()).collect();
    numbers.len() == 3 && numbers != [0, 0, 0] && numbers.as_slice() < [1, 3, 16].as_slice()
}

/// A message with all that the counting needs around it.
pub struct Stored<'a> {
    pub dialect: Dialect,
    pub session: &'a Session,
    /// A subagent that has no session of its own.
    pub agent: Option<&'a str>,
    pub generation: Generation,
    pub data: &'a MessageData<'a>,
    pub created: Moment,
    pub role: &'a str,
    /// In order. A usage scan may leave out all but the `step-finish` parts.
    pub parts: &'a [Cow<'a, str>],
    /// It is complete, or a later message shows that it never will be.
    pub is_over: bool,
}

impl Stored<'_> {
    pub fn read(&self, sink: &mut Sink) -> Result<(), Flaw> {
        #[derive(Deserialize)]
        struct Place {
            cwd: Name,
        }
        let (session, data, at) = (self.session, self.data, self.created);
        let own_place = session.directory.is_none().then(|| json::loosely::<Place>(&data.path)).flatten();
        let ((provider, model), origin) = (data.route(), session.origin());
        let cwd = origin.cwd.or(own_place.as_ref().map(|place| place.cwd.as_str()));
        let origin = Origin { subagent: origin.subagent.or(self.agent), provider, model, cwd, ..origin };
        if sink.wants_conversation() {
            conversation::read(self, at, &origin, sink);
        }
        if self.role == "assistant" && self.dialect != Dialect::ZCode { self.count(at, origin, sink) } else { Ok(()) }
    }

    /// A step is a call. Only a message with no steps is one itself, since its counts are just its last step's.
    fn count(&self, at: Moment, origin: Origin<&str>, sink: &mut Sink) -> Result<(), Flaw> {
        let mut steps = Vec::new();
        for part in self.parts.iter().filter(|part| part.contains("step-finish")) {
            let step = sink.unless_flawed(format_args!("a step of {at}"), json::parse::<Step>(part));
            steps.extend(step.filter(|step| &*step.r#type == "step-finish"));
        }
        let mut calls: Vec<_> = steps.iter().map(|step| (step.tokens.as_ref(), step.cost)).collect();
        if steps.is_empty() && self.is_over {
            calls.push((self.data.tokens.as_ref(), self.data.cost.filter(|_| self.dialect != Dialect::Kilo)));
        }

        // Steps are better evidence than a message, and a table is better than the file that it was made from.
        let rank = 2 * u8::from(steps.is_empty()) + u8::from(self.generation == Generation::Files);
        let (family, rank) = if self.dialect == Dialect::Mimo { (MIMO_FAMILY, rank + 1) } else { (FAMILY, rank) };
        let (scope, rank) = match self.mirrored_session(&origin) {
            Some(session) => (claude::session_scope(&session), 1),
            None => (Scope::of(family, (at, origin.provider, origin.model)), rank),
        };
        let origin = Origin { rank, ..origin };
        let version = self.session.version.as_deref();
        for (position, (usage, cost)) in calls.into_iter().enumerate() {
            let counts = usage.map_or([None; 5], |usage| usage.counts());
            let [input, output, reasoning, read, write] = counts.map(|count| count.is_some());
            let present = [origin.model.is_some(), origin.provider.is_some(), input, output, reasoning, read, write];
            let sighting = sink.saw(&ANSWER_FIELDS, at, version, &present);
            let Some(usage) = usage else { continue };
            usage.report_to(sighting);
            usage.cache.iter().for_each(|cache| cache.report_to(sighting));
            usage.input.or(usage.output).ok_or(Flaw::Missing("tokens.input"))?;
            let is_clamped = usage.has_a_negative();
            if is_clamped && self.dialect != Dialect::Mimo {
                return Err(Flaw::Missing("tokens"));
            }
            let tokens = usage.tokens(version.filter(|_| self.dialect == Dialect::OpenCode));
            sighting.disagreeing +=
                u32::from(!is_clamped && usage.total.is_some_and(|total| total.0 != tokens.total()));
            // A fork copies messages under new ids, and keeps their times and counts.
            let key = Key::of(family, (at, origin.provider, origin.model, counts.map(Count::or_zero), position));
            let extras = Extras { reported: Reported::new(json::dollars(cost), tokens), ..Extras::default() };
            if !tokens.is_zero() {
                sink.call(&origin, Call::new(key, at, tokens).with_extras(extras).with_scope(scope));
            }
        }
        Ok(())
    }

    /// The Claude Code session that did this message's work, if one did.
    fn mirrored_session(&self, origin: &Origin<&str>) -> Option<Name> {
        #[derive(Deserialize)]
        struct Item {
            native: Native,
        }
        #[derive(Deserialize)]
        struct Native {
            #[serde(rename = "sessionID")]
            session_id: Name,
        }
        origin.provider.filter(|provider| *provider == "claude-agent")?;
        json::items::<Item>(&self.data.content).into_iter().next().map(|item| item.native.session_id)
    }
}
