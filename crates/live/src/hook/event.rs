//! What an event means, whatever its agent calls it, and the state that follows.

use super::payload::Payload;
use super::slice_writer::cut;
use super::tools::Class;
use super::{Write, shell};
use crate::{Hooked, Slice, State};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Event {
    SessionStart,
    Prompt(Option<String>),
    /// Antigravity names no prompt, but the first call of a turn stands for one.
    ModelCall,
    BeforeTool,
    AfterTool,
    ToolFailed,
    ToolInterrupted,
    ApprovalWanted,
    /// Claude Code follows a request with a notice that says less.
    ApprovalNotice,
    Answered,
    /// A subagent has an outcome for each of its calls. After one that was denied, Claude Code sends nothing else.
    CallsSettled,
    DialogOpened,
    DialogClosed,
    Interrupted,
    TurnFailed,
    /// Antigravity stops while its background tasks go on.
    TurnPaused,
    TurnOver,
    /// OpenCode also reports this after an error.
    WentIdle,
    SessionFailed,
    SessionOver,
    Deleted,
}

impl Event {
    /// `None` for an event that changes nothing.
    pub fn named(name: &str, sender: Hooked, payload: &Payload) -> Option<Self> {
        let event = match name.to_ascii_lowercase().as_str() {
            "sessionstart" | "session_start" | "session.created" if !payload.is(&["source"], "compact") => {
                Self::SessionStart
            }
            "userpromptsubmit"
            | "userpromptsubmitted"
            | "beforeagent"
            | "beforesubmitprompt"
            | "chat.message"
            | "input" => match payload.prompt() {
                // Qwen repeats the event after each tool, with no prompt.
                None if sender == Hooked::Qwen => return None,
                prompt => Self::Prompt(prompt),
            },
            "preinvocation" => Self::ModelCall,
            "pretooluse" | "beforetool" | "tool.execute.before" | "tool_execution_start" => Self::BeforeTool,
            // Antigravity sends one without a tool after the turn is over.
            "posttooluse" if sender == Hooked::Antigravity && payload.tool().is_none() => return None,
            "posttooluse" | "aftertool" | "tool.execute.after" | "tool_execution_end" => after_tool(sender, payload),
            "posttoolusefailure" if payload.has("is_interrupt") => Self::ToolInterrupted,
            "posttoolusefailure" => Self::ToolFailed,
            // Copilot sends it before it checks its rules, so also when nobody is asked.
            "permissionrequest" if !matches!(sender, Hooked::Copilot | Hooked::Vscode) => Self::ApprovalWanted,
            "permission.asked" | "question.asked" => Self::ApprovalWanted,
            "notification" if asks_for_approval(sender, payload) => Self::ApprovalNotice,
            "permission.replied" | "question.replied" | "question.rejected" => Self::Answered,
            "posttoolbatch" if payload.subagent().is_some() => return Some(Self::CallsSettled),
            "ui_prompt_start" => Self::DialogOpened,
            "ui_prompt_end" => Self::DialogClosed,
            "interrupt" => Self::Interrupted,
            "session.error" if payload.errors().iter().any(|error| error == "MessageAbortedError") => Self::Interrupted,
            "stopfailure" | "erroroccurred" | "session.error" => Self::TurnFailed,
            "stop" | "agentstop" | "afteragent" | "agent_settled" => stop(sender, payload),
            "session.idle" => Self::WentIdle,
            "sessionend" if payload.is(&["reason"], "error") => Self::SessionFailed,
            "sessionend" | "session_shutdown" | "session.deleted" => Self::SessionOver,
            "session_end" => Self::Deleted,
            _ => return None,
        };
        let is_subagents_too =
            event.is_of_tool() || matches!(event, Self::ApprovalWanted | Self::ApprovalNotice | Self::Answered);
        (is_subagents_too || !payload.is_subagent()).then_some(event)
    }

    fn is_of_tool(&self) -> bool {
        matches!(self, Self::BeforeTool | Self::AfterTool | Self::ToolFailed | Self::ToolInterrupted)
    }

    /// `None` leaves the slice as it is.
    pub fn write(&self, event_name: String, payload: &Payload, current: Option<&Slice>) -> Option<Write> {
        let was = current.map_or(State::Idle, |slice| slice.state);
        let tool = payload.tool();
        let class = tool.as_deref().and_then(Class::of);
        // Pi gives a tool's arguments only at its start.
        let started =
            || current.filter(|slice| *self == Self::AfterTool && slice.source_name == tool)?.tool_command.clone();
        let has_command = class == Some(Class::Shell) || *self == Self::ApprovalNotice;
        let command = has_command.then(|| payload.command().or_else(started)).flatten();
        let is_subagents_work = payload.is_subagent() && (self.is_of_tool() || *self == Self::Answered);
        let waiting = current.filter(|_| is_subagents_work && was == State::WaitingForInput);
        let ends_wait = |slice: &Slice| {
            let is_its_tool = slice.source_name == tool && slice.tool_command.as_deref() == command.as_deref().map(cut);
            *self == Self::Answered || (*self != Self::BeforeTool && is_its_tool)
        };
        // A subagent can work on in the background while its parent, or another subagent, needs the user.
        let is_parent_at_rest = is_subagents_work && matches!(was, State::Standby | State::Errored);
        if is_parent_at_rest || waiting.is_some_and(|slice| !ends_wait(slice)) {
            return None;
        }
        let (state, kind) = match self {
            Self::SessionStart => (State::Idle, "session_start"),
            Self::Prompt(_) => (State::Thinking, "prompt_submit"),
            Self::ModelCall if !was.is_in_flight() => (State::Thinking, "prompt_submit"),
            Self::BeforeTool if class == Some(Class::Question) => (State::WaitingForInput, "tool_use"),
            Self::BeforeTool | Self::AfterTool => (tool_state(class, command.as_deref()), "tool_use"),
            Self::ToolInterrupted => (State::Idle, "tool_use"),
            Self::ToolFailed | Self::Answered => (State::Thinking, "tool_use"),
            Self::ApprovalWanted => (State::WaitingForInput, "tool_use"),
            Self::ApprovalNotice if was != State::WaitingForInput => (State::WaitingForInput, "tool_use"),
            Self::DialogOpened if was.is_in_flight() => (State::WaitingForInput, "tool_use"),
            Self::DialogClosed if was.is_in_flight() || was == State::WaitingForInput => (State::Thinking, "tool_use"),
            Self::Interrupted => (State::Idle, "session_end"),
            Self::TurnFailed => (State::Errored, "session_end"),
            Self::TurnPaused => (State::Thinking, "session_end"),
            Self::TurnOver => (State::Standby, "session_end"),
            Self::WentIdle if was.is_in_flight() => (State::Standby, "session_end"),
            Self::SessionFailed if was != State::Errored => (State::Errored, "session_end"),
            Self::SessionOver if was != State::Errored => (State::Idle, "session_end"),
            _ => return None,
        };
        let state = waiting.and_then(|slice| slice.stamps.ending()).unwrap_or(state);
        let error = (state == State::Errored).then(|| error_text(payload)).flatten();
        let name = tool.unwrap_or(event_name);
        Some(Write { state, kind, name, command, error, repo_root: None, terminal_bundle_id: None })
    }
}

fn tool_state(class: Option<Class>, command: Option<&str>) -> State {
    match class {
        Some(Class::Shell) => shell::state_of(command.unwrap_or_default()),
        Some(Class::Edit) => State::Editing,
        Some(Class::Read) => State::Reading,
        Some(Class::Search) => State::Searching,
        Some(Class::Web) => State::WebSearch,
        Some(Class::Question) | None => State::Thinking,
    }
}

fn after_tool(sender: Hooked, payload: &Payload) -> Event {
    let has_failed = match sender {
        Hooked::Gemini => payload.inner(&["tool_response"]).is_some_and(|response| response.has("error")),
        Hooked::Antigravity => payload.has("error"),
        _ => payload.has("isError"),
    };
    if has_failed { Event::ToolFailed } else { Event::AfterTool }
}

fn asks_for_approval(sender: Hooked, payload: &Payload) -> bool {
    match payload.text(&["notification_type"]) {
        Some(kind) => matches!(kind.as_str(), "permission_prompt" | "elicitation_dialog" | "ToolPermission"),
        None => {
            sender == Hooked::Droid
                && payload.text(&["message"]).is_some_and(|text| text.to_lowercase().contains("permission"))
        }
    }
}

fn stop(sender: Hooked, payload: &Payload) -> Event {
    let outcome = payload.text(&["status", "stop_reason", "stopReason"]).unwrap_or_default();
    match outcome.as_str() {
        _ if outcome == "aborted" || payload.has("aborted") => Event::Interrupted,
        "error" | "max_tokens" => Event::TurnFailed,
        _ if sender != Hooked::Antigravity => Event::TurnOver,
        _ if payload.has("error") || payload.is(&["terminationReason"], "error") => Event::TurnFailed,
        _ if payload.has("fullyIdle") => Event::TurnOver,
        _ => Event::TurnPaused,
    }
}

fn error_text(payload: &Payload) -> Option<String> {
    const SIGNS: [&str; 5] = ["rate limit", "ratelimit", "quota", "too many requests", "resource exhausted"];
    let errors = payload.errors();
    let words = errors.join(" ").to_lowercase().replace(['_', '-'], " ");
    let is_limit = SIGNS.iter().any(|sign| words.contains(sign))
        || words.split(|letter: char| !letter.is_alphanumeric()).any(|word| word == "429");
    errors.into_iter().next().map(|error| if is_limit { format!("Rate limit: {error}") } else { error })
}
