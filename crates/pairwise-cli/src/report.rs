//! Results on stdout and messages on stderr. A failure to write a message is ignored: there is
//! nowhere left to report it.

use std::{
    fmt::Display,
    io::{self, BufWriter, Write},
};

use testkit_model::{Diagnostic, Source, Style};

use crate::exit::Exit;

const MAX_SHOWN: usize = 50;

pub fn line(message: impl Display) {
    let _ = anstream::stderr().write_all(format!("{message}\n").as_bytes());
}

/// Warnings come first, so errors end up nearest the prompt, and are the first to be left out.
pub fn show(diagnostics: impl IntoIterator<Item = Diagnostic>, source: Source) {
    let (mut errors, mut warnings, mut count) = (Vec::new(), Vec::new(), 0);
    for diagnostic in diagnostics {
        let shown = if diagnostic.is_error() { &mut errors } else { &mut warnings };
        shown.extend((shown.len() < MAX_SHOWN).then_some(diagnostic));
        count += 1;
    }
    warnings.truncate(MAX_SHOWN - errors.len());
    for diagnostic in warnings.iter().chain(&errors) {
        line(format_args!("{}\n", diagnostic.render(source, Style::Colored)));
    }
    if count > MAX_SHOWN {
        line(format_args!("and {} more", count - MAX_SHOWN));
    }
}

/// Shows a diagnostic that points at no text.
pub fn alone(diagnostic: Diagnostic) {
    line(diagnostic.render(Source { name: "", text: "" }, Style::Colored));
}

pub fn refuse(message: impl Into<String>, exit: Exit) -> Exit {
    alone(Diagnostic::error(message));
    exit
}

/// Writes the result, and tells whether it was read to the end. A closed pipe is no failure.
pub fn result(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<bool, Exit> {
    let mut out = BufWriter::with_capacity(1 << 16, io::stdout().lock());
    match write(&mut out).and_then(|()| out.flush()) {
        Ok(()) => Ok(true),
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(false),
        Err(error) => Err(refuse(format!("cannot write the result: {error}"), Exit::Failed)),
    }
}

pub fn write_json(out: &mut dyn Write, report: &impl serde::Serialize) -> io::Result<()> {
    serde_json::to_writer_pretty(&mut *out, report)?;
    writeln!(out)
}
