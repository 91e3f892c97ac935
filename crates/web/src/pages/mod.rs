pub mod agents;
pub mod calls;
pub mod files;
pub mod live;
pub mod overview;
pub mod search;
mod session;
pub mod sessions;

use maud::{Markup, html};
use pawtrail_engine::EngineError;

use crate::widgets;

fn without_history(cause: &EngineError) -> Markup {
    widgets::empty("No conversations to show", html! { (widgets::sentence(&cause.to_string())) })
}
