//! JSON that a terminal can be shown, with or without dollars.

use std::cell::RefCell;
use std::fmt::Display;
use std::io::{self, BufWriter, Write};

use serde::ser::{Error, SerializeSeq};
use serde::{Serialize, Serializer};
use serde_json::Value;
use serde_json::ser::Formatter;

/// Without its dollars, unless they are shown. To leave them out, it holds all of itself as JSON.
pub struct Shown<T> {
    pub value: T,
    pub shows_cost: bool,
}

impl<T: Serialize> Serialize for Shown<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if self.shows_cost {
            return self.value.serialize(serializer);
        }
        let mut value = serde_json::to_value(&self.value).map_err(S::Error::custom)?;
        remove_costs(&mut value);
        value.serialize(serializer)
    }
}

/// A list that is too long to hold. It can be written once.
pub struct OneByOne<I>(pub RefCell<I>);

impl<T: Serialize, E: Display, I: Iterator<Item = Result<T, E>>> Serialize for OneByOne<I> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut list = serializer.serialize_seq(None)?;
        self.0.borrow_mut().try_for_each(|item| list.serialize_element(&item.map_err(S::Error::custom)?))?;
        list.end()
    }
}

/// With a line's end.
pub fn write_json(writer: impl Write, formatter: impl Formatter, value: &impl Serialize) -> io::Result<()> {
    // JSON comes in tiny pieces, which the buffer joins and never splits.
    let mut writer = BufWriter::new(EscapeControls(writer));
    value.serialize(&mut serde_json::Serializer::with_formatter(&mut writer, formatter))?;
    writeln!(writer)?;
    writer.into_inner().map(drop).map_err(io::IntoInnerError::into_error)
}

fn remove_costs(value: &mut Value) {
    match value {
        Value::Object(fields) => {
            fields.retain(|key, _| {
                !(key.contains("Cost") || ["cost", "plan", "pricing"].iter().any(|start| key.starts_with(start)))
            });
            fields.values_mut().for_each(remove_costs);
        }
        Value::Array(items) => items.iter_mut().for_each(remove_costs),
        _ => {}
    }
}

/// JSON escapes the first 32 control characters, but not U+0080 to U+009F, which some terminals obey too.
struct EscapeControls<W>(W);

impl<W: Write> Write for EscapeControls<W> {
    fn write(&mut self, mut bytes: &[u8]) -> io::Result<usize> {
        let length = bytes.len();
        while bytes.contains(&0xc2)
            && let Some(place) = bytes.windows(2).position(|pair| matches!(pair, [0xc2, 0x80..=0x9f]))
        {
            self.0.write_all(&bytes[..place])?;
            write!(self.0, "\\u{:04x}", bytes[place + 1])?;
            bytes = &bytes[place + 2..];
        }
        self.0.write_all(bytes).map(|()| length)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}
