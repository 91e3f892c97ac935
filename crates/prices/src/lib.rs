//! Turns a call into exact dollars, or into a reason why it has no price.
//!
//! A [`PriceList`] is the user's own prices, over a small cited overlay, over a [`Catalogue`]. It resolves a model id
//! to a [`Tariff`], by the whole id and never by likeness. The tariff then prices each call at the rates in force at
//! that call's time.

mod catalogue;
mod entry;
mod fetch;
pub mod genai;
mod ids;
mod list;
pub mod litellm;
mod overlay;
mod tariff;

pub use catalogue::{Catalogue, CatalogueError, Draft, Provenance};
pub use entry::{Bucket, Day, Entry, Period, Rate, Rates};
pub use fetch::{FetchError, citable, fetch};
pub use ids::maker_of;
pub use list::{Alias, Matched, OwnPrice, OwnPrices, PriceList, Resolution};
pub use tariff::{AppliedRates, Cost, Pricer, Tariff, Unpriced};
