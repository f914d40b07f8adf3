//! Java's strings, which count UTF-16 units. Ours are UTF-8, and cannot hold half of a character.

use std::ops::Range;

use super::{Failure, Num, Prim, regex};

/// What natsym says that it cannot follow.
pub const HALF: &str = "a string with half of a surrogate pair";

pub fn length(text: &str) -> usize {
    if text.is_ascii() { text.len() } else { text.encode_utf16().count() }
}

/// The byte at which the unit numbered `units` starts, or the end.
pub fn offset(text: &str, units: usize) -> usize {
    if text.is_ascii() {
        return units.min(text.len());
    }
    let mut seen = 0;
    let found = text.char_indices().find(|(_, c)| {
        seen += c.len_utf16();
        seen > units
    });
    found.map_or(text.len(), |(at, _)| at)
}

/// Scala's `slice`, which clamps its bounds, as bytes.
pub fn slice(text: &str, from: i64, until: i64) -> Range<usize> {
    let start = offset(text, from.max(0) as usize);
    start..offset(text, until.max(0) as usize).max(start)
}

/// The same as text, unless a bound lies within a character.
pub fn cut(text: &str, from: i64, until: i64) -> Result<&str, Failure> {
    let is_within = |at: i64| {
        let unit = usize::try_from(at).ok().and_then(|at| text.encode_utf16().nth(at));
        matches!(unit, Some(0xDC00..=0xDFFF))
    };
    if from < until && !text.is_ascii() && (is_within(from) || is_within(until)) {
        return Err(Failure::Unsupported(HALF.into()));
    }
    Ok(&text[slice(text, from, until)])
}

/// The values as one text, in which the two halves of a character join again.
pub fn concat(parts: &[Prim]) -> Result<String, Failure> {
    if !parts.iter().any(Prim::is_surrogate) {
        return Ok(parts.iter().map(Prim::to_string).collect());
    }
    let units = |part: &Prim| match part {
        Prim::Char(unit) => vec![*unit],
        _ => part.to_string().encode_utf16().collect(),
    };
    String::from_utf16(&Vec::from_iter(parts.iter().flat_map(units)))
        .map_err(|_| Failure::Unsupported(HALF.into()))
}

pub fn trim(text: &str) -> &str {
    text.trim_matches(|c| c <= ' ')
}

/// Every piece between matches of `pattern`, as `split(pattern, limit)` cuts them before it drops
/// empty ones from the end.
pub fn pieces(text: &str, pattern: &str, limit: i64) -> Result<Vec<Range<usize>>, Failure> {
    let cuts = if limit > 0 { limit as usize - 1 } else { usize::MAX };
    let (mut pieces, mut start) = (Vec::new(), 0);
    let mut cut = |separator: Range<usize>| {
        if separator.end > 0 && pieces.len() < cuts {
            pieces.push(start..separator.start);
            start = separator.end;
        }
    };
    match regex::literal(pattern) {
        Some(separator) if separator.len() == 1 => {
            let byte = separator.as_bytes()[0];
            text.bytes().enumerate().filter(|it| it.1 == byte).for_each(|(at, _)| cut(at..at + 1));
        }
        Some(separator) => {
            text.match_indices(separator).for_each(|(at, it)| cut(at..at + it.len()))
        }
        None => {
            let found = regex::find_all(text, pattern)?;
            // After an empty match Java goes on by one unit, which may be half of a character.
            let halves =
                |it: &Range<usize>| text[it.end..].starts_with(|c: char| c.len_utf16() > 1);
            if found.iter().any(|it| it.is_empty() && halves(it)) {
                return Err(Failure::Unsupported(HALF.into()));
            }
            found.into_iter().for_each(cut)
        }
    }
    crate::effort::add(text.len() as u64 / 256 + pieces.len() as u64 / 64);
    pieces.push(start..text.len());
    Ok(pieces)
}

/// How many of the `pieces` Java's `split` keeps.
pub fn kept(pieces: &[Range<usize>], limit: i64) -> usize {
    if limit != 0 || pieces.len() == 1 {
        return pieces.len();
    }
    pieces.iter().rposition(|piece| !piece.is_empty()).map_or(0, |last| last + 1)
}

/// `Integer.parseInt`, `Double.parseDouble` and their kin.
pub fn parse(text: &str, num: Num) -> Result<Prim, Failure> {
    let parsed = match num {
        Num::Byte => text.parse::<i8>().ok().map(|it| Prim::Int(it.into())),
        Num::Short => text.parse::<i16>().ok().map(|it| Prim::Int(it.into())),
        Num::Int | Num::Char => text.parse().ok().map(Prim::Int),
        Num::Long => text.parse().ok().map(Prim::Long),
        Num::Float => decimal(text).and_then(|it| it.parse().ok()).map(Prim::Float),
        Num::Double => decimal(text).and_then(|it| it.parse().ok()).map(Prim::Double),
    };
    parsed.ok_or_else(|| {
        let message = match !num.is_whole() && trim(text).is_empty() {
            true => "empty String".to_owned(),
            false => format!("For input string: \"{text}\""),
        };
        Failure::Throws("NumberFormatException", message)
    })
}

/// The part of a Java floating-point literal that Rust reads alike.
fn decimal(text: &str) -> Option<&str> {
    let text = trim(text);
    if let "NaN" | "Infinity" = text.strip_prefix(['+', '-']).unwrap_or(text) {
        return Some(text);
    }
    let text = text.strip_suffix(['d', 'D', 'f', 'F']).unwrap_or(text);
    text.bytes().all(|byte| byte.is_ascii_digit() || b"+-.eE".contains(&byte)).then_some(text)
}

/// `String.compareTo`.
pub fn compare(left: &str, right: &str) -> i32 {
    let differing = left.encode_utf16().zip(right.encode_utf16()).find(|(a, b)| a != b);
    differing.map_or_else(
        || length(left) as i32 - length(right) as i32,
        |(a, b)| i32::from(a) - i32::from(b),
    )
}
