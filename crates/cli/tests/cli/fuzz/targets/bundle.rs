//! Bundles whose checksums hold, and whose parts hold anything.

use pawtrail_engine::model::Batch;

use super::Run;
use super::commands::{QUESTIONS, survives};
use super::questions::{PRICES, ask};
use super::store::Store;
use crate::fuzz::mutation::Vocabulary;
use crate::home::Home;
use crate::machines::damage::{part, parts_of, sealed};

/// Between them, they have each kind of record.
const AGENTS: [&str; 6] = ["copilot", "mux", "claude", "codex", "droid", "augment"];

pub fn whole(_: &str) -> Run {
    let Store { home, options, .. } = Store::of(AGENTS[0]);
    home.text(&format!("export --bundle out --conversations {options}"));
    let (sound, vocabulary) = (parts_of(&std::fs::read(home.path("out")).unwrap()), Vocabulary::default());
    Box::new(move |case| {
        let (mut mutator, mut parts, home) = (vocabulary.mutator(case), sound.clone(), Home::new());
        let [one, other] = [(); 2].map(|()| mutator.rng.usize(..parts.len() - 1));
        match mutator.rng.u8(..16) {
            0 => parts.insert(other, parts[one].clone()),
            1 => parts[one].1 = mutator.blindly(&parts[one].1),
            _ => parts[one] = part(parts[one].0, &mutator.blindly(&zstd::decode_all(&parts[one].1[..]).unwrap())),
        }
        home.write("in", sealed(&parts));
        if survives(&mut home.command("import in")) {
            for arguments in ["export", *mutator.pick(QUESTIONS)] {
                survives(&mut home.command(arguments));
            }
        }
    })
}

/// The records alone, as a bundle, a ledger and a team's server hold them, go a hundred times as fast.
pub fn records(_: &str) -> Run {
    let packed = |id| {
        let store = Store::of(id);
        let batches = store.sources().into_iter().map(|source| source.read(None, None).unwrap().unwrap().batch);
        postcard::to_stdvec(&batches.fold(Batch::default(), Batch::extended_by)).unwrap()
    };
    let (sound, vocabulary, home) = (AGENTS.map(packed), Vocabulary::default(), Home::new());
    Box::new(move |case| {
        let mut mutator = vocabulary.mutator(case);
        let sound = mutator.pick(&sound);
        let read =
            |bytes: &[u8]| postcard::from_bytes::<Batch>(bytes).ok().and_then(|mut it| it.is_whole().then_some(it));
        let mut bytes = sound.clone();
        for _ in 0..12 {
            bytes = Some(mutator.blindly(&bytes)).filter(|changed| read(changed).is_some()).unwrap_or(bytes);
        }
        home.write("batch", &bytes);
        let [sound, changed] = [sound, &bytes].map(|bytes| read(bytes).unwrap());
        ask([changed.clone(), sound.reread_as(changed)], &PRICES);
    })
}
