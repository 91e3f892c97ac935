//! Each limit in `docs/input-limits.md`, met by the real program under caps on memory and processor time.

mod files;
mod requests;
mod stores;

use std::fs::File;
use std::process::Command;

use crate::capped::capped;
use crate::home::{Home, Run};

/// The inputs here are larger than this, or would take more without their limit.
const MOST_MIB: u64 = 768;
const MOST_CPU_SECONDS: u64 = 60;

pub fn command(home: &Home, arguments: &str) -> Command {
    capped(&home.command(arguments), MOST_MIB, MOST_CPU_SECONDS)
}

#[track_caller]
pub fn run(command: &mut Command) -> Run {
    let output = command.output().unwrap();
    assert!(output.status.code().is_some(), "{}: {}", output.status, String::from_utf8_lossy(&output.stderr));
    output.into()
}

/// Makes a file longer by so many zeros, which take no room on the disk.
fn pad(home: &Home, below: &str, mib: u64) {
    let file = File::options().create(true).append(true).open(home.place(below)).unwrap();
    file.set_len(file.metadata().unwrap().len() + (mib << 20)).unwrap();
}

/// A gibibyte of zeros in a few dozen kilobytes.
pub fn zstd_bomb() -> Vec<u8> {
    zstd::bulk::compress(&vec![0; 1 << 20], 1).unwrap().repeat(1024)
}

fn nested(opening: &str, inside: &str, closing: &str, depth: usize) -> String {
    opening.repeat(depth) + inside + &closing.repeat(depth)
}
