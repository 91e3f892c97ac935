//! `show`: one conversation. It is laid out once, as pieces, which each format but the dashboard's HTML only writes.

mod markdown;
mod terminal;

use anyhow::{Result, bail};
use clap::Args;
use pawtrail_engine::history::masked;
use pawtrail_engine::model::Usd;
use pawtrail_engine::report::Sums;
use pawtrail_engine::{Archive, EngineError, MessageReader, Said, Step, Transcript};
use serde::Serialize;

use super::Context;
use crate::output::{Format, text};

#[derive(Args)]
pub struct Arguments {
    /// The start of its id is enough
    #[arg(value_name = "SESSION")]
    id: String,
    /// Unfold thinking, tool output and long diffs
    #[arg(long)]
    full: bool,
    /// With --format, leave keys, tokens and passwords in the text
    #[arg(long)]
    show_secrets: bool,
    /// Print it all at once, even on a terminal
    #[arg(long)]
    no_pager: bool,
}

#[derive(Serialize)]
struct Page<'a> {
    agent: &'a str,
    session: &'a str,
    project: Option<&'a str>,
    title: Option<String>,
    #[serde(flatten)]
    spent: Spent,
    turns: Vec<Turn<'a>>,
    #[serde(skip)]
    about: String,
}

#[derive(Serialize)]
struct Turn<'a> {
    at: String,
    #[serde(flatten)]
    spent: Spent,
    messages: Vec<Piece<'a>>,
    #[serde(skip)]
    heading: String,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Spent {
    /// `None` if no counts are stored for it.
    total_tokens: Option<u64>,
    /// `None` if nothing in it has a price.
    total_cost: Option<Usd>,
    unpriced_tokens: u64,
    #[serde(skip)]
    summary: String,
}

#[derive(Serialize)]
#[serde(untagged)]
enum Piece<'a> {
    Said(Said),
    Subagent {
        subagent: &'a str,
        #[serde(flatten)]
        spent: Spent,
        messages: Vec<Piece<'a>>,
    },
}

pub fn run(context: &mut Context, arguments: Arguments) -> Result<()> {
    let format = context.out.format;
    if matches!(format, Format::Csv | Format::Jsonl) {
        return Err(EngineError::wrong_call("for that format, use `pawtrail export --session ID`").into());
    }
    let (archive, usage) = (context.archive()?, &context.refresh_quietly().usage);
    let (id, mut filter) = (context.engine.archived_session(archive, &arguments.id)?, context.engine.filter.clone());
    filter.only_session(&id);
    let Some(transcript) = context.engine.transcript(archive, usage, &filter)? else {
        bail!(
            "{id} has no messages of its own{}",
            if filter.time == pawtrail_engine::model::Moment::ALWAYS { "" } else { " on those days" }
        );
    };
    let masks = format != Format::Table && !arguments.show_secrets;
    if format == Format::Html {
        let page = pawtrail_web::standalone(&context.engine, archive, &transcript, masks, context.out.shows_cost)?;
        return Ok(context.out.line(page)?);
    }
    let page = Layout { context, archive, reader: archive.reader(masks), masks }.page(&transcript)?;
    match format {
        Format::Json => context.out.json(&page)?,
        Format::Markdown => context.out.line(markdown::page(&page))?,
        _ if arguments.no_pager => context.out.line(terminal::page(&page, context.out.width, arguments.full))?,
        _ => context.out.paged(&terminal::page(&page, context.out.width, arguments.full))?,
    }
    Ok(())
}

struct Layout<'a> {
    context: &'a Context,
    archive: &'a Archive,
    reader: MessageReader<'a>,
    masks: bool,
}

impl Layout<'_> {
    fn page<'t>(mut self, Transcript { thread, title, turns, sums }: &'t Transcript) -> Result<Page<'t>, EngineError> {
        let mut laid_out = Vec::new();
        for (number, turn) in (1..).zip(turns) {
            let (time, spent) =
                (self.context.engine.calendar.format(turn.at, "%Y-%m-%d %H:%M"), self.spent(&turn.sums));
            let heading = format!("Turn {number} · {time} · {}", spent.summary);
            laid_out.push(Turn { at: turn.at.to_string(), spent, messages: self.pieces(&turn.steps)?, heading });
        }
        let spent = self.spent(sums);
        Ok(Page {
            agent: thread.agent.as_str(),
            session: &thread.session,
            project: thread.project.as_deref(),
            title: title.as_deref().map(|title| if self.masks { masked(title).into() } else { title.into() }),
            about: format!(
                "{} · {} · {}",
                self.archive.place(thread),
                text::counted(turns.len() as u64, "turn"),
                spent.summary
            ),
            spent,
            turns: laid_out,
        })
    }

    fn spent(&self, sums: &Sums) -> Spent {
        Spent {
            total_tokens: Some(sums.tokens.total()).filter(|total| *total > 0),
            total_cost: sums.span.and(sums.list_value()),
            unpriced_tokens: sums.unpriced_tokens,
            summary: text::spent(sums, self.context.out.shows_cost),
        }
    }

    fn pieces<'t>(&mut self, steps: &'t [Step]) -> Result<Vec<Piece<'t>>, EngineError> {
        let piece = |step: &'t Step| match step {
            Step::Message(entry, result) => self.reader.said(entry, result.as_ref()).map(Piece::Said),
            Step::Subagent { id, steps, sums } => {
                Ok(Piece::Subagent { subagent: id, spent: self.spent(sums), messages: self.pieces(steps)? })
            }
        };
        steps.iter().map(piece).collect()
    }
}
