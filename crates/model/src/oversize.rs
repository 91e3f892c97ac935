//! Reading an input that may have no end.

use std::fs::File;
use std::io::{self, ErrorKind, Read};
use std::path::Path;

/// All of it, or an error that names the limit as soon as that is passed.
pub fn read_at_most(input: impl Read, mib: u64) -> io::Result<Vec<u8>> {
    let (mut input, mut bytes) = (input.take(mib << 20), Vec::new());
    input.read_to_end(&mut bytes)?;
    if input.limit() == 0 && input.into_inner().read(&mut [0])? > 0 {
        return Err(io::Error::new(ErrorKind::FileTooLarge, format!("it is larger than the limit of {mib} MiB")));
    }
    Ok(bytes)
}

/// A file that people edit, such as a config.
pub fn read_settings(path: &Path) -> io::Result<Vec<u8>> {
    const LARGEST_MIB: u64 = 16;
    read_at_most(File::open(path)?, LARGEST_MIB)
}
