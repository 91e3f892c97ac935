//! Edits whose arguments say too little, so that they are taken from the tool's result.

use pawtrail_model::Edit;
use serde::Deserialize;

use crate::read::edits::{from_unified_diff, untouched};
use crate::read::json::{self, Raw, Text, filled};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Change<'a> {
    #[serde(borrow)]
    path: Option<Text<'a>>,
    patch: Option<Text<'a>>,
    diff: Option<Text<'a>>,
    #[serde(alias = "oldStr")]
    old_text: Option<Text<'a>>,
    #[serde(alias = "newStr")]
    new_text: Option<Text<'a>>,
    #[serde(alias = "diffs", default, deserialize_with = "crate::read::nesting::limited")]
    per_file_results: Option<Vec<Change<'a>>>,
}

/// `file` is the one that the call named, if it named just one.
pub fn edits(tool: &str, details: Option<&Raw>, file: Option<&str>) -> Vec<Edit> {
    let details = details.filter(|_| matches!(tool, "edit" | "apply_patch" | "ipython"));
    let Some(mut whole) = json::loosely::<Change>(details) else { return Vec::new() };
    let changes = whole.per_file_results.take().filter(|changes| !changes.is_empty()).unwrap_or_else(|| vec![whole]);
    let edits = |change: Change| {
        let path = filled(&change.path).or(file)?.to_owned();
        Some(match (filled(&change.patch), filled(&change.diff)) {
            (Some(patch), _) => from_unified_diff(&path, patch),
            (None, Some(diff)) => from_numbered_diff(&path, diff),
            (None, None) => {
                vec![Edit { path, before: change.old_text.unwrap_or_default().into(), after: change.new_text?.into() }]
            }
        })
    };
    changes.into_iter().filter_map(edits).flatten().collect()
}

/// Lines are like `-2 old` or `+2|new`. One without a number stands for a gap.
fn from_numbered_diff(path: &str, diff: &str) -> Vec<Edit> {
    fn unnumbered(line: &str) -> Option<[&str; 3]> {
        let (mark, rest) = line.split_at_checked(1)?;
        let rest = Some(rest.trim_start()).filter(|rest| rest.starts_with(|digit: char| digit.is_ascii_digit()))?;
        Some([mark, rest.split_once([' ', '|']).map_or("", |(_, text)| text), "\n"])
    }
    if diff.lines().any(|line| line.starts_with("@@")) && diff.lines().all(|line| unnumbered(line).is_none()) {
        return from_unified_diff(path, diff);
    }
    const HUNK: &str = "@@\n";
    let unified: String = diff.lines().flat_map(|line| unnumbered(line).unwrap_or([HUNK, "", ""])).collect();
    let mut edits = from_unified_diff(path, &[HUNK, &unified].concat());
    edits.retain(|edit| edit.before != edit.after);
    edits
}

/// The files of an `edit` that addresses lines by anchors: under `[path#tag]` or `§path` headings, or in `path`.
pub fn files_named_by(arguments: Option<&Raw>) -> Vec<Edit> {
    #[derive(Deserialize)]
    struct Arguments<'a> {
        #[serde(borrow)]
        input: Option<Text<'a>>,
        path: Option<Text<'a>>,
    }
    fn heading(line: &str) -> Option<&str> {
        line.strip_prefix('§').or_else(|| Some(line.strip_prefix('[')?.strip_suffix(']')?.rsplit_once('#')?.0))
    }
    let Some(arguments) = json::loosely::<Arguments>(arguments) else { return Vec::new() };
    let headings = filled(&arguments.input).unwrap_or_default().lines().filter_map(heading);
    headings.chain(filled(&arguments.path)).map(|path| untouched(path.trim())).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_numbered_diff_gives_an_edit_for_each_stretch() {
        let diff = "    ...\n  9 same\n-10   old\n+10   new\n    ...\n+40|a|b";
        let sides: Vec<_> = from_numbered_diff("x", diff).into_iter().map(|edit| [edit.before, edit.after]).collect();
        assert_eq!(sides, [["same\n  old\n", "same\n  new\n"], ["", "a|b\n"]]);
    }
}
