//! Writes what one run found.

use std::collections::BTreeMap;

use itertools::Itertools;
use jiff::civil::Date;

use super::memory::EVIDENCE;
use super::{Action, Verdict};
use crate::{Checked, Status};

#[derive(Clone, Copy)]
pub enum Audience {
    User,
    Anyone,
}

pub fn entry(today: Date, checks: &[Checked], verdicts: &BTreeMap<String, Verdict>, audience: Audience) -> String {
    let mut blocks = vec![format!("## {today} loop-watchdog\n")];
    for checked in checks {
        let (new, known): (Vec<_>, Vec<_>) = checked.findings.iter().partition(|finding| verdicts[&finding.id].is_new);
        for finding in &new {
            let wording = match audience {
                Audience::User => &finding.wording,
                Audience::Anyone => &finding.shareable,
            };
            let (id, evidence, verdict) = (&finding.id, &finding.evidence, &verdicts[&finding.id]);
            let text = format!("`{id}`: {} {} {EVIDENCE} {evidence}", wording.summary, wording.consequence);
            blocks.push(block(&text, verdict.action, &verdict.why));
        }
        let quiet = match checked.status() {
            Status::Findings if new.is_empty() => Some("nothing new".into()),
            Status::Findings => (!checked.skipped.is_empty()).then(|| "skipped in part".into()),
            status => Some(status.to_string()),
        };
        blocks
            .extend(quiet.map(|state| block(&format!("{}: {state}", checked.check), Action::None, &checked.reason())));
        let notes =
            known.iter().map(|finding| line("Note", &format!("`{}`: {}", finding.id, verdicts[&finding.id].why)));
        blocks.extend(Some(notes.collect::<String>()).filter(|notes| !notes.is_empty()));
    }
    blocks.join("\n")
}

fn block(finding: &str, action: Action, why: &str) -> String {
    [line("Finding", finding), line("Action", &action.to_string()), line("Why", why)].concat()
}

fn line(label: &str, text: &str) -> String {
    format!("- **{label}:** {}\n", text.split_whitespace().join(" "))
}
