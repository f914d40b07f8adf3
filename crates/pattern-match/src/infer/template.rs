//! Writes the narrowest pattern line for several lines.
//!
//! The lines are cut into tokens, which are aligned if their shapes differ. A token that is the same in
//! all stays literal, unless it looks like a time or its [`Column`] varies elsewhere. Any other becomes
//! the narrowest placeholder that reads all its values. The result is tried on the lines, and if typed
//! placeholders clash with their neighbours, it is written again with wildcards.

use super::{
    columns::Column,
    merge::common,
    text::{DATA, Sort, Text, Token, is_calendar, tokens},
    value::{self, Spread, narrowest},
};
use crate::{
    Options, Pattern,
    line::Matcher,
    live::Live,
    scan::{self, Kind},
    writer::Writer,
};

/// The most tokens of lines of unlike shapes that are worth aligning.
const MAX_ALIGNED: usize = 10_000;

/// What is known of some lines besides their text.
#[derive(Clone, Copy, Default)]
pub struct Hints<'a> {
    /// For each token of the first, how that place behaves in other lines of its shape.
    pub columns: &'a [Column],
    /// Whether they are the rounds of a loop, rather than one line as each run has it.
    pub is_series: bool,
    /// The length of a loop just before them that other runs will not repeat.
    pub rounds: Option<usize>,
    /// Whether a heading above them speaks of times.
    pub has_timed_heading: bool,
    /// A bit for each of its columns that holds durations.
    pub timed_fields: u64,
}

/// The columns of a line of a table.
pub fn fields(line: &[u8]) -> impl Iterator<Item = &[u8]> {
    line.split(scan::is_blank).filter(|field| !field.is_empty())
}

/// What a token, or the text between two, becomes.
pub enum Part<'a> {
    Literal(&'a [u8]),
    /// Literal text, a placeholder with its predicate if it has one, and more literal text.
    Hole(&'a [u8], Kind, Option<String>, &'a [u8]),
    Date(u8),
}

impl<'a> Part<'a> {
    fn of(kind: Kind) -> Self {
        Self::Hole(&[], kind, None, &[])
    }

    /// A placeholder for values that differ.
    pub fn varying(values: &[&'a [u8]]) -> Self {
        let (kind, first) = (narrowest(values), values[0]);
        // Letters around a number, as in `node12`, stay literal.
        let front = &first[..scan::skip(first, 0, u8::is_ascii_alphabetic)];
        let back = &first[scan::skip(first, front.len(), u8::is_ascii_digit)..];
        let cores: Option<Vec<_>> =
            values.iter().map(|it| it.strip_prefix(front)?.strip_suffix(back)).collect();
        match kind == Kind::Word && cores.is_some_and(|it| narrowest(&it) == Kind::Unsigned) {
            true => Self::Hole(front, Kind::Unsigned, None, back),
            false => Self::of(kind),
        }
    }

    /// Typed placeholders may clash with their neighbours, and wildcards cannot.
    pub fn write(&self, writer: &mut Writer, escape: char, is_typed: bool) {
        match self {
            Self::Literal(text) => _ = writer.literal(text),
            Self::Hole(front, kind, predicate, back) if is_typed || kind.is_run() => {
                let spelling = kind.spelling(escape) + predicate.as_deref().unwrap_or_default();
                writer.literal(front).placeholder(&spelling);
                writer.literal(back);
            }
            Self::Date(mark) if is_typed => {
                for before in [&[][..], &[*mark], &[*mark]] {
                    writer.literal(before).placeholder(&Kind::Unsigned.spelling(escape));
                }
            }
            _ => writer.placeholder(&Kind::Any.spelling(escape)),
        }
    }
}

/// The tokens that all lines share: the position of each in the first, and itself in every line.
fn shared(texts: &[&Text<'_>], first: &[Token]) -> Vec<(usize, Vec<std::ops::Range<usize>>)> {
    let mut places = vec![Vec::new(); first.len()];
    for text in texts {
        let (a, b) = (first, Vec::from_iter(tokens(text.bytes)));
        let pairs = match text.shape == texts[0].shape && a.len() == b.len() {
            true => (0..a.len()).map(|i| (i, i)).collect(),
            false => common(a.len(), b.len(), a.len(), |i, j| {
                let is_same = texts[0].bytes[a[i].range.clone()] == text.bytes[b[j].range.clone()];
                u32::from(a[i].class == b[j].class) * (2 + 2 * u32::from(is_same))
            }),
        };
        for (i, j) in pairs {
            places[i].push(b[j].range.clone());
        }
    }
    places.into_iter().enumerate().filter(|(_, ranges)| ranges.len() == texts.len()).collect()
}

/// The first line, in which a token's neighbours say what it means.
struct Line<'a> {
    bytes: &'a [u8],
    tokens: Vec<Token>,
    hints: Hints<'a>,
    may_be_timed: bool,
    has_duration: bool,
}

impl<'a> Line<'a> {
    fn text(&self, token: &Token) -> &'a [u8] {
        &self.bytes[token.range.clone()]
    }

    /// The word that names a value, passing over a unit as in `time (s): 1.5`.
    fn label(&self, at: usize) -> &'a [u8] {
        let before =
            self.tokens[..at].iter().rev().take(8).take_while(|it| it.sort != Sort::Number);
        let mut words =
            before.filter(|it| matches!(it.sort, Sort::Word | Sort::Code)).map(|it| self.text(it));
        let word = words.find(|word| !matches!(*word, b"s" | b"ms" | b"sec")).unwrap_or_default();
        word.strip_suffix(b"32").or(word.strip_suffix(b"64")).unwrap_or(word)
    }

    /// Whether a token belongs to a date in words, as in `Mon Mar 2 12:00:01 2026`.
    fn is_in_date(&self, at: usize) -> bool {
        let near = |reach: usize| {
            &self.tokens[at.saturating_sub(reach)..self.tokens.len().min(at + reach + 1)]
        };
        let is_time = |it: &Token| it.sort == Sort::Incidental(Kind::Time);
        let own = self.text(&self.tokens[at]);
        let is_named = |reach| near(reach).iter().any(|it| is_calendar(self.text(it)));
        let is_year = own.len() == 4 && own.starts_with(b"20");
        near(5).iter().any(is_time)
            && is_named(if is_year { 4 } else { 1 })
            && (own.len() <= 2 || is_year || is_calendar(own))
    }

    /// Whether a float without a unit is a duration, by the words beside it or above it.
    fn is_duration(&self, at: usize, column: Column) -> bool {
        let near = |it: &Token| value::names_cpu_time(self.text(it));
        let (label, start) = (self.label(at), self.tokens[at].range.start);
        // As `time` prints it: alone on its line, or with the other shares.
        let is_account =
            self.tokens.len() == 2 || self.tokens.iter().take(64).filter(|it| near(it)).count() > 1;
        let is_share = label == b"real"
            || value::names_cpu_time(label)
            || self.tokens.get(at + 1).is_some_and(near);
        let field = || fields(&self.bytes[..=start]).take(65).count() as u32 - 1;
        !column.is_steady && value::names_a_duration(label)
            || is_account && is_share
            || self.hints.timed_fields != 0
                && self.hints.timed_fields.unbounded_shr(field()) & 1 == 1
    }

    /// Whether a number is so much each second, as in `2.7 GB/s`.
    fn is_rate(&self, at: usize) -> bool {
        match self.tokens.get(at + 1..at + 4) {
            Some([unit, slash, time]) => {
                matches!(unit.sort, Sort::Unit | Sort::Word)
                    && self.text(slash) == b"/"
                    && (unit.sort == Sort::Unit || unit.range.len() > 2 || self.text(unit) == b"it")
                    && matches!(self.text(time), b"s" | b"sec" | b"second")
                    && !matches!(self.text(unit), b"rad" | b"deg" | b"mol")
            }
            _ => false,
        }
    }

    /// `follows_hole` says whether the token before has become a placeholder.
    fn part(&self, at: usize, values: &[&'a [u8]], follows_hole: bool) -> Part<'a> {
        let (token, first) = (&self.tokens[at], values[0]);
        let is_equal = values.iter().all(|value| *value == first);
        let is_common = |kind| values.iter().all(|value| value::reads(kind, value));
        let has_unit = self.tokens.get(at + 1).is_some_and(|it| it.sort == Sort::Unit);
        match token.sort {
            Sort::Unit if follows_hole => Part::of(Kind::Word),
            Sort::Number
                if (self.is_rate(at) || has_unit && !is_equal) && is_common(Kind::Finite) =>
            {
                Part::of(Kind::Finite)
            }
            Sort::Ruler if !is_equal || self.has_duration => {
                Part::Hole(&first[..1], Kind::Word, None, &[])
            }
            Sort::Date if values.iter().all(|it| it.len() == 10 && it[4] == first[4]) => {
                Part::Date(first[4])
            }
            Sort::Incidental(kind)
                if is_common(kind) && !(is_equal && value::names_a_result(self.label(at))) =>
            {
                Part::of(kind)
            }
            _ if token.class != DATA && is_equal => Part::Literal(first),
            _ if self.is_in_date(at) => {
                Part::of(if is_common(Kind::Unsigned) { Kind::Unsigned } else { Kind::Word })
            }
            _ => self.data_part(at, values),
        }
    }

    /// The part for a value that its label and its neighbours do not decide.
    fn data_part(&self, at: usize, values: &[&'a [u8]]) -> Part<'a> {
        let first = values[0];
        let column = self.hints.columns.get(at).copied().unwrap_or_default();
        let is_equal = values.iter().all(|value| *value == first);
        match Spread::of(values) {
            Some(spread) => {
                let is_duration = self.is_duration(at, column);
                let is_noisy = column.share > 0.0 || spread.has_all_digits();
                if is_equal && !is_duration && !column.is_volatile && !is_noisy {
                    return Part::Literal(first);
                }
                let share = if column.is_volatile { 1.0 } else { column.share };
                let predicate = spread.predicate(
                    share,
                    self.may_be_timed || column.is_ever_free && !spread.is_tiny(),
                );
                match predicate.filter(|_| !is_duration && !self.hints.is_series) {
                    None if is_equal && !is_duration && !column.is_volatile => Part::Literal(first),
                    predicate => Part::Hole(&[], Kind::Finite, predicate, &[]),
                }
            }
            None if !is_equal || column.is_volatile => match Part::varying(values) {
                Part::Hole(_, Kind::Unsigned, ..) if column.has_floats => Part::of(Kind::Finite),
                part => part,
            },
            None => {
                let count = str::from_utf8(first).ok().and_then(|it| it.parse::<usize>().ok());
                let counts_rounds =
                    count.zip(self.hints.rounds).is_some_and(|(a, b)| a.abs_diff(b) <= 1);
                if counts_rounds { Part::of(Kind::Unsigned) } else { Part::Literal(first) }
            }
        }
    }
}

/// The parts for what lies between two tokens. Padding is free beside a placeholder.
fn gap<'a>(values: &[&'a [u8]], before: &[Part<'_>], after: Option<&Part<'_>>) -> Vec<Part<'a>> {
    let first = values[0];
    let is_equal = values.iter().all(|value| *value == first);
    if !values.iter().all(|value| value.iter().all(scan::is_blank)) {
        let has_space = |end: fn(&[u8]) -> Option<&u8>| {
            values.iter().all(|it| it.len() > 1 && end(it) == Some(&b' '))
        };
        let (front, back) =
            (usize::from(has_space(<[u8]>::first)), usize::from(has_space(<[u8]>::last)));
        let cores: Vec<_> = values.iter().map(|it| &it[front..it.len() - back]).collect();
        let core = if is_equal { Part::Literal(cores[0]) } else { Part::varying(&cores) };
        return vec![Part::Literal(&b" "[..front]), core, Part::Literal(&b" "[..back])];
    }
    let sides = [before.last(), after];
    let is_hole = |part: Option<&Part<'_>>| part.is_some_and(|it| !matches!(it, Part::Literal(_)));
    // A field that is padded at its front is not at its back.
    let is_filled = matches!(before, [.., Part::Hole(_, Kind::Pad, ..), _]);
    let is_beside_hole = is_hole(after) || is_hole(sides[0]) && !is_filled;
    let follows_mark = match sides[0] {
        Some(Part::Literal(text)) => matches!(text, [b'[' | b'(' | b'=' | b'|' | b'<']),
        other => other.is_none(),
    };
    let ends_cell = matches!(after, Some(Part::Literal(b"|" | b"\xe2\x94\x82")));
    let is_padding = first.len() > 1
        || first == b" " && ends_cell
        || first == b" "
            && follows_mark
            && sides[0].is_none_or(|it| !matches!(it, Part::Literal(b"=" | b"|")));
    if is_equal && !(is_beside_hole && is_padding) {
        return vec![Part::Literal(first)];
    }
    // A field may fill up to a mark before it.
    let least = values.iter().map(|value| value.len()).min().unwrap_or(0);
    let keeps_space = values.iter().all(|it| it.starts_with(b" ")) && (least > 2 || !follows_mark);
    let takes_padding = matches!(sides[1], Some(Part::Hole([], Kind::Finite, ..)));
    let space = keeps_space.then_some(Part::Literal(b" "));
    space.into_iter().chain((!takes_padding).then(|| Part::of(Kind::Pad))).collect()
}

pub fn template(texts: &[&Text<'_>], hints: Hints<'_>, escape: char) -> String {
    let (bytes, mut writer) = (texts[0].bytes, Writer::new(escape));
    let tokens: Vec<_> = tokens(bytes).collect();
    if tokens.len() > MAX_ALIGNED && texts.iter().any(|text| text.shape != texts[0].shape) {
        return Kind::Any.spelling(escape);
    }
    let may_be_timed = hints.has_timed_heading
        || tokens.iter().any(|it| value::suggests_timing(&bytes[it.range.clone()]));
    let has_duration = tokens.iter().any(|it| it.sort == Sort::Incidental(Kind::Duration));
    let line = Line { bytes, tokens, hints, may_be_timed, has_duration };
    let (mut parts, mut done) = (Vec::new(), vec![0; texts.len()]);
    for (at, ranges) in shared(texts, &line.tokens) {
        let lines = || texts.iter().map(|text| text.bytes).zip(&ranges);
        let between: Vec<_> =
            lines().zip(&done).map(|((it, to), &from)| &it[from..to.start]).collect();
        let values = Vec::from_iter(lines().map(|(it, range)| &it[range.clone()]));
        let part = line.part(at, &values, matches!(parts.last(), Some(Part::Hole(..))));
        parts.extend(gap(&between, &parts, Some(&part)));
        parts.push(part);
        done = ranges.iter().map(|range| range.end).collect();
    }
    let rest: Vec<_> = texts.iter().zip(done).map(|(text, from)| &text.bytes[from..]).collect();
    parts.extend(gap(&rest, &parts, None));
    let is_literal = parts.iter().all(|part| matches!(part, Part::Literal(_)));
    for is_typed in [true, false] {
        parts.iter().for_each(|part| part.write(&mut writer, escape, is_typed));
        let line = writer.finish();
        if is_literal || accepts(&line, texts, escape) {
            return line;
        }
    }
    Kind::Any.spelling(escape)
}

fn accepts(line: &str, texts: &[&Text<'_>], escape: char) -> bool {
    Pattern::with_config(line, Options::default().escape(escape)).is_ok_and(|pattern| {
        let mut matcher = Matcher::new(&pattern.0);
        texts.iter().all(|text| matcher.matches(0, text.bytes, &Live::default()).unwrap_or(false))
    })
}
