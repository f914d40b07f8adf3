//! Splits a line into tokens, and sums it up for comparison with others.

use std::ops::Range;

use crate::{
    scan::{self, Hole, Kind},
    text::hash,
};

/// The class of all tokens that are data.
pub const DATA: u64 = 0;
const CALENDAR: &str =
    "Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec Mon Tue Wed Thu Fri Sat Sun";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Sort {
    Word,
    Mark,
    /// One mark several times, as in `=====`.
    Ruler,
    Number,
    /// What follows a size, such as `MB`, and changes with it.
    Unit,
    /// Other data, such as `node12`, a hash or a month.
    Code,
    /// Data that says when or where a run took place, and nothing of its result.
    Incidental(Kind),
    /// `2026-03-01`, which is incidental too.
    Date,
}

/// Blanks are not tokens, so that padding does not change a line's shape.
#[derive(Clone)]
pub struct Token {
    pub range: Range<usize>,
    pub sort: Sort,
    /// Equal for tokens that differ only as data does.
    pub class: u64,
}

fn is_word(byte: &u8) -> bool {
    byte.is_ascii_alphanumeric() || !byte.is_ascii()
}

/// A token that starts with a digit, a hexadecimal one or a sign.
fn typed(bytes: &[u8], at: usize) -> Option<(usize, Sort)> {
    let read = |kind| {
        let (end, _) = Hole { kind, open_left: true, open_right: false }.scan(bytes, at)?;
        Some(end - usize::from(bytes[end - 1] == b'.'))
    };
    let is_whole = |end: &usize| !bytes.get(*end).is_some_and(is_word);
    let word = scan::skip(bytes, at, is_word);
    let found = match scan::byte(bytes, word) {
        b'-' | b':' | b'.' => [Kind::Uuid, Kind::Time, Kind::Ip].into_iter().find_map(|kind| {
            let sort = if kind == Kind::Time { Sort::Incidental(kind) } else { Sort::Code };
            Some((
                read(kind)
                    .filter(is_whole)
                    .filter(|&end| bytes[at..end].iter().any(u8::is_ascii_digit))?,
                sort,
            ))
        }),
        _ => None,
    };
    let date = || [b"9999-99-99", b"9999/99/99"].iter().find_map(|it| scan::fits(bytes, at, *it));
    if let Some(found) = found.or_else(|| Some((date().filter(is_whole)?, Sort::Date))) {
        return Some(found);
    }
    if bytes[at..].starts_with(b"0x") {
        // Short ones are flags, and a word of 32 bits that is not aligned is a checksum.
        let (end, digits) = (read(Kind::Pointer).filter(is_whole)?, word - at - 2);
        let is_address = digits > 8 || digits > 4 && b"048cC".contains(&bytes[end - 1]);
        return Some((end, if is_address { Sort::Incidental(Kind::Pointer) } else { Sort::Code }));
    }
    let number = read(Kind::Float)?;
    // `5 m`, `3d` and `2 s/step` are not durations.
    let is_duration = |end: &usize| {
        let is_short = b"mhd".contains(&bytes[end - 1]) && !bytes[end - 2].is_ascii_alphabetic();
        is_whole(end) && !is_short && !b"/^".contains(&scan::byte(bytes, *end))
    };
    if let Some(end) = read(Kind::Duration).filter(is_duration) {
        return Some((end, Sort::Incidental(Kind::Duration)));
    }
    let unit = &bytes[number..scan::skip(bytes, number, is_word)];
    let is_unit = bytes[number - 1].is_ascii_digit()
        && unit.iter().all(u8::is_ascii_alphabetic)
        && (number > word || !unit.iter().all(scan::is_hex));
    (unit.is_empty() || is_unit).then_some((number, Sort::Number))
}

fn token(bytes: &[u8], at: usize) -> (usize, Sort) {
    let (first, before) = (bytes[at], scan::byte(bytes, at.wrapping_sub(1)));
    if (first.is_ascii_hexdigit() || b"-nNiI".contains(&first))
        && !is_word(&before)
        && let Some(found) = typed(bytes, at)
    {
        return found;
    }
    if bytes[at..].starts_with(b"/tmp/") || bytes[at..].starts_with(b"/var/folders/") {
        return (scan::skip(bytes, at, |it| is_word(it) || b"/._-".contains(it)), Sort::Code);
    }
    if !is_word(&first) {
        let end = scan::skip(bytes, at, |&byte| byte == first);
        return if end - at > 3 { (end, Sort::Ruler) } else { (at + 1, Sort::Mark) };
    }
    let word = &bytes[at..scan::skip(bytes, at, is_word)];
    let prefix = word.strip_suffix(b"iB").or(word.strip_suffix(b"B")).unwrap_or(word);
    let follows_number = || bytes[..at].trim_ascii_end().last().is_some_and(u8::is_ascii_digit);
    if matches!(prefix, [] | [b'k' | b'K' | b'M' | b'G' | b'T'])
        && (prefix != word || before.is_ascii_digit())
        && follows_number()
    {
        return (at + word.len(), Sort::Unit);
    }
    let is_code = word.iter().any(u8::is_ascii_digit)
        || word.len() > 5 && word.iter().all(u8::is_ascii_hexdigit)
        || is_calendar(word);
    (at + word.len(), if is_code { Sort::Code } else { Sort::Word })
}

pub fn is_calendar(word: &[u8]) -> bool {
    word.len() == 3
        && word[0].is_ascii_uppercase()
        && CALENDAR.split(' ').any(|it| it.as_bytes() == word)
}

pub fn tokens(bytes: &[u8]) -> impl Iterator<Item = Token> {
    let mut done = 0;
    std::iter::from_fn(move || {
        let at = scan::skip(bytes, done, scan::is_blank);
        let (end, sort) = (at < bytes.len()).then(|| token(bytes, at))?;
        done = end;
        let class = match sort {
            Sort::Word | Sort::Mark => hash(&bytes[at..end]),
            Sort::Ruler => hash(bytes[at]),
            _ => DATA,
        };
        Some(Token { range: at..end, sort, class })
    })
}

/// A line. Its tokens would take many times its memory, so they are cut again when needed.
pub struct Text<'a> {
    pub bytes: &'a [u8],
    /// A hash of its tokens' classes.
    pub shape: u64,
    /// Eight one-byte hashes, over which its data are dealt.
    data: u64,
    /// A bit for each word.
    words: [u64; 2],
    count: usize,
}

impl<'a> Text<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        let (mut text, mut lane) = (Self { bytes, shape: 0, data: 0, words: [0; 2], count: 0 }, 0);
        for token in tokens(bytes) {
            (text.shape, text.count) = (hash((text.shape, token.class, 1u8)), text.count + 1);
            if token.sort == Sort::Word {
                text.words[(token.class >> 6) as usize % 2] |= 1 << (token.class % 64);
            } else if token.class == DATA {
                text.data ^= (hash(&bytes[token.range]) & 0xff) << (lane % 8 * 8);
                lane += 1;
            }
        }
        text
    }

    /// From 0 to 8, by the data that it shares with a line of its shape.
    pub fn sameness(&self, other: &Self) -> u32 {
        (self.data ^ other.data).to_le_bytes().iter().filter(|&&lane| lane == 0).count() as u32
    }

    /// The share of their words that two lines have in common, in percent; 0 if it is too small.
    pub fn likeness(&self, other: &Self) -> u32 {
        let count = |[a, b]: [u64; 2]| a.count_ones() + b.count_ones();
        let shared = count([0, 1].map(|at| self.words[at] & other.words[at]));
        let percent = 200 * shared / (count(self.words) + count(other.words)).max(1);
        if percent < if self.count == other.count { 50 } else { 65 } { 0 } else { percent }
    }

    /// Keys, of which lines from one source share one: the shape; how it starts, as in `worker 3`;
    /// and its first and last words, as in `test NAME ... ok`.
    pub fn kin(&self) -> [u64; 3] {
        let parts = tokens(self.bytes).filter(|it| it.sort == Sort::Word || it.class == DATA);
        let classes: Vec<_> = parts.map(|it| it.class).skip_while(|&it| it == DATA).collect();
        match classes[..] {
            [first, second, ..] => [
                self.shape,
                hash((first, second)),
                hash((first, classes.iter().rfind(|it| **it != DATA), 1u8)),
            ],
            _ => [self.shape; 3],
        }
    }
}

/// Whether a carriage return draws over a line, as in a progress bar.
pub fn has_frames(run: &[u8]) -> bool {
    crate::text::lines(run).any(|line| line.contains(&b'\r'))
}
