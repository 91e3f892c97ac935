use percent_encoding::percent_decode_str;

/// The path in an editor's URI for a folder, such as `file:///c%3A/shop` or `vscode-remote://host/srv/shop`.
pub fn path_of(uri: &str) -> Option<String> {
    let (_, rest) = uri.split_once("://")?;
    let path = percent_decode_str(&rest[rest.find('/')?..]).decode_utf8_lossy();
    let has_drive = path.as_bytes().get(2) == Some(&b':');
    Some(path[usize::from(has_drive)..].into())
}
