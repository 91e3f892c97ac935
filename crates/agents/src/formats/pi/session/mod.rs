//! Follows a session's file: whose it is, and which of its entries matter.

mod counting;

use std::collections::BTreeMap;
use std::sync::LazyLock;

use counting::Folded;
use memchr::memmem::Finder;
use pawtrail_model::{Content, Merge, Moment, Name, Origin};
use serde::{Deserialize, Serialize};

use super::conversation::Talk;
use super::entry::{self, Entry};
use super::{lineage, openclaw};
use crate::read::head::Head;
use crate::read::json::{self, filled};
use crate::read::log::LineFormat;
use crate::read::{Flaw, Sink, Source};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Dialect {
    Plain,
    /// Leaves alone what Oh My Pi and Kimchi keep in a folder that Pi's variables name.
    Pi,
    /// Takes only Oh My Pi's files from such a folder.
    OmpAmongPi,
    /// A session that copies none of its parent's entries is a subagent, if that parent can have started it.
    Kimchi,
    /// A child agent's usage gets folded into the answer that started it.
    Prime,
    OpenClaw,
}

pub struct Entries(pub Dialect);

#[derive(Default, Serialize, Deserialize)]
pub struct State {
    stage: Stage,
    pub id: Name,
    pub parent: Option<Name>,
    /// Kept only where the parent's file must be found beside it.
    file: Option<String>,
    /// The file of a parent or of a fork's source, until the first entry shows which.
    forebear: Option<Name>,
    /// The oldest session that holds a call owns it.
    born: Option<Moment>,
    cwd: Option<Name>,
    /// Where the session was moved to, which holds for all of it, and how often it was moved.
    pub moved: Option<(Name, u32)>,
    provider: Option<Name>,
    model: Option<Name>,
    has_title_line: bool,
    /// By entry id, the answers that hold a child's usage as well as their own.
    folded: BTreeMap<Name, Folded>,
    talk: Talk,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
enum Stage {
    /// A file without a header is no session.
    #[default]
    BeforeHeader,
    Entries,
    AnotherAgents,
}

/// The types of entry that counting needs.
const COUNTED: &[&str] = &[
    "session",
    "header_patch",
    "message",
    "model_change",
    "compaction",
    "branch_summary",
    "usage",
    "model_usage",
    "child_usage_attributed",
];

impl LineFormat for Entries {
    type State = State;

    fn start(&self, source: &Source, _: &mut Sink) -> State {
        let is_kimchis = self.0 == Dialect::Pi && source.root.ends_with("kimchi/harness/sessions");
        let enclosing = lineage::enclosing_session(source);
        let id = Name::new(lineage::session_named_by(&source.path.to_string_lossy()));
        let spawner = || (self.0 == Dialect::OpenClaw).then(|| openclaw::spawner_of(&id, source)).flatten();
        State {
            stage: if is_kimchis { Stage::AnotherAgents } else { Stage::BeforeHeader },
            parent: enclosing.map(|(_, id)| id.into()).or_else(spawner),
            id,
            file: (self.0 == Dialect::Kimchi).then(|| source.path.to_string_lossy().into()),
            // A fork copies its subagents' files, headers and all, so only the folder tells the copy.
            born: enclosing.map(|(born, _)| born),
            ..State::default()
        }
    }

    fn passes_over(&self, state: &mut State, line: &[u8], sink: &mut Sink) -> bool {
        static USAGE: LazyLock<Finder> = LazyLock::new(|| Finder::new(b"\"usage\""));
        static PING: LazyLock<Finder> = LazyLock::new(|| Finder::new(b"cache-keepalive"));
        if state.stage != Stage::Entries || state.forebear.is_some() {
            return state.stage == Stage::AnotherAgents;
        }
        let head = Head::of(line);
        match head.kind() {
            Some(b"custom") => PING.find(line).is_none(),
            Some(b"entry_patch" | b"session_init") => true,
            _ if sink.wants_conversation() => false,
            Some(b"message") => {
                head.nested.starts_with(br#"{"role":"user","#)
                    || (head.nested.starts_with(br#"{"role":"toolResult","#) && USAGE.find(line).is_none())
            }
            Some(kind) => !COUNTED.iter().any(|counted| counted.as_bytes() == kind),
            None => false,
        }
    }

    fn line(&self, state: &mut State, text: &str, sink: &mut Sink) -> Result<(), Flaw> {
        let entry: Entry = match json::parse(text) {
            Ok(entry) => entry,
            Err(Flaw::BadValue(_)) if is_of_no_concern(text) => return Ok(()),
            Err(flaw) => {
                // It may have been the header, which must not cost the session its calls.
                state.stage = self.stage_after_header(state);
                return Err(flaw);
            }
        };
        let at = entry::moment(&entry.timestamp);
        match entry.kind.as_deref().unwrap_or_default() {
            "title" if self.0 == Dialect::Pi => state.stage = Stage::AnotherAgents,
            "title" => state.has_title_line = true,
            "session" => self.header(state, &entry, at),
            _ if state.stage != Stage::Entries => return Ok(()),
            kind => {
                if let Some(forebear) = state.forebear.take() {
                    let is_subagent = at >= state.born
                        && state.file.as_ref().is_some_and(|own| lineage::may_have_started(&forebear, own.as_ref()));
                    state.parent = is_subagent.then(|| lineage::session_named_by(&forebear).into());
                }
                self.count(state, kind, &entry, at, sink)?;
            }
        }
        if sink.wants_conversation() && state.stage != Stage::AnotherAgents {
            let mut talk = std::mem::take(&mut state.talk);
            talk.read(self.0, &entry, at, &self.origin(state), sink);
            state.talk = talk;
        }
        Ok(())
    }

    fn pause(&self, state: &mut State, sink: &mut Sink) {
        if state.stage == Stage::AnotherAgents {
            sink.content = Content::AnotherAgents;
        }
    }
}

/// Other kinds of entry may give our field names other types.
fn is_of_no_concern(text: &str) -> bool {
    #[derive(Deserialize)]
    struct Kind {
        r#type: Option<String>,
    }
    json::parse::<Kind>(text).is_ok_and(|kind| kind.r#type.is_none_or(|kind| !COUNTED.contains(&kind.as_str())))
}

impl State {
    /// For entries that are known to be a session's, header or not.
    pub fn of_session(id: &str, parent: Option<Name>) -> Self {
        Self { stage: Stage::Entries, id: id.into(), parent, ..Self::default() }
    }

    fn switch_model(&mut self, provider: Option<&str>, model: Option<&str>) {
        if model.is_some() {
            (self.provider, self.model) = (provider.map(Name::new), model.map(Name::new));
        }
    }
}

impl Entries {
    fn origin<'a>(&self, state: &'a State) -> Origin<&'a str> {
        // What was read after a move takes the place of what was read before it.
        let moves = state.moved.as_ref().map_or(0, |(_, moves)| *moves);
        Origin {
            session: state.parent.as_ref().unwrap_or(&state.id),
            subagent: state.parent.as_ref().map(|_| state.id.as_str()),
            model: state.model.as_deref(),
            provider: state.provider.as_deref(),
            cwd: state.moved.as_ref().map(|(cwd, _)| cwd).or(state.cwd.as_ref()).map(Name::as_str),
            merge: if self.0 == Dialect::Prime { Merge::Smallest } else { Merge::Largest },
            precedence: state.born.map_or(i64::MAX, Moment::millis) - i64::from(moves),
            ..Origin::default()
        }
    }

    fn stage_after_header(&self, state: &State) -> Stage {
        if self.0 == Dialect::OmpAmongPi && !state.has_title_line { Stage::AnotherAgents } else { Stage::Entries }
    }

    fn header(&self, state: &mut State, header: &Entry, at: Option<Moment>) {
        state.stage = self.stage_after_header(state);
        state.id = filled(&header.id).unwrap_or(&state.id).into();
        state.cwd = filled(&header.cwd).map(Name::new);
        state.born = state.born.or(at);
        let forebear = filled(&header.parent_session);
        match self.0 {
            Dialect::Kimchi => state.forebear = forebear.map(Name::new),
            Dialect::Prime if header.rlm_depth.is_some_and(|depth| depth > 0) => {
                state.parent = forebear.map(lineage::session_named_by).map(Name::new)
            }
            _ => {}
        }
    }
}
