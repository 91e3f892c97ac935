//! Models that a store names as `provider/model`.

/// At the first slash, since a model's own name can hold more.
pub fn split(name: &str) -> (Option<&str>, &str) {
    name.split_once('/').map_or((None, name), |(provider, model)| (Some(provider), model))
}
