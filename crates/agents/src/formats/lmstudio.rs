//! LM Studio's server logs: plain text, in which an entry can hold a response as JSON over many lines.

use std::fs::File;
use std::io::{BufRead, BufReader, Read, Seek, SeekFrom};

use memchr::memmem;
use pawtrail_model::{Call, Content, Counts, Key, Origin, Tokens};
use serde::Deserialize;

use crate::read::json::{self, Count, Raw, Text, filled};
use crate::read::lines::LONGEST_LINE_MIB;
use crate::read::log::guard;
use crate::read::{Extent, Flaw, Progress, ReadError, Reader, Sink, Source, decode_cursor, local_time};
use crate::{Agent, Fields, Files, Keeps, Root, Store};

const FAMILY: &str = "lmstudio";

pub const LMSTUDIO: Agent = Agent {
    id: "lmstudio",
    label: "LM Studio",
    serves_other_agents: true,
    stores: &[Store {
        roots: &[
            Root::listed_in(&Root::home(".lmstudio-home-pointer"), pointed_at),
            Root::variable("LM_STUDIO_HOME", ""),
            Root::home(".lmstudio"),
            Root::home(".cache/lm-studio"),
        ],
        files: &[Files::new("server-logs/*/*.log", &ServerLog)],
    }],
    keeps: &[Keeps::Tokens],
    fields: &[&RESPONSE_FIELDS],
    caveats: &[
        "Only requests to its API are logged, and a streamed answer may have no counts.",
        "Its times have no offset, and are taken to be in this machine's time zone.",
    ],
    ..Agent::DEFAULTS
};

const RESPONSE_FIELDS: Fields =
    Fields { kind: "response", names: &["model", "usage.prompt_tokens", "usage.completion_tokens"] };

fn pointed_at(pointer: &[u8]) -> Vec<String> {
    let text = json::text_of(pointer);
    let text = text.trim_start_matches('\u{feff}').trim();
    vec![json::parse(text).unwrap_or_else(|_| text.into())]
}

#[derive(Deserialize)]
struct Response<'a> {
    #[serde(borrow)]
    id: Option<Raw<'a>>,
    model: Option<Text<'a>>,
    usage: Option<Raw<'a>>,
    stats: Option<Raw<'a>>,
}

/// In the spellings of its three APIs.
#[derive(Deserialize)]
struct Usage {
    #[serde(alias = "input_tokens")]
    prompt_tokens: Option<Count>,
    #[serde(alias = "output_tokens", alias = "total_output_tokens")]
    completion_tokens: Option<Count>,
    total_tokens: Option<Count>,
    #[serde(alias = "input_tokens_details")]
    prompt_tokens_details: Option<Details>,
    #[serde(alias = "output_tokens_details")]
    completion_tokens_details: Option<Details>,
    reasoning_output_tokens: Option<Count>,
}

#[derive(Clone, Copy, Deserialize)]
struct Details {
    cached_tokens: Option<Count>,
    reasoning_tokens: Option<Count>,
}

impl Usage {
    fn tokens(&self) -> Tokens {
        let cached = self.prompt_tokens_details.and_then(|details| details.cached_tokens);
        let reasoning = self.completion_tokens_details.and_then(|details| details.reasoning_tokens);
        let [prompt, output, cached, reasoning] =
            [self.prompt_tokens, self.completion_tokens, cached, reasoning.or(self.reasoning_output_tokens)]
                .map(Count::or_zero);
        let cache_read = cached.min(prompt);
        Counts { input: prompt - cache_read, cache_read, output, reasoning, ..Counts::default() }.into()
    }
}

const LONGEST_ENTRY: usize = LONGEST_LINE_MIB << 20;
const HEADER: &[u8] = b"[####-##-## ##:##:##][";

fn opens_entry(line: &[u8]) -> bool {
    let fits = |(found, wanted): (&u8, &u8)| if *wanted == b'#' { found.is_ascii_digit() } else { found == wanted };
    line.len() > HEADER.len() && line.iter().zip(HEADER).all(fits)
}

/// Returns whether the entry is a whole response, to which nothing can be added.
fn read_entry(entry: &[u8], offset: u64, file: &str, sink: &mut Sink) -> Result<bool, Flaw> {
    let Some(start) = memchr::memchr(b'{', entry).filter(|_| opens_entry(entry)) else { return Ok(false) };
    let (header, body) = entry.split_at(start);
    let holds = |bytes, text: &str| memmem::find(bytes, text.as_bytes()).is_some();
    if entry.len() >= LONGEST_ENTRY && !holds(header, "Received request") {
        return Err(Flaw::TooLarge(LONGEST_LINE_MIB));
    }
    if holds(header, "Generated packet") && !holds(body, "\"usage\"") {
        sink.content = Content::Uncounted;
    }
    if holds(header, "Received request") || !(holds(body, "\"usage\"") || holds(body, "\"stats\"")) {
        return Ok(false);
    }
    let (header, body) = (String::from_utf8_lossy(header), json::text_of(body));
    // Other text can follow the object.
    let Ok(response) = Response::deserialize(&mut sonic_rs::Deserializer::from_str(&body)) else { return Ok(false) };
    let Some(counts) = response.usage.as_ref().or(response.stats.as_ref()) else { return Ok(true) };
    let usage: Usage = json::parse(counts.get())?;
    if response.usage.is_none() && usage.prompt_tokens.is_none() {
        return Ok(true);
    }
    let (time, rest) = (&header[1..HEADER.len() - 2], &header[HEADER.len()..]);
    let at = local_time::parse(time).ok_or(Flaw::Missing("time"))?;
    let in_header = || Some(rest.split_once(']')?.1.strip_prefix('[')?.split_once(']')?.0);
    let (model, tokens) = (filled(&response.model).or_else(in_header), usage.tokens());
    let present = [model.is_some(), usage.prompt_tokens.is_some(), usage.completion_tokens.is_some()];
    let disagrees = usage.total_tokens.is_some_and(|total| total.0 != tokens.total());
    sink.saw(&RESPONSE_FIELDS, at, None, &present).disagreeing += u32::from(disagrees);
    let key =
        filled(&json::string(&response.id)).map_or(Key::of(FAMILY, (file, offset, time)), |id| Key::of(FAMILY, id));
    let origin = Origin { session: file, model, provider: Some("lmstudio"), ..Origin::default() };
    sink.call(&origin, Call::new(key, at, tokens));
    Ok(true)
}

struct ServerLog;

impl Reader for ServerLog {
    fn read(&self, source: &Source, cursor: Option<&[u8]>, sink: &mut Sink) -> Result<Progress, ReadError> {
        let mut file = File::open(source.path)?;
        let resumed = cursor.and_then(decode_cursor::<(u64, u64)>);
        let resumed = resumed.filter(|(offset, ends)| guard(&mut file, *offset).is_ok_and(|now| now == *ends));
        let mut start = file.seek(SeekFrom::Start(resumed.map_or(0, |(offset, _)| offset)))?;
        let name = source.path.file_stem().unwrap_or_default().to_string_lossy();
        let (mut input, mut entry, mut end) = (BufReader::with_capacity(128 << 10, &file), Vec::new(), start);
        loop {
            let before = entry.len();
            let length = input.by_ref().take(LONGEST_ENTRY as u64).read_until(b'\n', &mut entry)?;
            if length == 0 || opens_entry(&entry[before..]) {
                let outcome = read_entry(&entry[..before], start, &name, sink);
                let is_over = sink.unless_flawed(format_args!("the entry at byte {start}"), outcome) != Some(false);
                if length > 0 {
                    start = end;
                } else if is_over {
                    // Half a line may be the start of the next entry.
                    start = end - entry[..before].iter().rev().take_while(|byte| **byte != b'\n').count() as u64;
                }
                if length == 0 {
                    break;
                }
                entry.drain(..before);
            }
            entry.truncate(LONGEST_ENTRY);
            end += length as u64;
        }
        let extent = if resumed.is_some() { Extent::Continued } else { Extent::Whole };
        Ok(Progress::new(extent, &(start, guard(&mut file, start)?)))
    }
}
