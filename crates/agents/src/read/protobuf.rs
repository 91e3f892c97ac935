//! What readers' `prost` structs share. They declare only the fields that are used.

use pawtrail_model::Moment;
use prost::Message;

use super::Flaw;

pub fn decode<T: Message + Default>(column: &'static str, bytes: &[u8]) -> Result<T, Flaw> {
    T::decode(bytes).map_err(|_| Flaw::Missing(column))
}

#[derive(Clone, Copy, Message)]
pub struct Timestamp {
    #[prost(int64, tag = "1")]
    seconds: i64,
    #[prost(int32, tag = "2")]
    nanos: i32,
}

impl Timestamp {
    pub fn moment(self) -> Option<Moment> {
        Some(Moment::from_seconds(self.seconds).filter(|_| self.seconds > 0)?.plus(i64::from(self.nanos) / 1_000_000))
    }
}

/// A message of which only the string in its first field is wanted.
#[derive(Message)]
pub struct FirstText {
    #[prost(string, tag = "1")]
    pub text: String,
}
