//! A page is fetched again on every change, so a list that can grow shows only its start until the rest is asked for.

use maud::{Markup, html};
use pawtrail_engine::text;

use crate::place::{Place, UNFOLD};

const MOST_SHOWN: usize = 30;

pub struct Capped<'a, T> {
    pub shown: &'a [T],
    pub is_unfolded: bool,
    /// Empty if nothing is left out.
    pub link_to_rest: Markup,
}

impl<'a, T> Capped<'a, T> {
    /// `name` tells the list from the others on its page.
    pub fn new(items: &'a [T], place: &Place, name: &str) -> Self {
        let is_unfolded = place.unfolded.as_deref() == Some(name);
        let (shown, rest) = items.split_at(if is_unfolded { items.len() } else { items.len().min(MOST_SHOWN) });
        let link_to_rest = html! {
            @if !rest.is_empty() { a.rest href=(place.with(UNFOLD, name)) { (text::count(rest.len() as u64)) " more" } }
        };
        Self { shown, is_unfolded, link_to_rest }
    }
}
