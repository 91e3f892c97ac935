//! Writes JSON as its file's author did.

use std::collections::BTreeMap;

use serde::{Serialize, Serializer as _};
use serde_json::ser::PrettyFormatter;
use serde_json::value::RawValue;
use serde_json::{Serializer, Value};

use super::{BYTE_ORDER_MARK, Object};

/// With the indentation, line ends and byte order mark of `model`, and its very text for each key that is unchanged.
pub(crate) fn styled_like(model: &str, object: &Object) -> String {
    #[derive(Serialize)]
    #[serde(untagged)]
    enum Part<'a> {
        Kept(&'a RawValue),
        New(&'a Value),
    }
    let plain = model.trim_start_matches(BYTE_ORDER_MARK).replace("\r\n", "\n");
    let written: BTreeMap<String, &RawValue> = serde_json::from_str(&plain).unwrap_or_default();
    let parts = object.iter().map(|(key, value)| match written.get(key) {
        Some(old) if serde_json::from_str::<Value>(old.get()).is_ok_and(|old| old == *value) => (key, Part::Kept(old)),
        _ => (key, Part::New(value)),
    });
    let indents = model.lines().skip(1).filter_map(|line| Some(&line[..line.find('"')?]));
    let indent = indents.into_iter().find(|indent| !indent.is_empty() && indent.trim().is_empty()).unwrap_or("  ");
    let mut bytes = Vec::new();
    let mut serializer = Serializer::with_formatter(&mut bytes, PrettyFormatter::with_indent(indent.as_bytes()));
    serializer.collect_map(parts).expect("a JSON object can be written to memory");
    let mark = if model.starts_with(BYTE_ORDER_MARK) { "\u{feff}" } else { "" };
    let text = format!("{mark}{}\n", String::from_utf8_lossy(&bytes));
    if model.contains("\r\n") { text.replace('\n', "\r\n") } else { text }
}
