//! Aider's history: one Markdown file in each project. Its token figures are rounded, so none is counted.

use std::path::Path;

use pawtrail_model::{Call, Edit, Extras, Grain, Key, Moment, Origin, Reported, Role, Tokens, Usd};

use crate::read::edits::between;
use crate::read::utterance::{Draft, Utterance};
use crate::read::{Flaw, Progress, ReadError, Reader, Sink, Source, json, local_time};
use crate::{Agent, Evidence, Files, Keeps, Root, Store};

const FAMILY: &str = "aider";
const FILE: &str = ".aider.chat.history.md";

pub const AIDER: Agent = Agent {
    id: "aider",
    label: "Aider",
    stores: &[
        // For the folders and files that the user names.
        Store {
            roots: &[],
            files: &[
                Files::new("", &History),
                Files::new(FILE, &History),
                Files::new("*/.aider.chat.history.md", &History),
            ],
        },
        Store {
            roots: &[Root::home(FILE), Root::home("*/.aider.chat.history.md"), Root::each_project(FILE)],
            files: &[Files::new("", &History)],
        },
    ],
    keeps: &[Keeps::Prompts, Keeps::Answers, Keeps::Edits, Keeps::Cwd],
    caveats: &[
        "Its token figures are rounded, and can be its own estimates, so none is counted, here or in its analytics log. Its own cost is shown, to about a cent a session.",
        "Its history lies in each project. One that no other agent has worked in needs a root in the config.",
    ],
    evidence: Evidence::AgentSource,
    ..Agent::DEFAULTS
};

struct History;

impl Reader for History {
    fn read(&self, source: &Source, _: Option<&[u8]>, sink: &mut Sink) -> Result<Progress, ReadError> {
        let text = format!("\n{}", json::read_document(source.path)?);
        let whole_lines = text.rsplit_once('\n').map_or("", |(whole, _)| whole);
        let mut chats = whole_lines.split("\n# aider chat started at ").enumerate().skip(1).peekable();
        while let Some((number, chat)) = chats.next() {
            let mut lines = chat.lines();
            let started = lines.next().unwrap_or_default().trim();
            let at = local_time::parse(started).ok_or(Flaw::Missing("start time"));
            let Some(at) = sink.unless_flawed(format_args!("chat {number}"), at) else { continue };
            let digits: String = started.chars().filter(char::is_ascii_digit).collect();
            let id = format!("{digits}-{}", source.folder_name(1).unwrap_or_default());
            let folder = source.path.parent().unwrap_or(source.root);
            let mut chat = Chat {
                id,
                at,
                folder,
                model: None,
                said: 0,
                spent: Usd::ZERO,
                reports: 0,
                spoken: None,
                proposed: Vec::new(),
                sink,
            };
            lines.for_each(|line| chat.take(line));
            // Nothing marks the end of the last message.
            if chats.peek().is_some() || !(chat.spoken.is_some() && chat.sink.holds_back_while_written()) {
                chat.finish_message();
            }
        }
        Ok(Progress::WHOLE)
    }
}

struct Chat<'a, 'sink> {
    id: String,
    at: Moment,
    folder: &'a Path,
    model: Option<&'a str>,
    said: usize,
    spent: Usd,
    reports: usize,
    spoken: Option<(Role, Vec<&'a str>)>,
    /// The last answer's edits, until Aider says which it applied.
    proposed: Vec<Edit>,
    sink: &'a mut Sink<'sink>,
}

impl<'a> Chat<'a, '_> {
    /// An answer can hold headings and quotes too, but Aider's own lines end in two spaces.
    fn take(&mut self, line: &'a str) {
        let own =
            |mark| line.strip_suffix("  ")?.strip_prefix(mark).filter(|rest| rest.is_empty() || rest.starts_with(' '));
        // With both cache figures a report takes two lines, of which each has only one of the marks.
        let first_half =
            line.strip_prefix("> ").filter(|rest| rest.starts_with("Tokens: ") && rest.ends_with(" received."));
        let second_half = Some(line).filter(|line| line.starts_with("Cost: $") && line.ends_with(" session.  "));
        if let Some(notice) = own(">").or(first_half).or(second_half) {
            self.finish_message();
            return self.notice(notice.trim());
        }
        if !self.sink.wants_conversation() {
            return;
        }
        let typed = own("####").map(|typed| typed.strip_prefix(' ').unwrap_or(typed));
        let (role, text) = typed.map_or((Role::Answer, line), |typed| (Role::Prompt, typed));
        if self.spoken.as_ref().is_some_and(|(speaking, _)| *speaking != role) {
            self.finish_message();
        }
        self.spoken.get_or_insert((role, Vec::new())).1.push(text);
    }

    fn notice(&mut self, notice: &'a str) {
        if let Some(named) = notice.strip_prefix("Model: ").or(notice.strip_prefix("Main model: ")) {
            self.model = named.split(' ').next();
        } else if let Some(so_far) = session_cost(notice) {
            self.spend(so_far);
        } else if let Some(command) = notice.strip_prefix("Running ") {
            self.emit(Draft::call(&self.said.to_string(), "run", command));
        } else if let Some(path) = notice.strip_prefix("Applied edit to ") {
            let mut edits: Vec<_> = self.proposed.extract_if(.., |edit| edit.path == path).collect();
            if edits.is_empty() {
                edits.push(Edit::default());
            }
            edits.iter_mut().for_each(|edit| edit.path = self.folder.join(path).to_string_lossy().into());
            self.emit(Draft::call(&self.said.to_string(), "edit", "").with_edits(edits));
        }
    }

    /// Goes by the session's sum, since adding up each message's cost would add up their rounding too.
    fn spend(&mut self, so_far: Usd) {
        let cost = if so_far < self.spent { so_far } else { so_far.beyond(self.spent) };
        (self.spent, self.reports) = (so_far, self.reports + 1);
        let extras = Extras { reported: Reported::new(Some(cost), Tokens::default()), ..Extras::default() };
        let call = Call::new(Key::of(FAMILY, (&self.id, "cost", self.reports)), self.at, Tokens::default());
        let (model, cwd) = (self.model, self.folder.to_str());
        let origin = Origin { session: self.id.as_str(), model, cwd, grain: Grain::Sum, ..Origin::default() };
        self.sink.call(&origin, call.with_extras(extras));
    }

    fn finish_message(&mut self) {
        let Some((role, lines)) = self.spoken.take() else { return };
        let text = lines.join("\n");
        if text.trim().is_empty() {
            return;
        }
        if role == Role::Answer {
            self.proposed = blocks(&lines);
        }
        self.emit(Draft::text(role, text.trim()));
    }

    fn emit(&mut self, draft: Draft) {
        self.said += 1;
        let origin =
            Origin { session: self.id.as_str(), model: self.model, cwd: self.folder.to_str(), ..Origin::default() };
        Utterance { origin: &origin, at: self.at, identity: Key::of(FAMILY, (&self.id, self.said)) }
            .send(draft, self.sink);
    }
}

fn session_cost(notice: &str) -> Option<Usd> {
    let report = Some(notice).filter(|notice| notice.starts_with("Tokens: ") || notice.starts_with("Cost: "))?;
    report.strip_suffix(" session.")?.rsplit_once(" message, $")?.1.parse().ok()
}

/// A SEARCH/REPLACE block is for the file named last before it, inside its fence or above.
fn blocks(answer: &[&str]) -> Vec<Edit> {
    let (mut lines, mut path, mut edits) = (answer.iter().copied(), "", Vec::new());
    while let Some(line) = lines.next() {
        if line.starts_with("<<<<<<< SEARCH") {
            let mut until =
                |end| lines.by_ref().take_while(|line| line.trim_end() != end).collect::<Vec<_>>().join("\n");
            edits.push(between(path, Some(until("=======")), Some(until(">>>>>>> REPLACE"))));
        } else if !line.trim().is_empty() && !line.starts_with("```") {
            path = line.trim_matches([' ', '`', '*', '#', ':']);
        }
    }
    edits
}
