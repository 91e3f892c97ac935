//! A command that goes on until it is stopped, and what it prints.

use std::io::{BufRead, BufReader};
use std::process::Stdio;
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

use crate::home::{Home, Running};

pub struct Watcher {
    _process: Running,
    lines: Receiver<String>,
}

impl Watcher {
    pub fn start(home: &Home, arguments: &str) -> Self {
        let mut child = home.command(arguments).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
        let (output, (sender, lines)) = (BufReader::new(child.stdout.take().unwrap()), mpsc::channel());
        std::thread::spawn(move || output.lines().map_while(Result::ok).try_for_each(|line| sender.send(line)));
        Self { _process: Running(child), lines }
    }

    pub fn wait_for(&self, text: &str) {
        self.wait_for_a_line(|line| line.contains(text));
    }

    pub fn wait_for_a_line(&self, fits: impl Fn(&str) -> bool) {
        while !fits(&self.lines.recv_timeout(Duration::from_secs(120)).unwrap()) {}
    }
}
