use std::fmt::Display;
use std::path::Path;

#[derive(Debug, thiserror::Error)]
pub enum EngineError {
    /// What was asked for makes no sense.
    #[error("{0}")]
    WrongCall(String),
    #[error("{0}")]
    Failure(String),
    /// The ledger or the archive may be damaged, and the next attempt recovers it first.
    #[error("{0}")]
    Damaged(String),
}

impl EngineError {
    pub fn wrong_call(cause: impl Display) -> Self {
        Self::WrongCall(cause.to_string())
    }

    pub(crate) fn at(path: &Path, cause: impl Display) -> Self {
        Self::Failure(format!("{}: {cause}", path.display()))
    }
}
