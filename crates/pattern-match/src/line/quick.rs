//! The preferred reading of a line, in one pass that finds the line's end, reads its numbers and
//! tests them.
//!
//! It can only accept. A line that it does not accept goes to the [`Matcher`](super::Matcher), so
//! it leaves out whatever is rare. What it accepts, the matcher would too, with the same captures.

use super::{check, has_at};
use crate::{
    Value,
    live::{Live, Scope, Taken},
    program::{Action, Item, NONE, Predicate, Program},
    scan::{self, HEX, Hole, Kind, byte},
    scheme::bounds::{Bounds, EXACT, Interval, zero_bits},
};

/// A 1 in each byte, for working on eight bytes at once.
const ONES: u64 = 0x0101_0101_0101_0101;

pub struct Quick<'p> {
    program: &'p Program,
    steps: Vec<Step<'p>>,
    /// The literal that ends the line.
    tail: &'p [u8],
}

struct Step<'p> {
    literal: &'p [u8],
    hole: Hole,
    /// The literal after it.
    next: &'p [u8],
    /// How often later literals need that literal's first byte before any whitespace can come.
    owed: usize,
    action: Option<&'p Action>,
    /// The slot to capture into, if anything needs the value.
    store: u32,
    /// Numbers that pass without running the check: those in an interval, or without some bits.
    sure: Interval,
    zero_bits: Option<u64>,
}

/// [`Step::owed`] for the first of the items. In `%s,%u,%u` the word must leave two commas.
fn owed(program: &Program, items: &[Item]) -> usize {
    let Some(mark) =
        program.literal(&items[1]).first().filter(|_| items[0].hole.kind == Kind::Word)
    else {
        return 0;
    };
    let mut count = 0;
    for item in items[1..].iter().take(256) {
        let literal = program.literal(item);
        let solid = &literal[..scan::skip(literal, 0, |&byte| Kind::Word.takes(byte))];
        count += memchr::memchr_iter(*mark, solid).count();
        let is_solid = matches!(
            item.hole.kind,
            Kind::Signed
                | Kind::Unsigned
                | Kind::Hex
                | Kind::Float
                | Kind::Pointer
                | Kind::Word
                | Kind::Path
        );
        if solid.len() < literal.len() || !is_solid {
            break;
        }
    }
    count.saturating_sub(1)
}

/// The end of the spaces at `at`, or of some of them near the end of the text.
#[inline(always)]
fn spaces(text: &[u8], mut at: usize) -> usize {
    while let Some(word) = text.get(at..).and_then(<[u8]>::first_chunk) {
        let count =
            (u64::from_le_bytes(*word) ^ u64::from_le_bytes([b' '; 8])).trailing_zeros() / 8;
        at += count as usize;
        if count < 8 {
            break;
        }
    }
    at
}

/// The end of the word at `at`. It goes eight bytes at a time while none is a space or below one.
#[inline(always)]
fn word_end(text: &[u8], mut at: usize) -> usize {
    while let Some(word) = text.get(at..).and_then(<[u8]>::first_chunk) {
        let word = u64::from_le_bytes(*word);
        let count = (word.wrapping_sub(0x21 * ONES) & !word & (0x80 * ONES)).trailing_zeros() / 8;
        at += count as usize;
        if count < 8 {
            break;
        }
    }
    scan::skip(text, at, |&byte| Kind::Word.takes(byte))
}

impl<'p> Quick<'p> {
    /// `None` for a line that it would never accept. Unless it `keeps` captures, it makes only
    /// those that checks read.
    pub fn new(program: &'p Program, line: u32, keeps: bool) -> Option<Self> {
        let items = program.items(line);
        let is_plain = |byte: &u8| !byte.is_ascii_control() || *byte == b'\t';
        if !items.iter().all(|item| program.literal(item).iter().all(is_plain)) {
            return None;
        }
        let steps = items.windows(2).enumerate().map(|(at, pair)| {
            let (item, action) = (&pair[0], program.action(&pair[0]));
            let is_open_wildcard = item.hole.kind == Kind::Any && item.hole.open_right;
            if is_open_wildcard || matches!(item.hole.kind, Kind::Custom(_)) {
                return None;
            }
            let (sure, zero_bits) = match action.map(|it| (it.equals, &it.predicate)) {
                Some((NONE, Some(Predicate::Scheme(expr)))) => {
                    (Bounds::of(expr).sure, zero_bits(expr))
                }
                Some((NONE, None)) => ((f64::MIN, f64::MAX), Some(0)),
                _ => ((1.0, 0.0), None),
            };
            let is_needed = program.store(item).is_some_and(|slot| keeps || slot.is_read);
            let store = action.filter(|_| is_needed).map_or(NONE, |action| action.store);
            let (literal, next) = (program.literal(item), program.literal(&pair[1]));
            Some(Step {
                literal,
                hole: item.hole,
                next,
                owed: owed(program, &items[at..]),
                action,
                store,
                sure,
                zero_bits,
            })
        });
        Some(Self {
            program,
            steps: steps.collect::<Option<_>>()?,
            tail: program.literal(items.last()?),
        })
    }

    /// Takes the line that starts at `at`, and gives the start of the next. Its captures are added
    /// to `taken`, even if it is not accepted.
    #[inline(always)]
    pub fn take(
        &self,
        text: &[u8],
        mut at: usize,
        live: &Live,
        taken: &mut Taken,
    ) -> Option<usize> {
        let own = taken.len();
        for step in &self.steps {
            if !has_at(text, at, step.literal) {
                return None;
            }
            let start = at + step.literal.len();
            let before = byte(text, start.wrapping_sub(1));
            let is_apart = !step.hole.open_right
                && if step.hole.open_left { before == b' ' } else { !before.is_ascii_digit() };
            let number = match step.hole.kind {
                _ if !is_apart => None,
                Kind::Unsigned => integer(text, start, false),
                Kind::Signed => integer(text, start, true),
                Kind::Float => float(text, start, step),
                Kind::Finite => float(text, spaces(text, start), step),
                Kind::Pointer | Kind::Hex => hex(text, start, step.hole.kind),
                _ => None,
            };
            at = match number {
                Some((end, _)) => end,
                None if step.hole.kind == Kind::Pad => {
                    scan::skip(text, spaces(text, start), scan::is_blank)
                }
                None => step.scan(text, start)?,
            };
            let Some(action) = step.action else { continue };
            let is_sure = |value: f64| step.sure.0 <= value && value <= step.sure.1;
            let is_sure = match number {
                Some((_, Number::Float(float))) => is_sure(float),
                Some((_, Number::Int(integer))) => {
                    step.zero_bits.is_some_and(|bits| integer as u64 & bits == 0)
                        || (integer as f64).abs() < EXACT && is_sure(integer as f64)
                }
                None => false,
            };
            if is_sure && step.store == NONE {
                continue;
            }
            let value = match number {
                Some((_, Number::Float(float))) => Value::Float(float),
                Some((_, Number::Int(integer))) => Value::Int(integer),
                None => scan::value(step.hole.kind, &text[start..at])?,
            };
            if is_sure {
                taken.push((step.store, value));
                continue;
            }
            if step.store != NONE {
                taken.push((step.store, value.clone()));
            }
            let scope = Scope { program: self.program, live, taken: &taken[own..] };
            if check(action, &value, &text[start..at], scope) != Ok(Some(true)) {
                return None;
            }
        }
        let end = at + self.tail.len();
        let newline = end + usize::from(byte(text, end) == b'\r');
        (has_at(text, at, self.tail) && byte(text, newline) == b'\n').then_some(newline + 1)
    }
}

impl Step<'_> {
    /// Where the placeholder ends in the preferred reading that the next byte allows.
    fn scan(&self, text: &[u8], start: usize) -> Option<usize> {
        let kind = self.hole.kind;
        let line_end = || Some(start + memchr::memchr2(b'\n', b'\r', &text[start..])?);
        match (kind, self.next.first()) {
            (Kind::Any, None) => line_end(),
            (Kind::Any, Some(&next)) => {
                let line = &text[..line_end()?];
                let mut ends = memchr::memchr_iter(next, &line[start..]).map(|at| start + at);
                ends.find(|&end| has_at(line, end, self.next))
            }
            (_, next) if kind.is_run() => {
                let end = match kind {
                    Kind::Word => word_end(text, start),
                    _ => scan::skip(text, start, |&it| {
                        kind.takes(it) && !matches!(it, b'\n' | b'\r')
                    }),
                };
                // Whitespace would go on over a carriage return within the line.
                if kind == Kind::Space && byte(text, end) == b'\r' {
                    return None;
                }
                match next {
                    Some(&mark) if kind.takes(mark) => {
                        let mut ends = memchr::memrchr_iter(mark, text.get(start + 1..end)?);
                        ends.nth(self.owed).map(|at| start + 1 + at)
                    }
                    _ => (end > start).then_some(end),
                }
            }
            (Kind::Quoted, _) => scan::quoted(&text[..line_end()?], start),
            _ => self.hole.scan(text, start).map(|ends| ends.0),
        }
    }
}

#[derive(Clone, Copy)]
enum Number {
    Int(i64),
    Float(f64),
}

/// Appends the digits at `at` to `sum`, eight at a time, and gives their end. Past 19 it wraps.
#[inline(always)]
fn digits(text: &[u8], mut at: usize, sum: &mut u64) -> Option<usize> {
    const TENS: [u64; 9] = [1, 10, 100, 1000, 10_000, 100_000, 1_000_000, 10_000_000, 100_000_000];
    loop {
        let word = u64::from_le_bytes(*text.get(at..)?.first_chunk()?) ^ (0x30 * ONES);
        // A byte that is over 9 gets its top bit set. A carry spoils only the bytes after it.
        let others = (word.wrapping_add(0x76 * ONES) | word) & (0x80 * ONES);
        let count = others.trailing_zeros() / 8;
        let word = word.unbounded_shl(64 - 8 * count);
        let pairs = word.wrapping_mul((10 << 8) + 1) >> 8 & 0x00ff_00ff_00ff_00ff;
        let fours = pairs.wrapping_mul((100 << 16) + 1) >> 16 & 0x0000_ffff_0000_ffff;
        let value = fours.wrapping_mul((10_000 << 32) + 1) >> 32;
        *sum = sum.wrapping_mul(TENS[count as usize]).wrapping_add(value);
        at += count as usize;
        if count < 8 {
            return Some(at);
        }
    }
}

#[inline(always)]
fn integer(text: &[u8], start: usize, is_signed: bool) -> Option<(usize, Number)> {
    let is_negative = is_signed && byte(text, start) == b'-';
    let (first, mut sum) = (start + usize::from(is_negative), 0);
    let end = digits(text, first, &mut sum)?;
    let value = if is_negative { (sum as i64).wrapping_neg() } else { sum as i64 };
    (1..=18).contains(&(end - first)).then_some((end, Number::Int(value)))
}

#[inline(always)]
fn hex(text: &[u8], start: usize, kind: Kind) -> Option<(usize, Number)> {
    let has_prefix = has_at(text, start, b"0x");
    let first = start + 2 * usize::from(has_prefix);
    let (mut end, mut sum) = (first, 0u64);
    for &digit in text.get(first..)?.first_chunk::<17>()? {
        let digit = HEX[usize::from(digit)];
        if digit > 15 {
            break;
        }
        (end, sum) = (end + 1, sum << 4 | u64::from(digit));
    }
    // Beside an `x` it is not plain where the digits start.
    let is_plain = byte(text, end) | 32 != b'x' && byte(text, start.wrapping_sub(1)) | 32 != b'x';
    ((has_prefix || kind == Kind::Hex) && is_plain && (1..=16).contains(&(end - first)))
        .then_some((end, Number::Int(sum.try_into().ok()?)))
}

/// A float with a digit on each side of any point. Its value is 0 if the step has no use for one.
#[inline(always)]
fn float(text: &[u8], start: usize, step: &Step<'_>) -> Option<(usize, Number)> {
    let is_negative = byte(text, start) == b'-';
    let (first, mut mantissa) = (start + usize::from(is_negative), 0);
    let whole = digits(text, first, &mut mantissa)?;
    let has_point = byte(text, whole) == b'.';
    let mut end = if has_point { digits(text, whole + 1, &mut mantissa)? } else { whole };
    let places = end - whole - usize::from(has_point);
    if whole == first || has_point && places == 0 || whole - first > 100 {
        return None;
    }
    let mut power = -(places as i32);
    match *text.get(end..)?.first_chunk()? {
        [
            b'e' | b'E' | b'd' | b'D',
            sign @ (b'-' | b'+'),
            tens @ b'0'..=b'9',
            units @ b'0'..=b'9',
            after,
        ] if !after.is_ascii_digit() => {
            let size = i32::from((tens - b'0') * 10 + (units - b'0'));
            (power, end) = (power + if sign == b'-' { -size } else { size }, end + 4);
        }
        [b'e' | b'E' | b'd' | b'D' | b'-' | b'+', ..] => return None,
        _ => {}
    }
    if step.action.is_none() {
        return Some((end, Number::Float(0.0)));
    }
    let size = scan::exact_float(mantissa, power)
        .filter(|_| whole - first + places <= 19)
        .unwrap_or_else(|| scan::parse_float(&text[first..end]));
    Some((end, Number::Float(f64::from_bits(size.to_bits() | u64::from(is_negative) << 63))))
}
