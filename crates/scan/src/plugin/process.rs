//! Runs a plugin's program within its limits.

use std::io::{self, Read, Write};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::mpsc;
use std::thread;
use std::time::{Duration, Instant};

use super::Program;
use super::group::Group;

const MOST_OUTPUT_MIB: u64 = 128;
const BETWEEN_LOOKS: Duration = Duration::from_millis(1);

#[derive(Debug, thiserror::Error)]
pub enum Failure {
    #[error("could not be run: {0}")]
    Io(#[from] io::Error),
    #[error("failed ({0})")]
    Status(ExitStatus),
    #[error("was stopped, since it had not finished after {0} s")]
    Hung(u64),
    #[error("was stopped, since it wrote more than {MOST_OUTPUT_MIB} MiB")]
    Flooded,
    #[error("was not run, since it keeps hanging")]
    Resting,
}

impl Program {
    /// Its whole output, if it ends well and in time.
    pub(super) fn run(&self, request: Vec<u8>) -> Result<Vec<u8>, Failure> {
        let mut command = Command::new(&self.path);
        command.args(&self.arguments).current_dir(&self.folder);
        let group = Group::around(&mut command)?;
        // What it says on standard error could quote a conversation, or draw over a dashboard.
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn()?;
        let outcome = self.exchange(&mut child, request);
        group.end(&mut child);
        // These do nothing to a program that has ended.
        let _ = child.kill().and_then(|()| child.wait());
        outcome
    }

    fn exchange(&self, child: &mut Child, request: Vec<u8>) -> Result<Vec<u8>, Failure> {
        let (started, hung) = (Instant::now(), || Failure::Hung(self.timeout.as_secs()));
        let (mut stdin, stdout) = child.stdin.take().zip(child.stdout.take()).expect("both are piped");
        let (sender, receiver) = mpsc::channel();
        // Not joined, since a process that the program started can hold the pipes open for ever.
        thread::spawn(move || {
            // A program that ignores its request is judged by what it answers.
            let _ = stdin.write_all(&request);
            drop(stdin);
            let mut output = Vec::new();
            let _ = sender.send(stdout.take((MOST_OUTPUT_MIB << 20) + 1).read_to_end(&mut output).map(|_| output));
        });
        let output = receiver.recv_timeout(self.timeout).map_err(|_| hung())??;
        if output.len() as u64 > MOST_OUTPUT_MIB << 20 {
            return Err(Failure::Flooded);
        }
        loop {
            match child.try_wait()? {
                Some(status) if status.success() => return Ok(output),
                Some(status) => return Err(Failure::Status(status)),
                None if started.elapsed() > self.timeout => return Err(hung()),
                None => thread::sleep(BETWEEN_LOOKS),
            }
        }
    }
}
