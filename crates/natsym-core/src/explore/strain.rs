//! Tests that strain a reduction: three rows, which show whether its order matters, and two whose
//! sum is too large for an `Int`.

use std::sync::Arc;

use super::pursue::guards;
use super::{Context, Path, Specimen};
use crate::natural::Random;
use crate::scalar::{Cmp, Term};
use crate::trace::{Event, Fate, Reach, StepId, Sum};
use crate::{Error, Input, Site};

/// Two numbers from here up make a sum that wraps.
const OVER_HALF: i32 = 1_200_000_000;

pub enum Strain<'p> {
    ThirdRow(&'p Path, StepId),
    Wrap(&'p Path, &'p Sum),
}

impl Strain<'_> {
    pub fn site(&self) -> Site {
        match *self {
            Self::ThirdRow(path, group) => path.specimen.step(group).site,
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
pub fn strains(tests: &[Path]) -> Vec<Strain<'_>> {
    let mut found: Vec<Strain<'_>> = Vec::new();
    for test in tests.iter().filter(|test| test.end.fate < Fate::Crash) {
        let pairs = test.steps(Reach::Members).filter(|(_, step)| {
            matches!(step.event, Event::Group { marked: true, .. }) && step.members.len() == 2
        });
        let sums = test.specimen.run.trace.sums.iter().map(|sum| Strain::Wrap(test, sum));
        for strain in pairs.map(|(id, _)| Strain::ThirdRow(test, id)).chain(sums) {
            if found.iter().all(|known| known.site() != strain.site()) {
                found.push(strain);
            }
        }
    }
    found
}

impl Context<'_> {
    pub(super) fn strain(
        &self,
        strain: &Strain<'_>,
        random: &mut Random,
    ) -> Result<Option<Arc<Specimen>>, Error> {
        let input = match *strain {
            _ if self.is_late() => None,
            Strain::ThirdRow(path, group) => self.with_third_row(&path.specimen, group, random)?,
            Strain::Wrap(path, sum) => self.with_wrap(path, sum, random),
        };
        let is_strained = |specimen: &Arc<Specimen>| {
            let (trace, site) = (&specimen.run.trace, strain.site());
            let wraps =
                |sum: &Sum| sum.terms.iter().all(|it| it.value.whole() >= Some(OVER_HALF.into()));
            specimen.is_clean()
                && (trace.steps.iter().any(|step| step.site == site && step.members.len() == 3)
                    || trace.sums.iter().any(|sum| sum.site == site && wraps(sum)))
        };
        Ok(input.map(|input| self.trace(input)).transpose()?.filter(is_strained))
    }

    fn with_third_row(
        &self,
        from: &Specimen,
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
        let (from, trace) = (&*path.specimen, &path.specimen.run.trace);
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
