//! The page and the catalogues that rates are fetched from.

use std::hint::black_box;
use std::net::TcpListener;

use pawtrail_engine::model::Counts;
use pawtrail_engine::model::{Grain, Modifiers, Moment};
use pawtrail_engine::prices::{Draft, Entry, PriceList, Provenance, genai, litellm};
use pawtrail_engine::watchdog::read_price_page;

use super::commands::survives;
use super::{Run, seed};
use crate::fuzz::mutation::Vocabulary;
use crate::home::Home;
use crate::watchdog::server::serve;

const SOURCES: [&str; 3] = ["pricing.md", "genai.json", "litellm.json"];

fn vocabulary() -> Vocabulary {
    let sources = ["prices/src/genai.rs", "prices/src/litellm.rs", "watchdog/src/rates/page.rs"];
    sources.into_iter().fold(Vocabulary::default(), Vocabulary::with_words_of)
}

fn draft_of<'a>(entries: impl IntoIterator<Item = (&'a str, Entry)>) -> Draft {
    let mut draft = Draft::default();
    for (provider, entry) in entries {
        draft.add_provider(provider, Vec::new());
        draft.add(provider, entry, &[]);
    }
    draft
}

/// Returns how many of its models have a price.
fn price_calls_by(draft: &Draft) -> usize {
    const MOST: u64 = 1_000_000_000_000;
    let list = PriceList::of(draft.finish(&Provenance::default()));
    let large = Counts { input: MOST, cache_read: MOST, cache_write: MOST, output: MOST, ..Counts::default() };
    let has_price = |(provider, entry): &(&str, Entry)| {
        let fast = Modifiers { speed: Some("fast"), service_tier: Some("batch"), region: Some("us") };
        let [usual, fast] = [Modifiers::default(), fast].map(|it| list.tariff(Some(provider), Some(&entry.id), &it));
        let at = Moment::ALWAYS.end.plus(-1);
        black_box(usual.changes(&[0, at.day()]));
        black_box(
            [&usual, &fast].map(|it| it.cost(at, large.into(), MOST, Grain::Request).usd().map(|it| it.rounded(2))),
        );
        usual.cost(at, Counts { input: 1, ..Counts::default() }.into(), 0, Grain::Sum).usd().is_some()
    };
    list.catalogue().entries().filter(has_price).count()
}

fn fuzzed(source: &'static str, read: fn(&str) -> Option<Draft>) -> Run {
    let (home, vocabulary, sound) = (Home::new(), vocabulary(), seed(source));
    assert!(price_calls_by(&read(str::from_utf8(&sound).unwrap()).unwrap()) > 0);
    Box::new(move |case| {
        let text = vocabulary.mutator(case).mutated(&sound);
        home.write(source, &text);
        black_box(read(&String::from_utf8_lossy(&text)).as_ref().map(price_calls_by));
    })
}

pub fn page(_: &str) -> Run {
    fuzzed(SOURCES[0], |page| Some(draft_of(read_price_page(page).ok()?.0.into_iter().map(|it| ("anthropic", it)))))
}

pub fn catalogues(_: &str) -> Run {
    let mut runs = [
        fuzzed(SOURCES[1], |json| genai::read(json).ok()),
        fuzzed(SOURCES[2], |json| litellm::read(json).ok().map(draft_of)),
    ];
    Box::new(move |case| runs[case as usize % 2](case))
}

/// The real program fetches all three, and holds them against its own rates.
pub fn watchdog(_: &str) -> Run {
    let (home, vocabulary, listener) = (Home::fixture(), vocabulary(), TcpListener::bind("127.0.0.1:0").unwrap());
    let (address, folder) = (listener.local_addr().unwrap(), home.path(""));
    let [page, genai, litellm] = SOURCES.map(|source| format!("http://{address}/{source}"));
    let arguments = format!("watchdog --rates-url {page} --genai-prices-url {genai} --litellm-url {litellm}");
    serve(move || Ok(listener.accept()?.0), move |path, _| std::fs::read_to_string(folder.join(&path[1..])).ok());
    Box::new(move |case| {
        let mut mutator = vocabulary.mutator(case);
        SOURCES.iter().for_each(|source| home.write(source, mutator.mutated(&seed(source))));
        survives(&mut home.command(&arguments));
    })
}
