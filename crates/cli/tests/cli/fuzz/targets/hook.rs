//! Runs of hook payloads, and then the files that they left, as another program could change them.

use std::hint::black_box;

use itertools::Itertools;
use jiff::tz::TimeZone;
use pawtrail_engine::live::{Delivery, Folder, Hooked, Viewer};
use pawtrail_engine::model::Moment;

use super::{Run, seed};
use crate::fuzz::mutation::Vocabulary;
use crate::home::Home;

pub fn payloads(_: &str) -> Run {
    let seeds = String::from_utf8(seed("hooks.txt")).unwrap();
    let sources = ["live/src/hook", "live/src/files"].into_iter();
    let vocabulary = sources.fold(Vocabulary::default(), Vocabulary::with_words_of).with_ids_of(seeds.as_bytes());
    let delivery = |line: &str| line.split_once(' ').map(|(agent, it)| (Hooked::named(agent).unwrap(), it.to_owned()));
    let deliveries = seeds.lines().filter_map(delivery).collect_vec();
    Box::new(move |case| {
        // Files are dated by the system's clock.
        let (mut mutator, home, now) = (vocabulary.mutator(case), Home::new(), Moment::from(jiff::Timestamp::now()));
        let folder = Folder::at(home.path("pets"));
        home.write("pets/config.json", r#"{"features":{"rpg_enabled":true}}"#);
        let mut viewer = Viewer::new(folder.clone(), TimeZone::UTC);
        let run = deliveries.iter().cycle().skip(mutator.rng.usize(..deliveries.len())).take(4);
        for (number, (agent, payload)) in (0..).zip(run) {
            let payload = &if mutator.one_in(4) { payload.clone().into() } else { mutator.mutated(payload.as_bytes()) };
            home.write(format!("payload-{number}"), payload);
            let agent = if mutator.one_in(4) { *mutator.pick(Hooked::ALL) } else { *agent };
            let event = Some(*mutator.pick(&["PreToolUse", "PostToolUse", "Stop"]));
            let delivery = Delivery { agent, event, payload, is_copilot_cli: false, terminal_bundle_id: None };
            black_box(folder.record(&delivery, now.plus(number), || TimeZone::UTC).is_ok());
            if number == 2 {
                let files = home.files("pets").into_iter().collect_vec();
                let (below, bytes) = mutator.pick(&files);
                home.write(std::path::Path::new("pets").join(below), mutator.mutated(bytes));
            }
        }
        black_box([viewer.tick(now.plus(1000)), viewer.tick(now.plus(Moment::HOUR))]);
    })
}
