//! Runs another program. Text reaches it as arguments or on its input, and never through a shell.

use std::io::Write;
use std::process::{Command, Stdio};

use itertools::Itertools;

use crate::WatchdogError;

/// What it printed, if it succeeded.
pub fn run(command: &mut Command, input: &str) -> Result<String, WatchdogError> {
    let words = std::iter::once(command.get_program()).chain(command.get_args().take(2));
    let name = words.map(|word| word.to_string_lossy()).join(" ");
    let failure = |cause: &dyn std::fmt::Display| WatchdogError(format!("`{name}` failed: {cause}"));
    let child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn();
    let mut child = child.map_err(|error| failure(&error))?;
    // A program that stops before it has read this says why in its own words.
    let _ = child.stdin.take().map(|mut stdin| stdin.write_all(input.as_bytes()));
    let output = child.wait_with_output().map_err(|error| failure(&error))?;
    if !output.status.success() {
        let said = String::from_utf8_lossy(&output.stderr).split_whitespace().join(" ");
        return Err(if said.is_empty() { failure(&output.status) } else { failure(&said) });
    }
    String::from_utf8(output.stdout).map_err(|error| failure(&error))
}
