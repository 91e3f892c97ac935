//! A conversation as HTML: page by page in the dashboard, or whole in one file.

mod code;
mod markdown;
mod message;
mod window;

pub use code::{Highlighter, diff};
use maud::{DOCTYPE, Markup, PreEscaped, html};
use pawtrail_engine::history::masked;
use pawtrail_engine::model::{Moment, Role};
use pawtrail_engine::report::project_name;
use pawtrail_engine::{Archive, Engine, EngineError, MessageReader, Step, Transcript, Turn, text};

use self::window::Window;
use crate::place::Place;
use crate::view::View;

pub const STYLE: &str = concat!(include_str!("../../assets/base.css"), include_str!("../../assets/transcript.css"));
/// A longer subagent shows its first and its last steps, and links to the rest.
const SUBAGENT_STEPS: usize = 12;

struct Scribe<'a> {
    engine: &'a Engine,
    reader: MessageReader<'a>,
    highlighter: Highlighter,
    shows_cost: bool,
    /// `None` for a file, which holds everything and links nowhere.
    links: Option<Links<'a>>,
}

struct Links<'a> {
    here: &'a Place,
    calls: &'a Place,
    /// The message that is shown open and whole.
    chosen: Option<u64>,
}

/// One page that needs nothing else, runs nothing and fetches nothing. It comes in parts, since it can be huge.
pub fn standalone<'a>(
    engine: &'a Engine,
    archive: &'a Archive,
    whole: &'a Transcript<'a>,
    masks_secrets: bool,
    shows_cost: bool,
) -> impl Iterator<Item = Result<String, EngineError>> {
    let (reader, highlighter) = (archive.reader(masks_secrets), Highlighter::for_a_file());
    let mut scribe = Scribe { engine, reader, highlighter, shows_cost, links: None };
    let (thread, title) = (whole.thread, whole.title.as_deref().unwrap_or("Untitled"));
    let title = if masks_secrets { masked(title) } else { title.into() };
    let page = html! {
        (DOCTYPE)
        html {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'";
                meta http-equiv="x-dns-prefetch-control" content="off";
                title { (title) }
                style { (PreEscaped(STYLE)) }
            }
            body.alone {
                h1 { (title) }
                ul.facts {
                    li { (engine.agent_label(thread.agent.as_str())) }
                    @if let Some(project) = &thread.project { li { (project_name(project)) } }
                    li { (text::counted(whole.turns.len() as u64, "turn")) }
                    li { (text::spent(&whole.sums, shows_cost)) }
                    li { (thread.session) }
                }
                div.transcript {}
            }
        }
    };
    let mut start = page.into_string();
    let end = start.split_off(start.rfind("</div>").expect("the page ends with its transcript"));
    let turns = whole.turns.iter().enumerate();
    let turns = turns.map(move |(place, turn)| scribe.turn(place, turn, &turn.steps).map(Markup::into_string));
    [Ok(start)].into_iter().chain(turns).chain([Ok(end)]).map(|part| Ok(text::printable_lines(&part?)))
}

/// `calls` is where the session's calls are listed.
pub fn paged(view: &View, archive: &Archive, whole: &Transcript, calls: &Place) -> Result<Markup, EngineError> {
    let Window { steps, paging, subagent, chosen } = Window::of(view, whole)?;
    let links = Some(Links { here: &view.place, calls, chosen });
    let highlighter = Highlighter::for_a_page();
    let mut scribe =
        Scribe { engine: &view.engine, reader: archive.reader(false), highlighter, shows_cost: true, links };
    let (shown, top) = (&steps[paging.shown.clone()], view.place.without_any(&["part", "turn", "message", "subagent"]));
    let [first, last] = [shown.first(), shown.last()].map(|step| step.map_or(0, |(turn, _)| turn + 1));
    let pager = match subagent {
        Some(id) => paging.links(&top.with("subagent", id), "part"),
        None if first == last => {
            paging.links_around(&top, "part", &format!("Part {} of {}", paging.number, paging.last))
        }
        None => paging.links_around(&top, "part", &format!("Turns {first}–{last} of {}", whole.turns.len())),
    };
    Ok(html! {
        (pager)
        @match subagent {
            Some(id) => div.transcript {
                h3.turn-heading { b { "Subagent " (id) } a href={ (top.with("turn", first)) "#turn-" (first) } { "Back to turn " (first) } }
                @for (_, step) in shown { (scribe.step(step)?) }
            },
            None => (scribe.turns(whole, shown)?),
        }
        (pager)
        div #end {}
    })
}

impl Scribe<'_> {
    /// Each step comes with its turn's place.
    fn turns(&mut self, whole: &Transcript, steps: &[(usize, &Step)]) -> Result<Markup, EngineError> {
        Ok(html! {
            div.transcript {
                @for of_turn in steps.chunk_by(|left, right| left.0 == right.0) {
                    @let place = of_turn[0].0;
                    (self.turn(place, &whole.turns[place], of_turn.iter().map(|(_, step)| *step))?)
                }
            }
        })
    }

    /// `steps` are those of it that are shown.
    fn turn<'s>(
        &mut self,
        place: usize,
        turn: &Turn<'s>,
        steps: impl IntoIterator<Item = &'s Step<'s>>,
    ) -> Result<Markup, EngineError> {
        let mut steps = steps.into_iter().peekable();
        let is_continued = steps.peek().is_some_and(|first| !std::ptr::eq(*first, &turn.steps[0]));
        Ok(html! {
            section.turn #{ "turn-" (place + 1) } {
                h3.turn-heading {
                    b { "Turn " (place + 1) @if is_continued { ", continued" } }
                    span { (self.engine.calendar.format(turn.at, "%Y-%m-%d %H:%M")) }
                    a href=[self.calls_between(turn.sums.span)] { (text::spent(&turn.sums, self.shows_cost)) }
                }
                @for step in steps { (self.step(step)?) }
            }
        })
    }

    fn calls_between(&self, span: Option<(Moment, Moment)>) -> Option<Place> {
        let (links, (first, last)) = self.links.as_ref().zip(span)?;
        Some(links.calls.with("from", first).with("before", last.plus(1)))
    }

    fn step(&mut self, step: &Step) -> Result<Markup, EngineError> {
        let (id, steps, sums) = match step {
            Step::Message(entry, result) => {
                let chosen = self.links.as_ref().and_then(|links| links.chosen).filter(|key| step.holds(Some(*key)));
                return self.message(entry, result.as_ref(), chosen);
            }
            Step::Subagent { id, steps, sums } => (id, steps, sums),
        };
        let links = self.links.as_ref();
        let calls = links.filter(|_| sums.span.is_some()).map(|links| links.calls.with("session", id));
        let all = links.filter(|_| steps.len() > SUBAGENT_STEPS);
        let all = all.map(|links| links.here.without_any(&["part", "turn", "message"]).with("subagent", id));
        let (start, end) = match all {
            Some(_) => (&steps[..SUBAGENT_STEPS - 1], &steps[steps.len() - 1..]),
            None => (&steps[..], &[][..]),
        };
        let task = match steps.first() {
            Some(Step::Message(entry, _)) if entry.role == Role::Task => {
                text::preview(&self.reader.said(entry, None)?.text)
            }
            _ => id.to_string(),
        };
        Ok(html! {
            details.subagent #{ "subagent-" (id) } {
                summary { b { "Subagent" } span.line title=(id) { (task) } a href=[calls] { (text::spent(sums, self.shows_cost)) } }
                @for step in start { (self.step(step)?) }
                @if let Some(all) = all { a.rest href=(all) { "Read all " (text::counted(steps.len() as u64, "step")) } }
                @for step in end { (self.step(step)?) }
            }
        })
    }
}
