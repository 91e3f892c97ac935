//! A framed session: compressed records, in batches of events that change a list of messages.

use std::fs::File;
use std::io::{self, BufReader, ErrorKind, Read};
use std::path::PathBuf;

use base64::prelude::{BASE64_STANDARD, Engine};
use pawtrail_model::{Moment, Name};
use serde::Deserialize;
use sha2::{Digest, Sha256};

use super::conversation::{Marks, Session};
use crate::read::json::{self, Raw, Text, filled};
use crate::read::{Flaw, Progress, ReadError, Reader, Sink, Source};

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct SideFile {
    content_root: Option<String>,
    cwd: Option<Name>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Record<'a> {
    #[serde(borrow)]
    record_type: Text<'a>,
    created_at: Option<Text<'a>>,
    sha256: Option<Text<'a>>,
    event: Option<Event>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Event {
    kind: Name,
    payload: Option<String>,
    payload_ref: Option<Reference>,
}

#[derive(Deserialize)]
struct Reference {
    digest: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Payload<'a> {
    #[serde(borrow)]
    message: Option<Raw<'a>>,
    messages: Option<Vec<Raw<'a>>>,
    message_ids: Option<Vec<Name>>,
    title: Option<Text<'a>>,
    model_ref: Option<Name>,
}

struct Listed {
    id: Option<Name>,
    at: Option<Moment>,
    json: String,
}

#[derive(Default)]
struct Replay {
    session: Session,
    objects: PathBuf,
    messages: Vec<Listed>,
    batch: Vec<Event>,
    batch_began: Option<Moment>,
    batch_digest: Sha256,
}

impl Replay {
    fn take(&mut self, bytes: &[u8], sink: &mut Sink) -> Result<(), Flaw> {
        let text = json::text_of(bytes);
        let record: Record = json::parse(&text)?;
        match &*record.record_type {
            "batch/begin" => {
                (self.batch, self.batch_digest) = Default::default();
                self.batch_began = json::moment(&record.created_at);
            }
            "batch/end" => {
                if filled(&record.sha256) != Some(&hex::encode(self.batch_digest.finalize_reset())) {
                    return Err(Flaw::WrongChecksum);
                }
                let outcomes: Vec<_> =
                    std::mem::take(&mut self.batch).iter().map(|event| self.apply(event, sink)).collect();
                return outcomes.into_iter().collect();
            }
            _ => self.batch.extend(record.event),
        }
        self.batch_digest.update(bytes);
        self.batch_digest.update([0]);
        Ok(())
    }

    fn payload(&self, event: &Event) -> Result<String, Flaw> {
        if let Some(Reference { digest }) = &event.payload_ref {
            let is_digest = digest.len() == 64 && digest.bytes().all(|byte| byte.is_ascii_hexdigit());
            is_digest.then_some(()).ok_or(Flaw::Missing("payloadRef.digest"))?;
            return json::read_document(&self.objects.join(&digest[..2]).join(&digest[2..4]).join(digest));
        }
        let bytes = event.payload.as_ref().and_then(|encoded| BASE64_STANDARD.decode(encoded).ok());
        Ok(json::text_of(&bytes.ok_or(Flaw::Missing("payload"))?).into())
    }

    fn apply(&mut self, event: &Event, sink: &mut Sink) -> Result<(), Flaw> {
        let kind = event.kind.as_str();
        let replaces_all = matches!(kind, "history/replace" | "legacy/import");
        let adds = matches!(kind, "message/complete" | "message/upsert");
        if !replaces_all && !adds && !matches!(kind, "message/retract" | "session/title" | "session/config") {
            return Ok(());
        }
        let text = self.payload(event)?;
        let payload: Payload = json::parse(&text)?;
        sink.title(&self.session.id, filled(&payload.title).unwrap_or_default(), false);
        self.session.model = payload.model_ref.or(self.session.model.take());
        let retracted = payload.message_ids.unwrap_or_default();
        self.messages.retain(|known| !replaces_all && known.id.as_ref().is_none_or(|id| !retracted.contains(id)));
        for message in payload.message.iter().chain(payload.messages.iter().flatten()) {
            let id = filled(&json::parse::<Marks>(message.get())?.id).map(Name::new);
            match self.messages.iter_mut().rfind(|known| id.is_some() && known.id == id) {
                Some(known) if kind == "message/upsert" => known.json = message.get().into(),
                Some(_) => {}
                None => self.messages.push(Listed { id, at: self.batch_began, json: message.get().into() }),
            }
        }
        Ok(())
    }
}

fn next_record(input: &mut impl Read) -> Result<Vec<u8>, Flaw> {
    const LARGEST_MIB: usize = 64;
    let mut header = [[0; 4]; 3];
    input.read_exact(header.as_flattened_mut())?;
    let [packed_size, size] = [header[1], header[2]].map(|bytes| u32::from_be_bytes(bytes) as usize);
    if &header[0] != b"RX4F" {
        return Err(io::Error::other("it is not a frame").into());
    }
    if packed_size.max(size) > LARGEST_MIB << 20 {
        return Err(Flaw::TooLarge(LARGEST_MIB));
    }
    let mut packed = vec![0; packed_size];
    input.read_exact(&mut packed)?;
    Ok(zstd::bulk::decompress(&packed, size)?)
}

pub struct Frames;

impl Reader for Frames {
    fn read(&self, source: &Source, _: Option<&[u8]>, sink: &mut Sink) -> Result<Progress, ReadError> {
        let [manifest, header]: [SideFile; 2] = ["manifest.json", "header.json"].map(|name| {
            json::parse(&json::read_document(&source.path.with_file_name(name)).unwrap_or_default()).unwrap_or_default()
        });
        let id = source.folder_name(1).unwrap_or_default().into();
        let mut replay = Replay {
            session: Session { id, cwd: header.cwd, latest: source.modified(), ..Session::default() },
            objects: source.path.with_file_name(manifest.content_root.unwrap_or_default()).join("objects"),
            ..Replay::default()
        };
        let mut input = BufReader::new(File::open(source.path)?);
        for number in 1u64.. {
            let record = match next_record(&mut input) {
                Err(Flaw::Unreadable(error)) if error.kind() == ErrorKind::UnexpectedEof => break,
                record => sink.unless_flawed(format_args!("frame {number} and all after it"), record),
            };
            let Some(record) = record else { break };
            let outcome = replay.take(&record, sink);
            sink.unless_flawed(format_args!("frame {number}"), outcome);
        }
        for (number, message) in (1..).zip(replay.messages) {
            replay.session.latest = message.at.unwrap_or(replay.session.latest);
            let outcome = replay.session.take(&message.json, sink);
            sink.unless_flawed(format_args!("message {number}"), outcome);
        }
        Ok(Progress::WHOLE)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_whole_batches_change_the_list() {
        let (mut replay, mut sink) = (Replay::default(), Sink::default());
        let batches = [
            ("history/replace", r#"{"messages":[{"id":"a"},{"id":"b"}]}"#, true),
            ("message/retract", r#"{"messageIds":["b"]}"#, false),
            ("message/upsert", r#"{"message":{"id":"b","content":"new"}}"#, true),
            ("message/complete", r#"{"message":{"id":"b","content":"late"}}"#, true),
            ("message/retract", r#"{"messageIds":["a"]}"#, true),
        ];
        for (kind, payload, has_end) in batches {
            let (begin, payload) = (r#"{"recordType":"batch/begin"}"#, BASE64_STANDARD.encode(payload));
            let event = format!(r#"{{"recordType":"batch/event","event":{{"kind":"{kind}","payload":"{payload}"}}}}"#);
            let digest = hex::encode(Sha256::digest(format!("{begin}\0{event}\0")));
            let end = format!(r#"{{"recordType":"batch/end","sha256":"{digest}"}}"#);
            for record in [begin, &event].into_iter().chain(has_end.then_some(end.as_str())) {
                replay.take(record.as_bytes(), &mut sink).unwrap();
            }
        }
        let left: Vec<_> = replay.messages.iter().map(|message| message.json.as_str()).collect();
        assert_eq!(left, [r#"{"id":"b","content":"new"}"#]);
    }
}
