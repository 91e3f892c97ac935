//! Where windows go. Rectangles are in points with `y` downwards; a [`Frame`] is as on disk, with `y` upwards.

use eframe::egui::{Pos2, Rect, Vec2, pos2, vec2};
use pawtrail_engine::live::Frame;
use winit::monitor::MonitorHandle;

const GAP: f32 = 8.;
/// No portable call says where a taskbar is, and one is often along the bottom.
const ROOM_FOR_TASKBAR: f32 = if cfg!(target_os = "macos") { 0. } else { 32. };

#[derive(Clone, PartialEq)]
pub struct Screens {
    main: Rect,
    all: Vec<Rect>,
}

fn as_frame(rect: Rect) -> Frame {
    Frame { x: rect.left().into(), y: rect.top().into(), width: rect.width().into(), height: rect.height().into() }
}

fn as_rect(frame: Frame) -> Rect {
    Rect::from_min_size(pos2(frame.x as f32, frame.y as f32), vec2(frame.width as f32, frame.height as f32))
}

/// A strip has a size of its own, and sits in the bottom left corner of its frame.
fn fitted(frame: Rect, size: Option<Vec2>) -> Rect {
    size.map_or(frame, |size| Rect::from_min_size(frame.left_bottom() - vec2(0., size.y), size))
}

impl Default for Screens {
    fn default() -> Self {
        Self { main: Rect::from_min_size(Pos2::ZERO, vec2(1280., 720.)), all: Vec::new() }
    }
}

impl Screens {
    pub fn of(window: &winit::window::Window) -> Option<Self> {
        let area = |monitor: MonitorHandle| {
            let scale = monitor.scale_factor();
            let (corner, size) = (monitor.position().to_logical(scale), monitor.size().to_logical(scale));
            Rect::from_min_size(pos2(corner.x, corner.y), vec2(size.width, size.height))
        };
        let all: Vec<_> = window.available_monitors().map(area).collect();
        Some(Self { main: window.primary_monitor().map(area).or(all.first().copied())?, all })
    }

    pub fn clamp(&self, rect: Rect) -> Rect {
        as_rect(as_frame(rect).clamped(&self.all.iter().copied().map(as_frame).collect::<Vec<_>>()))
    }

    pub fn place(&self, saved: Frame, own_size: Option<Vec2>) -> Rect {
        self.clamp(fitted(self.unclamped(saved), own_size))
    }

    /// The frame of this size that shares its bottom left corner with `rect`.
    pub fn frame(&self, rect: Rect, size: Vec2) -> Frame {
        as_frame(fitted(rect, Some(size)).translate(-self.main.min.to_vec2())).flipped(self.main.height().into())
    }

    pub fn default_frame(&self) -> Frame {
        Frame::default_on(self.main.width().into())
    }

    /// The first free place leftwards from the bottom right corner. Above it there is room for a bubble.
    pub fn vacancy(&self, own_size: Option<Vec2>, taken: &[Rect]) -> Rect {
        let default = self.unclamped(self.default_frame()).translate(vec2(0., -ROOM_FOR_TASKBAR));
        let size = own_size.unwrap_or(default.size());
        let first = Rect::from_min_size(default.max - size, size);
        let step = vec2(GAP, default.height() + GAP);
        let room = (first.min - self.main.min) / step;
        let row =
            |row: u32| (0..=room.x as u32).map(move |column| first.translate(-step * vec2(column as f32, row as f32)));
        let is_free = |place: &Rect| !taken.iter().any(|other| other.expand(GAP - 1.).intersects(*place));
        let free = (0..=room.y as u32).flat_map(row).find(is_free);
        self.clamp(free.unwrap_or(first))
    }

    /// Above `anchor` and clear of the bubbles in `taken`, or else below it.
    pub fn beside(&self, anchor: Rect, size: Vec2, taken: &[Rect]) -> Rect {
        let at = |top: f32| Rect::from_min_size(pos2(anchor.center().x - size.x / 2., top).round(), size);
        let mut above = at(anchor.top() - size.y);
        while let Some(other) = taken.iter().find(|other| other.shrink(0.5).intersects(self.clamp(above))) {
            if other.top() - size.y >= above.top() {
                break;
            }
            above = at(other.top() - size.y);
        }
        let fits_above = self.clamp(above).top() == above.top();
        self.clamp(if fits_above { above } else { at(anchor.bottom()) })
    }

    /// On the side of `anchor` where it overlaps least with `taken`: on X11 a pet is in front of any menu.
    pub fn clear_of(&self, anchor: Rect, size: Vec2, taken: &[Rect]) -> Rect {
        let reach = (anchor.size() + size) / 2.;
        let sides = [vec2(0., -1.), vec2(0., 1.), vec2(-1., 0.), vec2(1., 0.)];
        let places = sides
            .map(|side| self.clamp(Rect::from_min_size((anchor.center() + side * reach - size / 2.).round(), size)));
        let overlap = |place: &Rect| {
            taken
                .iter()
                .map(|other| other.intersect(*place))
                .filter(Rect::is_positive)
                .map(|common| common.area() as u32)
                .sum::<u32>()
        };
        places.into_iter().min_by_key(overlap).unwrap_or(places[0])
    }

    fn unclamped(&self, frame: Frame) -> Rect {
        as_rect(frame.flipped(self.main.height().into())).translate(self.main.min.to_vec2())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn rect(x: f32, y: f32, width: f32, height: f32) -> Rect {
        Rect::from_min_size(pos2(x, y), vec2(width, height))
    }

    fn main_screen_on_the_right() -> Screens {
        let main = rect(1000., 0., 1920., 1080.);
        Screens { main, all: vec![rect(0., 0., 1000., 800.), main] }
    }

    #[test]
    fn frames_are_measured_upwards_from_the_main_screen() {
        let (screens, frame) = (main_screen_on_the_right(), Frame { x: -900., y: 500., width: 160., height: 160. });
        assert_eq!(screens.place(frame, None), rect(100., 420., 160., 160.));
        assert_eq!(screens.frame(rect(100., 420., 160., 160.), vec2(160., 160.)), frame);
        assert_eq!(screens.place(frame, Some(vec2(220., 40.))), rect(100., 540., 220., 40.));
        assert_eq!(screens.frame(rect(100., 540., 220., 40.), vec2(160., 160.)), frame);
    }

    #[test]
    fn bubbles_stack_and_go_below_a_pet_at_the_top() {
        let (screens, size) = (main_screen_on_the_right(), vec2(200., 50.));
        let first = screens.beside(rect(300., 400., 160., 160.), size, &[]);
        assert_eq!(first, rect(280., 350., 200., 50.));
        assert_eq!(screens.beside(rect(468., 400., 160., 160.), size, &[first]), rect(448., 300., 200., 50.));
        assert_eq!(screens.beside(rect(0., 10., 160., 160.), size, &[]), rect(0., 170., 200., 50.));
    }
}
