//! Tests at the edges of a reduction: three rows, which show whether its order matters, and two whose
//! sum is too large for an `Int`.

use std::sync::Arc;

use super::context::Context;
use super::execution::{Execution, Path};
use super::pursue::guards;
use crate::natural::Random;
use crate::scalar::{Cmp, Term};
use crate::trace::{Event, Fate, Reach, StepId, Sum};
use crate::{Error, Input, Site};

/// Two numbers from here up make a sum that wraps.
const OVER_HALF: i32 = 1_200_000_000;

pub enum ReductionEdge<'p> {
    ThirdRow(&'p Path, StepId),
    Wrap(&'p Path, &'p Sum),
}

impl ReductionEdge<'_> {
    pub fn site(&self) -> Site {
        match *self {
            Self::ThirdRow(path, group) => path.execution.step(group).site,
            Self::Wrap(_, sum) => sum.site,
        }
    }

    pub fn remark(&self) -> &'static str {
        match self {
            Self::ThirdRow(..) => "gets three rows",
            Self::Wrap(..) => "is too large for an Int",
        }
    }
}

/// Each reduction and each sum that the tests make, with the first test that does.
pub fn reduction_edges(tests: &[Path]) -> Vec<ReductionEdge<'_>> {
    let mut found: Vec<ReductionEdge<'_>> = Vec::new();
    for test in tests.iter().filter(|test| test.end.fate < Fate::Crash) {
        let pairs = test.steps(Reach::Members).filter(|(_, step)| {
            matches!(step.event, Event::Group { marked: true, .. }) && step.members.len() == 2
        });
        let sums = test.execution.run.trace.sums.iter().map(|sum| ReductionEdge::Wrap(test, sum));
        for edge in pairs.map(|(id, _)| ReductionEdge::ThirdRow(test, id)).chain(sums) {
            if found.iter().all(|known| known.site() != edge.site()) {
                found.push(edge);
            }
        }
    }
    found
}

impl Context<'_> {
    pub(super) fn reach_edge(
        &self,
        edge: &ReductionEdge<'_>,
        random: &mut Random,
    ) -> Result<Option<Arc<Execution>>, Error> {
        let input = match *edge {
            _ if self.is_late() => None,
            ReductionEdge::ThirdRow(path, group) => {
                self.with_third_row(&path.execution, group, random)?
            }
            ReductionEdge::Wrap(path, sum) => self.with_wrap(path, sum, random),
        };
        let is_at_edge = |execution: &Arc<Execution>| {
            let (trace, site) = (&execution.run.trace, edge.site());
            let wraps =
                |sum: &Sum| sum.terms.iter().all(|it| it.value.whole() >= Some(OVER_HALF.into()));
            execution.is_clean()
                && (trace.steps.iter().any(|step| step.site == site && step.members.len() == 3)
                    || trace.sums.iter().any(|sum| sum.site == site && wraps(sum)))
        };
        Ok(input.map(|input| self.trace(input)).transpose()?.filter(is_at_edge))
    }

    fn with_third_row(
        &self,
        from: &Execution,
        group: StepId,
        random: &mut Random,
    ) -> Result<Option<Input>, Error> {
        let (rows, mut input) = (self.rows_to_copy(from, group, true, random)?, from.input.clone());
        Ok(rows
            .and_then(|rows| self.copy(from, group, &rows, true, &mut input, random).ok())
            .map(|()| input))
    }

    /// There is none if the config says that the numbers are never so large.
    fn with_wrap(&self, path: &Path, sum: &Sum, random: &mut Random) -> Option<Input> {
        let (from, trace) = (&*path.execution, &path.execution.run.trace);
        let mut hard = trace.conditions(sum.step, Reach::Members);
        hard.extend(sum.terms.iter().map(|term| term.compare(Cmp::Ge, &OVER_HALF.into())));
        let soft: Vec<Term> = trace
            .conditions(path.end.step, Reach::Context)
            .into_iter()
            .chain(guards(from))
            .collect();
        let input = self.solver(&from.input, random).solve(&hard, &soft).ok()?;
        (self.schema.strays(&input) <= self.schema.strays(&from.input)).then_some(input)
    }
}
