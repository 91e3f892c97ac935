//! Paths as another machine's agent wrote them, so no disk is asked.

const SEPARATORS: [char; 2] = ['/', '\\'];

fn has_drive(path: &str) -> bool {
    matches!(path.as_bytes(), [letter, b':', b'/' | b'\\', ..] if letter.is_ascii_alphabetic())
}

/// One spelling for each file: absolute where `cwd` is known, with no `.` or `..`.
pub fn normalised(path: &str, cwd: Option<&str>) -> String {
    let is_absolute = path.starts_with(SEPARATORS) || has_drive(path);
    let whole = cwd.filter(|_| !is_absolute).map_or(path.into(), |cwd| format!("{cwd}/{path}"));
    let is_windows = has_drive(&whole) || whole.starts_with(r"\\");
    let mut names: Vec<&str> = Vec::new();
    for name in whole.split(if is_windows { &SEPARATORS[..] } else { &SEPARATORS[..1] }) {
        match name {
            "" | "." => {}
            ".." if names.last().is_some_and(|last| *last != "..") => drop(names.pop()),
            _ => names.push(name),
        }
    }
    match (is_windows, names.join(if is_windows { "\\" } else { "/" })) {
        (true, joined) if has_drive(&joined) => joined[..1].to_uppercase() + &joined[1..],
        (true, joined) => format!(r"\\{joined}"),
        (false, joined) if whole.starts_with('/') => format!("/{joined}"),
        (false, joined) => joined,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_of_a_file_is_one() {
        for path in ["src/a.rs", "./src//a.rs", "../shop/src/a.rs", "/home/shop/src/a.rs"] {
            assert_eq!(normalised(path, Some("/home/shop/")), "/home/shop/src/a.rs");
        }
        assert_eq!(normalised("src/a.rs", Some(r"c:\shop")), r"C:\shop\src\a.rs");
        assert_eq!(normalised("./../a.rs", None), "../a.rs");
    }
}
