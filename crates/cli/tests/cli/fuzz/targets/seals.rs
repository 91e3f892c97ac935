//! Checksums that a mutation would break, and a parser stop at.

use std::path::Path;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::json;
use sha2::{Digest, Sha256};

/// A file of an agent's store as the agent would write it.
pub fn sealed(path: &Path, bytes: Vec<u8>) -> Vec<u8> {
    let lines = bytes.split_inclusive(|byte| *byte == b'\n');
    match path.file_name().and_then(|name| name.to_str()) {
        Some("events.frames") => lines.flat_map(reasonix_batch).collect(),
        Some("log.jsonl") => lines.flat_map(fx_line).collect(),
        _ => bytes,
    }
}

/// The seed has a line for each event: its kind, a space, and its payload.
fn reasonix_batch(line: &[u8]) -> Vec<u8> {
    let line = String::from_utf8_lossy(line);
    let (kind, payload) = line.split_once(' ').unwrap_or_default();
    let begin = json!({ "recordType": "batch/begin", "createdAt": "2026-03-01T10:00:00Z" });
    let event = json!({ "kind": kind, "payload": BASE64_STANDARD.encode(payload) });
    let event = json!({ "recordType": "batch/event", "event": event });
    let end =
        json!({ "recordType": "batch/end", "sha256": hex::encode(Sha256::digest(format!("{begin}\0{event}\0"))) });
    let frame = |record: String| {
        let packed = zstd::bulk::compress(record.as_bytes(), 1).unwrap();
        let sizes = [packed.len(), record.len()].map(|size| (size as u32).to_be_bytes());
        [b"RX4F", sizes.as_flattened(), &packed].concat()
    };
    [begin, event, end].iter().flat_map(|record| frame(record.to_string())).collect()
}

fn fx_line(line: &[u8]) -> Vec<u8> {
    static CRC_32C: crc::Crc<u32> = crc::Crc::<u32>::new(&crc::CRC_32_ISCSI);
    match str::from_utf8(line).ok().and_then(|line| line.rsplit_once(r#","crc":""#)) {
        Some((before, _)) => format!("{before},\"crc\":\"{:08x}\"}}\n", CRC_32C.checksum(before.as_bytes())).into(),
        None => line.into(),
    }
}

/// Mends the checksum of each chunk that is whole.
pub fn sealed_png(mut png: Vec<u8>) -> Vec<u8> {
    static CRC_32: crc::Crc<u32> = crc::Crc::<u32>::new(&crc::CRC_32_ISO_HDLC);
    let mut start = b"\x89PNG\r\n\x1a\n".len();
    while let Some(length) = png.get(start..).and_then(<[u8]>::first_chunk).map(|bytes| u32::from_be_bytes(*bytes))
        && let end = start + 8 + length as usize
        && end + 4 <= png.len()
    {
        let checksum = CRC_32.checksum(&png[start + 4..end]);
        png[end..end + 4].copy_from_slice(&checksum.to_be_bytes());
        start = end + 4;
    }
    png
}
