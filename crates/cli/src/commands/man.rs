//! `man`: a page for each command, from the same text as `--help`.

use std::path::{Path, PathBuf};
use std::{fs, io};

use anyhow::{Context, Result};
use clap::{Args, Command, CommandFactory};
use clap_mangen::Man;

use crate::args::Cli;

#[derive(Args)]
pub struct Arguments {
    /// Where to write them, such as ~/.local/share/man/man1
    #[arg(value_name = "DIR")]
    folder: PathBuf,
}

pub fn run(Arguments { folder }: &Arguments) -> Result<()> {
    let mut command = Cli::command().disable_help_subcommand(true);
    command.build();
    fs::create_dir_all(folder).and_then(|()| write(command, folder)).with_context(|| folder.display().to_string())
}

fn write(mut command: Command, folder: &Path) -> io::Result<()> {
    command.get_subcommands().try_for_each(|below| write(below.clone(), folder))?;
    // The generator's own synopsis would list every global option.
    let usage = command.render_usage().to_string().replacen("Usage:", "", 1);
    let page = Man::new(command.override_usage(usage)).source(concat!("pawtrail ", env!("CARGO_PKG_VERSION")));
    page.generate_to(folder).map(drop)
}
