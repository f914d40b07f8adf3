//! Writes new output as literal lines, and keeps long runs of them out of the later rounds.

use std::{borrow::Cow, ops::Range};

use crate::writer::Writer;

pub fn literal(output: &[u8], escape: char, newline: &str) -> String {
    let (mut text, mut writer) = (String::with_capacity(output.len() + 1), Writer::new(escape));
    for line in crate::text::lines(output) {
        text += &writer.literal(line).finish();
        text += newline;
    }
    text
}

/// Long runs of new lines. A compiled line takes many times its text's memory, so in later rounds
/// one line of a kind stands for each run, in both the pattern and the output.
#[derive(Default)]
pub struct Folds {
    /// The addresses of the runs that are still in the output, in order.
    pub pending: Vec<Range<usize>>,
    pub texts: Vec<String>,
}

impl Folds {
    /// Output that holds the marker of a run by chance fails to match the result, and no more.
    const MARKER: &str = "pmatchfoldedlinesq7x3z9";

    /// Notes a run of lines, and gives the line that stands for it.
    pub fn add(&mut self, first: &[u8], last: &[u8]) -> String {
        self.pending.push(first.as_ptr().addr()..last.as_ptr_range().end.addr());
        format!("{}{}\n", Self::MARKER, self.texts.len() + self.pending.len() - 1)
    }

    pub fn fold<'a>(
        &mut self,
        output: Cow<'a, [u8]>,
        escape: char,
        newline: &str,
    ) -> Cow<'a, [u8]> {
        if self.pending.is_empty() {
            return output;
        }
        let (base, mut folded, mut done) = (output.as_ptr().addr(), Vec::new(), 0);
        for run in self.pending.drain(..) {
            let (start, end) = (run.start - base, run.end - base);
            let end = memchr::memchr(b'\n', &output[end..]).map_or(output.len(), |n| end + n + 1);
            folded.extend_from_slice(&output[done..start]);
            folded.extend(format!("{}{}\n", Self::MARKER, self.texts.len()).bytes());
            self.texts.push(literal(&output[start..end], escape, newline));
            done = end;
        }
        folded.extend_from_slice(&output[done..]);
        folded.into()
    }

    pub fn unfold(&self, source: &str) -> String {
        let run = |line: &str| {
            let number: usize = line
                .trim_start_matches('\u{feff}')
                .strip_prefix(Self::MARKER)?
                .trim_end()
                .parse()
                .ok()?;
            self.texts.get(number).map(String::as_str)
        };
        source.split_inclusive('\n').map(|line| run(line).unwrap_or(line)).collect()
    }
}
