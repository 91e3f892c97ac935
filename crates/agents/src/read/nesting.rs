//! A limit for a struct that holds its own kind. The parser's own is so high that a large one can overflow the stack.

use std::cell::Cell;

use serde::de::{Deserialize, Deserializer, Error};

pub const DEEPEST: usize = 16;
pub const TOO_DEEP: &str = "too deep";

/// For `deserialize_with`, on the field that leads back to its struct.
pub fn limited<'de, D: Deserializer<'de>, T: Deserialize<'de>>(deserializer: D) -> Result<T, D::Error> {
    thread_local!(static DEPTH: Cell<usize> = const { Cell::new(0) });
    let depth = DEPTH.replace(DEPTH.get() + 1);
    let value = if depth < DEEPEST { T::deserialize(deserializer) } else { Err(D::Error::custom(TOO_DEEP)) };
    DEPTH.set(depth);
    value
}
