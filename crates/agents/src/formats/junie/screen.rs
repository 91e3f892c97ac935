//! Keeps each block at its first place with its last content, and passes on those that are finished.

use foldhash::HashMap;
use pawtrail_model::{Edit, Key, Moment, Origin, Role};
use serde::Deserialize;

use super::FAMILY;
use crate::read::json::{self, Raw, Text, filled};
use crate::read::utterance::{Draft, Utterance};
use crate::read::{Flaw, Sink, edits, tools};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Update<'a> {
    #[serde(borrow)]
    step_id: Option<Text<'a>>,
    request_id: Option<Text<'a>>,
    status: Option<Text<'a>>,
    presentable_prompt: Option<Text<'a>>,
    prompt: Option<Text<'a>>,
    delivery: Option<Raw<'a>>,
    user_message_ids: Option<Vec<Text<'a>>>,
    name: Option<Text<'a>>,
    #[serde(alias = "result")]
    text: Option<Text<'a>>,
    command: Option<Text<'a>>,
    output: Option<Raw<'a>>,
    details: Option<Raw<'a>>,
    exit_code: Option<i64>,
    files: Option<Raw<'a>>,
    changes: Option<Raw<'a>>,
    tool_name: Option<Text<'a>>,
    input: Option<Raw<'a>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Viewed {
    relative_path: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Change {
    before_relative_path: Option<String>,
    after_relative_path: Option<String>,
    before_content: Option<Content>,
    after_content: Option<Content>,
}

#[derive(Deserialize)]
struct Content {
    text: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct NewFile {
    path_in_project: String,
    text: Option<String>,
}

#[derive(Default)]
pub struct Screen {
    title: Option<String>,
    blocks: Vec<Block>,
    places: HashMap<Key, usize>,
    /// How many blocks there were when the last task ended.
    settled: usize,
}

struct Block {
    identity: Key,
    at: Moment,
    /// `None` for a kind that has no status.
    is_finished: Option<bool>,
    messages: Vec<Draft>,
}

const PROMPT: &str = "UserPromptEvent";
const ANSWERS: [&str; 2] = ["MarkdownBlockUpdatedEvent", "ResultBlockUpdatedEvent"];
const TOOLS: [&str; 4] =
    ["TerminalBlockUpdatedEvent", "ViewFilesBlockUpdatedEvent", "FileChangesBlockUpdatedEvent", "McpBlockUpdatedEvent"];

impl Screen {
    pub fn titled(title: Option<String>) -> Self {
        Self { title, ..Self::default() }
    }

    pub fn update(&mut self, session: &str, kind: &str, text: &str, at: Moment) -> Result<(), Flaw> {
        let key = |kind: &str, id: &str| Key::of(FAMILY, (session, kind, id));
        let parse = || json::parse::<Update>(text);
        match kind {
            "SessionTitleSetEvent" => self.title = parse()?.name.map(Into::into).or(self.title.take()),
            "UserMessagesDroppedFromHistory" | "UserMessagesFailedInHistory" => {
                let ids = parse()?.user_message_ids.unwrap_or_default();
                let places = ids.iter().filter_map(|id| self.places.get(&key(PROMPT, id)));
                places.for_each(|place| self.blocks[*place].messages.clear());
            }
            _ if matches!(kind, PROMPT | "UserResponseEvent") || ANSWERS.contains(&kind) || TOOLS.contains(&kind) => {
                let update = parse()?;
                let id = filled(&update.step_id).or(filled(&update.request_id));
                let key = id.map_or_else(|| Key::of(FAMILY, (session, at, text)), |id| key(kind, id));
                let place = *self.places.entry(key).or_insert(self.blocks.len());
                let at = self.blocks.get(place).map_or(at, |first| first.at);
                let is_finished = filled(&update.status).map(|status| status != "IN_PROGRESS");
                let block = Block { identity: key, at, is_finished, messages: update.messages(kind) };
                match self.blocks.get_mut(place) {
                    Some(known) => *known = block,
                    None => self.blocks.push(block),
                }
                if kind == "ResultBlockUpdatedEvent" {
                    self.settled = self.settled.max(place + 1);
                }
            }
            _ => {}
        }
        Ok(())
    }

    pub fn tell(self, origin: &Origin<&str>, sink: &mut Sink) {
        sink.title(origin.session, self.title.as_deref().unwrap_or_default(), false);
        let count = self.blocks.len();
        for (place, block) in self.blocks.into_iter().enumerate() {
            if place < self.settled
                || block.is_finished.unwrap_or_else(|| place + 1 < count || !sink.holds_back(block.at))
            {
                let said = Utterance { origin, at: block.at, identity: block.identity };
                block.messages.into_iter().for_each(|draft| said.send(draft, sink));
            }
        }
    }
}

impl Update<'_> {
    fn messages(&self, kind: &str) -> Vec<Draft> {
        if ANSWERS.contains(&kind) {
            let text = filled(&self.text).unwrap_or_default().trim_start();
            return vec![Draft::text(Role::Answer, text.trim_start_matches("<!-- ANSWER -->").trim_start())];
        }
        if !TOOLS.contains(&kind) {
            let is_sent = !self.delivery.as_ref().is_some_and(|delivery| delivery.get().contains("\"Failed\""));
            let text = filled(&self.presentable_prompt).or(filled(&self.prompt)).filter(|_| is_sent);
            return Vec::from_iter(text.map(|text| Draft::text(Role::Prompt, text)));
        }
        let id = filled(&self.step_id).unwrap_or_default();
        let failed = filled(&self.status) == Some("FAILED") || self.exit_code.is_some_and(|code| code != 0);
        let output = tools::text_or_json(self.output.as_ref().or(self.details.as_ref()));
        vec![self.call(kind, id), Draft::result(id, failed, output)]
    }

    fn call(&self, kind: &str, id: &str) -> Draft {
        let named = |name, text: &str| Draft::call(id, name, text);
        match kind {
            "TerminalBlockUpdatedEvent" => named("terminal", filled(&self.command).unwrap_or_default()),
            "ViewFilesBlockUpdatedEvent" => {
                let paths: Vec<_> =
                    json::items::<Viewed>(&self.files).into_iter().map(|file| file.relative_path).collect();
                named("view", &paths.join("\n"))
            }
            "FileChangesBlockUpdatedEvent" => {
                named("edit", "").with_edits(json::items(&self.changes).into_iter().filter_map(Change::edit).collect())
            }
            _ => match filled(&self.tool_name).unwrap_or("mcp") {
                name @ "idea/apply_patch" => {
                    tools::editing(named(name, ""), tools::call(id, "apply_patch", self.input.as_ref()).edits)
                }
                name => {
                    let input = json::string(&self.input).filter(|_| name == "idea/create_new_file");
                    let file = input.and_then(|input| json::parse::<NewFile>(&input).ok());
                    let edit = file.map(|file| edits::between(&file.path_in_project, None, file.text));
                    tools::editing(tools::call(id, name, self.input.as_ref()), Vec::from_iter(edit))
                }
            },
        }
    }
}

impl Change {
    fn edit(self) -> Option<Edit> {
        let [before, after] = [self.before_content, self.after_content].map(|content| content?.text);
        Some(edits::between(&self.after_relative_path.or(self.before_relative_path)?, before, after))
    }
}
