//! Reads logs as people leave them: reordered, rewrapped, annotated, and with their Markdown changed.

use itertools::Itertools;

use super::{Action, NOT_FILED_YET, Verdict};
use crate::{Check, Finding};

pub const EVIDENCE: &str = "Evidence:";

/// Every finding in some logs. Branches have no order among them, so none is relied on.
#[derive(Default)]
pub struct Memory {
    records: Vec<Record>,
}

#[derive(Default)]
struct Record {
    date: String,
    finding: String,
    action: String,
    why: String,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Standing {
    Decided {
        action: Action,
        date: String,
    },
    Open {
        /// A run that could not file it has logged it.
        is_logged: bool,
        /// What the last decision rested on, which no longer holds.
        was: Option<String>,
    },
}

impl Standing {
    /// As far as the log alone can say.
    pub fn verdict(&self) -> Verdict {
        match self {
            Self::Decided { action, date } => {
                Verdict { is_new: false, action: *action, why: format!("Known since {date}: {action}.") }
            }
            Self::Open { is_logged, .. } => {
                Verdict { is_new: !is_logged, action: Action::None, why: "Only a run with --repo files.".into() }
            }
        }
    }

    /// A sentence on what has changed since the last decision, or nothing.
    pub fn change(&self, finding: &Finding) -> String {
        let Self::Open { was: Some(was), .. } = self else { return String::new() };
        format!("Its evidence has changed from “{was}” to “{}”.", finding.evidence)
    }
}

impl Memory {
    pub fn learn(&mut self, log: &str) {
        let mut date = "";
        // The field that a wrapped line goes on with.
        let mut open: Option<fn(&mut Record) -> &mut String> = None;
        let mut is_in_record = false;
        for line in log.trim_start_matches('\u{feff}').lines().map(str::trim) {
            let (label, mut text) = labelled(line).unwrap_or_default();
            match label.as_str() {
                "finding" => {
                    self.records.push(Record { date: date.into(), ..Record::default() });
                    open = Some(|record| &mut record.finding);
                    is_in_record = true;
                }
                "action" => open = Some(|record| &mut record.action),
                "why" => open = Some(|record| &mut record.why),
                _ if line.starts_with("##") => {
                    date = line.trim_start_matches('#').split_whitespace().next().unwrap_or_default();
                    is_in_record = false;
                }
                _ if line.is_empty() => open = None,
                _ if ["- ", "* ", "+ ", "<!--", "> ", "---"].iter().any(|start| line.starts_with(start)) => open = None,
                _ => text = line,
            }
            if let Some((field, record)) = open.zip(self.records.last_mut()).filter(|_| is_in_record) {
                field(record).extend([text, " "]);
            }
        }
    }

    pub fn standing(&self, finding: &Finding) -> Standing {
        let about_it = |record: &&Record| record.id().is_some_and(|id| id.eq_ignore_ascii_case(&finding.id));
        let (undecided, decided): (Vec<_>, Vec<_>) =
            self.records.iter().filter(about_it).sorted_by_key(|record| &record.date).partition(|it| it.is_undecided());
        let still_holds = |record: &&Record| {
            // More use of a model is no news to its open issue. Other rates, or another break, are.
            let is_tracked = finding.check() == Check::Models && record.action() != Action::None;
            is_tracked || record.evidence().is_none_or(|then| words(then) == words(&finding.evidence))
        };
        let standing = decided.iter().copied().filter(still_holds).max_by_key(|record| record.action() != Action::None);
        match standing {
            Some(record) => Standing::Decided { action: record.action(), date: record.date.clone() },
            None => Standing::Open {
                is_logged: undecided.iter().any(still_holds),
                was: decided.last().and_then(|record| record.evidence()).map(Into::into),
            },
        }
    }
}

impl Record {
    /// The first word that is shaped like one.
    fn id(&self) -> Option<&str> {
        let is_of_id = |letter: char| letter.is_ascii_alphanumeric() || "._-/".contains(letter);
        let mut words = self.finding.split(|letter| !is_of_id(letter)).map(|word| word.trim_matches(['.', '_']));
        words.find(|word| word.split_once('/').is_some_and(|(check, _)| check.to_lowercase().parse::<Check>().is_ok()))
    }

    fn evidence(&self) -> Option<&str> {
        self.finding.rsplit_once(EVIDENCE).map(|(_, evidence)| evidence.trim())
    }

    fn action(&self) -> Action {
        let words = words(&self.action);
        let number = words.iter().find_map(|word| word.parse().ok());
        match (words.first().map(String::as_str), number) {
            (Some("pr"), Some(number)) => Action::PullRequest(number),
            (Some("filed"), Some(number)) => Action::Filed(number),
            _ => Action::None,
        }
    }

    fn is_undecided(&self) -> bool {
        self.action() == Action::None && words(&self.why).starts_with(&words(NOT_FILED_YET))
    }
}

/// `- **Why:** text`, with any bullet and any emphasis or none.
fn labelled(line: &str) -> Option<(String, &str)> {
    let (label, text) = line.split_once(':')?;
    Some((
        label.trim_matches(|letter: char| !letter.is_alphabetic()).to_lowercase(),
        text.trim_start_matches(['*', '_']),
    ))
}

/// What is left of a text when spacing, case and punctuation do not count.
fn words(text: &str) -> Vec<String> {
    let words =
        text.split(|letter: char| !letter.is_alphanumeric() && letter != '.').map(|word| word.trim_matches('.'));
    words.filter(|word| !word.is_empty()).map(str::to_lowercase).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Subject, Wording};

    const LOG: &str = "## 2027-01-01 loop-watchdog\n\n\
        - **Finding:** `rates/litellm/a/b-1.5`: It differs. Evidence: input is 1 here and 2 there\n\
        - **Action:** no action\n\
        - **Why:** Theirs is stale.\n";

    fn standing(log: &str, evidence: &str) -> Standing {
        let wording = Wording { title: String::new(), summary: String::new(), consequence: String::new() };
        let subject = Subject::Rates { model: String::new(), url: String::new(), differences: Vec::new() };
        let mut memory = Memory::default();
        memory.learn(log);
        memory.standing(&Finding::public("rates/litellm/a/b-1.5".into(), evidence.into(), wording, subject))
    }

    #[test]
    fn a_decision_survives_editing_by_hand() {
        for log in [
            LOG.into(),
            format!("\u{feff}{}", LOG.replace('\n', "  \r\n")),
            LOG.replace("- **", "* **").replace(":**", "**:"),
            LOG.replace("**", "").replace('`', "").replace("Finding", "FINDING"),
            LOG.replace("1 here", "1\n  here"),
            LOG.replace("2 there", "2 there."),
            LOG.replace(" Evidence: input is 1 here and 2 there", ""),
            LOG.replace("- **Action", "- Ask Ann: is it so?\n- **Action"),
        ] {
            let decided = Standing::Decided { action: Action::None, date: "2027-01-01".into() };
            assert_eq!(standing(&log, "input is 1 here and 2 there"), decided, "{log}");
        }
    }

    #[test]
    fn other_evidence_reopens_a_decision() {
        let changed = Standing::Open { is_logged: false, was: Some("input is 1 here and 2 there".into()) };
        assert_eq!(standing(LOG, "input is 1 here and 2.5 there"), changed);
        assert_eq!(standing(LOG, "input is 1 here and 2 there; output is 3 here and 4 there"), changed);
    }

    #[test]
    fn a_longer_id_and_a_note_decide_nothing() {
        assert_eq!(standing(&LOG.replace("b-1.5", "b-1.5-mini"), "x"), Standing::Open { is_logged: false, was: None });
        assert_eq!(standing(&LOG.replace("Finding", "Note"), "x"), Standing::Open { is_logged: false, was: None });
    }
}
