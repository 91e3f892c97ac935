//! Splits a stream into lines in bounded memory.

use std::borrow::Cow;
use std::io::{self, BufRead, BufReader, Read};

use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};

use super::{Flaw, json};

/// Above any line that agents write, a pasted image included.
pub const LONGEST_LINE_MIB: usize = 64;
const LONGEST_LINE: usize = LONGEST_LINE_MIB << 20;
/// Stays in a core's own cache between the kernel's copy and the parser's pass.
const BUFFER_SIZE: usize = 128 << 10;

/// How much has been taken: always whole lines.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Position {
    pub bytes: u64,
    pub lines: u64,
}

pub struct Line<'a> {
    /// Never empty, and with no byte order mark or white space around it.
    pub bytes: &'a [u8],
    pub number: u64,
    /// The line is over the limit, and `bytes` is only its start.
    pub is_cut: bool,
}

impl Line<'_> {
    pub fn text(&self) -> Result<Cow<'_, str>, Flaw> {
        if self.is_cut { Err(Flaw::TooLarge(LONGEST_LINE_MIB)) } else { Ok(json::text_of(self.bytes)) }
    }
}

/// A line ends in LF, CRLF or CR. A last one with no end is left for the next read, unless it is a whole JSON object.
pub fn each_line(input: impl Read, position: &mut Position, mut take: impl FnMut(Line)) -> io::Result<()> {
    let mut input = BufReader::with_capacity(BUFFER_SIZE, input);
    let mut give = |bytes: &[u8], length: usize, number: u64| {
        let is_cut = length > LONGEST_LINE;
        let bytes = trimmed(bytes);
        if !bytes.is_empty() {
            take(Line { bytes, number, is_cut });
        }
    };
    // The start of a line that the buffer's end cut in two, and that start's true length.
    let (mut carried, mut carried_length) = (Vec::new(), 0);
    let carry = |carried: &mut Vec<u8>, more: &[u8]| {
        carried.extend_from_slice(&more[..more.len().min(LONGEST_LINE - carried.len())]);
    };
    // Looking for two bytes takes twice as long, so it stops at the first line that ends in a bare LF.
    let (mut follows_return, mut has_bare_feeds) = (false, false);
    loop {
        let buffer = input.fill_buf()?;
        if buffer.is_empty() {
            break;
        }
        let mut start = 0;
        while let Some(end) = line_end(&buffer[start..], has_bare_feeds).map(|length| start + length) {
            let (piece, length) = (&buffer[start..end], carried_length + end - start);
            position.lines += u64::from(!(length == 0 && follows_return && buffer[end] == b'\n'));
            has_bare_feeds |= length > 0 && buffer[end] == b'\n';
            follows_return = buffer[end] == b'\r';
            position.bytes += length as u64 + 1;
            if carried_length == 0 {
                give(piece, length, position.lines);
            } else {
                carry(&mut carried, piece);
                give(&carried, length, position.lines);
                carried.clear();
                carried_length = 0;
            }
            start = end + 1;
        }
        carry(&mut carried, &buffer[start..]);
        carried_length += buffer.len() - start;
        let taken = buffer.len();
        input.consume(taken);
    }
    let last = trimmed(&carried);
    if last.starts_with(b"{") && json::parse::<IgnoredAny>(&json::text_of(last)).is_ok() {
        position.bytes += carried_length as u64;
        give(last, carried_length, position.lines + 1);
    }
    Ok(())
}

fn line_end(bytes: &[u8], only_feeds: bool) -> Option<usize> {
    if only_feeds { memchr::memchr(b'\n', bytes) } else { memchr::memchr2(b'\n', b'\r', bytes) }
}

fn trimmed(line: &[u8]) -> &[u8] {
    line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line).trim_ascii()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn split(input: impl Read) -> (Vec<(u64, usize, bool)>, u64) {
        let (mut position, mut lines) = (Position::default(), Vec::new());
        each_line(input, &mut position, |line| lines.push((line.number, line.bytes.len(), line.is_cut))).unwrap();
        (lines, position.bytes)
    }

    #[test]
    fn half_a_line_is_left_for_later_and_a_whole_object_is_not() {
        assert_eq!(split("\u{feff}{}\r\n\n{\"a\":".as_bytes()), (vec![(1, 2, false)], 8));
        assert_eq!(split("{}\n{\"a\":1}".as_bytes()), (vec![(1, 2, false), (2, 7, false)], 10));
        assert_eq!(split("1\r2\r\n3\n".as_bytes()), (vec![(1, 1, false), (2, 1, false), (3, 1, false)], 7));
    }

    #[test]
    fn a_line_over_the_limit_is_cut_and_the_next_is_whole() {
        let long = io::repeat(b'a').take(LONGEST_LINE as u64 + 5).chain("\n{}\n".as_bytes());
        assert_eq!(split(long), (vec![(1, LONGEST_LINE, true), (2, 2, false)], LONGEST_LINE as u64 + 9));
    }
}
