//! A step that ran a tool. Each tool has a body of its own, of which a few are known.

use prost::Message;

use crate::read::protobuf::FirstText;

const DONE: i64 = 3;
const CLEARED: i64 = 5;
/// Invalid, cancelled, failed and interrupted.
const FAILURES: [i64; 4] = [4, 6, 7, 12];

pub struct Outcome {
    pub call: String,
    pub failed: bool,
    pub output: String,
}

#[derive(Message)]
struct Metadata {
    /// Its id comes first.
    #[prost(message, optional, tag = "4")]
    call: Option<FirstText>,
}

#[derive(Message)]
struct Body {
    #[prost(message, required, tag = "14")]
    view: View,
    #[prost(message, required, tag = "28")]
    command: Command,
    #[prost(message, required, tag = "47")]
    mcp: Mcp,
}

#[derive(Message)]
struct View {
    #[prost(string, tag = "4")]
    content: String,
}

#[derive(Message)]
struct Command {
    #[prost(string, tag = "4")]
    stdout: String,
    #[prost(string, tag = "5")]
    stderr: String,
    #[prost(int32, tag = "6")]
    exit_code: i32,
    #[prost(message, required, tag = "21")]
    combined: FirstText,
}

#[derive(Message)]
struct Mcp {
    #[prost(string, tag = "3")]
    result: String,
}

/// `None` for a step that ran no tool, or has not ended.
pub fn outcome(status: i64, metadata: &[u8], payload: &[u8]) -> Option<Outcome> {
    let has_failed = FAILURES.contains(&status);
    let call = Metadata::decode(metadata).ok()?.call.filter(|_| has_failed || matches!(status, DONE | CLEARED))?.text;
    let Body { view, command, mcp } = Body::decode(payload).unwrap_or_default();
    let outputs = [view.content, mcp.result, command.combined.text, command.stdout + &command.stderr];
    let output = outputs.into_iter().find(|output| !output.is_empty()).unwrap_or_default();
    Some(Outcome { call, failed: has_failed || command.exit_code != 0, output })
}
