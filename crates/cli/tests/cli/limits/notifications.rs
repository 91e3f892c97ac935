//! Against a D-Bus session of the test's own, with a service that only takes notes.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

use futures_util::StreamExt;
use serde_json::Value;

use super::{answer, configure, five_hours, home_with, line, payload, refresher_lock};
use crate::home::Home;
use crate::stores::Edit;
use crate::stores::claude::LOG;

const BUDGET: &str = r#"budgets = [{ per = "day", usd = 5, name = "<b>R&D</b>" }]"#;

struct Desktop {
    bus: Child,
    /// Each notification's summary and body.
    shown: Receiver<(String, String)>,
}

impl Desktop {
    fn start(home: &Home) -> Self {
        let address = home.bus_address();
        let policy = r#"<policy context="default"><allow own="*"/><allow send_destination="*"/><allow receive_sender="*"/></policy>"#;
        home.write("bus.conf", format!("<busconfig><listen>{address}</listen>{policy}</busconfig>"));
        let mut daemon = Command::new("dbus-daemon");
        daemon.args(["--nofork", "--print-address", "--config-file"]).arg(home.path("bus.conf"));
        let mut bus = daemon.env_clear().stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
        BufReader::new(bus.stdout.take().unwrap()).read_line(&mut String::new()).unwrap();

        let ((note, shown), (is_ready, ready)) = (mpsc::channel(), mpsc::channel());
        let serve = async move {
            let connection = zbus::connection::Builder::address(address.as_str()).build().await.unwrap();
            let mut messages = zbus::MessageStream::from(&connection);
            connection.request_name("org.freedesktop.Notifications").await.unwrap();
            is_ready.send(()).unwrap();
            while let Some(Ok(message)) = messages.next().await {
                if message.header().member().is_some_and(|member| member == "Notify") {
                    let body = message.body();
                    let (_, _, _, summary, text, ..): Notify = body.deserialize().unwrap();
                    let _ = note.send((summary, text));
                    connection.reply(&message.header(), &1u32).await.unwrap();
                }
            }
        };
        std::thread::spawn(move || zbus::block_on(serve));
        let desktop = Self { bus, shown };
        ready.recv().unwrap();
        desktop
    }

    fn summaries(&self) -> Vec<String> {
        self.shown.try_iter().map(|(summary, _)| summary).collect()
    }
}

type Hints = std::collections::HashMap<String, zbus::OwnedVariant>;
type Notify = (String, u32, String, String, String, Vec<String>, Hints, i32);

impl Drop for Desktop {
    fn drop(&mut self) {
        let _ = self.bus.kill().and_then(|()| self.bus.wait());
    }
}

#[test]
fn each_threshold_notifies_once_however_many_runs_see_it() {
    let home = home_with(BUDGET);
    let desktop = Desktop::start(&home);
    let after = |call: Value| {
        home.log(LOG, &[call]);
        let runs = [0; 4].map(|_| home.command("limits --check").stdout(Stdio::null()).spawn().unwrap());
        runs.into_iter().for_each(|mut run| assert!(matches!(run.wait().unwrap().code(), Some(0 | 3))));
        desktop.summaries()
    };
    assert_eq!(after(answer("a", 9, 2)), [""; 0]);
    assert_eq!(after(answer("b", 8, 1)), ["Budget at 90%: <b>R&D</b>"]);
    assert_eq!(after(answer("c", 7, 1)), ["Over budget: <b>R&D</b>"]);
    assert_eq!(after(answer("d", 6, 1)), [""; 0]);
    // A raised budget is a new one.
    configure(&home, &BUDGET.replace('5', "10"));
    assert_eq!(after(answer("e", 5, 1)), ["Budget at 90%: <b>R&D</b>"]);
}

#[test]
fn one_that_found_no_desktop_comes_later() {
    let home = home_with(BUDGET).with_log(LOG, &[answer("a", 9, 4)]);
    let run = home.run("limits --check");
    assert!(run.status == 3 && run.stderr.contains("a desktop notification failed"), "{}", run.stderr);
    let desktop = Desktop::start(&home);
    configure(&home, &format!("limits.notify = false\n{BUDGET}"));
    home.text("limits");
    assert_eq!(desktop.summaries(), [""; 0]);
    configure(&home, BUDGET);
    home.text("limits");
    assert_eq!(desktop.summaries(), ["Over budget: <b>R&D</b>"]);
}

#[test]
fn a_quota_notifies_again_in_its_next_window() {
    let home = home_with("limits.thresholds = [90, 50]");
    let (desktop, _lock) = (Desktop::start(&home), refresher_lock(&home));
    let after = |used, resets_in| {
        line(&home, "", payload(&home).with("rate_limits", five_hours(used, resets_in)));
        home.text("limits");
        desktop.summaries()
    };
    assert_eq!(after(55.0, 30), ["Quota at 55%: Claude Code 5h"]);
    assert_eq!(after(80.0, 31), [""; 0]);
    assert_eq!(after(51.0, 290), ["Quota at 51%: Claude Code 5h"]);
}

#[test]
fn the_status_lines_refresher_notifies() {
    let home = home_with(BUDGET).with_log(LOG, &[answer("a", 9, 3)]);
    let desktop = Desktop::start(&home);
    line(&home, "", payload(&home));
    let (_, body) = desktop.shown.recv_timeout(Duration::from_secs(120)).unwrap();
    assert!(body.starts_with("$4.50 of $5.00; resets in "), "{body}");
    refresher_lock(&home);
}
