//! A module for each format, with the registry entries of the agents that write it.

mod claude;
mod codex;
mod gemini;
mod opencode;

use crate::Agent;

pub static AGENTS: &[Agent] = &[claude::CLAUDE, codex::CODEX, gemini::GEMINI, opencode::OPENCODE];
