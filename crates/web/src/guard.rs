//! Lets in only this user's browser, and tells it to fetch and run nothing but our own files.

use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use axum::extract::{Request, State};
use axum::http::header::{COOKIE, HOST, ORIGIN, SET_COOKIE};
use axum::http::{HeaderMap, StatusCode};
use axum::middleware::Next;
use axum::response::{IntoResponse, Redirect, Response};
use subtle::ConstantTimeEq;

use crate::place::Place;

const HEADERS: [(&str, &str); 6] = [
    (
        "content-security-policy",
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; \
         form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    ),
    ("cache-control", "no-store"),
    ("cross-origin-resource-policy", "same-origin"),
    ("referrer-policy", "no-referrer"),
    ("x-content-type-options", "nosniff"),
    ("x-dns-prefetch-control", "off"),
];

pub struct Guard {
    port: u16,
    token: String,
    token_for_one_use: String,
    is_used: AtomicBool,
}

impl Guard {
    pub fn new(port: u16) -> io::Result<Self> {
        let random = || {
            let mut bytes = [0; 16];
            getrandom::fill(&mut bytes)
                .map(|()| hex::encode(bytes))
                .map_err(|error| io::Error::other(error.to_string()))
        };
        Ok(Self { port, token: random()?, token_for_one_use: random()?, is_used: false.into() })
    }

    pub fn link(&self, to: &Place) -> String {
        format!("http://127.0.0.1:{}{}", self.port, to.with("token", &self.token))
    }

    pub fn link_for_one_use(&self, to: &Place) -> String {
        format!("http://127.0.0.1:{}{}", self.port, to.with("token", &self.token_for_one_use))
    }

    /// A browser sends a host's cookies to all its ports, so each server needs a name of its own.
    fn cookie_name(&self) -> String {
        format!("pawtrail-{}", self.port)
    }

    fn has_cookie(&self, headers: &HeaderMap) -> bool {
        let lines = headers.get_all(COOKIE).into_iter().map(|line| String::from_utf8_lossy(line.as_bytes()));
        let name = self.cookie_name();
        lines.into_iter().any(|line| {
            let mut cookies = line.split(';').filter_map(|cookie| cookie.trim().split_once('='));
            cookies.any(|(named, value)| named == name && is_same(value, &self.token))
        })
    }

    fn accepts(&self, token: &str) -> bool {
        is_same(token, &self.token)
            || is_same(token, &self.token_for_one_use) && !self.is_used.swap(true, Ordering::Relaxed)
    }

    /// `None` lets the request through.
    fn answer(&self, request: &Request) -> Option<Response> {
        let (headers, place) = (request.headers(), Place::of(request.uri()));
        let refusal = |status, cause: &'static str| Some((status, cause).into_response());
        // Any port passes, so that an SSH tunnel works.
        let host = headers.get(HOST).and_then(|host| host.to_str().ok()).unwrap_or_default();
        let name = host.rsplit_once(':').map_or(host, |(name, _)| name);
        if name != "127.0.0.1" && !name.eq_ignore_ascii_case("localhost") {
            return refusal(StatusCode::FORBIDDEN, "pawtrail answers only at 127.0.0.1 and localhost.\n");
        }
        if headers.get(ORIGIN).is_some_and(|origin| *origin != format!("http://{host}")) {
            return refusal(StatusCode::FORBIDDEN, "pawtrail answers no other site's requests.\n");
        }
        if place.get("token").is_some_and(|token| self.accepts(token)) {
            let cookie = format!("{}={}; Path=/; HttpOnly; SameSite=Strict", self.cookie_name(), self.token);
            return Some(([(SET_COOKIE, cookie)], Redirect::to(&place.without("token").to_string())).into_response());
        }
        match self.has_cookie(headers) {
            true => None,
            false => refusal(
                StatusCode::UNAUTHORIZED,
                "Open the link that `pawtrail serve` printed. Each start of it prints a new one.\n",
            ),
        }
    }
}

fn is_same(given: &str, secret: &str) -> bool {
    given.as_bytes().ct_eq(secret.as_bytes()).into()
}

pub async fn check(State(guard): State<Arc<Guard>>, request: Request, next: Next) -> Response {
    let response = match guard.answer(&request) {
        Some(answer) => answer,
        None => next.run(request).await,
    };
    (HEADERS, response).into_response()
}
