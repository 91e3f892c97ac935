use pawtrail_model::Tokens;
use serde::{Deserialize, Serialize};

/// Follows a legacy thread's running total, which repeats, goes stale and restarts.
#[derive(Default, Serialize, Deserialize)]
pub struct Totals {
    /// The latest distinct totals, oldest first.
    recent: Vec<Tokens>,
}

pub enum Step {
    /// A total that was seen before: no new request.
    Repeat,
    /// A first total or a fall, which says nothing of how much the request used.
    Baseline,
    Growth(Tokens),
}

impl Totals {
    const REMEMBERED: usize = 4;

    pub fn step_to(&mut self, total: Tokens) -> Step {
        if self.recent.contains(&total) {
            return Step::Repeat;
        }
        let base = match self.recent[..] {
            // A short step back that then goes on past the old peak was a stale event, not a restart.
            [.., peak, dip] if dip.total() < peak.total() && dip.total() * 2 > peak.total() => {
                Some(if total.total() >= peak.total() { peak } else { dip })
            }
            _ => self.recent.last().copied(),
        };
        if self.recent.len() == Self::REMEMBERED {
            self.recent.remove(0);
        }
        self.recent.push(total);
        base.and_then(|base| total.checked_sub(base)).map_or(Step::Baseline, Step::Growth)
    }
}
