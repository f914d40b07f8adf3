//! Cuts a stream into records, those into cells, and text into tokens.

use std::{
    io::{self, BufRead, Read},
    ops::Range,
};

use crate::{
    Error, ErrorKind,
    clean::refuse_utf16,
    input::MAX_LINE,
    scan::{self, Hole, Kind},
};

/// Lines, or records of CSV, which go on while a quote is open.
pub struct Records<'a> {
    reader: io::BufReader<&'a mut dyn Read>,
    name: &'a str,
    pub delimiter: Option<u8>,
    pub text: Vec<u8>,
    /// For CSV, each cell without its quotes.
    pub cells: Vec<Range<usize>>,
    /// The line on which the record starts, from 1, and the lines read.
    pub line: usize,
    read: usize,
}

impl<'a> Records<'a> {
    pub fn new(reader: &'a mut dyn Read, name: &'a str) -> Self {
        let (reader, (text, cells)) =
            (io::BufReader::with_capacity(1 << 16, reader), Default::default());
        Self { reader, name, delimiter: None, text, cells, line: 0, read: 0 }
    }

    /// The delimiter of the first line: a semicolon or a tab if it has one, or else a comma.
    pub fn first_delimiter(&mut self) -> Result<u8, Error> {
        let name = self.name;
        let start =
            self.reader.fill_buf().map_err(|it| Error::io(format_args!("read {name}"), &it))?;
        let line = start.trim_ascii_start().split(|&byte| byte == b'\n').next().unwrap_or_default();
        let unquoted = || line.split(|&byte| byte == b'"').step_by(2);
        let stands = |delimiter: &u8| unquoted().any(|part| part.contains(delimiter));
        Ok(b";\t".iter().copied().find(stands).unwrap_or(b','))
    }

    fn add_line(&mut self) -> Result<bool, Error> {
        let (name, room) = (self.name, (MAX_LINE - self.text.len()) as u64);
        let count = (&mut self.reader).take(room).read_until(b'\n', &mut self.text);
        let count = count.map_err(|error| Error::io(format_args!("read {name}"), &error))?;
        if self.text.len() == MAX_LINE {
            let report = format!("error: {name}:{}: the line exceeds 256 MiB", self.line);
            return Err(Error::new(ErrorKind::Limit, report));
        }
        if self.read == 0 {
            refuse_utf16(&self.text).map_err(|error| {
                Error::new(error.kind(), error.to_string().replace("the output", name))
            })?;
            if self.text.starts_with(b"\xef\xbb\xbf") {
                self.text.drain(..3);
            }
        }
        self.read += usize::from(count > 0);
        Ok(count > 0)
    }

    /// Reads the next record that is not blank and that `is_wanted`, and says whether there is one.
    pub fn advance(&mut self, is_wanted: impl Fn(&[u8]) -> bool) -> Result<bool, Error> {
        loop {
            self.text.clear();
            self.line = self.read + 1;
            if !self.add_line()? {
                return Ok(false);
            }
            if let Some(delimiter) = self.delimiter {
                self.split(delimiter)?;
            }
            if !self.text.trim_ascii().is_empty() && is_wanted(&self.text) {
                return Ok(true);
            }
        }
    }

    fn split(&mut self, delimiter: u8) -> Result<(), Error> {
        self.cells.clear();
        let mut start = 0;
        loop {
            let first = scan::skip(&self.text, start, |&byte| byte == b' ');
            let quoted = match self.text.get(first) {
                Some(b'"') => Some(first + 1..self.closing_quote(first + 1)?),
                _ => None,
            };
            let after = quoted.as_ref().map_or(start, |inside| inside.end + 1);
            let end = scan::skip(&self.text, after, |&byte| byte != delimiter);
            let is_all_quoted = |_: &_| self.text[after..end].trim_ascii().is_empty();
            self.cells.push(quoted.filter(is_all_quoted).unwrap_or(start..end));
            if end == self.text.len() {
                return Ok(());
            }
            start = end + 1;
        }
    }

    fn closing_quote(&mut self, mut at: usize) -> Result<usize, Error> {
        loop {
            at = scan::skip(&self.text, at, |&byte| byte != b'"');
            match self.text[at..] {
                [b'"', b'"', ..] => at += 2,
                [b'"', ..] => return Ok(at),
                _ => {
                    if !self.add_line()? {
                        let (name, line) = (self.name, self.line);
                        let report = format!("error: {name}:{line}: a quote is not closed");
                        return Err(Error::new(ErrorKind::Io, report));
                    }
                }
            }
        }
    }
}

#[derive(Clone, Copy)]
pub struct Token {
    pub start: usize,
    pub end: usize,
    pub is_number: bool,
    /// From 1. Blanks or a comma start a column, as does a number that touches another.
    pub column: usize,
}

/// Numbers, words and single marks. Blanks only part them.
#[derive(Clone)]
pub struct Tokens<'a> {
    text: &'a [u8],
    has_decimal_commas: bool,
    last: Token,
}

fn is_word(byte: &u8) -> bool {
    byte.is_ascii_alphanumeric() || *byte == b'_' || !byte.is_ascii()
}

impl<'a> Tokens<'a> {
    pub fn new(text: &'a [u8], has_decimal_commas: bool) -> Self {
        let last = Token { start: 0, end: 0, is_number: false, column: 1 };
        Self { text, has_decimal_commas, last }
    }

    /// The end of the token at `start`, and whether it is a number.
    #[inline]
    fn cut(&self, start: usize) -> (usize, bool) {
        let text = self.text;
        let is_digit = |at| scan::byte(text, at).is_ascii_digit();
        let float = |at| Hole::closed(Kind::Float).scan(text, at).map(|ends| ends.0);
        match float(start) {
            // A word that only starts like `nan` or `inf`.
            Some(end) if text[end - 1].is_ascii_alphabetic() && is_word(&scan::byte(text, end)) => {
            }
            // A version or an address, such as 1.10.2.
            Some(end) if scan::byte(text, end) == b'.' && is_digit(end + 1) => {
                return (scan::skip(text, end, |it| is_word(it) || *it == b'.'), false);
            }
            Some(end)
                if self.has_decimal_commas && text.get(end) == Some(&b',') && is_digit(end + 1) =>
            {
                return (float(end + 1).unwrap_or(end), true);
            }
            // A hash or a hexadecimal number has digits after its letters, and a unit has none.
            Some(end) => {
                let word = scan::skip(text, end, is_word);
                let is_code = text[end..word].iter().any(u8::is_ascii_digit)
                    && text[start..end].iter().all(u8::is_ascii_alphanumeric);
                return if is_code { (word, false) } else { (end, true) };
            }
            None => {}
        }
        (scan::skip(text, start, is_word).max(start + 1), false)
    }
}

impl Iterator for Tokens<'_> {
    type Item = Token;

    #[inline]
    fn next(&mut self) -> Option<Token> {
        let (text, last) = (self.text, self.last);
        let start = scan::skip(text, last.end, |&byte| Kind::Space.takes(byte));
        let first = *text.get(start)?;
        let (end, is_number) = self.cut(start);
        let is_apart = start > last.end || is_number && last.is_number && has_point(text, last);
        let starts_column = last.end > 0 && (text[last.start] == b',' || is_apart && first != b',');
        self.last =
            Token { start, end, is_number, column: last.column + usize::from(starts_column) };
        Some(self.last)
    }
}

/// Fixed-width fields run together as `1.5-2.5`, but a date is one column.
fn has_point(text: &[u8], token: Token) -> bool {
    text[token.start..token.end].contains(&b'.')
}
