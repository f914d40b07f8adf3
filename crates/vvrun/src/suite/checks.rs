//! Reads the directives that judge a test's output.

use std::collections::{HashMap, HashSet};

use testkit_model::Diagnostic;

use super::paths::relative;
use super::sweep::Sweep;
use crate::check::{Allowance, Claim, Expectation, Goal, Gold};
use crate::header::{Directive, Keyword, Problem};

/// How far an observed order may be from the claimed one.
const DEFAULT_TOLERANCE: f64 = 0.1;

/// A check, and whether it is for the analyze test in place of the instances.
#[derive(Clone, Debug)]
pub struct Scoped<T> {
    pub check: T,
    pub is_for_analyze: bool,
}

fn scoped<T>(directive: &Directive, check: T) -> Scoped<T> {
    Scoped { check, is_for_analyze: directive.attribute("analyze").is_some() }
}

fn size(directive: &Directive, text: &str) -> Result<f64, Problem> {
    let number = text.parse().ok().filter(|it: &f64| it.is_finite() && *it >= 0.0);
    number.ok_or_else(|| directive.error(text, format!("`{text}` is not a number of 0 or more")))
}

/// Reads `2%`. A bare number could be meant as a fraction, a percentage or an amount.
fn percentage(directive: &Directive, text: &str) -> Result<f64, Problem> {
    let refuse = || directive.error(text, format!("`{text}` is not a percentage, such as `10%`"));
    Ok(size(directive, text.strip_suffix('%').ok_or_else(refuse)?)? / 100.0)
}

/// Reads `out.dat gold.dat`, for a finished sweep.
pub fn gold(directive: &Directive, sweep: &Sweep) -> Result<Scoped<Gold>, Problem> {
    let words: Vec<&str> = directive.required()?.split_whitespace().collect();
    let [output, reference] = words[..] else {
        let message = "expected the file that the test writes and then its reference, as in `out.dat gold.dat`";
        return Err(directive.error(&directive.value, message));
    };
    // `-b` would write a file of that very name, for all the instances.
    let is_for_analyze = directive.attribute("analyze").is_some();
    for name in directive.value.split("${").skip(1).filter_map(|it| it.split('}').next()) {
        if !matches!(name, "NAME" | "PLATFORM") && (is_for_analyze || sweep.find(name).is_none()) {
            return Err(directive.error(name, format!("the test has no parameter `{name}`")));
        }
    }
    let gold = Gold {
        output: relative(directive, output)?,
        reference: relative(directive, reference)?,
        rules: directive.attributes.iter().filter(|it| it.0 != "analyze").cloned().collect(),
    };
    let _ = gold.diff().map_err(|error| directive.error("", error.to_string()))?;
    Ok(scoped(directive, gold))
}

/// Reads `rate = 240 -10% +30%`, `runtime = history +20%` or `iterations <= 40`.
pub fn goal(directive: &Directive) -> Result<Scoped<Goal>, Problem> {
    let malformed = || {
        let error = Diagnostic::error("expected `NAME = VALUE` and a tolerance, or `NAME <= LIMIT`")
            .help("for example `rate = 240 -10% +30%`, `rate = 240 within 5%` or `runtime = history +20%`");
        directive.place.report(&directive.value, error)
    };
    let (left, right) = directive.required()?.split_once('=').ok_or_else(malformed)?;
    let (name, mut words) = (left.trim_end_matches(['<', '>']).trim(), right.split_whitespace());
    let value = match words.next().ok_or_else(malformed)? {
        "history" => None,
        text => Some(text.parse().ok().filter(|it: &f64| it.is_finite()).ok_or_else(malformed)?),
    };
    let (mut below, mut above) =
        (left.ends_with('>').then_some(0.0), left.ends_with('<').then_some(0.0));
    while let Some(word) = words.next() {
        match (word, word.split_at_checked(1)) {
            _ if left.ends_with(['<', '>']) => return Err(malformed()),
            ("within", _) => {
                below = Some(percentage(directive, words.next().ok_or_else(malformed)?)?);
                above = below;
            }
            (_, Some(("-", share))) => below = Some(percentage(directive, share)?),
            (_, Some(("+", share))) => above = Some(percentage(directive, share)?),
            _ => return Err(malformed()),
        }
    }
    if name.is_empty() || name.contains(char::is_whitespace) || below.or(above).is_none() {
        return Err(malformed());
    }
    let unit = directive.attribute("unit").unwrap_or_default().to_owned();
    let is_for_platform = !directive.for_platforms.is_empty();
    Ok(scoped(
        directive,
        Goal { name: name.to_owned(), unit, value, below, above, is_for_platform },
    ))
}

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

/// Reads `err over h at order 2 within 0.1`, with a `floor` or a `gci`, for a finished sweep.
pub fn claim(directive: &Directive, sweep: &Sweep) -> Result<Claim, Problem> {
    let words: Vec<&str> = directive.required()?.split_whitespace().collect();
    let extrapolates = directive.keyword == Keyword::Extrapolate;
    let (bound_name, example) = if extrapolates { ("gci", "2%") } else { ("floor", "1e-12") };
    let malformed = || {
        let error = Diagnostic::error("expected `CAPTURE over PARAMETER at order NUMBER`")
            .help(format!("`within 0.1` and `{bound_name} {example}` may follow"));
        directive.place.report(&directive.value, error)
    };
    let [capture, "over", over, "at", "order", order, ref rest @ ..] = words[..] else {
        return Err(malformed());
    };
    let (mut tolerance, mut bound) =
        (directive.attribute("tolerance"), directive.attribute(bound_name));
    for pair in rest.chunks(2) {
        match *pair {
            ["within", value] => tolerance = Some(value),
            [name, value] if name == bound_name => bound = Some(value),
            _ => return Err(malformed()),
        }
    }
    let number = |text| size(directive, text);
    let dimensions = match directive.attribute("dimensions") {
        None | Some("1") => None,
        Some("2") => Some(2),
        Some("3") => Some(3),
        Some(other) => return Err(directive.error(other, "a grid has 1, 2 or 3 dimensions")),
    };
    if let Some(value) = directive.attribute("oscillating").filter(|it| !it.is_empty()) {
        return Err(
            directive.error(value, "`oscillating` takes no value; leave it out to forbid that")
        );
    }
    let (floor, extrapolation) = if extrapolates {
        let gci = bound.map(|it| percentage(directive, it)).transpose()?;
        (None, Some(Allowance { gci, may_oscillate: directive.attribute("oscillating").is_some() }))
    } else {
        (bound.map(number).transpose()?, None)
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
        dimensions,
        floor,
        extrapolation,
    })
}
