//! Masks the well-known shapes of secrets in text that leaves pawtrail. It is a safety net, and no guarantee.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::{Captures, Regex};

const MASK: &str = "[secret]";

/// A key that was cut short has no end line.
const PRIVATE_KEY: &str =
    r"-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----(?s:.*?)(?:-----END [A-Z ]*PRIVATE KEY[A-Z ]*-----|\z)";

/// In JSON and in coloured output, a word also starts after an escape that ends in a letter.
const WORD_START: &str = r"(?:(\\[nrt]|\[[0-9;]{0,16}m)|(?-u:\b))";

/// Each is the secret itself, as a word.
const SHAPES: &[&str] = &[
    r"(?:sk|rk)[-_][A-Za-z0-9_-]{20,}",
    r"(?:gh[pousr]_|github_pat_|glpat-|hf_|npm_|pypi-|xai-|gsk_|dop_v1_|shpat_|whsec_|xox[abeprs]-|xapp-|ya29\.)[A-Za-z0-9_-]{20,}",
    r"(?:AKIA|ASIA)[A-Z0-9]{16}(?-u:\b)",
    r"AIza[A-Za-z0-9_-]{35}",
    r"SG\.[A-Za-z0-9_-]{16,}\.[A-Za-z0-9_-]{16,}",
    r"eyJ[A-Za-z0-9_-]{8,}\.eyJ[A-Za-z0-9_-]{8,}\.[A-Za-z0-9_-]*",
    r"https://hooks\.slack\.com/services/[A-Za-z0-9/]+",
];

/// Each is what leads up to a secret, which stays, and then the secret.
const INTRODUCED: &[(&str, &str)] = &[
    (r#"(?i-u:bearer |authorization["']?: *["']?(?:basic|token) )"#, r"[A-Za-z0-9._~+/=-]{16,}"),
    (r#"://[^ \n/:@"']{0,64}:"#, r#"[^ \n/@"']{3,}@"#),
    (
        r"(?:SECRET|PASSWORD)[A-Z_]{0,24}=|(?i-u:--password[= ]|;password=|[?&][a-z_]{0,24}(?:token|key|secret)=)",
        r#"[^ \t\r\n"'\\$(){}<>,;&][^ \t\r\n"'\\;&]{7,}"#,
    ),
    (r#"(?:KEY|TOKEN|SECRET|PASSWORD|PASSWD)\\?["']?(?: ?= ?|: )\\?["']?"#, r#"[^ \t\r\n"'\\$(){}<>,;]{8,}"#),
    (r#"(?i-u:api[_-]?key|access[_-]?key|secret|token|password)\\?["']? ?[=:] ?\\?["']"#, r#"[^ \t\r\n"'\\${}<>]{8,}"#),
    // Unquoted, only a value with a digit is taken, since code names a type or a variable there.
    (r"(?i-u:password|api[_-]?key): ", r"[A-Za-z0-9_+/=-]{6,}[0-9][A-Za-z0-9_+/=-]*|[0-9][A-Za-z0-9_+/=-]{7,}"),
    (r"curl [^\n|;]{0,200}(?:-u|--user) [^ :\n]{1,64}:", r#"[^ \t\r\n"'$]{3,}"#),
    (r"aws_secret_access_key ?= ?", r"[A-Za-z0-9/+]{30,}"),
];

pub fn masked(text: &str) -> Cow<'_, str> {
    static SECRET: LazyLock<Regex> = LazyLock::new(|| {
        let introduced = INTRODUCED.iter().map(|(lead, secret)| format!("({lead})(?:{secret})"));
        let words = format!("{WORD_START}(?:{})", SHAPES.join("|"));
        let all: Vec<_> = [PRIVATE_KEY.into(), words].into_iter().chain(introduced).collect();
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
            (r"keys:\n", format!("sk-ant-api03-{filler}"), r"\n"),
            ("\x1b[32m", format!("ghp_{filler}"), "\x1b[0m"),
            ("password: ", "hunter2hunter2".into(), "\n"),
            ("x-api-key: ", "0123abcdefgh".into(), "\n"),
            ("mysql --password=", "hunter2hunter2".into(), " shop"),
            ("User=ada;Password=", "correct-horse".into(), ";"),
            ("/v1?access_token=", filler.clone(), "&page=2"),
            ("SECRET_KEY_BASE=", filler.clone(), "\n"),
            ("DB_PASSWORD=", "ab$defghijkl".into(), "\n"),
            ("curl -s -u ada:", "hunter2".into(), " localhost"),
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
            "DB_PASSWORD=${DB_PASSWORD}",
            "password: SecretString,",
            "https://a.b:8080/c",
        ] {
            assert_eq!(masked(text), text);
        }
    }
}
