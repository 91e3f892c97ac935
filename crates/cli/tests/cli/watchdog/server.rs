//! Just enough HTTP to stand in for a site.

use std::io::{self, BufRead, BufReader, Read, Write};

/// Answers each connection once, by its path and body, until the tests end. `None` is a 404.
pub fn serve<Stream: Read + Write>(
    mut accept: impl FnMut() -> io::Result<Stream> + Send + 'static,
    answer: impl Fn(&str, &str) -> Option<String> + Send + 'static,
) {
    std::thread::spawn(move || {
        while let Ok(stream) = accept() {
            let mut reader = BufReader::new(stream);
            let head: Vec<_> =
                (&mut reader).lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
            let length =
                head.iter().find_map(|line| line.to_lowercase().strip_prefix("content-length: ")?.parse().ok());
            let mut body = String::new();
            (&mut reader).take(length.unwrap_or(0)).read_to_string(&mut body).unwrap();
            let reply = answer(head[0].split(' ').nth(1).unwrap(), &body);
            let (status, reply) = reply.map_or(("404 Not Found", String::new()), |reply| ("200 OK", reply));
            let headers =
                format!("Content-Type: application/json\r\nContent-Length: {}\r\nConnection: close", reply.len());
            let _ = write!(reader.get_mut(), "HTTP/1.1 {status}\r\n{headers}\r\n\r\n{reply}");
        }
    });
}
