//! A file that only saves time. One that is missing or damaged is simply not there.

use std::fs;
use std::io::{self, Write};
use std::path::Path;

use serde::Serialize;
use serde::de::DeserializeOwned;
use xxhash_rust::xxh3::xxh3_64;

pub fn load<T: DeserializeOwned>(path: &Path) -> Option<T> {
    let bytes = fs::read(path).ok()?;
    let (checksum, packed) = bytes.split_first_chunk()?;
    (u64::from_le_bytes(*checksum) == xxh3_64(packed)).then(|| postcard::from_bytes(packed).ok())?
}

pub fn store(path: &Path, value: &impl Serialize) -> io::Result<()> {
    let packed = postcard::to_stdvec(value).map_err(io::Error::other)?;
    let mut file = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(path))?;
    file.write_all(&xxh3_64(&packed).to_le_bytes())?;
    file.write_all(&packed)?;
    file.persist(path)?;
    Ok(())
}
