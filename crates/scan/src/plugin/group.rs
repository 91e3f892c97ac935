//! Ends a plugin's program with all that it started.

use std::io;
use std::process::{Child, Command};

/// A process group of the program's own, which a terminal's Ctrl-C does not reach. So its leader is a shell that ends
/// the group when a pipe from this process closes: on request, or because this process ended in any way.
#[cfg(unix)]
pub struct Group(Child);

#[cfg(unix)]
impl Group {
    pub fn around(program: &mut Command) -> io::Result<Self> {
        use std::os::unix::process::CommandExt;
        use std::process::Stdio;

        let mut shell = Command::new("/bin/sh");
        shell.args(["-c", "read -r line; kill -s KILL 0"]).process_group(0);
        let leader = shell.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn()?;
        program.process_group(leader.id().cast_signed());
        Ok(Self(leader))
    }

    pub fn end(self, _program: &mut Child) {}
}

#[cfg(unix)]
impl Drop for Group {
    fn drop(&mut self) {
        // Waiting closes the pipe first.
        let _ = self.0.wait();
    }
}

/// The program shares the console, so Ctrl-C reaches it.
#[cfg(not(unix))]
pub struct Group;

#[cfg(not(unix))]
impl Group {
    pub fn around(_program: &mut Command) -> io::Result<Self> {
        Ok(Self)
    }

    pub fn end(self, program: &mut Child) {
        // The id of a program that has ended may be another's by now.
        if matches!(program.try_wait(), Ok(None)) {
            let _ = Command::new("taskkill").args(["/F", "/T", "/PID"]).arg(program.id().to_string()).output();
        }
    }
}
