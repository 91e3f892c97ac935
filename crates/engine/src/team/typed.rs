//! Some names reach the server only in disguise. One that the reader has typed can be recognised there, and restored.

use foldhash::HashMap;
use pawtrail_model::Name;
use pawtrail_team::Thread;

/// By the name that a push would send.
pub struct Typed(HashMap<Name, Name>);

impl Typed {
    pub fn of<'a>(names: impl IntoIterator<Item = &'a String>, disguise: fn(Name) -> Name) -> Self {
        Self(names.into_iter().map(|name| (disguise(name.into()), name.into())).collect())
    }

    pub fn restored<'a>(&'a self, sent: &'a str) -> &'a str {
        self.0.get(sent).map_or(sent, Name::as_str)
    }

    pub fn restored_in<'a>(&'a self, Thread { session, subagent }: Thread<'a>) -> Thread<'a> {
        Thread { session: self.restored(session), subagent: subagent.map(|id| self.restored(id)) }
    }
}
