//! A call can be on its generation, on its step, and in the list of attempts of each.

use foldhash::{HashMap, HashSet};
use pawtrail_model::{Call, Counts, Key, Moment, Origin};
use prost::Message;
use rusqlite::Connection;

use super::{FAMILY, GENERATION_FIELDS, call_key, real_model};
use crate::read::json::Count;
use crate::read::protobuf::{self, Timestamp};
use crate::read::table::Table;
use crate::read::{Flaw, ReadError, Sink};

#[derive(Clone, PartialEq, Eq, Hash, Message)]
struct Usage {
    #[prost(uint64, tag = "1")]
    model_number: u64,
    #[prost(uint64, tag = "2")]
    input: u64,
    #[prost(uint64, tag = "3")]
    output: u64,
    #[prost(uint64, tag = "4")]
    cache_write: u64,
    #[prost(uint64, tag = "5")]
    cache_read: u64,
    #[prost(string, tag = "7")]
    message_id: String,
    #[prost(uint64, tag = "9")]
    reasoning: u64,
    #[prost(string, tag = "11")]
    response_id: String,
    #[prost(string, tag = "12")]
    provider_id: String,
}

#[derive(Message)]
struct Attempt {
    #[prost(message, optional, tag = "2")]
    usage: Option<Usage>,
}

#[derive(Message)]
struct Generation {
    #[prost(message, required, tag = "1")]
    chat: Chat,
    #[prost(int64, repeated, tag = "2")]
    steps: Vec<i64>,
}

#[derive(Message)]
struct Chat {
    #[prost(uint64, tag = "3")]
    model_number: u64,
    #[prost(message, optional, tag = "4")]
    usage: Option<Usage>,
    #[prost(message, required, tag = "9")]
    start: Start,
    #[prost(message, repeated, tag = "17")]
    attempts: Vec<Attempt>,
    #[prost(string, tag = "19")]
    model: String,
    #[prost(string, tag = "21")]
    label: String,
}

#[derive(Message)]
struct Start {
    #[prost(message, optional, tag = "4")]
    time: Option<Timestamp>,
}

#[derive(Message)]
struct Step {
    #[prost(message, optional, tag = "1")]
    created: Option<Timestamp>,
    #[prost(message, optional, tag = "8")]
    completed: Option<Timestamp>,
    #[prost(message, optional, tag = "9")]
    usage: Option<Usage>,
    #[prost(message, required, tag = "24")]
    model: StepModel,
    #[prost(message, repeated, tag = "28")]
    attempts: Vec<Attempt>,
}

#[derive(Message)]
struct StepModel {
    #[prost(uint64, tag = "1")]
    number: u64,
    #[prost(string, tag = "8")]
    name: String,
    #[prost(string, tag = "12")]
    id: String,
}

fn usages<'a>(own: &'a Option<Usage>, attempts: &'a [Attempt]) -> impl Iterator<Item = &'a Usage> {
    own.iter().chain(attempts.iter().filter_map(|attempt| attempt.usage.as_ref()))
}

/// `None` for the router.
fn named(model: &str) -> Option<&str> {
    (!matches!(model, "" | "gemini-default")).then(|| real_model(model))
}

/// Returns the time of each step.
pub fn read(
    connection: &Connection,
    origin: &Origin<&str>,
    started: Option<Moment>,
    sink: &mut Sink,
) -> Result<HashMap<i64, Moment>, ReadError> {
    let (mut steps, mut generations) = (Vec::new(), Vec::new());
    Table::optional(connection, "steps", &["idx", "metadata"])?.each("", [], sink, |row, _| {
        let step: Step = protobuf::decode("metadata", row.bytes("metadata").unwrap_or_default())?;
        steps.push((row.integer("idx").unwrap_or(row.rowid), step));
        Ok(())
    })?;
    Table::optional(connection, "gen_metadata", &["data"])?.each("", [], sink, |row, _| {
        generations.push((
            row.rowid,
            protobuf::decode::<Generation>("data", row.bytes("data").ok_or(Flaw::Missing("data"))?)?,
        ));
        Ok(())
    })?;

    let time = |(index, step): &(i64, Step)| Some((*index, step.completed.or(step.created)?.moment()?));
    let times: HashMap<_, _> = steps.iter().filter_map(time).collect();
    let mut step_of = HashMap::default();
    for (index, step) in &steps {
        step_of.extend(usages(&step.usage, &step.attempts).map(|usage| (usage.key(origin, 0), *index)));
    }
    let (mut by_label, mut by_number) = (HashMap::default(), HashMap::default());
    for (_, Generation { chat, .. }) in &generations {
        by_label
            .extend(named(&chat.model).filter(|_| !chat.label.is_empty()).map(|model| (chat.label.as_str(), model)));
        by_number.extend(named(&chat.model).zip(chat.usage.as_ref()).map(|(model, usage)| (usage.model_number, model)));
    }
    by_number.remove(&0);

    let mut counted = HashSet::default();
    let mut count =
        |usage: &Usage, step: i64, at: Option<Moment>, (model, number): (Option<&str>, u64), sink: &mut Sink| {
            let key = usage.key(origin, step);
            if counted.insert(key) {
                let number = if usage.model_number == 0 { number } else { usage.model_number };
                let model = model.or(by_number.get(&number).copied());
                let placeholder = number
                    .checked_sub(1000)
                    .filter(|_| model.is_none())
                    .map(|number| format!("MODEL_PLACEHOLDER_M{number}"));
                let origin = Origin { model: model.or(placeholder.as_deref()), ..origin.clone() };
                let call = usage.call(key, at.or(times.get(&step).copied()).or(started));
                if let Some(call) = sink.unless_flawed(format_args!("step {step}"), call) {
                    sink.call(&origin, call);
                }
            }
        };
    for (rowid, Generation { chat, steps }) in &generations {
        let label = Some(chat.label.as_str()).filter(|label| !label.is_empty());
        let model = named(&chat.model).or_else(|| by_label.get(label?).copied()).or(label);
        let at = chat.start.time.and_then(Timestamp::moment);
        for usage in usages(&chat.usage, &chat.attempts) {
            // Where two calls with no ids have the same counts, the generation's own list of steps decides.
            let alike = step_of
                .get(&usage.key(origin, 0))
                .filter(|step| usage.id().is_some() || steps.is_empty() || steps.contains(step));
            count(
                usage,
                alike.or(steps.first()).copied().unwrap_or(rowid.wrapping_neg()),
                at,
                (model, chat.model_number),
                sink,
            );
        }
        if let Some(at) = at.or(started) {
            let counts = chat.usage.as_ref().map_or([0; 2], |usage| [usage.input, usage.output]);
            sink.saw(&GENERATION_FIELDS, at, None, &[model.is_some(), counts[0] > 0, counts[1] > 0]);
        }
    }
    for (index, step) in &steps {
        let model = (named(&step.model.id).or(named(&step.model.name)), step.model.number);
        usages(&step.usage, &step.attempts).for_each(|usage| count(usage, *index, None, model, sink));
    }
    Ok(times)
}

impl Usage {
    fn id(&self) -> Option<&str> {
        [&self.response_id, &self.provider_id, &self.message_id]
            .into_iter()
            .find(|id| !id.is_empty())
            .map(String::as_str)
    }

    /// With no id, the counts tell one step's attempts apart.
    fn key(&self, origin: &Origin<&str>, step: i64) -> Key {
        let conversation = origin.subagent.unwrap_or(origin.session);
        self.id()
            .map_or_else(|| Key::of(FAMILY, (conversation, step, self.input, self.cache_read, self.output)), call_key)
    }

    fn call(&self, key: Key, at: Option<Moment>) -> Result<Call, Flaw> {
        let Self { input, cache_read, cache_write, output, reasoning, .. } = *self;
        Count::checked(input.max(cache_read).max(cache_write).max(output)).ok_or(Flaw::Missing("usage"))?;
        let counts = Counts { input, cache_read, cache_write, cache_write_1h: 0, output, reasoning };
        Ok(Call::new(key, at.ok_or(Flaw::Missing("time"))?, counts.into()))
    }
}
