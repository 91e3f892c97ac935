//! End-to-end tests of the `pawtrail` command. They are one binary, since linking takes longer than running them.

mod archive;
mod as_saved;
mod bad_input;
#[cfg(target_os = "linux")]
mod capped;
mod catpaw;
mod ccusage;
mod claude;
mod cline;
mod clock;
mod codex;
mod copilot;
mod databases;
mod doubts;
mod encrypted;
mod every_agent;
#[cfg(target_os = "linux")]
mod fuzz;
mod gemini;
mod history;
mod home;
mod import;
#[cfg(target_os = "linux")]
mod input_limits;
mod keys;
mod limits;
mod live;
mod machines;
mod manners;
mod manual;
mod mcp;
mod mux;
mod opencode;
mod opencode_forks;
mod overlaps;
mod pi;
mod plugins;
mod prices;
mod project_stores;
mod properties;
mod readers;
mod recovery;
mod reports;
mod stored_formats;
mod stores;
mod tables;
#[cfg(target_os = "linux")]
mod team;
#[cfg(unix)]
mod tui;
mod warp;
mod watchdog;
mod watcher;
