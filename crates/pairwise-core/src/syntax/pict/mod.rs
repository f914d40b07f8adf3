//! PICT's model syntax. A fault spoils one statement, and reading goes on with the next.

mod constraint;
mod declaration;

use testkit_model::{Diagnostic, Span};

use super::{Document, Expr, Word};
use crate::ErrorKind;

const LINE_ENDS: [char; 2] = ['\n', '\r'];

pub(crate) fn document<'a>(
    text: &'a str,
    diagnostics: &mut Vec<(ErrorKind, Diagnostic)>,
) -> Document<'a> {
    let mut reader = Reader { text, document: Document::default(), diagnostics };
    if let Some(stray) = text.matches(['\0', '\x1b']).next() {
        let error = match stray {
            "\0" => Diagnostic::error("the model holds a NUL character")
                .help("it may be binary, or UTF-16 without a byte-order mark; save it as UTF-8"),
            _ => Diagnostic::error("the model holds a terminal escape code")
                .help("remove the colours from it"),
        };
        reader.report(error.at(Span::of(stray, text)));
        return reader.document;
    }
    let mut rest = skip_blank(text.trim_start_matches('\u{feff}'));
    while !rest.is_empty() {
        rest = skip_blank(reader.statement(rest));
    }
    reader.document
}

/// The single constraint that fills `text` from `start` on. Its `;` is optional.
pub(crate) fn lone_constraint(text: &str, start: usize) -> Result<Expr<'_>, Diagnostic> {
    let (rest, expr) =
        constraint::parse(text, &text[start..]).map_err(|fault| fault.diagnostic(text))?;
    let rest = skip_blank(rest);
    match skip_blank(rest.strip_prefix(';').unwrap_or(rest)) {
        "" => Ok(expr),
        extra => {
            Err(constraint::Fault::expected("the end of the constraint", extra).diagnostic(text))
        }
    }
}

/// Skips white space and comments.
fn skip_blank(text: &str) -> &str {
    let mut rest = text.trim_start();
    while rest.starts_with('#') {
        rest = split_line(rest).1.trim_start();
    }
    rest
}

fn split_line(text: &str) -> (&str, &str) {
    text.split_at(text.find(LINE_ENDS).unwrap_or(text.len()))
}

struct Reader<'a, 'd> {
    text: &'a str,
    document: Document<'a>,
    diagnostics: &'d mut Vec<(ErrorKind, Diagnostic)>,
}

impl<'a> Reader<'a, '_> {
    /// Reads the statement that starts `input` and returns what follows it.
    fn statement(&mut self, input: &'a str) -> &'a str {
        if !input.starts_with('{') && is_constraint(input) {
            return self.constraint(input);
        }
        let (line, rest) = split_line(input);
        if line.starts_with('{') {
            self.sub_model(line);
        } else {
            self.parameter(line);
        }
        rest
    }

    fn constraint(&mut self, input: &'a str) -> &'a str {
        let rest = match constraint::parse(self.text, input) {
            Ok((rest, expr)) => {
                let end = expr.span.end;
                let next = skip_blank(rest);
                if let Some(rest) = next.strip_prefix(';') {
                    self.document.constraints.push(expr);
                    return rest;
                }
                if next.is_empty() || rest[..rest.len() - next.len()].contains(LINE_ENDS) {
                    let error = Diagnostic::error("the constraint does not end with `;`");
                    self.diagnostics
                        .push((ErrorKind::Constraint, error.label(end..end, "add `;` here")));
                    self.document.constraints.extend(expr.is_condition().then_some(expr));
                    return next;
                }
                let fault = constraint::Fault::expected("`AND`, `OR` or `;`", next);
                self.diagnostics.push((ErrorKind::Constraint, fault.diagnostic(self.text)));
                next
            }
            Err(fault) => {
                self.diagnostics.push((ErrorKind::Constraint, fault.diagnostic(self.text)));
                fault.at
            }
        };
        rest.split_once(';').map_or("", |(_, rest)| rest)
    }

    /// Reports on anything but a constraint.
    fn report(&mut self, diagnostic: Diagnostic) {
        self.diagnostics.push((ErrorKind::Model, diagnostic));
    }

    fn word(&self, part: &'a str) -> Word<'a> {
        let text = part.trim();
        Word { text, span: Span::of(text, self.text) }
    }
}

/// Tells a constraint from a parameter, even one named `If set` or `Size [cm]`, by the text that
/// would be its name.
fn is_constraint(input: &str) -> bool {
    let (name, rest) =
        input.split_at(input.find([':', ',', ';', '\n', '\r']).unwrap_or(input.len()));
    let compares = name.contains(['=', '<', '>', '{']);
    let could_be =
        name.contains('[') || name.starts_with('(') || constraint::starts_with_keyword(name);
    // The colon or comma stands in a text, a comment or brackets.
    let enclosed = name.contains(['"', '#']) || name.rfind('[') > name.rfind(']');
    match rest.chars().next() {
        Some(':') => could_be && (enclosed || compares && name.contains('[')),
        Some(',') => could_be && enclosed || compares,
        _ => could_be || compares,
    }
}
