use std::time::Duration;

use pawtrail_model::Edit;
use similar::{ChangeTag, TextDiff};

const GAP: (char, String) = ('⋮', String::new());
const CONTEXT_LINES: usize = 2;
/// After this a diff is still right, only longer than it need be.
const PATIENCE: Duration = Duration::from_millis(200);

/// Each line with its mark: `-`, `+`, a space, or `⋮` for unchanged lines left out.
pub fn lines(edit: &Edit) -> Vec<(char, String)> {
    let [before, after] = [&edit.before, &edit.after].map(|side| side.lines().collect::<Vec<_>>());
    let diff = TextDiff::configure().timeout(PATIENCE).diff_slices(&before, &after);
    let mut lines = Vec::new();
    for hunk in diff.grouped_ops(CONTEXT_LINES) {
        lines.extend((!lines.is_empty()).then_some(GAP));
        for change in hunk.iter().flat_map(|operation| diff.iter_changes(operation)) {
            let mark = match change.tag() {
                ChangeTag::Delete => '-',
                ChangeTag::Insert => '+',
                ChangeTag::Equal => ' ',
            };
            lines.push((mark, change.value().to_string()));
        }
    }
    lines
}

/// Several edits to one file, with a gap between each two.
pub fn lines_of_all(edits: &[Edit]) -> Vec<(char, String)> {
    edits.iter().map(lines).collect::<Vec<_>>().join(&GAP)
}

pub fn text(edit: &Edit) -> String {
    joined(lines(edit))
}

pub(crate) fn joined(lines: Vec<(char, String)>) -> String {
    lines.into_iter().map(|(mark, line)| format!("{mark}{line}\n")).collect()
}
