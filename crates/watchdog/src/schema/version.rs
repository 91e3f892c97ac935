use std::cmp::Ordering;

use pawtrail_model::Sighting;

/// An agent's version, ordered by its leading numbers. A record without one is older than any with one.
#[derive(Clone, Copy, Debug)]
pub struct Version<'a>(Option<&'a str>);

impl<'a> Version<'a> {
    pub fn of(sighting: &'a Sighting) -> Self {
        Self(sighting.version.as_deref())
    }

    /// Without any label after its numbers, which may name a private branch.
    pub fn shown(self) -> Option<String> {
        Some(self.dotted().to_owned()).filter(|numbers| !numbers.is_empty())
    }

    fn dotted(self) -> &'a str {
        let text = self.0.unwrap_or_default().trim_start_matches('v');
        text.split(|letter: char| !letter.is_ascii_digit() && letter != '.').next().unwrap_or_default()
    }

    fn numbers(self) -> impl Iterator<Item = u64> {
        self.dotted().split('.').map_while(|number| number.parse().ok())
    }
}

impl Ord for Version<'_> {
    fn cmp(&self, other: &Self) -> Ordering {
        if self.0 == other.0 { Ordering::Equal } else { self.numbers().cmp(other.numbers()) }
    }
}

impl PartialOrd for Version<'_> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Version<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Version<'_> {}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn versions_order_by_number_and_not_by_letter() {
        let rising = [None, Some("0.99.0-alpha.3"), Some("2.1.9"), Some("v2.1.10"), Some("2.10")].map(Version);
        assert!(rising.is_sorted_by(|older, newer| older < newer));
        assert_eq!(Version(Some("0.0.0-acme-branch")).shown().as_deref(), Some("0.0.0"));
    }
}
