//! Splits a text into records, each with its place.

use std::io::{Cursor, SeekFrom};

use csv::{Position, StringRecord};
use testkit_model::{Diagnostic, Span};

#[derive(Clone, Copy)]
pub struct Layout {
    pub delimiter: u8,
    pub quoting: bool,
}

/// Valid text in memory, with rows of any length, gives the reader nothing to fail on.
pub struct Records<'a> {
    text: &'a str,
    reader: csv::Reader<Cursor<&'a str>>,
    /// The one last read.
    pub record: StringRecord,
}

impl<'a> Records<'a> {
    pub fn new(text: &'a str, Layout { delimiter, quoting }: Layout) -> Self {
        let mut reader = csv::ReaderBuilder::new();
        reader.delimiter(delimiter).quoting(quoting).has_headers(false).flexible(true);
        Self { text, reader: reader.from_reader(Cursor::new(text)), record: StringRecord::new() }
    }

    pub fn seek(&mut self, start: usize) {
        let mut position = Position::new();
        position.set_byte(start as u64);
        let _ = self.reader.seek_raw(SeekFrom::Start(start as u64), position);
    }

    /// Reads a record, and gives its place without the line ends.
    pub fn advance(&mut self) -> Option<Span> {
        let from = self.reader.position().byte() as usize;
        self.reader.read_record(&mut self.record).ok().filter(|&read| read)?;
        let text = &self.text[from..self.reader.position().byte() as usize];
        Some(Span::of(text.trim_matches(['\r', '\n']), self.text))
    }

    /// A cell that opens a quote and does not close it properly would swallow the rows below it.
    pub fn check_quotes(&self, span: Span) -> Result<(), Diagnostic> {
        let has_lines = |text: &&str| text.contains('\n') || text.contains('\r');
        let mut rest = &self.text[span.range()];
        if has_lines(&rest) {
            for cell in self.record.iter().filter(has_lines) {
                let unclosed = || {
                    Diagnostic::error("a quote in this row is never closed")
                        .at(span.start..span.start)
                };
                rest = rest
                    .split_once(&format!("\"{}\"", cell.replace('"', "\"\"")))
                    .ok_or_else(unclosed)?
                    .1;
            }
        }
        Ok(())
    }
}
