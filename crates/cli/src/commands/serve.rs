use anyhow::Result;
use clap::Args;
use pawtrail_engine::{EngineError, Selection};
use pawtrail_web::Dashboard;

use super::{Context, grouped};
use crate::output::{self, Format};

#[derive(Args)]
pub struct Arguments {
    /// The port on 127.0.0.1, or 0 for any free one
    #[arg(long, value_name = "N", default_value_t = 7297)]
    port: u16,
    /// Only print the link, and start no browser
    #[arg(long)]
    no_open: bool,
}

pub fn run(context: &mut Context, arguments: Arguments, selection: &Selection) -> Result<()> {
    if context.out.format != Format::Table || !context.out.shows_cost {
        return Err(EngineError::wrong_call("serve draws pages, so it takes no --json, --format or --no-cost").into());
    }
    let (dashboard, is_team) = (Dashboard::listen(arguments.port, selection)?, context.engine.is_team());
    match is_team {
        true => context.engine.check_team()?,
        false => context.announce_first_copy(),
    }
    context.out.line(dashboard.link())?;
    context.out.flush()?;
    let shown = if is_team { "the team's usage" } else { "your conversations" };
    output::notice(&format!("Whoever has this link can read {shown} from this machine. Ctrl-C stops the server."));
    if !arguments.no_open {
        dashboard.open_browser(|error| {
            output::warning(&format!("cannot start a browser ({error}); open the link yourself"))
        });
    }
    Ok(dashboard.serve(context.engine.clone(), grouped::as_csv)?)
}
