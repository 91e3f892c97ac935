//! What a pet says. It has a window of its own, so that the pet's stays tight and clicks beside it go through.

use std::sync::Arc;

use eframe::egui::{Color32, Context, Galley, Rect, Sense, Shape, Stroke, Ui, Vec2, pos2, vec2};
use pawtrail_engine::live::{State, Window, origin_label};

use crate::action::{Actions, Change};
use crate::pet::caption;
use crate::theme::{self, CARD, EDGE, FAINT, TEXT, VIOLET};

const WIDTH: f32 = 220.;
const PADDING: f32 = 9.;
const TAIL: f32 = 7.;
const CLOSE_SIDE: f32 = 22.;

#[derive(Clone, PartialEq)]
struct Remark {
    title: String,
    body: String,
    colour: Color32,
}

#[derive(Clone, PartialEq)]
pub struct Bubble {
    remarks: Vec<Remark>,
    can_dismiss: bool,
}

impl Bubble {
    pub fn of(window: &Window, with_tooltip: bool) -> Option<Self> {
        let attention = window.bubble.clone().map(|body| {
            let (news, body) = match window.slice.state {
                State::WaitingForInput => ("needs you", window.slice.waits_for().unwrap_or(body)),
                State::Errored => ("hit an error", body),
                State::Standby => ("is done", body),
                _ => ("has news", body),
            };
            let title = format!("{} {news}", origin_label(&window.slice.key.origin));
            Remark { title, body, colour: theme::of_state(window.slice.state) }
        });
        let conflict =
            window.conflict.clone().map(|body| Remark { title: "No room for a pet".into(), body, colour: VIOLET });
        let tooltip = with_tooltip.then(|| {
            let body = window.prompt.as_ref().or(window.slice.repo_root.as_ref()).cloned();
            Remark { title: caption::name(window), body: body.unwrap_or(window.badge.into()), colour: FAINT }
        });
        let can_dismiss = attention.is_some();
        let remarks: Vec<_> = [attention, conflict, tooltip].into_iter().flatten().collect();
        (!remarks.is_empty()).then_some(Self { remarks, can_dismiss })
    }

    pub fn size(&self, context: &Context) -> Vec2 {
        let text_height: f32 = self.paragraphs(context).map(|(galley, gap)| galley.size().y + gap).sum();
        vec2(WIDTH, (PADDING + text_height + TAIL).ceil())
    }

    /// Each with the gap below it.
    fn paragraphs(&self, context: &Context) -> impl Iterator<Item = (Arc<Galley>, f32)> {
        let width = WIDTH - 2. * PADDING;
        self.remarks.iter().flat_map(move |remark| {
            let title = theme::fitted(context, &remark.title, 12.5, remark.colour, width - CLOSE_SIDE, 2);
            [(title, 3.), (theme::fitted(context, &remark.body, 13., TEXT, width, 4), PADDING)]
        })
    }

    /// `speaker` is the pet's window, measured from this one's corner.
    pub fn ui(&self, ui: &Ui, window: &Window, speaker: Rect, actions: &mut Actions) {
        let (whole, painter, colour) = (ui.max_rect(), ui.painter(), self.remarks[0].colour);
        let (card, base, tip) = match speaker.center().y > whole.center().y {
            true => (whole.with_max_y(whole.bottom() - TAIL), whole.bottom() - TAIL - 1.5, whole.bottom() - 1.),
            false => (whole.with_min_y(TAIL), TAIL + 1.5, 1.),
        };
        theme::card(painter, card, colour);
        let x = speaker.center().x.clamp(3. * TAIL, WIDTH - 3. * TAIL);
        let tail = vec![pos2(x - TAIL, base), pos2(x, tip), pos2(x + TAIL, base)];
        painter.add(Shape::convex_polygon(tail.clone(), CARD, Stroke::NONE));
        painter.line(tail, Stroke::new(1., colour));

        let mut corner = card.min + Vec2::splat(PADDING);
        for (galley, gap) in self.paragraphs(ui.ctx()) {
            let height = galley.size().y;
            painter.galley(corner, galley, TEXT);
            corner.y += height + gap;
        }
        if self.can_dismiss && (close_button(ui, card) || ui.input(|input| input.viewport().close_requested())) {
            actions.push(Change::Dismiss(window.key.clone()));
        }
    }
}

fn close_button(ui: &Ui, card: Rect) -> bool {
    let rect = Rect::from_min_size(card.right_top() + vec2(-CLOSE_SIDE - 4., 4.), Vec2::splat(CLOSE_SIDE));
    let response = ui.interact(rect, ui.scope_id().with("close"), Sense::click());
    if response.hovered() {
        ui.painter().circle_filled(rect.center(), CLOSE_SIDE / 2., EDGE);
    }
    let cross = rect.shrink(7.);
    for stroke in [[cross.left_top(), cross.right_bottom()], [cross.right_top(), cross.left_bottom()]] {
        ui.painter().line_segment(stroke, Stroke::new(1.4, FAINT));
    }
    response.clicked()
}
