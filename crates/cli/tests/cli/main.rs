//! End-to-end tests of the `pawtrail` command. They are one binary, since linking takes longer than running them.

mod claude;
mod codex;
mod gemini;
mod home;
mod opencode;
mod stores;
