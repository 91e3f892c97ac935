use std::cmp::Ordering;

use crate::Sums;

/// What gives a bar its size.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, strum::Display, strum::EnumString)]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
pub enum Measure {
    #[default]
    Cost,
    Tokens,
}

impl Measure {
    /// Cost, unless none of these has one.
    pub fn for_totals(totals: &Sums) -> Self {
        if totals.list_value().is_some() { Self::Cost } else { Self::Tokens }
    }

    pub fn other(self) -> Self {
        if self == Self::Cost { Self::Tokens } else { Self::Cost }
    }

    /// For drawing only: what is unpriced has no size.
    pub fn of(self, sums: &Sums) -> f64 {
        match self {
            Self::Cost => sums.cost.to_f64(),
            Self::Tokens => sums.tokens.total() as f64,
        }
    }

    /// From 0 to 1.
    pub fn share(self, part: &Sums, whole: &Sums) -> f64 {
        if self.of(whole) > 0.0 { self.of(part) / self.of(whole) } else { 0.0 }
    }

    /// 0.25 for a quarter more. `None` if there was nothing before, or if a cost leaves out over a tenth of its tokens.
    pub fn change(self, before: &Sums, after: &Sums) -> Option<f64> {
        let is_known = |sums: &Sums| self == Self::Tokens || sums.unpriced_tokens <= sums.tokens.total() / 10;
        (self.of(before) > 0.0 && is_known(before) && is_known(after)).then(|| self.of(after) / self.of(before) - 1.0)
    }

    pub fn largest_first(self, left: &Sums, right: &Sums) -> Ordering {
        self.of(right).total_cmp(&self.of(left)).then(right.tokens.total().cmp(&left.tokens.total()))
    }
}
