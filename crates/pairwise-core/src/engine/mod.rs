//! Turns a [`Problem`] into rows.

mod ask;
mod binary;
mod bits;
mod bound;
mod constants;
mod construct;
mod gaps;
mod greedy;
mod grid;
mod grow;
mod job;
mod locate;
mod oracle;
mod order;
mod prefixes;
mod random;
mod reduce;
mod space;
mod starts;
#[cfg(test)]
mod tests;

use std::ops::ControlFlow;

use itertools::Itertools;
use testkit_model::Seed;

#[cfg(feature = "starter-search")]
pub use self::construct::starters::search::search_starters;
use self::{
    ask::checked_oracle, construct::Builder, grid::Grid, job::Job, random::Random, space::Space,
};
pub(crate) use self::{
    ask::{Completer, check, dead_cells, explain},
    greedy::Greedy,
    locate::{Results, locate},
};
use crate::{
    limits::MAX_SUITE_CELLS,
    problem::{Failure, Level, Problem},
};

/// Work is counted in steps of a few nanoseconds. Default effort gives each search from about two
/// milliseconds to about a second, by the number of tuples.
const MIN_WORK: u64 = 500_000;
const WORK_PER_TUPLE: u64 = 100;
const MAX_WORK: u64 = 300_000_000;
/// Days of search. Best effort comes this far sooner only when it has nothing left to try.
const ENDLESS_WORK: u64 = 1 << 46;
const DEFAULT_LANES: usize = 2;

/// Up to this many tuples, growing a suite costs too little to skip.
const CHEAP_TUPLES: u64 = 20_000;
/// Past this many, it takes many seconds, and any construction that is near it is taken instead.
const DEAR_TUPLES: u64 = 1 << 28;

/// Up to this many columns, the general search may still improve on that for on/off columns.
const MAX_COLUMNS_FOR_BOTH: usize = 200;

/// How much work goes into making a suite small.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Effort {
    /// The first complete suite.
    Fast,
    /// A fixed amount of search that scales with the model, so the result is reproducible.
    #[default]
    Default,
    /// Search until the suite is proved optimal or the time is up.
    Best,
}

/// How far generation has come.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Progress {
    /// The share of the first complete suite that is built, from 0 to 1.
    pub done: f64,
    /// The size of the best complete suite so far.
    pub rows: Option<usize>,
    /// A size that no suite can go below.
    pub lower_bound: usize,
}

pub(crate) struct Settings<'a> {
    pub effort: Effort,
    pub seed: Seed,
    /// Breaks to take the best complete suite so far.
    pub observer: &'a (dyn Fn(Progress) -> ControlFlow<()> + Sync),
}

#[derive(Default)]
pub(crate) struct Solution {
    /// Row after row.
    pub cells: Vec<Level>,
    pub covered: u64,
    pub impossible: u64,
    /// What coverage alone needs, whatever rows are required.
    pub lower_bound: usize,
}

pub(crate) fn generate(problem: &Problem, settings: &Settings) -> Result<Solution, Failure> {
    constants::solve_without(problem, settings)?.map_or_else(|| solve(problem, settings), Ok)
}

fn solve(problem: &Problem, settings: &Settings) -> Result<Solution, Failure> {
    let tuples = problem.tuple_count()?;
    let space = Space::new(&problem.sizes, &problem.essential_groups());
    let widest = space.demands.iter().map(|demand| space.widest_set(demand)).max().unwrap_or(1);
    if widest * space.width() as u128 > MAX_SUITE_CELLS as u128 {
        return Err(Failure::TooLarge { tuples: tuples.into(), is_exact: true });
    }
    // With few rules, a construction is a good start at any size.
    let tries_both = 4 * problem.rules.len() <= space.width()
        || space.width() <= MAX_COLUMNS_FOR_BOTH && settings.effort != Effort::Fast;
    let mut packed = None;
    if binary::applies(problem) {
        // Where both engines run, the endless search is the general one's.
        let effort = if tries_both && settings.effort == Effort::Best {
            Effort::Default
        } else {
            settings.effort
        };
        packed = binary::solve(problem, &Settings { effort, ..*settings })?;
    }
    let is_final = |packed: &mut Solution| {
        problem.weights.is_empty()
            && (!tries_both || packed.cells.len() == packed.lower_bound * space.width())
    };
    if let Some(packed) = packed.take_if(is_final) {
        return Ok(ordered(packed, problem, &space, settings));
    }
    let job = &Job::new(problem, &space, checked_oracle(problem)?, settings);
    let random = &mut Random::new(settings.seed, 0);
    if let Some(packed) = &packed {
        job.offer(&packed.cells);
        job.lower_bound.set(packed.lower_bound);
    }
    let (first, impossible) = first_suites(job, tuples, random)?;
    let impossible = packed.map_or(impossible, |packed| packed.impossible);
    job.lower_bound.set(job.lower_bound.get().max(bound::lower_bound(job)));
    if settings.effort != Effort::Fast {
        match improve(job, first, tuples, settings.effort, random) {
            Ok(()) | Err(Failure::Interrupted | Failure::TooHard) => {}
            Err(failure) => return Err(failure),
        }
    }
    let mut cells = job.best.take();
    if Grid::fits(&space, &cells) && !problem.weights.is_empty() {
        cells = reduce::favour(job, &cells, random);
    }
    let (covered, lower_bound) = (tuples - impossible, job.lower_bound.get());
    Ok(ordered(Solution { cells, covered, impossible, lower_bound }, problem, &space, settings))
}

fn ordered(
    mut solution: Solution,
    problem: &Problem,
    space: &Space,
    settings: &Settings,
) -> Solution {
    if settings.effort != Effort::Fast && Grid::fits(space, &solution.cells) {
        solution.cells = order::most_coverage_first(space, &solution.cells, problem.required.len());
    }
    solution
}

/// Gives the job a complete suite, quickly. Returns the grown one, unless a construction made
/// growing pointless, and the number of impossible tuples.
fn first_suites(
    job: &Job,
    tuples: u64,
    random: &mut Random,
) -> Result<(Option<Vec<Level>>, u64), Failure> {
    if let Some(shape) = starts::plain_shape(job) {
        let stop = || job.stopped(0.0);
        let mut builder =
            Builder { random: random.fork(), work: (tuples * 8).min(MAX_WORK / 4), stop: &stop };
        if let Some(array) = builder.smallest(shape, shape.greedy_rows() * 3 / 2) {
            let worth_growing = tuples <= CHEAP_TUPLES
                || tuples <= DEAR_TUPLES && array.len() > shape.greedy_rows();
            job.offer(&starts::filled(array, shape.levels, random));
            if !worth_growing {
                return Ok((None, 0));
            }
        }
    }
    match starts::grown(job, std::iter::empty(), random) {
        Ok(grown) => {
            job.offer(&grown.cells);
            Ok((Some(grown.cells), grown.impossible))
        }
        Err(Failure::Interrupted) if job.rows().is_some() => Ok((None, 0)),
        Err(failure) => Err(failure),
    }
}

/// Constructs and searches: once at default effort, and with ever more work at best effort.
fn improve(
    job: &Job,
    grown: Option<Vec<Level>>,
    tuples: u64,
    effort: Effort,
    random: &mut Random,
) -> Result<(), Failure> {
    let mut work = (tuples * WORK_PER_TUPLE + MIN_WORK).min(MAX_WORK);
    let mut lanes = DEFAULT_LANES;
    while !job.finished() {
        let best = job.best.borrow().clone();
        let rows = best.len() / job.space.width();
        let mut suites = starts::constructed(job, rows + rows / 4, work / 2, random)?;
        let smallest = job.best.borrow().len();
        suites.insert(suites.len().min(usize::from(smallest < best.len())), best);
        suites.extend(grown.clone());
        // Search takes a tenth or more off a grown suite, but little off a large construction.
        let pays = |suite: &Vec<Level>| {
            let constructed = starts::plain_shape(job).is_some() && grown.as_ref() != Some(suite);
            let setting_up = reduce::survey_work(job.space, suite.len() / job.space.width());
            setting_up <= (work + 40 * MIN_WORK) * if constructed { 1 } else { 8 }
        };
        suites.retain(|suite| {
            suite.len() <= smallest * 4 / 3 && Grid::fits(job.space, suite) && pays(suite)
        });
        let suites: Vec<_> = suites.into_iter().unique().collect();
        reduce::reduce(job, &suites, lanes, work, random)?;
        if effort != Effort::Best || work > ENDLESS_WORK {
            break;
        }
        work *= 2;
        lanes = rayon::current_num_threads().max(DEFAULT_LANES);
    }
    Ok(())
}
