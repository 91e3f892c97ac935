//! Remembers what folders held, since asking whether one has changed takes a third of the time of listing it.
//!
//! This is only a cache: without it, or with a damaged one, every folder is listed.

use std::fs::Metadata;
use std::io;
use std::path::Path;

use foldhash::HashMap;
use pawtrail_model::Name;
use serde::{Deserialize, Serialize};

use crate::cache;

const FILE_NAME: &str = "folders.cache";
/// With fewer, there is nothing to gain.
const FEWEST_FOLDERS: usize = 200;

/// What a walk does with a name in a folder.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Action {
    /// Look for the same in this subfolder.
    Repeat,
    /// Look for the rest of the pattern in this subfolder.
    Advance,
    Take,
}

pub(crate) type Listing = Vec<(Action, Name)>;

/// By a hash of the folder's path and times, and of what was looked for in it.
#[derive(Default)]
pub struct Listings {
    pub(crate) known: HashMap<u64, Listing>,
}

/// What a walk made of the listings that it was given.
#[derive(Default)]
pub struct Relisted {
    pub(crate) confirmed: Vec<u64>,
    pub(crate) new: Vec<(u64, Listing)>,
}

impl Listings {
    pub fn stored_in(folder: &Path) -> Self {
        Self { known: cache::load(&folder.join(FILE_NAME)).unwrap_or_default() }
    }

    /// Writes only once enough has changed to be worth it.
    pub fn update_in(&self, folder: &Path, relisted: &Relisted) -> io::Result<()> {
        let Relisted { confirmed, new } = relisted;
        if confirmed.len() + new.len() < FEWEST_FOLDERS || new.len() * 50 < confirmed.len() {
            return Ok(());
        }
        let kept = confirmed.iter().filter_map(|key| self.known.get_key_value(key));
        let all: Vec<_> = kept.chain(new.iter().map(|(key, listing)| (key, listing))).collect();
        cache::store(&folder.join(FILE_NAME), &all)
    }
}

/// Changes whenever a name in the folder does. `None` where that cannot be relied on.
#[cfg(unix)]
pub(crate) fn stamp(folder: &Metadata, now_seconds: i64) -> Option<[i64; 5]> {
    use std::os::unix::fs::MetadataExt;
    /// A second change within one tick of the disk's clock would leave the same times.
    const SETTLING_SECONDS: i64 = 5;
    // Mounts of object stores make folders' times up, and give them no fraction of a second.
    let is_reliable = folder.ctime_nsec() != 0 && folder.ctime() + SETTLING_SECONDS < now_seconds;
    is_reliable.then(|| [folder.ino() as i64, folder.ctime(), folder.ctime_nsec(), folder.mtime(), folder.mtime_nsec()])
}

#[cfg(not(unix))]
pub(crate) fn stamp(_: &Metadata, _: i64) -> Option<[i64; 5]> {
    None
}
