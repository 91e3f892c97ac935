//! A module for each format, with the registry entries of the agents that write it.

mod buddy;
mod claude;
mod codex;
mod commandcode;
mod cortex;
mod droid;
mod gemini;
mod iflow;
mod opencode;
mod qwen;

use crate::Agent;

pub static AGENTS: &[Agent] = &[
    codex::AUGURE,
    claude::CHERRY_STUDIO,
    claude::CLAUDE,
    buddy::CODEBUDDY,
    codex::CODEX,
    commandcode::COMMAND_CODE,
    cortex::CORTEX,
    droid::DROID,
    codex::EVERY_CODE,
    gemini::GEMINI,
    opencode::ICODEMATE,
    iflow::IFLOW,
    opencode::KILO,
    opencode::MIMO,
    claude::OPENCLAUDE,
    opencode::OPENCODE,
    qwen::QWEN,
    codex::TRAEX,
    buddy::WORKBUDDY,
    opencode::zcode::ZCODE,
];
