//! The `environment` directive: variables for a test's process.
//!
//! A wrong value seldom fails a test, which then passes under other settings than were meant. So
//! whatever a shell would read differently is a header error.

use testkit_model::Diagnostic;

use super::sweep::Sweep;
use crate::expr::is_identifier;
use crate::header::{Directive, Problem};

/// vvrun sets these for every test, and its helpers rely on them.
const RESERVED: &[&str] =
    &["PWD", "VVTEST_CONTEXT", "VVTEST_EXECUTION_DIR", "VVTEST_TEST_ROOT", "VVTEST_TIMEOUT"];

#[derive(Clone, Debug)]
pub struct Variable {
    pub name: String,
    /// Without its quotes, and not yet expanded.
    pub value: String,
    /// If so, it does not apply to the analyze test, which has no parameters.
    pub names_parameter: bool,
}

/// Reads `THREADS=${np} FLAGS="-O2 -g"`.
pub fn variables(directive: &Directive, sweep: &Sweep) -> Result<Vec<Variable>, Problem> {
    let mut is_quoted = false;
    let words = directive.required()?.split(|it: char| {
        is_quoted ^= it == '"';
        it.is_whitespace() && !is_quoted
    });
    words.filter(|it| !it.is_empty()).map(|it| variable(it, directive, sweep)).collect()
}

fn variable(word: &str, directive: &Directive, sweep: &Sweep) -> Result<Variable, Problem> {
    let refuse = |message: String, help: &str| {
        Err(directive.place.report(word, Diagnostic::error(message).help(help)))
    };
    let Some((name, value)) = word.split_once('=').filter(|it| is_identifier(it.0)) else {
        let help = "put no blanks around `=`, and double quotes around a value that holds blanks";
        return refuse(format!("`{word}` is not `NAME=value`"), help);
    };
    if RESERVED.contains(&name) {
        return refuse(format!("vvrun sets `{name}` itself"), "use another name");
    }
    if value.matches('"').count() % 2 == 1 || value.contains("\\\"") {
        let help = "double quotes come in pairs, and cannot be part of a value";
        return refuse(format!("the value of `{name}` has a stray `\"`"), help);
    }
    if value.starts_with('\'') || value.ends_with([',', ';']) {
        let help = "part variables with blanks, and put a value that is meant so in double quotes";
        return refuse(
            format!("the value of `{name}` starts with `'`, or ends in `,` or `;`"),
            help,
        );
    }
    let (value, mut names_parameter) = (value.replace('"', ""), false);
    for reference in references(&value) {
        if sweep.find(reference).is_some() {
            names_parameter = true;
        } else if !matches!(reference, "NAME" | "PLATFORM") {
            let help = "other environment variables are not expanded; write `\\$` for a dollar";
            return refuse(format!("`${reference}` is not a parameter of this test"), help);
        }
    }
    Ok(Variable { name: name.to_owned(), value, names_parameter })
}

/// The name after each `$` that is not escaped, or all the rest if a brace is never closed.
fn references(value: &str) -> impl Iterator<Item = &str> {
    let dollars = value.match_indices('$').filter(|it| !value[..it.0].ends_with('\\'));
    dollars.map(|(at, _)| {
        let rest = &value[at + 1..];
        match rest.strip_prefix('{') {
            Some(inside) => inside.split_once('}').map_or(rest, |it| it.0),
            None => rest
                .split(|it: char| !it.is_ascii_alphanumeric() && it != '_')
                .next()
                .unwrap_or(rest),
        }
    })
}
