//! Reads a chat's folder: its messages, and the run state that says where it ran and in which program.

use std::io::ErrorKind;

use pawtrail_model::{Call, Content, Extras, Grain, Key, Moment, Name, Origin, Role, Tokens};
use serde::Deserialize;
use serde::de::IgnoredAny;

use super::{FAMILY, TURN_FIELDS, blocks};
use crate::read::json::{self, Raw, Text};
use crate::read::utterance::Utterance;
use crate::read::{Flaw, Progress, ReadError, Reader, Shape, Sink, Source};

pub struct Chats {
    /// Whether it takes Freebuff's chats or all others.
    pub free: bool,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Entry<'a> {
    #[serde(borrow)]
    id: Text<'a>,
    variant: Text<'a>,
    content: Option<Raw<'a>>,
    blocks: Option<Raw<'a>>,
    credits: Option<f64>,
    is_complete: Option<bool>,
    metadata: Option<Metadata>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Metadata {
    run_state: Option<RunState>,
    usage: Option<IgnoredAny>,
    codebuff: Option<MayHoldUsage>,
}

#[derive(Deserialize)]
struct MayHoldUsage {
    usage: Option<IgnoredAny>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct RunState {
    session_state: Option<SessionState>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct SessionState {
    file_context: Option<FileContext>,
    main_agent_state: Option<AgentState>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct FileContext {
    cwd: Option<Name>,
    project_root: Option<Name>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct AgentState {
    agent_type: Option<Name>,
    message_history: Option<Vec<Remembered>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Remembered {
    provider_options: Option<MayHoldUsage>,
}

impl RunState {
    fn agent(&self) -> Option<&AgentState> {
        self.session_state.as_ref()?.main_agent_state.as_ref()
    }

    fn is_free(&self) -> bool {
        self.agent().and_then(|agent| agent.agent_type.as_deref()).is_some_and(is_free)
    }

    fn has_usage(&self) -> bool {
        let mut history = self.agent().into_iter().flat_map(|agent| &agent.message_history).flatten();
        history.any(|message| message.provider_options.as_ref().is_some_and(|options| options.usage.is_some()))
    }
}

fn is_free(agent_type: &str) -> bool {
    let versioned = agent_type.strip_prefix("base");
    versioned.is_some_and(|rest| rest.trim_start_matches(|letter: char| letter.is_ascii_digit()).starts_with("-free"))
}

/// A chat's folder is named after its start, with hyphens for the colons.
fn start_of(chat: &str) -> Option<Moment> {
    let (day, time) = chat.split_once('T')?;
    Moment::parse(&format!("{day}T{}", time.replacen('-', ":", 2)))
}

impl Reader for Chats {
    fn shape(&self) -> Shape {
        Shape::Folder
    }

    fn read(&self, source: &Source, _: Option<&[u8]>, sink: &mut Sink) -> Result<Progress, ReadError> {
        let latest = json::read_document(&source.path.join("run-state.json")).and_then(|text| json::parse(&text)).ok();
        // Freebuff has no usage, so a scan for it only asks whose the chat is.
        if self.free && !sink.wants_conversation() {
            if !latest.as_ref().is_some_and(RunState::is_free) {
                sink.content = Content::AnotherAgents;
            }
            return Ok(Progress::WHOLE);
        }
        let text = match json::read_document(&source.path.join("chat-messages.json")) {
            Err(Flaw::Unreadable(error)) if error.kind() == ErrorKind::NotFound => return Ok(Progress::WHOLE),
            text => text?,
        };
        let listed: Vec<Raw> = json::parse(&text)?;
        let parse =
            |(entry, number)| sink.unless_flawed(format_args!("message {number}"), json::parse(Raw::get(entry)));
        let entries: Vec<Entry> = listed.iter().zip(1..).filter_map(parse).collect();
        let earlier = entries.iter().filter_map(|entry| entry.metadata.as_ref()?.run_state.as_ref());
        let runs = latest.iter().chain(earlier);
        if runs.clone().any(RunState::is_free) != self.free {
            sink.content = Content::AnotherAgents;
            return Ok(Progress::WHOLE);
        }
        let mut places = runs.filter_map(|run| run.session_state.as_ref()?.file_context.as_ref());
        let origin = Origin {
            session: source.folder_name(0).unwrap_or_default(),
            cwd: places.find_map(|place| place.cwd.as_deref().or(place.project_root.as_deref())),
            grain: Grain::Sum,
            ..Origin::default()
        };

        let mut at = start_of(origin.session);
        for (number, entry) in (1..).zip(&entries) {
            at = entry.id.split('-').find_map(stamp).or(at);
            let outcome = at.ok_or(Flaw::Missing("id"));
            let Some(at) = sink.unless_flawed(format_args!("message {number}"), outcome) else { continue };
            if &*entry.variant == "ai" && entry.has_ended() && !self.free {
                entry.count(at, &origin, sink);
            }
            if sink.wants_conversation() {
                entry.tell(at, number < entries.len(), &origin, sink);
            }
        }
        Ok(Progress::WHOLE)
    }
}

/// The part of an id that is a time, not a counter.
fn stamp(part: &str) -> Option<Moment> {
    Moment::from_millis(Some(part).filter(|part| part.len() == 13)?.parse().ok()?)
}

impl Entry<'_> {
    fn has_ended(&self) -> bool {
        self.is_complete == Some(true)
            || self.metadata.as_ref().is_some_and(|data| data.run_state.is_some())
            || self.credits.is_some()
    }

    fn count(&self, at: Moment, origin: &Origin<&str>, sink: &mut Sink) {
        let sighting = sink.saw(&TURN_FIELDS, at, None, &[self.credits.is_some()]);
        if let Some(Metadata { usage, codebuff, run_state }) = &self.metadata {
            if run_state.as_ref().is_some_and(RunState::has_usage) {
                sighting.note_unknown_count("providerOptions.usage");
            }
            usage.inspect(|_| sighting.note_unknown_count("metadata.usage"));
            codebuff
                .as_ref()
                .and_then(|own| own.usage)
                .inspect(|_| sighting.note_unknown_count("metadata.codebuff.usage"));
        }
        let extras = Extras { microcredits: json::millionths(self.credits), ..Extras::default() };
        sink.call(origin, Call::new(Key::of(FAMILY, &*self.id), at, Tokens::default()).with_extras(extras));
    }

    fn tell(&self, at: Moment, has_later: bool, origin: &Origin<&str>, sink: &mut Sink) {
        let role = match &*self.variant {
            "user" => Role::Prompt,
            "ai" | "agent" if has_later || self.has_ended() => Role::Answer,
            _ => return,
        };
        let said = Utterance { origin, at, identity: Key::of(FAMILY, &*self.id) };
        said.say(role, &json::string(&self.content).unwrap_or_default(), sink);
        if role == Role::Answer {
            blocks::read(&self.blocks, &said, 0, sink);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn freebuff_is_known_whatever_its_agents_number() {
        let agent_types = ["base2-free", "base13-free-glm", "base2", "base2-lite", "editor-free"];
        assert_eq!(agent_types.map(is_free), [true, true, false, false, false]);
    }
}
