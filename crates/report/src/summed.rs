//! Usage that a team's server has added up, so that its calls need not be held one by one.

use pawtrail_model::{Call, Key, Moment, Name, Origin, OriginId};

use crate::usage::cost;
use crate::{Sums, Usage};

/// Calls of one origin that are all charged at the same rates, and that all use the same buckets.
pub struct Alike {
    /// With the counts of all, and the time of the first.
    pub call: Call,
    pub last: Moment,
    pub calls: u64,
    /// That of any one of them.
    pub prompt: u64,
}

impl Usage {
    pub fn price(&self, alike: &Alike) -> Sums {
        let Alike { call, last, calls, prompt } = alike;
        let (origin, mut sums) = (self.settled.origin(call.origin), Sums::default());
        sums.add(call, origin, cost(&mut self.tariff(call.origin).pricer(origin.grain), origin, call, *prompt));
        Sums { calls: sums.calls * calls, span: Some((call.at, *last)), ..sums }
    }

    /// Another origin that differs from `like` only in these.
    pub fn add_thread(&mut self, like: OriginId, session: Name, subagent: Option<Name>) -> OriginId {
        self.tariff_of_origin.push(self.tariff_of_origin[like.index()]);
        let origin = Origin { session, subagent, ..self.settled.origin(like).clone() };
        self.settled.add_origin(self.settled.source_id(like), origin)
    }

    /// Each sum then stands where a call would, at the time of its first. So a report is right only if neither its
    /// filter nor its periods cut through one.
    pub fn set_sums(&mut self, sums: impl Iterator<Item = (OriginId, Sums)>) {
        let stand_in = |(place, (origin, sums)): (usize, (OriginId, Sums))| {
            let (first, _) = sums.span.unwrap_or_default();
            let mut call = Call::new(Key::from_bits(place as u128), first, sums.tokens).with_extras(sums.extras);
            call.origin = origin;
            (call, sums)
        };
        let (calls, summed) = sums.enumerate().map(stand_in).unzip();
        (self.settled.calls, self.summed) = (calls, Some(summed));
    }

    /// If so, nothing can be said of a single call.
    pub fn is_summed(&self) -> bool {
        self.summed.is_some()
    }
}
