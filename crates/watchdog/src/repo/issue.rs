//! The text of an issue. It is made of a finding's shareable wording alone.

use crate::Finding;
use crate::repair::Repair;
use crate::wording::digest;

/// What an issue's title is known by. A finding whose evidence has changed gets an issue of its own.
pub fn mark(finding: &Finding, has_changed: bool) -> String {
    if has_changed { format!("{}@{}", finding.id, digest(&finding.evidence)) } else { finding.id.clone() }
}

pub fn is_marked(title: &str, mark: &str) -> bool {
    title.split_whitespace().any(|word| word.trim_matches(['[', ']', '(', ')', '`', ':', ',', '.']) == mark)
}

pub fn title(finding: &Finding, mark: &str) -> String {
    /// GitHub takes 256 characters, and the mark must survive.
    const LONGEST: usize = 120;
    format!("{} [{mark}]", finding.shareable.title.chars().take(LONGEST).collect::<String>())
}

pub fn body(finding: &Finding, change: &str, repair: &Result<Repair, &str>) -> String {
    let ending = match repair {
        Ok(repair) => {
            let criteria: String = repair.acceptance_criteria().iter().map(|line| format!("- [ ] {line}\n")).collect();
            format!("## Acceptance criteria\n\n{criteria}")
        }
        Err(why) => format!("## Why it stopped here\n\nNothing was changed: {why}.\n"),
    };
    let evidence = format!("{} {change}", finding.shareable.summary);
    format!(
        "## Evidence\n\n{}\n\n## Cost consequence\n\n{}\n\n{ending}",
        evidence.trim_end(),
        finding.shareable.consequence
    )
}
