//! One run: the three checks, their verdicts, and the log.

use std::collections::BTreeMap;
use std::path::Path;

use jiff::civil::Date;
use pawtrail_agents::AGENTS;
use pawtrail_model::Moment;
use pawtrail_prices::{Catalogue, OwnPrices, PriceList};
use pawtrail_report::{Filter, Usage};

use crate::log::{self, Audience, Memory};
use crate::models::{self, Known, Observed};
use crate::rates::{self, Published};
use crate::repair::Workshop;
use crate::repo::Checkout;
use crate::wording::counted;
use crate::{Allowlist, Check, Checked, Filing, Finding, Growth, Sources, Verdict, WatchdogError, schema};

const LOG: &str = "watchdog.md";

pub struct Watchdog<'a> {
    pub usage: &'a Usage,
    pub growth: Vec<Growth>,
    /// Only its agents count.
    pub filter: &'a Filter,
    pub own_lists: &'a Allowlist,
    /// `None` for a run without the network.
    pub sources: Option<&'a Sources>,
    pub data_dir: &'a Path,
    pub now: Moment,
    pub today: Date,
}

pub struct Outcome {
    pub checks: Vec<Checked>,
    pub(crate) verdicts: BTreeMap<String, Verdict>,
    /// Where the run is logged.
    pub log: Option<String>,
    pub errors: Vec<String>,
    /// Something that was asked for is not done.
    pub has_failed: bool,
}

impl Outcome {
    pub fn findings(&self) -> impl Iterator<Item = (&Finding, &Verdict)> {
        let findings = self.checks.iter().flat_map(|checked| &checked.findings);
        findings.map(|finding| (finding, &self.verdicts[&finding.id]))
    }
}

/// One line, if the last logged run found rates that differ. Only a run can tell, since that takes the network.
pub fn logged_rate_findings(data_dir: &Path) -> Option<String> {
    let log = format!("\n{}", log::read(&data_dir.join(LOG)).ok()?);
    let (_, last_run) = log.rsplit_once("\n## ")?;
    let (date, count) = (last_run.split_whitespace().next()?, last_run.matches(&format!("`{}/", Check::Rates)).count());
    let findings = counted(count as u64, "finding");
    (count > 0).then(|| format!("on {date} the watchdog had {findings} on rates; see `pawtrail watchdog`"))
}

impl Watchdog<'_> {
    pub fn run_for_user(&self) -> Outcome {
        // The user's own prices are their choice, and no publisher's to contradict.
        let held = PriceList::new(OwnPrices::default(), Catalogue::stored_in(self.data_dir));
        let (published, observed) = (Published::fetch(self.sources), models::observe(self.usage, self.filter));
        let checks = self.check(Known::ToUser(self.own_lists), &held, &published, &observed);

        let (path, mut memory) = (self.data_dir.join(LOG), Memory::default());
        let read = log::read(&path).map(|log| memory.learn(&log));
        let verdict = |finding: &Finding| {
            let standing = memory.standing(finding);
            let verdict = standing.verdict();
            (finding.id.clone(), Verdict { why: format!("{} {}", verdict.why, standing.change(finding)), ..verdict })
        };
        let verdicts = checks.iter().flat_map(|checked| &checked.findings).map(verdict).collect();
        let logged =
            read.and_then(|()| log::append(&path, &log::entry(self.today, &checks, &verdicts, Audience::User)));
        let (log, has_failed) = (logged.is_ok().then(|| path.display().to_string()), logged.is_err());
        let errors = logged.err().map(|error| format!("this run is not logged: {error}")).into_iter().collect();
        Outcome { checks, verdicts, log, errors, has_failed }
    }

    pub fn run_for_repository(&self, filing: &Filing) -> Result<Outcome, WatchdogError> {
        let checkout = Checkout::open(filing)?;
        // What the program ships is at stake here, not what this user has refreshed.
        let held = PriceList::new(OwnPrices::default(), None);
        let (published, observed) = (Published::fetch(self.sources), models::observe(self.usage, self.filter));
        let allowlist = &checkout.allowlist;
        let checks = self.check(Known::Listed(allowlist), &held, &published, &observed);
        let workshop = Workshop { held: &held, published: &published, observed: &observed, allowlist, now: self.now };
        Ok(checkout.settle(checks, &workshop, self.today, &self.data_dir.join(LOG)))
    }

    fn check(&self, known: Known, held: &PriceList, published: &Published, observed: &[Observed]) -> Vec<Checked> {
        // A plugin's name is private, and its reader is none of the repository's.
        let is_for_user = matches!(known, Known::ToUser(_));
        let is_checked = |source: &Growth| is_for_user || AGENTS.iter().any(|agent| agent.id == source.agent.id);
        vec![
            models::check(observed, known, published),
            rates::check(held, published, observed, self.now),
            schema::check(&self.usage.settled, self.growth.iter().copied().filter(is_checked), self.filter, self.now),
        ]
    }
}
