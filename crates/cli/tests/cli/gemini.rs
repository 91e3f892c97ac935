//! Gemini CLI's counting rules and roots.

use serde_json::{Value, json};

use crate::home::{Home, buckets};
use crate::stores::Edit;
use crate::stores::gemini::{LOG, answer, header};

#[test]
fn cache_comes_out_of_input_and_thoughts_go_into_output() {
    let home = Home::new();
    home.log(
        LOG,
        &[header("chat"), answer("a", 1, [1000, 600, 50, 20]).with("tokens.tool", 7).with("tokens.total", 1077)],
    );
    let totals = home.totals();
    assert_eq!((buckets(&totals), &totals["reasoningTokens"]), ([407, 600, 0, 70], &json!(20)));
}

#[test]
fn the_last_copy_with_counts_wins() {
    let (home, copy) = (Home::new(), |input| answer("a", 1, [input, 0, 0, 0]));
    home.log(LOG, &[header("chat"), copy(100)]);
    assert_eq!(home.tokens(), 100);
    home.log(LOG, &[copy(90), copy(0).with("tokens", Value::Null)]);
    assert_eq!(home.tokens(), 90);
}

#[test]
fn rewound_and_removed_messages_were_billed() {
    let home = Home::new();
    home.log(LOG, &[header("chat"), answer("a", 1, [100, 0, 0, 0]), answer("b", 2, [20, 0, 0, 0])]);
    home.log(LOG, &[json!({ "$rewindTo": "b" }), json!({ "$patch": { "removeIds": ["a"] } })]);
    home.log(LOG, &[json!({ "$set": { "messages": [answer("c", 3, [3, 0, 0, 0])] } })]);
    assert_eq!(home.tokens(), 123);
}

#[test]
fn a_document_in_a_hash_folder_and_its_resumed_copy_count_once() {
    // printf /home/ada/shop | sha256sum
    const HASH: &str = "ff0a01d53d837e70275074a42c9709b53c538c1476884575978bc79bc4b8637a";
    let (home, first) = (Home::new(), answer("a", 1, [100, 0, 0, 0]));
    home.write(".gemini/projects.json", json!({ "projects": { "/home/ada/shop": "shop" } }).to_string());
    let document = header("chat").with("messages", json!([first, answer("b", 2, [20, 0, 0, 0])]));
    home.write(format!(".gemini/tmp/{HASH}/chats/session-old.json"), document.to_string());
    home.log(LOG, &[header("chat"), first, answer("c", 3, [3, 0, 0, 0])]);
    assert_eq!(home.tokens_by("project"), ["/home/ada/shop=123"]);
}

#[test]
fn a_subagent_belongs_to_the_session_that_names_its_folder() {
    let home = Home::new().with_variable("GEMINI_CLI_HOME", "~/other");
    home.write("other/.gemini/tmp/shop/.project_root", "/home/ada/shop\n");
    home.log("other/.gemini/tmp/shop/chats/chat/child.jsonl", &[header("child"), answer("a", 1, [20, 0, 0, 0])]);
    home.log(LOG, &[header("unread"), answer("b", 1, [100, 0, 0, 0])]);
    assert_eq!(home.tokens_by("session --project shop"), ["chat=20"]);
    assert_eq!(home.tokens_by("subagent"), ["child=20"]);
}
