use std::io::{self, IsTerminal};

use anstream::{AutoStream, ColorChoice};
use anyhow::Result;
use pawtrail_engine::EngineError;

use super::{Context, resume};
use crate::output::Format;

pub fn run(context: &mut Context) -> Result<()> {
    if context.out.format != Format::Table || !context.out.shows_cost {
        return Err(EngineError::wrong_call("tui draws screens, so it takes no --json, --format or --no-cost").into());
    }
    if !io::stdout().is_terminal() {
        return Err(EngineError::wrong_call("tui needs a terminal; `pawtrail` alone prints an overview").into());
    }
    context.announce_first_copy();
    let has_colour = AutoStream::choice(&io::stdout()) != ColorChoice::Never;
    pawtrail_tui::run(context.engine.clone(), has_colour)?.map_or(Ok(()), resume::hand_over)
}
