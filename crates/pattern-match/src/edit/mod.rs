//! Changes to a pattern's text, which blessing and widening share.

pub mod label;
pub mod trace;

use std::{collections::BTreeMap, time::Duration};

use crate::program::{Block, NONE, Program};

/// Of a longer change, only the size is shown.
const MAX_DIFF_LINES: usize = 50_000;

/// What becomes of one line of the source. Each text is whole lines.
#[derive(Default)]
pub struct Edit {
    pub before: String,
    /// `None` keeps the line.
    pub own: Option<String>,
    pub after: String,
}

/// By where each line starts.
#[derive(Default)]
pub struct Edits(BTreeMap<u32, Edit>);

impl Edits {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn at(&mut self, start: u32) -> &mut Edit {
        self.0.entry(start).or_default()
    }

    /// Gives a pattern line another body, under the same directive.
    pub fn reword(&mut self, program: &Program, line: u32, body: &str) {
        let directive = program.directive(line).trim_end();
        let space = if directive.is_empty() { "" } else { " " };
        self.at(program.line(line).start).own = Some(format!("{directive}{space}{body}\n"));
    }

    /// Lets the output lack a pattern line.
    pub fn make_optional(&mut self, program: &Program, line: u32) {
        let sign = if program.directive(line).is_empty() { '?' } else { '*' };
        let text = format!("{}{sign} {}\n", program.config.escape(), program.body(line));
        self.at(program.line(line).start).own = Some(text);
    }

    pub fn set_counts(&mut self, program: &Program, block: &Block, min: u32, max: u32) {
        let max = if max == NONE { "*".into() } else { max.to_string() };
        self.at(block.source.0).own =
            Some(format!("{}(repeat {min} {max})\n", program.config.escape()));
    }

    pub fn apply(self, source: &str) -> String {
        let newline = newline_of(source);
        let (mut result, mut done) = (String::new(), 0);
        for (start, edit) in self.0 {
            result += &source[done..start as usize];
            if !result.trim_start_matches('\u{feff}').is_empty() && !result.ends_with('\n') {
                result += newline;
            }
            let old = source[start as usize..].split_inclusive('\n').next().unwrap_or_default();
            done = start as usize + old.len();
            let texts = [&edit.before, edit.own.as_deref().unwrap_or(old), &edit.after];
            result.extend(texts.iter().flat_map(|text| text.lines()).flat_map(|it| [it, newline]));
        }
        result + &source[done..]
    }
}

pub fn newline_of(source: &str) -> &'static str {
    if source.contains("\r\n") { "\r\n" } else { "\n" }
}

/// The change from one text of the file `name` to another, as `diff -u` shows it. It is empty if
/// they are equal, and gives only the size of a change that spans over 50,000 lines.
#[doc(hidden)]
pub fn unified_diff(name: &str, old: &str, new: &str) -> String {
    const CONTEXT: usize = 3;
    let [old_lines, new_lines] = [old, new].map(|text| text.split_inclusive('\n'));
    let pairs = || old_lines.clone().zip(new_lines.clone());
    let [old_count, new_count] = [old, new].map(|text| text.lines().count());
    let front = pairs().take_while(|(a, b)| a == b).count().saturating_sub(CONTEXT);
    let ends = old_lines.clone().rev().zip(new_lines.clone().rev());
    let back = ends.take_while(|(a, b)| a == b).count().min(old_count.min(new_count) - front);
    let skipped = front + back.saturating_sub(2 * CONTEXT);
    let sizes = [old_count - skipped, new_count - skipped];
    let mut report = if old == new { String::new() } else { format!("--- {name}\n+++ {name}\n") };
    if sizes[0].max(sizes[1]) > MAX_DIFF_LINES {
        let [old, new] = sizes;
        return format!(
            "{report}{old} lines from line {} became {new}: too many to show\n",
            front + 1
        );
    }
    let [old, new] = [(old, sizes[0]), (new, sizes[1])]
        .map(|(text, size)| Vec::from_iter(text.lines().skip(front).take(size)));
    let diff =
        similar::TextDiff::configure().timeout(Duration::from_secs(2)).diff_slices(&old, &new);
    for hunk in diff.grouped_ops(CONTEXT) {
        let (first, last) = (&hunk[0], &hunk[hunk.len() - 1]);
        let span = |start: usize, end: usize| {
            format!("{},{}", front + start + usize::from(end > start), end - start)
        };
        let old = span(first.old_range().start, last.old_range().end);
        let new = span(first.new_range().start, last.new_range().end);
        report += &format!("@@ -{old} +{new} @@\n");
        for change in hunk.iter().flat_map(|op| diff.iter_changes(op)) {
            report += &format!("{}{}\n", change.tag(), change.value());
        }
    }
    report
}
