//! The layout of a status line: parts between `|`, with fields in braces.

use std::str::FromStr;

use itertools::Itertools;
use serde::Deserialize;
use strum::VariantNames;

const DEFAULT: &str = "🤖 {model} | 💰 {session} session / {today} today / {block} | 🔥 {burn} | 🧠 {context} | ⏳ {quota} | 🐾 {waiting}";

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::EnumString, strum::VariantNames)]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
pub enum Field {
    Model,
    Session,
    Today,
    Block,
    Burn,
    Context,
    Quota,
    Waiting,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "String")]
pub struct Template {
    lines: Vec<Vec<Part>>,
}

#[derive(Clone, Debug)]
struct Part {
    start: String,
    /// Each with the text after it.
    fields: Vec<(Field, String)>,
}

impl Template {
    /// A part is left out if none of its fields has anything to say.
    pub fn fill(&self, value: impl Fn(Field) -> Option<String>) -> String {
        let part = |part: &Part| {
            let values = part.fields.iter().map(|(field, after)| (value(*field), after)).collect_vec();
            let is_silent = !values.is_empty() && values.iter().all(|(value, _)| value.is_none());
            let rest = values.into_iter().map(|(value, after)| value.unwrap_or_default() + after).join("");
            (!is_silent).then(|| part.start.clone() + &rest)
        };
        let lines = self.lines.iter().map(|parts| parts.iter().filter_map(part).join("|").trim().to_owned());
        lines.filter(|line| !line.is_empty()).join("\n")
    }
}

impl Default for Template {
    fn default() -> Self {
        DEFAULT.parse().expect("it names only known fields")
    }
}

impl FromStr for Template {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let field = |piece: &str| {
            let (name, after) = piece.split_once('}').ok_or_else(|| format!("`{{{piece}` lacks its closing brace"))?;
            let known = || Field::VARIANTS.iter().map(|name| format!("{{{name}}}")).join(", ");
            let field = name.trim().parse().map_err(|_| format!("there is no field {{{name}}}; use {}", known()))?;
            Ok::<_, String>((field, after.to_owned()))
        };
        let part = |text: &str| {
            let mut pieces = text.split('{');
            let start = pieces.next().unwrap_or_default().into();
            Ok::<_, String>(Part { start, fields: pieces.map(field).try_collect()? })
        };
        Ok(Self { lines: text.lines().map(|line| line.split('|').map(part).collect()).collect::<Result<_, _>>()? })
    }
}

impl TryFrom<String> for Template {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}
