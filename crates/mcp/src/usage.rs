use itertools::Itertools;
use pawtrail_engine::report::{Dimension, Row};
use pawtrail_engine::{Detail, Engine, EngineError, text};
use rmcp::schemars::{self, JsonSchema};
use serde::Deserialize;
use serde_json::{Map, Value, json};

use crate::answer::{self, Page};
use crate::scope::{Scope, list_of};

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Question {
    /// Comma-separated: hour, day, week, month, agent, provider, model, project, branch, session, subagent, machine,
    /// user. Times come latest first, all else dearest first. Leave out for the total alone
    by: String,
    #[serde(flatten)]
    scope: Scope,
    /// Whole ids, comma-separated
    model: String,
    /// An earlier answer's nextOffset
    offset: usize,
}

impl Question {
    pub fn answer(self, server: &Engine) -> Result<Value, EngineError> {
        let (engine, by) = (self.scope.narrow(server, &self.model)?, list_of::<Dimension>(&self.by)?);
        let by = by.into_iter().unique().collect_vec();
        let snapshot = engine.snapshot(Detail::By(&by))?;
        let mut report = snapshot.usage.report(&by, &engine.filter, &engine.calendar);
        match by.first() {
            None => report.rows.clear(),
            Some(first) if first.unit().is_some() => report.rows.reverse(),
            Some(_) => report.rows.sort_by_key(Row::dearest_first),
        }
        let session = by.iter().position(|dimension| *dimension == Dimension::Session);
        let titles = session.and_then(|_| server.titles_within_filter());
        let page = Page::of(&report.rows, self.offset, |row| {
            let key = |(place, dimension): (usize, &Dimension)| (dimension.to_string(), json!(row.key(place)));
            let mut described: Map<_, _> = by.iter().enumerate().map(key).collect();
            if let Some((titles, id)) = titles.as_ref().zip(session.and_then(|place| row.key(place))) {
                let agents = row.distinct(|part| part.agent).into_iter();
                described.insert(
                    "title".into(),
                    json!(answer::title(agents.filter_map(|agent| titles.get(agent.as_str(), id)).next())),
                );
            }
            described.extend(answer::spent(&row.sums));
            Ok(described.into())
        })?;
        Ok(json!({
            "rows": page.items,
            "nextOffset": page.next,
            "totals": totals(&report.totals, !snapshot.not_recorded(&engine.filter).is_empty()),
            "notes": answer::notes(snapshot.notes(&report.totals, &engine.filter)),
            "warnings": answer::notes(snapshot.warnings(&engine.filter)),
        }))
    }
}

/// A report's figures, with null for each that is unknown.
fn totals(row: &Row, has_uncounted_agents: bool) -> Map<String, Value> {
    let Value::Object(mut totals) = json!(row.figures()) else { unreachable!("figures are an object") };
    totals.extend(answer::spent(&row.sums));
    let is_uncounted = text::lacks_counts(&row.sums) || (row.sums.span.is_none() && has_uncounted_agents);
    for (key, figure) in totals.iter_mut().filter(|(_, figure)| figure.as_f64() == Some(0.0)) {
        if is_uncounted || (key == "calls" && text::lacks_calls(&row.sums)) {
            *figure = Value::Null;
        }
    }
    totals
}
