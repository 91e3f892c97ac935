//! Each agent's colour and monogram.

use std::collections::BTreeMap;

use maud::{Markup, html};
use pawtrail_engine::Engine;
use pawtrail_engine::report::{Dimension, Usage};

/// Classes of the style sheet.
pub const COLOURS: [&str; 8] = ["c0", "c1", "c2", "c3", "c4", "c5", "c6", "c7"];

/// They are handed out among the agents in the ledger, so that a few agents never share one, whatever the filter.
pub struct Badges(BTreeMap<String, Badge>);

struct Badge {
    colour: &'static str,
    letters: String,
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
        for (id, colour) in usage.keys(Dimension::Agent).into_iter().zip(COLOURS.into_iter().cycle()) {
            badges.0.insert(id.into(), Badge { colour, letters: badges.unused_letters(engine.agent_label(id)) });
        }
        badges
    }

    fn unused_letters(&self, label: &str) -> String {
        let is_free = |letters: &String| !self.0.values().any(|badge| badge.letters.eq_ignore_ascii_case(letters));
        monograms(label).find(is_free).unwrap_or_default()
    }

    pub fn colour(&self, agent: &str) -> &'static str {
        self.0.get(agent).map_or("other", |badge| badge.colour)
    }

    pub fn draw(&self, engine: &Engine, agent: &str, colour: &str) -> Markup {
        let label = engine.agent_label(agent);
        let letters = self.0.get(agent).map_or_else(|| self.unused_letters(label), |badge| badge.letters.clone());
        html! { span.badge.(colour) role="img" title=(label) aria-label=(label) { (letters) } }
    }
}
