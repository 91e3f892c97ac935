//! A bundle's bytes: a line with the version, then compressed parts whose checksums form a chain, then an end mark.

use std::fs::File;
use std::io::{self, BufRead, Read, Seek, SeekFrom, Write};

use serde::Serialize;
use serde::de::DeserializeOwned;
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

const MAGIC: &str = "pawtrail bundle ";
const VERSION: u32 = 1;
const COMPRESSION_LEVEL: i32 = 3;
/// How much of a file it takes to tell whether it is a bundle.
pub const SNIFFED: u64 = 4096;

const MIB: u64 = 1 << 20;
const LARGEST_PART: u64 = 256 * MIB;
const MOST_USAGE: u64 = 4096 * MIB;
const MOST_TEXT: u64 = 65_536 * MIB;
const MOST_PARTS: usize = 1 << 20;

#[derive(Clone, Copy, PartialEq, Eq, strum::FromRepr)]
#[repr(u8)]
pub enum Kind {
    End,
    Manifest,
    Usage,
    Text,
}

#[derive(Debug, thiserror::Error)]
pub enum BundleError {
    #[error("the bundle is cut short after {0} bytes")]
    Cut(u64),
    #[error("the bundle is corrupt: the part at byte {0} does not match its checksum")]
    Corrupt(u64),
    #[error("the bundle is corrupt: the part at byte {0} cannot be decoded")]
    Undecodable(u64),
    #[error("the bundle is corrupt: {0}")]
    Senseless(&'static str),
    #[error("more follows the bundle's end at byte {0}; import bundles one at a time")]
    Trailing(u64),
    #[error("the bundle has version {0}, and this pawtrail reads version {VERSION}; use one release on both machines")]
    Version(u32),
    #[error("other text comes before the bundle, such as what a remote shell prints when it starts")]
    Preceded,
    #[error("the bundle was handled as text on its way, as by `ssh -t` or PowerShell's `>`")]
    Recoded,
    #[error("the bundle is over the limit of {limit} MiB, uncompressed, for {0}", limit = .1 / MIB)]
    TooLarge(&'static str, u64),
    #[error(transparent)]
    Io(#[from] io::Error),
}

fn holds(bytes: &[u8], text: &str) -> bool {
    bytes.windows(text.len()).any(|window| window == text.as_bytes())
}

/// Also true of one that has come to harm, so that the error can say how.
pub fn is_bundle(start: &[u8]) -> bool {
    let narrowed: Vec<_> = start.iter().copied().filter(|byte| *byte != 0).collect();
    let first_head = start.get(first_line().len()..).and_then(|rest| rest.first_chunk());
    MAGIC.as_bytes().starts_with(start) || holds(&narrowed, MAGIC) || first_head.and_then(Head::parse).is_some()
}

fn first_line() -> String {
    format!("{MAGIC}{VERSION}\n")
}

fn check_first_line(start: &[u8]) -> Result<(), BundleError> {
    let line = first_line();
    let rest = start.strip_prefix(MAGIC.as_bytes()).map(String::from_utf8_lossy);
    let version = rest.as_ref().and_then(|rest| rest.split_once('\n')).map(|(version, _)| version);
    Err(match (version, version.and_then(|version| version.parse().ok())) {
        _ if start.starts_with(line.as_bytes()) => return Ok(()),
        _ if line.as_bytes().starts_with(start) => BundleError::Cut(start.len() as u64),
        (_, Some(version)) => BundleError::Version(version),
        (Some(version), _) if version.ends_with('\r') => BundleError::Recoded,
        _ if holds(start, "p\0a\0w\0t\0r\0a\0i\0l\0") || start.starts_with("\u{feff}".as_bytes()) => {
            BundleError::Recoded
        }
        _ if rest.is_none() && holds(start, MAGIC) => BundleError::Preceded,
        _ => BundleError::Senseless("its first line is not a bundle's"),
    })
}

/// It has a checksum of its own, or a damaged length would pass for a cut.
#[derive(Clone, Copy)]
struct Head {
    kind: Kind,
    stored: u32,
    plain: u32,
}

impl Head {
    const SIZE: usize = 13;

    fn bytes(self) -> Vec<u8> {
        let fields = [&[self.kind as u8][..], &self.stored.to_le_bytes(), &self.plain.to_le_bytes()].concat();
        [&fields[..], &(xxh3_64(&fields) as u32).to_le_bytes()].concat()
    }

    fn parse(bytes: &[u8; Self::SIZE]) -> Option<Self> {
        let number = |place: usize| u32::from_le_bytes(bytes[1..].as_chunks().0[place]);
        let head = Self { kind: Kind::from_repr(bytes[0])?, stored: number(0), plain: number(1) };
        (head.bytes() == bytes).then_some(head)
    }

    /// Each checksum builds on the last, so that no part can be left out or moved.
    fn checksum(self, stored: &[u8], last: u64) -> u64 {
        xxh3_64_with_seed(stored, xxh3_64_with_seed(&self.bytes(), last))
    }
}

/// What the parts so far unpack to. The writer keeps to the same limits, so it writes no backup that would be refused.
#[derive(Default)]
struct Sizes {
    usage: u64,
    text: u64,
}

impl Sizes {
    fn add(&mut self, kind: Kind, bytes: u64) -> Result<(), BundleError> {
        let (sum, most, what) = match kind {
            Kind::Text => (&mut self.text, MOST_TEXT, "conversations"),
            _ => (&mut self.usage, MOST_USAGE, "usage"),
        };
        *sum += bytes;
        match () {
            _ if bytes > LARGEST_PART => Err(BundleError::TooLarge("one part", LARGEST_PART)),
            _ if *sum > most => Err(BundleError::TooLarge(what, most)),
            _ => Ok(()),
        }
    }
}

/// A part that is ready to be written.
pub struct Packed {
    kind: Kind,
    plain: usize,
    stored: Vec<u8>,
}

impl Packed {
    pub fn new(kind: Kind, content: &impl Serialize) -> io::Result<Self> {
        let plain = postcard::to_stdvec(content).expect("a part has a known length");
        Ok(Self { kind, plain: plain.len(), stored: zstd::bulk::compress(&plain, COMPRESSION_LEVEL)? })
    }
}

pub struct Writer<'a> {
    out: &'a mut dyn Write,
    sizes: Sizes,
    checksum: u64,
    written: u64,
}

impl<'a> Writer<'a> {
    pub fn new(out: &'a mut dyn Write) -> Result<Self, BundleError> {
        out.write_all(first_line().as_bytes())?;
        Ok(Self { out, sizes: Sizes::default(), checksum: 0, written: first_line().len() as u64 })
    }

    pub fn part(&mut self, kind: Kind, content: &impl Serialize) -> Result<(), BundleError> {
        self.add(Packed::new(kind, content)?)
    }

    pub fn add(&mut self, Packed { kind, plain, stored }: Packed) -> Result<(), BundleError> {
        self.sizes.add(kind, plain as u64)?;
        let head = Head { kind, stored: stored.len() as u32, plain: plain as u32 };
        self.checksum = head.checksum(&stored, self.checksum);
        for piece in [&head.bytes()[..], &stored, &self.checksum.to_le_bytes()] {
            self.out.write_all(piece)?;
            self.written += piece.len() as u64;
        }
        Ok(())
    }

    /// Returns the bundle's size.
    pub fn finish(mut self) -> Result<u64, BundleError> {
        self.part(Kind::End, &())?;
        self.out.flush()?;
        Ok(self.written)
    }
}

/// A bundle that has arrived whole, in a file of its own, since a pipe can be read only once.
pub struct Spool {
    file: File,
    parts: Vec<Spooled>,
}

struct Spooled {
    head: Head,
    in_bundle: u64,
    in_file: u64,
}

impl Spool {
    /// Checks every byte and every limit, and decompresses nothing. `start` is what has been read to sniff.
    pub fn fill(mut file: File, start: &[u8], rest: impl BufRead) -> Result<Self, BundleError> {
        check_first_line(start)?;
        let mut input = Counted { input: start.chain(rest), place: 0 };
        input.take(first_line().len())?;
        let (mut parts, mut sizes, mut checksum, mut in_file) = (Vec::new(), Sizes::default(), 0, 0);
        loop {
            let in_bundle = input.place;
            let head = input.take(Head::SIZE)?.first_chunk().and_then(Head::parse);
            let head = head.ok_or(BundleError::Corrupt(in_bundle))?;
            sizes.add(head.kind, head.plain.into())?;
            if head.stored as usize > zstd::zstd_safe::compress_bound(head.plain as usize) || parts.len() > MOST_PARTS {
                return Err(BundleError::Undecodable(in_bundle));
            }
            let stored = input.take(head.stored as usize)?;
            checksum = head.checksum(&stored, checksum);
            if input.take(size_of::<u64>())? != checksum.to_le_bytes() {
                return Err(BundleError::Corrupt(in_bundle));
            }
            if head.kind == Kind::End {
                let is_last = input.input.fill_buf()?.is_empty();
                return if is_last { Ok(Self { file, parts }) } else { Err(BundleError::Trailing(input.place)) };
            }
            file.write_all(&stored)?;
            parts.push(Spooled { head, in_bundle, in_file });
            in_file += stored.len() as u64;
        }
    }

    pub fn has(&self, kind: Kind) -> bool {
        self.parts.iter().any(|part| part.head.kind == kind)
    }

    /// One at a time, so memory does not grow with the bundle.
    pub fn parts<T: DeserializeOwned>(&self, kind: Kind) -> impl Iterator<Item = Result<T, BundleError>> {
        self.parts.iter().filter(move |part| part.head.kind == kind).map(|Spooled { head, in_bundle, in_file }| {
            let (mut file, mut stored) = (&self.file, vec![0; head.stored as usize]);
            file.seek(SeekFrom::Start(*in_file))?;
            file.read_exact(&mut stored)?;
            let mut plain = Vec::with_capacity(head.plain as usize);
            let unpacked = zstd::bulk::Decompressor::new()?.decompress_to_buffer(&stored, &mut plain);
            match (unpacked, postcard::take_from_bytes(&plain)) {
                (Ok(_), Ok((content, []))) => Ok(content),
                _ => Err(BundleError::Undecodable(*in_bundle)),
            }
        })
    }
}

struct Counted<R> {
    input: R,
    place: u64,
}

impl<R: Read> Counted<R> {
    fn take(&mut self, count: usize) -> Result<Vec<u8>, BundleError> {
        let mut bytes = Vec::new();
        self.place += self.input.by_ref().take(count as u64).read_to_end(&mut bytes)? as u64;
        if bytes.len() < count { Err(BundleError::Cut(self.place)) } else { Ok(bytes) }
    }
}
