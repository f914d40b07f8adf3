//! Turns the rows that first took a path into a test: natural, small and quick to show a fault.
//!
//! Spare rows go first. The rest are drawn again under the path's conditions, until turning any of the
//! path's decisions the wrong way would change the output. For a row that is dropped, that takes
//! the conditions of a path that goes on from there to the output.

use super::context::Context;
use super::execution::{Execution, Path};
use super::pursue::{guards, key_of, pad};
use crate::Error;
use crate::Settings;
use crate::Site;
use crate::input::Input;
use crate::natural::Random;
use crate::scalar::Term;
use crate::trace::{Event, Fate, Pairing, Reach};

/// A test of more rows is left as it is, since each row and each draw costs runs of the whole job.
const MOST_ROWS: usize = 24;

/// The last decisions of a path that must show in the output.
const MOST_SHOWN: usize = 8;

/// The [effort](crate::effort) for drawing one test again.
const MOST_EFFORT: u64 = 400_000;

impl Context<'_> {
    /// Whether the output would change if the decision at `site` went the other way.
    pub(super) fn shows(&self, execution: &Execution, site: Site) -> bool {
        let settings = Settings {
            inverted: Some(site),
            fuel: execution.run.fuel_spent * 4 + 1000,
            ..self.settings()
        };
        let run = self.job.run(&execution.input, settings);
        !run.is_ok_and(|run| {
            run.crash.is_none()
                && run.output == execution.run.output
                && run.saved == execution.run.saved
        })
    }

    fn replay(&self, path: &Path, input: Input) -> Result<Option<Path>, Error> {
        let taken = self.trace(input)?.taking(path.id);
        Ok(taken.filter(|taken| !taken.last().lacks_other_side || path.last().lacks_other_side))
    }

    /// The path without rows that it can do without. Each input keeps one.
    fn trim(&self, path: &Path) -> Result<Path, Error> {
        let (mut best, own) =
            (path.clone(), path.execution.run.trace.rows(path.end.step, Reach::Members));
        let spare = path
            .execution
            .input
            .rows()
            .into_iter()
            .rev()
            .filter(|row| !own.contains(row) || path.end.fate >= Fate::Crash || own.len() < 12);
        for row in spare.take(MOST_ROWS) {
            let mut input = best.execution.input.clone();
            if input.table(row.table).len() > 1 {
                input.tables[row.table].remove(row.index);
                best = self.replay(path, input)?.unwrap_or(best);
            }
        }
        Ok(best)
    }

    /// `passing` are the paths that reach the output.
    pub(super) fn refine(
        &self,
        path: &Path,
        passing: &[&Path],
        random: &mut Random,
    ) -> Result<Path, Error> {
        let path = self.trim(path)?;
        let (execution, trace) = (&*path.execution, &path.execution.run.trace);
        if execution.input.size() > MOST_ROWS || execution.input.size() == 0 || self.is_late() {
            return Ok(path);
        }
        let (hard, context) = (
            trace.conditions(path.end.step, Reach::Path),
            trace.conditions(path.end.step, Reach::Context),
        );
        let decisions = path.steps(Reach::Path).filter(|(_, step)| {
            matches!(step.event, Event::Decision { .. }) && step.condition.is_some()
        });
        let mut sites: Vec<_> =
            decisions.map(|(_, step)| step.site).rev().take(MOST_SHOWN).collect();
        let mut plans = Vec::new();
        if path.end.fate == Fate::Dropped {
            // Everything else about the rows lets them through, so a wrong condition shows.
            sites.truncate(usize::from(matches!(path.last().event, Event::Decision { .. })));
            let shared = |model: &Path| {
                model
                    .last()
                    .branches
                    .iter()
                    .filter(|&branch| path.last().branches.contains(branch))
                    .count()
            };
            let mut passing = passing.to_vec();
            passing.sort_by_key(|model| {
                (
                    model.execution.input.size() > execution.input.size(),
                    std::cmp::Reverse(shared(model)),
                    model.execution.input.size(),
                )
            });
            for model in passing.into_iter().take(3) {
                let mut input = execution.input.clone();
                pad(
                    &mut input,
                    &model.execution.input,
                    model.execution.run.trace.rows(model.end.step, Reach::Context),
                );
                plans.push((input, [context.clone(), onward(&path, model)].concat()));
            }
        }
        plans.push((
            execution.input.clone(),
            context.into_iter().chain(guards(execution)).collect(),
        ));
        let (mut best, meter): (Option<(usize, Path)>, _) = (None, crate::effort::Meter::start());
        for (attempt, (input, soft)) in plans
            .iter()
            .flat_map(|plan| [plan; 3])
            .enumerate()
            .take_while(|_| meter.read() < MOST_EFFORT)
        {
            let Ok(input) = self.solver(input, random).redraw().solve(&hard, soft) else {
                continue;
            };
            let Some(candidate) = self.replay(&path, input)? else { continue };
            let shown = sites
                .iter()
                .filter(|&&site| {
                    path.end.fate >= Fate::Crash || self.shows(&candidate.execution, site)
                })
                .count();
            if shown == sites.len() {
                return Ok(candidate);
            }
            if best.as_ref().is_none_or(|best| shown > best.0) {
                best = Some((shown, candidate));
            }
            if attempt >= 5 {
                break;
            }
        }
        Ok(best.map_or(path, |best| best.1))
    }
}

/// The conditions under which the rows of a dropped path would have gone on as `model` does.
fn onward(dropped: &Path, model: &Path) -> Vec<Term> {
    let trace = &model.execution.run.trace;
    let mut conditions = trace.conditions(model.end.step, Reach::Context);
    let is_same_join = |(_, step): &(usize, &crate::trace::Step)| {
        step.place == dropped.last().place && matches!(step.event, Event::Join(Pairing::Matched))
    };
    if let Some((_, join)) = model.steps(Reach::Members).find(is_same_join) {
        conditions.retain(|it| Some(it.id()) != join.condition.as_ref().map(Term::id));
        // A join passes on its left key, but an outer join would pass on this row's.
        if let Event::Join(Pairing::RightOnly) = dropped.last().event {
            let [left, right] = join.parents.map(|parent| key_of(&model.execution, parent));
            let swap = |term: &Term| {
                left.iter().zip(right).find(|it| it.0.id() == term.id()).map(|it| it.1.clone())
            };
            let before: Vec<_> =
                trace.conditions(join.parents[0], Reach::Context).iter().map(Term::id).collect();
            conditions
                .iter_mut()
                .filter(|it| !before.contains(&it.id()))
                .for_each(|it| *it = it.replace(&swap));
        }
    }
    conditions
}
