//! `show`: one conversation. It is laid out turn by turn, as pieces, which each format but the dashboard's HTML only writes.

mod markdown;
mod terminal;

use anyhow::{Result, bail};
use clap::Args;
use itertools::{Itertools, chain};
use pawtrail_engine::history::masked;
use pawtrail_engine::model::Usd;
use pawtrail_engine::report::Sums;
use pawtrail_engine::{Archive, Engine, EngineError, MessageReader, Said, Step, Transcript};
use serde::Serialize;

use super::Context;
use crate::output::{Format, OneByOne, Shown, text};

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
struct Json<'a, Turns> {
    #[serde(flatten)]
    page: Shown<Page<'a>>,
    turns: Turns,
}

/// What stands above the turns.
#[derive(Serialize)]
struct Page<'a> {
    agent: &'a str,
    session: &'a str,
    project: Option<&'a str>,
    title: Option<String>,
    #[serde(flatten)]
    spent: Spent,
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
    let Context { engine, out, .. } = context;
    let (shows_cost, width) = (out.shows_cost, out.width);
    if format == Format::Html {
        let parts = pawtrail_web::standalone(engine, archive, &transcript, masks, shows_cost);
        return out.lines(parts.map(|part| Ok(part?)));
    }
    let mut layout = Layout { engine, archive, reader: archive.reader(masks), masks, shows_cost };
    let page = layout.page(&transcript);
    let turns = (1..).zip(&transcript.turns).map(|(number, turn)| layout.turn(number, turn));
    match format {
        Format::Json => {
            let turns = OneByOne(turns.map_ok(|value| Shown { value, shows_cost }).into());
            Ok(out.json_as_given(&Json { page: Shown { value: page, shows_cost }, turns })?)
        }
        Format::Markdown => out.lines(chain([Ok(markdown::top(&page))], turns.map(|turn| Ok(markdown::turn(&turn?))))),
        _ => {
            let turns = turns.map(|turn| Ok(terminal::turn(&turn?, width, arguments.full)));
            let parts = chain([Ok(terminal::top(&page, width))], turns);
            if arguments.no_pager { out.lines(parts) } else { out.paged(parts) }
        }
    }
}

struct Layout<'a> {
    engine: &'a Engine,
    archive: &'a Archive,
    reader: MessageReader<'a>,
    masks: bool,
    shows_cost: bool,
}

impl Layout<'_> {
    fn turn<'t>(&mut self, number: usize, turn: &'t pawtrail_engine::Turn) -> Result<Turn<'t>, EngineError> {
        let (time, spent) = (self.engine.calendar.format(turn.at, "%Y-%m-%d %H:%M"), self.spent(&turn.sums));
        let heading = format!("Turn {number} · {time} · {}", spent.summary);
        Ok(Turn { at: turn.at.to_string(), spent, messages: self.pieces(&turn.steps)?, heading })
    }

    fn page<'t>(&self, Transcript { thread, title, turns, sums }: &'t Transcript) -> Page<'t> {
        let spent = self.spent(sums);
        Page {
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
        }
    }

    fn spent(&self, sums: &Sums) -> Spent {
        Spent {
            total_tokens: Some(sums.tokens.total()).filter(|total| *total > 0),
            total_cost: sums.span.and(sums.list_value()),
            unpriced_tokens: sums.unpriced_tokens,
            summary: text::spent(sums, self.shows_cost),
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
