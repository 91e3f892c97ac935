//! libpq's two spellings of an address: `key=value` pairs, and a URL.

use std::collections::BTreeMap;

use percent_encoding::percent_decode_str;

pub type Settings = BTreeMap<String, String>;

pub fn pair(key: &str, value: &str) -> String {
    match value.contains(|letter: char| letter.is_whitespace() || "'\\".contains(letter)) {
        true => format!("{key}='{}'", value.replace('\\', "\\\\").replace('\'', "\\'")),
        false => format!("{key}={value}"),
    }
}

pub fn pairs(mut text: &str) -> Option<Settings> {
    let mut settings = Settings::new();
    while !text.is_empty() {
        let (key, rest) = text.split_once('=')?;
        let quoted = rest.trim_start().strip_prefix('\'');
        let (mut letters, mut value) = (quoted.unwrap_or(rest.trim_start()).chars(), String::new());
        loop {
            match (letters.next(), quoted.is_some()) {
                (None, true) => return None,
                (None, false) | (Some('\''), true) => break,
                (Some(letter), false) if letter.is_whitespace() => break,
                (Some('\\'), _) => value.push(letters.next()?),
                (Some(letter), _) => value.push(letter),
            }
        }
        settings.insert(key.trim().into(), value);
        text = letters.as_str().trim_start();
    }
    Some(settings)
}

/// From `USER:PASSWORD@HOST:PORT,HOST:PORT/DATABASE?KEY=VALUE&KEY=VALUE`, of which any part may be missing.
pub fn parts_of_url(url: &str) -> Option<Settings> {
    fn cut(text: &str, at: char) -> (&str, &str) {
        text.split_once(at).unwrap_or((text, ""))
    }
    let (url, query) = cut(url, '?');
    let (authority, database) = cut(url, '/');
    let (login, servers) = authority.rsplit_once('@').unwrap_or(("", authority));
    // It would be the end of a password that has a slash, and a message would show the rest as the server's name.
    if database.contains('@') {
        return None;
    }
    let (user, password) = cut(login, ':');
    let servers = servers.split(',').map(|server| match server.strip_prefix('[') {
        Some(rest) => rest.split_once(']').map(|(host, port)| (host, port.trim_start_matches(':'))),
        None => Some(cut(server, ':')),
    });
    let (hosts, ports): (Vec<_>, Vec<_>) = servers.collect::<Option<_>>()?;
    let (hosts, ports) = (hosts.join(","), ports.join(","));
    let parts = [("user", user), ("password", password), ("host", &*hosts), ("port", &*ports), ("dbname", database)];
    let named = query.split('&').filter(|pair| !pair.is_empty()).map(|pair| pair.split_once('='));
    let decoded = |(key, value): (&str, &str)| Some((key.into(), percent_decode_str(value).decode_utf8().ok()?.into()));
    parts.into_iter().map(Some).chain(named).map(|pair| decoded(pair?)).collect()
}
