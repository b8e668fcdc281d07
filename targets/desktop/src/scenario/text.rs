//! From a file's bytes to TOML text, forgiving what editors on Windows do.

use encoding_rs::{UTF_8, WINDOWS_1252};

/// A byte order mark decides the encoding. Without one it is UTF-8 if it can be, else Windows-1252.
pub(super) fn decode(bytes: &[u8]) -> String {
    let unmarked = if str::from_utf8(bytes).is_ok() {
        UTF_8
    } else {
        WINDOWS_1252
    };
    let text = unmarked
        .decode(bytes)
        .0
        .replace("\r\n", "\n")
        .replace('\r', "\n");
    text.split_inclusive('\n')
        .map(|line| mend_scene_path(&mend_spaces(line)))
        .collect()
}

/// Text pasted from a web page may have no-break spaces, which TOML takes only inside quotes.
fn mend_spaces(line: &str) -> String {
    let start = line.find(['"', '\'']).unwrap_or(line.len());
    let end = line.rfind(['"', '\'']).unwrap_or(line.len());
    let plain = |text: &str| text.replace('\u{A0}', " ");
    plain(&line[..start]) + &line[start..end] + &plain(&line[end..])
}

/// In `scene = "maps\new.vox"` nobody means a line feed, so there a backslash is a separator
/// unless it starts a quote or a Unicode escape.
fn mend_scene_path(line: &str) -> String {
    let is_scene = |key: &str| key.trim().trim_matches(['"', '\'']) == "scene";
    if !line
        .split_once('=')
        .is_some_and(|(key, value)| is_scene(key) && value.trim().starts_with('"'))
    {
        return line.into();
    }
    let (mut mended, mut rest) = (String::new(), line);
    while let Some((before, after)) = rest.split_once('\\') {
        mended += before;
        mended.push(if starts_escape(after) { '\\' } else { '/' });
        rest = after.strip_prefix('\\').unwrap_or(after);
    }
    mended + rest
}

fn starts_escape(text: &str) -> bool {
    let hex = |digits| {
        text.get(1..=digits)
            .is_some_and(|code| code.bytes().all(|b| b.is_ascii_hexdigit()))
    };
    match text.as_bytes().first() {
        Some(b'"') => true,
        Some(b'u') => hex(4),
        Some(b'U') => hex(8),
        _ => false,
    }
}
