//! What a case's choices meant when it was saved: a hash of the `Debug` text of its draws.
//!
//! The hash is part of the saved-failure format. It passes over what differs from run to run for
//! one value: the order of entries between braces, as in a `HashMap`, addresses and `Instant`s.

use std::fmt;

use super::comment::{MOST_SHOWN, comment};
use crate::choice::mix;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Meaning {
    /// A body that now passes may go on to draws that the failure never reached.
    draws: usize,
    hash: u32,
}

impl Meaning {
    pub fn of(draws: &[(String, String)]) -> Self {
        let hash = draws.iter().fold(0, |hash, draw| mix(hash, digest(&draw.1)));
        Self { draws: draws.len(), hash: hash as u32 }
    }

    pub fn fits(&self, draws: &[(String, String)]) -> bool {
        draws.get(..self.draws).is_some_and(|draws| Self::of(draws) == *self)
    }

    pub fn parse(text: &str) -> Option<Self> {
        let (draws, hash) = text.split_once('.')?;
        Some(Self { draws: draws.parse().ok()?, hash: u32::from_str_radix(hash, 16).ok()? })
    }
}

impl fmt::Display for Meaning {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{:08x}", self.draws, self.hash)
    }
}

/// Version 1 has no hash, but its comment shows the draws. `None` if this is some other remark.
pub(super) fn fits_comment(saved: &str, draws: &[(String, String)]) -> Option<bool> {
    saved.strip_prefix(&draws.first()?.0)?.strip_prefix(" = ")?;
    let counts = 1..=draws.len().min(MOST_SHOWN);
    // Cutting the comment to its length may have left a space, which reading it has trimmed.
    if saved.chars().count() + 1 >= MOST_SHOWN {
        let ordered = saved.split('{').next().unwrap_or(saved);
        return Some(comment(draws).starts_with(ordered));
    }
    // A remark may follow, but not the rest of a number or a name.
    let fits = |now: &str| {
        let goes_on =
            |rest: &str| rest.starts_with(|it: char| it.is_alphanumeric() || "(,".contains(it));
        digest(now) == digest(saved) || saved.strip_prefix(now).is_some_and(|rest| !goes_on(rest))
    };
    Some(counts.into_iter().any(|count| fits(&comment(&draws[..count]))))
}

/// A group in brackets that is being read.
#[derive(Default)]
struct Group {
    is_unordered: bool,
    is_ignored: bool,
    entries: u64,
    entry: u64,
}

fn digest(text: &str) -> u64 {
    let (mut outer, mut group) = (Vec::new(), Group::default());
    let (mut rest, mut last) = (text.trim_start(), "");
    while !rest.is_empty() {
        let word;
        (word, rest) = rest.split_at(word_length(rest));
        match word {
            "{" | "[" | "(" => {
                let inner = Group {
                    is_unordered: word == "{",
                    is_ignored: last == "Instant",
                    ..Group::default()
                };
                outer.push(std::mem::replace(&mut group, inner));
            }
            "}" | "]" | ")" if !outer.is_empty() => {
                let inner = std::mem::replace(&mut group, outer.pop().unwrap_or_default());
                let all = inner.entries.wrapping_add(mix(inner.entry, 0));
                group.entry = mix(group.entry, if inner.is_ignored { 0 } else { all });
            }
            "," if group.is_unordered => {
                group.entries =
                    group.entries.wrapping_add(mix(std::mem::take(&mut group.entry), 0));
            }
            _ if word.starts_with("0x") && word.len() >= 10 => {}
            _ => {
                group.entry =
                    word.bytes().fold(mix(group.entry, 1), |hash, it| mix(hash, it.into()))
            }
        }
        (rest, last) = (rest.trim_start(), word);
    }
    outer.iter().chain([&group]).fold(0, |hash, it| mix(mix(hash, it.entries), it.entry))
}

/// The length of the name, number, quotation or mark that `Debug` text starts with.
pub(crate) fn word_length(text: &str) -> usize {
    let is_word = |char: char| char.is_alphanumeric() || "_.-".contains(char);
    match text.chars().next() {
        None => 0,
        Some(quote @ ('"' | '\'')) => {
            let mut is_escaped = false;
            let is_end = |char| {
                let is_end = !is_escaped && char == quote;
                is_escaped = !is_escaped && char == '\\';
                is_end
            };
            text[1..].find(is_end).map_or(text.len(), |end| end + 2)
        }
        Some(first) if is_word(first) => text.find(|it| !is_word(it)).unwrap_or(text.len()),
        Some(mark) => mark.len_utf8(),
    }
}

#[test]
fn only_what_changes_from_run_to_run_is_passed_over() {
    for (a, b) in [
        ("{1: [2, 3], 4: {'}', \"\\\",\"}}", "{4: {\"\\\",\", '}'}, 1: [2, 3]}"),
        ("(Instant { tv_sec: 1 }, 0x55d0c0ffee00)", "(Instant { tv_sec: 9 }, 0x7ffd00000010)"),
    ] {
        assert_eq!(digest(a), digest(b), "{a}");
    }
    for (a, b) in [
        ("[1, 2]", "[2, 1]"),
        ("{1: 2, 3: 4}", "{1: 4, 3: 2}"),
        ("\"{a, b}\"", "\"{b, a}\""),
        ("\"a b\"", "\"a  b\""),
        ("[[1], []]", "[[], [1]]"),
        ("P { x: 0, y: 1 }", "P { x: 1, y: 0 }"),
    ] {
        assert_ne!(digest(a), digest(b), "{a}");
    }
}
