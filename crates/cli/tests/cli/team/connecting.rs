//! Addresses, passwords and TLS.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use super::server::{PASSWORD, Server, succeeded};
use super::{answers, push};
use crate::home::{CONFIG, Home};
use crate::stores::claude::LOG;

#[test]
fn a_bare_container_pushes_with_libpqs_variables_alone() {
    let server = Server::ready();
    let mut home = Home::new().with_log(LOG, &answers(0..2));
    assert_eq!(home.run("team push").status, 2);
    let port = server.port.to_string();
    let variables = [("PGHOST", "127.0.0.1"), ("PGPORT", &port), ("PGUSER", "ada"), ("PGDATABASE", "pawtrail")];
    for (name, value) in variables.into_iter().chain([("PGPASSWORD", PASSWORD)]) {
        home = home.with_variable(name, value);
    }
    assert_eq!(push(&home, ""), [2, 0, 0]);
}

#[test]
fn a_password_is_neither_shown_nor_kept_and_may_come_from_a_private_file() {
    let (server, home) = (Server::ready(), Home::new());
    let url = server.url("ada");
    let mistakes =
        [url.replace("ada", "eve"), url.replace("/pawtrail", "/none"), url.replace("s3", "s3/"), format!("{url}?x=1")];
    for (typed, status) in mistakes.iter().zip([1, 1, 2, 2]).chain([(&url, 0)]) {
        let run = home.run(&format!("team init {typed} --debug"));
        assert!(run.status == status && !(run.stdout + &run.stderr).contains("cret"), "{typed}: {}", run.stderr);
    }
    assert!(!fs::read_to_string(home.path(CONFIG)).unwrap().contains("cret") && !server.log().contains("cret"));

    home.write("bad.toml", format!("[team]\nurl = {url}"));
    for (mistake, cause) in [
        (format!("daily --team {url}"), "--team=URL"),
        (format!("daily --team {}", url.replace("postgres", "postgresql+psycopg")), "--team=URL"),
        (format!("team init --member {url}"), "names of roles"),
        (format!("import {url}"), "ada:…@"),
        ("daily --config bad.toml".into(), "line 2"),
    ] {
        let said = home.run(&mistake).stderr;
        assert!(said.contains(cause) && !said.contains("cret"), "{said}");
    }

    home.write(".pgpass", format!("127.0.0.1:{}:*:bob:wrong\n*:*:pawtrail:ada:{PASSWORD}\n", server.port));
    for (mode, status) in [(0o644, 1), (0o600, 0)] {
        fs::set_permissions(home.path(".pgpass"), fs::Permissions::from_mode(mode)).unwrap();
        let run = home.run("daily --team");
        assert!(run.status == status && run.stderr.contains("only you can read") == (status == 1), "{}", run.stderr);
    }
}

#[test]
fn tls_is_verified_unless_the_server_is_local_or_the_user_says_otherwise() {
    let (server, home) = (Server::ready(), Home::new().with_variable("PGPASSWORD", PASSWORD));
    // `hostaddr` keeps every connection on loopback, whatever the name.
    let outcome = |settings: &str| {
        let run = home.run(&format!(
            "daily '--team=hostaddr=127.0.0.1 port={} user=vera dbname=pawtrail {settings}'",
            server.port
        ));
        if run.status == 0 { "fine".into() } else { run.stderr }
    };
    let check = |cases: &[(&str, &str)]| {
        cases
            .iter()
            .for_each(|(settings, said)| assert!(outcome(settings).contains(said), "{settings}: {}", outcome(settings)))
    };
    check(&[("host=db.test", "does not support TLS"), ("host=db.test sslmode=disable", "fine"), ("", "fine")]);

    let make = |name: &str, more: &str| {
        let options = format!(
            "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN={name} -keyout {name}.key -out {name}.crt {more}"
        );
        succeeded(
            Command::new("openssl").args(options.split_whitespace()).current_dir(home.path("")).output().unwrap(),
        );
    };
    let signed = "-CA ca.crt -CAkey ca.key -addext basicConstraints=critical,CA:FALSE";
    ["ca", "other"].into_iter().for_each(|name| make(name, ""));
    make("server", &format!("{signed} -addext subjectAltName=DNS:db.test"));
    make("vera", signed);
    for name in ["server.crt", "server.key", "ca.crt"] {
        server.put(&format!("data/{name}"), Some(&fs::read(home.path(name)).unwrap()));
    }
    assert!(server.control("restart", "-c ssl=on").status.success());
    check(&[
        ("host=db.test", "UnknownIssuer"),
        ("host=db.test sslrootcert=other.crt", "UnknownIssuer"),
        ("host=db.test sslrootcert=ca.crt", "fine"),
        ("host=db.test sslrootcert=ca.crt channel_binding=require", "fine"),
        ("host=db.test sslrootcert=none.crt", "none.crt"),
        ("host=wrong.test sslrootcert=ca.crt", "not valid for name"),
        ("host=wrong.test sslrootcert=ca.crt sslmode=verify-ca", "fine"),
        ("host=wrong.test sslrootcert=other.crt sslmode=require", "UnknownIssuer"),
        ("host=wrong.test sslmode=require", "fine"),
        ("host=localhost", "fine"),
    ]);

    server.put("data/pg_hba.conf", Some(b"hostssl all all 127.0.0.1/32 cert"));
    assert!(server.control("restart", "-c ssl=on -c ssl_ca_file=ca.crt").status.success());
    check(&[("", "client certificate"), ("sslcert=vera.crt sslkey=vera.key", "fine")]);
}
