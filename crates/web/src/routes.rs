//! Which URL gives what.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::extract::State;
use axum::http::header::{CONTENT_DISPOSITION, CONTENT_TYPE};
use axum::http::{StatusCode, Uri};
use axum::response::{Html, IntoResponse, Response};
use axum::routing::{MethodRouter, get};
use maud::{Markup, html};
use pawtrail_engine::report::Dimension;
use pawtrail_engine::{Current, Detail, EngineError, Follower, text};
use tokio::sync::watch;

use crate::frame::{self, Page};
use crate::guard::{self, Guard};
use crate::place::{Place, TIMES};
use crate::view::View;
use crate::{WriteCsv, pages, transcript, widgets};

/// Hooks change the live sessions without a scan, so they are looked at this often while a visible page waits.
const LOOK_EVERY: Duration = Duration::from_millis(500);
const OVERVIEW_SINCE: &str = "30d";

/// `scans` changes with each of the follower's.
pub fn all(follower: Follower, scans: watch::Receiver<()>, guard: Guard, write_csv: WriteCsv) -> Router {
    let style = [transcript::STYLE, include_str!("../assets/frame.css"), include_str!("../assets/pages.css")].concat();
    Router::new()
        .route("/", page(Some(Detail::Charts), pages::overview::page))
        .route("/sessions", page(Some(Detail::By(&[Dimension::Session])), pages::sessions::page))
        .route("/calls", page(Some(Detail::Calls), pages::calls::page))
        .route("/live", page(None, pages::live::page))
        .route("/files", page(None, pages::files::page))
        .route("/agents", page(None, pages::agents::page))
        .route("/search", page(None, pages::search::page))
        .route(
            "/search/hits",
            viewed(|view| Ok(as_html(pages::search::hits(view, pages::search::FEW)?).into_response())),
        )
        .route("/usage.csv", viewed(move |view| csv(view, write_csv)))
        .route("/changes", get(move |State(follower), uri| next_change(follower, scans, uri)))
        .route("/style.css", asset("text/css; charset=utf-8", style))
        .route("/theme.js", asset("text/javascript", include_str!("../assets/theme.js").into()))
        .route("/app.js", asset("text/javascript", include_str!("../assets/app.js").into()))
        .route("/paw.svg", asset("image/svg+xml", include_str!("../assets/paw.svg").into()))
        .fallback(viewed(|view| Ok(trouble(view, StatusCode::NOT_FOUND, "There is no such page"))))
        .with_state(follower)
        .layer(axum::middleware::from_fn_with_state(Arc::new(guard), guard::check))
}

fn asset(kind: &'static str, content: String) -> MethodRouter<Follower> {
    get(([(CONTENT_TYPE, kind)], content))
}

/// No text from a store can turn a line around, wherever in the page it is.
fn as_html(markup: Markup) -> Html<String> {
    Html(text::printable_lines(&markup.into_string()))
}

/// `detail` is what the page asks of a team's server, or `None` for one that is about this machine alone.
fn page(detail: Option<Detail<'static>>, draw: fn(&View) -> Result<Page, EngineError>) -> MethodRouter<Follower> {
    viewed(move |view| {
        // Taken first, so that a change while the page is drawn is not missed.
        let stamp = stamp(view.current);
        let framed = |view: &View| Ok(as_html(frame::around(view, draw(view)?, &stamp)).into_response());
        match detail {
            Some(detail) => view.asking(view.filter(), detail, framed),
            None if view.engine.is_team() => Err(EngineError::wrong_call("the team's server holds only usage")),
            None => framed(view),
        }
    })
}

fn viewed(
    answer: impl Fn(&View) -> Result<Response, EngineError> + Clone + Send + Sync + 'static,
) -> MethodRouter<Follower> {
    get(move |State(follower): State<Follower>, uri: Uri| async move {
        let answered = tokio::task::spawn_blocking(move || {
            let (current, mut place) = (follower.wait(), Place::of(&uri));
            if place.path == "/" && !place.has_any(&TIMES) {
                place = place.with("since", OVERVIEW_SINCE);
            }
            View::filtered(&current, place.clone()).and_then(|view| answer(&view)).unwrap_or_else(|error| {
                let is_wrong_call = matches!(error, EngineError::WrongCall(_));
                let status = if is_wrong_call { StatusCode::BAD_REQUEST } else { StatusCode::INTERNAL_SERVER_ERROR };
                trouble(&View::unfiltered(&current, Place::at(&place.path)), status, &error.to_string())
            })
        });
        answered.await.map_err(|failure| (StatusCode::INTERNAL_SERVER_ERROR, failure.to_string()))
    })
}

fn trouble(view: &View, status: StatusCode, cause: &str) -> Response {
    let advice = html! { (widgets::sentence(cause)) " " a href="/" { "Go to the overview" } };
    let page = Page { title: "Cannot show this".into(), body: widgets::empty("This cannot be shown", advice) };
    (status, as_html(frame::around(view, page, &stamp(view.current)))).into_response()
}

fn csv(view: &View, write_csv: WriteCsv) -> Result<Response, EngineError> {
    let by = view.place.get("by").unwrap_or("day");
    let keys: Vec<Dimension> = (by.split(',').map(str::parse).collect::<Result<_, _>>())
        .map_err(|_| EngineError::WrongCall(format!("a report cannot be grouped by `{by}`")))?;
    let sheet = view.asking(view.filter(), Detail::By(&keys), |view| {
        Ok(write_csv(&keys, view.usage.report(&keys, view.filter(), view.calendar())))
    })?;
    let name = format!("attachment; filename=\"pawtrail-by-{}.csv\"", by.replace(',', "-"));
    let headers = [(CONTENT_TYPE, "text/csv; charset=utf-8".into()), (CONTENT_DISPOSITION, name)];
    Ok((headers, sheet.map_err(|error| EngineError::Failure(error.to_string()))?).into_response())
}

/// It differs whenever a page might.
fn stamp(current: &Current) -> String {
    let mut hasher = DefaultHasher::new();
    (current.version, current.engine.now).hash(&mut hasher);
    for slice in current.engine.live_folder().fresh_slices(current.engine.now) {
        (slice.key, slice.modified).hash(&mut hasher);
    }
    format!("{:x}", hasher.finish())
}

/// Answers once the page with this stamp is out of date.
async fn next_change(follower: Follower, mut scans: watch::Receiver<()>, uri: Uri) -> StatusCode {
    let place = Place::of(&uri);
    while follower.latest().is_none_or(|current| place.get("stamp") == Some(&stamp(&current))) {
        tokio::select! {
            Ok(()) = scans.changed() => {}
            () = tokio::time::sleep(LOOK_EVERY) => {}
        }
    }
    StatusCode::NO_CONTENT
}
