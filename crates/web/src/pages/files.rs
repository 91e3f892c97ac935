//! The files that agents edited, and one file's history.

use maud::{Markup, html};
use pawtrail_engine::history::FileEdit;
use pawtrail_engine::report::project_name;
use pawtrail_engine::{Archive, Change, EditedFile, EngineError, text};

use super::without_history;
use crate::frame::Page;
use crate::paging::Paging;
use crate::place::Place;
use crate::transcript::{self, Highlighter};
use crate::view::View;
use crate::widgets::Icon;
use crate::{filter_bar, widgets};

const FILES_A_PAGE: usize = 50;
const EDITS_A_PAGE: usize = 20;

pub fn page(view: &View) -> Result<Page, EngineError> {
    let (file, typed) = (view.place.get("file"), view.place.get("path").map(str::trim));
    let title = file.map_or("Files", project_name).into();
    let archive = match view.current.archive() {
        Ok(archive) => archive,
        Err(cause) => return Ok(Page { title, body: without_history(&cause) }),
    };
    let mut edits = view.engine.edits(&archive, None)?;
    let content = match file {
        Some(file) => {
            edits.retain(|edit| edit.path == file);
            edits.reverse();
            history(view, &archive, file, &edits)?
        }
        None => {
            let wanted = typed.unwrap_or_default().to_lowercase();
            let mut files = EditedFile::all_of(&edits);
            files.retain(|file| {
                view.engine.short_path(file.path).to_lowercase().contains(&wanted) || typed == Some(file.path)
            });
            list(view, &files)?
        }
    };
    Ok(Page { title, body: html! { (filter_bar::draw(view)) (content) } })
}

fn list(view: &View, files: &[EditedFile]) -> Result<Markup, EngineError> {
    let paging = Paging::new(view.choice("page")?, FILES_A_PAGE, files.len());
    Ok(html! {
        section.card.list {
            div.toolbar {
                h1 { (text::counted(files.len() as u64, "edited file")) }
                form.query.small action="/files" {
                    (Icon::Search)
                    input type="search" name="path" value=[view.place.get("path")] placeholder="Part of a path" aria-label="Part of a path" autocomplete="off";
                    (widgets::hidden_fields(&view.place.to("/files")))
                }
            }
            @if files.is_empty() {
                (widgets::empty("No agent has edited anything there", filter_bar::widening(view)))
            } @else {
                div.rows.files {
                    div.headings { span.title { "File" } span.by { "By" } span.latest { "Last edit" } span.figure { "Sessions" } span.figure.main { "Edits" } }
                    @for file in &files[paging.shown.clone()] {
                        a.row href=(view.place.to("/files").with("file", file.path)) data-step {
                            span.title.line { (name_and_folder(view, file.path)) }
                            span.by { @for agent in file.agents() { (view.badge(agent.as_str())) } }
                            span.latest { (view.engine.time(file.last().at)) }
                            span.figure { (text::count(file.sessions())) }
                            span.figure.main { (text::count(file.edits.len() as u64)) }
                        }
                    }
                }
                (paging.links(&view.place, "page"))
            }
        }
    })
}

fn name_and_folder(view: &View, path: &str) -> Markup {
    let short = view.engine.short_path(path);
    let name = project_name(&short);
    html! { (name) " " small { (short.strip_suffix(name).unwrap_or_default()) } }
}

fn history(view: &View, archive: &Archive, file: &str, edits: &[FileEdit]) -> Result<Markup, EngineError> {
    let paging = Paging::new(view.choice("page")?, EDITS_A_PAGE, edits.len());
    let (changes, titles) =
        (archive.changes(&edits[paging.shown.clone()])?, archive.checked(archive.history.titles())?);
    let mut highlighter = Highlighter::for_a_page();
    Ok(html! {
        div.toolbar { h1 { (name_and_folder(view, file)) } span.quiet { (text::counted(edits.len() as u64, "edit")) ", the latest first" } }
        @if edits.is_empty() { (widgets::empty("No agent has edited it", filter_bar::widening(view))) }
        @for Change { edit: FileEdit { entry, .. }, prompt, hunks } in &changes {
            @let (agent, id) = (entry.thread.agent.as_str(), &entry.thread.session);
            @let whole = Place::default().opening(agent, id).at_message(entry.key);
            section.card.change {
                a href=(whole) data-step {
                    (view.badge(agent)) b.line { (text::session_title(titles.get(agent, id), id)) } span.quiet { (view.engine.time(entry.at)) }
                }
                @if let Some(prompt) = prompt { p.asked { (text::shortened(prompt, 300)) } }
                (transcript::diff(hunks, &mut highlighter, Some(&whole)))
            }
        }
        (paging.links(&view.place, "page"))
    })
}
