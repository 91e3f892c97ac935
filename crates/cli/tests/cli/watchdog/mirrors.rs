//! Small pages of our own, in each publisher's layout, that agree with the embedded rates.

use std::collections::BTreeMap;
use std::net::TcpListener;
use std::sync::{Arc, Mutex};

use super::server::serve;

pub const PAGE: &str = "/pricing.md";
pub const GENAI: &str = "/genai.json";
pub const LITELLM: &str = "/litellm.json";

const PAGE_TEXT: &str = "\
## Model pricing

| Model | Base input tokens | 5m cache writes | 1h cache writes | Cache hits and refreshes | Output tokens |
| --- | --- | --- | --- | --- | --- |
| Claude Sonnet 4.6 | $3 / MTok | $3.75 / MTok | $6 / MTok | $0.30 / MTok | $15 / MTok |
| Claude Opus 5 | $5 / MTok | $6.25 / MTok | $10 / MTok | $0.50 / MTok | $25 / MTok |
| Claude Opus 99 | $7 / MTok | $8.75 / MTok | $14 / MTok | $0.70 / MTok | $35 / MTok |

### Fast mode pricing

| Model | Input | Output |
| --- | --- | --- |
| Claude Opus 5 | $10 / MTok | $50 / MTok |

### Batch processing

| Model | Batch input | Batch output |
| --- | --- | --- |
| Claude Opus 5 | $2.50 / MTok | $12.50 / MTok |
";

const GENAI_TEXT: &str = r#"[
{"id": "anthropic", "models": [{"id": "claude-2", "match": {}, "prices": {"input_mtok": 8, "output_mtok": 24}}]},
{"id": "openai", "models": [{"id": "gpt-5", "match": {}, "prices": {"input_mtok": 1.25, "output_mtok": 10}}]},
{"id": "google", "models": [{"id": "gemini-2.5-flash", "match": {}, "prices": {"input_mtok": 0.3}}]},
{"id": "deepseek", "models": [{"id": "deepseek-v4-pro", "match": {}, "prices": [
  {"prices": {"input_mtok": 0.435}},
  {"constraint": {"start_date": "2026-08-17"}, "prices": {"input_mtok": 0.66}},
  {"constraint": {"start_time": "01:00:00Z", "end_time": "04:00:00Z"}, "prices": {"input_mtok": 1.32}},
  {"constraint": {"start_time": "06:00:00Z", "end_time": "10:00:00Z"}, "prices": {"input_mtok": 1.32}}]}]}
]"#;

const LITELLM_TEXT: &str = r#"{
"gpt-5.2": {"litellm_provider": "openai", "mode": "chat", "input_cost_per_token": 1.75e-6, "output_cost_per_token": 1.4e-5},
"claude-opus-5-20990101": {"litellm_provider": "anthropic", "mode": "chat", "input_cost_per_token": 5e-6, "output_cost_per_token": 2.5e-5},
"claude-opus-5-20990202": {"litellm_provider": "anthropic", "mode": "chat", "input_cost_per_token": 9e-6, "output_cost_per_token": 2.5e-5}
}"#;

pub struct Mirrors {
    pub origin: String,
    pages: Arc<Mutex<BTreeMap<&'static str, String>>>,
}

impl Mirrors {
    pub fn start() -> Self {
        let pages = [(PAGE, PAGE_TEXT), (GENAI, GENAI_TEXT), (LITELLM, LITELLM_TEXT)];
        let pages = Arc::new(Mutex::new(BTreeMap::from(pages.map(|(path, text)| (path, text.to_owned())))));
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let (origin, served) = (format!("http://{}", listener.local_addr().unwrap()), pages.clone());
        serve(move || Ok(listener.accept()?.0), move |path, _| served.lock().unwrap().get(path).cloned());
        Self { origin, pages }
    }

    pub fn options(&self) -> String {
        let origin = &self.origin;
        format!("--rates-url {origin}{PAGE} --genai-prices-url {origin}{GENAI} --litellm-url {origin}{LITELLM}")
    }

    #[track_caller]
    pub fn edit(&self, path: &str, old: &str, new: &str) {
        let mut pages = self.pages.lock().unwrap();
        let page = pages.get_mut(path).unwrap();
        assert!(page.contains(old));
        *page = page.replace(old, new);
    }

    pub fn remove(&self, path: &str) {
        self.pages.lock().unwrap().remove(path);
    }
}
