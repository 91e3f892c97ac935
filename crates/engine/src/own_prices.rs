//! The prices in force, and changes to them: the user's own, in the config, and a newer catalogue, in the data folder.

use std::path::Path;

use pawtrail_prices::{
    Alias, Bucket, Catalogue, OwnPrice, OwnPrices, PriceList, Provenance, Resolution, citable, fetch, genai,
};
use toml_edit::{InlineTable, Item, Table, value};

use crate::whole_file::write_whole;
use crate::{Engine, EngineError, config_text};

impl Engine {
    pub fn price_list(&self) -> PriceList {
        let own = OwnPrices { prices: self.config.prices.clone(), aliases: self.config.aliases.clone() };
        PriceList::new(own, Catalogue::stored_in(&self.data_dir))
    }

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

    /// `source` is a URL or a file. The last good catalogue stays if this one is no good.
    pub fn update_prices(&self, source: Option<&str>) -> Result<Catalogue, EngineError> {
        let source = source.unwrap_or(genai::URL);
        let (json, name) = match source.contains("://") {
            true => (fetch(source).map_err(|error| EngineError::Failure(error.to_string()))?, citable(source)),
            false => (
                config_text::read(source.as_ref()).map_err(|error| EngineError::at(source.as_ref(), error))?,
                source.into(),
            ),
        };
        let draft = genai::read(&json).map_err(|error| EngineError::at(name.as_ref(), error))?;
        let catalogue = draft.finish(&Provenance { name, fetched: self.now.timestamp() });
        let stored = write_whole(&Catalogue::path_in(&self.data_dir), catalogue.text());
        stored.map_err(|error| EngineError::at(&self.data_dir, error))?;
        Ok(catalogue)
    }
}
