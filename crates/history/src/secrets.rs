//! Masks the well-known shapes of secrets in text that leaves pawtrail. It is a safety net, and no guarantee.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::{Captures, Regex};

const MASK: &str = "[secret]";

/// Each is the secret itself.
const SHAPES: &[&str] = &[
    // A key that was cut short has no end line.
    r"-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----(?s:.*?)(?:-----END [A-Z ]*PRIVATE KEY[A-Z ]*-----|\z)",
    r"(?-u:\b)(?:sk|rk)[-_][A-Za-z0-9_-]{20,}",
    r"(?-u:\b)(?:gh[pousr]_|github_pat_|glpat-|hf_|npm_|pypi-|xai-|gsk_|dop_v1_|shpat_|whsec_|xox[abeprs]-|xapp-|ya29\.)[A-Za-z0-9_-]{20,}",
    r"(?-u:\b)(?:AKIA|ASIA)[A-Z0-9]{16}(?-u:\b)",
    r"(?-u:\b)AIza[A-Za-z0-9_-]{35}",
    r"(?-u:\b)SG\.[A-Za-z0-9_-]{16,}\.[A-Za-z0-9_-]{16,}",
    r"(?-u:\b)eyJ[A-Za-z0-9_-]{8,}\.eyJ[A-Za-z0-9_-]{8,}\.[A-Za-z0-9_-]*",
    r"https://hooks\.slack\.com/services/[A-Za-z0-9/]+",
];

/// Each is what leads up to a secret, which stays, and then the secret.
const INTRODUCED: &[(&str, &str)] = &[
    (r#"(?i-u:bearer |authorization["']?: *["']?(?:basic|token) )"#, r"[A-Za-z0-9._~+/=-]{16,}"),
    (r#"://[^ \n/:@"']{0,64}:"#, r#"[^ \n/@"']{3,}@"#),
    (r#"(?:KEY|TOKEN|SECRET|PASSWORD|PASSWD)\\?["']?(?: ?= ?|: )\\?["']?"#, r#"[^ \t\r\n"'\\$(){}<>,;]{8,}"#),
    (r#"(?i-u:api[_-]?key|access[_-]?key|secret|token|password)\\?["']? ?[=:] ?\\?["']"#, r#"[^ \t\r\n"'\\${}<>]{8,}"#),
    (r"aws_secret_access_key ?= ?", r"[A-Za-z0-9/+]{30,}"),
];

pub fn masked(text: &str) -> Cow<'_, str> {
    static SECRET: LazyLock<Regex> = LazyLock::new(|| {
        let introduced = INTRODUCED.iter().map(|(lead, secret)| format!("({lead}){secret}"));
        let all: Vec<_> = SHAPES.iter().map(ToString::to_string).chain(introduced).collect();
        Regex::new(&all.join("|")).expect("a test compiles the patterns")
    });
    SECRET.replace_all(text, |found: &Captures| {
        let lead = found.iter().skip(1).flatten().next().map_or("", |lead| lead.as_str());
        [lead, MASK, if lead.starts_with("://") { "@" } else { "" }].concat()
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn known_shapes_are_masked_and_their_surroundings_stay() {
        let filler = "Ab1".repeat(12);
        for (before, secret, after) in [
            ("use ", format!("sk-ant-api03-{filler}"), " now"),
            ("(", format!("ghp_{filler}"), ")"),
            ("id ", format!("AKIA{}", "A1".repeat(8)), "."),
            ("Authorization: Bearer ", filler.clone(), "\n"),
            ("postgres://ada:", "hunter2".into(), "@db/shop"),
            ("export DB_PASSWORD=", "correct-horse".into(), "\n"),
            (r#"{"apiKey": ""#, filler.clone(), r#""}"#),
            ("", format!("-----BEGIN RSA PRIVATE KEY-----\n{filler}\n-----END RSA PRIVATE KEY-----"), "\nnext"),
        ] {
            assert_eq!(masked(&format!("{before}{secret}{after}")), format!("{before}[secret]{after}"));
        }
    }

    #[test]
    fn ordinary_code_is_left_alone() {
        for text in [
            "let token = next_token_from_lexer();",
            "task-runner-for-the-long-build",
            "API_KEY=$API_KEY",
            "https://a.b:8080/c",
        ] {
            assert_eq!(masked(text), text);
        }
    }
}
