//! Stores that show an agent is in use, and cannot be read.

use serde_json::json;

use crate::home::Home;

#[test]
fn an_encrypted_store_gives_unknown_usage_and_no_alarm() {
    for (id, file) in [
        ("trae", ".config/Trae CN/ModularData/ai-agent/database.db"),
        ("antigravity", ".gemini/antigravity/conversations/a.pb"),
        ("antigravity-cli", ".gemini/antigravity-cli/conversations/a.pb"),
    ] {
        let home = Home::new();
        home.write(file, vec![0xa7; 1 << 20]);
        let health = home.json(&format!("agents {id}"))["agents"][0].take();
        let told = json!([health["status"], health["encryptedFiles"], health["totalTokens"]]);
        assert_eq!(told, json!(["no-tokens", 1, null]), "{id}");
        assert!(home.text("agents").contains("its store is encrypted"), "{id}");
        let report = home.run("daily");
        assert!((report.stdout + &report.stderr).contains(&format!("stored by {id}")), "{id}");
        assert_eq!(home.json("daily")["warnings"], json!([]), "{id}");
    }
}
