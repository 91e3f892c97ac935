//! What a report says, unasked, of the checks that need no network. It runs on every report, so a healthy ledger costs
//! one pass over its sightings and a look at each distinct model.

use itertools::Itertools;
use pawtrail_model::Moment;
use pawtrail_report::{Filter, Usage};

use crate::models::Known;
use crate::wording::{code, counted};
use crate::{Allowlist, Finding, Growth, Subject, schema};

pub struct Doubts {
    schema: Vec<Finding>,
    /// Ids that are billed at another id's rates, with that entry. A report names the unpriced ones itself.
    borrowers: Vec<(String, String)>,
}

impl Doubts {
    pub fn about(usage: &Usage, growth: impl Iterator<Item = Growth>, own: &Allowlist, now: Moment) -> Self {
        let borrowers = usage.tariffs().filter_map(|(origin, tariff)| {
            let (model, resolution) = (origin.model.as_deref()?, tariff.resolution().ok()?);
            let is_known = Known::ToUser(own).holds(model, Some(resolution.matched));
            (!is_known).then(|| (model.to_owned(), resolution.to_string()))
        });
        Self {
            schema: schema::check(&usage.settled, growth, &Filter::default(), now).findings,
            borrowers: borrowers.sorted().dedup_by(|left, right| left.0 == right.0).collect(),
        }
    }

    /// Of each finding that touches the calls that the filter takes.
    pub fn titles(&self, usage: &Usage, filter: &Filter) -> Vec<String> {
        let of_schema = self.schema.iter().filter(|finding| {
            matches!(&finding.subject, Subject::Schema { agent, since, .. }
                if filter.takes_agent(agent) && *since < filter.time.end)
        });
        let of_models = self.borrowers.iter().filter(|(model, _)| {
            filter.takes_model(Some(model)) && usage.has_call(&Filter { models: vec![model.clone()], ..filter.clone() })
        });
        of_schema
            .map(|finding| finding.wording.title.clone())
            .chain(of_models.map(|(model, entry)| format!("{} is billed as {}", code(model), code(entry))))
            .collect()
    }

    /// The same in one line, if there are any.
    pub fn touching(&self, usage: &Usage, filter: &Filter) -> Option<String> {
        let mut titles = self.titles(usage, filter).into_iter();
        let first = titles.next()?;
        let more = match titles.count() as u64 {
            0 => String::new(),
            count => format!(", and {}", counted(count, "more finding")),
        };
        Some(format!("{first}{more}; see `pawtrail watchdog`"))
    }
}
