//! Each file of the folder: what it means, its defaults, and how it is changed.

pub mod app_state;
mod askers;
pub mod assignments;
mod checked;
pub mod config;
pub mod customization;
pub mod labels;
pub mod prompts;
pub mod setting;
pub mod sidecar;
pub mod slice;
mod traces;
