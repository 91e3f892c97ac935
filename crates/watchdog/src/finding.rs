use pawtrail_model::{AgentId, Moment};

use crate::{Difference, Observed};

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display, strum::EnumString)]
#[strum(serialize_all = "lowercase")]
pub enum Check {
    Models,
    Rates,
    Schema,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Status {
    Clean,
    Findings,
    Skipped,
}

/// What one check came to.
#[derive(Debug)]
pub struct Checked {
    pub check: Check,
    pub findings: Vec<Finding>,
    /// Each part that ran.
    pub examined: Vec<String>,
    /// Each part that did not, with why.
    pub skipped: Vec<String>,
}

impl Checked {
    pub(crate) fn new(check: Check) -> Self {
        Self { check, findings: Vec::new(), examined: Vec::new(), skipped: Vec::new() }
    }

    /// Clean only if every part ran.
    pub fn status(&self) -> Status {
        match () {
            _ if !self.findings.is_empty() => Status::Findings,
            _ if !self.skipped.is_empty() => Status::Skipped,
            _ => Status::Clean,
        }
    }

    pub fn reason(&self) -> String {
        let part = |label: &str, all: &[String]| (!all.is_empty()).then(|| format!("{label} {}.", all.join("; ")));
        let parts = [part("Not checked:", &self.skipped), part("Checked", &self.examined)];
        parts.into_iter().flatten().collect::<Vec<_>>().join(" ")
    }
}

#[derive(Debug)]
pub struct Finding {
    /// The same on every run and machine: its check, a slash, and then only `a-z0-9._-/`. It holds nothing private.
    pub id: String,
    /// The facts that a decision rests on, without counts that move every day. It holds nothing private.
    pub evidence: String,
    /// For the user's own eyes.
    pub wording: Wording,
    /// For an issue or a committed log.
    pub(crate) shareable: Wording,
    pub subject: Subject,
}

/// Each is one line, with text from a store in code spans.
#[derive(Clone, Debug)]
pub struct Wording {
    pub title: String,
    pub summary: String,
    /// What it means in dollars.
    pub consequence: String,
}

#[derive(Debug)]
pub enum Subject {
    Model(Box<Observed>),
    Rates { model: String, url: String, differences: Vec<Difference> },
    Schema { agent: AgentId, version: Option<String>, since: Moment },
}

impl Finding {
    /// One whose wording holds nothing private.
    pub(crate) fn public(id: String, evidence: String, wording: Wording, subject: Subject) -> Self {
        Self { id, evidence, shareable: wording.clone(), wording, subject }
    }

    pub fn check(&self) -> Check {
        match self.subject {
            Subject::Model(_) => Check::Models,
            Subject::Rates { .. } => Check::Rates,
            Subject::Schema { .. } => Check::Schema,
        }
    }
}
