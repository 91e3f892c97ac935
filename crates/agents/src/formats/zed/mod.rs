//! Zed's own agent: a row for each thread, which holds all of it as JSON and is rewritten on every save.

mod conversation;
mod thread;

use crate::read::table::Table;
use crate::read::{Progress, ReadError, Reader, Shape, Sink, Source, database, decode_cursor};
use crate::{Agent, Evidence, Fields, Files, Platform, Root, Store};

const FAMILY: &str = "zed";

pub const ZED: Agent = Agent {
    id: "zed",
    label: "Zed",
    stores: &[Store {
        roots: &[
            Root::xdg_data("zed/threads").on(&[Platform::Linux]),
            Root::app_config("Zed/threads").on(&[Platform::Macos]),
            Root::local_app_data("Zed/threads"),
        ],
        files: &[Files::new("threads.db", &Threads)],
    }],
    fields: &[&THREAD_FIELDS],
    caveats: &[
        "It keeps a sum for each thread, which goes to the thread's last model and day. Messages have no times.",
        "Some releases kept only the last request of each turn, which gives a lower bound.",
    ],
    evidence: Evidence::AgentSource,
    ..Agent::DEFAULTS
};

const THREAD_FIELDS: Fields =
    Fields { kind: "thread", names: &["model", "cumulative_token_usage", "request_token_usage"] };

struct Threads;

impl Reader for Threads {
    fn shape(&self) -> Shape {
        Shape::Database
    }

    fn read(&self, source: &Source, cursor: Option<&[u8]>, sink: &mut Sink) -> Result<Progress, ReadError> {
        database::read_only(source.path, |connection| {
            let threads = Table::required(connection, "threads", thread::COLUMNS)?;
            let stamp = "id || updated_at || octet_length(data)";
            let changed = threads.changed_rows(stamp, "rowid", cursor.and_then(decode_cursor))?;
            threads.each_in_shares(connection, &changed.rowids, sink, thread::read)?;
            Ok(Progress::new(changed.extent, &changed.stamps))
        })
    }
}
