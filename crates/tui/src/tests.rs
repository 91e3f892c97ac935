//! What is too much for a real terminal: every size, and thousands of keys. The command's own tests drive one.

use std::path::Path;
use std::sync::mpsc::{self, Receiver};

use pawtrail_engine::{Engine, Follow, Follower, Options};
use ratatui::Terminal;
use ratatui::backend::TestBackend;
use ratatui::crossterm::event::{Event, KeyCode, KeyModifiers, MouseButton, MouseEvent, MouseEventKind};
use ratatui::layout::Rect;
use tempfile::TempDir;

use crate::Wake;
use crate::app::{App, Outcome};
use crate::prose::Prose;
use crate::theme::PLAIN;

/// On the fixtures' home, with all time chosen.
struct Driven {
    app: App,
    searches: Receiver<Wake>,
    _data: TempDir,
}

impl Driven {
    fn new(has_colour: bool) -> Self {
        let (data, home) =
            (tempfile::tempdir().unwrap(), Path::new(env!("CARGO_MANIFEST_DIR")).join("../../fixtures/home"));
        let options = Options { home: Some(home), data_dir: Some(data.path().into()), ..Options::default() };
        let engine = Engine::new(Options { timezone: Some("UTC".into()), ..options }).unwrap();
        let ((scanned, scans), (waker, searches)) = (mpsc::channel(), mpsc::channel());
        let mut app = App::new(&engine, has_colour, waker).unwrap();
        let follower = Follower::start(engine, Follow::UsageAndHistory, move |it| _ = scanned.send(it.is_copying()));
        scans.iter().find(|is_copying| !is_copying);
        app.show(follower.wait(), crate::now());
        let mut driven = Self { app, searches, _data: data };
        driven.press("TTT");
        driven
    }

    fn screen(&mut self, width: u16, height: u16) -> String {
        let mut terminal = Terminal::new(TestBackend::new(width, height)).unwrap();
        terminal.draw(|frame| self.app.draw(frame)).unwrap().buffer.content.iter().map(|cell| cell.symbol()).collect()
    }

    fn send(&mut self, event: Event) {
        self.app.hear(event);
        while matches!(self.app.catch_up(), Outcome::TooEarly) {
            self.searches.recv().unwrap();
        }
    }

    fn press(&mut self, keys: &str) {
        for key in keys.chars() {
            let code = match key {
                '\n' => KeyCode::Enter,
                '\t' => KeyCode::Tab,
                '\x1b' => KeyCode::Esc,
                key => KeyCode::Char(key),
            };
            self.send(Event::Key(code.into()));
        }
    }

    fn click(&mut self, column: u16, row: u16) {
        let kind = MouseEventKind::Down(MouseButton::Left);
        self.send(Event::Mouse(MouseEvent { kind, column, row, modifiers: KeyModifiers::NONE }));
    }
}

#[test]
fn every_pane_draws_at_every_size() {
    let panes = [
        ("1h", "Spent"),
        ("2", "Total"),
        ("3", "Last active"),
        ("\n\n", "turn 1 of"),
        ("r", "Resume"),
        ("\x1b/a\n\x1b", " / a"),
        ("\t", "▄"),
        ("6", "found of"),
        ("?", "Everywhere"),
    ];
    let mut driven = Driven::new(true);
    for (keys, sign) in panes {
        driven.press(keys);
        for (width, height) in itertools::iproduct!([0, 1, 2, 4, 5, 6, 9, 13, 27, 40, 72, 101], (0..16).chain([24, 33]))
        {
            driven.screen(width, height);
        }
        let large = driven.screen(250, 70);
        assert!(large.contains(sign), "{large}");
    }
}

#[test]
fn no_run_of_keys_and_clicks_breaks_it() {
    let keys: Vec<_> = "12356/\t\t\n\n\n\n\x1b\x1bjjkgGb hhllmstTnpL!a".chars().collect();
    let (mut driven, mut state) = (Driven::new(false), 7_u64);
    let mut below = |limit: usize| {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        ((state >> 33) as usize % limit) as u16
    };
    for _ in 0..1500 {
        match below(8) {
            0 => driven.click(below(60), below(20)),
            1 | 2 => _ = driven.screen(below(130), below(40)),
            _ => driven.press(&keys[usize::from(below(keys.len()))].to_string()),
        }
    }
    driven.press("\x1b\x1b\x1b\x1b1");
    assert!(driven.screen(80, 24).contains("Spent"));
}

#[test]
fn a_number_that_does_not_fit_is_seen_to_be_cut() {
    let mut buffer = ratatui::buffer::Buffer::empty(Rect::new(0, 0, 5, 1));
    crate::canvas::Canvas::new(&mut buffer, true).right(&mut Rect::new(0, 0, 5, 1), "$1,234.50");
    assert_eq!(buffer.content.iter().map(|cell| cell.symbol()).collect::<String>(), "$1,2…");
}

#[test]
fn wrapping_loses_no_letter() {
    let lines = Prose::new("数据 abcdefgh\n\n\tx", PLAIN).marking(&["据 a".into()]).wrapped(5);
    assert_eq!(lines.iter().map(ToString::to_string).collect::<Vec<_>>(), ["数据", "abcde", "fgh", "", "    x"]);
}
