//! What a pet should express, apart from how any one pet draws it.

use image::RgbaImage;
use pawtrail_live::{Health, Mood, Rpg, State, View, Window};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Look {
    State(State),
    Impatient,
    Frustrated,
    Ghost,
    DraggedLeft,
    DraggedRight,
    Held,
}

impl From<State> for Look {
    fn from(state: State) -> Self {
        Self::State(state)
    }
}

impl Look {
    pub fn all() -> impl Iterator<Item = Self> {
        let others =
            [Self::Impatient, Self::Frustrated, Self::Ghost, Self::DraggedLeft, Self::DraggedRight, Self::Held];
        State::ALL.iter().copied().map(Self::State).chain(others)
    }

    /// What a window could show, best first: not every pet has a picture for each.
    pub fn of(window: &Window, rpg: Option<&Rpg>) -> Vec<Self> {
        let mood = match window.mood {
            Mood::Calm => None,
            Mood::Impatient => Some(Self::Impatient),
            Mood::Frustrated => Some(Self::Frustrated),
        };
        let revive = rpg.filter(|rpg| rpg.is_reviving).map(|_| State::Revive.into());
        let ghost = rpg.filter(|rpg| rpg.health == Health::Ghost).map(|_| Self::Ghost);
        [revive, ghost, window.gate.map(Self::State), mood, Some(window.slice.state.into())]
            .into_iter()
            .flatten()
            .collect()
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Tint {
    #[default]
    None,
    /// Marks data that cannot be trusted.
    Grey,
    Queasy,
    Sick,
}

impl Tint {
    pub fn of(view: &View) -> Self {
        match view.rpg.as_ref().map(|rpg| rpg.health) {
            _ if view.needs_update => Self::Grey,
            Some(Health::MildlySick) => Self::Queasy,
            Some(Health::SeverelySick) => Self::Sick,
            _ => Self::None,
        }
    }

    pub(crate) fn apply(self, picture: &mut RgbaImage) {
        const PALLOR: [f32; 3] = [0.85, 1.1, 0.75];
        let (hue, strength) = match self {
            Self::None => return,
            Self::Grey => ([1.; 3], 1.),
            Self::Queasy => (PALLOR, 0.4),
            Self::Sick => (PALLOR, 0.8),
        };
        for pixel in picture.pixels_mut() {
            let [red, green, blue, _] = pixel.0.map(f32::from);
            let lightness = 0.3 * red + 0.59 * green + 0.11 * blue;
            for (channel, hue) in pixel.0.iter_mut().zip(hue) {
                *channel = (f32::from(*channel) * (1. - strength) + lightness * hue * strength) as u8;
            }
        }
    }
}
