//! Gives Spark the last word on new tests.

use natsym_core::subject::Thrown;

use super::Spark;
use super::verify::Outcome;
use crate::Place;
use crate::{Crash, Error, Expected, Job, Status, Suite, Test, TestKind};

impl Spark {
    /// Runs a new suite on Spark, and makes each test expect what Spark gave. Where natsym expected
    /// something else, that goes in [`Suite::disagreements`], and the test covers nothing.
    pub fn confirm(
        &self,
        job: &Job,
        suite: &mut Suite,
        stop: &dyn Fn() -> bool,
    ) -> Result<(), Error> {
        let outcomes = self.outcomes(&[(job, &suite.tests)], stop)?.remove(0)?;
        let mut is_disputed = Vec::new();
        for (test, outcome) in suite.tests.iter_mut().zip(outcomes) {
            is_disputed.push(outcome.fault.is_some());
            suite.disagreements.extend(outcome.fault.clone().map(|how| (test.name.clone(), how)));
            adopt(test, outcome);
            test.expected.confirmed_by = Some(self.to_string());
        }
        for branch in suite.branches.iter_mut().filter(|_| is_disputed.contains(&true)) {
            // A proof rests on natsym's reading of the job, which is now in doubt.
            if branch.tests.iter().all(|&test| is_disputed[test]) {
                branch.status = Status::Unreached;
            }
        }
        for gap in suite.gaps.iter_mut().filter(|_| is_disputed.contains(&true)) {
            gap.status = Status::Unreached;
        }
        Ok(())
    }
}

fn adopt(test: &mut Test, Outcome { fault, output, crash }: Outcome) {
    let expected = &mut test.expected;
    if fault.is_none() {
        if crash.is_none() {
            expected.prefer(output);
        }
        return;
    }
    let mut own = Expected::default();
    (own.args, own.paths) = (expected.args.take(), std::mem::take(&mut expected.paths));
    (own.output, own.any_order) = (output, expected.any_order);
    own.crash = crash.map(|[class, message]| {
        Crash::at(Place::default(), Thrown { class, message, ..Thrown::default() })
    });
    test.kind = if own.crash.is_some() { TestKind::Crash } else { TestKind::Path };
    test.condition =
        vec!["Spark does not agree with natsym on these rows, so their path is not known".into()];
    *expected = own;
}
