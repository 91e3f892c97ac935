//! `watchdog schedule`: the daily run.

use anyhow::Result;
use itertools::Itertools;
use pawtrail_engine::whole_path;
use serde_json::json;

use super::Arguments;
use crate::commands::Context;
use crate::output::{DIM, Format};

pub fn run(context: &mut Context, arguments: &Arguments, offline: bool, remove: bool) -> Result<()> {
    let scheduler = context.engine.scheduler()?;
    let files = match remove {
        true => scheduler.remove()?,
        false => scheduler.install(&context.engine.daily_job(arguments.for_daily_run(context, offline)?)?)?,
    };
    let done = match remove {
        false => "The watchdog will run every day at noon",
        true if files.is_empty() => "No daily run was installed",
        true => "Removed the daily run",
    };
    if context.out.format == Format::Json {
        return Ok(context.out.json(&json!({ "done": done, "files": files }))?);
    }
    context.out.line(done)?;
    for file in files {
        context.out.aside(DIM, &context.engine.short_path(&file.to_string_lossy()))?;
    }
    Ok(())
}

impl Arguments {
    fn for_daily_run(&self, context: &Context, offline: bool) -> Result<Vec<String>> {
        let repo = self.repo.as_deref().map(whole_path).transpose()?;
        let agents = Some(context.engine.filter.agents.iter().join(",")).filter(|agents| !agents.is_empty());
        let options = [
            ("rates-url", &self.rates_url),
            ("genai-prices-url", &self.genai_prices_url),
            ("litellm-url", &self.litellm_url),
            ("repo", &repo),
            ("agent", &agents),
        ];
        let options = options.into_iter().filter_map(|(name, value)| Some(format!("--{name}={}", value.as_ref()?)));
        let flags = [
            ("watchdog", true),
            ("--archive", true),
            ("--offline", offline),
            ("--file", self.file),
            ("--fix", self.fix),
        ];
        Ok(flags.into_iter().filter(|(_, is_on)| *is_on).map(|(flag, _)| flag.into()).chain(options).collect())
    }
}
