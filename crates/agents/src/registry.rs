use crate::read::Encrypted;
use crate::{Reader, Root};

/// All that pawtrail knows of one agent. Discovery, health, help and the watchdog derive from it.
#[derive(Clone, Copy)]
pub struct Agent {
    pub id: &'static str,
    pub label: &'static str,
    /// Read only when the user asks for it.
    pub opt_in: bool,
    /// A good read replaces a source's records, and its removal clears them.
    pub snapshot: bool,
    /// Whether it is looked for in a further Windows home when pawtrail runs on Linux.
    pub read_from_wsl: bool,
    /// A model server. The agents that it serves record the same calls, and nothing ties the two records together.
    pub serves_other_agents: bool,
    /// Only its own roots are read, and the config can add none.
    pub has_fixed_roots: bool,
    /// A root that the user adds in the config is searched like those of the first store.
    pub stores: &'static [Store],
    pub keeps: &'static [Keeps],
    pub fields: &'static [&'static Fields],
    /// What the store cannot tell.
    pub caveats: &'static [&'static str],
    pub deletes_after_days: Option<u16>,
    /// The program and its arguments, of which `{session}` stands for the id.
    pub resume: &'static [&'static str],
    pub evidence: Evidence,
}

impl Agent {
    /// What an entry need not say.
    pub const DEFAULTS: Self = Self {
        id: "",
        label: "",
        opt_in: false,
        snapshot: false,
        read_from_wsl: true,
        serves_other_agents: false,
        has_fixed_roots: false,
        stores: &[],
        keeps: &[Keeps::Tokens, Keeps::Prompts, Keeps::Answers, Keeps::Tools, Keeps::Edits, Keeps::Cwd],
        fields: &[],
        caveats: &[],
        deletes_after_days: None,
        resume: &[],
        evidence: Evidence::PeerReaders,
    };
}

#[derive(Clone, Copy)]
pub struct Store {
    pub roots: &'static [Root],
    pub files: &'static [Files],
}

/// Which files below a root are sources, and who reads them.
#[derive(Clone, Copy)]
pub struct Files {
    /// A glob for each name on the way, or `**` for any depth. If it is empty, the root itself is the source.
    pub pattern: &'static str,
    /// Globs for names of files and folders to pass over, such as backups.
    pub except: &'static [&'static str],
    /// Given a name and all of its folder's names in order, whether another file holds the same.
    pub superseded: Option<fn(&str, &[&str]) -> bool>,
    /// A rule for a file's name that no glob can say.
    pub accepts: fn(&str) -> bool,
    /// False for files that a usage scan need not open, such as a list of titles.
    pub holds_usage: bool,

    pub reader: &'static dyn Reader,
}

impl Files {
    pub const fn new(pattern: &'static str, reader: &'static dyn Reader) -> Self {
        Self { pattern, except: &[], superseded: None, accepts: |_| true, holds_usage: true, reader }
    }

    pub const fn encrypted(pattern: &'static str) -> Self {
        Self::new(pattern, &Encrypted)
    }

    pub const fn except(self, except: &'static [&'static str]) -> Self {
        Self { except, ..self }
    }

    pub const fn unless_superseded(self, superseded: fn(&str, &[&str]) -> bool) -> Self {
        Self { superseded: Some(superseded), ..self }
    }

    pub const fn only_if(self, accepts: fn(&str) -> bool) -> Self {
        Self { accepts, ..self }
    }

    pub const fn without_usage(self) -> Self {
        Self { holds_usage: false, ..self }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Keeps {
    Tokens,
    Prompts,
    Answers,
    Tools,
    Edits,
    Cwd,
}

/// The best evidence that a reader's rules rest on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
pub enum Evidence {
    #[strum(to_string = "a recording")]
    Recording,
    #[strum(to_string = "the agent's source")]
    AgentSource,
    #[strum(to_string = "other readers")]
    PeerReaders,
}

/// The fields that a reader depends on in one kind of record.
///
/// The ledger stores which were seen by position, so add a name only at the end.
#[derive(Debug)]
pub struct Fields {
    pub kind: &'static str,
    pub names: &'static [&'static str],
}
