//! The MCP server, driven by the official SDK's client.

use std::process::{Child, Stdio};

use rmcp::model::CallToolRequestParams;
use rmcp::service::RunningService;
use rmcp::{RoleClient, ServiceExt};
use serde_json::{Value, json};
use tokio::net::unix::pipe;
use tokio::runtime::Runtime;

use crate::every_agent::fixture;
use crate::home::{CONFIG, Home};
use crate::stores::{Edit, claude, time};

pub struct Client {
    service: RunningService<RoleClient, ()>,
    server: Child,
    runtime: Runtime,
}

impl Client {
    pub fn of(home: &Home, options: &str) -> Self {
        let mut command = home.command(&format!("mcp {options}"));
        let mut server = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
        let service = runtime.block_on(async {
            let from = pipe::Receiver::from_owned_fd(server.stdout.take().unwrap().into()).unwrap();
            let to = pipe::Sender::from_owned_fd(server.stdin.take().unwrap().into()).unwrap();
            ().serve((from, to)).await.unwrap()
        });
        Self { service, server, runtime }
    }

    pub fn try_call(&self, tool: &'static str, arguments: Value) -> Result<String, String> {
        let request = CallToolRequestParams::new(tool).with_arguments(arguments.as_object().unwrap().clone());
        let result = self.runtime.block_on(self.service.call_tool(request)).map_err(|error| error.to_string())?;
        let text = result.content[0].as_text().unwrap().text.clone();
        if result.is_error == Some(true) { Err(text) } else { Ok(text) }
    }

    #[track_caller]
    pub fn call(&self, tool: &'static str, arguments: Value) -> Value {
        serde_json::from_str(&self.try_call(tool, arguments).unwrap()).unwrap()
    }

    #[track_caller]
    fn pages(&self, tool: &'static str, mut arguments: Value) -> Vec<Value> {
        let mut pages = vec![self.call(tool, arguments.clone())];
        while let Some(next) = pages.last().unwrap().get("nextOffset") {
            arguments["offset"] = next.clone();
            pages.push(self.call(tool, arguments.clone()));
        }
        assert!(pages.iter().all(|page| page.to_string().len() < 16_000));
        pages
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        self.server.kill().and_then(|()| self.server.wait()).unwrap();
    }
}

fn all<'a>(pages: &'a [Value], list: &'a str) -> impl Iterator<Item = &'a Value> {
    pages.iter().flat_map(move |page| page[list].as_array().unwrap())
}

#[test]
fn the_tools_only_read_and_their_list_is_small() {
    let home = Home::new();
    let client = Client::of(&home, "");
    let tools = client.runtime.block_on(client.service.list_all_tools()).unwrap();
    let names: Vec<_> = tools.iter().map(|tool| &*tool.name).collect();
    assert_eq!(names, ["file_history", "limits", "search", "session", "usage"]);
    assert!(tools.iter().all(|tool| tool.annotations.as_ref().unwrap().read_only_hint == Some(true)));
    assert!(json!(tools).to_string().len() < 8000);
}

#[test]
fn usage_equals_the_command_lines_and_follows_the_logs() {
    let home = Home::fixture();
    let client = Client::of(&home, "");
    let (ours, report) = (client.call("usage", json!({ "by": "agent, Model" })), home.json("report --by agent,model"));
    assert_eq!(ours["totals"], report["totals"]);
    let keys = |rows: &Value| {
        let of_row = |row: &Value| ["agent", "model", "totalTokens"].map(|key| row[key].clone());
        rows.as_array().unwrap().iter().map(of_row).collect::<Vec<_>>()
    };
    assert_eq!(keys(&ours["rows"]), keys(&report["rows"]));

    home.log(claude::LOG, &[claude::answer("later", 0, [7, 0, 0, 0])]);
    let before = report["totals"]["totalTokens"].as_u64().unwrap();
    assert_eq!(client.call("usage", json!({}))["totals"]["totalTokens"], before + 7);
}

#[test]
fn what_has_no_price_costs_null() {
    let home = Home::new().with_log(claude::LOG, &[claude::answer("a", 0, [7, 0, 0, 0]).with("message.model", "new")]);
    let usage = Client::of(&home, "").call("usage", json!({ "by": "model" }));
    assert_eq!(usage["rows"], json!([{ "model": "new", "totalTokens": 7, "totalCost": null, "unpricedTokens": 7 }]));
    assert_eq!(usage["totals"]["totalCost"], Value::Null);
    assert!(usage["notes"][0].as_str().unwrap().starts_with("Cost leaves out 7 tokens of new"));
}

#[test]
fn figures_that_a_store_lacks_are_null() {
    let totals = |agent| {
        let (home, options) = fixture(agent);
        Client::of(&home, &options).call("usage", json!({}))["totals"].take()
    };
    let (crush, droid, aider) = (totals("crush"), totals("droid"), totals("aider"));
    assert!(
        [&crush["inputTokens"], &droid["calls"], &aider["totalTokens"], &aider["totalCost"]]
            .iter()
            .all(|it| it.is_null())
    );
    assert!(droid["inputTokens"].as_u64().unwrap() > 0);
}

#[test]
fn a_files_history_holds_no_key_line_and_no_prompt_from_before_the_servers_start() {
    let key = |middle| format!("-----BEGIN PRIVATE KEY-----\nZq1\nZq2\nZq3\n{middle}\n-----END PRIVATE KEY-----");
    let edit = json!({ "file_path": "/home/ada/shop/id.pem", "old_string": key("Zq4"), "new_string": key("Zq5") });
    let call = json!([{ "type": "tool_use", "id": "t", "name": "Edit", "input": edit }]);
    let later = 30 * 24 * 60;
    let lines = [
        claude::user("p", 0, "an old matter"),
        claude::answer("a", later, [1, 0, 0, 1]).with("message.content", call),
        claude::user("r", later, json!([{ "tool_use_id": "t", "type": "tool_result", "content": "done" }])),
    ];
    let home = Home::new().with_log(claude::LOG, &lines);
    let since = format!("--since {}", &time(later)[..10]);
    for (options, prompt) in [("", json!("an old matter")), (&since, Value::Null)] {
        let history = Client::of(&home, options).call("file_history", json!({ "path": "id.pem" }));
        assert_eq!((&history["file"]["edits"], &history["changes"][0]["prompt"]), (&json!(1), &prompt));
        assert!(!history.to_string().contains("Zq"), "{history}");
    }
}

#[test]
fn limits_follow_an_edited_config() {
    let home = Home::new();
    let client = Client::of(&home, "");
    assert_eq!(client.call("limits", json!({}))["budgets"], json!([]));
    home.write(CONFIG, "[[budgets]]\nper = \"day\"\nusd = 20\n");
    assert_eq!(client.call("limits", json!({}))["budgets"][0]["limitCost"], 20.0);
}

#[test]
fn pages_hold_every_message_and_hit_once() {
    let prompt = |minute| claude::user(&format!("p{minute}"), minute, format!("otter {minute} {}", "é ".repeat(9000)));
    let home = Home::new().with_log(claude::LOG, &(0..25).map(prompt).collect::<Vec<_>>());
    let client = Client::of(&home, "");

    let pages = client.pages("session", json!({ "session": "on" }));
    assert!(pages[0]["warnings"][0].as_str().unwrap().starts_with("From now on pawtrail copies"));
    assert!(all(&pages, "messages").map(|message| message["n"].as_u64().unwrap()).eq(0..25));
    let parts = client.pages("session", json!({ "session": "one", "message": 3 }));
    let whole: String = parts.iter().map(|part| part["text"].as_str().unwrap()).collect();
    assert_eq!(whole.trim(), format!("otter 3 {}", "é ".repeat(9000)).trim());

    let pages = client.pages("search", json!({ "text": "otter" }));
    let hits = all(&pages, "sessions").flat_map(|session| session["hits"].as_array().unwrap());
    let mut times: Vec<_> = hits.map(|hit| hit["at"].as_str().unwrap()).collect();
    times.sort();
    assert!(times.len() == 25 && times.is_sorted_by(|earlier, later| earlier < later));
    assert_eq!(client.call("session", json!({ "session": "one", "from": times[24] }))["messages"][0]["n"], 24);
}

#[test]
fn no_tool_gives_a_secret_or_a_piece_of_one() {
    let secret = format!("ghp_{}", "Zq9".repeat(12));
    let edit = json!({ "file_path": "/home/ada/shop/key.rs", "old_string": "old", "new_string": secret });
    let lines = [
        // Both the title and a snippet end inside the secret.
        claude::user("p", 0, format!("otter {} {secret} {} {secret}", "x".repeat(180), "y".repeat(60))),
        claude::user("q", 1, format!("otter {} {secret}", "x".repeat(200))),
        claude::answer("a", 2, [1, 0, 0, 1])
            .with("message.content", json!([{ "type": "tool_use", "id": "t", "name": "Edit", "input": edit }])),
        claude::user("r", 3, json!([{ "tool_use_id": "t", "type": "tool_result", "content": secret }])),
    ];
    let home = Home::new().with_log(claude::LOG, &lines);
    let client = Client::of(&home, "");
    for (tool, arguments) in [
        ("search", json!({ "text": "otter" })),
        ("session", json!({ "session": "one" })),
        ("session", json!({ "session": "one", "message": 2 })),
        ("file_history", json!({ "path": "key.rs" })),
        ("usage", json!({ "by": "session" })),
    ] {
        let answer = client.try_call(tool, arguments).unwrap();
        assert!(answer.contains("[secret]") && !answer.contains("Zq9"), "{tool}: {answer}");
    }
    assert_eq!(client.call("search", json!({ "text": secret }))["sessions"], json!([]));
    let changes = client.call("file_history", json!({ "path": "key.rs" }))["changes"].take();
    assert_eq!(changes[0]["diff"], "-old\n+[secret]\n");
}

#[test]
fn the_servers_own_filters_cannot_be_widened() {
    let home =
        Home::new().with_log(claude::LOG, &[claude::user("p", 0, "otter"), claude::answer("a", 1, [7, 0, 0, 0])]);
    let client = Client::of(&home, "--project other");
    assert_eq!(client.call("search", json!({ "text": "otter" }))["sessions"], json!([]));
    assert!(client.try_call("session", json!({ "session": "one" })).unwrap_err().contains("no session"));
    assert!(client.try_call("usage", json!({ "project": "shop" })).unwrap_err().contains("--project other"));
}

#[test]
fn a_wrong_question_is_told_why() {
    let home = Home::fixture();
    let client = Client::of(&home, "");
    for (tool, arguments, cause) in [
        ("usage", json!({ "by": "colour" }), "`colour` is none of hour"),
        ("usage", json!({ "since": "soon" }), "soon"),
        ("usage", json!({ "sinse": "7d" }), "unknown field `sinse`"),
        ("usage", json!({ "agent": "catpaw" }), "catpaw is switched off"),
        ("search", json!({ "text": " " }), "no text"),
    ] {
        let error = client.try_call(tool, arguments).unwrap_err();
        assert!(error.contains(cause), "{error}");
    }
}

#[test]
fn a_title_is_shown_only_if_the_servers_filters_take_all_that_it_tells_of() {
    let later = 30 * 24 * 60;
    let title = |session: &str, text: &str| json!({ "type": "ai-title", "aiTitle": text, "sessionId": session });
    let home = Home::new();
    for (session, first, text, given) in [
        ("prompted", 0, "zanzibar", None),
        ("titled", 0, "hello", Some("zanzibar plans")),
        ("fork", later, "hello", Some("zanzibar plans (fork #1)")),
        ("recent", later, "heron", None),
        ("renamed", later, "hello", Some("heron plans")),
    ] {
        let lines = [
            claude::user(&format!("{session}-p"), first, text),
            claude::user(&format!("{session}-q"), later + 1, "otter"),
            claude::answer(session, later + 2, [1, 0, 0, 1]),
        ];
        let lines =
            lines.map(|line| line.with("sessionId", session)).into_iter().chain(given.map(|it| title(session, it)));
        home.log(format!(".claude/projects/-home-ada-shop/{session}.jsonl"), &lines.collect::<Vec<_>>());
    }
    let since = &time(later)[..10];
    for (options, hidden) in [(String::new(), 0), (format!("--since {since}"), 3)] {
        let client = Client::of(&home, &options);
        let found = client.call("search", json!({ "text": "otter", "since": since }))["sessions"].take();
        let counted = client.call("usage", json!({ "by": "session", "since": since }))["rows"].take();
        let read = ["prompted", "titled", "fork", "recent", "renamed"]
            .map(|id| client.call("session", json!({ "session": id })));
        for rows in [found, counted, json!(read)] {
            let with =
                |word| rows.as_array().unwrap().iter().filter(|row| row["title"].to_string().contains(word)).count();
            assert_eq!([with("zanzibar"), with("heron"), with("null")], [3 - hidden, 2, hidden], "{options}: {rows}");
        }
    }
}

#[test]
fn a_files_pages_hold_every_change_once_and_no_prompt_from_another_project() {
    let edit = |minute: i64| {
        let input = json!({ "file_path": "/home/ada/shop/a.rs", "old_string": "a", "new_string": "b".repeat(minute as usize * 9) });
        let call = json!([{ "type": "tool_use", "id": format!("t{minute}"), "name": "Edit", "input": input }]);
        claude::answer(&format!("a{minute}"), minute, [1, 0, 0, 1]).with("message.content", call)
    };
    let prompt = claude::user("p", 0, "zanzibar").with("cwd", "/home/ada/blog");
    let home = Home::new().with_log(claude::LOG, &[prompt].into_iter().chain((1..=120).map(edit)).collect::<Vec<_>>());
    for (options, prompt) in [("", json!("zanzibar")), ("--project shop", Value::Null)] {
        let pages = Client::of(&home, options).pages("file_history", json!({ "path": "a.rs" }));
        let times: Vec<_> = all(&pages, "changes").map(|change| change["at"].as_str().unwrap()).collect();
        assert!(times.len() == 120 && times.is_sorted_by(|later, earlier| later > earlier));
        assert!(all(&pages, "changes").all(|change| change["prompt"] == prompt));
    }
}
