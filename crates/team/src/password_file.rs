//! libpq's `.pgpass`: a line of `HOST:PORT:DATABASE:USER:PASSWORD` for each server, where `*` stands for any.

use std::fs;
use std::path::PathBuf;

use crate::Address;

const USUAL_PLACE: &str = if cfg!(windows) { "AppData/Roaming/postgresql/pgpass.conf" } else { ".pgpass" };

pub fn password_for(address: &Address) -> Option<String> {
    let path = address.get("passfile").map(PathBuf::from).or_else(|| Some(address.home.as_ref()?.join(USUAL_PLACE)))?;
    #[cfg(unix)]
    if std::os::unix::fs::MetadataExt::mode(&fs::metadata(&path).ok()?) & 0o077 != 0 {
        return None;
    }
    let first = |key| address.get(key)?.split(',').next();
    let host = first("host").map(|host| if host.starts_with('/') { "localhost" } else { host });
    found_in(&fs::read_to_string(path).ok()?, [host, first("port"), address.database(), address.get("user")])
}

fn found_in(text: &str, wanted: [Option<&str>; 4]) -> Option<String> {
    let fits = |fields: &Vec<String>| {
        fields.len() > 4 && fields.iter().zip(wanted).all(|(field, wanted)| field == "*" || Some(&**field) == wanted)
    };
    let lines = text.trim_start_matches('\u{feff}').lines().filter(|line| !line.starts_with('#'));
    lines.map(fields).find(fits).map(|mut fields| fields.swap_remove(4))
}

fn fields(line: &str) -> Vec<String> {
    let (mut fields, mut field, mut letters) = (Vec::new(), String::new(), line.chars());
    while let Some(letter) = letters.next() {
        match letter {
            ':' => fields.push(std::mem::take(&mut field)),
            '\\' => field.push(letters.next().unwrap_or(letter)),
            _ => field.push(letter),
        }
    }
    fields.push(field);
    fields
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_first_line_that_fits_wins() {
        let text = "\u{feff}# a note\r\ndb:5432:other:*:no\r\n\r\ndb:*:team:ada:a\\:b\\\\c\r\n*:*:*:*:last\r\n";
        let found = |user| super::found_in(text, ["db", "5432", "team", user].map(Some));
        assert_eq!([found("ada").unwrap(), found("bob").unwrap()], ["a:b\\c", "last"]);
    }
}
