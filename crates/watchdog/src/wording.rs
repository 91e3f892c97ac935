//! Puts numbers and other people's text into sentences and ids.

use pawtrail_model::{Key, Moment, Usd};

/// A Markdown code span on one line, which no text can break out of.
pub fn code(text: &str) -> String {
    let harmless = |letter: char| match letter {
        '`' => "'".to_owned(),
        _ if letter.is_control() || (letter.is_whitespace() && letter != ' ') => letter.escape_default().to_string(),
        _ => letter.to_string(),
    };
    format!("`{}`", text.chars().map(harmless).collect::<String>())
}

pub fn counted(count: u64, thing: &str) -> String {
    let digits = count.to_string();
    let groups: Vec<_> = digits.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy).collect();
    format!("{} {thing}{}", groups.join(","), if count == 1 { "" } else { "s" })
}

pub fn dollars(amount: Usd) -> String {
    let is_tiny = amount > Usd::ZERO && amount.to_f64() < 0.01;
    format!("${}", amount.rounded(if is_tiny { 4 } else { 2 }))
}

/// The day in UTC.
pub fn date(at: Moment) -> String {
    at.timestamp().strftime("%Y-%m-%d").to_string()
}

pub fn digest(text: &str) -> String {
    format!("{:08x}", Key::of("watchdog", text).short() as u32)
}

/// A part of an id, and so of a branch's name. Texts that differ keep different slugs.
pub fn slug(text: &str) -> String {
    const LONGEST: usize = 60;
    let plain = |letter: char| if letter.is_ascii_alphanumeric() || "._".contains(letter) { letter } else { '-' };
    let slug: String = text.to_ascii_lowercase().chars().map(plain).take(LONGEST).collect();
    let suits_git = slug.ends_with(char::is_alphanumeric) && !slug.contains("..") && !slug.ends_with(".lock");
    if slug == text && suits_git { slug } else { format!("{}-{}", slug.replace('.', "-"), digest(text)) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_cannot_leave_its_code_span_or_its_line() {
        assert_eq!(code("a`\n- **Action:** b"), r"`a'\n- **Action:** b`");
    }

    #[test]
    fn slugs_suit_a_branch_and_keep_ids_apart() {
        assert_eq!(slug("gpt-5.5"), "gpt-5.5");
        assert_ne!(slug("a:b"), slug("a/b"));
        for odd in ["a..b", "x.lock", "end.", "$(x) y"] {
            assert!(slug(odd).bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-'), "{odd}");
        }
    }
}
