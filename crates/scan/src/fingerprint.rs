use std::fs::{self, Metadata};
use std::io;
use std::path::Path;
use std::time::UNIX_EPOCH;

use pawtrail_agents::{Shape, side_file};
use pawtrail_model::{Fingerprint, Moment};
use xxhash_rust::xxh3::xxh3_64;

pub fn of(path: &Path, metadata: &Metadata, shape: Shape) -> io::Result<Fingerprint> {
    let own = of_file(metadata);
    Ok(match shape {
        Shape::File => own,
        // Never the `-shm` file, which every reader touches.
        Shape::Database => match fs::metadata(side_file(path, "-wal")) {
            Ok(wal) if wal.len() > 0 => combine(own, of_file(&wal)),
            _ => own,
        },
        Shape::Folder => {
            let files = fs::read_dir(path)?.filter_map(|entry| entry.and_then(|entry| entry.metadata()).ok());
            files.map(|file| of_file(&file)).fold(Fingerprint::default(), combine)
        }
    })
}

fn of_file(metadata: &Metadata) -> Fingerprint {
    let modified = metadata.modified().ok().and_then(|time| time.duration_since(UNIX_EPOCH).ok()).unwrap_or_default();
    let details = [metadata.len(), modified.as_nanos() as u64, file_number(metadata)];
    Fingerprint {
        size: metadata.len(),
        modified: Moment::default().plus(modified.as_millis() as i64),
        details: xxh3_64(details.map(u64::to_le_bytes).as_flattened()),
    }
}

/// The same in any order, since a folder is listed in none.
fn combine(left: Fingerprint, right: Fingerprint) -> Fingerprint {
    Fingerprint {
        size: left.size.saturating_add(right.size),
        modified: left.modified.max(right.modified),
        details: left.details.wrapping_add(right.details),
    }
}

#[cfg(unix)]
fn file_number(metadata: &Metadata) -> u64 {
    std::os::unix::fs::MetadataExt::ino(metadata)
}

#[cfg(not(unix))]
fn file_number(_: &Metadata) -> u64 {
    0
}
