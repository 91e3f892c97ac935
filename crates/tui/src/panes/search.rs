//! Search as you type. It runs on a thread of its own, so that no key waits for it.

use std::sync::mpsc::{self, Receiver, Sender};
use std::thread;

use pawtrail_engine::history::{self, Snippet};
use pawtrail_engine::model::{Moment, Name};
use pawtrail_engine::{Current, EngineError, text};
use ratatui::crossterm::event::KeyCode::{self, Backspace, Char, Esc};
use ratatui::layout::Rect;
use ratatui::text::Line;

use super::{Pane, Request, Session};
use crate::Wake;
use crate::canvas::{Canvas, Cut, span};
use crate::chrome::Hint;
use crate::input::{Input, letter};
use crate::list::{Column, List, Row};
use crate::theme::{ACCENT, BOLD, MARKED, PLAIN, QUIET};
use crate::transcript::Transcript;
use crate::view::View;

const MOST_HITS: usize = 100;
const LONGEST_QUERY: usize = 500;
/// Of a snippet's text before its first match, so that the match is in sight on a narrow screen too.
const LEAD_IN: usize = 32;

#[derive(PartialEq)]
struct Message {
    session: Session,
    key: u64,
    /// What matched, as it is written there.
    words: Vec<String>,
}

struct Hit {
    message: Message,
    title: String,
    project: Option<Name>,
    speaker: String,
    at: Moment,
    snippet: Snippet,
}

/// With whether there are more.
type Found = Result<(Vec<Hit>, bool), EngineError>;

pub struct Search {
    pub is_typing: bool,
    query: String,
    /// The query and the scan of the latest search, running or done.
    asked: (String, u64),
    running: Option<Receiver<Found>>,
    list: List<Message>,
    /// The query that the list answers, and whether there are more hits or else why there is no answer.
    answered: (String, Result<bool, String>),
    warnings: Vec<String>,
    waker: Sender<Wake>,
}

impl Search {
    pub fn new(waker: Sender<Wake>) -> Self {
        let (query, asked, list, warnings) = Default::default();
        Self {
            is_typing: true,
            query,
            asked,
            running: None,
            list,
            answered: (String::new(), Ok(false)),
            warnings,
            waker,
        }
    }

    pub fn takes(&self, input: &Input) -> bool {
        match input {
            Input::Paste(_) => true,
            Input::Key(Char('?')) if self.query.is_empty() => false,
            Input::Key(Char(_) | Backspace | Esc) | Input::Control('u' | 'w' | 'h') => self.is_typing,
            _ => false,
        }
    }

    pub fn edit(&mut self, input: &Input) {
        match input {
            Input::Key(Char(letter)) => self.query.push(*letter),
            Input::Paste(pasted) => self.query += &text::printable(pasted.trim()),
            Input::Key(Backspace) | Input::Control('h') => drop(self.query.pop()),
            Input::Control('w') => self.query.truncate(self.query.trim_end().rfind(' ').map_or(0, |space| space + 1)),
            Input::Control(_) => self.query.clear(),
            _ => self.is_typing = false,
        }
        self.query.truncate(self.query.floor_char_boundary(LONGEST_QUERY));
    }

    /// Takes an answer that has come, and asks again if the question has changed since. One search runs at a time.
    fn catch_up(&mut self, view: &View) {
        if let Some(running) = &self.running {
            let Ok(found) = running.try_recv() else { return };
            self.running = None;
            self.take(view, found);
        }
        let question = (self.query.clone(), view.current.version);
        if question == self.asked || view.current.is_copying() {
            return;
        }
        let (current, query, waker) = (view.current.clone(), self.query.clone(), self.waker.clone());
        let (answer, running) = mpsc::channel();
        (self.asked, self.running) = (question, Some(running));
        thread::spawn(move || {
            let failed = |_| Err(EngineError::Failure("the search failed".into()));
            let found = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| find(&current, &query)));
            let _ = (answer.send(found.unwrap_or_else(failed)), waker.send(Wake::Searched));
        });
    }

    fn take(&mut self, view: &View, found: Found) {
        if self.answered.0 != self.asked.0 {
            self.list = List::default();
        }
        let outcome = found.as_ref().map(|(_, has_more)| *has_more).map_err(|cause| text::sentence(&cause.to_string()));
        self.answered = (self.asked.0.clone(), outcome);
        let columns = vec![Column::name(""), Column::label("", 3), Column::label("", 2), Column::figure("", 1)];
        let rows = found.into_iter().flat_map(|(hits, _)| hits).map(|hit| row(view, hit));
        self.list.fill(columns, rows.collect(), None);
    }
}

/// Over all time and all agents, unless the command line says otherwise.
fn find(current: &Current, query: &str) -> Found {
    let (archive, search) =
        (current.archive()?, history::Search { text: query, roles: &[], tools: &[], limit: MOST_HITS });
    if search.is_empty() {
        return Ok((Vec::new(), false));
    }
    let within = current.engine.within(&archive, &current.engine.filter);
    let found = archive.checked(archive.history.search_as_typed(&search, &within))?;
    let titles = archive.checked(archive.history.titles())?;
    let hit = |history::Hit { entry, snippet }| {
        let history::Thread { agent, session, project, .. } = entry.thread;
        let words = snippet.highlights.iter().map(|range| snippet.text[range.clone()].into()).collect();
        Hit {
            message: Message {
                session: Session { agent: agent.clone(), id: session.to_string() },
                key: entry.key,
                words,
            },
            title: text::session_title(titles.get(agent.as_str(), session), session),
            project: project.clone(),
            speaker: text::speaker(entry.role, entry.tool.as_deref()),
            at: entry.at,
            snippet,
        }
    };
    Ok((found.hits.into_iter().map(hit).collect(), found.has_more))
}

fn row(view: &View, Hit { message, title, project, speaker, at, snippet }: Hit) -> Row<Message> {
    let mut below = Line::from(span(format!("{speaker}: "), QUIET));
    for (place, (piece, is_match)) in snippet.pieces().enumerate() {
        let piece =
            if place == 0 && !snippet.highlights.is_empty() { text::ending(piece, LEAD_IN) } else { piece.into() };
        below.push_span(span(piece, if is_match { MARKED } else { PLAIN }));
    }
    let cells = vec![
        span(title, BOLD).into(),
        view.agent(message.session.agent.as_str()),
        span(project.as_deref().map_or("", |path| view.project(path)), PLAIN).into(),
        span(view.engine.time(at), QUIET).into(),
    ];
    Row { key: message, cells, below: Some(below) }
}

impl Pane for Search {
    fn renew(&mut self, view: &View) {
        self.warnings = view.current.warnings(&view.current.engine.filter);
    }

    fn draw(&mut self, view: &View, canvas: &mut Canvas, mut area: Rect) {
        self.catch_up(view);
        area.cut_top((area.height > 12).into());
        let mut line = area.cut_top(1);
        canvas.target(line, Input::Tab(super::Tab::Search));
        let status = match &self.answered {
            _ if self.is_behind() => "searching…".into(),
            (_, Ok(true)) => format!("the best {MOST_HITS}"),
            _ if self.list.chosen().is_some() => text::counted(self.list.len() as u64, "hit"),
            _ => String::new(),
        };
        canvas.right(&mut line, span(status + " ", QUIET));
        canvas.left(&mut line, span(" / ", ACCENT.patch(BOLD)));
        let typed = text::ending(&self.query, line.width.saturating_sub(1).into());
        canvas.left(&mut line, span(typed, BOLD));
        canvas.cursor = (self.is_typing && !line.is_empty()).then(|| line.as_position());
        canvas.line(area.cut_top((area.height > 6).into()), span("─".repeat(area.width.into()), QUIET));
        match &self.answered {
            _ if view.current.is_copying() => canvas.absence(
                area,
                "Conversations are still being copied",
                "The search starts when that is done. Enter and the keys after it wait until then, and Ctrl-C quits.",
            ),
            (_, Err(cause)) => canvas.absence(area, "No conversations to search", cause),
            _ if self.list.chosen().is_some() => self.list.draw(canvas, area),
            (query, _) if query.replace('"', "").trim().is_empty() => canvas.absence(
                area,
                "Type to search",
                "Prompts, answers, tool output and edits, of every agent. Every word must be there, and quotes make a phrase.",
            ),
            _ => canvas.absence(area, "Nothing found", "Every word must be there."),
        }
    }

    fn act(&mut self, _: &View, input: &Input) -> Option<Request> {
        if *input == letter('r') {
            return self.list.chosen().map(|message| Request::Resume(message.session.clone()));
        }
        let Message { session, key, words } = self.list.act(input)?;
        Some(Request::Read(Box::new(Transcript::at_message(session.clone(), *key, words.clone()))))
    }

    fn hints(&self) -> &'static [Hint] {
        match self.is_typing {
            true => &[(KeyCode::Enter, "read"), (Esc, "stop typing"), (KeyCode::Tab, "next tab")],
            false => &[(KeyCode::Enter, "read"), (Char('/'), "type"), (Char('r'), "resume")],
        }
    }

    fn is_behind(&self) -> bool {
        self.answered.0 != self.query
    }

    fn notices<'a>(&'a self, _: &'a View) -> &'a [String] {
        &self.warnings
    }
}
