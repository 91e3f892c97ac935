//! What is too much for a real terminal: every size, and thousands of keys. The command's own tests drive one.

use std::path::Path;
use std::sync::mpsc;

use pawtrail_engine::{Engine, Follow, Follower, Options};
use ratatui::Terminal;
use ratatui::backend::TestBackend;
use ratatui::crossterm::event::KeyCode;
use ratatui::layout::Rect;

use crate::app::App;
use crate::input::{Input, letter};
use crate::prose::Prose;
use crate::theme::PLAIN;

/// On the fixtures' home, with all time chosen.
fn with_app(has_colour: bool, test: impl FnOnce(&mut App)) {
    let (data, home) =
        (tempfile::tempdir().unwrap(), Path::new(env!("CARGO_MANIFEST_DIR")).join("../../fixtures/home"));
    let options = Options { home: Some(home), data_dir: Some(data.path().into()), ..Options::default() };
    let engine = Engine::new(Options { timezone: Some("UTC".into()), ..options }).unwrap();
    let (scanned, scans) = mpsc::channel();
    let mut app = App::new(&engine, has_colour, mpsc::channel().0).unwrap();
    let follower = Follower::start(engine, Follow::UsageAndHistory, move |it| _ = scanned.send(it.version));
    scans.iter().find(|version| *version > 1);
    app.show(follower.wait());
    app.tick(follower.wait().engine.now);
    app.act(Input::Time(5));
    test(&mut app);
}

fn screen(app: &mut App, width: u16, height: u16) -> String {
    let mut terminal = Terminal::new(TestBackend::new(width, height)).unwrap();
    terminal.draw(|frame| app.draw(frame)).unwrap().buffer.content.iter().map(|cell| cell.symbol()).collect()
}

fn press(app: &mut App, keys: &str) {
    for key in keys.chars() {
        app.act(match key {
            '\n' => Input::Key(KeyCode::Enter),
            '\t' => Input::Key(KeyCode::Tab),
            '\x1b' => Input::Key(KeyCode::Esc),
            key => letter(key),
        });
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
    with_app(true, |app| {
        for (keys, sign) in panes {
            press(app, keys);
            for (width, height) in
                itertools::iproduct!([0, 1, 2, 4, 5, 6, 9, 13, 27, 40, 72, 101], (0..16).chain([24, 33]))
            {
                screen(app, width, height);
            }
            let large = screen(app, 250, 70);
            assert!(large.contains(sign), "{large}");
        }
    });
}

#[test]
fn no_run_of_keys_and_clicks_breaks_it() {
    let keys: Vec<_> = "12356/\t\t\n\n\n\n\x1b\x1bjjkgGb hhllmstTnpL!a".chars().collect();
    with_app(false, |app| {
        let mut state = 7_u64;
        let mut below = |limit: usize| {
            state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
            (state >> 33) as usize % limit
        };
        for _ in 0..1500 {
            match below(8) {
                0 => _ = app.act([Input::Row, Input::Bar, Input::Choice][below(3)](below(12))),
                1 | 2 => _ = screen(app, below(130) as u16, below(40) as u16),
                _ => press(app, &keys[below(keys.len())].to_string()),
            }
        }
        press(app, "\x1b");
        app.act(Input::Tab(crate::panes::Tab::Overview));
        assert!(screen(app, 80, 24).contains("Spent"));
    });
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
