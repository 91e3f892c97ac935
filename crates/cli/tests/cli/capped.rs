//! A command under caps on memory and processor time, which no load on the machine changes.

use std::process::Command;

/// It takes over the arguments, variables and folder of a command whose environment was cleared.
pub fn capped(command: &Command, mib: u64, cpu_seconds: u64) -> Command {
    let script = format!(r#"ulimit -c 0 && ulimit -d {} && ulimit -t {cpu_seconds} && exec "$@""#, mib << 10);
    let mut shell = Command::new("/bin/sh");
    shell.args(["-c", &script, "sh"]).arg(command.get_program()).args(command.get_args());
    shell.env_clear().envs(command.get_envs().filter_map(|(name, value)| Some((name, value?))));
    // Each thread's stack and heap count, so the cap must not depend on the number of cores.
    shell.env("RAYON_NUM_THREADS", "1").current_dir(command.get_current_dir().unwrap());
    shell
}
