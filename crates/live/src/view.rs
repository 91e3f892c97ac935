//! What one tick tells a front end to draw.

use serde::{Serialize, Serializer};
use serde_json::json;

use crate::{Customization, Frame, PetConfig, Rpg, Slice, State, Ticket, WindowKey};

#[derive(Clone, Debug, PartialEq)]
pub struct View {
    /// On screen, in order of their keys.
    pub windows: Vec<Window>,
    /// What a Show can bring back.
    pub away: Vec<Away>,
    pub rpg: Option<Rpg>,
    pub customization: Customization,
    pub config: PetConfig,
    pub is_onboarded: bool,
    pub no_hook_has_run: bool,
    pub problems: Vec<String>,
    /// Some session's slice has a newer schema, and is missing here.
    pub needs_update: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Window {
    pub key: WindowKey,
    /// The session that it shows, whose state lies under any gate.
    #[serde(flatten, serialize_with = "identity")]
    pub slice: Slice,
    pub state: State,
    pub gate: Option<State>,
    pub is_strip: bool,
    pub label: String,
    pub chip: Option<String>,
    pub number: Option<u32>,
    pub badge: &'static str,
    pub mood: Mood,
    pub bubble: Option<String>,
    pub conflict: Option<String>,
    pub prompt: Option<String>,
    pub ticket: Option<Ticket>,
    pub turn_millis: Option<i64>,
    pub has_hud: bool,
    pub pet: Option<String>,
    pub frame: Option<Frame>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Mood {
    Calm,
    Impatient,
    Frustrated,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Away {
    pub key: WindowKey,
    pub label: String,
    pub why: Absence,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "lowercase")]
pub enum Absence {
    Hidden,
    Dismissed,
    #[strum(serialize = "over the cap")]
    OverCap,
    /// No event for two hours.
    Archived,
}

fn identity<S: Serializer>(slice: &Slice, serializer: S) -> Result<S::Ok, S::Error> {
    json!({"origin": slice.key.origin, "session": slice.key.session}).serialize(serializer)
}
