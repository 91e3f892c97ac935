//! Turns the two kinds of patch that agents write into edits.

use pawtrail_model::Edit;

/// Each edit holds its own copy of the path, so later hunks join the last.
const MOST_HUNKS: usize = 1000;
const LONGEST_PATH: usize = 4096;

/// One edit for each hunk of a unified diff of one file.
pub fn from_unified_diff(path: &str, diff: &str) -> Vec<Edit> {
    let mut edits = Vec::new();
    for line in diff.lines().skip_while(|line| !line.starts_with("@@")) {
        if line.starts_with("@@") && edits.len() < MOST_HUNKS {
            edits.push(untouched(path));
        } else if let Some(edit) = edits.last_mut() {
            add_line(edit, line);
        }
    }
    if edits.is_empty() { vec![untouched(path)] } else { edits }
}

/// One edit for each hunk of the `*** Begin Patch` text that OpenAI's models write.
pub fn from_patch_text(patch: &str) -> Vec<Edit> {
    let mut edits: Vec<Edit> = Vec::new();
    for line in patch.lines() {
        let has_room = edits.len() < MOST_HUNKS;
        let headings = ["*** Add File: ", "*** Update File: ", "*** Delete File: "];
        if let Some(path) = headings.iter().find_map(|heading| line.strip_prefix(heading)) {
            edits.push(untouched(path.trim()));
        } else if let Some(edit) = edits.last_mut() {
            if line.starts_with("@@") && has_room && *edit != untouched(&edit.path) {
                let next_hunk = untouched(&edit.path);
                edits.push(next_hunk);
            } else {
                add_line(edit, line);
            }
        }
    }
    edits
}

/// A side that a tool's arguments leave out is empty.
pub fn between(path: &str, before: Option<String>, after: Option<String>) -> Edit {
    Edit { before: before.unwrap_or_default(), after: after.unwrap_or_default(), ..untouched(path) }
}

/// Names a file whose change is not known.
pub fn untouched(path: &str) -> Edit {
    Edit { path: path[..path.floor_char_boundary(LONGEST_PATH)].into(), ..Edit::default() }
}

fn add_line(edit: &mut Edit, line: &str) {
    let Some((mark, text)) = line.split_at_checked(1) else { return };
    for (side, own_mark) in [(&mut edit.before, "-"), (&mut edit.after, "+")] {
        if mark == " " || mark == own_mark {
            side.extend([text, "\n"]);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn edit(path: &str, before: &str, after: &str) -> Edit {
        Edit { path: path.into(), before: before.into(), after: after.into() }
    }

    #[test]
    fn a_diffs_headers_are_not_part_of_the_edit() {
        let diff = "--- a/x\n+++ b/x\n@@ -1,2 +1,2 @@\n same\n-old\n+new\n\\ No newline at end of file";
        assert_eq!(from_unified_diff("x", diff), [edit("x", "same\nold\n", "same\nnew\n")]);
    }

    #[test]
    fn patch_text_gives_an_edit_for_each_hunk_and_file() {
        let patch =
            "*** Begin Patch\n*** Update File: a\n@@\n-1\n+2\n@@ fn b\n-3\n*** Add File: b\n+new\n*** End Patch";
        assert_eq!(from_patch_text(patch), [edit("a", "1\n", "2\n"), edit("a", "3\n", ""), edit("b", "", "new\n")]);
    }
}
