//! gajae-code moves a session by appending a patch to its header, which holds for the entries before it too.

use std::fs::File;
use std::io;
use std::sync::LazyLock;

use memchr::memmem::Finder;
use pawtrail_model::Name;

use super::entry::Entry;
use super::session::{Dialect, Entries, State};
use crate::read::json::{self, filled};
use crate::read::lines::{Position, each_line};
use crate::read::log::{LineFormat, Log};
use crate::read::{Flaw, Progress, ReadError, Reader, Sink, Source, decode_cursor};

const ENTRIES: Entries = Entries(Dialect::Plain);

/// Looks for moves first, and reads a session again from its start when it has gained one.
pub struct Movable;

/// The entries of a session, with its last working directory and the number of moves, if it had any.
struct Moved(Option<(Name, u32)>);

impl Reader for Movable {
    fn read(&self, source: &Source, cursor: Option<&[u8]>, sink: &mut Sink) -> Result<Progress, ReadError> {
        let moved = last_move(source)?;
        let before =
            cursor.and_then(decode_cursor::<(Vec<u8>, Option<(Name, u32)>)>).filter(|(_, known)| *known == moved);
        let progress = Log(Moved(moved.clone())).read(source, before.as_ref().map(|(cursor, _)| &cursor[..]), sink)?;
        Ok(Progress::new(progress.extent, &(progress.cursor, moved)))
    }

    fn still_holds(&self, source: &Source, cursor: &[u8]) -> bool {
        decode_cursor::<Vec<u8>>(cursor).is_some_and(|cursor| Log(ENTRIES).still_holds(source, &cursor))
    }
}

fn last_move(source: &Source) -> io::Result<Option<(Name, u32)>> {
    static PATCH: LazyLock<Finder> = LazyLock::new(|| Finder::new(b"\"header_patch\""));
    let cwd = |line: &[u8]| {
        let text = json::text_of(line);
        let entry = json::parse::<Entry>(&text).ok().filter(|entry| entry.kind.as_deref() == Some("header_patch"))?;
        filled(&entry.patch?.cwd).map(Name::new)
    };
    let (mut last, mut moves) = (None, 0);
    each_line(File::open(source.path)?, &mut Position::default(), |line| {
        if let Some(cwd) = PATCH.find(line.bytes).and_then(|_| cwd(line.bytes)) {
            moves += 1;
            last = Some((cwd, moves));
        }
    })?;
    Ok(last)
}

impl LineFormat for Moved {
    type State = State;

    fn start(&self, source: &Source, sink: &mut Sink) -> State {
        let mut state = ENTRIES.start(source, sink);
        state.moved.clone_from(&self.0);
        state
    }

    fn passes_over(&self, state: &mut State, line: &[u8], sink: &mut Sink) -> bool {
        ENTRIES.passes_over(state, line, sink)
    }

    fn line(&self, state: &mut State, line: &str, sink: &mut Sink) -> Result<(), Flaw> {
        ENTRIES.line(state, line, sink)
    }
}
