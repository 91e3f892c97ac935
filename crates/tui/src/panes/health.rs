//! Each agent: where it was looked for, what was found, and what went wrong.

use pawtrail_engine::{AgentHealth, Status, text};
use ratatui::crossterm::event::KeyCode;
use ratatui::layout::Rect;
use ratatui::text::Line;

use super::{Pane, Request};
use crate::canvas::{Canvas, Cut, span};
use crate::chrome::Hint;
use crate::input::Input;
use crate::list::{Column, List, Row};
use crate::prose::Prose;
use crate::sheet::Sheet;
use crate::theme::{BOLD, CAUTION, GOOD, PLAIN, QUIET};
use crate::view::{self, View};

#[derive(Default)]
pub struct Health {
    agents: Vec<AgentHealth>,
    list: List<&'static str>,
    findings: Vec<String>,
}

impl Health {
    fn chosen(&self) -> Option<&AgentHealth> {
        self.agents.iter().find(|health| self.list.chosen() == Some(&health.agent.id))
    }
}

fn row(view: &View, health: &AgentHealth) -> Row<&'static str> {
    let style = match health.status {
        _ if health.needs_attention() => CAUTION,
        Status::Ok | Status::NoTokens | Status::Archived => GOOD,
        _ => QUIET,
    };
    let (sums, agent) = (&health.sums, health.agent);
    let if_present = |cell: Line<'static>| if health.is_present() { cell } else { Line::default() };
    let if_counted = |cell| if_present(if sums.span.is_some() { cell } else { text::UNKNOWN.into() });
    let cells = vec![
        if health.is_present() { view.agent(agent.id) } else { span(format!("  {}", agent.label), QUIET).into() },
        span(health.verdict(), style).into(),
        if_present(text::count(health.files as u64).into()),
        if_counted(text::calls(sums).into()),
        if_counted(text::tokens(sums).into()),
        if_counted(view::cost(sums).into()),
        span(health.last_activity.map(|last| view.engine.time(last)).unwrap_or_default(), QUIET).into(),
    ];
    Row { key: agent.id, cells, below: None }
}

fn details(view: &View, health: &AgentHealth) -> Vec<Prose> {
    let facts = if health.is_present() { health.facts() } else { Vec::new() };
    let summary = [text::capitalised(health.verdict())].into_iter().chain(facts).collect::<Vec<_>>().join(" · ");
    let mut paragraphs = vec![Prose::new(&summary, PLAIN)];
    paragraphs.extend(health.problems.iter().map(|problem| Prose::new(&format!("! {problem}"), CAUTION)));
    paragraphs.extend(health.roots.iter().map(|(path, exists)| {
        let (word, style) = if *exists { ("found", PLAIN) } else { ("missing", QUIET) };
        Prose::new(&format!("{word:<8} {}", view.engine.short_path(&path.to_string_lossy())), style)
    }));
    paragraphs.extend(health.agent.caveats.iter().map(|caveat| Prose::new(caveat, QUIET)));
    paragraphs
}

impl Pane for Health {
    fn renew(&mut self, view: &View) {
        self.agents = view.engine.health(&view.current.snapshot);
        self.findings = view.engine.health_notices(&view.current.snapshot);
        let columns = vec![
            Column::label("Agent", 0),
            Column::name("Status"),
            Column::figure("Files", 3),
            Column::figure("Calls", 5),
            Column::figure("Tokens", 4),
            Column::figure("Cost", 2),
            Column::figure("Last active", 1),
        ];
        self.list.fill(columns, self.agents.iter().map(|health| row(view, health)).collect(), None);
    }

    fn draw(&mut self, view: &View, canvas: &mut Canvas, mut area: Rect) {
        area.cut_top((area.height > 12).into());
        let found = self.agents.iter().filter(|health| health.is_present()).count();
        let summary = format!(
            " {} found of {}, with figures for all time",
            text::counted(found as u64, "agent"),
            self.agents.len()
        );
        canvas.line(area.cut_top(1), span(summary, QUIET));
        if let Some(health) = self.chosen().filter(|_| area.height > 12) {
            let panel = area.cut_bottom(usize::from(area.height) * 2 / 5);
            let mut inside = canvas.panel(panel, span(health.agent.label, BOLD));
            let lines: Vec<_> = details(view, health).iter().flat_map(|it| it.wrapped(inside.width.into())).collect();
            if lines.len() > inside.height.into() {
                canvas.line(inside.cut_bottom(1), span("… Enter shows all", QUIET));
            }
            canvas.lines(inside, lines);
            canvas.target(panel, Input::Key(KeyCode::Enter));
        }
        self.list.draw(canvas, area);
    }

    fn act(&mut self, view: &View, input: &Input) -> Option<Request> {
        self.list.act(input)?;
        self.chosen().map(|health| Request::Show(Sheet::new(health.agent.label, details(view, health))))
    }

    fn hints(&self) -> &'static [Hint] {
        &[(KeyCode::Enter, "details"), (KeyCode::Char('!'), "findings")]
    }

    fn notices<'a>(&'a self, _: &'a View) -> &'a [String] {
        &self.findings
    }
}
