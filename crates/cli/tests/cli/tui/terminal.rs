//! A real terminal: a tmux server of its own, on a socket in the scratch home.

use std::process::Command;
use std::thread;
use std::time::{Duration, Instant};

use crate::home::Home;

const PATIENCE: Duration = Duration::from_secs(90);
/// The shell stays, to say how the program ended and in what state it left the terminal.
const AFTERWARDS: &str = r#"trap : INT; "$@"; echo "ended with $?"; stty -a | grep -o -- '-*icanon'; read -r _"#;

pub struct Terminal<'a> {
    home: &'a Home,
}

impl<'a> Terminal<'a> {
    /// 120 by 40, with the command's own environment and no other.
    pub fn running(home: &'a Home, program: &Command) -> Self {
        let terminal = Self { home };
        let mut server = terminal.client();
        server.envs(program.get_envs().filter_map(|(name, value)| Some((name, value?)))).current_dir(home.path(""));
        server.args(["set", "-g", "status", "off", ";", "new-session", "-d", "-x", "120", "-y", "40"]);
        server.args(["sh", "-c", AFTERWARDS, "sh"]).arg(program.get_program()).args(program.get_args());
        assert!(server.status().expect("tmux is installed, as scripts/test does").success());
        terminal
    }

    fn client(&self) -> Command {
        let mut tmux = Command::new("tmux");
        tmux.env_clear().env("HOME", self.home.path("")).env("PATH", std::env::var_os("PATH").unwrap());
        tmux.env("LANG", "C.UTF-8").args(["-u", "-f", "/dev/null", "-S"]).arg(self.home.path("tmux"));
        tmux
    }

    #[track_caller]
    pub fn tmux(&self, arguments: &[&str]) -> String {
        let output = self.client().args(arguments).output().unwrap();
        assert!(output.status.success(), "tmux {arguments:?}: {}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    }

    /// By tmux's names, between spaces.
    pub fn press(&self, keys: &str) {
        self.tmux(&["send-keys"].into_iter().chain(keys.split(' ')).collect::<Vec<_>>());
    }

    /// On the first place where the text stands.
    pub fn click(&self, text: &str) {
        let screen = self.shows(&[text]);
        let place = |(row, line): (usize, &str)| Some((line[..line.find(text)?].chars().count() + 1, row + 1));
        let (column, row) = screen.lines().enumerate().find_map(place).unwrap();
        self.tmux(&["send-keys", "-l", &format!("\x1b[<0;{column};{row}M\x1b[<0;{column};{row}m")]);
    }

    pub fn resize(&self, width: u16, height: u16) {
        self.tmux(&["resize-window", "-x", &width.to_string(), "-y", &height.to_string()]);
    }

    /// One of tmux's own variables.
    pub fn state(&self, name: &str) -> String {
        self.tmux(&["display-message", "-p", &format!("#{{{name}}}")]).trim().into()
    }

    #[track_caller]
    pub fn until(&self, wanted: &str, fits: impl Fn(&str) -> bool) -> String {
        let started = Instant::now();
        loop {
            let screen = self.tmux(&["capture-pane", "-p"]);
            if fits(&screen) {
                return screen;
            }
            assert!(started.elapsed() < PATIENCE, "waited for {wanted}:\n{screen}");
            thread::sleep(Duration::from_millis(50));
        }
    }

    /// Waits until one line has all these, in this order.
    #[track_caller]
    pub fn shows(&self, pieces: &[&str]) -> String {
        let has_all =
            |line: &str| pieces.iter().try_fold(line, |rest, piece| Some(rest.split_once(piece)?.1)).is_some();
        self.until(&format!("{pieces:?}"), |screen| screen.lines().any(has_all))
    }

    #[track_caller]
    pub fn lacks(&self, text: &str) {
        self.until(&format!("no {text:?}"), |screen| !screen.contains(text));
    }

    #[track_caller]
    pub fn is_given_back(&self, status: u8) {
        self.shows(&[&format!("ended with {status}")]);
        assert!(!self.shows(&["icanon"]).contains("-icanon"));
        assert_eq!(["alternate_on", "mouse_any_flag", "cursor_flag"].map(|name| self.state(name)), ["0", "0", "1"]);
    }
}

impl Drop for Terminal<'_> {
    fn drop(&mut self) {
        let _ = self.client().arg("kill-server").output();
    }
}
