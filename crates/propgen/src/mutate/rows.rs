//! Edits of text, bytes and lists of numbers.

use std::iter::repeat_n;

use super::{Mutator, Part, Row};
use crate::choice::{Choice, Kind};
use crate::random::any_char;

/// Edits make no row longer than this, or than it was.
const LONGEST: usize = 4096;

impl Row {
    /// The items that stand for these bytes.
    pub fn spell(&self, bytes: &[u8]) -> Vec<i128> {
        match self.domain.max > 255 {
            true => String::from_utf8_lossy(bytes).chars().map(|it| u32::from(it).into()).collect(),
            false => bytes.iter().map(|&byte| byte.into()).collect(),
        }
    }
}

impl Mutator<'_> {
    pub(super) fn edit_row(&mut self, row: &mut Row, case: &Part) {
        let length = row.values.len();
        let run = self.stretch(length);
        let at = if self.random.below(6) == 0 { length } else { self.random.below(length + 1) };
        let longest = (row.lengths.max as usize).min(LONGEST.max(length));
        let is_spelt = row.is_text() || row.is_bytes();
        let new = match self.random.below(if is_spelt { 20 } else { 12 }) {
            0 | 1 => {
                row.values.drain(if self.random.below(4) == 0 { at..length } else { run });
                return;
            }
            2..6 if length > 0 => {
                row.values[run.start] = self.item(row, row.values[run.start], case);
                return;
            }
            ..8 => vec![self.fresh_item(row)],
            8 => {
                let item = row.values.get(at).copied().filter(|_| self.random.below(2) == 0);
                let item = item.unwrap_or_else(|| self.fresh_item(row));
                let most = self.random.one_of(&[24, 48, 48, 300]);
                repeat_n(item, 1 + self.random.below(most)).collect()
            }
            9 => {
                let copies =
                    row.values[run.clone()].repeat(self.random.few((128 / (run.len() + 1)).max(1)));
                row.values.splice(run.end..run.end, copies);
                return row.values.truncate(longest);
            }
            10 | 11 => {
                let is_like =
                    |it: &Part| matches!(it, Part::Row(other) if other.domain == row.domain);
                let Some(Part::Row(other)) = self.borrow([case, self.donor], is_like) else {
                    return;
                };
                let taken = self.stretch(other.values.len());
                let taken = self.random.one_of(&[
                    (taken.start, taken.end),
                    (taken.start, other.values.len()),
                    (0, other.values.len()),
                ]);
                other.values[taken.0..taken.1].to_vec()
            }
            12 | 13 if self.renumber(row, at) => return row.values.truncate(longest),
            14..17 if !self.words.is_empty() => {
                row.spell(&self.words[self.random.below(self.words.len())])
            }
            _ if row.is_bytes() && self.random.below(2) == 0 => {
                let mut bytes = Vec::new();
                self.random.field(&mut bytes);
                row.spell(&bytes)
            }
            _ => {
                let mut text = String::new();
                self.random.any_token(&mut text);
                row.spell(text.as_bytes())
            }
        };
        // Overwriting keeps the offsets of what follows, which for text are counted in bytes.
        let end = match self.random.below(8) {
            0..4 => at,
            4 => at + self.random.few(8),
            _ if row.is_text() => {
                at + new
                    .iter()
                    .map(|&it| char::from_u32(it as u32).map_or(1, char::len_utf8))
                    .sum::<usize>()
            }
            _ => at + new.len(),
        };
        row.values.splice(at..end.min(row.values.len()), new);
        row.values.truncate(longest);
    }

    fn fresh_item(&mut self, row: &Row) -> i128 {
        match self.random.below(4) {
            0 | 1 if row.is_text() => 32 + self.random.below(95) as i128,
            _ if row.is_text() => u32::from(any_char(self.random.next())).into(),
            0 if row.is_bytes() => 32 + self.random.below(95) as i128,
            1 => self.random.integer(row.domain.min, row.domain.max, row.domain.origin),
            _ => self.random.uniform(row.domain.min, row.domain.max),
        }
    }

    fn item(&mut self, row: &Row, old: i128, case: &Part) -> i128 {
        match (row.domain.kind, self.random.below(4)) {
            (Kind::Char, 0) => old ^ 1 << self.random.below(7),
            (Kind::Int, 0) if row.is_bytes() => old ^ 1 << self.random.below(8),
            (Kind::Char, _) | (_, 1) => self.fresh_item(row),
            _ => self.value(Choice { domain: row.domain, value: old }, case),
        }
    }

    /// Writes another number in place of the next digits from `at` on, if there are any.
    fn renumber(&mut self, row: &mut Row, at: usize) -> bool {
        let is_digit = |at: &usize| (48..58).contains(&row.values[*at]);
        let length = row.values.len();
        let Some(digit) = (at..length).chain(0..at).find(is_digit) else { return false };
        let start = (0..digit).rev().take_while(is_digit).last().unwrap_or(digit);
        let end = (digit..length).find(|at| !is_digit(at)).unwrap_or(length);
        let mut text = String::new();
        self.random.number(&mut text);
        row.values.splice(start..end, text.bytes().map(i128::from));
        true
    }
}
