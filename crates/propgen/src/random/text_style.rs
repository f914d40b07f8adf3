//! The alphabet of one string.

use crate::choice::ASCII;

/// What parsers give a meaning to.
pub(super) const SYNTAX: &[u8] = b" \n\r\t\0\"'\\/.,:;-+_=<>&%#$*?!@|()[]{}01ae";

const SPACING: &[u8] = b" \n\r\t\0a";

#[derive(Clone, Copy, Debug)]
pub(super) struct Text {
    pub alphabet: &'static [u8],
    /// How many characters in 256 are of any kind, not from the alphabet.
    pub mixed: u16,
    /// If not 0, the seed of the only few characters in use.
    pub few: u32,
}

impl Default for Text {
    #[inline]
    fn default() -> Self {
        Self { alphabet: ASCII, mixed: 256, few: 0 }
    }
}

impl Text {
    #[inline]
    pub fn for_list(bits: u64, length: usize) -> Self {
        // `ASCII` is in order of simplicity: 26 small letters, 26 capitals, 10 digits, and then the other
        // printable characters, up to 95.
        let alphabet: &[u8] = match bits & 15 {
            0..2 => &ASCII[..26],
            2 => &ASCII[..2 + (bits >> 16 & 1) as usize],
            3 => &ASCII[52..62],
            4 => &ASCII[26..52],
            5 => &ASCII[..62],
            6..9 => &ASCII[..95],
            9..11 => ASCII,
            11 => SPACING,
            12 | 13 => &SYNTAX[(bits >> 16) as usize % (SYNTAX.len() - 3)..][..4],
            _ => SYNTAX,
        };
        let (mixed, few) = match bits >> 4 & 15 {
            0..8 => (0, 0),
            8 | 9 => (256, (bits >> 32) as u32 | 1),
            10 => (256, 0),
            _ if length <= 12 => (192, 0),
            _ => (24, 0),
        };
        Self { alphabet, mixed, few }
    }
}
