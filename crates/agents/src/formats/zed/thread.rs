use std::collections::BTreeMap;

use pawtrail_model::{Call, Counts, Doubt, Extras, Grain, Key, Moment, Origin, Scope, Tokens};
use serde::Deserialize;

use super::{FAMILY, THREAD_FIELDS, conversation};
use crate::read::json::{self, Count, Raw, Text, filled};
use crate::read::packed::unpack;
use crate::read::table::Row;
use crate::read::watched::Watched;
use crate::read::{Flaw, Sink};

pub const COLUMNS: &[&str] =
    &["id", "summary", "updated_at", "data_type", "data", "parent_id", "folder_paths", "folder_paths_order"];

#[derive(Deserialize)]
struct Thread<'a> {
    #[serde(borrow)]
    version: Option<Text<'a>>,
    model: Option<Model<'a>>,
    imported: Option<bool>,
    cumulative_token_usage: Option<Watched<Usage>>,
    request_token_usage: Option<Raw<'a>>,
    messages: Option<Raw<'a>>,
}

#[derive(Deserialize)]
struct Model<'a> {
    #[serde(borrow)]
    provider: Option<Text<'a>>,
    model: Option<Text<'a>>,
}

/// Zeros are left out, so a renamed count shows only as a key that is not known.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Usage {
    input_tokens: Count,
    output_tokens: Count,
    cache_read_input_tokens: Count,
    cache_creation_input_tokens: Count,
}

impl Usage {
    fn tokens(&self) -> Tokens {
        let (cache_read, cache_write) = (self.cache_read_input_tokens.0, self.cache_creation_input_tokens.0);
        Counts {
            input: self.input_tokens.0,
            cache_read,
            cache_write,
            output: self.output_tokens.0,
            ..Counts::default()
        }
        .into()
    }
}

pub fn read(row: &Row, sink: &mut Sink) -> Result<(), Flaw> {
    let (id, parent) = (row.needed("id")?, row.text("parent_id"));
    let at = row.moment("updated_at").ok_or(Flaw::Missing("updated_at"))?;
    let stored = row.bytes("data").ok_or(Flaw::Missing("data"))?;
    let unpacked =
        (row.needed("data_type")? == "zstd").then(|| unpack(zstd::Decoder::with_buffer(stored)?)).transpose()?;
    let text = json::text_of(unpacked.as_deref().unwrap_or(stored));
    let thread: Thread = json::parse(&text)?;

    let (paths, order) =
        (row.text("folder_paths").unwrap_or_default(), row.text("folder_paths_order").unwrap_or_default());
    let mut order = order.split(',').map(|place| place.trim().parse().unwrap_or(u32::MAX));
    let mut folders: Vec<_> = paths.lines().map(|path| (order.next().unwrap_or(u32::MAX), path)).collect();
    folders.sort();
    let folders: Vec<_> = folders.into_iter().map(|(_, path)| path).collect();
    let origin = Origin {
        session: parent.as_deref().unwrap_or(&id),
        subagent: parent.as_ref().map(|_| &*id),
        model: thread.model.as_ref().and_then(|model| filled(&model.model)),
        provider: thread.model.as_ref().and_then(|model| filled(&model.provider)),
        cwd: folders.first().copied(),
        ..Origin::default()
    };
    if sink.wants_conversation() {
        if parent.is_none() {
            sink.title(&id, &row.text("summary").unwrap_or_default(), false);
        }
        conversation::read(thread.messages.as_ref(), &origin, at, &folders, sink);
    }
    if thread.version.is_none() || thread.imported == Some(true) {
        return Ok(());
    }
    count(&thread, &id, at, origin, sink)
}

fn count(thread: &Thread, id: &str, at: Moment, origin: Origin<&str>, sink: &mut Sink) -> Result<(), Flaw> {
    let turns: BTreeMap<String, Watched<Usage>> = match thread.request_token_usage.as_ref().map(Raw::get) {
        Some(list) if list.starts_with('[') => {
            (0..).map(|place: u32| place.to_string()).zip(json::parse::<Vec<_>>(list)?).collect()
        }
        Some(map) => json::parse(map)?,
        None => BTreeMap::new(),
    };
    let cumulative = thread.cumulative_token_usage.as_ref();
    let present = [origin.model.is_some(), cumulative.is_some(), thread.request_token_usage.is_some()];
    let sighting = sink.saw(&THREAD_FIELDS, at, None, &present);
    turns.values().chain(cumulative).for_each(|usage| usage.report_to(sighting));

    let scope = Scope::of(FAMILY, id);
    if let Some(cumulative) = cumulative.map(|usage| usage.tokens()).filter(|tokens| !tokens.is_zero()) {
        let tokens = cumulative.max_each(turns.values().map(|usage| usage.tokens()).sum());
        sink.sole_total(Key::of(FAMILY, id), at, Some(scope), origin, tokens, Extras::default());
    } else {
        // Editing a prompt drops the later turns, and a sum of them that fell would be taken for a fresh start.
        let origin = Origin { grain: Grain::Sum, rank: 1, doubt: Some(Doubt::Partial), ..origin };
        for (turn, usage) in &turns {
            sink.call(&origin, Call::new(Key::of(FAMILY, (id, turn)), at, usage.tokens()).with_scope(scope));
        }
    }
    Ok(())
}
