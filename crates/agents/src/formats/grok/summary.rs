//! What the files around a stream of updates say of its session.

use std::fs;
use std::path::{Path, PathBuf};

use pawtrail_model::{Moment, Name, Origin};
use percent_encoding::percent_decode_str;
use serde::{Deserialize, Serialize};

use crate::read::json::{self, Text, filled};
use crate::read::{Progress, ReadError, Reader, Sink, Source};

#[derive(Default, Deserialize)]
struct Summary<'a> {
    #[serde(borrow)]
    info: Option<Info<'a>>,
    generated_title: Option<Text<'a>>,
    session_summary: Option<Text<'a>>,
    created_at: Option<Text<'a>>,
    forked_at: Option<Text<'a>>,
    session_kind: Option<Text<'a>>,
    parent_session_id: Option<Text<'a>>,
}

#[derive(Deserialize)]
struct Info<'a> {
    #[serde(borrow)]
    cwd: Option<Text<'a>>,
}

#[derive(Serialize, Deserialize)]
pub struct Session {
    pub id: Name,
    parent: Option<Name>,
    cwd: Option<Name>,
    created: Option<Moment>,
    pub may_be_subagent: bool,
}

impl Session {
    pub fn of(source: &Source) -> Self {
        let text = json::read_document(&source.path.with_file_name("summary.json")).unwrap_or_default();
        let summary: Option<Summary> = json::parse(&text).ok();
        let is_subagent =
            |summary: &Summary| filled(&summary.session_kind).is_some_and(|kind| kind.contains("subagent"));
        let may_be_subagent = summary.as_ref().is_none_or(is_subagent);
        let (summary, id) = (summary.unwrap_or_default(), source.folder_name(1).unwrap_or_default());
        let project = source.path.ancestors().nth(2).unwrap_or(source.root);
        let marked = || Some(json::read_document(&project.join(".cwd")).ok()?.trim().into());
        let encoded = || Some(percent_decode_str(source.folder_name(2)?).decode_utf8_lossy().into());
        let parent = || filled(&summary.parent_session_id).map(Name::new).or_else(|| spawner(id, project));
        Self {
            id: id.into(),
            parent: may_be_subagent.then(parent).flatten(),
            cwd: summary
                .info
                .as_ref()
                .and_then(|info| filled(&info.cwd))
                .map(Name::new)
                .or_else(marked)
                .or_else(encoded),
            created: json::moment(&summary.forked_at).or(json::moment(&summary.created_at)),
            may_be_subagent,
        }
    }

    pub fn origin(&self) -> Origin<&str> {
        Origin {
            session: self.parent.as_deref().unwrap_or(&self.id),
            subagent: self.parent.as_ref().map(|_| self.id.as_str()),
            cwd: self.cwd.as_deref(),
            precedence: self.created.map_or(i64::MAX, Moment::millis),
            ..Origin::default()
        }
    }
}

/// Only the parent's folder links the two. Ids sort by time, so it is nearly always one of the first that are tried.
fn spawner(child: &str, project: &Path) -> Option<Name> {
    let inside = |folder: &Path| fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
    let search = |project: &Path| {
        let mut older: Vec<PathBuf> =
            inside(project).filter(|folder| folder.file_name() < Some(child.as_ref())).collect();
        older.sort_unstable();
        let folder = older.into_iter().rfind(|folder| folder.join("subagents").join(child).exists())?;
        Some(Name::new(folder.file_name()?.to_str()?))
    };
    search(project).or_else(|| inside(project.parent()?).find_map(|project| search(&project)))
}

pub struct Titles;

impl Reader for Titles {
    fn read(&self, source: &Source, _: Option<&[u8]>, sink: &mut Sink) -> Result<Progress, ReadError> {
        let text = json::read_document(source.path)?;
        let summary: Summary = json::parse(&text)?;
        let title = filled(&summary.generated_title).or(filled(&summary.session_summary));
        sink.title(source.folder_name(1).unwrap_or_default(), title.unwrap_or_default(), false);
        Ok(Progress::WHOLE)
    }
}
