//! Changes to an input that keep enough of its structure to get past a parser's first checks.

mod binary;
mod database;
mod strings;
mod text;

use std::path::Path;

use fastrand::Rng;
use itertools::Itertools;

use crate::home::files_in;

const ZSTD: &[u8] = &[0x28, 0xb5, 0x2f, 0xfd];

/// At the edges of the integer types, of counts, and of the calendar in seconds and in milliseconds.
const ODD_INTEGERS: &[i64] = &[
    0,
    1,
    -1,
    255,
    65_536,
    i32::MAX as i64,
    u32::MAX as i64,
    1 << 32,
    99_999_999_999,
    221_845_391_999,
    1_000_000_000_000,
    1_000_000_000_001,
    221_845_391_999_999,
    i64::MAX,
    i64::MIN,
];

/// What mutations put in, beside odd values.
#[derive(Default)]
pub struct Vocabulary {
    /// The parser's own field names and strings, which lead into branches that no seed takes.
    words: Vec<String>,
    /// One in the place of another makes duplicates, and parents that are their own children.
    ids: Vec<String>,
}

impl Vocabulary {
    /// `source` is a file or a folder, below `crates`.
    pub fn with_words_of(mut self, source: impl AsRef<Path>) -> Self {
        let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(source);
        let files =
            if path.is_dir() { files_in(&path).into_values().collect() } else { vec![std::fs::read(path).unwrap()] };
        for line in files.iter().flat_map(|file| str::from_utf8(file).unwrap().lines()) {
            self.words.extend(line.split('"').skip(1).step_by(2).filter(|word| word.len() < 40).map(Into::into));
            let field = line.trim().trim_start_matches("pub ").split_once(": ").map(|(name, _)| name);
            if let Some(field) = field.filter(|name| name.bytes().all(|it| it.is_ascii_lowercase() || it == b'_')) {
                self.words.extend([field.into(), in_camel_case(field)]);
            }
        }
        self.words = self.words.into_iter().sorted().dedup().collect();
        self
    }

    pub fn with_ids_of(mut self, seed: &[u8]) -> Self {
        self.ids.extend(text::ids_in(&String::from_utf8_lossy(seed)).map(Into::into));
        self
    }

    pub fn mutator(&self, case: u64) -> Mutator<'_> {
        Mutator { rng: Rng::with_seed(case), vocabulary: self }
    }
}

fn in_camel_case(name: &str) -> String {
    let raised = |(before, letter)| if before == '_' { char::to_ascii_uppercase(&letter) } else { letter };
    format!(" {name}").chars().tuple_windows().map(raised).filter(|letter| *letter != '_').collect()
}

pub struct Mutator<'a> {
    pub rng: Rng,
    vocabulary: &'a Vocabulary,
}

impl Mutator<'_> {
    /// One change or a few, since many faults take two.
    pub fn mutated(&mut self, seed: &[u8]) -> Vec<u8> {
        (0..self.number_of_changes()).fold(seed.to_vec(), |bytes, _| self.changed(&bytes))
    }

    fn number_of_changes(&mut self) -> usize {
        *self.pick(&[1, 1, 2, 2, 3, 4, 6])
    }

    fn changed(&mut self, bytes: &[u8]) -> Vec<u8> {
        if self.one_in(30) {
            return self.blindly(bytes);
        }
        if bytes.starts_with(ZSTD)
            && let Ok(plain) = zstd::decode_all(bytes)
        {
            return zstd::bulk::compress(&self.changed(&plain), 1).unwrap();
        }
        let is_text = |text: &&str| !text.contains(|letter: char| letter.is_control() && !letter.is_whitespace());
        match str::from_utf8(bytes).ok().filter(is_text) {
            Some(text) => self.text(text).into(),
            None => self.protobuf(bytes).unwrap_or_else(|| self.blindly(bytes)),
        }
    }

    pub fn one_in(&mut self, cases: u32) -> bool {
        self.rng.u32(..cases) == 0
    }

    pub fn pick<'a, T>(&mut self, items: &'a [T]) -> &'a T {
        &items[self.rng.usize(..items.len())]
    }

    fn word(&mut self) -> String {
        self.rng.choice(&self.vocabulary.words).cloned().unwrap_or_default()
    }

    /// How often to repeat so many bytes: a little, past a parser's limit of depth, or past what a stack holds.
    fn repeats(&mut self, length: usize) -> usize {
        const MOST_BYTES: usize = 256 << 10;
        (MOST_BYTES / length.max(1)).min(*self.pick(&[2, 40, 120, 300, 30_000]))
    }
}
