//! The JSON Lines that pawtrail and a plugin exchange. `docs/adding-an-agent.md` describes them.

use std::path::Path;

use pawtrail_agents::{Draft, Sink, Utterance};
use pawtrail_model::{Call, Counts, Key, Moment, Origin, Role, ToolUse};
use serde::{Deserialize, Deserializer, de};

const VERSION: u32 = 1;
const FAMILY: &str = "plugin";
const LONGEST_CURSOR: usize = 4096;
const LARGEST_COUNT: u64 = 1_000_000_000_000;

/// An unknown field is an error, since a misspelt count would be a silent zero.
#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "lowercase", deny_unknown_fields)]
enum Line {
    Start { protocol: u32 },
    Call(CallLine),
    Message(MessageLine),
    Title { session: String, text: String },
    End { cursor: Option<String> },
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct CallLine {
    id: String,
    #[serde(deserialize_with = "time")]
    at: Moment,
    session: String,
    model: Option<String>,
    provider: Option<String>,
    cwd: Option<String>,
    input_tokens: Count,
    output_tokens: Count,
    #[serde(default)]
    cache_read_tokens: Count,
    #[serde(default)]
    cache_creation_tokens: Count,
    #[serde(default, rename = "cacheCreation1hTokens")]
    cache_creation_1h_tokens: Count,
    #[serde(default)]
    reasoning_tokens: Count,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct MessageLine {
    id: String,
    #[serde(deserialize_with = "time")]
    at: Moment,
    session: String,
    cwd: Option<String>,
    role: Role,
    text: String,
    tool: Option<String>,
    tool_call: Option<String>,
    #[serde(default)]
    failed: bool,
}

#[derive(Default, Deserialize)]
#[serde(try_from = "u64")]
struct Count(u64);

impl TryFrom<u64> for Count {
    type Error = &'static str;

    fn try_from(count: u64) -> Result<Self, Self::Error> {
        if count <= LARGEST_COUNT { Ok(Self(count)) } else { Err("a count is too large") }
    }
}

fn time<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Moment, D::Error> {
    Moment::parse(&String::deserialize(deserializer)?).ok_or_else(|| de::Error::custom("`at` is not an RFC 3339 time"))
}

pub fn request(path: &Path, cursor: Option<&str>, conversation: bool) -> Vec<u8> {
    let path = path.to_string_lossy();
    let request =
        serde_json::json!({ "protocol": VERSION, "path": path, "cursor": cursor, "conversation": conversation });
    format!("{request}\n").into()
}

/// Gives the sink all of an answer or none of it, and returns the next cursor.
pub fn take(output: &[u8], agent: &str, sink: &mut Sink) -> Result<String, String> {
    let numbered = output.split(|byte| *byte == b'\n').map(<[u8]>::trim_ascii).zip(1_u64..);
    let mut lines = numbered.filter(|(line, _)| !line.is_empty()).map(|(line, number)| {
        serde_json::from_slice::<Line>(line).map_err(|error| {
            // Other errors quote a value, which may be private.
            let cause = error.to_string();
            let names_a_field = ["missing field", "unknown field", "`at`"].iter().any(|start| cause.starts_with(start));
            let cause =
                if names_a_field { cause.split(',').next().unwrap_or_default() } else { "bad JSON, type or value" };
            format!("broke the protocol in line {number}: {cause}")
        })
    });
    match lines.next().transpose()? {
        Some(Line::Start { protocol: VERSION }) => {}
        Some(Line::Start { protocol }) => return Err(format!("speaks protocol {protocol}, and pawtrail {VERSION}")),
        _ => return Err("did not begin with a `start` line".into()),
    }
    let mut records = lines.collect::<Result<Vec<_>, _>>()?;
    let Some(Line::End { cursor }) = records.pop() else { return Err("did not finish with an `end` line".into()) };
    let cursor = cursor.unwrap_or_default();
    if cursor.len() > LONGEST_CURSOR {
        return Err(format!("gave a cursor of more than {LONGEST_CURSOR} bytes"));
    }
    records.iter().find_map(Line::fault).map_or(Ok(()), Err)?;
    for record in records {
        match record {
            Line::Call(call) => call.give(agent, sink),
            Line::Message(message) => message.give(agent, sink),
            Line::Title { session, text } => sink.title(&session, &text, false),
            Line::Start { .. } | Line::End { .. } => {}
        }
    }
    Ok(cursor)
}

impl Line {
    /// What is wrong with it as a record between the first line and the last.
    fn fault(&self) -> Option<&'static str> {
        match self {
            Self::Start { .. } | Self::End { .. } => Some("wrote `start` or `end` twice"),
            Self::Call(CallLine { id, session, .. }) | Self::Message(MessageLine { id, session, .. }) => {
                (id.is_empty() || session.is_empty()).then_some("gave an empty `id` or `session`")
            }
            Self::Title { .. } => None,
        }
    }
}

impl CallLine {
    fn give(self, agent: &str, sink: &mut Sink) {
        let counts = Counts {
            input: self.input_tokens.0,
            cache_read: self.cache_read_tokens.0,
            cache_write: self.cache_creation_tokens.0,
            cache_write_1h: self.cache_creation_1h_tokens.0,
            output: self.output_tokens.0,
            reasoning: self.reasoning_tokens.0,
        };
        let [model, provider, cwd] = [&self.model, &self.provider, &self.cwd].map(Option::as_deref);
        let origin = Origin { session: &*self.session, model, provider, cwd, ..Origin::default() };
        sink.saw(&super::Plugin::FIELDS, self.at, None, &[]);
        sink.call(&origin, Call::new(Key::of(FAMILY, (agent, "call", &self.id)), self.at, counts.into()));
    }
}

impl MessageLine {
    fn give(self, agent: &str, sink: &mut Sink) {
        let tool = matches!(self.role, Role::ToolCall | Role::ToolResult).then(|| ToolUse {
            id: self.tool_call.as_deref().unwrap_or(&self.id).into(),
            name: self.tool.map(Into::into),
            failed: self.failed,
        });
        let identity = Key::of(FAMILY, (agent, "message", &self.id));
        let origin = Origin { session: &*self.session, cwd: self.cwd.as_deref(), ..Origin::default() };
        let draft = Draft { tool, ..Draft::text(self.role, self.text) };
        Utterance { origin: &origin, at: self.at, identity }.send(draft, sink);
    }
}
