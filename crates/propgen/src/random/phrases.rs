//! Text and bytes made of what parsers trip on: limits written out, long runs, the tokens of common
//! formats, and the words of the property's dictionary.
//!
//! A phrase keeps to one theme, because a parser turns away a mixture at its first token. It is
//! then damaged a little, because parsers fail on what is nearly right.

use std::fmt::Write;

use testkit_model::CharBoundary;

use super::Random;
use super::text::{AWKWARD, any_char};
use super::text_style::SYNTAX;

/// In a token, `§` and a letter is a hole: see [`Random::fill_hole`].
type Theme = &'static [&'static str];

#[rustfmt::skip]
const THEMES: [Theme; 12] = [
    // Numbers and arithmetic
    &["§n", "§n", "§n", "-§n", "+§n", "§n.§n", "§ne§n", "§nE-§n", ".§n", "0x§h", "0b§n", "0o§n", "§n_§n",
      "§n/§n", "§n+§n", "§n*§t", "§t^§t", "(§t)", "§w(§t)", "-", "+", "§n,§n", "§n..§n", "§n%", "NaN", "inf"],
    // Quantities
    &["§n§u", "§n§u", "§n§u ", "§n §u", "§n.§n§u", "§n.§n §u", "-§n§u", "§n§u§n§u", "§n§u §n§u"],
    // Dates, times and versions
    &["§y-§d-§d", "§y-§d-§dT§d:§d:§d§t", "§y-§d-§d §d:§d:§d", "§d:§d", "§d:§d:§d.§n", "Z", "+§d:§d", "-§d§d",
      "Sun, §d Jan §y §d:§d:§d GMT", "§d/§d/§y", "P§nDT§nS", "§n.§n.§n", "§n.§n.§n-§w+§w", ">=§n.§n", "^§n", " "],
    // JSON and its kin
    &["{}", "[]", "{\"§w\":§t}", "[§t,§t]", "[§t]", "{§w: §t}", "\"§w\"", "\"§e\"", "'§e'", "§n", "-§n.§ne§n", "true",
      "false", "null", "{", "}", "[", "]", ",", ":", "\"", "'''", "//", "/*", "*/", "\n"],
    // Markup
    &["<§w>", "</§w>", "<a>§t</a>", "<§w/>", "<a §w=\"§t\">", "<!--§t-->", "<![CDATA[§t]]>", "<?§w?>", "<!DOCTYPE §t>",
      "<?xml version=\"1.0\"?>", "&#§n;", "&#x§h;", "&§w;", "&amp;", "<", ">", "<!", "<?", "/>", "-->", "]]>", "§w"],
    // Templates and format strings
    &["{§w}", "{{§t}}", "{{ §w }}", "{% §t %}", "{#§t#}", "${§t}", "$§n", "$§w", "?§n", ":§w", "{", "}", "{{", "}}",
      "{}", "{:§n}", "%§n§c", "%s", "%", "if §w", "for §w in §w", "else", "end", "-", "|", "§w.§w", "\\", " "],
    // Addresses and paths
    &["http://§t", "https://§w.com/§t", "file:///§t", "§w://§t", "://", "§w@§w.§w", "§w:§n", "§n.§n.§n.§n", "127.0.0.1",
      "[::§h]", "::", "/§n", "/§w", "/", "//", "../", "./", "C:\\", "?§w=§t", "&", "#§w", "%§h", "%", "xn--§w", "*"],
    // Settings, headers and tables
    &["§w=§t\n", "§w = §t", "§w: §t\r\n", "[§w]\n", "[[§w]]", "§w;", "§w,§w\n", "\"§e\"", "§e", "§n", "§w", "# §w\n",
      "- §t\n", "---\n", "  ", "\t", "\r\n", "\n", "=", ";", ",", "\"\"", "GET / HTTP/1.1\r\n", "--§w"],
    // Prose and Markdown
    &["§w", "§w ", "§w §w", "§w, ", "§w. ", "§c", "# §t\n", "*§t*", "**", "_", "`", "```\n", "[§t](§t)", "[§w]: §t\n",
      "![", "> ", "- ", "§n. ", "|", "\n", "\n\n", "\r", "    ", "\t", "(§t)", "\\", "\"§t\"", "'"],
    // Code, queries and patterns
    &["§w(§t)", "(§t)", "[§t]", "{§t}", "§t §t", "§t == §t", "§t && §t", "let §w = §t;", "SELECT §t FROM §w", "'§e'",
      "\"§e\"", "§e", "§w", "§n", "(", ")", "!", "?", "*", "|", ".", "::", "->", "--", "/*", "(?§c", "{§n,§n}", "[§c-§c]"],
    // Identifiers, colours and encodings
    &["#§h", "#§h§c", "§h", "§h-§h", "§h:§h", "00000000-0000-0000-0000-000000000000", "rgb(§n,§n,§n)", "§w(§n%)",
      "$§w$§n$§w", "§w==", "§w §w", "AAAA", "=", "_§w", "§n§w", "§n:§w"],
    // Anything
    &["§w", "§w", "§n", "§c", "§p", "§p", "§e", "§r", " "],
];

#[rustfmt::skip]
const WORDS: &[&str] = &[
    "a", "a", "b", "x", "A", "e", "id", "foo", "Foo", "true", "false", "null", "nil", "None", "NaN", "inf", "Infinity",
    "undefined", "self", "and", "not", "in", "",
];

#[rustfmt::skip]
const UNITS: &[&str] = &[
    "ns", "us", "ms", "s", "s", "m", "min", "h", "d", "w", "y", "b", "B", "k", "kb", "KB", "KiB", "M", "MB", "G", "GiB", "px",
    "%", "§c",
];

#[rustfmt::skip]
const ESCAPES: &[&str] = &[
    "\\", "\\§c", "\\n", "\\\"", "\\\\", "\\0", "\\§n", "\\x§h", "\\u§h", "\\u{§h}", "\\U§h", "\\ud800", "\\ud83d\\u§h", "§c",
];

const HEX_LIMITS: &[&str] =
    &["00", "7f", "80", "ff", "d800", "dfff", "ffff", "10ffff", "110000", "ffffffff"];

/// The widths of the integer types, with and without their sign, and of a float's digits.
const WIDTHS: [u32; 14] = [7, 8, 15, 16, 31, 31, 32, 32, 53, 63, 63, 64, 64, 127];

/// How deep tokens nest in one another.
const DEEPEST: usize = 3;

impl Random {
    #[inline]
    pub fn one_of<T: Copy>(&mut self, options: &[T]) -> T {
        options[self.below(options.len())]
    }

    /// A number from 1 to `most`, with each magnitude as likely as the next.
    pub fn few(&mut self, most: usize) -> usize {
        let reach = 1 << self.below(most.max(1).ilog2() as usize + 2);
        1 + self.below(most.min(reach))
    }

    /// Adds a phrase of up to `most` tokens.
    pub fn phrase(&mut self, text: &mut String, most: usize) {
        let (start, theme) = (text.len(), self.one_of(&THEMES));
        // How many tokens in 8 come from the dictionary.
        let own = self.one_of(&[0, 1, 4, 8]);
        for _ in 0..self.few(most) {
            let token = text.len();
            if self.below(8) >= own || !self.own_word(text) {
                let theme = if self.below(10) == 0 { THEMES[THEMES.len() - 1] } else { theme };
                self.token(text, theme, 0);
            }
            if self.below(24) == 0 {
                let count = self.few((24 * most / (text.len() - token + 1)).max(1));
                text.push_str(&text[token..].repeat(count));
            }
        }
        while self.below(3) == 0 {
            self.damage(text, start);
        }
    }

    /// Adds one token of any theme.
    pub fn any_token(&mut self, text: &mut String) {
        match self.below(4) {
            0 => self.number(text),
            1 if self.own_word(text) => {}
            _ => {
                let theme = self.one_of(&THEMES);
                self.token(text, theme, DEEPEST - 1);
            }
        }
    }

    fn damage(&mut self, text: &mut String, start: usize) {
        let at = text.floor_boundary(start + self.below(text.len() - start + 1));
        let end = text.ceil_boundary(at + 1);
        match self.below(6) {
            0 => text.truncate(at),
            1 => text.replace_range(at..end, ""),
            2 => text.insert(at, self.one_of(SYNTAX).into()),
            3 => text.insert(at, self.one_of(AWKWARD)),
            // Offsets stay as they were, and one of them now lies within a character.
            _ => {
                let awkward = self.one_of(AWKWARD);
                let end = text.ceil_boundary(at + awkward.len_utf8());
                text.replace_range(at..end, awkward.encode_utf8(&mut [0; 4]));
            }
        }
    }

    fn token(&mut self, text: &mut String, theme: Theme, depth: usize) {
        let token = if depth < DEEPEST { self.one_of(theme) } else { "§w" };
        self.expand(text, token, theme, depth);
    }

    fn expand(&mut self, text: &mut String, token: &str, theme: Theme, depth: usize) {
        let mut chars = token.chars();
        while let Some(char) = chars.next() {
            match char {
                '§' => self.fill_hole(text, chars.next(), theme, depth),
                char => text.push(char),
            }
        }
    }

    fn fill_hole(&mut self, text: &mut String, hole: Option<char>, theme: Theme, depth: usize) {
        match hole {
            Some('n') => self.number(text),
            Some('t') => self.token(text, theme, depth + 1),
            Some('p') => text.push(self.one_of(SYNTAX).into()),
            Some('w') => match self.below(8) {
                0 => text.push(self.one_of(AWKWARD)),
                1..4 if self.own_word(text) => {}
                _ => text.push_str(self.one_of(WORDS)),
            },
            Some(list @ ('u' | 'e')) => {
                let token = self.one_of(if list == 'u' { UNITS } else { ESCAPES });
                self.expand(text, token, theme, depth);
            }
            Some('d') => {
                let edge = self.one_of(&[0, 2, 12, 13, 23, 24, 29, 30, 31, 32, 59, 60, 61, 99]);
                _ = write!(
                    text,
                    "{:02}",
                    if self.below(3) == 0 { edge } else { 1 + self.below(12) }
                );
            }
            Some('y') => {
                text.push_str(
                    self.one_of(&["0000", "1969", "1970", "2000", "2024", "2038", "9999"]),
                );
            }
            Some('h') if self.below(3) == 0 => text.push_str(self.one_of(HEX_LIMITS)),
            Some('h') => {
                for _ in 0..self.one_of(&[1, 2, 2, 3, 4, 4, 6, 8, 16, 32]) {
                    text.push(self.one_of(b"0123456789abcdefF").into());
                }
            }
            Some('r') => text.extend(std::iter::repeat_n(any_char(self.next()), self.few(300))),
            _ => text.push(any_char(self.next())),
        }
    }

    /// Adds digits.
    pub fn number(&mut self, text: &mut String) {
        _ = match self.below(16) {
            0..5 => write!(text, "{}", self.below(3)),
            5 | 6 => write!(text, "{}", self.few(400)),
            7 => write!(text, "{}", self.own_number().unwrap_or(1000).unsigned_abs()),
            8..12 => write!(text, "{}", self.limit()),
            12 => write!(text, "{}", self.next() >> self.below(64)),
            13 => write!(text, "1{}", "0".repeat(self.few(24))),
            run => {
                let most = self.one_of(&[24, 40, 40, 400]);
                let digits = if run == 14 { "0" } else { self.one_of(&["0", "9", "9", "1"]) };
                write!(text, "{}{}", digits.repeat(1 + self.below(most)), self.one_of(&["", "1"]))
            }
        };
    }

    /// The limit of an integer type, or a neighbour.
    pub fn limit(&mut self) -> u128 {
        (1 << self.one_of(&WIDTHS)) - 2 + self.one_of(&[0, 1, 1, 1, 2, 2, 3])
    }

    fn own_word(&mut self, text: &mut String) -> bool {
        self.own_bytes().and_then(|word| str::from_utf8(word).ok()).map(|it| *text += it).is_some()
    }

    fn own_bytes(&mut self) -> Option<&[u8]> {
        let at = self.below(self.dictionary.as_ref()?.words.len());
        Some(self.dictionary.as_ref()?.words.get(at)?)
    }

    pub fn own_number(&mut self) -> Option<i128> {
        let at = self.below(self.dictionary.as_ref()?.numbers.len());
        self.dictionary.as_ref()?.numbers.get(at).copied()
    }

    /// Adds a phrase, or up to `most` fields of a binary format.
    pub fn byte_phrase(&mut self, bytes: &mut Vec<u8>, most: usize) {
        if self.below(2) == 0 {
            let mut text = String::new();
            self.phrase(&mut text, most);
            return bytes.extend(text.bytes());
        }
        (0..self.few(2 * most)).for_each(|_| self.field(bytes));
    }

    /// Adds a tag, a length, a limit in either byte order, a run or a word.
    pub fn field(&mut self, bytes: &mut Vec<u8>) {
        match self.below(8) {
            0 | 1 => bytes.push(self.few(32) as u8 - 1),
            2 => bytes.push(0x7f + self.few(16) as u8),
            3 => {
                let byte = self.one_of(&[0, 0, 0xff, 0xff, 0x80, 0x7f]);
                bytes.resize(bytes.len() + self.few(48), byte);
            }
            4 | 5 => {
                let number =
                    if self.below(2) == 0 { self.limit() } else { self.few(64) as u128 - 1 };
                let start = bytes.len();
                bytes.extend(&number.to_le_bytes()[..self.one_of(&[1, 2, 4, 4, 8])]);
                if self.below(2) == 0 {
                    bytes[start..].reverse();
                }
            }
            6 => match self.own_bytes() {
                Some(word) => bytes.extend(word),
                None => bytes.push(self.next() as u8),
            },
            _ => bytes.push(self.next() as u8),
        }
    }
}
