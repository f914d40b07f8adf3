//! Runs the job on behalf of the search.

use std::sync::Arc;
use std::time::Instant;

use super::execution::Execution;
use super::options::Options;
use crate::expected::{Expected, expected, whole_run};
use crate::input::Input;
use crate::natural::Schema;
use crate::{Error, ErrorKind, Settings, Subject};

/// The most expressions that a run may evaluate during the search.
const FUEL: u64 = 2_000_000;

/// What every part of the search needs, and none changes.
pub struct Context<'a> {
    pub job: &'a dyn Subject,
    pub options: &'a Options,
    pub schema: Schema,
    /// When the present phase of the search ends.
    pub deadline: Instant,
    /// When all work ends.
    pub last_moment: Instant,
}

impl Context<'_> {
    pub fn settings(&self) -> Settings {
        Settings {
            loop_bound: self.options.loop_bound,
            deadline: Some(self.deadline),
            ..Settings::concrete(FUEL)
        }
    }

    pub fn trace(&self, input: Input) -> Result<Arc<Execution>, Error> {
        let run = self.job.run(&input, Settings { traced: true, ..self.settings() })?;
        crate::effort::add(run.fuel_spent);
        Ok(Arc::new(Execution { input, run }))
    }

    /// `None` if the time ran out, or the result is in doubt.
    pub fn expected(&self, input: &Input) -> Result<Option<Expected>, Error> {
        match expected(self.job, input, Some(self.last_moment)) {
            Err(_) if Instant::now() >= self.last_moment => Ok(None),
            // A crash of which it is not sure that Spark would meet it makes no test.
            Err(error)
                if error.kind() == ErrorKind::Unsupported
                    && self.job.run(input, whole_run(input))?.crash.is_some() =>
            {
                Ok(None)
            }
            result => result.map(Some),
        }
    }

    pub fn is_late(&self) -> bool {
        Instant::now() > self.deadline
    }
}
