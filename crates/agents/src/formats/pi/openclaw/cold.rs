use serde::Deserialize;

use super::{ENTRIES, spawner_of};
use crate::formats::pi::session::State;
use crate::read::json::{self, Text};
use crate::read::log::LineFormat;
use crate::read::{Flaw, Sink, Source};

/// An idle transcript that was moved out of the database, with a line for each of its rows.
pub struct Cold;

impl LineFormat for Cold {
    type State = State;

    fn start(&self, source: &Source, _: &mut Sink) -> State {
        State::of_session(source.stem(), spawner_of(source.stem(), source))
    }

    fn line(&self, state: &mut State, text: &str, sink: &mut Sink) -> Result<(), Flaw> {
        #[derive(Deserialize)]
        struct Line<'a> {
            #[serde(borrow)]
            kind: Text<'a>,
            row: Option<Row<'a>>,
        }
        #[derive(Deserialize)]
        struct Row<'a> {
            #[serde(borrow)]
            event_json: Option<Text<'a>>,
        }
        let line: Line = json::parse(text)?;
        if &*line.kind != "event" {
            return Ok(());
        }
        let event = line.row.and_then(|row| row.event_json).ok_or(Flaw::Missing("row.event_json"))?;
        read_event(state, event.as_bytes(), sink)
    }
}

pub fn read_event(state: &mut State, event: &[u8], sink: &mut Sink) -> Result<(), Flaw> {
    if ENTRIES.passes_over(state, event, sink) { Ok(()) } else { ENTRIES.line(state, &json::text_of(event), sink) }
}
