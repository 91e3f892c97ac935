//! The counting rules: answers, failed attempts that were billed, and compactions.

use pawtrail_model::{Call, Counts, Key, Moment, Name, Origin, Tokens};
use serde::{Deserialize, Serialize};

use super::{ANSWER_FIELDS, FAMILY, conversation};
use crate::read::head::Head;
use crate::read::json::{self, Count, Raw, Text, filled};
use crate::read::log::LineFormat;
use crate::read::watched::Watched;
use crate::read::{Flaw, Sink, Source};

pub struct Events;

#[derive(Deserialize)]
struct Event<'a> {
    #[serde(borrow, rename = "type")]
    kind: Text<'a>,
    seq: Option<u64>,
    time: Option<i64>,
    data: Option<Raw<'a>>,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Header {
    id: Name,
    created_at: Option<i64>,
    cwd: Option<Name>,
    parent_session: Option<Name>,
    origin: Option<Name>,
    seed_length: Option<u64>,
}

#[derive(Default, Serialize, Deserialize)]
struct Route {
    provider: Option<Name>,
    model: Option<Name>,
}

#[derive(Deserialize)]
struct Request {
    header: RequestHeader,
}

#[derive(Deserialize)]
struct RequestHeader {
    config: Route,
}

/// The data of the three events that can be billed.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Billable<'a> {
    turn: Option<u64>,
    step: Option<u64>,
    usage: Option<Watched<Usage>>,
    #[serde(borrow)]
    stream: Option<Raw<'a>>,
    message: Option<Answer<'a>>,
    compaction_id: Option<Text<'a>>,
    provider: Option<Name>,
    model: Option<Name>,
}

#[derive(Deserialize)]
struct Answer<'a> {
    #[serde(borrow)]
    id: Text<'a>,
    content: Option<Raw<'a>>,
    source: Option<Route>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Usage {
    input_tokens: Option<Count>,
    cache_read_tokens: Option<Count>,
    cache_write_tokens: Option<Count>,
    output_tokens: Option<Count>,
    reasoning_tokens: Option<Count>,
    total_tokens: Option<Count>,
}

impl Usage {
    fn tokens(&self) -> Result<Tokens, Flaw> {
        self.input_tokens.or(self.output_tokens).ok_or(Flaw::Missing("usage.inputTokens"))?;
        let [input, cache_read, cache_write, output, reasoning] = [
            self.input_tokens,
            self.cache_read_tokens,
            self.cache_write_tokens,
            self.output_tokens,
            self.reasoning_tokens,
        ]
        .map(Count::or_zero);
        Ok(Counts { input, cache_read, cache_write, output, reasoning, ..Counts::default() }.into())
    }
}

fn last_streamed_usage(stream: &Option<Raw>) -> Result<Option<Watched<Usage>>, Flaw> {
    #[derive(Deserialize)]
    struct Item<'a> {
        #[serde(borrow)]
        chunk: Option<Chunk<'a>>,
    }
    #[derive(Deserialize)]
    struct Chunk<'a> {
        #[serde(borrow)]
        usage: Option<Raw<'a>>,
    }
    let last = json::items::<Item>(stream).into_iter().rev().find_map(|item| item.chunk?.usage);
    last.map(|usage| json::parse(usage.get())).transpose()
}

#[derive(Serialize, Deserialize)]
pub struct Session {
    header: Header,
    route: Route,
}

impl Session {
    /// A fork starts with its parent's events, which keep their times.
    fn origin(&self, event: &Event) -> Origin<&str> {
        let Header { id, created_at, cwd, parent_session, origin, seed_length } = &self.header;
        let is_copy = if seed_length.is_some() { event.seq < *seed_length } else { event.time < *created_at };
        let is_subagent = origin.as_deref() == Some("subagent") && parent_session.is_some();
        Origin {
            session: parent_session.as_deref().filter(|_| is_copy || is_subagent).unwrap_or(id),
            subagent: (is_subagent && !is_copy).then_some(id.as_str()),
            cwd: cwd.as_deref(),
            precedence: created_at.unwrap_or(i64::MAX),
            ..Origin::default()
        }
    }

    fn bill(&self, event: &Event, data: Billable, at: Moment, sink: &mut Sink) -> Result<(), Flaw> {
        let usage = if data.usage.is_some() { data.usage } else { last_streamed_usage(&data.stream)? };
        let own_route = Route { provider: data.provider, model: data.model };
        let answers_route = data.message.as_ref().and_then(|answer| answer.source.as_ref());
        let route = answers_route.or(Some(&own_route)).filter(|route| route.model.is_some());
        let Route { provider, model } = route.unwrap_or(&self.route);
        let origin = Origin { provider: provider.as_deref(), model: model.as_deref(), ..self.origin(event) };

        if &*event.kind == "assistant/message" {
            let has = |count: fn(&Usage) -> Option<Count>| usage.as_ref().is_some_and(|usage| count(usage).is_some());
            let seen =
                [route.is_some(), has(|u| u.input_tokens), has(|u| u.cache_read_tokens), has(|u| u.output_tokens)];
            let sighting = sink.saw(&ANSWER_FIELDS, at, None, &seen);
            if let Some(usage) = &usage {
                usage.report_to(sighting);
                let total = usage.tokens()?.total();
                sighting.disagreeing += u32::from(usage.total_tokens.is_some_and(|stated| stated.0 != total));
            }
            if let Some(answer) = data.message.as_ref().filter(|_| sink.wants_conversation()) {
                conversation::answer(&answer.id, &answer.content, at, &origin, sink);
            }
        }
        let Some(usage) = usage else { return Ok(()) };
        let tokens = usage.tokens()?;
        let key = match &*event.kind {
            "assistant/message" => Key::of(FAMILY, &*data.message.as_ref().ok_or(Flaw::Missing("message"))?.id),
            "assistant/attempt" => Key::of(FAMILY, (at, data.turn, data.step, tokens)),
            _ => Key::of(FAMILY, ("compaction", filled(&data.compaction_id).ok_or(Flaw::Missing("compactionId"))?)),
        };
        sink.call(&origin, Call::new(key, at, tokens));
        Ok(())
    }
}

const BILLABLE: [&str; 3] = ["assistant/message", "assistant/attempt", "compaction/summary"];

impl LineFormat for Events {
    type State = Session;

    const APPENDS_FRAMES: bool = true;

    fn start(&self, source: &Source, _: &mut Sink) -> Session {
        let header = Header { id: source.folder_name(1).unwrap_or_default().into(), ..Header::default() };
        Session { header, route: Route::default() }
    }

    fn passes_over(&self, _: &mut Session, line: &[u8], sink: &mut Sink) -> bool {
        let said: &[&str] = if sink.wants_conversation() { &conversation::KINDS } else { &[] };
        let mut needed = BILLABLE.iter().chain(&["session", "request/header"]).chain(said);
        Head::of(line).kind().is_some_and(|kind| !needed.any(|needed| needed.as_bytes() == kind))
    }

    fn line(&self, session: &mut Session, text: &str, sink: &mut Sink) -> Result<(), Flaw> {
        let event: Event = json::parse(text)?;
        let at = || event.time.and_then(Moment::from_millis).ok_or(Flaw::Missing("time"));
        let data = || event.data.as_ref().map(Raw::get).ok_or(Flaw::Missing("data"));
        match &*event.kind {
            "session" => session.header = json::parse(text)?,
            "request/header" => session.route = json::parse::<Request>(data()?)?.header.config,
            kind if BILLABLE.contains(&kind) => session.bill(&event, json::parse(data()?)?, at()?, sink)?,
            kind if sink.wants_conversation() && conversation::KINDS.contains(&kind) => {
                conversation::read(kind, json::parse(data()?)?, at()?, &session.origin(&event), sink);
            }
            _ => {}
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::read::log::Log;
    use crate::read::{Extent, Reader};

    #[test]
    fn a_torn_frame_is_no_damage_and_is_read_once_it_is_whole() {
        let frame = |output: u64| {
            let data = format!(r#"{{"compactionId":"c{output}","usage":{{"outputTokens":{output}}}}}"#);
            let line = format!("{{\"type\":\"compaction/summary\",\"time\":1,\"data\":{data}}}\n");
            zstd::encode_all(line.as_bytes(), 0).unwrap()
        };
        let (folder, log) = (tempfile::tempdir().unwrap(), [frame(1), frame(2), frame(3)].concat());
        let path = folder.path().join("session.v4.jsonl.zstd");
        let read = |bytes: &[u8], cursor: Option<&[u8]>| {
            std::fs::write(&path, bytes).unwrap();
            let mut sink = Sink::default();
            let progress = Log(Events).read(&Source { path: &path, root: folder.path() }, cursor, &mut sink).unwrap();
            assert_eq!(sink.damage.first, None);
            (sink.batch.calls.iter().map(|call| call.tokens().output).collect::<Vec<_>>(), progress)
        };
        let (before, torn) = read(&log[..log.len() - 9], None);
        let (after, whole) = read(&log, Some(&torn.cursor));
        assert_eq!((before, after, whole.extent), (vec![1, 2], vec![3], Extent::Continued));
    }
}
