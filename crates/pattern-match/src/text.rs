//! Cuts bytes into lines and words, and shows them in messages.

use std::{fmt::Write, hash::BuildHasher};

use rustc_hash::FxBuildHasher;

/// Lines end in LF or CRLF, and the last may end in neither.
pub fn lines(bytes: &[u8]) -> impl Iterator<Item = &[u8]> {
    let last = (!bytes.is_empty() && !bytes.ends_with(b"\n")).then_some(bytes.len());
    let mut start = 0;
    memchr::memchr_iter(b'\n', bytes).chain(last).map(move |end| {
        let line = &bytes[std::mem::replace(&mut start, end + 1)..end];
        line.strip_suffix(b"\r").unwrap_or(line)
    })
}

pub fn words(text: &[u8]) -> impl DoubleEndedIterator<Item = &[u8]> {
    text.split(|byte| !byte.is_ascii_alphanumeric())
}

pub fn hash(value: impl std::hash::Hash) -> u64 {
    FxBuildHasher.hash_one(value)
}

pub fn printable(text: &[u8]) -> String {
    let mut shown = String::new();
    for chunk in text.utf8_chunks() {
        for c in chunk.valid().chars() {
            let is_invisible =
                c.is_whitespace() && c != ' ' || matches!(c, '\u{200b}' | '\u{feff}');
            if c.is_control() || is_invisible {
                shown.extend(c.escape_default())
            } else {
                shown.push(c)
            }
        }
        let _ = write!(shown, "{}", chunk.invalid().escape_ascii());
    }
    shown
}

/// The text around a byte, made printable, and the characters before that byte.
pub fn excerpt(text: &[u8], at: usize) -> (String, usize) {
    let (start, end) = (at.saturating_sub(120), text.len().min(at + 160));
    let dots = |is_cut| if is_cut { "…" } else { "" };
    let front = format!("{}{}", dots(start > 0), printable(&text[start..at]));
    (
        format!("{front}{}{}", printable(&text[at..end]), dots(end < text.len())),
        front.chars().count(),
    )
}

pub fn quote(text: &[u8], ends_line: bool) -> String {
    match text.len() {
        0 => "the end of the line".into(),
        _ if ends_line && text.iter().all(|&byte| byte == b' ') => {
            format!("{} trailing space(s)", text.len())
        }
        1..=24 => format!("`{}`", printable(text)),
        _ => format!("`{}…`", printable(&text[..20])),
    }
}
