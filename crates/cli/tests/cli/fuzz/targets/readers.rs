//! The parsers that give records.

use std::time::Duration;

use pawtrail_agents::{Conversations, Reader, Shape, Sink, Source, read_usage_export};
use pawtrail_engine::model::{Batch, Message, Origin, Title};
use pawtrail_scan::{Found, Plugin, Program};

use super::questions::{PRICES, ask};
use super::store::Store;
use super::{Run, seed};
use crate::fuzz::mutation::Vocabulary;
use crate::home::Home;

struct Listener;

impl Conversations for Listener {
    fn message(&mut self, _: &Origin<&str>, _: Message) {}
    fn title(&mut self, _: Title) {}
    fn inherited_from(&mut self, _: &str) {}
}

/// A count is at most 10¹², so one near the top of its type is a negative or endless number that a cast let in.
fn checked(mut batch: Batch) -> Batch {
    let calls = batch.calls.iter().map(|call| (call.tokens(), call.extras().copied().unwrap_or_default()));
    let parts = batch.totals.iter().flat_map(|total| &total.parts).map(|part| (part.tokens, part.extras));
    for (tokens, extras) in calls.chain(parts) {
        let counts =
            [tokens.total(), extras.web_searches, extras.unsplit_tokens, extras.microcredits, extras.microyuan];
        assert!(counts.iter().all(|count| *count < 1 << 62), "an impossible count: {counts:?}");
    }
    assert!(batch.is_whole());
    batch
}

pub fn agent(id: &str) -> Run {
    let store = Store::of(id);
    let read_whole = |source: Found| (source.path.clone(), source.read(None, Some(&mut Listener)).unwrap().unwrap());
    let sound: Vec<_> = store.sources().into_iter().map(read_whole).collect();
    assert!(sound.iter().all(|(_, update)| update.bookmark.damage.first.is_none()), "a seed is damaged");
    Box::new(move |case| {
        let mut mutator = store.vocabulary.mutator(case);
        let (changed, sources) = (store.mutate(&mut mutator), store.sources());
        let is_in = |source: &Found, path: &std::path::PathBuf| path.starts_with(&source.path);
        // A file that is no source may be read beside any.
        let is_beside = changed.iter().any(|path| !sources.iter().any(|source| is_in(source, path)));
        let mut batches = Vec::new();
        for source in &sources {
            let before = sound.iter().find(|(path, _)| *path == source.path).map(|(_, update)| update);
            let mut batch = before.map(|before| before.batch.clone()).unwrap_or_default();
            if is_beside || changed.iter().any(|path| is_in(source, path)) || mutator.one_in(4) {
                let [for_usage, for_text] =
                    [(); 2].map(|()| before.filter(|_| mutator.one_in(3)).map(|it| &it.bookmark));
                for update in [source.read(for_usage, None), source.read(for_text, Some(&mut Listener))] {
                    batch = batch.reread_as(checked(update.ok().flatten().map(|it| it.batch).unwrap_or_default()));
                }
            }
            batches.push(batch);
        }
        ask(batches, &PRICES);
        store.restore(&changed);
    })
}

pub fn plugin(_: &str) -> Run {
    let (home, answer) = (Home::new(), seed("plugin.jsonl"));
    let vocabulary = Vocabulary::default().with_words_of("scan/src/plugin/protocol.rs").with_ids_of(&answer);
    let (folder, timeout) = (home.path(""), Duration::from_secs(600));
    let program = Program { path: "/bin/cat".into(), arguments: vec!["answer".into()], folder, timeout };
    let plugin = Plugin { id: "any", program, shape: Shape::File, revision: 1, hangs: Default::default() };
    let read = move |answer: &[u8]| {
        home.write("answer", answer);
        let (path, mut listener) = (home.path("answer"), Listener);
        let mut sink = Sink::new(Some(&mut listener));
        let outcome = plugin.read(&Source { path: &path, root: &path }, None, &mut sink);
        assert!(outcome.is_ok() || sink.batch.is_empty(), "a part of a refused answer was taken");
        ask([checked(sink.batch)], &PRICES)
    };
    assert!(read(&answer) > 0);
    Box::new(move |case| _ = read(&vocabulary.mutator(case).mutated(&answer)))
}

pub fn csv(_: &str) -> Run {
    let (home, sheets) = (Home::new(), ["usage.csv", "saved.csv"].map(seed));
    let vocabulary = Vocabulary::default().with_words_of("agents/src/formats/cursor");
    assert!(sheets.iter().all(|sheet| read_usage_export(sheet).is_ok()));
    Box::new(move |case| {
        let sheet = vocabulary.mutator(case).mutated(&sheets[case as usize % 2]);
        home.write("usage.csv", &sheet);
        ask(read_usage_export(&sheet).map(checked), &PRICES);
    })
}
