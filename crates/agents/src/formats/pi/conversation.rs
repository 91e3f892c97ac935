use pawtrail_model::{Key, Moment, Name, Origin, Role};
use serde::{Deserialize, Serialize};

use super::entry::{self, Entry, Said};
use super::openclaw::prompt;
use super::openclaw::relay::Relay;
use super::session::Dialect;
use super::{FAMILY, applied};
use crate::read::json::{self, Raw, Text, filled};
use crate::read::utterance::{Draft, Utterance};
use crate::read::{Sink, tools};

/// What later entries need of the conversation so far.
#[derive(Default, Serialize, Deserialize)]
pub struct Talk {
    /// The line at the top of the file is kept current, so it outranks any other title.
    has_current_title: bool,
    has_task: bool,
    /// The id and the file of each edit that awaits its result, which need not name the file.
    editing: Vec<(Name, Name)>,
}

#[derive(Deserialize)]
struct Block<'a> {
    #[serde(borrow)]
    r#type: Text<'a>,
    text: Option<Text<'a>>,
    thinking: Option<Text<'a>>,
    id: Option<Text<'a>>,
    name: Option<Text<'a>>,
    arguments: Option<Raw<'a>>,
}

/// `at` is when a message was written down. Copies keep only the time at which it was `made`.
fn utterance<'a>(origin: &'a Origin<&'a str>, at: Moment, made: Moment) -> Utterance<'a> {
    Utterance { origin, at, identity: Key::of(FAMILY, ("message", made)) }
}

impl Talk {
    pub fn read(
        &mut self,
        dialect: Dialect,
        entry: &Entry,
        at: Option<Moment>,
        origin: &Origin<&str>,
        sink: &mut Sink,
    ) {
        let mut name = |title: &Option<Text>, source: &Option<Raw>| {
            if let Some(title) = filled(title).filter(|_| origin.subagent.is_none() && !self.has_current_title) {
                sink.title(origin.session, title, json::string(source).as_deref() == Some("user"));
            }
        };
        match entry.kind.as_deref().unwrap_or_default() {
            "title" => {
                name(&entry.title, &entry.source);
                self.has_current_title = filled(&entry.title).is_some();
            }
            "session" | "title_change" => name(&entry.title, &entry.source),
            "header_patch" => entry.patch.iter().for_each(|patch| name(&patch.title, &patch.title_source)),
            "session_info" if origin.subagent.is_none() => {
                sink.title(origin.session, filled(&entry.name).unwrap_or_default(), true);
            }
            "custom_message" if dialect == Dialect::Prime && origin.subagent.is_some() && !self.has_task => {
                self.has_task = true;
                if let Some(at) = at {
                    utterance(origin, at, at).say(Role::Task, &tools::text_of_content(&entry.content), sink);
                }
            }
            "message" => {
                let Some(said) = &entry.message else { return };
                let made = entry::moment(&said.timestamp);
                let Some(utterance) = at.or(made).map(|at| utterance(origin, at, made.unwrap_or(at))) else { return };
                let relay = Relay::of(said).filter(|_| dialect == Dialect::OpenClaw);
                // Codex's rollout has its tools in full.
                let is_kept = |message: &Draft| match relay {
                    Some(Relay::Bookkeeping) => false,
                    Some(Relay::CodexTurn(_) | Relay::CodexDetail) => message.tool.is_none(),
                    Some(Relay::ClaudeCode | Relay::OtherProgram) | None => true,
                };
                let messages = self.messages(dialect, said, &utterance);
                messages.into_iter().filter(is_kept).for_each(|message| utterance.send(message, sink));
            }
            _ => {}
        }
    }

    fn messages(&mut self, dialect: Dialect, said: &Said, utterance: &Utterance) -> Vec<Draft> {
        match &*said.role {
            "user" => asked(dialect, said, utterance.origin).into_iter().collect(),
            "assistant" => {
                self.editing.clear();
                let plain = json::string(&said.content).map(|text| Draft::text(Role::Answer, text));
                let blocks = json::items::<Block>(&said.content);
                plain.into_iter().chain(blocks.iter().filter_map(|block| self.answered(block))).collect()
            }
            "toolResult" => {
                let id = filled(&said.tool_call_id).unwrap_or_default();
                let (failed, output) = (said.is_error == Some(true), tools::text_of_content(&said.content));
                let file = self.editing.iter().find(|(call, _)| call == id).map(|(_, file)| file.as_str());
                let edits = applied::edits(filled(&said.tool_name).unwrap_or_default(), said.details.as_ref(), file);
                vec![Draft::result(id, failed, output).with_edits(edits)]
            }
            "bashExecution" => {
                let (command, output) = (tools::text_of_content(&said.command), tools::text_of_content(&said.output));
                let id = Key::of(FAMILY, (utterance.identity, &command)).to_string();
                let failed = said.exit_code.is_some_and(|code| code != 0);
                vec![Draft::call(&id, "bash", command), Draft::result(&id, failed, output)]
            }
            _ => Vec::new(),
        }
    }

    fn answered(&mut self, block: &Block) -> Option<Draft> {
        /// OpenClaw's tool that calls another.
        #[derive(Deserialize)]
        struct Wrapped<'a> {
            #[serde(borrow)]
            id: Text<'a>,
            args: Option<Raw<'a>>,
        }
        match &*block.r#type {
            "text" => Some(Draft::text(Role::Answer, filled(&block.text)?)),
            "thinking" => Some(Draft::text(Role::Thinking, filled(&block.thinking)?)),
            "toolCall" => {
                let (id, name) = (filled(&block.id)?, filled(&block.name)?);
                let wrapped = json::loosely::<Wrapped>(block.arguments.as_ref().filter(|_| name == "tool_call"));
                let (name, arguments) = match &wrapped {
                    Some(inner) => (&*inner.id, inner.args.as_ref()),
                    None => (name, block.arguments.as_ref()),
                };
                let mut call = tools::call(id, name, arguments);
                if name == "edit" && call.edits.is_empty() {
                    call.edits = applied::files_named_by(arguments);
                }
                if let Some(first) =
                    call.edits.first().filter(|first| call.edits.iter().all(|edit| edit.path == first.path))
                {
                    self.editing.push((id.into(), first.path.as_str().into()));
                }
                Some(call)
            }
            _ => None,
        }
    }
}

fn asked(dialect: Dialect, said: &Said, origin: &Origin<&str>) -> Option<Draft> {
    let pictures = json::items::<Block>(&said.content).into_iter().filter(|block| &*block.r#type == "image");
    let text = pictures.fold(tools::text_of_content(&said.content), |text, _| text + "\n[image]");
    let after_skill = text.strip_prefix("<skill name=").and_then(|rest| rest.split_once("</skill>"));
    let text = after_skill.map_or(text.as_str(), |(_, typed)| typed);
    let text = if dialect == Dialect::OpenClaw { prompt::without_context(text) } else { text.trim().to_owned() };
    let role = if said.synthetic == Some(true) || prompt::is_relayed(said) {
        return None;
    } else if origin.subagent.is_some() || text.starts_with("[Subagent Context]") {
        Role::Task
    } else if json::string(&said.attribution).as_deref() == Some("agent") {
        return None;
    } else {
        Role::Prompt
    };
    Some(Draft::text(role, text))
}
