//! The row that scripts written for ccusage read.

use pawtrail_engine::model::{AgentId, Usd};
use pawtrail_engine::report::{Figures, Row};
use serde::Serialize;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct JsonRow<'a> {
    #[serde(flatten)]
    figures: Figures<'a>,
    models_used: Vec<&'a str>,
    model_breakdowns: Vec<ModelBreakdown<'a>>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct ModelBreakdown<'a> {
    model_name: &'a str,
    input_tokens: u64,
    output_tokens: u64,
    cache_creation_tokens: u64,
    cache_read_tokens: u64,
    cost: Usd,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    missing_pricing: bool,
}

#[derive(Serialize)]
pub struct AgentRow<'a> {
    agent: &'a AgentId,
    #[serde(flatten)]
    row: JsonRow<'a>,
}

impl<'a> JsonRow<'a> {
    pub fn new(row: &Row<'a>) -> Self {
        let breakdown = |(model_name, Row { sums, .. }): (_, Row)| ModelBreakdown {
            model_name,
            input_tokens: sums.tokens.input,
            output_tokens: sums.tokens.output,
            cache_creation_tokens: sums.tokens.cache_write,
            cache_read_tokens: sums.tokens.cache_read,
            cost: sums.cost,
            missing_pricing: sums.why_unpriced.is_some(),
        };
        Self {
            figures: row.figures(),
            models_used: row.distinct(|part| part.model_name()),
            model_breakdowns: row.split_by(|part| part.model_name()).into_iter().map(breakdown).collect(),
        }
    }
}

pub fn by_agent<'a>(row: &Row<'a>) -> Vec<AgentRow<'a>> {
    row.split_by(|part| part.agent)
        .into_iter()
        .map(|(agent, row)| AgentRow { agent, row: JsonRow::new(&row) })
        .collect()
}
