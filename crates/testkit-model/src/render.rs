use std::{borrow::Cow, ops::Range};

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};

use crate::{CharBoundary, Diagnostic, Label, Severity, Source};

/// The renderer's time grows with all the text and labels that it is given, so it gets no more.
const MAX_LABELS: usize = 50;
const MAX_EXCERPT: usize = 20_000;
/// The bytes on each side of a place, when its lines are too long or too far from the others'.
const CONTEXT: usize = 60;

/// Whether rendered text has colour.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Style {
    /// Text alone.
    Plain,
    /// With ANSI colours. Print it through `anstream`, which drops them where they do not belong.
    Colored,
}

impl Diagnostic {
    /// The message with its file, line and column, the lines that it is about, and its help.
    /// There is no final newline.
    pub fn render(&self, source: Source<'_>, style: Style) -> String {
        let level = match self.severity {
            Severity::Warning => Level::WARNING,
            Severity::Error => Level::ERROR,
        };
        let mut group = Group::with_title(level.primary_title(&self.message));
        // Old Macs end lines with a carriage return alone.
        let text: Cow<str> = match !source.text.contains('\n') && source.text.contains('\r') {
            true => source.text.replace('\r', "\n").into(),
            false => source.text.into(),
        };
        let (labels, unshown) = self.labels.split_at(self.labels.len().min(MAX_LABELS));
        // The renderer panics on a span that is outside the text or splits a character.
        let place = |label: &Label| {
            let start = text.floor_boundary(label.span.start);
            start..text.ceil_boundary(label.span.end.max(start))
        };
        let annotation = |index: usize, excerpt: &Range<usize>| {
            let (label, Range { start, end }) = (&labels[index], place(&labels[index]));
            let kind = if index == 0 { AnnotationKind::Primary } else { AnnotationKind::Context };
            kind.span(start - excerpt.start..end.min(excerpt.end) - excerpt.start)
                .label((!label.text.is_empty()).then_some(&label.text))
        };
        let line =
            |at: usize| 1 + text.as_bytes()[..at].iter().filter(|&&byte| byte == b'\n').count();
        let snippet = |excerpt: &Range<usize>| {
            Snippet::source(&text[excerpt.clone()]).line_start(line(excerpt.start))
        };
        let all = labels.iter().map(place).reduce(|a, b| a.start.min(b.start)..a.end.max(b.end));
        match all.map(|all| lines_around(&text, all)) {
            None => {}
            Some(excerpt) if excerpt.len() <= MAX_EXCERPT => {
                let annotations = (0..labels.len()).map(|index| annotation(index, &excerpt));
                group = group.element(snippet(&excerpt).path(source.name).annotations(annotations));
            }
            Some(_) => {
                for (index, at) in labels.iter().map(|label| place(label).start).enumerate() {
                    let own = lines_around(&text, at..at);
                    let start = text.floor_boundary(at.saturating_sub(CONTEXT)).max(own.start);
                    let excerpt = start..text.ceil_boundary(at + CONTEXT).min(own.end);
                    let column = 1 + text[own.start..at].chars().count();
                    group = group
                        .element(Origin::path(source.name).line(line(at)).char_column(column))
                        .element(snippet(&excerpt).annotation(annotation(index, &excerpt)));
                }
            }
        }
        if !unshown.is_empty() {
            group =
                group.element(Level::NOTE.message(format!("and {} more places", unshown.len())));
        }
        let group = group.elements(self.help.iter().map(|help| Level::HELP.message(help)));
        match style {
            Style::Plain => Renderer::plain().render(&[group]),
            Style::Colored => Renderer::styled().render(&[group]),
        }
    }
}

/// The whole lines that hold `range`, with the last one's end.
fn lines_around(text: &str, range: Range<usize>) -> Range<usize> {
    // A place after the final line end is shown on the last line.
    let first = text.floor_boundary(range.start.min(text.len().saturating_sub(1)));
    let start = text[..first].rfind('\n').map_or(0, |at| at + 1);
    start..text[range.end..].find('\n').map_or(text.len(), |at| range.end + at + 1)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shows_the_place_the_line_and_the_help() {
        let source = Source { name: "a.txt", text: "one\né two\n" };
        let error = Diagnostic::error("too many").label(7..10, "here").help("write `one`");
        let expected = "error: too many\n --> a.txt:2:3\n  |\n2 | é two\n  |   ^^^ here\n  |\n  \
                        = help: write `one`";
        assert_eq!(error.render(source, Style::Plain), expected);
    }

    #[test]
    fn a_huge_line_is_cut_and_keeps_its_column() {
        let text = &format!("one\n{0}é{0}", "x".repeat(MAX_EXCERPT));
        let error = Diagnostic::error("odd").at(MAX_EXCERPT + 4..usize::MAX);
        let error = (0..99).fold(error, |error, _| error.at(0..1));
        let shown = error.render(Source { name: "a", text }, Style::Plain);
        assert!(shown.contains("a:2:20001") && shown.contains("xéx"), "{shown}");
        assert!(shown.ends_with("and 50 more places") && shown.len() < 4000, "{shown}");
    }

    #[test]
    fn carriage_returns_alone_end_lines() {
        let source = Source { name: "a", text: "one\rtwo\r" };
        assert!(Diagnostic::error("").at(5..6).render(source, Style::Plain).contains("a:2:2"));
    }

    #[test]
    fn any_span_renders() {
        propgen::Runner::new().seed(0).cases(1000).regressions(false).check(|source| {
            let text = &source.draw(propgen::string(propgen::any(), ..12));
            let error = Diagnostic::error("odd").at(source.draw(0..30)..source.draw(0..30));
            error.render(Source { name: "a", text }, Style::Plain).contains("odd")
        });
    }
}
