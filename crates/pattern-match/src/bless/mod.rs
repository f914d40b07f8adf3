//! Edits a pattern until it matches: first the text of changed lines, then which lines there are.
//!
//! Each round aligns the pattern with the output, makes a `plan`, and compiles the result. Two
//! rules keep a test as strong as it was. A round in which a check fails or a forbidden line occurs
//! ends in a refusal, so a check that is reworded or moved is judged again where it lands. And each
//! check or capture that a plan parts from its value is a `Loss`, which must be permitted.

mod folds;
mod mend;
mod plan;

use std::borrow::Cow;

use self::{
    folds::{Folds, literal},
    plan::{Loss, Plan},
};
use crate::{
    DifferenceKind, Error, ErrorKind,
    align::{Window, align},
    edit::newline_of,
    input,
    parse::compile,
    program::Program,
    report,
};

/// An edit can uncover another, as when a reworded line then fits a loop. If so many rounds do not
/// end in a match, the change is no small one.
const ROUNDS: usize = 6;
/// The most lost checks that a refusal names.
const MAX_LISTED: usize = 50;

/// What [`Pattern::bless_with`](crate::Pattern::bless_with) may do. By default, neither.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[must_use]
pub struct BlessOptions {
    drop_checks: bool,
    empty_output: bool,
}

impl BlessOptions {
    /// Whether to drop checks and captures whose values are gone or cannot be traced. One that fails
    /// is never dropped.
    pub fn drop_checks(self, drop_checks: bool) -> Self {
        Self { drop_checks, ..self }
    }

    /// Whether to accept output that is empty or blank.
    pub fn empty_output(self, empty_output: bool) -> Self {
        Self { empty_output, ..self }
    }
}

/// A pattern that has been made to match.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Blessing {
    /// Its text.
    pub text: String,
    /// Each check or capture that was dropped, with its place and the reason.
    pub dropped: Vec<String>,
}

pub fn refusal(mismatch: &Error, message: &str) -> Error {
    Error::new(ErrorKind::Refused, format!("{mismatch}\n\nerror: {message}"))
        .with_differences(mismatch.differences().to_vec())
}

pub fn has_failed_check(mismatch: &Error) -> bool {
    let mut kinds = mismatch.differences().iter().map(|difference| difference.kind);
    kinds.any(|kind| matches!(kind, DifferenceKind::Check | DifferenceKind::Forbidden))
}

pub fn bless(original: &Program, output: &[u8], options: &BlessOptions) -> Result<Blessing, Error> {
    let escape = original.config.escape();
    if original.source.is_empty() {
        return Ok(Blessing { text: literal(output, escape, "\n"), dropped: Vec::new() });
    }
    let is_refused_as_empty = output.trim_ascii().is_empty() && !options.empty_output;
    let refuse = |mismatch: &Error, why: &str| {
        Err(refusal(mismatch, &format!("cannot bless {}: {why}", original.name)))
    };
    let (mut folds, mut output) = (Folds::default(), Cow::Borrowed(output));
    let (mut edited, mut first_mismatch, mut dropped) = (None, None, Vec::new());
    for round in 0..ROUNDS {
        let program = edited.as_ref().unwrap_or(original);
        let Err(stop) = input::run(program, &output, false)? else {
            return Ok(Blessing { text: folds.unfold(&program.source), dropped });
        };
        let window = Window::whole(&output);
        let mut steps = align(program, &window);
        let mismatch = report::mismatch(program, &window, &steps, stop, report::FEW);
        if is_refused_as_empty {
            return refuse(&mismatch, "the output is empty; the program may write to stderr");
        } else if has_failed_check(&mismatch) {
            return refuse(&mismatch, "a check fails; mend the program, or edit the check");
        }
        let mismatch = first_mismatch.get_or_insert(mismatch);
        let mut plan = Plan::new(program, &window, &mut steps);
        if let Some(why) = plan.objection() {
            return refuse(mismatch, &why);
        }
        let reworded = (round < 2).then(|| plan.reword()).filter(|edits| !edits.is_empty());
        let edits = reworded.unwrap_or_else(|| plan.restructure(&mut folds));
        dropped.extend(Loss::describe(program, plan.losses));
        if !dropped.is_empty() && !options.drop_checks {
            let list = dropped[..dropped.len().min(MAX_LISTED)].join("\n  ");
            let mend = "edit the pattern, or pass `--drop-checks` to `pmatch --bless`";
            return refuse(mismatch, &format!("that would drop\n  {list}\n{mend}"));
        }
        let source = edits.apply(&program.source);
        drop((steps, window, edited.take()));
        output = folds.fold(output, escape, newline_of(&original.source));
        match compile(&original.name, &source, original.config.clone()) {
            Ok(program) => edited = Some(program),
            Err(error) => return refuse(mismatch, &format!("the edit is not valid\n{error}")),
        }
    }
    let mismatch = first_mismatch.expect("the first round found a mismatch");
    refuse(&mismatch, "no small edit makes the pattern match")
}
