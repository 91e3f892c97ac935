//! Eleven agents spell the same few facts in different ways. A payload can hold a whole file, so only the fields that
//! are asked for are decoded, and one of an unexpected type spoils no other.

use std::collections::BTreeMap;

use serde::de::DeserializeOwned;
use serde_json::value::RawValue;

use crate::json_file::BYTE_ORDER_MARK;

type Layer<'a> = BTreeMap<String, &'a RawValue>;

/// A field is looked for in each layer, from the outside in.
pub struct Payload<'a>(Vec<Layer<'a>>);

impl<'a> Payload<'a> {
    pub fn parse(text: &'a str) -> Option<Self> {
        let mut payload = Self(vec![serde_json::from_str(text.trim_start_matches(BYTE_ORDER_MARK)).ok()?]);
        // A plugin wraps the agent's own objects: `{"hook": NAME, "payload": {…}}`.
        let wrappers: &[_] = match payload.has("payload") {
            true => &["payload", "properties", "info", "input", "output"],
            false => &["toolCall"],
        };
        for name in wrappers {
            payload.0.extend(payload.inner(&[name]).into_iter().flat_map(|inner| inner.0));
        }
        Some(payload)
    }

    fn raw(&self, names: &[&str]) -> impl Iterator<Item = &'a str> {
        let values = names.iter().flat_map(|name| self.0.iter().filter_map(|layer| layer.get(*name).copied()));
        values.map(RawValue::get).filter(|value| *value != "null")
    }

    fn values<T: DeserializeOwned>(&self, names: &[&str]) -> impl Iterator<Item = T> {
        self.raw(names).filter_map(|value| serde_json::from_str(value).ok())
    }

    pub fn has(&self, name: &str) -> bool {
        self.raw(&[name]).any(|value| !matches!(value, "\"\"" | "false"))
    }

    /// The first of these that is text and not blank.
    pub fn text(&self, names: &[&str]) -> Option<String> {
        self.values(names).find(|text: &String| !text.trim().is_empty())
    }

    pub fn is(&self, names: &[&str], wanted: &str) -> bool {
        self.text(names).is_some_and(|text| text == wanted)
    }

    pub fn inner(&self, names: &[&str]) -> Option<Self> {
        self.raw(names).find_map(|value| serde_json::from_str(value).ok()).map(|layer| Self(vec![layer]))
    }

    pub fn event_name(&self) -> Option<String> {
        let name = self.text(&["hook_event_name", "hookEventName", "hook", "event"])?;
        if name == "event" { self.text(&["type"]) } else { Some(name) }
    }

    /// A subagent counts for its parent.
    pub fn session(&self) -> Option<String> {
        let own = ["conversation_id", "conversationId", "session_id", "sessionId", "session", "sessionID"];
        self.parent().or_else(|| self.text(&own)).or_else(|| self.inner(&["info"])?.text(&["id"]))
    }

    /// Where a subagent has a session of its own.
    pub fn parent(&self) -> Option<String> {
        self.text(&["parent_agent_id", "parentAgentId", "parent", "parentID"])
    }

    /// Where it shares its parent's session.
    pub fn subagent(&self) -> Option<String> {
        self.text(&["agent_id"])
    }

    pub fn is_subagent(&self) -> bool {
        self.has("agent_id") || self.parent().is_some()
    }

    pub fn folder(&self) -> Option<String> {
        let roots = self.values::<Vec<String>>(&["workspace_roots", "workspacePaths"]);
        roots.flatten().find(|root| !root.is_empty()).or_else(|| self.text(&["cwd", "directory"]))
    }

    pub fn prompt(&self) -> Option<String> {
        self.text(&["submitted_prompt", "prompt", "text"]).or_else(|| {
            let parts: Vec<&RawValue> = serde_json::from_str(self.raw(&["parts"]).next()?).ok()?;
            let mut typed =
                parts.iter().filter_map(|part| Self::parse(part.get())).filter(|part| !part.has("synthetic"));
            typed.find_map(|part| part.text(&["text"]))
        })
    }

    pub fn tool(&self) -> Option<String> {
        self.text(&["tool_name", "toolName", "tool"]).or_else(|| self.inner(&["toolCall"])?.text(&["name"]))
    }

    /// The arguments are an object, or JSON inside a string. The command is a line, or a list of its words.
    pub fn command(&self) -> Option<String> {
        const ARGUMENTS: &[&str] = &["tool_input", "toolArgs", "toolInput", "args", "details"];
        let of = |arguments: Payload| {
            let names = ["command", "CommandLine"];
            arguments.text(&names).or_else(|| Some(arguments.values::<Vec<String>>(&names).next()?.join(" ")))
        };
        self.inner(ARGUMENTS).map_or_else(|| of(Payload::parse(&self.text(ARGUMENTS)?)?), of)
    }

    /// Every text that describes a failure, the best first.
    pub fn errors(&self) -> Vec<String> {
        let own = ["last_assistant_message", "error_details", "error_message", "errorMessage", "error"];
        let object = self.inner(&["error"]);
        let data = object.as_ref().and_then(|error| error.inner(&["data"]));
        let inside = data.iter().chain(&object).flat_map(|part| part.values(&["message", "name"]).collect::<Vec<_>>());
        self.values(&own).chain(inside).filter(|text: &String| !text.trim().is_empty()).collect()
    }
}
