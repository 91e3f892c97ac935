//! The commands that change prices: the user's own, in the config, and a newer catalogue, in the data folder.

use std::io::{self, ErrorKind, Write};
use std::path::Path;

use pawtrail_ledger::create_private_folder;
use pawtrail_prices::{Alias, Bucket, Catalogue, OwnPrice, Provenance, Resolution, fetch, genai};
use toml_edit::{DocumentMut, InlineTable, Item, Table, value};

use crate::config::Config;
use crate::{Engine, EngineError, config_text};

impl Engine {
    /// Returns the file that it wrote.
    pub fn set_price(&self, model: &str, price: &OwnPrice) -> Result<&Path, EngineError> {
        let rates = price.rates();
        let entry = |bucket: Bucket| Some((bucket.to_string(), rates.get(bucket)?.for_prompt(0).to_f64()));
        self.replace_in_config(
            model,
            Some(("prices", Item::Table(Bucket::ALL.into_iter().filter_map(entry).collect()))),
        )
    }

    /// Returns the file that it wrote, and the entry that the model is now billed by.
    pub fn set_alias(&self, model: &str, alias: &Alias) -> Result<(&Path, Resolution), EngineError> {
        let (provider, target) = alias.target();
        let prices = self.price_list();
        let refusal = |cause: &dyn std::fmt::Display| {
            EngineError::WrongCall(format!("`{target}` cannot lend its price: {cause}"))
        };
        if prices.own().aliases.keys().any(|id| id.eq_ignore_ascii_case(target)) {
            return Err(refusal(&"it is an alias itself"));
        }
        let resolution = prices.resolve(provider, target).map_err(|reason| refusal(&reason))?;
        let item = provider.map_or(value(target), |provider| {
            value(InlineTable::from_iter([("model", target), ("provider", provider)]))
        });
        Ok((self.replace_in_config(model, Some(("aliases", item)))?, resolution))
    }

    pub fn unset_price(&self, model: &str) -> Result<&Path, EngineError> {
        if !self.config.prices.keys().chain(self.config.aliases.keys()).any(|id| id.eq_ignore_ascii_case(model)) {
            return Err(EngineError::WrongCall(format!("you have set no price or alias for `{model}`")));
        }
        self.replace_in_config(model, None)
    }

    fn replace_in_config(&self, model: &str, entry: Option<(&str, Item)>) -> Result<&Path, EngineError> {
        self.edit_config(|document| {
            for section in ["prices", "aliases"] {
                if let Some(table) = document.get_mut(section).and_then(Item::as_table_like_mut) {
                    let ids: Vec<_> =
                        table.iter().map(|(id, _)| id.to_owned()).filter(|id| id.eq_ignore_ascii_case(model)).collect();
                    ids.iter().for_each(|id| drop(table.remove(id)));
                }
            }
            if let Some((section, item)) = entry {
                let mut empty = Table::new();
                empty.set_implicit(true);
                document
                    .entry(section)
                    .or_insert(Item::Table(empty))
                    .as_table_like_mut()
                    .map(|table| table.insert(model, item));
            }
        })
    }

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

    /// `source` is a URL or a file. The last good catalogue stays if this one is no good.
    pub fn update_prices(&self, source: Option<&str>) -> Result<Catalogue, EngineError> {
        let source = source.unwrap_or(genai::URL);
        let json = match source.contains("://") {
            true => fetch(source).map_err(|error| EngineError::Failure(error.to_string()))?,
            false => config_text::read(source.as_ref()).map_err(|error| EngineError::at(source.as_ref(), error))?,
        };
        let draft = genai::read(&json).map_err(|error| EngineError::at(source.as_ref(), error))?;
        let catalogue = draft.finish(&Provenance { name: source.into(), fetched: self.now.timestamp() });
        let stored = create_private_folder(&self.data_dir).and_then(|()| catalogue.store_in(&self.data_dir));
        stored.map_err(|error| EngineError::at(&self.data_dir, error))?;
        Ok(catalogue)
    }
}

/// Writes through a link, as a dotfile manager leaves one, and whole or not at all.
pub(crate) fn write_whole(path: &Path, text: &str) -> io::Result<()> {
    let path = path.canonicalize().or_else(|_| std::path::absolute(path))?;
    let folder = path.parent().unwrap_or(&path);
    create_private_folder(folder)?;
    let mut file = tempfile::NamedTempFile::new_in(folder)?;
    file.write_all(text.as_bytes())?;
    file.as_file().sync_all()?;
    file.persist(&path)?;
    Ok(())
}
