//! Mistral Vibe 3: a session's state as of a generation, and a journal of the changes since.

use std::fs::File;
use std::path::Path;

use pawtrail_model::{Doubt, Extras, Key, Moment, Name, Origin};
use serde::Deserialize;
use serde::de::IgnoredAny;

use super::generation::Generation;
use super::{FAMILY, entry, tokens};
use crate::Fields;
use crate::read::json::{self, Count, Raw};
use crate::read::lines::{Position, each_line};
use crate::read::packed::unpack;
use crate::read::watched::Watched;
use crate::read::{Flaw, Progress, ReadError, Reader, Shape, Sink, Source};

pub const FIELDS: Fields = Fields { kind: "tokenUsage", names: &["model", "cachedInputTokens"] };

#[derive(Deserialize)]
struct Projection<'a> {
    #[serde(borrow)]
    snapshot: State<'a>,
}

#[derive(Deserialize)]
struct State<'a> {
    session: Session,
    #[serde(borrow)]
    history: Option<History<'a>>,
}

#[derive(Deserialize)]
struct History<'a> {
    #[serde(borrow)]
    entries: Vec<Raw<'a>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Session {
    title: Option<String>,
    title_source: Option<Name>,
    created_at: i64,
    updated_at: i64,
    token_usage: Option<Watched<Usage>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Usage {
    input_tokens: Count,
    cached_input_tokens: Option<Count>,
    output_tokens: Count,
    #[serde(rename = "totalTokens")]
    _total: Option<IgnoredAny>,
}

#[derive(Deserialize)]
struct Record<'a> {
    #[serde(rename = "type")]
    kind: Name,
    #[serde(borrow)]
    payload: Raw<'a>,
}

#[derive(Deserialize)]
struct Advance<'a> {
    #[serde(borrow)]
    snapshot: Option<State<'a>>,
    #[serde(default)]
    delta: Vec<Change<'a>>,
}

#[derive(Deserialize)]
struct Change<'a> {
    #[serde(borrow)]
    state: Option<State<'a>>,
    entry: Option<Raw<'a>>,
    #[serde(default)]
    entries: Vec<Raw<'a>>,
}

/// Its source is the folder of journals or logs, which changes with every record and every generation.
pub struct Unified;

impl Reader for Unified {
    fn shape(&self) -> Shape {
        Shape::Folder
    }

    fn read(&self, source: &Source, _: Option<&[u8]>, sink: &mut Sink) -> Result<Progress, ReadError> {
        let folder = source.path.parent().unwrap_or(source.root);
        if !folder.join("CURRENT").try_exists()? {
            sink.has_held_back = true;
            return Ok(Progress::WHOLE);
        }
        let generation = Generation::of(folder)?;
        let Projection { snapshot } = json::parse(&generation.projection)?;
        let route = generation.route();
        if route.is_none() && sink.holds_back(Moment::from_millis(snapshot.session.created_at).unwrap_or_default()) {
            return Ok(Progress::WHOLE);
        }
        let (route, Generation { id, parent, cwd, chunks, journal, .. }) = (route.unwrap_or_default(), &generation);
        let origin = Origin {
            session: parent.as_deref().unwrap_or(id),
            subagent: parent.as_ref().map(|_| id.as_str()),
            model: route.model.as_deref(),
            provider: route.provider.as_deref(),
            cwd: cwd.as_deref(),
            doubt: generation.is_forked_log.then_some(Doubt::UnclearFork),
            precedence: snapshot.session.created_at,
            ..Origin::default()
        };

        if sink.wants_conversation() {
            for digest in chunks {
                let outcome = read_chunk(folder, digest, &origin, sink);
                sink.unless_flawed("a chunk of its history", outcome);
            }
        }
        snapshot.read(&origin, sink)?;

        let (journal, earlier_lines) = journal;
        if journal.is_file() {
            let name = journal.file_name().unwrap_or_default().display();
            each_line(File::open(journal)?, &mut Position::default(), |line| {
                if line.number > *earlier_lines {
                    let outcome = line.text().and_then(|text| read_record(&text, &origin, sink));
                    sink.unless_flawed(format_args!("line {} of {name}", line.number), outcome);
                }
            })?;
        }
        Ok(Progress::WHOLE)
    }
}

fn read_chunk(folder: &Path, digest: &str, origin: &Origin<&str>, sink: &mut Sink) -> Result<(), Flaw> {
    digest.bytes().all(|byte| byte.is_ascii_hexdigit()).then_some(()).ok_or(Flaw::Missing("chunks"))?;
    let [plain, packed] = ["json", "json.gz"].map(|end| folder.join(format!("chunks/{digest}.{end}")));
    let text = match packed.is_file() {
        true => json::text_of(&unpack(flate2::read::GzDecoder::new(File::open(packed)?))?).into_owned(),
        false => json::read_document(&plain)?,
    };
    json::parse::<Vec<Raw>>(&text)?.iter().for_each(|stored| entry::read(stored, origin, sink));
    Ok(())
}

fn read_record(text: &str, origin: &Origin<&str>, sink: &mut Sink) -> Result<(), Flaw> {
    let Record { kind, payload } = json::parse(text)?;
    if !matches!(kind.as_str(), "projection_advanced" | "projection_delta" | "session_relocated") {
        return Ok(());
    }
    let Advance { snapshot, delta } = json::parse(payload.get())?;
    for change in &delta {
        change.entry.iter().chain(&change.entries).for_each(|stored| entry::read(stored, origin, sink));
    }
    snapshot.iter().chain(delta.iter().flat_map(|change| &change.state)).try_for_each(|state| state.read(origin, sink))
}

impl State<'_> {
    /// A fork, an import and a subagent each count from zero.
    fn read(&self, origin: &Origin<&str>, sink: &mut Sink) -> Result<(), Flaw> {
        let (session, id) = (&self.session, origin.subagent.unwrap_or(origin.session));
        self.history.iter().flat_map(|history| &history.entries).for_each(|stored| entry::read(stored, origin, sink));
        sink.title(id, session.title.as_deref().unwrap_or_default(), session.title_source.as_deref() == Some("manual"));
        let Some(usage) = &session.token_usage else { return Ok(()) };
        let at = Moment::from_millis(session.updated_at).ok_or(Flaw::Missing("updatedAt"))?;
        usage.report_to(sink.saw(&FIELDS, at, None, &[origin.model.is_some(), usage.cached_input_tokens.is_some()]));
        let tokens = tokens(usage.input_tokens, usage.cached_input_tokens, usage.output_tokens);
        sink.sole_total(Key::of(FAMILY, ("unified", id)), at, None, origin.clone(), tokens, Extras::default());
        Ok(())
    }
}
