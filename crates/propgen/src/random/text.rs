//! Characters, from an alphabet that changes from string to string.

use super::Random;
use super::text_style::SYNTAX;
use crate::choice::{ASCII, mix, scalar_at};

/// Characters that break assumptions about case, width, spacing, digits and encoding.
pub(super) const AWKWARD: &[char] = &[
    '\u{7f}',
    '\u{80}',
    '\u{85}',
    '\u{a0}',
    '\u{ad}',
    'ß',
    'é',
    'ÿ',
    'İ',
    'ı',
    'ǅ',
    'Σ',
    'ς',
    '²',
    '½',
    '٣',
    '\u{301}',
    '\u{7ff}',
    '\u{800}',
    '\u{200b}',
    '\u{200d}',
    '\u{2028}',
    '\u{202e}',
    '\u{212a}',
    '\u{3000}',
    '中',
    'ﬁ',
    '\u{d7ff}',
    '\u{e000}',
    '\u{feff}',
    '\u{fffd}',
    '\u{ffff}',
    '\u{10000}',
    '😀',
    '\u{1b}',
    char::MAX,
];

impl Random {
    #[inline(always)]
    pub fn char(&mut self) -> char {
        let (word, coin) = self.next_pair();
        let text = &self.style.text;
        if coin as u8 as u16 >= text.mixed {
            text.alphabet[(((word >> 32) * text.alphabet.len() as u64) >> 32) as usize] as char
        } else if text.few != 0 {
            any_char(mix(text.few as u64, ((word >> 32) * (2 + (text.few as u64 >> 1 & 3))) >> 32))
        } else {
            any_char(word)
        }
    }
}

pub(crate) fn any_char(bits: u64) -> char {
    let below = |bound: usize| (((bits >> 32) * bound as u64) >> 32) as usize;
    match bits & 15 {
        0..3 => ASCII[below(62)] as char,
        3..7 => SYNTAX[below(SYNTAX.len())] as char,
        7..9 => below(128) as u8 as char,
        9..12 => AWKWARD[below(AWKWARD.len())],
        12 => below(256) as u8 as char,
        13 => scalar_at(below(0x800) as u32),
        14 => scalar_at(below(0xf800) as u32),
        _ => scalar_at(below(if bits & 16 == 0 { 0x1_f800 } else { 0x10_f800 }) as u32),
    }
}
