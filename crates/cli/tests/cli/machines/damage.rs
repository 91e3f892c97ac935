//! The format's own bytes are built here from the manual's description, and not by the code under test.

use rayon::prelude::*;
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::machine;
use crate::home::{DATA, Home};

const FIRST_LINE: &[u8] = b"pawtrail bundle 1\n";

#[track_caller]
fn assert_refused(bytes: &[u8], cause: &str) {
    let home = Home::new();
    home.write("in.bundle", bytes);
    let run = home.run("import in.bundle");
    assert!(run.status == 1 && run.stderr.contains(cause), "expected `{cause}` in: {}", run.stderr);
    assert!(run.stderr.contains("Nothing was imported") && !home.path(DATA).join("history.db").exists());
    assert_eq!(home.tokens(), 0);
}

fn sound() -> Vec<u8> {
    machine("box", &[("otter", 1), ("heron", 20)]).bundle("--conversations")
}

/// Each part's kind, compressed bytes and size.
pub type Part = (u8, Vec<u8>, u32);

pub fn parts_of(bundle: &[u8]) -> Vec<Part> {
    let (mut parts, mut rest) = (Vec::new(), bundle.strip_prefix(FIRST_LINE).unwrap());
    while !rest.is_empty() {
        let [stored, plain] = [0, 1].map(|place| u32::from_le_bytes(rest[1..].as_chunks().0[place]));
        parts.push((rest[0], rest[13..][..stored as usize].to_vec(), plain));
        rest = &rest[13 + stored as usize + 8..];
    }
    parts
}

pub fn sealed(parts: &[Part]) -> Vec<u8> {
    let (mut bundle, mut checksum) = (FIRST_LINE.to_vec(), 0);
    for (kind, stored, plain) in parts {
        let mut head = [&[*kind][..], &(stored.len() as u32).to_le_bytes(), &plain.to_le_bytes()].concat();
        head.extend((xxh3_64(&head) as u32).to_le_bytes());
        checksum = xxh3_64_with_seed(stored, xxh3_64_with_seed(&head, checksum));
        bundle.extend([&head[..], stored, &checksum.to_le_bytes()].concat());
    }
    bundle
}

pub fn part(kind: u8, plain: &[u8]) -> Part {
    (kind, zstd::bulk::compress(plain, 1).unwrap(), plain.len() as u32)
}

#[test]
fn a_cut_or_a_flipped_bit_anywhere_is_refused_with_its_cause() {
    let bundle = sound();
    let last_part = bundle.len() - 21 - parts_of(&bundle).last().unwrap().1.len();
    let places: Vec<_> = (1..bundle.len()).step_by(37).chain([20, last_part, bundle.len() - 1]).collect();
    places.into_par_iter().for_each(|place| {
        assert_refused(&bundle[..place], &format!("cut short after {place} bytes"));
        let mut flipped = bundle.clone();
        flipped[place] ^= 0x10;
        assert_refused(&flipped, "is corrupt");
    });
}

#[test]
fn each_mishap_on_the_way_is_named() {
    let bundle = sound();
    let lines = bundle.split(|byte| *byte == b'\n').collect::<Vec<_>>();
    let wide = format!("\u{feff}{}", String::from_utf8_lossy(&bundle));
    assert_refused(b"", "it is empty");
    assert_refused(&[b"Welcome to box\n", &bundle[..]].concat(), "other text comes before");
    assert_refused(&lines.join(&b"\r\n"[..]), "handled as text");
    assert_refused(&wide.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>(), "handled as text");
    assert_refused(&bundle.repeat(2), "one at a time");
    assert_refused(&[b"pawtrail bundle 2\n", &bundle[FIRST_LINE.len()..]].concat(), "has version 2");
    assert_refused(b"{\"type\":\"call\"}\n", "export --bundle");
}

#[test]
fn sound_checksums_do_not_let_in_nonsense_or_too_much() {
    let bundle = sound();
    let parts = parts_of(&bundle);
    assert_eq!(sealed(&parts), bundle);
    let before_the_end =
        |more: Vec<Part>| sealed(&[&parts[..parts.len() - 1], &more, &parts[parts.len() - 1..]].concat());
    for kind in [2, 3] {
        assert_refused(&before_the_end(vec![part(kind, b"\x05nonsense")]), "cannot be decoded");
    }
    assert_refused(&before_the_end(vec![(2, part(2, &[0; 1 << 20]).1, 1 << 10)]), "cannot be decoded");
    assert_refused(&sealed(&parts[1..]), "no manifest");
    assert_refused(&before_the_end(vec![(2, vec![0], (256 << 20) + 1)]), "limit of 256 MiB");
    assert_refused(&before_the_end(vec![(2, vec![0], 256 << 20); 16]), "limit of 4096 MiB");
    assert_refused(&before_the_end(vec![(3, vec![0], 256 << 20); 256]), "limit of 65536 MiB");
}

/// Backups hold these bytes, so they must read the same for as long as the version is 1.
#[test]
fn a_bundle_keeps_its_layout() {
    let machine = [&[0][..], &[7; 16], &[0], b"\x03box", &[2]].concat();
    let manifest = [&[1][..], &machine, &[0; 4], &[0]].concat();
    let origin = b"\x01s\0\x01\x01m\0\x01\x02/c\0\0\0\0\0\0\0\0\0";
    let row = [1, 2, 3, 4, 5, 0, 0, 0, 0, 0, 40, 0, 0, 0, 2, 0].map(u32::to_le_bytes);
    let batch = [&[1][..], origin, &[64], row.as_flattened(), &[0; 6]].concat();
    let usage = [b"\x01\0\x06claude\x02/f\x02\0", &batch[..], b"\x01\0\x02/c\x02/r"].concat();
    let thread = b"\x06claude\x01s\0\0\0\0\0";
    let text =
        [&[1][..], thread, &[0], &[9; 8], &[10, 0, 0, 0, 0], b"\x02Hi\0\0", b"\x01\x06claude\x01s\x01T\x02\x02\0"]
            .concat();
    let home = Home::new();
    home.import(&sealed(&[part(1, &manifest), part(2, &usage), part(3, &text), part(0, &[])]));
    let by = ["machine", "project", "model", "session"].map(|key| home.tokens_by(key).concat());
    assert_eq!(by, ["box=42", "/r=42", "m=42", "s=42"]);
    assert_eq!((home.prompts(""), &home.json("show s")["title"]), (vec!["box: Hi".into()], &"T".into()));
}
