//! Tells what a person wrote from what OpenClaw adds.

use serde::Deserialize;

use crate::formats::pi::entry::Said;
use crate::read::json::{self, Text};

pub fn is_relayed(said: &Said) -> bool {
    #[derive(Deserialize)]
    struct Provenance<'a> {
        #[serde(borrow)]
        kind: Text<'a>,
    }
    json::loosely::<Provenance>(&said.provenance)
        .is_some_and(|provenance| matches!(&*provenance.kind, "inter_session" | "internal_system"))
}

/// A chat channel adds a time stamp, and labelled blocks that are fenced or end at an empty line.
pub fn without_context(text: &str) -> String {
    let (mut lines, mut kept) = (text.lines(), Vec::new());
    while let Some(line) = lines.next() {
        if !line.trim_end().ends_with("⟦openclaw:ctx⟧") {
            kept.push(line);
        } else if let Some(first) = lines.next().filter(|first| !first.is_empty()) {
            let end = if first.starts_with("```") { "```" } else { "" };
            lines.find(|line| line.trim() == end);
        }
    }
    without_stamp(kept.join("\n").trim()).to_owned()
}

/// Like `[Sat 2027-01-02 07:25 UTC]`.
fn without_stamp(text: &str) -> &str {
    const SHAPE: &str = " 0000-00-00 00:00";
    let fits = |(found, wanted): (u8, u8)| if wanted == b'0' { found.is_ascii_digit() } else { found == wanted };
    let is_stamp =
        |stamp: &str| stamp.get(3..3 + SHAPE.len()).is_some_and(|time| time.bytes().zip(SHAPE.bytes()).all(fits));
    let split = text.strip_prefix('[').and_then(|rest| rest.split_once(']'));
    split.filter(|(stamp, _)| is_stamp(stamp)).map_or(text, |(_, typed)| typed.trim_start())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_channels_stamp_and_blocks_are_not_part_of_the_prompt() {
        let sent = "Sender: ⟦openclaw:ctx⟧\n```json\n{\n\n}\n```\n\nHistory: ⟦openclaw:ctx⟧\nhi\n\n[Sat 2027-01-02 07:25 UTC] Go";
        assert_eq!(without_context(sent), "Go");
        assert_eq!(without_context("[urgent, before 10:00 today] Go"), "[urgent, before 10:00 today] Go");
    }
}
