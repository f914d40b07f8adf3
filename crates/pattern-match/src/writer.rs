//! Writes pattern text that reads back as meant.

use std::fmt::Write;

#[derive(Default)]
pub struct Writer {
    escape: char,
    text: String,
    literal: Vec<u8>,
}

impl Writer {
    pub fn new(escape: char) -> Self {
        Self { escape, ..Self::default() }
    }

    pub fn literal(&mut self, bytes: &[u8]) -> &mut Self {
        self.literal.extend(bytes);
        self
    }

    pub fn placeholder(&mut self, spelling: &str) {
        self.flush();
        self.text += spelling;
    }

    fn flush(&mut self) {
        let e = self.escape;
        if !self.text.is_empty() && matches!(self.literal[..], [b'[' | b'{', ..]) {
            self.text.push(e);
        }
        for chunk in std::mem::take(&mut self.literal).utf8_chunks() {
            for c in chunk.valid().chars() {
                let _ = match c {
                    _ if c == e => write!(self.text, "{e}{e}"),
                    '\u{feff}' => write!(self.text, "{e};{c}"),
                    _ if c.is_ascii_control() && c != '\t' => {
                        write!(self.text, "{e}<\\x{:02X}>", c as u8)
                    }
                    _ => self.text.write_char(c),
                };
            }
            self.text.extend(chunk.invalid().iter().map(|byte| format!("{e}<\\x{byte:02X}>")));
        }
    }

    /// The line, with trailing space protected from editors.
    pub fn finish(&mut self) -> String {
        self.flush();
        if self.text.ends_with([' ', '\t']) {
            self.text.extend([self.escape, ';']);
        }
        std::mem::take(&mut self.text)
    }
}
