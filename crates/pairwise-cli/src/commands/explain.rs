use pairwise_cli::Format;
use pairwise_core::{ErrorKind, Speller, Value};
use testkit_model::{Diagnostic, Style};

use crate::{exit::Exit, input::Loaded, report};

pub fn run(loaded: &Loaded, assignments: &[String], format: Option<Format>) -> Result<(), Exit> {
    let speller = loaded.model.speller();
    let values = assignments.iter().map(|assignment| named_value(loaded, &speller, assignment));
    let values: Vec<_> = values.collect::<Result<_, _>>().map_err(|error| {
        report::alone(error);
        Exit::BadOption
    })?;
    match loaded.model.row_with(values) {
        Ok(row) => {
            let texts = row.values().map(Value::as_str).collect();
            report::result(|out| {
                super::write_texts(
                    out,
                    format,
                    &loaded.model,
                    &loaded.names(),
                    [Ok(texts)].into_iter(),
                )
            })
            .map(drop)
        }
        // The constraints are the answer that was asked for, so they go to stdout.
        Err(error) if error.kind() == ErrorKind::Unsatisfiable => {
            let shown = error.diagnostics()[0].render(loaded.input.source(), Style::Plain);
            report::result(|out| writeln!(out, "{}", shown.trim_start_matches("error: ")))?;
            Err(Exit::No)
        }
        Err(error) => Err(loaded.input.refuse(error.diagnostics(), Exit::BadOption)),
    }
}

/// Either side may hold a `=` of its own, so the name ends at the first that follows a parameter.
fn named_value<'a>(
    loaded: &'a Loaded,
    speller: &Speller,
    assignment: &str,
) -> Result<(&'a str, Value), Diagnostic> {
    let mut splits = assignment
        .match_indices('=')
        .map(|(at, _)| (assignment[..at].trim(), assignment[at + 1..].trim()));
    let Some((column, text)) =
        splits.find_map(|(name, text)| Some((speller.parameter(name)?, text)))
    else {
        return Err(match assignment.split_once('=') {
            Some((name, _)) => Diagnostic::error(format!("there is no parameter `{name}`"))
                .suggest(name, loaded.names()),
            None => Diagnostic::error(format!("expected NAME=VALUE, found `{assignment}`")),
        });
    };
    let parameter = &loaded.model.parameters()[column];
    let lacking = || {
        Diagnostic::error(format!("`{}` has no value `{text}`", parameter.name()))
            .suggest(text, parameter.values())
    };
    let position = speller.value(column, text).ok_or_else(lacking)?;
    Ok((parameter.name(), parameter.values()[position].clone()))
}
