//! Passes a comparison that a case failed: finds what the code had among the case's choices, and
//! puts there what it wanted. The value may be a choice, a length, bytes in either order, or digits.

use super::hooks::Comparison;
use crate::choice::{Choice, Kind, char_at, char_place};
use crate::mutate::{Part, Row};
use crate::random::Random;

/// A comparison with a larger number is not taken for one with a length.
const LONGEST: usize = 4096;

/// Changes one place in `case`. Returns whether it found any.
pub(super) fn substitute(case: &mut Part, comparison: &Comparison, random: &mut Random) -> bool {
    let (mut index, mut count, mut chosen) = (0, 0, None);
    // An order, and not equality, may be what is tested.
    let nudge = random.one_of(&[0, 0, 0, 0, 1, u64::MAX]);
    case.visit(&mut |part| {
        let may_hold = match (part, comparison) {
            (Part::Choice(choice), &Comparison::Numbers { bytes, had, .. }) => {
                low_bytes(seen(choice), bytes) == had
            }
            (Part::List(_, _, items), &Comparison::Numbers { had, .. }) => {
                items.len() as u64 == had
            }
            _ => matches!(part, Part::Row(_)),
        };
        count += usize::from(may_hold);
        chosen = if may_hold && random.below(count) == 0 { Some(index) } else { chosen };
        index += 1;
    });
    match (chosen.and_then(|index| case.nth(index)), comparison) {
        (Some(Part::Row(row)), Comparison::Words(words)) => {
            let first = random.below(2);
            replace(row, &words[first], &words[1 - first], random)
                || replace(row, &words[1 - first], &words[first], random)
        }
        (Some(part), &Comparison::Numbers { bytes, had, wanted }) => {
            let wanted = low_bytes(wanted.wrapping_add(nudge).into(), bytes);
            match part {
                Part::Choice(choice) if choice.domain.kind == Kind::Char => {
                    choice.value = char::from_u32(wanted as u32).map_or(choice.value, char_place);
                }
                Part::Choice(choice) => {
                    choice.value =
                        with_low_bytes(choice.value, wanted, bytes, choice.domain.min < 0)
                }
                Part::List(_, _, items) if wanted <= 256 => {
                    items.resize(wanted as usize, Part::Blank)
                }
                Part::Row(row) => return in_row(row, bytes, had, wanted, random),
                _ => return false,
            }
            true
        }
        _ => false,
    }
}

/// The code may have compared a choice less some offset, as it does to test a range, so this moves
/// any integer by the difference.
pub(super) fn shift(case: &mut Part, comparison: &Comparison, random: &mut Random) -> bool {
    let &Comparison::Numbers { bytes, had, wanted } = comparison else { return false };
    let is_integer = |part: &Part| matches!(part, Part::Choice(it) if it.domain.kind == Kind::Int);
    let mut count = 0;
    case.visit(&mut |part| count += usize::from(is_integer(part)));
    let mut skipped = random.below(count);
    let mut is_here = |part: &Part| {
        is_integer(part) && {
            skipped = skipped.wrapping_sub(1);
            skipped == usize::MAX
        }
    };
    let Some(Part::Choice(choice)) = case.find(&mut is_here) else { return false };
    let change = wanted.wrapping_sub(had).wrapping_add(random.one_of(&[0, 0, 1, u64::MAX]));
    let change = if random.below(4) == 0 { change.wrapping_neg() } else { change };
    let moved = low_bytes((choice.value as u64).wrapping_add(change).into(), bytes);
    choice.value = with_low_bytes(choice.value, moved, bytes, choice.domain.min < 0);
    true
}

/// The number that the code under test sees for a choice.
fn seen(choice: &Choice) -> i128 {
    if choice.domain.kind == Kind::Char {
        u32::from(char_at(choice.value)).into()
    } else {
        choice.value
    }
}

fn low_bytes(value: i128, bytes: u8) -> u64 {
    value as u64 & u64::MAX >> (64 - 8 * u32::from(bytes.clamp(1, 8)))
}

fn with_low_bytes(old: i128, low: u64, bytes: u8, is_signed: bool) -> i128 {
    let spare = 64 - 8 * u32::from(bytes.clamp(1, 8));
    match i64::try_from(old).is_ok() || u64::try_from(old).is_ok() {
        true if is_signed => ((low << spare) as i64 >> spare).into(),
        true => low.into(),
        false => old >> 64 << 64 | i128::from(low),
    }
}

fn in_row(row: &mut Row, bytes: u8, had: u64, wanted: u64, random: &mut Random) -> bool {
    // What is left of the row may be too short for the next field.
    let may_be_length =
        bytes == 8 && wanted <= LONGEST as u64 && had <= 4 * row.values.len() as u64;
    if may_be_length && random.below(2) == 0 {
        let length = (row.values.len() + wanted as usize).saturating_sub(had as usize).min(LONGEST);
        let filler = if row.is_text() { random.one_of(b"a0 ").into() } else { row.domain.origin };
        row.values.resize(length, filler);
        return true;
    }
    let width = (8 - (had | wanted | 1).leading_zeros() as usize / 8).next_power_of_two();
    let is_item = |value: &i128| low_bytes(*value, bytes) == had;
    if !(row.is_bytes() && width > 1)
        && let Some(at) = any_place(row.values.len(), random, |at| is_item(&row.values[at]))
    {
        let is_char = char::from_u32(wanted as u32).is_some() && wanted >> 32 == 0;
        // Several letters may have been compared as one number.
        if !row.is_text() || is_char && (width == 1 || bytes == 4) {
            row.values[at] = with_low_bytes(row.values[at], wanted, bytes, row.domain.min < 0);
            return true;
        }
    }
    let width = if random.below(2) == 0 { width } else { usize::from(bytes.min(8)) };
    replace(row, &had.to_le_bytes()[..width], &wanted.to_le_bytes()[..width], random)
        || replace(row, &had.to_be_bytes()[8 - width..], &wanted.to_be_bytes()[8 - width..], random)
        || replace(row, had.to_string().as_bytes(), wanted.to_string().as_bytes(), random)
}

/// Some place below `count` that `fits`.
fn any_place(count: usize, random: &mut Random, fits: impl Fn(usize) -> bool) -> Option<usize> {
    let found = (0..count).filter(|&at| fits(at)).count();
    (0..count).filter(|&at| fits(at)).nth(random.below(found))
}

fn replace(row: &mut Row, old: &[u8], new: &[u8], random: &mut Random) -> bool {
    let Some(mut bytes) = row.bytes() else { return false };
    // The code may have changed the case of its input before it compared.
    let fits = |at: usize| bytes[at..at + old.len()].eq_ignore_ascii_case(old);
    let Some(at) = any_place((bytes.len() + 1).saturating_sub(old.len()), random, fits) else {
        return false;
    };
    bytes.splice(at..at + old.len(), new.iter().copied());
    row.values = row.spell(&bytes);
    true
}

impl Row {
    /// The bytes that it stands for, if it can be text.
    pub(super) fn bytes(&self) -> Option<Vec<u8>> {
        if self.domain.max <= 255 {
            return Some(self.values.iter().map(|&value| value as u8).collect());
        }
        let chars = self.values.iter().map(|&value| char::from_u32(value.try_into().ok()?));
        chars.collect::<Option<String>>().map(String::into_bytes)
    }
}
