/// An agent whose hooks pawtrail knows. Its name is the argument of `pawtrail hook`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, strum::Display, strum::VariantArray)]
#[strum(serialize_all = "lowercase")]
pub enum Hooked {
    Claude,
    Codex,
    Gemini,
    Qwen,
    Droid,
    Copilot,
    Vscode,
    Cursor,
    Antigravity,
    Opencode,
    Pi,
}

impl Hooked {
    pub const ALL: &[Self] = <Self as strum::VariantArray>::VARIANTS;

    /// By its own name, its origin, its id in the ledger or its label.
    pub fn named(name: &str) -> Option<Self> {
        let names = |agent: Self| [agent.origin(), agent.agent_id(), agent.label()];
        Self::ALL.iter().copied().find(|agent| names(*agent).iter().any(|known| known.eq_ignore_ascii_case(name)))
    }

    pub(crate) fn of_origin(origin: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|agent| agent.origin() == origin)
    }

    /// Its name in the pet folder, which is Codogotchi's where that has one.
    pub fn origin(self) -> &'static str {
        match self {
            Self::Claude => "claude_code",
            Self::Vscode => "vscode",
            _ => self.agent_id(),
        }
    }

    /// Its id in the ledger.
    pub fn agent_id(self) -> &'static str {
        self.names().0
    }

    pub fn label(self) -> &'static str {
        self.names().1
    }

    fn names(self) -> (&'static str, &'static str) {
        match self {
            Self::Claude => ("claude", "Claude Code"),
            Self::Codex => ("codex", "Codex"),
            Self::Gemini => ("gemini", "Gemini CLI"),
            Self::Qwen => ("qwen", "Qwen Code"),
            Self::Droid => ("droid", "Droid"),
            Self::Copilot => ("copilot", "Copilot CLI"),
            Self::Vscode => ("copilot-vscode", "VS Code Copilot"),
            Self::Cursor => ("cursor", "Cursor"),
            Self::Antigravity => ("antigravity", "Antigravity"),
            Self::Opencode => ("opencode", "OpenCode"),
            Self::Pi => ("pi", "Pi"),
        }
    }
}

pub fn origin_label(origin: &str) -> &str {
    Hooked::of_origin(origin).map_or(origin, |agent| agent.label())
}

/// An origin's id in the ledger.
pub fn agent_of(origin: &str) -> &str {
    Hooked::of_origin(origin).map_or(origin, |agent| agent.agent_id())
}
