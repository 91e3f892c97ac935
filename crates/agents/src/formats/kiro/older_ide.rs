//! The IDE's earlier stores: prompts in a session's file and answers in one for each execution, or both in a `.chat`.

use pawtrail_model::{Key, Moment, Name, Origin, Role};
use serde::Deserialize;

use super::{Charge, FAMILY, count_turn};
use crate::read::json::{self, Raw, Text, filled};
use crate::read::utterance::{EditNames, Utterance};
use crate::read::{Flaw, Progress, ReadError, Reader, Sink, Source, any_time, tools};

const INJECTED: &[&str] =
    &["# System Prompt", "# Identity", "<identity>", "## Included Rules", "You are operating in a workspace"];

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Session<'a> {
    session_id: Name,
    #[serde(borrow)]
    title: Option<Text<'a>>,
    workspace_directory: Option<Text<'a>>,
    date_created: Option<Raw<'a>>,
    history: Option<Raw<'a>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Entry<'a> {
    #[serde(borrow)]
    message: Said<'a>,
    execution_id: Option<Text<'a>>,
}

#[derive(Deserialize)]
struct Said<'a> {
    #[serde(borrow)]
    role: Text<'a>,
    content: Option<Raw<'a>>,
}

impl Said<'_> {
    fn own_words(&self) -> String {
        let text = tools::text_of_content(&self.content);
        if INJECTED.iter().any(|start| text.trim_start().starts_with(start)) { String::new() } else { text }
    }
}

impl Session<'_> {
    fn origin(&self) -> Origin<&str> {
        Origin { session: &self.session_id, cwd: filled(&self.workspace_directory), ..Origin::default() }
    }

    /// Entries have no times, so each is put a millisecond after the last, from the start that the index gives.
    fn started(&self, file: &Source) -> Moment {
        let index = json::read_document(&file.path.with_file_name("sessions.json")).unwrap_or_default();
        let listed = json::parse::<Vec<Session>>(&index).unwrap_or_default();
        let own = listed.iter().find(|listed| listed.session_id == self.session_id);
        own.and_then(|own| any_time::from_json(&own.date_created)).unwrap_or_else(|| file.modified())
    }
}

pub struct SessionFile;

impl Reader for SessionFile {
    fn read(&self, source: &Source, _: Option<&[u8]>, sink: &mut Sink) -> Result<Progress, ReadError> {
        let text = json::read_document(source.path)?;
        let session: Session = json::parse(&text)?;
        let (origin, started) = (session.origin(), session.started(source));
        sink.title(origin.session, filled(&session.title).unwrap_or_default(), false);
        for (place, entry) in (0..).zip(json::items::<Entry>(&session.history)) {
            let said = Utterance {
                origin: &origin,
                at: started.plus(place),
                identity: Key::of(FAMILY, (origin.session, place)),
            };
            match (&*entry.message.role, entry.message.own_words().as_str()) {
                ("user", text) => said.say(Role::Prompt, text, sink),
                ("assistant", text) if text != "On it." => said.say(Role::Answer, text, sink),
                _ => {}
            }
        }
        Ok(Progress::WHOLE)
    }
}

pub struct ExecutionFile;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Execution<'a> {
    #[serde(borrow)]
    execution_id: Text<'a>,
    chat_session_id: Option<Text<'a>>,
    start_time: Option<Raw<'a>>,
    actions: Option<Raw<'a>>,
    usage_summary: Option<Vec<Charge<'a>>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Action<'a> {
    #[serde(borrow)]
    action_type: Text<'a>,
    input: Option<Raw<'a>>,
    output: Option<Raw<'a>>,
}

impl Reader for ExecutionFile {
    fn read(&self, source: &Source, _: Option<&[u8]>, sink: &mut Sink) -> Result<Progress, ReadError> {
        let text = json::read_document(source.path)?;
        let execution: Execution = json::parse(&text)?;
        let id = filled(&execution.chat_session_id).unwrap_or(&execution.execution_id);
        let folders = std::fs::read_dir(source.root.join("workspace-sessions")).into_iter().flatten().flatten();
        let mut paths =
            folders.map(|folder| folder.path().join(format!("{id}.json"))).filter(|_| !id.contains(['/', '\\']));
        let (text, path) = paths
            .find_map(|path| Some((json::read_document(&path).ok()?, path)))
            .unwrap_or((String::new(), source.path.into()));
        let session = json::parse(&text).unwrap_or_else(|_| Session { session_id: id.into(), ..Session::default() });

        let history = json::items::<Entry>(&session.history);
        let place = history.iter().position(|entry| entry.execution_id.as_ref() == Some(&execution.execution_id));
        let (origin, at) = (
            session.origin(),
            session.started(&Source { path: &path, ..*source }).plus(place.unwrap_or(history.len()) as i64),
        );
        let key = Key::of(FAMILY, ("execution", &*execution.execution_id));
        count_turn(
            key,
            any_time::from_json(&execution.start_time).unwrap_or(at),
            execution.usage_summary.as_deref(),
            &origin,
            sink,
        );
        if sink.wants_conversation() {
            let said = Utterance { origin: &origin, at, identity: key };
            json::items::<Action>(&execution.actions)
                .iter()
                .enumerate()
                .for_each(|(place, action)| action.read(place, &said, sink));
        }
        Ok(Progress::WHOLE)
    }
}

impl Action<'_> {
    fn read(&self, place: usize, said: &Utterance, sink: &mut Sink) {
        #[derive(Deserialize)]
        struct Output {
            message: String,
        }
        const CHANGE: EditNames = EditNames { path: "file", before: &["originalContent"], after: &["modifiedContent"] };
        let (name, input) = (&*self.action_type, self.input.as_ref());
        match name {
            "say" => json::loosely(&self.output)
                .into_iter()
                .for_each(|Output { message }| said.say(Role::Answer, &message, sink)),
            "readCode" => said.call(&place.to_string(), name, input, Vec::new(), sink),
            "replace" | "create" => said.call(&place.to_string(), name, input, CHANGE.edits(input), sink),
            _ => {}
        }
    }
}

pub struct ChatFile;

#[derive(Deserialize)]
struct Chat<'a> {
    #[serde(borrow)]
    chat: Raw<'a>,
    metadata: ChatMetadata<'a>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct ChatMetadata<'a> {
    #[serde(borrow)]
    model_id: Option<Text<'a>>,
    start_time: i64,
}

impl Reader for ChatFile {
    fn read(&self, source: &Source, _: Option<&[u8]>, sink: &mut Sink) -> Result<Progress, ReadError> {
        let text = json::read_document(source.path)?;
        let Chat { chat, metadata } = json::parse(&text)?;
        let at = Moment::from_millis(metadata.start_time).ok_or(Flaw::Missing("startTime"))?;
        let origin = Origin { session: source.stem(), model: filled(&metadata.model_id), ..Origin::default() };
        for (place, message) in json::items::<Said>(&chat).iter().enumerate() {
            let said = Utterance { origin: &origin, at, identity: Key::of(FAMILY, (origin.session, place)) };
            match &*message.role {
                "human" => said.say(Role::Prompt, &message.own_words(), sink),
                "bot" => said.say(Role::Answer, &message.own_words(), sink),
                _ => {}
            }
        }
        Ok(Progress::WHOLE)
    }
}
