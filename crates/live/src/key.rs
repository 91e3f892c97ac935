//! The names of sessions and windows, in files' names and in their keys.

use std::fmt;

use serde::{Serialize, Serializer};
use sha2::{Digest, Sha256};

const DEFAULT_SESSION: &str = "default";
/// NTFS takes a colon for the start of a stream's name, and WSL stores one as U+F03A.
const SEPARATORS: [&str; 3] = [":", "%3A", "\u{f03a}"];
const SEPARATOR: &str = if cfg!(windows) { "%3A" } else { ":" };
pub(crate) const TEMPORARY: &str = ".tmp-";

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct SessionKey {
    pub origin: String,
    pub session: String,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum WindowKey {
    Origin(String),
    Session(SessionKey),
    Combined,
}

/// What a file in `state.d` is. Its name alone decides.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Slice,
    Gate,
    Context,
}

impl SessionKey {
    /// The id comes from another program, so one that is unfit for a file's name is hashed.
    pub fn new(origin: &str, id: &str) -> Self {
        let is_plain = id.len() <= 128 && id.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"._-".contains(&byte));
        let is_misleading = id.contains(TEMPORARY) || id.ends_with(".gate") || id.ends_with(".context");
        let session = match id {
            "" => DEFAULT_SESSION.into(),
            _ if is_plain && !is_misleading => id.into(),
            _ => format!("h-{}", hex::encode(&Sha256::digest(id)[..16])),
        };
        Self { origin: origin.into(), session }
    }

    pub(crate) fn file_name(&self) -> String {
        format!("{}{SEPARATOR}{}.json", self.origin, self.session)
    }

    pub(crate) fn of_file(name: &str) -> Option<(Self, Kind)> {
        let stem = name.strip_suffix(".json").filter(|_| !name.contains(TEMPORARY) && !name.starts_with('.'))?;
        let sidecar = |(ending, kind)| Some((stem.strip_suffix(ending)?, kind));
        let (stem, kind) = [(".gate", Kind::Gate), (".context", Kind::Context)]
            .into_iter()
            .find_map(sidecar)
            .unwrap_or((stem, Kind::Slice));
        let splits = SEPARATORS.iter().filter_map(|separator| stem.split_once(separator));
        let (origin, session) = splits.min_by_key(|(origin, _)| origin.len()).unwrap_or((stem, ""));
        let is_named = !origin.is_empty() && (kind == Kind::Slice || !session.is_empty());
        let session = if session.is_empty() { DEFAULT_SESSION } else { session };
        is_named.then(|| (Self { origin: origin.into(), session: session.into() }, kind))
    }
}

impl WindowKey {
    pub fn origin(&self) -> Option<&str> {
        match self {
            Self::Origin(origin) | Self::Session(SessionKey { origin, .. }) => Some(origin),
            Self::Combined => None,
        }
    }
}

impl From<&str> for WindowKey {
    fn from(text: &str) -> Self {
        match text.split_once(':') {
            Some((origin, session)) => Self::Session(SessionKey { origin: origin.into(), session: session.into() }),
            None if text == "combined" => Self::Combined,
            None => Self::Origin(text.into()),
        }
    }
}

impl fmt::Display for SessionKey {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}:{}", self.origin, self.session)
    }
}

impl fmt::Display for WindowKey {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Origin(origin) => origin.fmt(formatter),
            Self::Session(key) => key.fmt(formatter),
            Self::Combined => "combined".fmt(formatter),
        }
    }
}

impl Serialize for WindowKey {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}
