//! What other programs send. A server goes on to answer the next request.

use std::fs::File;
use std::io::{BufRead, BufReader, Write};
use std::net::TcpStream;
use std::process::Stdio;

use serde_json::{Value, json};

use super::{command, nested, pad, run};
use crate::home::{CONFIG, Home, Run, Running};

fn fed(home: &Home, arguments: &str) -> Run {
    run(command(home, arguments).stdin(File::open(home.path("input")).unwrap()))
}

#[test]
fn a_hook_drops_a_payload_too_large_and_takes_one_of_any_depth() {
    let home = Home::new();
    let event = r#"{"hook_event_name":"PreToolUse","session_id":"a","tool_name":"Bash","tool_input":{"command":"#;
    home.write("input", format!(r#"{event}"ls"}}}}"#));
    pad(&home, "input", 1024);
    let run = fed(&home, "hook claude");
    assert_eq!((run.status, run.stdout + &run.stderr), (0, String::new()));
    assert!(!home.path(".codogotchi").exists());

    home.write("input", format!(r#"{event}"ls{}"}},"a":{}}}"#, ";".repeat(50 << 20), nested("[", "", "]", 200_000)));
    assert_eq!(fed(&home, "hook claude").status, 0);
    assert_eq!(home.files(".codogotchi/state.d").len(), 1);
}

#[test]
fn the_status_line_refuses_input_too_large_or_deep() {
    let home = Home::new();
    home.write(CONFIG, "statusline.deadline_ms = 600000");
    for (model, cause) in
        [(" ".repeat(4 << 20) + "{}", "within 4 MiB"), (nested("[", "", "]", 200_000), "recursion limit")]
    {
        home.write("input", format!(r#"{{"session_id":"a","transcript_path":"a","model":{model}}}"#));
        let run = fed(&home, "statusline");
        assert!(run.status == 1 && run.stderr.contains(cause), "{}", run.stderr);
    }
}

#[test]
fn the_dashboard_refuses_a_request_too_large() {
    let home = Home::new();
    let mut server = Running(
        command(&home, "serve --port 0 --no-open").stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap(),
    );
    let link = BufReader::new(server.0.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    let host = link.split('/').nth(2).unwrap();
    let status = |start: &str, header: &str| {
        let mut stream = TcpStream::connect(host).unwrap();
        // The server may hang up before all is sent.
        let _ = stream.write_all(format!("{start} HTTP/1.1\r\nHost: {host}\r\n{header}\r\n\r\n").as_bytes());
        BufReader::new(stream).lines().next().unwrap().unwrap()
    };
    assert_eq!(status(&format!("GET /?q={}", "a".repeat(64 << 10)), "A: b"), "HTTP/1.1 414 URI Too Long");
    for headers in [format!("A: {}", "b".repeat(1 << 20)), ["A: b"; 100].join("\r\n")] {
        assert_eq!(status("GET /", &headers), "HTTP/1.1 431 Request Header Fields Too Large");
    }
    // It answers without waiting for a body.
    assert_eq!(status("POST /", "Content-Length: 1000000000000"), "HTTP/1.1 401 Unauthorized");
}

#[test]
fn the_mcp_server_refuses_a_request_too_large_or_deep() {
    let home = Home::new();
    let mut server = Running(command(&home, "mcp").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap());
    let (input, output) = (server.0.stdin.take().unwrap(), server.0.stdout.take().unwrap());
    let mut answers = BufReader::new(output).lines().map(|line| serde_json::from_str::<Value>(&line.unwrap()).unwrap());
    let mut ask = |method: &str, parameters: &str| {
        writeln!(&input, r#"{{"jsonrpc":"2.0","id":1,"method":"{method}","params":{parameters}}}"#).unwrap();
        answers.next().unwrap()
    };
    let client = json!({ "name": "test", "version": "1" });
    ask(
        "initialize",
        &json!({ "protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client }).to_string(),
    );
    let search = |query: String| format!(r#"{{"name":"search","arguments":{{"query":{query}}}}}"#);
    let refusal = ask("tools/call", &search(format!("\"{}\"", "a".repeat(16 << 20))));
    assert_eq!(refusal["error"]["message"], "Invalid request");
    // It gets no answer, like any line that is not JSON.
    writeln!(&input, "{}", search(nested("[", "", "]", 200_000))).unwrap();
    assert!(ask("tools/list", "{}")["result"]["tools"].is_array());
}
