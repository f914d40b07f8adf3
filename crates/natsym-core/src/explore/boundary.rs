//! Tests on both sides of each comparison of numbers.

use std::sync::Arc;

use super::context::Context;
use super::execution::{Execution, Path};
use super::pursue::{conditions_before, guards};
use crate::Error;
use crate::natural::Random;
use crate::scalar::{Cmp, Num, Op, Prim, Term};
use crate::trace::{Event, Fate, Reach, Step, StepId};

/// How near a fractional value must be to count as beside its boundary.
const NEAR: f64 = 0.0101;

pub struct Boundary {
    pub execution: Arc<Execution>,
    pub step: StepId,
    /// What the left side of the comparison is.
    pub remark: &'static str,
}

fn comparison(step: &Step) -> Option<(Cmp, f64)> {
    let Event::Decision { comparison, .. } = step.event else { return None };
    comparison.filter(|_| step.condition.is_some() || step.loose).or_else(|| {
        let (left, right) = operands(step)?;
        let gap = left.value.real()? - right.value.real()?;
        // A number of another width has one order as a number and another as text.
        let widths = [&left, &right].map(|it| it.value.to_string().len());
        Some((Cmp::Eq, if widths[0] == widths[1] || gap.abs() == 1.0 { gap } else { f64::NAN }))
    })
}

/// The two numbers that a step compares, even if it compares their text with a constant.
fn operands(step: &Step) -> Option<(Term, Term)> {
    let condition = step.condition.as_ref()?;
    let condition = if let (Op::Not, [inner]) = condition.parts()? { inner } else { condition };
    let (Op::Compare(cmp), [left, right]) = condition.parts()? else { return None };
    let Some(text) = right.value.text() else { return Some((left.clone(), right.clone())) };
    let number = |text: &Term| Term::of(Op::Parse(Num::Int), std::slice::from_ref(text));
    let is_number = number(right).value.to_string() == text && !right.is_symbolic();
    (is_number && matches!(cmp, Cmp::Eq | Cmp::Ne)).then(|| (number(left), number(right)))
}

fn is_whole(step: &Step) -> bool {
    operands(step)
        .is_none_or(|(left, right)| left.value.whole().is_some() && right.value.whole().is_some())
}

fn is_beside(step: &Step, side: i8) -> bool {
    let reach = if is_whole(step) { 1.0 } else { NEAR };
    comparison(step).is_some_and(|(_, gap)| {
        if side == 0 { gap == 0.0 } else { gap * f64::from(side) > 0.0 && gap.abs() <= reach }
    })
}

/// Whether the step compares what several rows of one input come to. Only a test at its edge shows
/// how they are combined.
fn is_reduced(step: &Step) -> bool {
    let mut rows = Vec::new();
    operands(step).iter().for_each(|(left, _)| {
        left.walk(&mut |term| {
            rows.extend(
                term.parts().and_then(|it| if let Op::Row(row) = it.0 { Some(row) } else { None }),
            );
            true
        })
    });
    rows.iter().any(|a| rows.iter().any(|b| a.table == b.table && a.index != b.index))
}

/// Each comparison that the tests make, with the tests that make it.
pub fn comparisons(tests: &[Path]) -> Vec<Vec<(&Path, StepId)>> {
    let mut all: Vec<Vec<(&Path, StepId)>> = Vec::new();
    for test in tests.iter().filter(|test| test.end.fate < Fate::Crash) {
        // The number of columns in a row has its paths, and a boundary would be a malformed row.
        let is_about_columns = |step: &Step| {
            operands(step).is_some_and(|it| matches!(it.0.parts(), Some((Op::Count, _))))
        };
        for (id, step) in test
            .steps(Reach::Path)
            .filter(|(_, step)| comparison(step).is_some() && !is_about_columns(step))
        {
            let is_alike = |&(known, at): &(&Path, StepId)| {
                known.execution.step(at).place == step.place
                    && is_reduced(known.execution.step(at)) == is_reduced(step)
            };
            match all.iter_mut().find(|uses| is_alike(&uses[0])) {
                Some(uses) => uses.push((test, id)),
                None => all.push(vec![(test, id)]),
            }
        }
    }
    all
}

impl Context<'_> {
    pub(super) fn boundaries(
        &self,
        uses: &[(&Path, StepId)],
        random: &mut Random,
    ) -> Result<Vec<Boundary>, Error> {
        let step_of = |&(test, id): &(&'_ Path, StepId)| test.execution.step(id).clone();
        let first = step_of(&uses[0]);
        let Some((cmp, _)) = comparison(&first) else { return Ok(Vec::new()) };
        let (telling, mute): (Vec<_>, Vec<_>) =
            uses.iter().take(24).partition(|it| self.shows(&it.0.execution, first.site));
        let evidence: Vec<_> =
            if telling.is_empty() { &mute } else { &telling }.iter().map(step_of).collect();
        let mut found = Vec::new();
        for side in [0, -1, 1] {
            // Both sides of the edge must be met exactly. The third order need only be seen.
            let is_edge =
                matches!((cmp, side), (_, 0) | (Cmp::Lt | Cmp::Ge, -1) | (Cmp::Gt | Cmp::Le, 1));
            let is_on_side =
                |step: &Step| comparison(step).is_some_and(|(_, gap)| gap * f64::from(side) > 0.0);
            if evidence
                .iter()
                .any(|step| if is_edge { is_beside(step, side) } else { is_on_side(step) })
            {
                continue;
            }
            let mut fallback = None;
            for &(test, id) in telling.iter().chain(&mute).take(3).filter(|_| !self.is_late()) {
                let Some(boundary) = self.beside(test, id, side, random)? else { continue };
                if self.shows(&boundary.execution, first.site) {
                    fallback = Some(boundary);
                    break;
                }
                fallback = fallback.or(Some(boundary));
            }
            found.extend(fallback);
        }
        found.extend(self.full_width(uses, random)?);
        Ok(found)
    }

    /// The test's rows, changed only as far as puts the comparison on this side of its edge.
    fn beside(
        &self,
        test: &Path,
        id: StepId,
        side: i8,
        random: &mut Random,
    ) -> Result<Option<Boundary>, Error> {
        let (from, step) = (&*test.execution, test.execution.step(id));
        let remark = ["just below the right", "equal to the right", "just above the right"]
            [(side + 1) as usize];
        let Some((left, right)) = &operands(step).filter(|_| from.input.size() <= 24) else {
            // A group has grown only as far as it had to, so its edge is a row away.
            for table in
                (0..from.input.tables.len()).filter(|&table| from.input.table(table).len() > 1)
            {
                let mut input = from.input.clone();
                input.tables[table].pop();
                let execution = self.trace(input)?;
                let found = execution
                    .run
                    .trace
                    .steps
                    .iter()
                    .position(|it| it.place == step.place && is_beside(it, side));
                if let Some(step) = found.filter(|_| execution.is_clean()) {
                    return Ok(Some(Boundary { execution, step, remark }));
                }
            }
            return Ok(None);
        };
        let shifted = |by: f64| match Term::of(
            Op::Add,
            &[right.clone(), if is_whole(step) { (by as i64).into() } else { by.into() }],
        ) {
            Term { value: Prim::Double(sum), .. } if !right.is_symbolic() => {
                ((sum * 1e6).round() / 1e6).into()
            }
            sum => sum,
        };
        // A multiple of ten, say, may be unable to come within one of the edge.
        let reaches: &[f64] = if side == 0 {
            &[0.0]
        } else if is_whole(step) {
            &[1.0, 12.0, 120.0]
        } else {
            &[0.01005, 1.005]
        };
        let (beyond, within) = if side > 0 { (Cmp::Gt, Cmp::Le) } else { (Cmp::Lt, Cmp::Ge) };
        for &reach in reaches {
            let wanted = match reach {
                0.0 => vec![left.compare(Cmp::Eq, right)],
                1.0 => vec![left.compare(Cmp::Eq, &shifted(side.into()))],
                _ => vec![
                    left.compare(beyond, right),
                    left.compare(within, &shifted(reach * f64::from(side))),
                ],
            };
            if let Some(boundary) = self.variation(test, id, &wanted, remark, random)? {
                return Ok(Some(boundary));
            }
        }
        Ok(None)
    }

    /// A number cut from a fixed place has one more edge, where it fills its first digit. Until a
    /// test does that, a cut that starts too late gives the same number.
    fn full_width(
        &self,
        uses: &[(&Path, StepId)],
        random: &mut Random,
    ) -> Result<Option<Boundary>, Error> {
        let padded = |&(test, id): &(&Path, StepId)| {
            let number = operands(test.execution.step(id))?.0;
            let (Op::Parse(_), [digits]) = number.parts()? else { return None };
            let width = digits.value.text().filter(|it| it.starts_with('0'))?.len() as u32;
            let is_cut = matches!(digits.parts(), Some((Op::Substring | Op::Slice, _)))
                && (2..10).contains(&width);
            is_cut.then(|| number.compare(Cmp::Eq, &10i32.pow(width - 1).into()))
        };
        match uses.iter().map(padded).collect::<Option<Vec<_>>>() {
            Some(wanted) => self.variation(
                uses[0].0,
                uses[0].1,
                &wanted[..1],
                "the least that fills its digits",
                random,
            ),
            None => Ok(None),
        }
    }

    /// The test with `wanted` in place of the step's condition, and as much else as can stay.
    fn variation(
        &self,
        test: &Path,
        id: StepId,
        wanted: &[Term],
        remark: &'static str,
        random: &mut Random,
    ) -> Result<Option<Boundary>, Error> {
        let (from, step) = (&*test.execution, test.execution.step(id));
        let hard = [&conditions_before(from, id), wanted].concat();
        let mut soft: Vec<_> = from
            .run
            .trace
            .conditions(test.end.step, Reach::Context)
            .into_iter()
            .chain(guards(from))
            .collect();
        soft.retain(|it| Some(it.id()) != step.condition.as_ref().map(Term::id));
        let Ok(input) = self.solver(&from.input, random).solve(&hard, &soft) else {
            return Ok(None);
        };
        let execution = self.trace(input)?;
        let left = |step: &Step| operands(step).map(|sides| sides.0.id());
        let found = execution
            .run
            .trace
            .steps
            .iter()
            .position(|it| it.place == step.place && left(it) == left(step));
        Ok(found.filter(|_| execution.is_clean()).map(|step| Boundary { execution, step, remark }))
    }
}
