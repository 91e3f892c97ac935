//! What every page has around it.

use maud::{DOCTYPE, Markup, html};

use crate::place::Place;
use crate::view::View;
use crate::widgets::{Icon, hidden_fields};

const TABS: [(&str, &str); 5] =
    [("/", "Overview"), ("/sessions", "Sessions"), ("/live", "Live"), ("/files", "Files"), ("/agents", "Agents")];
/// The rest are about this machine.
const TEAM_TABS: usize = 2;

pub struct Page {
    pub title: String,
    pub body: Markup,
}

pub fn around(view: &View, Page { title, body }: Page, stamp: &str) -> Markup {
    let waiting = view.live_sessions().iter().filter(|session| session.needs_user).count();
    let age = (view.engine.now.millis() - view.current.engine.now.millis()).max(0);
    html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { @if waiting > 0 { "(" (waiting) ") " } (title) " · pawtrail" }
                link rel="icon" href="/paw.svg";
                link rel="stylesheet" href="/style.css";
                script src="/theme.js" {}
                script src="/app.js" type="module" {}
            }
            body {
                div #page data-stamp=(stamp) data-age=(age) {
                    a.skip href="#main" { "Skip to the content" }
                    (top_bar(view, waiting))
                    main #main { (body) }
                }
                (search_dialog())
            }
        }
    }
}

fn top_bar(view: &View, waiting: usize) -> Markup {
    // One session's calls are no filter to take along.
    let filters = if view.place.has_any(&["session", "from", "before"]) { &Place::default() } else { &view.place };
    let is_team = view.engine.is_team();
    let tabs = if is_team { &TABS[..TEAM_TABS] } else { &TABS[..] };
    html! {
        header.top {
            a.brand href="/" { img src="/paw.svg" alt="" width="22" height="22"; "pawtrail" }
            nav aria-label="Pages" {
                @for &(path, name) in tabs {
                    a href=(filters.to(path)) aria-current=[(view.place.path == path).then_some("page")] {
                        (name)
                        @if path == "/live" && waiting > 0 { span.count title="Waiting for you" { (waiting) } }
                    }
                }
            }
            @if is_team {
                span #team { "Team" }
            } @else {
                a #find href="/search" aria-label="Search" { (Icon::Search) span { "Search conversations" } kbd { "Ctrl K" } }
            }
            span #age { "As of " (view.calendar().format(view.current.engine.now, "%H:%M:%S")) }
            button #theme type="button" title="Light or dark" aria-label="Light or dark" { (Icon::Theme) }
        }
    }
}

fn search_dialog() -> Markup {
    html! {
        dialog #finder aria-label="Search" {
            (search_form(&Place::default()))
            div #found aria-live="polite" {}
            footer { span { kbd { "↑" } kbd { "↓" } " choose" } span { kbd { "Enter" } " open" } span { kbd { "Esc" } " close" } }
        }
    }
}

pub fn search_form(place: &Place) -> Markup {
    html! {
        form.query action="/search" role="search" {
            (Icon::Search)
            input type="search" name="q" value=[place.get("q")] autocomplete="off" spellcheck="false"
                aria-label="Text to find" placeholder="Find words, a path or \"a phrase\" in any conversation";
            (hidden_fields(&place.to("/search")))
        }
    }
}
