//! Tells from a text's content which syntax it is in, and hands it to that reader.

use testkit_model::{Diagnostic, Span};

use super::{Dialect, Document, Expr, Reader, acts, ctwedge, features, infix, pict};
use crate::limits::MAX_MODEL_BYTES;

/// Reads a model in whichever syntax its content shows.
pub(crate) fn document<'a>(text: &'a str, dialect: &Dialect) -> Document<'a> {
    let (document, places) = Default::default();
    let mut reader = Reader { text, dialect, document, places, values: 0, value_bytes: 0 };
    let body = text.trim_start_matches('\u{feff}');
    if text.len() > MAX_MODEL_BYTES {
        let message =
            format!("the model is larger than the limit of {} MiB", MAX_MODEL_BYTES >> 20);
        reader.document.faults.too_large(Diagnostic::error(message));
    } else if let Some(stray) = text.matches(['\0', '\x1b']).next() {
        let error = match stray {
            "\0" => Diagnostic::error("the model holds a NUL character")
                .help("it may be binary, or UTF-16 without a byte-order mark; save it as UTF-8"),
            _ => Diagnostic::error("the model holds a terminal escape code")
                .help("remove the colours from it"),
        };
        reader.report(error.at(Span::of(stray, text)));
    } else if let Some(heading) = features::dimacs::heading(body) {
        reader.dimacs(body, heading);
    } else if features::featureide::recognises(body) {
        reader.featureide();
    } else if features::uvl::recognises(body) {
        reader.uvl(body);
    } else if acts::recognises(body) {
        reader.acts(body);
    } else if let Some(rest) = ctwedge::after_heading(body) {
        reader.ctwedge(rest);
    } else {
        reader.pict(body);
    }
    reader.document
}

/// The single constraint that fills `text` from `start` on, in PICT's language or that of ACTS.
pub(crate) fn lone_constraint(text: &str, start: usize) -> Result<Expr<'_>, Diagnostic> {
    let input = &text[start..];
    pict::lone_constraint(text, input).or_else(|error| {
        let mut unquoted = input.split('"').step_by(2);
        match unquoted.any(|part| part.contains('[') || pict::has_own_keyword(part)) {
            true => Err(error),
            false => infix::parse(text, input.trim_end().trim_end_matches(';')),
        }
    })
}
