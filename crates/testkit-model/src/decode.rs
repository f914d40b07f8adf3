use std::{borrow::Cow, fmt, io};

use crate::{Diagnostic, read_within};

/// All that a reader gives, [within a limit](read_within), as [text](decode). Bytes that are no text
/// give [`io::ErrorKind::InvalidData`].
pub fn read_text(reader: &mut dyn io::Read, mebibytes: usize) -> io::Result<String> {
    let bytes = read_within(reader, mebibytes)?;
    let text = decode(&bytes).map_err(|error| io::Error::new(io::ErrorKind::InvalidData, error))?;
    Ok(text.into_owned())
}

/// The text of a file: UTF-8, or UTF-16 if a byte-order mark says so. The mark is dropped.
pub fn decode(bytes: &[u8]) -> Result<Cow<'_, str>, DecodeError> {
    let (text, encoding, malformed) = encoding_rs::UTF_8.decode(bytes);
    if !malformed {
        return Ok(text);
    }
    let place = text.find(char::REPLACEMENT_CHARACTER).unwrap_or(0);
    let diagnostic = Diagnostic::error(format!("the text is not valid {}", encoding.name()))
        .at(place..place + char::REPLACEMENT_CHARACTER.len_utf8())
        .help("it may be in another encoding, such as Latin-1 or Windows-1252; save it as UTF-8");
    Err(DecodeError { diagnostic, text: text.into_owned() })
}

/// Bytes that are not text.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct DecodeError {
    /// Names the encoding and points into `text`.
    pub diagnostic: Diagnostic,
    /// The text with `�` for each fault, to render the diagnostic against.
    pub text: String,
}

impl fmt::Display for DecodeError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let before = self.text.split(char::REPLACEMENT_CHARACTER).next().unwrap_or_default();
        write!(f, "line {}: {}", before.split('\n').count(), self.diagnostic)
    }
}

impl std::error::Error for DecodeError {}

#[cfg(test)]
#[test]
fn marks_choose_the_encoding_and_faults_have_a_place() {
    for bytes in [&b"\xc3\xa9"[..], b"\xef\xbb\xbf\xc3\xa9", b"\xff\xfe\xe9\0", b"\xfe\xff\0\xe9"] {
        assert_eq!(decode(bytes).unwrap(), "é");
        assert_eq!(read_text(&mut &bytes[..], 1).unwrap(), "é");
    }
    let error = decode(b"tea\ncaf\xe9").unwrap_err();
    assert_eq!(error.diagnostic.labels[0].span.start, 7);
    assert!(error.to_string().starts_with("line 2: the text is not valid UTF-8"));
    assert_eq!(error.to_string().matches("save it as UTF-8").count(), 1);
}
