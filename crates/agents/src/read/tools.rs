//! Makes a tool's arguments and output readable. Agents name these much alike, so all formats share this.

use std::collections::BTreeMap;

use pawtrail_model::Edit;
use serde::Deserialize;

use super::edits;
use super::json::{self, Raw, Text, filled};
use super::utterance::Draft;

/// A call as OpenAI's chat API has it, or with its name and arguments beside its id.
#[derive(Deserialize)]
pub struct ToolCall<'a> {
    #[serde(borrow)]
    id: Option<Text<'a>>,
    name: Option<Text<'a>>,
    arguments: Option<Raw<'a>>,
    #[serde(default, deserialize_with = "crate::read::nesting::limited")]
    function: Option<Box<ToolCall<'a>>>,
}

impl<'a> ToolCall<'a> {
    pub fn id(&self) -> &str {
        filled(&self.id).unwrap_or_default()
    }

    pub fn name(&self) -> &str {
        filled(&self.function.as_deref().unwrap_or(self).name).unwrap_or_default()
    }

    pub fn arguments(&self) -> Option<&Raw<'a>> {
        self.function.as_deref().unwrap_or(self).arguments.as_ref()
    }

    pub fn draft(&self) -> Draft {
        call(self.id(), self.name(), self.arguments())
    }
}

/// A call from its JSON arguments, with the edits that it asks for if it is one of the usual tools for that.
pub fn call(id: &str, name: &str, arguments: Option<&Raw>) -> Draft {
    // Some agents store the arguments as JSON inside a string.
    let inner = json::string(arguments);
    let arguments = inner.as_deref().or(arguments.map(Raw::get)).unwrap_or_default();
    let edits = edits_asked_for(name, arguments);
    let text = if edits.is_empty() { readable_arguments(arguments) } else { String::new() };
    Draft::call(id, name, text).with_edits(edits)
}

#[derive(Deserialize)]
struct EditArguments<'a> {
    #[serde(borrow, alias = "filePath", alias = "filepath", alias = "path", alias = "notebook_path")]
    file_path: Option<Text<'a>>,
    #[serde(alias = "oldString", alias = "old_str", alias = "oldText", alias = "old_text")]
    old_string: Option<Text<'a>>,
    #[serde(alias = "newString", alias = "new_str", alias = "newText", alias = "new_text", alias = "new_source")]
    new_string: Option<Text<'a>>,
    #[serde(alias = "file_text")]
    content: Option<Text<'a>>,
    #[serde(default, deserialize_with = "crate::read::nesting::limited")]
    edits: Option<Vec<EditArguments<'a>>>,
    #[serde(alias = "patchText", alias = "patch_text", alias = "input")]
    patch: Option<Text<'a>>,
}

/// In lower case and without `_`. An MCP tool with like arguments may write anywhere, so the name decides.
const EDIT_TOOLS: &[&str] = &[
    "edit",
    "multiedit",
    "notebookedit",
    "write",
    "writefile",
    "create",
    "replace",
    "patch",
    "applypatch",
    "editfile",
    "searchreplace",
];

fn edits_asked_for(tool: &str, arguments: &str) -> Vec<Edit> {
    if !EDIT_TOOLS.contains(&tool.to_ascii_lowercase().replace('_', "").as_str()) {
        return Vec::new();
    }
    let Ok(mut arguments) = json::parse::<EditArguments>(arguments) else { return edits::from_patch_text(arguments) };
    let Some(path) = arguments.file_path.take() else {
        return edits::from_patch_text(arguments.patch.as_deref().unwrap_or_default());
    };
    let edit = |step: EditArguments| {
        let after = step.new_string.or(step.content)?.into();
        Some(edits::between(&path, step.old_string.map(Into::into), Some(after)))
    };
    arguments.edits.take().unwrap_or_else(|| vec![arguments]).into_iter().filter_map(edit).collect()
}

/// The argument that says most stands first and bare; the others follow as `name: value`.
fn readable_arguments(arguments: &str) -> String {
    const TELLING: &[&str] = &["command", "cmd", "file_path", "filePath", "pattern", "query", "url", "path", "prompt"];
    let Ok(mut named) = json::parse::<BTreeMap<String, Raw>>(arguments) else { return arguments.to_owned() };
    let value = |raw: &Raw| json::string(raw).map(String::from).or_else(|| command_line(raw));
    let value = |raw: &Raw| value(raw).unwrap_or_else(|| raw.get().to_owned());
    let first = TELLING.iter().find_map(|name| named.remove(*name)).as_ref().map(value);
    let others = named.into_iter().map(|(name, raw)| format!("{name}: {}", value(&raw)));
    first.into_iter().chain(others).collect::<Vec<_>>().join("\n")
}

/// A call of a tool that is known to edit, whatever its name. If its text is not understood, it still names the file.
pub fn editing_call(id: &str, name: &str, arguments: Option<&Raw>) -> Draft {
    #[derive(Deserialize)]
    struct Target {
        #[serde(alias = "file_path", alias = "target_file", alias = "targetFile", alias = "relativeWorkspacePath")]
        path: String,
    }
    let Draft { text, mut edits, .. } = call(id, "edit", arguments);
    if edits.is_empty() {
        let inner = json::string(arguments);
        let target = inner.as_deref().or(arguments.map(Raw::get)).and_then(|text| json::parse::<Target>(text).ok());
        edits.extend(target.map(|Target { path }| edits::untouched(&path)));
    }
    Draft::call(id, name, text).with_edits(edits)
}

/// A call with the edits that a format's own rules found in it, if any, which then stand for its arguments.
pub fn editing(call: Draft, edits: Vec<Edit>) -> Draft {
    if edits.is_empty() { call } else { Draft { text: String::new(), edits, ..call } }
}

/// An output of no known shape: a string's text, or else the JSON as it is.
pub fn text_or_json<'c>(output: impl Into<Option<&'c Raw<'c>>>) -> String {
    let output = output.into();
    json::string(output).map_or_else(|| output.map(Raw::get).unwrap_or_default().to_owned(), Into::into)
}

/// A command given as a list of words, without the shell that wraps it.
pub fn command_line(words: &Raw) -> Option<String> {
    let words: Vec<String> = json::loosely::<Vec<Text>>(Some(words).filter(|words| words.get().starts_with('[')))?
        .into_iter()
        .map(Into::into)
        .collect();
    Some(match words.as_slice() {
        [_shell, flag, script] if flag == "-lc" || flag == "-c" => script.clone(),
        _ => words.join(" "),
    })
}

/// Content that is a string, or a list of parts of which some have a `text`.
pub fn text_of_content<'c>(content: impl Into<Option<&'c Raw<'c>>>) -> String {
    #[derive(Deserialize)]
    struct Part<'a> {
        #[serde(borrow)]
        text: Text<'a>,
    }
    let content = content.into();
    json::string(content).map(Into::into).unwrap_or_else(|| {
        json::items::<Part>(content).into_iter().map(|part| part.text.0).collect::<Vec<_>>().join("\n")
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn called(name: &str, arguments: &str) -> Draft {
        call("id", name, Some(&json::parse(arguments).unwrap()))
    }

    #[test]
    fn arguments_read_as_lines_with_the_command_first() {
        let shell = called("shell", r#""{\"cwd\":\"/a\",\"command\":[\"bash\",\"-lc\",\"ls -l\"],\"wait\":5}""#);
        assert_eq!(shell.text, "ls -l\ncwd: /a\nwait: 5");
    }

    #[test]
    fn a_patch_is_found_under_each_of_its_names() {
        for name in ["patch", "patchText", "patch_text", "input"] {
            let arguments = format!(r#"{{"{name}":"*** Add File: a\n+1"}}"#);
            assert_eq!(called("apply_patch", &arguments).edits, [edits::between("a", None, Some("1\n".into()))]);
        }
    }

    #[test]
    fn only_an_editing_tool_gives_edits() {
        let arguments = r#"{"file_path":"a","edits":[{"old_string":"1","new_string":"2"},{"new_string":"3"}]}"#;
        let afters: Vec<_> = called("MultiEdit", arguments).edits.into_iter().map(|edit| edit.after).collect();
        assert_eq!(afters, ["2", "3"]);
        assert_eq!(called("mcp__wiki__write", r#"{"path":"a","content":"b"}"#).edits, []);
    }
}
