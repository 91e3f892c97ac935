//! The calls of Hindsight, a memory service, in the mirror that `tokscale hindsight sync` keeps.

use pawtrail_model::{Call, Counts, Doubt, Key, Origin};
use serde::Deserialize;

use crate::read::json::{self, Count, Text, filled};
use crate::read::log::{LineFormat, Log};
use crate::read::{Flaw, Sink, Source};
use crate::{Agent, Fields, Files, Keeps, Root, Store};

const FAMILY: &str = "hindsight";

pub const HINDSIGHT: Agent = Agent {
    id: "hindsight",
    label: "Hindsight",
    stores: &[Store {
        roots: &[Root::variable("HINDSIGHT_HOME", ""), Root::home(".hindsight").unless_set("HINDSIGHT_HOME")],
        files: &[Files::new("usage/*.jsonl", &Log(Mirror))],
    }],
    keeps: &[Keeps::Tokens],
    fields: &[&REQUEST_FIELDS],
    caveats: &[
        "Only `tokscale hindsight sync` writes these files. Calls that expired between two syncs are missing.",
        "Cache writes are not stored, nor is the reasoning of OpenAI-compatible and Gemini providers.",
    ],
    ..Agent::DEFAULTS
};

const REQUEST_FIELDS: Fields =
    Fields { kind: "request", names: &["model", "provider", "input_tokens", "output_tokens", "cached_tokens"] };

#[derive(Deserialize)]
struct Request<'a> {
    #[serde(borrow)]
    id: Text<'a>,
    trace_id: Option<Text<'a>>,
    provider: Option<Text<'a>>,
    model: Option<Text<'a>>,
    bank: Option<Text<'a>>,
    started_at: Option<Text<'a>>,
    input_tokens: Option<Count>,
    output_tokens: Option<Count>,
    cached_tokens: Option<Count>,
}

struct Mirror;

impl LineFormat for Mirror {
    type State = ();

    fn start(&self, _: &Source, _: &mut Sink) {}

    fn line(&self, (): &mut (), line: &str, sink: &mut Sink) -> Result<(), Flaw> {
        let request: Request = json::parse(line)?;
        let at = json::moment(&request.started_at).ok_or(Flaw::Missing("started_at"))?;
        let (model, provider) = (filled(&request.model), filled(&request.provider));
        let counts = [request.input_tokens, request.output_tokens, request.cached_tokens];
        // A count of zero is null, and a provider may never cache.
        let names_cache = line.contains("\"cached_tokens\"");
        let present = [model.is_some(), provider.is_some(), counts[0].is_some(), counts[1].is_some(), names_cache];
        sink.saw(&REQUEST_FIELDS, at, None, &present);
        let [prompt, output, cache_read] = counts.map(Count::or_zero);
        if prompt + output == 0 {
            return Ok(());
        }
        let input = prompt.checked_sub(cache_read).filter(|_| provider != Some("anthropic")).unwrap_or(prompt);
        let session = filled(&request.trace_id).unwrap_or(&request.id);
        let origin = Origin {
            session,
            model,
            provider,
            doubt: Some(Doubt::Partial),
            cwd: filled(&request.bank),
            ..Origin::default()
        };
        let tokens = Counts { input, cache_read, output, ..Counts::default() }.into();
        sink.call(&origin, Call::new(Key::of(FAMILY, &*request.id), at, tokens));
        Ok(())
    }
}
