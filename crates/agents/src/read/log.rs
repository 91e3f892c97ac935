//! The driver for formats that append a line for each record.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};

use pawtrail_model::Damage;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use super::lines::{LONGEST_LINE_MIB, Position, each_line};
use super::{Extent, Flaw, Progress, ReadError, Reader, Sink, Source, decode_cursor, json, packed};

pub trait LineFormat: Sync {
    /// All that later lines need of earlier ones. It is saved with the offset, so it must hold no conversation text.
    type State: Serialize + DeserializeOwned;

    /// See [`Reader::version`]. Raise it too when `State` changes.
    const VERSION: u32 = 1;

    /// Whether a `.zstd` log is still written to, a zstd frame of whole lines at a time.
    const APPENDS_FRAMES: bool = false;

    /// Whether a line can change a message that earlier lines began, so that a conversation must be read whole.
    const REVISES_MESSAGES: bool = false;

    fn start(&self, source: &Source, sink: &mut Sink) -> Self::State;

    /// A look at a line's bytes that spares parsing it. When in doubt, it must say no.
    fn passes_over(&self, _state: &mut Self::State, _line: &[u8], _sink: &mut Sink) -> bool {
        false
    }

    fn line(&self, state: &mut Self::State, line: &str, sink: &mut Sink) -> Result<(), Flaw>;

    /// Called after the last line of each read.
    fn pause(&self, _state: &mut Self::State, _sink: &mut Sink) {}
}

/// Reads a plain log from where it last stopped, and a compressed one whole unless it is still written to.
pub struct Log<Format>(pub Format);

#[derive(Serialize, Deserialize)]
struct Place {
    position: Position,
    /// Of the bytes at both ends of what was read. If those are still there, the file has only grown.
    guard: u64,
}

impl<Format: LineFormat> Reader for Log<Format> {
    fn version(&self) -> u32 {
        Format::VERSION
    }

    fn read(&self, source: &Source, cursor: Option<&[u8]>, sink: &mut Sink) -> Result<Progress, ReadError> {
        let mut file = File::open(source.path)?;
        let is_framed = Format::APPENDS_FRAMES && source.path.extension().is_some_and(|extension| extension == "zstd");
        if !is_framed && let Some(input) = decompressed(source, &file)? {
            self.read_stream(input, file.metadata()?.len(), self.0.start(source, sink), sink);
            return Ok(Progress::WHOLE);
        }
        let cursor = cursor.filter(|_| !(Format::REVISES_MESSAGES && sink.wants_conversation()));
        let resumed = cursor.and_then(decode_cursor::<(Place, Format::State)>);
        let (extent, mut position, mut state) = match resumed.filter(|(place, _)| place.is_in(&mut file)) {
            Some((place, state)) => (Extent::Continued, place.position, state),
            None => (Extent::Whole, Position::default(), self.0.start(source, sink)),
        };
        if cursor.is_some() {
            file.seek(SeekFrom::Start(position.bytes))?;
        }
        if is_framed {
            self.feed_frames(&file, &mut position, &mut state, sink)?;
        } else {
            self.feed(&file, &mut position, &mut state, sink)?;
        }
        // What was held back is in no state, so the next read must begin where this one did.
        if sink.has_held_back {
            let before = cursor.filter(|_| extent == Extent::Continued);
            before.inspect(|_| sink.damage = Damage::default());
            return Ok(Progress { extent, cursor: before.unwrap_or_default().into() });
        }
        let place = Place { position, guard: guard(&mut file, position.bytes)? };
        Ok(Progress::new(extent, &(place, state)))
    }

    fn still_holds(&self, source: &Source, cursor: &[u8]) -> bool {
        let place = decode_cursor::<Place>(cursor);
        place.is_some_and(|place| File::open(source.path).is_ok_and(|mut file| place.is_in(&mut file)))
    }
}

impl<Format: LineFormat> Log<Format> {
    fn feed(&self, input: impl Read, at: &mut Position, state: &mut Format::State, sink: &mut Sink) -> io::Result<()> {
        let outcome = each_line(input, at, |line| {
            if self.0.passes_over(state, line.bytes, sink) {
                return;
            }
            let outcome = match line.is_cut {
                true => Err(Flaw::TooLarge(LONGEST_LINE_MIB)),
                false => self.parse(line.bytes, state, sink),
            };
            sink.unless_flawed(format_args!("line {}", line.number), outcome);
        });
        self.0.pause(state, sink);
        outcome
    }

    /// Counts are in fields that are as good as always valid, so a usage scan mends a line only once it has failed.
    fn parse(&self, line: &[u8], state: &mut Format::State, sink: &mut Sink) -> Result<(), Flaw> {
        let as_it_is = simdutf8::basic::from_utf8(line).ok().filter(|_| !sink.wants_conversation());
        match as_it_is.map(|text| self.0.line(state, text, sink)) {
            None | Some(Err(Flaw::NotJson(_))) => self.0.line(state, &json::text_of(line), sink),
            Some(outcome) => outcome,
        }
    }

    /// Stops at the end of the last whole frame. One that is torn is still being written, and is no damage.
    fn feed_frames(
        &self,
        mut file: &File,
        at: &mut Position,
        state: &mut Format::State,
        sink: &mut Sink,
    ) -> io::Result<()> {
        let mut frames = Vec::new();
        file.read_to_end(&mut frames)?;
        let mut whole = 0;
        while let Ok(length @ 1..) = zstd::zstd_safe::find_frame_compressed_size(&frames[whole..]) {
            whole += length;
        }
        let mut unpacked = *at;
        let input = zstd::Decoder::with_buffer(&frames[..])?;
        let outcome = self.feed_unpacked(input, frames.len() as u64, &mut unpacked, state, sink);
        if !matches!(&outcome, Err(Flaw::Unreadable(error)) if error.kind() == io::ErrorKind::UnexpectedEof) {
            sink.unless_flawed(format_args!("all after line {}", unpacked.lines), outcome);
        }
        *at = Position { bytes: at.bytes + whole as u64, lines: unpacked.lines };
        Ok(())
    }

    /// Reads a log that cannot be resumed. A torn last frame keeps the lines before it.
    pub fn read_stream(&self, input: impl Read, packed_bytes: u64, mut state: Format::State, sink: &mut Sink) {
        let mut position = Position::default();
        let outcome = self.feed_unpacked(input, packed_bytes, &mut position, &mut state, sink);
        sink.unless_flawed(format_args!("all after line {}", position.lines), outcome);
    }

    fn feed_unpacked(
        &self,
        input: impl Read,
        packed_bytes: u64,
        at: &mut Position,
        state: &mut Format::State,
        sink: &mut Sink,
    ) -> Result<(), Flaw> {
        let most_mib = packed::most_mib_of_log(packed_bytes);
        let mut input = input.take((most_mib as u64) << 20);
        self.feed(&mut input, at, state, sink)?;
        if input.limit() == 0 { Err(Flaw::TooLarge(most_mib)) } else { Ok(()) }
    }
}

fn decompressed<'a>(source: &Source, file: &'a File) -> io::Result<Option<Box<dyn Read + 'a>>> {
    Ok(match source.path.extension().and_then(|extension| extension.to_str()) {
        Some("zst" | "zstd") => Some(Box::new(zstd::Decoder::new(file)?)),
        Some("gz") => Some(Box::new(flate2::read::MultiGzDecoder::new(file))),
        _ => None,
    })
}

impl Place {
    fn is_in(&self, file: &mut File) -> bool {
        guard(file, self.position.bytes).is_ok_and(|guard| guard == self.guard)
    }
}

/// A hash of both ends of the first `length` bytes.
pub fn guard(file: &mut File, length: u64) -> io::Result<u64> {
    const SAMPLE: usize = 512;
    let sample = length.min(SAMPLE as u64);
    let mut ends = [[0; SAMPLE]; 2];
    for (end, start) in ends.iter_mut().zip([0, length - sample]) {
        file.seek(SeekFrom::Start(start))?;
        file.read_exact(&mut end[..sample as usize])?;
    }
    Ok(xxh3_64(ends.as_flattened()))
}
