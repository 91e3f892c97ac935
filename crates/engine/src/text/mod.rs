//! Numbers and names, as people read them in every front end.

mod calls;
mod dashboards;
mod lines;
mod names;
mod numbers;
mod sums;
mod times;

pub use calls::{bucket_name, price_facts, rate};
pub use dashboards::*;
pub use lines::*;
pub use names::{ProjectNames, ShortIds, speaker};
pub use numbers::*;
pub use sums::{
    LeftOut, UNKNOWN, Worth, cache_misses, calls, coarse_note, cost, doubt, doubt_notes, figures_apart, hourly,
    lacks_calls, lacks_counts, lower_bound_note, spent, tokens,
};
