//! What tokscale has fetched of the account: its spend in the current billing period, and no tokens.

use pawtrail_model::{Doubt, Extras, Key, Origin, Reported, Scope, Tokens};
use serde::Deserialize;

use super::FAMILY;
use crate::read::json::{self, Raw};
use crate::read::{Flaw, Progress, ReadError, Reader, Sink, Source, any_time};

const SESSION: &str = "account";

pub struct Account;

/// The spend holds that of the conversations, so it counts only where there are none.
pub fn scope() -> Scope {
    Scope::of(FAMILY, ())
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Cache<'a> {
    #[serde(borrow)]
    synced_at: Option<Raw<'a>>,
    usage: Option<Spend>,
    #[serde(default)]
    workspaces: Vec<Spend>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Spend {
    spend_cents: Option<f64>,
}

impl Reader for Account {
    fn read(&self, source: &Source, _: Option<&[u8]>, sink: &mut Sink) -> Result<Progress, ReadError> {
        let text = json::read_document(source.path)?;
        let cache: Cache = json::parse(&text)?;
        let at = any_time::from_json(&cache.synced_at).ok_or(Flaw::Missing("syncedAt"))?;
        let of_workspaces = || cache.workspaces.iter().filter_map(|own| own.spend_cents).sum();
        let cents: f64 = cache.usage.as_ref().and_then(|all| all.spend_cents).unwrap_or_else(of_workspaces);
        let reported = Reported::new(json::dollars(Some(cents / 100.0)), Tokens::default());
        let origin = Origin { session: SESSION, rank: 1, doubt: Some(Doubt::Partial), ..Origin::default() };
        let extras = Extras { reported, ..Extras::default() };
        sink.sole_total(Key::of(FAMILY, ()), at, Some(scope()), origin, Tokens::default(), extras);
        Ok(Progress::WHOLE)
    }
}
