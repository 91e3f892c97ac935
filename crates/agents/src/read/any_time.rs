//! Times from stores that write them in more than one way.

use pawtrail_model::Moment;

use super::json::{self, Raw};

/// Seconds or milliseconds since 1970. No time after 1973 can be taken for the other.
pub fn from_number(number: f64) -> Option<Moment> {
    let millis = if number < 1e11 { number * 1e3 } else { number };
    Moment::from_millis(millis as i64).filter(|_| number > 0.0)
}

/// RFC 3339, the same with no zone (taken as UTC), or a number.
pub fn from_text(text: &str) -> Option<Moment> {
    Moment::parse(text).or_else(|| Moment::parse(&format!("{text}Z"))).or_else(|| from_number(text.parse().ok()?))
}

pub fn from_json(value: &Option<Raw>) -> Option<Moment> {
    json::string(value).map_or_else(|| from_number(json::loosely(value)?), |text| from_text(&text))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_gives_the_same_moment() {
        for text in ["2026-04-07T11:50:00+02:00", "2026-04-07 09:50:00.000000", "1775555400", "1775555400000"] {
            assert_eq!(from_text(text), Moment::from_seconds(1_775_555_400), "{text}");
        }
    }
}
