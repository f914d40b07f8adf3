//! Splits output into lines and feeds them to the engine, from memory or from a reader.

use std::{borrow::Cow, io::Read};

use crate::{
    Captures, Error, ErrorKind,
    align::{self, Window},
    engine::{Engine, State},
    program::Program,
    report, scan,
};

/// A reader's last two segments are kept, for the report.
const SEGMENT: usize = 2 << 20;
const MAX_LINE: usize = 256 << 20;

/// Lines end in LF or CRLF, and the last may end in neither.
pub fn lines(bytes: &[u8]) -> impl Iterator<Item = &[u8]> {
    let last = (!bytes.is_empty() && !bytes.ends_with(b"\n")).then_some(bytes.len());
    let mut start = 0;
    memchr::memchr_iter(b'\n', bytes).chain(last).map(move |end| {
        let line = &bytes[std::mem::replace(&mut start, end + 1)..end];
        line.strip_suffix(b"\r").unwrap_or(line)
    })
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

/// Drops a byte-order mark if this `is_start`, and terminal escapes if asked to.
pub fn clean(bytes: &[u8], is_start: bool, strip_ansi: bool) -> Cow<'_, [u8]> {
    let mut rest = bytes.strip_prefix(b"\xef\xbb\xbf").filter(|_| is_start).unwrap_or(bytes);
    if !strip_ansi {
        return rest.into();
    }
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
    kept.into()
}

/// The captures of cleaned output, or the number of the line at which the last reading ended.
pub fn run(program: &Program, bytes: &[u8]) -> Result<Result<Captures, usize>, Error> {
    let mut engine = Engine::new(program);
    let _ = lines(bytes).all(|line| engine.feed(line));
    conclude(program, engine)
}

fn conclude(program: &Program, mut engine: Engine<'_>) -> Result<Result<Captures, usize>, Error> {
    match (engine.finish(), engine.fault) {
        (None, Some(fault)) => Err(fault.into_error(program)),
        (captures, _) => Ok(captures.ok_or(engine.number)),
    }
}

pub fn mismatch(program: &Program, window: &Window<'_>, stop: usize) -> Error {
    report::mismatch(program, window, &align::align(program, window), stop)
}

pub fn stream(program: &Program, mut reader: impl Read) -> Result<Captures, Error> {
    let segment = SEGMENT.max(2 * program.source.len());
    let mut engine = Engine::new(program);
    let mut segments: [(Vec<u8>, usize, Vec<State>); 2] = Default::default();
    segments[1].2 = engine.states();
    let (mut buffer, mut filled) = (vec![0; 1 << 16], 0);
    let (mut is_alive, mut is_start, mut is_complete, mut read_on) = (true, true, false, 0);
    while !is_complete && read_on < segment {
        if filled >= MAX_LINE {
            return Err(Error::new(ErrorKind::Limit, "error: an output line exceeds 256 MiB"));
        } else if filled == buffer.len() {
            buffer.resize(2 * filled, 0);
        }
        let count = match reader.read(&mut buffer[filled..]) {
            Err(error) if error.kind() == std::io::ErrorKind::Interrupted => continue,
            result => result.map_err(|error| Error::io("read the output", &error))?,
        };
        let newline =
            memchr::memrchr(b'\n', &buffer[filled..filled + count]).map(|n| filled + n + 1);
        (filled, is_complete) = (filled + count, count == 0);
        let Some(end) = newline.or(is_complete.then_some(filled)) else { continue };
        if is_start {
            refuse_utf16(&buffer[..filled])?;
        }
        let text =
            clean(&buffer[..end], std::mem::take(&mut is_start), program.config.strip_ansi());
        if is_alive && segments[1].0.len() > segment {
            segments.swap(0, 1);
            segments[1].0.clear();
            (segments[1].1, segments[1].2) = (engine.number, engine.states());
        }
        segments[1].0.extend_from_slice(&text);
        read_on += if is_alive { 0 } else { end };
        is_alive = is_alive && lines(&text).all(|line| engine.feed(line));
        buffer.copy_within(end..filled, 0);
        filled -= end;
    }
    conclude(program, engine)?.map_err(|stop| {
        let (_, first, states) = segments[usize::from(segments[0].0.is_empty())].clone();
        let mut kept = Vec::new();
        segments.iter().for_each(|segment| kept.extend(lines(&segment.0)));
        mismatch(program, &Window { lines: kept, first, states, is_complete }, stop)
    })
}
