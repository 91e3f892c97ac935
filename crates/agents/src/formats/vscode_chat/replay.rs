//! Turns a chat's log of changes into the document that it describes.

use std::collections::BTreeMap;

use serde::Deserialize;

use crate::read::Flaw;
use crate::read::json::{self, Raw};

/// A value stays JSON text until a change reaches into it, so most of a chat is never decoded.
pub enum Node {
    Json(String),
    Object(BTreeMap<String, Node>),
    Array(Vec<Node>),
}

#[derive(Deserialize)]
struct Change<'a> {
    kind: u8,
    #[serde(default)]
    k: Vec<Step>,
    #[serde(borrow)]
    v: Option<Raw<'a>>,
    i: Option<usize>,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Step {
    Index(usize),
    Key(String),
}

#[derive(Default)]
pub struct Replay {
    pub document: Node,
    /// Requests that an edit or a retry took out. They were billed.
    pub removed: Vec<Node>,
    /// Responses are most of a chat, and hold no counts.
    pub skips_responses: bool,
}

impl Replay {
    pub fn apply(&mut self, line: &str) -> Result<(), Flaw> {
        const NO_SUCH_PLACE: Flaw = Flaw::Missing("k");
        /// Writing and freeing the document take a call for each level.
        const DEEPEST: usize = 64;
        if self.skips_responses && changes_a_response(line) {
            return Ok(());
        }
        let Change { kind, k: path, v: value, i: keep } = json::parse(line)?;
        if path.len() > DEEPEST {
            return Err(Flaw::TooDeep(DEEPEST));
        }
        let place = path.iter().try_fold(&mut self.document, Node::child).ok_or(NO_SUCH_PLACE)?;
        match kind {
            // To a reader, a null is as good as a deleted key.
            0 | 1 | 3 => *place = value.as_ref().map(Node::of).unwrap_or_default(),
            2 => {
                let items = place.items().ok_or(NO_SUCH_PLACE)?;
                let cut = items.split_off(keep.unwrap_or(usize::MAX).min(items.len()));
                if matches!(&path[..], [Step::Key(key)] if key == "requests") {
                    self.removed.extend(cut);
                }
                items.extend(json::loosely::<Vec<Raw>>(&value).iter().flatten().map(Node::of));
            }
            _ => return Err(Flaw::Missing("kind")),
        }
        Ok(())
    }
}

/// By how the line opens. One that is written otherwise is applied, to no effect on the counts.
fn changes_a_response(line: &str) -> bool {
    let between_numbers = [r#"{"kind":"#, r#","k":["requests","#, r#","response""#];
    let is_digit = |letter: char| letter.is_ascii_digit();
    between_numbers
        .into_iter()
        .try_fold(line, |rest, piece| rest.trim_start_matches(is_digit).strip_prefix(piece))
        .is_some()
}

impl Default for Node {
    fn default() -> Self {
        Self::Json("null".into())
    }
}

impl Node {
    fn of(raw: &Raw) -> Self {
        Self::Json(raw.get().into())
    }

    fn child(&mut self, step: &Step) -> Option<&mut Self> {
        match step {
            Step::Index(index) => self.items()?.get_mut(*index),
            Step::Key(key) => Some(self.fields()?.entry(key.clone()).or_default()),
        }
    }

    pub fn items(&mut self) -> Option<&mut Vec<Self>> {
        if let Self::Json(text) = self {
            let items = json::parse::<Option<Vec<Raw>>>(text).ok()?.iter().flatten().map(Self::of).collect();
            *self = Self::Array(items);
        }
        if let Self::Array(items) = self { Some(items) } else { None }
    }

    pub fn fields(&mut self) -> Option<&mut BTreeMap<String, Self>> {
        if let Self::Json(text) = self {
            let fields = json::parse::<Option<BTreeMap<String, Raw>>>(text).ok()?.into_iter().flatten();
            let fields = fields.map(|(key, value)| (key, Self::of(&value))).collect();
            *self = Self::Object(fields);
        }
        if let Self::Object(fields) = self { Some(fields) } else { None }
    }

    /// Only from a node that a change has already reached into.
    pub fn drop_field(&mut self, key: &str) {
        if let Self::Object(fields) = self {
            fields.remove(key);
        }
    }

    pub fn into_json(self) -> String {
        let mut json = String::new();
        match self {
            Self::Json(text) => json = text,
            opened => opened.write_to(&mut json),
        }
        json
    }

    fn write_to(&self, json: &mut String) {
        let separator = |place| if place == 0 { "" } else { "," };
        match self {
            Self::Json(text) => json.push_str(text),
            Self::Array(items) => {
                json.push('[');
                for (place, item) in items.iter().enumerate() {
                    json.push_str(separator(place));
                    item.write_to(json);
                }
                json.push(']');
            }
            Self::Object(fields) => {
                json.push('{');
                for (place, (key, value)) in fields.iter().enumerate() {
                    json.extend([separator(place), &sonic_rs::to_string(key).expect("a string is valid JSON"), ":"]);
                    value.write_to(json);
                }
                json.push('}');
            }
        }
    }
}
