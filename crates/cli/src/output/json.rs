//! JSON that a terminal can be shown, with or without dollars.

use std::io::{self, BufWriter, Write};

use serde::Serialize;
use serde_json::Value;
use serde_json::ser::Formatter;

pub(super) fn write(
    writer: &mut impl Write,
    formatter: impl Formatter,
    value: &impl Serialize,
    shows_cost: bool,
) -> io::Result<()> {
    let mut serializer = serde_json::Serializer::with_formatter(EscapeControls(&mut *writer), formatter);
    if shows_cost {
        value.serialize(&mut serializer)?;
    } else {
        let mut value = serde_json::to_value(value)?;
        remove_costs(&mut value);
        value.serialize(&mut serializer)?;
    }
    writeln!(writer)
}

/// Standard output, for JSON that is written piece by piece.
pub fn json_writer() -> impl Write {
    EscapeControls(BufWriter::with_capacity(64 << 10, io::stdout().lock()))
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
        while let Some(place) = bytes.windows(2).position(|pair| matches!(pair, [0xc2, 0x80..=0x9f])) {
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
