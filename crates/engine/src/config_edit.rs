//! Changes the user's config file.

use std::io::ErrorKind;
use std::path::Path;

use toml_edit::DocumentMut;

use crate::config::Config;
use crate::whole_file::write_whole;
use crate::{Engine, EngineError, config_text};

impl Engine {
    /// Keeps the rest of the file as the user wrote it, comments too.
    pub(crate) fn edit_config(&self, edit: impl FnOnce(&mut DocumentMut)) -> Result<&Path, EngineError> {
        let no_config = || EngineError::wrong_call("--home ignores your own config; name a file with --config");
        let path = self.config_path.as_deref().ok_or_else(no_config)?;
        let text = match config_text::read(path) {
            Err(error) if error.kind() == ErrorKind::NotFound => String::new(),
            text => text.map_err(|error| EngineError::at(path, error))?,
        };
        let mut document: DocumentMut = text.parse().map_err(|error| EngineError::at(path, error))?;
        edit(&mut document);
        let text = document.to_string();
        Config::parse(&text).map_err(|cause| EngineError::at(path, cause))?;
        write_whole(path, &text).map_err(|error| EngineError::at(path, error))?;
        Ok(path)
    }
}
