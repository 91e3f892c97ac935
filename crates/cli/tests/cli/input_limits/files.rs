//! A file or a download that the user names is refused whole.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;

use zip::ZipWriter;
use zip::write::SimpleFileOptions;

use super::{command, nested, pad, run};
use crate::home::{CONFIG, Home};
use crate::machines::damage::sealed;

#[track_caller]
fn assert_refused(home: &Home, arguments: &str, cause: &str) {
    let run = run(&mut command(home, arguments));
    assert!(run.status == 1 && run.stderr.contains(cause), "{arguments}: {}", run.stderr);
}

#[test]
fn an_endless_file_is_refused() {
    let home = Home::new();
    assert_refused(&home, "daily --config /dev/zero", "/dev/zero: it is larger than the limit of 16 MiB");
    assert_refused(&home, "prices update --from /dev/zero", "/dev/zero: it is larger than the limit of 16 MiB");
    home.write("usage.csv", "Date,");
    pad(&home, "usage.csv", 4096);
    assert_refused(&home, "import usage.csv", "limit of 256 MiB");
    pad(&home, ".claude/settings.json", 4096);
    assert_refused(&home, "statusline --install", "settings.json: it is larger than the limit of 16 MiB");
    pad(&home, ".codogotchi/config.json", 4096);
    assert_refused(&home, "pet set hud hidden", "config.json: it is larger than the limit of 16 MiB");
}

#[test]
fn a_file_nested_too_deep_is_refused() {
    let (home, deep) = (Home::new(), nested("[", "", "]", 200_000));
    home.write("prices.json", format!(r#"[{{"id":"a","models":[{{"id":"b","match":{deep}}}]}}]"#));
    assert_refused(&home, "prices update --from prices.json", "recursion limit exceeded");
    home.write(".claude/settings.json", format!(r#"{{"a":{deep}}}"#));
    assert_refused(&home, "statusline --install", "recursion limit exceeded");
    home.write(CONFIG, format!("homes = {deep}"));
    assert_refused(&home, "daily", "recurs");
}

#[test]
fn an_endless_download_is_refused() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let arguments = format!("prices update --from http://{}/", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        let mut stream = listener.accept().unwrap().0;
        BufReader::new(&stream).lines().map_while(Result::ok).find(String::is_empty);
        stream.write_all(b"HTTP/1.1 200 OK\r\nConnection: close\r\n\r\n").unwrap();
        while stream.write_all(&[b' '; 1 << 16]).is_ok() {}
    });
    assert_refused(&Home::new(), &arguments, "it is larger than the limit of 64 MiB");
}

#[test]
fn a_bundle_that_unpacks_too_far_is_refused() {
    let home = Home::new();
    for (size, cause) in [(1 << 30, "limit of 256 MiB"), (256 << 20, "cannot be decoded")] {
        home.write("in", sealed(&[(1, super::zstd_bomb(), size), (0, Vec::new(), 0)]));
        assert_refused(&home, "import in", cause);
    }
}

#[test]
fn a_pet_with_too_large_a_file_or_image_is_refused() {
    let home = Home::new();
    let mut zip = ZipWriter::new(std::fs::File::create(home.path("otter.zip")).unwrap());
    zip.start_file("pet.json", SimpleFileOptions::default().compression_level(Some(1))).unwrap();
    zip.write_all(&vec![b' '; (20 << 20) + 1]).unwrap();
    zip.finish().unwrap();
    assert_refused(&home, "pet install otter.zip", "20 MiB");

    home.write("otter/pet.json", "{}");
    pad(&home, "otter/spritesheet.webp", 4096);
    assert_refused(&home, "pet install otter", "20 MiB");
    // The header of a lossless picture of 16,000 × 16,002 pixels, which would take a gigabyte.
    let sides = (15_999_u32 | 16_001 << 14).to_le_bytes();
    home.write("otter/spritesheet.webp", [&b"RIFF\x14\0\0\0WEBPVP8L\x08\0\0\0\x2f"[..], &sides, &[0; 3]].concat());
    assert_refused(&home, "pet install otter", "16000 × 16002 pixels, and no side may be over 8192");
}
