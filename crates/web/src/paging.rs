use std::ops::Range;

use maud::{Markup, html};
use pawtrail_engine::text;

use crate::place::Place;

/// One page of a long list. Pages count from 1, and one past the end is the last.
pub struct Paging {
    pub number: usize,
    pub last: usize,
    pub shown: Range<usize>,
    items: usize,
}

impl Paging {
    pub fn new(asked: Option<usize>, size: usize, items: usize) -> Self {
        let last = items.div_ceil(size).max(1);
        let number = asked.unwrap_or(1).clamp(1, last);
        Self { number, last, shown: (number - 1) * size..items.min(number * size), items }
    }

    pub fn links(&self, place: &Place, key: &str) -> Markup {
        let Range { start, end } = self.shown;
        let [first, last, all] = [start + 1, end, self.items].map(|count| text::count(count as u64));
        self.links_around(place, key, &format!("{first}–{last} of {all}"))
    }

    pub fn links_around(&self, place: &Place, key: &str, position: &str) -> Markup {
        let link = |sign: &str, name: &str, number: usize| {
            let exists = number != self.number && (1..=self.last).contains(&number);
            html! { a.button href=[exists.then(|| place.with(key, number))] title=(name) aria-label=(name) { (sign) } }
        };
        html! {
            @if self.last > 1 {
                nav.pager aria-label="More of this list" {
                    (link("«", "First", 1)) (link("‹", "Previous", self.number - 1))
                    span { (position) }
                    (link("›", "Next", self.number + 1)) (link("»", "Last", self.last))
                }
            }
        }
    }
}
