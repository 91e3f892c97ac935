//! Reads and sets an object's fields.

use pawtrail_model::Moment;
use serde_json::{Map, Value};

pub(crate) type Object = Map<String, Value>;

/// A value of the wrong type reads as absent, and spoils no other.
pub(crate) trait Fields {
    fn text(&self, key: &str) -> Option<&str>;
    fn number(&self, key: &str) -> Option<f64>;
    fn object(&self, key: &str) -> Option<&Object>;
    /// The object under `key`, made if there is none.
    fn section(&mut self, key: &str) -> &mut Object;
    /// `None` removes the key.
    fn put(&mut self, key: &str, value: Option<impl Into<Value>>);

    fn moment(&self, key: &str) -> Option<Moment> {
        Moment::parse(self.text(key)?)
    }

    /// Not empty.
    fn name(&self, key: &str) -> Option<String> {
        self.text(key).filter(|text| !text.trim().is_empty()).map(Into::into)
    }
}

impl Fields for Object {
    fn text(&self, key: &str) -> Option<&str> {
        self.get(key)?.as_str()
    }

    fn number(&self, key: &str) -> Option<f64> {
        self.get(key)?.as_f64()
    }

    fn object(&self, key: &str) -> Option<&Object> {
        self.get(key)?.as_object()
    }

    fn section(&mut self, key: &str) -> &mut Object {
        let value = self.entry(key).or_insert(Value::Null);
        if !value.is_object() {
            *value = Object::new().into();
        }
        value.as_object_mut().expect("it was just made an object")
    }

    fn put(&mut self, key: &str, value: Option<impl Into<Value>>) {
        match value {
            Some(value) => self.insert(key.into(), value.into()),
            None => self.shift_remove(key),
        };
    }
}

pub(crate) fn stamp(moment: Option<Moment>) -> Option<String> {
    moment.map(|moment| moment.to_string())
}
