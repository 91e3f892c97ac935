//! A file for each session: its fields on the first line, and then a line for each message.

use pawtrail_model::{Doubt, Extras, Key, Moment, Name, Origin, Tokens};
use serde::{Deserialize, Serialize};

use super::conversation::Stored;
use super::{FAMILY, file_scope, tokens};
use crate::read::head::Head;
use crate::read::json::{self, Count, Text};
use crate::read::log::LineFormat;
use crate::read::{Flaw, Sink, Source};

pub struct SessionFile;

#[derive(Default, Serialize, Deserialize)]
pub struct State {
    session: Name,
    cwd: Option<Name>,
    is_past_head: bool,
    tokens: Tokens,
    /// Without sums, the counters describe only the latest request.
    doubt: Option<Doubt>,
    last_message: Option<Moment>,
}

#[derive(Deserialize)]
struct Header<'a> {
    #[serde(borrow)]
    description: Option<Text<'a>>,
    working_dir: Option<Name>,
    input_tokens: Option<Count>,
    output_tokens: Option<Count>,
    accumulated_input_tokens: Option<Count>,
    accumulated_output_tokens: Option<Count>,
}

impl State {
    fn origin(&self) -> Origin<&str> {
        Origin { session: &self.session, cwd: self.cwd.as_deref(), rank: 1, doubt: self.doubt, ..Origin::default() }
    }
}

impl LineFormat for SessionFile {
    type State = State;

    fn start(&self, source: &Source, _: &mut Sink) -> State {
        State { session: source.stem().into(), ..State::default() }
    }

    /// Of a message, usage needs only the time.
    fn passes_over(&self, state: &mut State, line: &[u8], sink: &mut Sink) -> bool {
        let created = Head::of(line).integer(b",\"created\":");
        let created = created.filter(|_| state.is_past_head && !sink.wants_conversation());
        state.last_message = state.last_message.max(created.and_then(Moment::from_seconds));
        created.is_some()
    }

    fn line(&self, state: &mut State, line: &str, sink: &mut Sink) -> Result<(), Flaw> {
        if state.is_past_head {
            let message: Stored = json::parse(line)?;
            state.last_message = state.last_message.max(Moment::from_seconds(message.created));
            return if sink.wants_conversation() { message.read(&state.origin(), sink) } else { Ok(()) };
        }
        let head: Header = json::parse(line)?;
        state.is_past_head = true;
        state.doubt = head.accumulated_input_tokens.is_none().then_some(Doubt::MayBeShort);
        let input = Count::or_zero(head.accumulated_input_tokens.or(head.input_tokens));
        let output = Count::or_zero(head.accumulated_output_tokens.or(head.output_tokens));
        (state.cwd, state.tokens) = (head.working_dir, tokens([input, 0, 0, output]));
        sink.title(&state.session, &head.description.unwrap_or_default(), false);
        Ok(())
    }

    fn pause(&self, state: &mut State, sink: &mut Sink) {
        if let Some(at) = state.last_message {
            let (series, scope) = (Key::of(FAMILY, &state.session), Some(file_scope(&state.session)));
            sink.sole_total(series, at, scope, state.origin(), state.tokens, Extras::default());
        }
    }
}
