//! Reads the directives that judge a test's output: `expect` and `converges`.

use std::collections::{HashMap, HashSet};

use testkit_model::Diagnostic;

use super::family::relative;
use super::sweep::Sweep;
use crate::check::{Claim, Expectation};
use crate::header::{Directive, Problem};

const DEFAULT_TOLERANCE: f64 = 0.1;

pub fn expectations(directive: &Directive) -> Result<Vec<Expectation>, Problem> {
    let file = match directive.attribute("file") {
        Some("") => return Err(directive.error("file", "expected `file=NAME`")),
        name => name.map(|it| relative(directive, it)).transpose()?,
    };
    let is_for_analyze = directive.attribute("analyze").is_some();
    let expectation = |pattern| {
        Ok(Expectation {
            pattern: relative(directive, pattern)?,
            file: file.clone(),
            is_for_analyze,
        })
    };
    directive.required()?.split_whitespace().map(expectation).collect()
}

/// Reads `err over h at order 2 within 0.1 floor 1e-12`, for a finished sweep.
pub fn claim(directive: &Directive, sweep: &Sweep) -> Result<Claim, Problem> {
    let words: Vec<&str> = directive.required()?.split_whitespace().collect();
    let malformed = || {
        let error = Diagnostic::error("expected `CAPTURE over PARAMETER at order NUMBER`").help(
            "a tolerance and a floor may follow, as in `err over h at order 2 within 0.1 floor 1e-12`",
        );
        directive.place.report(&directive.value, error)
    };
    let [capture, "over", over, "at", "order", order, ref rest @ ..] = words[..] else {
        return Err(malformed());
    };
    let (mut tolerance, mut floor) =
        (directive.attribute("tolerance"), directive.attribute("floor"));
    for pair in rest.chunks(2) {
        match *pair {
            ["within", value] => tolerance = Some(value),
            ["floor", value] => floor = Some(value),
            _ => return Err(malformed()),
        }
    }
    let number = |text: &str| {
        let number = text.parse().ok().filter(|it: &f64| it.is_finite() && *it >= 0.0);
        number
            .ok_or_else(|| directive.error(text, format!("`{text}` is not a number of 0 or more")))
    };
    let (order, tolerance) = (number(order)?, tolerance.map_or(Ok(DEFAULT_TOLERANCE), number)?);
    let parameter = over.strip_prefix("1/").unwrap_or(over);
    let Some((group, column)) = sweep.find(parameter) else {
        let error = Diagnostic::error(format!("the test has no parameter `{parameter}`"))
            .suggest(parameter, sweep.columns().map(|it| &it.name));
        return Err(directive.place.report(parameter, error));
    };
    let group = &sweep.groups[group];
    // In `h,dt = 0.1,0.2 0.05,0.1` both are refined. A member that labels rows is a setting.
    let is_refined = |&other: &usize| {
        let (mut partners, values) = (HashMap::new(), || group.rows.iter().map(|it| &it.values));
        values().all(|it| *partners.entry(&it[column]).or_insert(&it[other]) == &it[other])
            && (values().all(|it| it[other].number().is_some())
                || partners.values().collect::<HashSet<_>>().len() == partners.len())
    };
    let refined = (0..group.columns.len()).filter(is_refined);
    Ok(Claim {
        capture: capture.to_owned(),
        parameter: parameter.to_owned(),
        is_inverse: parameter != over,
        refined: refined.map(|it| group.columns[it].name.clone()).collect(),
        order,
        tolerance,
        floor: floor.map(number).transpose()?,
    })
}
