use pawtrail_model::{Key, Origin, Role};
use serde::Deserialize;

use super::FAMILY;
use crate::editors::workspace_folder;
use crate::read::json::{self, Raw, Text, filled};
use crate::read::table::Table;
use crate::read::utterance::Utterance;
use crate::read::{Progress, ReadError, Reader, Shape, Sink, Source, any_time, database};

pub struct Chats;

#[derive(Deserialize)]
struct Storage<'a> {
    #[serde(borrow)]
    list: Option<Raw<'a>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Chat<'a> {
    #[serde(borrow)]
    session_id: Text<'a>,
    created_at: Option<Raw<'a>>,
    model: Option<Raw<'a>>,
    messages: Raw<'a>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Said<'a> {
    #[serde(borrow)]
    role: Text<'a>,
    content: Option<Text<'a>>,
    agent_task_content: Option<Raw<'a>>,
    timestamp: Option<Raw<'a>>,
    model: Option<Raw<'a>>,
}

#[derive(Default, Deserialize)]
struct Task<'a> {
    #[serde(borrow)]
    content: Option<Text<'a>>,
    text: Option<Text<'a>>,
    proposal: Option<Text<'a>>,
    guideline: Option<Guideline<'a>>,
}

#[derive(Deserialize)]
struct Guideline<'a> {
    #[serde(borrow, rename = "planItems", default, deserialize_with = "crate::read::nesting::limited")]
    items: Option<Vec<Task<'a>>>,
}

impl Reader for Chats {
    fn shape(&self) -> Shape {
        Shape::Database
    }

    fn read(&self, source: &Source, _: Option<&[u8]>, sink: &mut Sink) -> Result<Progress, ReadError> {
        let cwd = source.path.parent().and_then(workspace_folder);
        database::read_only(source.path, |connection| {
            // Other keys of this table can hold a login.
            let only_chats = "WHERE key = 'memento/icube-ai-agent-storage'";
            Table::optional(connection, "ItemTable", &["value"])?.each(only_chats, [], sink, |row, sink| {
                let value = row.needed("value")?;
                let storage: Storage = json::parse(&value)?;
                json::items::<Chat>(&storage.list).iter().for_each(|chat| chat.read(cwd.as_deref(), sink));
                Ok(())
            })
        })?;
        Ok(Progress::WHOLE)
    }
}

impl Chat<'_> {
    fn read(&self, cwd: Option<&str>, sink: &mut Sink) {
        let mut at = any_time::from_json(&self.created_at).unwrap_or_default();
        for (place, message) in json::items::<Said>(&self.messages).iter().enumerate() {
            at = any_time::from_json(&message.timestamp).unwrap_or(at);
            let model = json::string(&message.model).or(json::string(&self.model));
            let origin = Origin { session: &*self.session_id, model: filled(&model), cwd, ..Origin::default() };
            let said = Utterance { origin: &origin, at, identity: Key::of(FAMILY, (origin.session, place)) };
            match (&*message.role, filled(&message.content)) {
                ("user", Some(text)) => said.say(Role::Prompt, text, sink),
                ("assistant", Some(text)) => said.say(Role::Answer, text, sink),
                ("assistant", None) => said.say(Role::Answer, &task_text(&message.agent_task_content), sink),
                _ => {}
            }
        }
    }
}

fn task_text(task: &Option<Raw>) -> String {
    json::string(task).map(String::from).unwrap_or_else(|| {
        let task: Task = json::loosely(task).unwrap_or_default();
        let plan = task.guideline.iter().flat_map(|guideline| guideline.items.iter().flatten());
        let own = [&task.content, &task.text, &task.proposal].into_iter().find_map(filled);
        own.map_or_else(|| plan.filter_map(|item| filled(&item.content)).collect::<Vec<_>>().join("\n"), Into::into)
    })
}
