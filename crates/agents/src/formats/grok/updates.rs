//! The counting rules. A subagent's turns are fallbacks, which a parent's turn that holds them silences.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use memchr::memmem::Finder;
use pawtrail_model::{
    Call, Content, Counts, Extras, Grain, Key, Merge, Moment, Name, Origin, Reported, Role, Scope, Tokens, Usd,
};
use serde::{Deserialize, Serialize};

use super::summary::Session;
use super::{FAMILY, TURN_FIELDS, conversation};
use crate::read::json::{self, Count, Raw, Text, filled};
use crate::read::log::LineFormat;
use crate::read::utterance::{Draft, Utterance};
use crate::read::{Flaw, Sink, Source};

#[derive(Deserialize)]
struct Line<'a> {
    timestamp: Option<i64>,
    #[serde(borrow)]
    params: Params<'a>,
}

#[derive(Deserialize)]
struct Params<'a> {
    #[serde(borrow)]
    update: Raw<'a>,
    #[serde(default, rename = "_meta")]
    stamp: Stamp<'a>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Stamp<'a> {
    #[serde(borrow)]
    event_id: Option<Text<'a>>,
    agent_timestamp_ms: Option<i64>,
}

#[derive(Deserialize)]
struct Update<'a> {
    #[serde(borrow, rename = "sessionUpdate")]
    kind: Text<'a>,
    prompt_id: Option<Text<'a>>,
    parent_prompt_id: Option<Text<'a>>,
    child_session_id: Option<Text<'a>>,
    usage: Option<Raw<'a>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Usage {
    input_tokens: Count,
    output_tokens: Count,
    total_tokens: Option<Count>,
    cached_read_tokens: Option<Count>,
    cache_creation_tokens: Option<Count>,
    reasoning_tokens: Option<Count>,
    model_calls: Option<Count>,
    cost_usd_ticks: Option<u64>,
    #[serde(default)]
    usage_is_incomplete: bool,
    #[serde(default)]
    cost_is_partial: bool,
    #[serde(default, deserialize_with = "crate::read::nesting::limited")]
    model_usage: BTreeMap<Name, Usage>,
}

impl Usage {
    fn tokens(&self) -> Tokens {
        let [cache_read, cache_write, reasoning] =
            [self.cached_read_tokens, self.cache_creation_tokens, self.reasoning_tokens].map(Count::or_zero);
        let (input, output) = (self.input_tokens.0.saturating_sub(cache_read + cache_write), self.output_tokens.0);
        Counts { input, cache_read, cache_write, output, reasoning, ..Counts::default() }.into()
    }

    fn cost_is_whole(&self) -> bool {
        !self.usage_is_incomplete && !self.cost_is_partial
    }

    fn cost(&self) -> Option<Usd> {
        const TICKS_PER_DOLLAR: f64 = 1e10;
        json::dollars(self.cost_usd_ticks.filter(|_| self.cost_is_whole()).map(|ticks| ticks as f64 / TICKS_PER_DOLLAR))
    }
}

#[derive(Serialize, Deserialize)]
struct Child {
    id: Name,
    spawning_turn: Name,
    has_finished: bool,
}

#[derive(Serialize, Deserialize)]
pub struct Stream {
    session: Session,
    /// Those whose spawning turn is still running.
    children: Vec<Child>,
    turns: u32,
    /// The chunks so far of one message, with the identity and time of the first.
    #[serde(skip)]
    spoken: Option<(Key, Moment, Draft)>,
}

fn session_scope(id: &str) -> Scope {
    Scope::of(FAMILY, ("session", id))
}

impl Stream {
    fn end_turn(&mut self, update: &Update, at: Moment, sink: &mut Sink) -> Result<(), Flaw> {
        let usage = update.usage.as_ref().map(|usage| json::parse::<Usage>(usage.get())).transpose()?;
        let Some(usage) = usage else {
            sink.saw(&TURN_FIELDS, at, None, &[false; 5]);
            sink.content = Content::Uncounted;
            return Ok(());
        };
        let turn = filled(&update.prompt_id).ok_or(Flaw::Missing("prompt_id"))?;
        let mut by_model: Vec<_> = usage.model_usage.iter().map(|(model, part)| (Some(model.as_str()), part)).collect();
        let present = [
            true,
            !by_model.is_empty(),
            usage.cached_read_tokens.is_some(),
            usage.reasoning_tokens.is_some(),
            usage.cache_creation_tokens.is_some(),
        ];
        let disagrees = usage.total_tokens.is_some_and(|total| total.0 != usage.tokens().total());
        sink.saw(&TURN_FIELDS, at, None, &present).disagreeing += u32::from(disagrees);
        if by_model.is_empty() {
            // The session's current model is no stand-in: it can be an alias, or have changed since.
            by_model.push((None, &usage));
        }
        for child in self.children.extract_if(.., |child| child.spawning_turn == turn) {
            if child.has_finished {
                sink.claim(session_scope(&child.id), 0);
            }
        }
        self.turns = self.turns.saturating_add(1);
        for (model, part) in by_model {
            let origin = Origin {
                model,
                grain: if part.model_calls == Some(Count(1)) { Grain::Request } else { Grain::Sum },
                merge: Merge::Latest,
                rank: self.session.may_be_subagent.into(),
                ..self.session.origin()
            };
            let reported = Reported::new(part.cost().filter(|_| usage.cost_is_whole()), part.tokens());
            let mut call = Call::new(Key::of(FAMILY, (turn, model)), at, part.tokens()).with_revision(self.turns);
            call.scope = self.session.may_be_subagent.then(|| session_scope(&self.session.id));
            sink.call(&origin, call.with_extras(Extras { reported, ..Extras::default() }));
        }
        Ok(())
    }

    fn finish_message(&mut self, sink: &mut Sink) {
        if let Some((identity, at, draft)) = self.spoken.take() {
            Utterance { origin: &self.session.origin(), at, identity }.send(draft, sink);
        }
    }

    fn hear(&mut self, identity: Key, at: Moment, piece: Draft, sink: &mut Sink) {
        match &mut self.spoken {
            Some((.., spoken)) if spoken.role == piece.role && piece.tool.is_none() => spoken.text += &piece.text,
            _ => {
                self.finish_message(sink);
                self.spoken = Some((identity, at, piece));
            }
        }
    }
}

pub struct Updates;

impl LineFormat for Updates {
    type State = Stream;

    const REVISES_MESSAGES: bool = true;

    fn start(&self, source: &Source, _: &mut Sink) -> Stream {
        Stream { session: Session::of(source), children: Vec::new(), turns: 0, spoken: None }
    }

    fn passes_over(&self, _: &mut Stream, line: &[u8], sink: &mut Sink) -> bool {
        static COUNTED: LazyLock<[Finder; 2]> =
            LazyLock::new(|| ["\"turn_completed\"", "\"subagent_"].map(Finder::new));
        !sink.wants_conversation() && COUNTED.iter().all(|kind| kind.find(line).is_none())
    }

    fn line(&self, stream: &mut Stream, text: &str, sink: &mut Sink) -> Result<(), Flaw> {
        let Line { timestamp, params: Params { update: raw, stamp } } = json::parse(text)?;
        let update: Update = json::parse(raw.get())?;
        let at = stamp.agent_timestamp_ms.map_or(timestamp.and_then(Moment::from_seconds), Moment::from_millis);
        let at = at.ok_or(Flaw::Missing("agentTimestampMs"))?;
        let id = filled(&update.child_session_id).unwrap_or_default();
        match &*update.kind {
            "turn_completed" => {
                stream.finish_message(sink);
                stream.end_turn(&update, at, sink)?;
            }
            "subagent_spawned" => {
                let spawning_turn = filled(&update.parent_prompt_id).ok_or(Flaw::Missing("parent_prompt_id"))?.into();
                stream.children.push(Child { id: id.into(), spawning_turn, has_finished: false });
            }
            "subagent_finished" => stream.children.iter_mut().for_each(|child| child.has_finished |= child.id == id),
            kind if sink.wants_conversation() => {
                // An event's id repeats after a resume.
                let identity = Key::of(FAMILY, (filled(&stamp.event_id), at));
                conversation::piece(kind, &raw).into_iter().for_each(|piece| stream.hear(identity, at, piece, sink));
            }
            _ => {}
        }
        Ok(())
    }

    fn pause(&self, stream: &mut Stream, sink: &mut Sink) {
        let may_go_on = |last: &Draft| matches!(last.role, Role::Answer | Role::Thinking);
        stream.spoken.take_if(|(.., last)| may_go_on(last) && sink.holds_back_while_written());
        stream.finish_message(sink);
    }
}
