//! The one query path: filter, price and group settled calls.
//!
//! [`Usage`] holds the settled ledger with a tariff for each call. Every view asks it for a [`Report`], for
//! [`Block`]s or for [`Explained`] calls, so no two views can disagree. Days are cut here, by a [`Calendar`].

mod blocks;
mod calendar;
mod dates;
mod dearness;
mod explain;
mod filter;
mod group;
mod measure;
mod series;
mod summed;
mod sums;
mod trend;
mod usage;

pub use blocks::{Block, BurnRate, LimitStatus, Projection};
pub use calendar::{Calendar, Unit};
pub use dates::{BadDate, DateRange};
pub use dearness::{CacheMisses, CacheUse};
pub use explain::{DroppedCopy, Explained};
pub use filter::{Filter, project_name};
pub use group::{Dimension, Part, Report, Row};
pub use measure::Measure;
pub use series::{Bar, Layer, LayerKey, Period, Series};
pub use summed::Alike;
pub use sums::{Figures, Sums};
pub use trend::{Earlier, PACE_DAYS};
pub use usage::{Ownership, Team, Usage};
