//! An X server of 1280 by 800 pixels with a window manager, and the user who sits at it.

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};
use std::sync::{Mutex, MutexGuard, PoisonError};

use serde_json::json;

use crate::home::{Home, Running, eventually, insist, until};

/// Software GL takes every core that it can get.
static ONE_AT_A_TIME: Mutex<()> = Mutex::new(());

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Place {
    pub x: i32,
    pub y: i32,
    pub width: i32,
    pub height: i32,
}

pub struct Desktop {
    _manager: Running,
    _server: Running,
    display: String,
    pub home: Home,
    _turn: MutexGuard<'static, ()>,
}

pub fn first_line(program: &mut Running) -> String {
    BufReader::new(program.0.stdout.as_mut().unwrap()).lines().next().expect("it stopped at once").unwrap()
}

impl Desktop {
    pub fn new() -> Self {
        let desktop = Self::first_run();
        let state = json!({"schema_version": 3, "onboarding_completed_at": "2026-06-01T09:00:00Z"});
        desktop.home.write_pet_file("app-state.json", state);
        desktop
    }

    pub fn first_run() -> Self {
        let (turn, home) = (ONE_AT_A_TIME.lock().unwrap_or_else(PoisonError::into_inner), Home::new());
        let options = ["-displayfd", "1", "-screen", "0", "1280x800x24", "-nolisten", "tcp", "-terminate", "-fbdir"];
        let mut server = Running::start(home.command("Xvfb").args(options).arg(home.path("")).stdout(Stdio::piped()));
        let display = format!(":{}", first_line(&mut server));
        let mut manager = home.command("openbox");
        manager.args(["--startup", &format!("touch '{}'", home.path("managed").display())]).env("DISPLAY", &display);
        let manager = Running::start(manager.stdout(Stdio::null()));
        until("the window manager runs", || home.path("managed").exists());
        Self { _manager: manager, _server: server, display, home, _turn: turn }
    }

    pub fn command(&self, program: &str) -> Command {
        let mut command = self.home.command(program);
        command.env("DISPLAY", &self.display).env("LIBGL_ALWAYS_SOFTWARE", "1").env("WINIT_X11_SCALE_FACTOR", "1");
        command
    }

    pub fn app(&self) -> Command {
        self.command(env!("CARGO_BIN_EXE_pawtrail-desktop"))
    }

    pub fn start(&self) -> Running {
        Running::start(&mut self.app())
    }

    pub fn output(&self, program: &str, arguments: &[&str]) -> String {
        String::from_utf8(self.command(program).args(arguments).output().expect(program).stdout).unwrap()
    }

    pub fn find(&self, title: &str) -> Option<Place> {
        let report = self.output("xwininfo", &["-name", title]);
        let number = |name| report.lines().find_map(|line| line.trim().strip_prefix(name)?.trim().parse().ok());
        let (x, y) = (number("Absolute upper-left X:")?, number("Absolute upper-left Y:")?);
        report.contains("IsViewable").then_some(Place { x, y, width: number("Width:")?, height: number("Height:")? })
    }

    pub fn window(&self, title: &str) -> Place {
        eventually(&format!("{title} appears"), || self.find(title))
    }

    pub fn gone(&self, title: &str) {
        until(&format!("{title} goes"), || self.find(title).is_none());
    }

    /// A window that has not been painted yet has no buttons to click.
    pub fn painted(&self, title: &str) -> Place {
        const CARD: [u8; 3] = [0x26, 0x23, 0x2B];
        let has_card = |place: &Place| self.pixel(place.x + 4, place.y + place.height - 20) == CARD;
        eventually(&format!("{title} is painted"), || self.find(title).filter(has_card))
    }

    pub fn xdotool(&self, script: &str) {
        assert!(self.command("xdotool").args(script.split(' ')).status().unwrap().success(), "{script}");
    }

    pub fn click(&self, place: Place, (x, y): (i32, i32), button: u8) {
        self.xdotool(&format!("mousemove {} {} click {button}", place.x + x, place.y + y));
    }

    /// On a button that closes the window.
    pub fn click_away(&self, title: &str, button: impl Fn(Place) -> (i32, i32)) {
        let place = self.painted(title);
        insist(&format!("{title} goes"), || self.click(place, button(place), 1), || self.find(title).is_none());
    }

    pub fn press_away(&self, title: &str, key: &str) {
        insist(&format!("{title} goes"), || self.xdotool(&format!("key {key}")), || self.find(title).is_none());
    }

    /// From the server's frame buffer, which is an XWD file.
    pub fn pixel(&self, x: i32, y: i32) -> [u8; 3] {
        let dump = std::fs::read(self.home.path("Xvfb_screen0")).unwrap();
        let field = |index: usize| u32::from_be_bytes(dump[4 * index..][..4].try_into().unwrap()) as usize;
        let (header, bytes_per_line, colours) = (field(0), field(12), field(19));
        let pixel = &dump[header + 12 * colours + y as usize * bytes_per_line + 4 * x as usize..];
        [pixel[2], pixel[1], pixel[0]]
    }
}
