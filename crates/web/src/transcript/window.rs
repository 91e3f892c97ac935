//! Chooses the part of a transcript that a URL asks for. Parts are cut by steps, since one turn can have thousands.

use pawtrail_engine::{EngineError, Step, Transcript};

use crate::paging::Paging;
use crate::view::View;

const STEPS_A_PART: usize = 150;

pub struct Window<'a> {
    /// The session's, or those of the one subagent.
    pub steps: Vec<(usize, &'a Step<'a>)>,
    pub paging: Paging,
    pub subagent: Option<&'a str>,
    pub chosen: Option<u64>,
}

/// Each with its turn's place.
fn steps_of<'a>(whole: &'a Transcript) -> Vec<(usize, &'a Step<'a>)> {
    whole.turns.iter().enumerate().flat_map(|(place, turn)| turn.steps.iter().map(move |step| (place, step))).collect()
}

impl<'a> Window<'a> {
    /// Unless it names a part, a message or a turn, it starts where the filter's time does.
    pub fn of(view: &View, whole: &'a Transcript) -> Result<Self, EngineError> {
        let chosen = view.place.get("message").and_then(|key| u64::from_str_radix(key, 16).ok());
        let (mut steps, named) = (steps_of(whole), view.place.get("subagent"));
        let inside = steps.iter().find_map(|&(turn, step)| match step {
            Step::Subagent { id, steps, .. } if named == Some(id) || step.holds(chosen) => Some((turn, *id, steps)),
            _ => None,
        });
        if let Some((turn, _, own)) = inside {
            steps = own.iter().map(|step| (turn, step)).collect();
        }
        let number: Option<usize> = view.choice("turn")?;
        let is_wanted = |&(turn, step): &(usize, &Step)| match (chosen, number, step) {
            (Some(_), ..) => step.holds(chosen),
            (_, Some(number), _) => turn + 1 == number,
            (.., Step::Message(entry, _)) => entry.at >= view.filter().time.start,
            _ => false,
        };
        let part = view.choice("part")?.or_else(|| Some(steps.iter().position(is_wanted)? / STEPS_A_PART + 1));
        Ok(Self {
            paging: Paging::new(part, STEPS_A_PART, steps.len()),
            steps,
            subagent: inside.map(|(_, id, _)| id),
            chosen,
        })
    }
}
