//! PICT's model syntax. A fault spoils one statement, and reading goes on with the next.

mod constraint;
mod declaration;

use testkit_model::Diagnostic;

use self::constraint::skip_blank;
use super::{Expr, LINE_ENDS, Reader, split_line};

/// Whether the text has a word that only PICT's constraints use.
pub(super) fn has_own_keyword(text: &str) -> bool {
    let is_own = |word: &str| {
        ["THEN", "IsNegative", "IsPositive"].iter().any(|own| own.eq_ignore_ascii_case(word))
    };
    text.split(|next: char| !next.is_alphanumeric() && next != '_').any(is_own)
}

/// The single constraint in `input`, which is a tail of `text`. Its `;` is optional.
pub(super) fn lone_constraint<'a>(text: &'a str, input: &'a str) -> Result<Expr<'a>, Diagnostic> {
    let (rest, expr) = constraint::parse(text, input).map_err(|fault| fault.diagnostic(text))?;
    let rest = skip_blank(rest);
    match skip_blank(rest.strip_prefix(';').unwrap_or(rest)) {
        "" => Ok(expr),
        extra => {
            Err(constraint::Fault::expected("the end of the constraint", extra).diagnostic(text))
        }
    }
}

impl<'a> Reader<'a, '_> {
    pub(super) fn pict(&mut self, body: &'a str) {
        self.document.case_sensitive = self.dialect.case_sensitive;
        self.document.lenient = self.dialect.lenient;
        let mut rest = skip_blank(body);
        while !rest.is_empty() && !self.stopped() {
            rest = skip_blank(self.statement(rest));
        }
    }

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
                    self.report_constraint(error.label(end..end, "add `;` here"));
                    if expr.is_condition() {
                        self.document.constraints.push(expr);
                    }
                    return next;
                }
                let fault = constraint::Fault::expected("`AND`, `OR` or `;`", next);
                self.report_constraint(fault.diagnostic(self.text));
                next
            }
            Err(fault) => {
                self.report_constraint(fault.diagnostic(self.text));
                fault.at
            }
        };
        rest.split_once(';').map_or("", |(_, rest)| rest)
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
    let in_comment = name.contains("# ") || name.contains('#') && name.contains('[');
    let enclosed =
        name.matches('"').count() % 2 == 1 || in_comment || name.rfind('[') > name.rfind(']');
    match rest.chars().next() {
        Some(':') => could_be && (enclosed || compares && name.contains('[')),
        Some(',') => could_be && enclosed || compares,
        _ => could_be || compares,
    }
}
