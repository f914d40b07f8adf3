use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};

use crate::{Diagnostic, Severity, Source};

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
        if !self.labels.is_empty() {
            let annotations = self.labels.iter().enumerate().map(|(index, label)| {
                let kind =
                    if index == 0 { AnnotationKind::Primary } else { AnnotationKind::Context };
                // The renderer panics on a span that is outside the text or splits a character.
                let start = source.text.floor_char_boundary(label.span.start);
                let end = source.text.ceil_char_boundary(label.span.end.max(start));
                kind.span(start..end).label((!label.text.is_empty()).then_some(&label.text))
            });
            group = group
                .element(Snippet::source(source.text).path(source.name).annotations(annotations));
        }
        let group = group.elements(self.help.iter().map(|help| Level::HELP.message(help)));
        match style {
            Style::Plain => Renderer::plain().render(&[group]),
            Style::Colored => Renderer::styled().render(&[group]),
        }
    }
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
    fn any_span_renders() {
        propgen::Runner::new().seed(0).cases(1000).regressions(false).check(|source| {
            let text = &source.draw(propgen::string(propgen::any(), ..12));
            let error = Diagnostic::error("odd").at(source.draw(0..30)..source.draw(0..30));
            error.render(Source { name: "a", text }, Style::Plain).contains("odd")
        });
    }
}
