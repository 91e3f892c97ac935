//! Makes a registry entry of each `[plugins.ID]` in the config.

use std::path::{Path, PathBuf};
use std::time::Duration;

use pawtrail_agents::{AGENTS, Agent, Files, Keeps, Shape, Store};
use pawtrail_scan::{Plugin, Program};
use serde::Deserialize;

use crate::agents::find_agent;

const DEFAULT_TIMEOUT_SECONDS: u16 = 30;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct PluginConfig {
    label: Option<String>,
    pub roots: Vec<PathBuf>,
    /// The agent whose reader fits.
    like: Option<String>,
    command: Option<Vec<String>>,
    files: Option<String>,
    shape: Option<SourceShape>,
    revision: Option<u32>,
    timeout: Option<std::num::NonZeroU16>,
    /// False for a program that gives only conversations.
    tokens: Option<bool>,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "lowercase")]
enum SourceShape {
    File,
    Sqlite,
    Folder,
}

impl PluginConfig {
    pub fn check(&self, id: &str) -> Result<(), String> {
        let is_plain = |byte: u8| byte.is_ascii_lowercase() || byte.is_ascii_digit() || byte == b'-';
        let steps: Vec<_> =
            self.files.iter().flat_map(|files| files.split('/')).filter(|step| !step.is_empty()).collect();
        let has_program_keys = self.files.is_some()
            || self.shape.is_some()
            || self.revision.is_some()
            || self.timeout.is_some()
            || self.tokens.is_some();
        let fault = match (&self.like, &self.command) {
            _ if id.is_empty() || !id.bytes().all(is_plain) => "an id is made of a-z, 0-9 and -",
            _ if find_agent(AGENTS, id).is_ok() => "pawtrail reads this agent itself; choose another id, or remove it",
            _ if self.roots.is_empty() => "`roots` names no path",
            (Some(_), None) if has_program_keys => {
                "`files`, `shape`, `revision`, `timeout` and `tokens` go with `command`"
            }
            (Some(like), None) if find_agent(AGENTS, like)?.has_fixed_roots => {
                "that agent is read only in its own folders"
            }
            (Some(_), None) => return Ok(()),
            (None, Some(command)) if command.is_empty() => "`command` names no program",
            (None, Some(_)) if steps.last() == Some(&"**") || steps.windows(2).any(|pair| pair == ["**", "**"]) => {
                "in `files`, a name must follow `**`, as in `**/*.jsonl`"
            }
            (None, Some(_)) => return Ok(()),
            _ => "give either `like` or `command`",
        };
        Err(fault.into())
    }

    /// Its entry lives as long as the built-in ones. `place` makes a path in the config whole.
    pub fn agent(&self, id: &str, place: impl Fn(&Path) -> PathBuf) -> &'static Agent {
        let id: &'static str = id.to_owned().leak();
        let label: &'static str = self.label.clone().map_or(id, |label| label.leak());
        let only_store = |files| &*vec![Store { roots: &[], files }].leak();
        let like = self.like.as_deref().and_then(|like| find_agent(AGENTS, like).ok());
        let agent = match like {
            Some(like) => Agent {
                stores: only_store(like.stores[0].files),
                snapshot: like.snapshot,
                keeps: like.keeps,
                fields: like.fields,
                ..Agent::DEFAULTS
            },
            None => {
                let pattern = self.files.clone().unwrap_or_default().leak();
                let reader = Box::leak(Box::new(self.plugin(id, place)));
                let keeps = &[Keeps::Tokens, Keeps::Prompts, Keeps::Answers, Keeps::Tools, Keeps::Cwd];
                let keeps = &keeps[usize::from(self.tokens == Some(false))..];
                Agent {
                    stores: only_store(vec![Files::new(pattern, reader)].leak()),
                    keeps,
                    fields: &[&Plugin::FIELDS],
                    ..Agent::DEFAULTS
                }
            }
        };
        let caveats = &["It is a plugin from your config."];
        Box::leak(Box::new(Agent { id, label, caveats, ..agent }))
    }

    fn plugin(&self, id: &'static str, place: impl Fn(&Path) -> PathBuf) -> Plugin {
        let mut words = self.command.iter().flatten().cloned();
        let named = PathBuf::from(words.next().unwrap_or_default());
        let whole = |path: &Path| std::path::absolute(place(path)).unwrap_or_else(|_| place(path));
        let program = Program {
            // A bare name is looked for in `PATH`.
            path: if named.components().count() > 1 { whole(&named) } else { named },
            arguments: words.collect(),
            folder: whole(Path::new(".")),
            timeout: Duration::from_secs(self.timeout.map_or(DEFAULT_TIMEOUT_SECONDS, Into::into).into()),
        };
        let shape = match self.shape {
            None | Some(SourceShape::File) => Shape::File,
            Some(SourceShape::Sqlite) => Shape::Database,
            Some(SourceShape::Folder) => Shape::Folder,
        };
        Plugin { id, program, shape, revision: self.revision.unwrap_or(1), hangs: Default::default() }
    }
}
