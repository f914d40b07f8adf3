//! Messages on stderr. A failure to write one is ignored: there is nowhere left to report it.

use std::{fmt::Display, io::Write};

use testkit_model::{Diagnostic, Source, Style};

const MAX_SHOWN: usize = 50;

pub fn line(message: impl Display) {
    let _ = anstream::stderr().write_all(format!("{message}\n").as_bytes());
}

/// Warnings come first, so errors end up nearest the prompt, and are the first to be left out.
pub fn show(diagnostics: &[Diagnostic], source: Source) {
    let (mut errors, mut warnings): (Vec<_>, Vec<_>) =
        diagnostics.iter().partition(|d| d.is_error());
    errors.truncate(MAX_SHOWN);
    warnings.truncate(MAX_SHOWN - errors.len());
    for diagnostic in warnings.iter().chain(&errors) {
        line(format_args!("{}\n", diagnostic.render(source, Style::Colored)));
    }
    if diagnostics.len() > MAX_SHOWN {
        line(format_args!("and {} more", diagnostics.len() - MAX_SHOWN));
    }
}

/// Shows a diagnostic that points at no text.
pub fn alone(diagnostic: Diagnostic) {
    line(diagnostic.render(Source { name: "", text: "" }, Style::Colored));
}
