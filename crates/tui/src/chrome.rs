//! What stands around every pane: the tabs, the notices, the keys and the help.

use pawtrail_engine::text;
use ratatui::crossterm::event::KeyCode;
use ratatui::layout::Rect;
use ratatui::text::Line;
use strum::VariantArray;

use crate::canvas::{Canvas, Cut, span};
use crate::input::{Input, letter};
use crate::panes::Tab;
use crate::prose::Prose;
use crate::sheet::Sheet;
use crate::theme::{ACCENT, BOLD, CAUTION, MARKED, PLAIN, QUIET};
use crate::view::View;

/// A key, and what it does.
pub type Hint = (KeyCode, &'static str);

/// Notices take at most one in so many lines.
const LINES_A_NOTICE: u16 = 11;
const WIDE_ENOUGH_FOR_NAME: u16 = 100;

const HELP: [(&str, &[(&str, &str)]); 4] = [
    (
        "Everywhere",
        &[
            ("1–6, Tab, /", "go to a tab, to the next one, to the search"),
            ("↑ ↓, j k", "move; also PgUp PgDn, b Space, Home End, g G"),
            ("Enter, Esc", "drill down or open, go back"),
            ("!", "all that casts doubt on the figures, or is left out of them"),
            ("q, Ctrl-C", "quit"),
            ("mouse", "click chooses, a second opens, right goes back; Shift selects"),
        ],
    ),
    (
        "Overview, usage and sessions",
        &[
            ("t, T", "the next span of time, the one before"),
            ("← →, h l", "choose a bar, a grouping or an order"),
            ("m, s", "measure cost or tokens; stack or sort by something else"),
            ("L", "every quota and budget in full"),
        ],
    ),
    (
        "A session",
        &[
            ("n, p", "the next turn, the one before"),
            ("Enter", "unfold output, thinking and subagents; a click unfolds one"),
            ("G", "go to the end, and stay there as it grows"),
            ("r", "resume it in its own agent"),
        ],
    ),
    (
        "Figures",
        &[("$", "list value: what the API would charge, not your bill"), ("≥, –", "at least so much, unknown")],
    ),
];

pub fn header(canvas: &mut Canvas, mut area: Rect, front: Tab, view: Option<&View>) {
    if area.width >= WIDE_ENOUGH_FOR_NAME {
        canvas.left(&mut area, span(" pawtrail ", CAUTION.patch(BOLD)));
    }
    let choice = |(number, tab): (usize, &Tab)| (format!("{number} {tab}"), *tab == front, Input::Tab(*tab));
    canvas.switch(&mut area, (1..).zip(Tab::VARIANTS).map(choice));
    let Some(view) = view else { return };
    let waiting = view.live.iter().filter(|session| session.needs_user).count();
    let marks = [
        (waiting > 0).then(|| span(format!(" {waiting} waiting "), MARKED)),
        Some(span(view.engine.calendar.format(view.engine.now, "as of %H:%M:%S "), QUIET)),
    ];
    for (mark, tab) in marks.into_iter().zip([Tab::Live, Tab::Health]) {
        if let Some(mark) = mark.filter(|mark| mark.width() <= area.width.into()) {
            let taken = canvas.right(&mut area, mark);
            canvas.target(taken, Input::Tab(tab));
        }
    }
}

pub fn footer(canvas: &mut Canvas, mut area: Rect, hints: &[Hint], is_typing: bool) {
    let worded = |(key, deed): &Hint| {
        let name = match key {
            KeyCode::Right => "←→".into(),
            KeyCode::Enter => "Enter".into(),
            key => key.to_string(),
        };
        (Line::from_iter([span(format!(" {name} "), ACCENT.patch(BOLD)), span(format!("{deed} "), QUIET)]), *key)
    };
    let always: &[Hint] = match is_typing {
        true => &[(KeyCode::F(1), "help")],
        false => &[(KeyCode::Char('q'), "quit"), (KeyCode::Char('?'), "help")],
    };
    for (line, key) in always.iter().map(worded) {
        let taken = canvas.right(&mut area, line);
        canvas.target(taken, Input::Key(key));
    }
    for (line, key) in hints.iter().map(worded) {
        if line.width() <= area.width.into() {
            let taken = canvas.left(&mut area, line);
            canvas.target(taken, Input::Key(key));
        }
    }
}

/// A line each for the first few, off the foot of `area`.
pub fn notices(canvas: &mut Canvas, area: &mut Rect, notices: &[String]) {
    let shown = notices.len().min((area.height / LINES_A_NOTICE).max((area.height > 3).into()).into());
    let mut room = area.cut_bottom(shown);
    canvas.target(room, letter('!'));
    for (number, notice) in (1..).zip(&notices[..shown]) {
        let mut line = room.cut_top(1);
        if number == shown && notices.len() > shown {
            canvas.right(&mut line, span(format!("! shows {} more ", notices.len() - shown), QUIET));
        }
        canvas.line(line, span(format!(" ! {}", text::sentence(notice)), CAUTION));
    }
}

pub fn all_notices(notices: &[String]) -> Sheet {
    let mut paragraphs: Vec<_> =
        notices.iter().map(|it| Prose::new(&format!("• {}", text::sentence(it)), PLAIN)).collect();
    paragraphs.extend(notices.is_empty().then(|| Prose::new("Nothing is known to be wrong or left out.", PLAIN)));
    Sheet::new("About these figures", paragraphs)
}

pub fn help() -> Sheet {
    let section = |(heading, keys): &'static (&str, &[(&str, &str)])| {
        let lines = keys.iter().map(|(key, deed)| Prose::new(&format!("  {key:<12} {deed}"), PLAIN));
        [Prose::new(heading, ACCENT.patch(BOLD))].into_iter().chain(lines)
    };
    Sheet::new("Keys", HELP.iter().flat_map(section).collect())
}
