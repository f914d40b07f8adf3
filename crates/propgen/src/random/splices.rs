//! Text and bytes spliced from the literals of the code under test.
//!
//! Without coverage feedback, chance never gets past a magic prefix or a row of keywords. So a splice
//! either strings literals together, or takes a long one, which is often a valid input from a test,
//! and edits it as a fuzzer would edit a seed. It keeps to one file, and often to neighbours in it,
//! because those belong to one part of a grammar. Hypothesis also draws on its subject's constants.

use std::ops::Range;

use super::literals::Literal;
use super::text::AWKWARD;
use super::{FULL_SIZE, Random};

const MOST_PIECES: usize = 12;
const MOST_EDITS: usize = 4;
const MAGIC_LENGTHS: Range<usize> = 2..10;

struct Splicer<'a> {
    random: &'a mut Random,
    file: &'static [Literal],
    /// The place in `file` of the last literal taken.
    last: usize,
    is_text: bool,
    bytes: Vec<u8>,
}

impl Random {
    /// A splice, for half of the strings whose `room` is that of a whole input, if there are
    /// literals. Even text may not be UTF-8.
    #[inline]
    pub fn splice(&mut self, room: usize, is_text: bool) -> Option<Vec<u8>> {
        let read_files = self.dictionary.as_ref()?.files?;
        if room < FULL_SIZE
            || self.is_frozen
            || self.is_unstyled
            || self.counts_lengths()
            || self.below(2) == 0
        {
            return None;
        }
        self.splice_from(read_files(), is_text)
    }

    fn splice_from(&mut self, files: &'static [Vec<Literal>], is_text: bool) -> Option<Vec<u8>> {
        // The richer of two files is more likely to be a parser or its tests.
        let (one, other) = (files.get(self.below(files.len()))?, &files[self.below(files.len())]);
        let file = if one.len() > other.len() { one } else { other };
        let last = self.below(file.len());
        let mut splicer = Splicer { random: self, file, last, is_text, bytes: Vec::new() };
        match splicer.random.below(2) {
            0 => splicer.string_together(),
            _ => splicer.edit_sample(),
        }
        Some(splicer.bytes)
    }
}

impl Splicer<'_> {
    fn string_together(&mut self) {
        self.bytes = self.literal();
        // A magic prefix is a word of a few bytes, and one such word is enough.
        for _ in 0..self.random.one_of(&[0, 8]) {
            let is_word = matches!(self.file[self.last], Literal::Word(_));
            if !(is_word && MAGIC_LENGTHS.contains(&self.bytes.len())) {
                self.bytes = self.literal();
            }
        }
        for _ in 0..self.random.few(MOST_PIECES) {
            let piece = self.piece();
            self.bytes.extend(piece);
        }
    }

    fn edit_sample(&mut self) {
        for _ in 0..self.random.few(16) {
            let other = self.literal();
            if other.len() > self.bytes.len() {
                self.bytes = other;
            }
        }
        for _ in 0..self.random.few(MOST_EDITS) {
            let (range, new) = self.edit();
            self.bytes.splice(range, new);
        }
    }

    /// A part of the bytes, and what to put in its place.
    fn edit(&mut self) -> (Range<usize>, Vec<u8>) {
        let length = self.bytes.len();
        let at = self.random.below(length + 1);
        let run = at..length.min(at + self.random.few(length - at));
        match self.random.below(10) {
            0 => (at..length, Vec::new()),
            1 => (run, Vec::new()),
            2 => (at..at, self.bytes[run].repeat(self.random.few(8))),
            3 | 4 => match self.digits_from(at) {
                Some(digits) => (digits, self.number()),
                None => (length..length, self.piece()),
            },
            5 => (at..at, self.piece()),
            6 => (run, self.piece()),
            7 => (at..length, self.piece()),
            // Overwriting keeps the length and the offsets, which a parser may check first.
            overwrite => {
                let new = if overwrite == 8 { self.piece() } else { self.awkward() };
                (at..length.min(at + new.len()), new)
            }
        }
    }

    /// The next run of digits from `at` on, or else the first.
    fn digits_from(&self, at: usize) -> Option<Range<usize>> {
        let length = self.bytes.len();
        let is_digit = |at: &usize| self.bytes[*at].is_ascii_digit();
        let digit = (at..length).chain(0..at).find(is_digit)?;
        let start = (0..digit).rev().take_while(is_digit).last().unwrap_or(digit);
        Some(start..(digit..length).find(|at| !is_digit(at)).unwrap_or(length))
    }

    /// A literal, or something that may stand between two.
    fn piece(&mut self) -> Vec<u8> {
        match self.random.below(8) {
            0..4 => {
                let (one, other) = (self.literal(), self.literal());
                if other.len() < one.len() { other } else { one }
            }
            4..7 if !self.is_text => {
                let mut fields = Vec::new();
                (0..self.random.few(8)).for_each(|_| self.random.field(&mut fields));
                fields
            }
            4 | 5 => self.number(),
            6 => self.awkward(),
            _ => {
                let mut token = String::new();
                self.random.any_token(&mut token);
                token.into()
            }
        }
    }

    fn number(&mut self) -> Vec<u8> {
        // The literals have the ordinary numbers, so this takes the longer of two.
        let [mut one, mut other] = [String::new(), String::new()];
        self.random.number(&mut one);
        self.random.number(&mut other);
        if one.len() > other.len() { one.into() } else { other.into() }
    }

    fn awkward(&mut self) -> Vec<u8> {
        self.random.one_of(AWKWARD).to_string().into()
    }

    fn literal(&mut self) -> Vec<u8> {
        let step = match self.random.below(2) {
            0 => self.random.few(4),
            _ => self.random.below(self.file.len()),
        };
        self.last = (self.last + step) % self.file.len();
        match &self.file[self.last] {
            Literal::Word(word) => word.clone(),
            Literal::Hex(digits) if self.is_text => digits.clone().into(),
            Literal::Hex(digits) => {
                let number = u64::from_str_radix(digits, 16).unwrap_or(0);
                let mut bytes = number.to_le_bytes()[..digits.len().div_ceil(2)].to_vec();
                if self.random.below(2) == 0 {
                    bytes.reverse();
                }
                bytes
            }
        }
    }
}
