//! One app for each pet folder. A second start knocks, and leaves.

use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};

use anyhow::Context;
use pawtrail_engine::model::Key;

pub struct Instance {
    _lock: File,
    knock: PathBuf,
}

impl Instance {
    /// `None` if another app has the folder.
    pub fn claim(data_dir: &Path, pet_folder: &Path) -> anyhow::Result<Option<Self>> {
        let name = Key::of("desktop", pet_folder.to_string_lossy()).short();
        let path = data_dir.join(format!("desktop-{name:016x}.lock"));
        let knock = path.with_extension("knock");
        let claim = || {
            pawtrail_engine::create_private_folder(data_dir)?;
            let lock = File::create(&path)?;
            match lock.try_lock() {
                Ok(()) => Ok(Some(Self { _lock: lock, knock })),
                Err(TryLockError::WouldBlock) => fs::write(knock, "").map(|()| None),
                Err(TryLockError::Error(error)) => Err(error),
            }
        };
        claim().with_context(|| path.display().to_string())
    }

    pub fn take_knock(&self) -> bool {
        fs::remove_file(&self.knock).is_ok()
    }
}
