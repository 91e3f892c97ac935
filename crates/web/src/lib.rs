//! The web dashboard, and a transcript as one HTML file.
//!
//! A [`Dashboard`] listens on loopback behind a guard. Each request becomes a `View`: the follower's latest scan, with
//! the filters of its `Place`, which is its URL. A page draws what the engine answers for that view, and a little script
//! fetches the page again whenever something has changed.

mod badges;
mod capped;
mod filter_bar;
mod frame;
mod guard;
mod pages;
mod paging;
mod place;
mod routes;
mod transcript;
mod view;
mod widgets;

use std::io::{self, ErrorKind};
use std::net::{Ipv4Addr, TcpListener};

use pawtrail_engine::report::{Dimension, Report};
use pawtrail_engine::{Engine, EngineError, Follow, Follower, Selection};
pub use transcript::standalone;

use crate::guard::Guard;
use crate::place::Place;

/// Writes a report as the command line does.
pub type WriteCsv = fn(&[Dimension], Report) -> io::Result<Vec<u8>>;

pub struct Dashboard {
    listener: TcpListener,
    guard: Guard,
    first_page: Place,
}

impl Dashboard {
    /// Port 0 takes any free one. The first page has `selection` as its filters.
    pub fn listen(port: u16, selection: &Selection) -> Result<Self, EngineError> {
        let listen = || {
            let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port))?;
            listener.set_nonblocking(true)?;
            let guard = Guard::new(listener.local_addr()?.port())?;
            Ok(Self { listener, guard, first_page: Place::overview_of(selection) })
        };
        listen().map_err(|error: io::Error| {
            EngineError::Failure(match error.kind() {
                ErrorKind::AddrInUse => format!(
                    "port {port} is taken, perhaps by another `pawtrail serve`; give another with --port, or --port 0 for any free one"
                ),
                _ => format!("cannot listen on port {port}: {error}"),
            })
        })
    }

    /// It lets any browser on this machine in, until the server stops.
    pub fn link(&self) -> String {
        self.guard.link(&self.first_page)
    }

    /// With a link that works once, since other users can read a browser's command line.
    pub fn open_browser(&self, on_failure: impl FnOnce(io::Error) + Send + 'static) {
        let link = self.guard.link_for_one_use(&self.first_page);
        std::thread::spawn(move || webbrowser::open(&link).map_err(on_failure));
    }

    /// Until the process ends.
    pub fn serve(self, engine: Engine, write_csv: WriteCsv) -> io::Result<()> {
        let (scanned, scans) = tokio::sync::watch::channel(());
        let follower = Follower::start(engine, Follow::UsageAndHistory, move |_| scanned.send_replace(()));
        let routes = routes::all(follower, scans, self.guard, write_csv);
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        runtime.block_on(async { axum::serve(tokio::net::TcpListener::from_std(self.listener)?, routes).await })
    }
}
