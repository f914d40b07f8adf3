//! Tests with one row more than a `take` keeps, so that a wrong limit or a wrong order shows.

use std::sync::Arc;

use super::context::Context;
use super::execution::{Execution, Path};
use crate::Error;
use crate::input::Input;
use crate::natural::Random;
use crate::scalar::RowId;
use crate::trace::{Fate, Limit, StepId};

/// A larger limit, or a test of more rows, is not worth reading.
const LARGEST_LIMIT: usize = 20;
const MOST_ROWS: usize = 80;

/// An input, and the rows that were added to it for each new member of a group.
type Filled = (Input, Vec<Vec<RowId>>);

/// Each limit that the tests meet, with the first test that does.
pub fn limits(tests: &[Path]) -> Vec<(&Execution, Limit)> {
    let mut found: Vec<(&Execution, Limit)> = Vec::new();
    for test in tests.iter().filter(|test| test.end.fate < Fate::Crash) {
        for limit in test.execution.run.trace.limits.iter().filter(|it| it.spare < LARGEST_LIMIT) {
            if found.iter().all(|known| known.1.place != limit.place) {
                found.push((&test.execution, *limit));
            }
        }
    }
    found
}

impl Context<'_> {
    /// Rows that pass the limit, if Spark does not leave open which of them are kept.
    pub(super) fn exceed_limit(
        &self,
        from: &Execution,
        limit: Limit,
        random: &mut Random,
    ) -> Result<Option<Arc<Execution>>, Error> {
        for group in from.groups_before(limit.step).take(2) {
            let Some((input, added)) = self.fill(from, limit, group, random)? else { continue };
            // Where the order rests on counts, each newcomer needs a count of its own.
            let mut uneven = input.clone();
            for (extra, rows) in (1..).zip(added) {
                for row in rows.iter().cycle().take(extra * rows.len()) {
                    uneven.push(row.table, input.tables[row.table][row.index].clone());
                }
            }
            for input in [input, uneven].into_iter().filter(|it| it.size() <= MOST_ROWS) {
                let execution = self.trace(input)?;
                if execution.is_clean()
                    && self.expected(&execution.input)?.is_some_and(|it| it.alternatives.is_empty())
                {
                    return Ok(Some(execution));
                }
            }
            break;
        }
        Ok(None)
    }

    /// Adds members to the group till the limit is passed.
    fn fill(
        &self,
        from: &Execution,
        limit: Limit,
        group: StepId,
        random: &mut Random,
    ) -> Result<Option<Filled>, Error> {
        let Some(rows) = self.rows_to_copy(from, group, true, random)? else { return Ok(None) };
        if from.input.size() + (limit.spare + 1) * rows.len() > MOST_ROWS {
            return Ok(None);
        }
        let (mut input, mut added, mut misses) = (from.input.clone(), Vec::new(), 0);
        while added.len() <= limit.spare {
            let mut longer = input.clone();
            // `take` stops at its limit, so the last member is not seen to arrive.
            let spare = limit.spare.saturating_sub(added.len() + 1);
            let has_arrived = |execution: Arc<Execution>| {
                let mut limits = execution.run.trace.limits.iter();
                execution.is_clean()
                    && limits.any(|it| it.place == limit.place && it.spare == spare)
            };
            if self.copy(from, group, &rows, true, &mut longer, random).is_ok()
                && has_arrived(self.trace(longer.clone())?)
            {
                added.push(
                    longer.rows().into_iter().filter(|&row| input.get(row).is_none()).collect(),
                );
                input = longer;
            } else {
                misses += 1;
            }
            if misses > 2 + 2 * added.len() || self.is_late() {
                return Ok(None);
            }
        }
        Ok(Some((input, added)))
    }
}
