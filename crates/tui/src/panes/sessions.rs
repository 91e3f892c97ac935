use pawtrail_engine::{SessionOrder, SessionRow, text};
use ratatui::crossterm::event::KeyCode::{self, Char};
use ratatui::layout::Rect;
use ratatui::text::Line;

use super::{Pane, Request, Session, draw_nothing};
use crate::canvas::{Canvas, Cut, span};
use crate::chrome::Hint;
use crate::input::{Input, cycled, letter};
use crate::list::{Column, List, Row};
use crate::theme::{PLAIN, QUIET};
use crate::transcript::Transcript;
use crate::view::{self, View};

const ORDERS: [SessionOrder; 5] =
    [SessionOrder::Latest, SessionOrder::Cost, SessionOrder::Tokens, SessionOrder::Calls, SessionOrder::Title];

#[derive(Default)]
pub struct Sessions {
    order: SessionOrder,
    list: List<Session>,
    failure: Option<String>,
}

impl Sessions {
    pub fn start_at_the_top(&mut self) {
        self.list = List::default();
    }
}

fn row(view: &View, SessionRow { agent, id, title, project, sums, last }: SessionRow) -> Row<Session> {
    let figure = |figure: Line<'static>| if sums.span.is_some() { figure } else { span(text::UNKNOWN, QUIET).into() };
    let cells = vec![
        span(text::session_title(title.as_deref(), &id), if title.is_some() { PLAIN } else { QUIET }).into(),
        view.agent(agent.as_str()),
        span(project.as_deref().map_or(text::UNKNOWN, |path| view.project(path)), PLAIN).into(),
        span(view.engine.time(last), QUIET).into(),
        figure(text::calls(&sums).into()),
        figure(text::tokens(&sums).into()),
        figure(view::cost(&sums).into()),
    ];
    Row { key: Session { agent, id: id.into() }, cells, below: None }
}

impl Pane for Sessions {
    fn renew(&mut self, view: &View) {
        let sessions = view.engine.sessions(view.usage(), view.current.archive().ok().as_deref(), self.order);
        self.failure = sessions.as_ref().err().map(|cause| text::sentence(&cause.to_string()));
        // What the list is sorted by is never dropped.
        let unless = |order, dispensable| if self.order == order { 0 } else { dispensable };
        let columns = vec![
            Column::name("Session"),
            Column::label("Agent", 4),
            Column::label("Project", 2),
            Column::figure("Last active", unless(SessionOrder::Latest, 3).max(1)),
            Column::figure("Calls", unless(SessionOrder::Calls, 6)),
            Column::figure("Tokens", unless(SessionOrder::Tokens, 5)),
            Column::figure("Cost", 0),
        ];
        self.list.fill(columns, sessions.into_iter().flatten().map(|session| row(view, session)).collect(), None);
    }

    fn draw(&mut self, view: &View, canvas: &mut Canvas, mut area: Rect) {
        area.cut_top((area.height > 12).into());
        view.scope.draw(view, canvas, area.cut_top(1));
        let mut line = area.cut_top(1);
        canvas.left(&mut line, span(format!(" {} by ", text::counted(self.list.len() as u64, "session")), QUIET));
        let choice =
            |(place, order): (usize, SessionOrder)| (order.to_string(), order == self.order, Input::Choice(place));
        canvas.switch(&mut line, ORDERS.into_iter().enumerate().map(choice));
        area.cut_top((area.height > 10).into());
        match (&self.failure, self.list.chosen()) {
            (Some(cause), _) => canvas.absence(area, "The sessions cannot be listed", cause),
            (_, None) => draw_nothing(view, canvas, area),
            _ => self.list.draw(canvas, area),
        }
    }

    fn act(&mut self, view: &View, input: &Input) -> Option<Request> {
        let next = (*input == letter('s')).then(|| cycled(&ORDERS, self.order, 1));
        if let Some(order) = next.or(input.choice(&ORDERS, self.order)) {
            self.order = order;
            self.start_at_the_top();
            self.renew(view);
        } else if *input == letter('r') {
            return self.list.chosen().cloned().map(Request::Resume);
        }
        let session = self.list.act(input)?.clone();
        Some(Request::Read(Box::new(Transcript::from_time(session, view.filter().time.start))))
    }

    fn hints(&self) -> &'static [Hint] {
        &[(KeyCode::Enter, "read"), (Char('r'), "resume"), (KeyCode::Right, "sort"), (Char('t'), "time")]
    }
}
