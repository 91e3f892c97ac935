//! `prices`: the catalogue, and the user's own rates.

use anyhow::Result;
use clap::Subcommand;
use clap::builder::NonEmptyStringValueParser;
use pawtrail_engine::model::{Grain, Modifiers, Usd};
use pawtrail_engine::prices::{Alias, Bucket, OwnPrice};
use serde_json::{Map, Value, json};

use super::Context;
use crate::output::{Cell, Column, DIM, Format, Table, text};

#[derive(Subcommand)]
pub enum Action {
    /// Today's standard rates, in dollars for a million tokens
    List {
        /// Only ids that hold this
        text: Option<String>,
        /// Only this provider's
        #[arg(long)]
        provider: Option<String>,
    },
    /// Fetch the latest catalogue; no report uses the network
    Update {
        /// A URL or a file in the genai-prices v2 layout [default: that project's own]
        #[arg(long, value_name = "SOURCE")]
        from: Option<String>,
    },
    /// Set your own rates for a model id, in dollars for a million tokens
    Set {
        /// Its id, as the agent logs it
        #[arg(id = "id", value_name = "MODEL", value_parser = NonEmptyStringValueParser::new())]
        model: String,
        /// For uncached input
        #[arg(long, value_name = "USD")]
        input: Usd,
        /// For output, reasoning too
        #[arg(long, value_name = "USD")]
        output: Usd,
        /// For reads from the cache
        #[arg(long, value_name = "USD")]
        cache_read: Option<Usd>,
        /// For five-minute writes to the cache
        #[arg(long, value_name = "USD")]
        cache_write: Option<Usd>,
        /// For one-hour writes to the cache
        #[arg(long = "cache-write-1h", value_name = "USD")]
        cache_write_1h: Option<Usd>,
        /// For a thousand searches
        #[arg(long, value_name = "USD")]
        web_search: Option<Usd>,
    },
    /// Bill a model id at the rates of another
    Alias {
        /// The id to give a price
        #[arg(id = "id", value_name = "MODEL", value_parser = NonEmptyStringValueParser::new())]
        model: String,
        target: String,
        /// Whose rates for the target [default: its maker's]
        #[arg(long)]
        provider: Option<String>,
    },
    /// Remove your own rates or alias for a model id
    Unset {
        /// The id that has your rates or alias
        #[arg(id = "id", value_name = "MODEL", value_parser = NonEmptyStringValueParser::new())]
        model: String,
    },
}

impl Action {
    pub fn writes_config(&self) -> bool {
        matches!(self, Self::Set { .. } | Self::Alias { .. })
    }
}

pub fn run(context: &mut Context, action: Action) -> Result<()> {
    let engine = &context.engine;
    let done = match action {
        Action::List { text, provider } => return list(context, text.as_deref(), provider.as_deref()),
        Action::Update { from } => {
            let catalogue = engine.update_prices(from.as_deref())?;
            format!(
                "Stored rates for {} from {}",
                text::counted(catalogue.entries().count() as u64, "model"),
                catalogue.provenance().name
            )
        }
        Action::Set { model, input, output, cache_read, cache_write, cache_write_1h, web_search } => {
            let price = OwnPrice { input, output, cache_read, cache_write, cache_write_1h, web_search };
            format!("Set the rates of {model} in {}", engine.set_price(&model, &price)?.display())
        }
        Action::Alias { model, target, provider } => {
            let alias =
                provider.map_or(Alias::Model(target.clone()), |provider| Alias::AtProvider { model: target, provider });
            let (path, resolution) = engine.set_alias(&model, &alias)?;
            format!("{model} is now billed as {resolution}, in {}", path.display())
        }
        Action::Unset { model } => format!("Removed {model} from {}", engine.unset_price(&model)?.display()),
    };
    match context.out.format {
        Format::Json => Ok(context.out.json(&json!({ "done": done }))?),
        _ => Ok(context.out.line(text::printable(&done))?),
    }
}

fn list(context: &mut Context, part_of_id: Option<&str>, provider: Option<&str>) -> Result<()> {
    let prices = context.engine.price_list();
    let own = prices.own().prices.keys().chain(prices.own().aliases.keys()).map(|id| (None, id.clone()));
    let mut models: Vec<_> =
        own.chain(prices.models().into_iter().map(|(provider, id)| (Some(provider), id))).collect();
    models.retain(|(whose, id)| {
        part_of_id.is_none_or(|part| id.to_lowercase().contains(&part.to_lowercase()))
            && provider.is_none_or(|wanted| whose.as_deref().is_some_and(|whose| whose.eq_ignore_ascii_case(wanted)))
    });

    let titles = [("Input", 0), ("Cache read", 1), ("Cache write", 2), ("1h write", 3), ("Output", 0)];
    let rate_columns = titles
        .into_iter()
        .zip(Bucket::ALL)
        .map(|((title, rank), bucket)| Column::number(title, bucket.into()).dispensable(rank));
    let labels = [Column::name("Provider", "provider"), Column::name("Model", "model")];
    let mut table =
        Table::new(labels.into_iter().chain(rate_columns).chain([Column::name("Source", "source").dispensable(9)]));
    let mut rows = Vec::new();
    for (provider, id) in &models {
        let tariff = prices.tariff(provider.as_deref(), Some(id), &Modifiers::default());
        let rates = tariff.rates(context.engine.now, 0, Grain::Request).ok();
        let (rate, source) = (|bucket| rates.as_ref()?.get(bucket), rates.as_ref().map(|rates| rates.source));
        let cells =
            Bucket::ALL.into_iter().take(titles.len()).map(|bucket| rate(bucket).map_or(Cell::Unknown, Cell::Exactly));
        table.row(
            [Cell::text(provider.as_deref().unwrap_or("yours")), Cell::text(id)]
                .into_iter()
                .chain(cells)
                .chain([Cell::or_unknown(source)]),
        );
        let rates: Map<_, Value> = Bucket::ALL
            .into_iter()
            .map(|bucket| (bucket.to_string(), rate(bucket).map(|rate| rate.to_string()).into()))
            .collect();
        rows.push(json!({ "provider": provider, "model": id, "rates": rates, "source": source }));
    }
    let provenance = prices.catalogue().provenance();
    if context.out.format == Format::Json {
        return Ok(context.out.json(&json!({ "catalogue": provenance, "models": rows }))?);
    }
    if models.is_empty() && context.out.format == Format::Table {
        return Ok(context.out.line("No model matches.")?);
    }
    context.out.table(table)?;
    let (name, date) = (provenance.name, provenance.fetched.strftime("%Y-%m-%d"));
    let note = format!("Dollars for a million tokens, before any long-context tier. From {name}, as of {date}.");
    Ok(context.out.note(DIM, &note)?)
}
