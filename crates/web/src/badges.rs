//! Each agent's colour and monogram.

use std::collections::BTreeMap;

use maud::{Markup, html};
use pawtrail_engine::Engine;
use pawtrail_engine::report::{Dimension, Usage};

/// As many as the style sheet has.
const COLOURS: usize = 8;

/// They are handed out among the agents in the ledger, so that a few agents never share one, whatever the filter.
pub struct Badges(BTreeMap<String, Badge>);

#[derive(Clone)]
struct Badge {
    colour: String,
    letters: String,
    label: String,
}

pub fn colour(place: usize) -> String {
    format!("c{}", place % COLOURS)
}

/// The best first: two words' initials, then the first letter with each later one.
fn monograms(label: &str) -> impl Iterator<Item = String> {
    let mut letters = label.chars().filter(|letter| letter.is_alphanumeric());
    let first = letters.next().unwrap_or('?').to_ascii_uppercase();
    let later_words = label.split_whitespace().skip(1).filter(|word| *word != "CLI");
    let initials = later_words.filter_map(|word| word.chars().find(char::is_ascii_alphanumeric));
    initials.chain(letters).chain('2'..='9').map(move |second| [first, second].iter().collect())
}

impl Badges {
    pub fn of(engine: &Engine, usage: &Usage) -> Self {
        let mut badges = Self(BTreeMap::new());
        for (place, id) in usage.keys(Dimension::Agent).into_iter().enumerate() {
            badges.0.insert(id.into(), badges.unused(engine.agent_label(id), colour(place)));
        }
        badges
    }

    fn unused(&self, label: &str, colour: String) -> Badge {
        let is_free = |letters: &String| !self.0.values().any(|badge| badge.letters.eq_ignore_ascii_case(letters));
        Badge { colour, letters: monograms(label).find(is_free).unwrap_or_default(), label: label.into() }
    }

    pub fn colour(&self, agent: &str) -> &str {
        self.0.get(agent).map_or("other", |badge| &badge.colour)
    }

    pub fn draw(&self, engine: &Engine, agent: &str) -> Markup {
        let badge =
            self.0.get(agent).cloned().unwrap_or_else(|| self.unused(engine.agent_label(agent), "other".into()));
        html! { span.badge.(badge.colour) role="img" title=(badge.label) aria-label=(badge.label) { (badge.letters) } }
    }
}
