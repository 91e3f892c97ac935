//! The kinds of tool, by every agent's names for them.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    Shell,
    Edit,
    Read,
    Search,
    Web,
    Question,
}

/// In lower case; `*` at either end is any text.
const NAMES: [(Class, &str); 6] = [
    (Class::Shell, "bash shell powershell execute run_shell_command run_in_terminal run_command"),
    (
        Class::Edit,
        "edit multiedit write create delete notebookedit notebook_edit apply_patch applypatch replace write_file \
         editfiles create_file insert_edit_into_file *replace_string_in_file write_to_file *replace_file_content",
    ),
    (Class::Read, "read read_file view view_file view_image"),
    (
        Class::Search,
        "grep glob ls find rg grep_search file_search semantic_search find_by_name list_dir list_directory",
    ),
    (
        Class::Web,
        "websearch webfetch fetchurl web_search web_fetch google_web_search search_web fetch_webpage read_url_content \
         browser_* skill toolsearch tool_search mcp_* mcp:*",
    ),
    (Class::Question, "askuserquestion ask_user ask_question"),
];

impl Class {
    pub fn of(tool: &str) -> Option<Self> {
        let tool = tool.to_ascii_lowercase();
        let fits = |name: &str| match (name.strip_prefix('*'), name.strip_suffix('*')) {
            (Some(end), _) => tool.ends_with(end),
            (_, Some(start)) => tool.starts_with(start),
            _ => tool == name,
        };
        NAMES.iter().find(|(_, names)| names.split(' ').any(fits)).map(|(class, _)| *class)
    }
}
