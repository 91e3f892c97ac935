//! The registry's patterns for one name: text, `*`, and `{a,b}`.
//!
//! A general glob library showed in the profile of a repeat report, to compile or to match.

#[derive(Clone)]
pub struct Glob {
    pub text: &'static str,
    /// Each way to choose among the braces, cut at its stars.
    choices: Vec<Vec<String>>,
}

impl Glob {
    pub fn new(text: &'static str) -> Self {
        Self {
            text,
            choices: expanded(text).iter().map(|choice| choice.split('*').map(Into::into).collect()).collect(),
        }
    }

    pub fn is_literal(&self) -> bool {
        matches!(&self.choices[..], [only] if only.len() == 1)
    }

    pub fn matches(&self, name: &str) -> bool {
        self.choices.iter().any(|pieces| match &pieces[..] {
            [start, middle @ .., end] => {
                let between = name.strip_prefix(start).and_then(|rest| rest.strip_suffix(end));
                between
                    .and_then(|rest| middle.iter().try_fold(rest, |rest, piece| Some(rest.split_once(piece)?.1)))
                    .is_some()
            }
            whole => whole == [name],
        })
    }
}

fn expanded(pattern: &str) -> Vec<String> {
    match pattern.split_once('{').and_then(|(before, rest)| Some((before, rest.split_once('}')?))) {
        Some((before, (choices, after))) => {
            choices.split(',').flat_map(|choice| expanded(&[before, choice, after].concat())).collect()
        }
        None => vec![pattern.into()],
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn stars_and_braces_match_whole_names() {
        let glob = Glob::new("{log,log-*-*}.{db,db.zst}");
        let names = ["log.db", "log-a-b.db.zst", "log-a.db", "log.db.bak", "my-log.db"];
        assert_eq!(names.map(|name| glob.matches(name)), [true, true, false, false, false]);
    }
}
