//! `team init` and `team push`.

mod dry_run;
mod init;
mod push;

use anyhow::Result;
use clap::Subcommand;

use self::init::Init;
use self::push::Push;
use super::Context;

#[derive(Subcommand)]
pub enum Action {
    /// Set the database up, or bring it up to date, and remember its address
    Init(Init),
    /// Send the usage that the server lacks: no text, titles, branches or paths
    Push(Push),
}

pub fn run(context: &mut Context, action: Action) -> Result<()> {
    match action {
        Action::Init(arguments) => init::run(context, arguments),
        Action::Push(arguments) => push::run(context, arguments),
    }
}
