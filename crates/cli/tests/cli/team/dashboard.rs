//! `serve --team`.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::Stdio;

use super::answers::busy_home;
use super::server::Server;
use super::{answers, push};
use crate::clock::{MIDNIGHT, keep_clear_of};
use crate::home::{Home, Running};
use crate::stores::claude::LOG;

struct Dashboard {
    host: String,
    cookie: String,
    _server: Running,
}

impl Dashboard {
    fn of(home: &Home, options: &str) -> Self {
        let mut command = home.command(&format!("serve --port 0 --no-open {options}"));
        let mut server = Running(command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap());
        let link = BufReader::new(server.0.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        let (host, path) = link.trim_start_matches("http://").split_once('/').unwrap();
        let mut dashboard = Self { host: host.into(), cookie: String::new(), _server: server };
        dashboard.cookie = between(&dashboard.get(&format!("/{path}")), "set-cookie: ", ";").into();
        dashboard
    }

    fn get(&self, path: &str) -> String {
        let (Self { host, cookie, .. }, mut answer) = (self, String::new());
        let mut stream = TcpStream::connect(host).unwrap();
        write!(stream, "GET {path} HTTP/1.0\r\nHost: {host}\r\nCookie: {cookie}\r\n\r\n").unwrap();
        stream.read_to_string(&mut answer).unwrap();
        answer
    }
}

#[track_caller]
fn between<'a>(text: &'a str, start: &str, end: &str) -> &'a str {
    let found = text.split_once(start).and_then(|(_, rest)| rest.split_once(end));
    found.unwrap_or_else(|| panic!("no {start} … {end} in {text}")).0
}

#[test]
fn its_figures_are_those_of_the_local_dashboard() {
    let server = Server::ready();
    let home = busy_home(&server);
    push(&home, "");
    keep_clear_of(MIDNIGHT, "Asia/Kathmandu");
    let both = ["", "--team"].map(|option| Dashboard::of(&home, &format!("-z Asia/Kathmandu {option}")));
    let overview = [
        ("id=\"spending\"", "</section>"),
        ("id=\"usage\"", "id=\"tokens\""),
        ("id=\"calls\"", "id=\"by-project\""),
        ("id=\"year\"", "</section>"),
    ];
    let total = [("id=\"total\"", "</div>")];
    let cases: [(&str, &[_]); 7] = [
        ("/?since=all&by=model", &overview),
        ("/?since=2026-11-02&until=2026-11-03&model=claude-dated&model=gpt-odd", &overview),
        ("/?from=2026-11-01T03:07:11Z&before=2026-11-02T09:41:00Z", &overview),
        ("/sessions?since=2026-11-01", &total),
        ("/sessions?open=claude/0002", &[("id=\"session-cost\"", "<dt>Calls")]),
        ("/calls?session=0003", &total),
        ("/usage.csv?by=week,model", &[("\r\n\r\n", "unheard-of")]),
    ];
    for (path, parts) in cases {
        let [local, team] = both.each_ref().map(|dashboard| dashboard.get(path));
        parts
            .iter()
            .for_each(|(start, end)| assert_eq!(between(&local, start, end), between(&team, start, end), "{path}"));
    }
}

#[test]
fn it_shows_the_members_and_says_what_it_cannot_show() {
    let server = Server::ready();
    for (role, calls) in [("ada", 0..3), ("bob", 3..4)] {
        push(&server.home(role, "pc").with_log(LOG, &answers(calls)), "");
    }
    let viewer = server.home("vera", "pc");
    let dashboard = Dashboard::of(&viewer, "--team");
    for (options, start) in [("", "id=\"by-user\""), ("&by=user", "id=\"by-user\""), ("&by=user", "class=\"legend\"")] {
        let page = dashboard.get(&format!("/?since=all&measure=tokens{options}"));
        let part = between(&page, start, "</section>");
        let tokens = |member| between(between(part, &format!(">{member}<"), "</a>"), "b>", "<");
        assert_eq!(["ada", "bob"].map(tokens), ["300", "100"], "{options} {start}");
    }
    assert!(between(&dashboard.get("/?since=all&user=ada"), "id=\"tokens\"", "</a>").ends_with(">300"));
    assert!(["/files", "/live", "/search?q=a"].iter().all(|path| dashboard.get(path).contains("holds only usage")));
    assert!(server.control("stop", "").status.success());
    assert!(dashboard.get("/").contains("error connecting to server"));
    assert_eq!(viewer.run("serve --team --port 0 --no-open").status, 1);
}
