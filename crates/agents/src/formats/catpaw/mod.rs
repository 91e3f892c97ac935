//! CatPaw's databases: one for each account of each edition, rewritten in place and so read whole.

mod conversation;
mod model;
mod usage;

use std::fs;

use model::Edition;
use pawtrail_model::Moment;

use crate::read::database;
use crate::read::json::Raw;
use crate::{Agent, Fields, Files, Keeps, Platform, Progress, ReadError, Reader, Root, Shape, Sink, Source, Store};

const FAMILY: &str = "catpaw";
const MOST_DATABASES: usize = 256;

pub const CATPAW: Agent = Agent {
    id: "catpaw",
    label: "CatPaw",
    opt_in: true,
    snapshot: true,
    has_fixed_roots: true,
    read_from_wsl: false,
    stores: &[Store {
        roots: &[
            Root::app_config("catpaw-moon").on(&[Platform::Macos]),
            Root::app_config("catpaw-overseas").on(&[Platform::Macos]),
            Root::roaming("catpaw-moon"),
            Root::roaming("catpaw-overseas"),
        ],
        files: &[Files::new("catpaw-memory-*.db", &Account).only_if(is_an_account)],
    }],
    keeps: &[Keeps::Tokens, Keeps::Prompts, Keeps::Answers, Keeps::Tools],
    fields: &[&ANSWER_FIELDS],
    caveats: &[
        "It runs on macOS and Windows only.",
        "A session names only its current model, so a change of model relabels its earlier calls.",
        "Calls on `auto`, on a tier or on an unknown model number are unpriced.",
        "The calls of a deleted conversation or account leave the ledger.",
    ],
    ..Agent::DEFAULTS
};

/// A usage that lacks a count fails the whole read, so only the way to it needs watching.
const ANSWER_FIELDS: Fields = Fields { kind: "assistant", names: &["extra.contextInfo.usage"] };

fn is_an_account(file_name: &str) -> bool {
    let scope = file_name.strip_prefix("catpaw-memory-").and_then(|rest| rest.strip_suffix(".db")).unwrap_or_default();
    !matches!(scope, "" | "anon") && scope.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(&byte))
}

struct Account;

/// Which database a row is from. The same ids in another one are another call.
struct Place<'a> {
    edition: &'static Edition,
    file_name: &'a str,
}

impl Reader for Account {
    fn shape(&self) -> Shape {
        Shape::Database
    }

    fn read(&self, source: &Source, _cursor: Option<&[u8]>, sink: &mut Sink) -> Result<Progress, ReadError> {
        let edition = source.folder_name(1).and_then(Edition::in_folder);
        let edition = edition.ok_or_else(|| ReadError::Format("its folder's name is that of no edition".into()))?;
        let names = fs::read_dir(source.root)?.flatten().map(|entry| entry.file_name());
        if names.filter(|name| name.to_str().is_some_and(is_an_account)).count() > MOST_DATABASES {
            return Err(ReadError::Format(format!("its folder holds more than {MOST_DATABASES} databases")));
        }
        let place = Place { edition, file_name: source.folder_name(0).unwrap_or_default() };
        database::read_only(source.path, |connection| {
            usage::read(connection, &place, sink)?;
            if sink.wants_conversation() {
                conversation::read(connection, &place, sink)?;
            }
            Ok(Progress::WHOLE)
        })
    }
}

/// The start of 1970 for a row with no good time, which keeps it out of every recent window.
fn time_of(row: &rusqlite::Row) -> Moment {
    const GOOD: std::ops::RangeInclusive<i64> = 1..=8_640_000_000_000_000;
    let good = |column: &str| row.get::<_, i64>(column).ok().filter(|millis| GOOD.contains(millis));
    let millis = good("created_at_ms").or_else(|| good("updated_at_ms")).unwrap_or(0);
    let always = Moment::ALWAYS;
    always.start.plus(millis).min(always.end.plus(-1))
}

/// A whole number that JavaScript holds exactly, however it is written.
fn safe_integer(raw: &Raw) -> Option<i64> {
    const LARGEST: f64 = ((1_u64 << 53) - 1) as f64;
    raw.get().parse::<f64>().ok().filter(|number| number.fract() == 0.0 && number.abs() <= LARGEST).map(|n| n as i64)
}
