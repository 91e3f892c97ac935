//! The way from a session back into its agent.

use pawtrail_engine::text;

use crate::panes::Session;
use crate::prose::Prose;
use crate::sheet::Sheet;
use crate::theme::{ACCENT, CAUTION, PLAIN};
use crate::view::View;

/// Asks first, since the dashboard ends.
pub fn offer(view: &View, session: &Session) -> Sheet {
    let sheet = |paragraphs| Sheet::new("Resume", paragraphs);
    let engine = view.engine.with_filter(session.filter());
    let resumption = match engine.resumption(&view.current.snapshot, &session.id) {
        Ok(resumption) => resumption,
        Err(cause) => return sheet(vec![Prose::new(&text::capitalised(cause), CAUTION)]),
    };
    let line = Prose::new(&resumption.shell_line(), ACCENT);
    match engine.resuming(&resumption, "here is the command:") {
        Ok(agent) => {
            let mut sheet = sheet(vec![Prose::new("Leave the dashboard, and run this?", PLAIN), line]);
            sheet.offer = Some(Box::new(agent));
            sheet
        }
        Err(cause) => sheet(vec![Prose::new(&text::capitalised(cause), CAUTION), line]),
    }
}
