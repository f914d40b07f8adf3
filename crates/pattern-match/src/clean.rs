//! What is taken out of the output before it is matched.

use std::borrow::Cow;

use crate::{
    Error, ErrorKind,
    scan::{self, is_blank},
    text::lines,
};

#[derive(Clone, Copy, Default)]
pub struct Cleaning {
    pub strips_ansi: bool,
    /// `%(last-frame)`.
    pub keeps_last_frame: bool,
    /// `%(ignore-spacing)`.
    pub squeezes: bool,
}

impl Cleaning {
    /// Cleans whole lines, and drops a byte-order mark if they are the first.
    pub fn apply(self, bytes: &[u8], is_start: bool) -> Cow<'_, [u8]> {
        let bytes = bytes.strip_prefix(b"\xef\xbb\xbf").filter(|_| is_start).unwrap_or(bytes);
        let bytes = if self.strips_ansi { without_escapes(bytes).into() } else { Cow::from(bytes) };
        if !self.keeps_last_frame && !self.squeezes {
            return bytes;
        }
        let mut kept = Vec::with_capacity(bytes.len() + 1);
        for mut line in lines(&bytes) {
            if self.keeps_last_frame {
                let mut frames = line.rsplit(|&byte| byte == b'\r');
                line = frames.find(|frame| !frame.is_empty()).unwrap_or_default();
            }
            if self.squeezes {
                squeeze(line, [true; 2], &mut kept);
            } else {
                kept.extend_from_slice(line);
            }
            kept.push(b'\n');
        }
        kept.into()
    }
}

/// Adds the text with one space for each run of blanks, and none at those `ends` that are a line's.
pub fn squeeze(text: &[u8], ends: [bool; 2], kept: &mut Vec<u8>) {
    let start = kept.len();
    let mut follows_blank = ends[0];
    for byte in text {
        if !(follows_blank && is_blank(byte)) {
            kept.push(if is_blank(byte) { b' ' } else { *byte });
        }
        follows_blank = is_blank(byte);
    }
    if ends[1] && follows_blank && kept.len() > start {
        kept.pop();
    }
}

fn without_escapes(mut rest: &[u8]) -> Vec<u8> {
    let mut kept = Vec::with_capacity(rest.len());
    while let Some(at) = memchr::memchr(0x1b, rest) {
        kept.extend(&rest[..at]);
        let end = match rest.get(at + 1) {
            Some(b'[') => scan::skip(rest, at + 2, |byte| (0x20..0x40).contains(byte)),
            Some(b']') => scan::skip(rest, at + 2, |byte| !matches!(byte, 7 | 0x1b | b'\n')),
            _ => scan::skip(rest, at + 1, |byte| (0x20..0x30).contains(byte)),
        };
        rest = &rest[end + usize::from(matches!(rest.get(end), Some(7 | 0x30..0x7f)))..];
    }
    kept.extend(rest);
    kept
}

/// In UTF-16 no line would match, so a pattern of `%...` and `%(never)` would pass.
pub fn refuse_utf16(output: &[u8]) -> Result<(), Error> {
    if let [0xff, 0xfe, _, 0, ..] | [0xfe, 0xff, 0, _, ..] = output {
        let report =
            "error: the output is UTF-16, as Windows PowerShell's `>` writes; save it as UTF-8";
        return Err(Error::new(ErrorKind::Io, report));
    }
    Ok(())
}
