//! Changes to the lines of a text, and to the JSON values and numbers anywhere in it.

use std::ops::Range;

use itertools::Itertools;
use serde_json::json;

use super::Mutator;

const ODD_VALUES: &[&str] =
    &["null", "true", "false", "\"\"", "\"5\"", "\"\\ud83d\"", "[]", "{}", "[null]", "[[]]", "[{}]", "[0,0]", "[\"\"]"];

struct Value<'a> {
    place: Range<usize>,
    text: &'a str,
    /// Where it starts with its key, if it has one.
    member: usize,
    key: &'a str,
}

impl Value<'_> {
    fn is_id(&self) -> bool {
        let key = self.key.to_lowercase();
        key.ends_with("id") || ["parent", "session", "fork"].iter().any(|word| key.contains(word))
    }
}

/// It takes any text, since logs hold JSON among other words and an earlier change may have broken it.
fn values_in(text: &str) -> Vec<Value<'_>> {
    let (bytes, mut at) = (text.as_bytes(), 0);
    let (mut values, mut open, mut key) = (Vec::new(), Vec::new(), None);
    while let Some(byte) = bytes.get(at) {
        let mut start = at;
        at += 1;
        match byte {
            b'{' | b'[' => {
                open.push((start, key.take()));
                continue;
            }
            b'}' | b']' if !open.is_empty() => (start, key) = open.pop().unwrap(),
            b'"' => {
                while let Some(byte) = bytes.get(at).filter(|byte| !b"\"\n".contains(byte)) {
                    at += if *byte == b'\\' { 2 } else { 1 };
                }
                at = bytes.len().min(at + 1);
                if bytes.get(at) == Some(&b':') {
                    key = Some((start, text[start..at].trim_matches('"')));
                    continue;
                }
            }
            b'-' | b'0'..=b'9' => at += bytes[at..].iter().take_while(|it| it.is_ascii_digit() || **it == b'.').count(),
            b't' | b'f' | b'n' if key.is_some() => {
                at += bytes[at..].iter().take_while(|it| it.is_ascii_lowercase()).count();
            }
            _ => continue,
        }
        let (member, key) = key.take().unwrap_or((start, ""));
        values.push(Value { place: start..at, text: &text[start..at], member, key });
    }
    values
}

pub fn ids_in(text: &str) -> impl Iterator<Item = &str> {
    let ids = values_in(text).into_iter().filter(|value| value.is_id() && value.text.starts_with('"'));
    ids.map(|value| value.text.trim_matches('"'))
}

fn replaced(text: &str, place: Range<usize>, new: &str) -> String {
    [&text[..place.start], new, &text[place.end..]].concat()
}

impl Mutator<'_> {
    pub(super) fn text(&mut self, text: &str) -> String {
        let values = values_in(text);
        if values.is_empty() || self.one_in(if text.starts_with('{') { 6 } else { 3 }) {
            return self.lines(text);
        }
        let value = self.pick(&values);
        let mut one_of = |is_wanted: &dyn Fn(&Value) -> bool| {
            self.rng.choice(values.iter().filter(|other| is_wanted(other)).collect_vec()).unwrap_or(value)
        };
        let [id, other_id] = [(); 2].map(|()| one_of(&|other| other.is_id()));
        let (object, namesake) = (one_of(&|it| it.text.starts_with('{')), one_of(&|it| it.key == value.key));
        let holder = one_of(&|it| it.place.start < value.place.start && it.place.end > value.place.end);
        match self.rng.u8(..32) {
            0..=2 => replaced(text, id.place.clone(), other_id.text),
            3 => replaced(text, id.place.clone(), &json!(self.id()).to_string()),
            4 | 5 => replaced(text, value.place.clone(), namesake.text),
            6 | 7 if !value.key.is_empty() => {
                replaced(text, value.member..value.place.start, &format!("{}:", json!(self.word())))
            }
            8..=12 if object.text.len() > 2 && object.text.starts_with('{') => {
                let like = self.pick(&values).text;
                let new = if self.one_in(2) { like.into() } else { self.value(like) };
                replaced(text, object.place.start..object.place.start + 1, &format!("{{{}:{new},", json!(self.word())))
            }
            13 => {
                let item = format!("{},", &text[value.member..value.place.end]);
                replaced(text, value.member..value.member, &item.repeat(self.repeats(item.len())))
            }
            // Nests what holds a value inside itself, again and again.
            14 => {
                let opening = &text[holder.place.start..value.place.start];
                let closing = &text[value.place.end..holder.place.end];
                let depth = self.repeats(opening.len() + closing.len());
                replaced(text, value.place.clone(), &(opening.repeat(depth) + value.text + &closing.repeat(depth)))
            }
            // Large values overflow only once they are added up.
            15..=17 => {
                let new = self.value(value.text);
                let all = values.iter().filter(|it| it.key == value.key && !it.text.starts_with(['{', '[']));
                let some = all.take(if new.len() < 100 { 100 } else { 1 }).collect_vec();
                some.iter().rfold(text.into(), |text: String, it| replaced(&text, it.place.clone(), &new))
            }
            _ => replaced(text, value.place.clone(), &self.value(value.text)),
        }
    }

    fn value(&mut self, old: &str) -> String {
        match serde_json::from_str::<String>(old) {
            _ if self.one_in(5) => self.pick(ODD_VALUES).to_string(),
            Ok(string) if !self.one_in(10) => json!(self.string(&string)).to_string(),
            _ if old == "true" || old == "false" => (old == "false").to_string(),
            _ => self.number(),
        }
    }

    fn lines(&mut self, text: &str) -> String {
        let mut lines = text.split('\n').map(String::from).collect_vec();
        let [one, other] = [(); 2].map(|()| self.rng.usize(..lines.len()));
        match self.rng.u8(..10) {
            0 => drop(lines.remove(one)),
            1 => lines.insert(other, lines[one].clone()),
            2 => lines.swap(one, other),
            3 => lines.reverse(),
            4 => lines.truncate(one + 1),
            // A log that has only grown is read on from where it ended.
            5 | 6 if lines.len() > 1 => lines.insert(lines.len() - 1, self.text(&lines[one])),
            _ => lines[one] = self.spliced(&lines[one]),
        }
        lines.join("\n")
    }
}
