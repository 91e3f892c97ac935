//! Reads a usage object, and notices counts in it that its struct has no field for.

use pawtrail_model::{Name, Sighting};
use serde::de::value::BorrowedStrDeserializer;
use serde::de::{Deserialize, DeserializeSeed, Deserializer, MapAccess, Visitor};
use sonic_rs::{JsonContainerTrait, JsonValueTrait, Value};

use super::json::{Raw, Text, loosely};

/// A struct, with the keys beside its fields that hold a number other than zero.
///
/// A key that is known and of no use gets a field of type `Option<IgnoredAny>`.
#[derive(Debug, Default)]
pub struct Watched<T> {
    value: T,
    unknown_counts: Vec<Name>,
}

impl<T> Watched<T> {
    pub fn report_to(&self, sighting: &mut Sighting) {
        self.unknown_counts.iter().for_each(|key| sighting.note_unknown_count(key));
    }
}

impl<T> std::ops::Deref for Watched<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.value
    }
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for Watched<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let mut unknown_counts = Vec::new();
        let value = T::deserialize(Watch { inner: deserializer, fields: &[], unknown_counts: &mut unknown_counts })?;
        Ok(Self { value, unknown_counts })
    }
}

/// Wraps in turn the deserializer, the struct's visitor and the map, to learn the fields and then sift the keys.
struct Watch<'a, Inner> {
    inner: Inner,
    fields: &'static [&'static str],
    unknown_counts: &'a mut Vec<Name>,
}

impl<'de, D: Deserializer<'de>> Deserializer<'de> for Watch<'_, D> {
    type Error = D::Error;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, D::Error> {
        self.inner.deserialize_any(visitor)
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _name: &'static str,
        fields: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, D::Error> {
        self.inner.deserialize_map(Watch { inner: visitor, fields, unknown_counts: self.unknown_counts })
    }

    serde::forward_to_deserialize_any! {
        bool i8 i16 i32 i64 u8 u16 u32 u64 f32 f64 char str string bytes byte_buf option unit unit_struct
        newtype_struct seq tuple tuple_struct map enum identifier ignored_any
    }
}

impl<'de, V: Visitor<'de>> Visitor<'de> for Watch<'_, V> {
    type Value = V::Value;

    fn expecting(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        self.inner.expecting(formatter)
    }

    fn visit_map<M: MapAccess<'de>>(self, map: M) -> Result<V::Value, M::Error> {
        self.inner.visit_map(Watch { inner: map, fields: self.fields, unknown_counts: self.unknown_counts })
    }
}

impl<'de, M: MapAccess<'de>> MapAccess<'de> for Watch<'_, M> {
    type Error = M::Error;

    fn next_key_seed<K: DeserializeSeed<'de>>(&mut self, seed: K) -> Result<Option<K::Value>, M::Error> {
        while let Some(Text(key)) = self.inner.next_key()? {
            if let Some(field) = self.fields.iter().find(|field| **field == key) {
                return seed.deserialize(BorrowedStrDeserializer::new(field)).map(Some);
            }
            let value: Raw = self.inner.next_value()?;
            if value.get() != "null" && loosely::<Value>(&value).is_some_and(|value| holds_a_count(&value)) {
                self.unknown_counts.push(key.as_ref().into());
            }
        }
        Ok(None)
    }

    fn next_value_seed<V: DeserializeSeed<'de>>(&mut self, seed: V) -> Result<V::Value, M::Error> {
        self.inner.next_value_seed(seed)
    }
}

fn holds_a_count(value: &Value) -> bool {
    value.as_f64().is_some_and(|number| number != 0.0)
        || value.as_object().is_some_and(|fields| fields.iter().any(|(_, field)| holds_a_count(field)))
        || value.as_array().is_some_and(|items| items.iter().any(holds_a_count))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[derive(serde::Deserialize)]
    struct Usage {
        input: u64,
    }

    #[test]
    fn only_unknown_keys_with_a_count_are_noticed() {
        let text = r#"{"audio":7,"input":3,"label":"x","none":0,"details":{"video":2},"gone":null}"#;
        let usage: Watched<Usage> = sonic_rs::from_str(text).unwrap();
        assert_eq!(usage.input, 3);
        assert_eq!(usage.unknown_counts, ["audio", "details"]);
    }
}
