//! Runs the stages in order, and shares the work out among them.
//!
//! 1. [`first_suites`] gets a complete suite quickly, from a construction or by growing one.
//! 2. [`improve`] fits more constructions to the model and has `reduce` search from the best of them,
//!    until the lower bound is met or the work is spent.
//! 3. [`solve`] spends the cells that are left on the user's weights, and sorts the rows.
//!
//! Pairs of many constrained on/off columns go to `binary` in place of the first two steps.
//!
//! From the first step on, the [`Job`] holds a complete, valid suite, and takes only smaller ones. So
//! a run that is interrupted, or meets a question too hard for the solver, still has its answer.

use itertools::Itertools;

use super::{
    binary, bound,
    construct::Constructor,
    fixed_columns,
    incidence::Incidence,
    job::Job,
    order,
    queries::checked_oracle,
    random::Random,
    reduce,
    settings::{BOUND_STREAM, Effort, GENERAL_STREAM, Settings, Solution, WEIGHTS_STREAM},
    space::Space,
    starts,
};
use crate::{
    limits::MAX_SUITE_CELLS,
    problem::{Failure, Level, PackedRows, Problem},
};

/// Work is counted in steps of a few nanoseconds. Default effort gives each search from about two
/// milliseconds to about a second, by the number of tuples.
const MIN_WORK: u64 = 500_000;
const WORK_PER_TUPLE: u64 = 100;
const MAX_WORK: u64 = 300_000_000;
/// Days of search. Best effort comes this far sooner only when it has nothing left to try.
const ENDLESS_WORK: u64 = 1 << 46;
/// Searches that run side by side. The rows depend on it, so it does not follow the number of cores.
const DEFAULT_WORKERS: usize = 2;
/// Setting up a search may always cost this much, which is under a tenth of a second. It may cost
/// several times the search's own work for a grown suite, which has many rows to lose.
const FREE_SETUP_WORK: u64 = 40 * MIN_WORK;
const GROWN_SETUP_FACTOR: u64 = 8;

/// Up to this many tuples, growing a suite costs too little to skip.
const CHEAP_TUPLES: u64 = 20_000;
/// Past this many, it takes many seconds, and any construction that is near it is taken instead.
const DEAR_TUPLES: u64 = 1 << 28;

/// On feature models up to these sizes the general search is cheap, and at times saves a row.
const MAX_COLUMNS_FOR_BOTH: usize = 200;
const MAX_ROWS_FOR_BOTH: usize = 500;
/// The clique saves no row, so it gets a small part of the search's work. A proof can end the
/// search at best effort, and gets about a third of the time: its steps are shorter.
const CLIQUE_SHARE: u64 = 2;
const PROOF_WORK_PER_WORK: u64 = 4;

pub(crate) fn generate(problem: &Problem, settings: &Settings) -> Result<Solution, Failure> {
    match fixed_columns::solve_without(problem, settings, solve)? {
        Some(solution) => Ok(solution),
        None => solve(problem, settings),
    }
}

fn solve(problem: &Problem, settings: &Settings) -> Result<Solution, Failure> {
    let tuples = problem.tuple_count()?;
    let space = Space::new(&problem.sizes, &problem.essential_groups());
    let widest = space.demands.iter().map(|demand| space.widest_set(demand)).max().unwrap_or(1);
    if widest * space.width() as u128 > MAX_SUITE_CELLS as u128 {
        return Err(Failure::TooManyRows { rows: widest, max_cells: MAX_SUITE_CELLS });
    }
    let mut solution = match binary::applies(problem) {
        true => solve_binary(problem, &space, tuples, settings)?,
        false => solve_general(problem, &space, tuples, None, settings)?,
    };
    if Incidence::fits(&space, solution.rows.len()) {
        if !problem.weights.is_empty() {
            let job = Job::new(problem, &space, checked_oracle(problem)?, settings);
            let random = &mut Random::new(settings.seed, WEIGHTS_STREAM);
            let cells = reduce::apply_weights(&job, &solution.rows.to_cells(), random);
            solution.rows = PackedRows::from_cells(&problem.sizes, &cells);
        }
        if settings.effort != Effort::Fast {
            let cells = solution.rows.to_cells();
            let cells = order::most_coverage_first(&space, &cells, problem.required.len());
            solution.rows = PackedRows::from_cells(&problem.sizes, &cells);
        }
    }
    Ok(solution)
}

/// Runs the engine for feature models, and the general one too where that may do better.
fn solve_binary(
    problem: &Problem,
    space: &Space,
    tuples: u64,
    settings: &Settings,
) -> Result<Solution, Failure> {
    let has_few_rules = 4 * problem.rules.len() <= space.width();
    let is_small = space.width() <= MAX_COLUMNS_FOR_BOTH && settings.effort != Effort::Fast;
    // Only the last run may search without end.
    let bounded = match settings.effort {
        Effort::Best if has_few_rules || is_small => {
            Settings { effort: Effort::Default, ..*settings }
        }
        _ => Settings { ..*settings },
    };
    let Some(mut solution) = binary::solve(problem, None, &bounded)? else {
        return solve_general(problem, space, tuples, None, settings);
    };
    let is_optimal = |solution: &Solution| solution.rows.len() == solution.lower_bound;
    if !is_optimal(&solution) && solution.rows.len() <= MAX_ROWS_FOR_BOTH {
        if has_few_rules {
            // A construction is then a good start at any width.
            return solve_general(problem, space, tuples, Some(solution), settings);
        } else if is_small {
            solution = solve_general(problem, space, tuples, Some(solution), &bounded)?;
        }
    }
    if is_optimal(&solution) || bounded.effort == settings.effort {
        return Ok(solution);
    }
    Ok(binary::solve(problem, Some(&solution), settings)?.unwrap_or(solution))
}

/// The general engine, which does no worse than a `known` solution.
fn solve_general(
    problem: &Problem,
    space: &Space,
    tuples: u64,
    known: Option<Solution>,
    settings: &Settings,
) -> Result<Solution, Failure> {
    let job = &Job::new(problem, space, checked_oracle(problem)?, settings);
    let random = &mut Random::new(settings.seed, GENERAL_STREAM);
    if let Some(known) = &known {
        job.offer(&known.rows.to_cells());
        job.lower_bound.set(known.lower_bound);
    }
    let (first, impossible) = first_suites(job, tuples, random)?;
    let impossible = known.map_or(impossible, |known| known.impossible);
    job.raise_bound(bound::lower_bound(job));
    if settings.effort != Effort::Fast {
        match improve(job, first, tuples, settings, random) {
            Ok(()) | Err(Failure::Interrupted | Failure::TooHard) => {}
            Err(failure) => return Err(failure),
        }
    }
    let rows = PackedRows::from_cells(&problem.sizes, &job.best.take());
    Ok(Solution {
        rows,
        covered: tuples - impossible,
        impossible,
        lower_bound: job.lower_bound.get(),
    })
}

/// Gives the job a complete suite, quickly. Returns the grown one, unless a construction made
/// growing pointless, and the number of impossible tuples.
fn first_suites(
    job: &Job,
    tuples: u64,
    random: &mut Random,
) -> Result<(Option<Vec<Level>>, u64), Failure> {
    if let Some(given) = starts::already_complete(job)? {
        job.offer(&given.cells);
        return Ok((None, given.impossible));
    }
    if let Some(shape) = starts::plain_shape(job) {
        let stop = || job.stopped(0.0);
        let mut constructor = Constructor {
            random: random.fork(),
            work: (tuples * 8).min(MAX_WORK / 4),
            stop: &stop,
        };
        if let Some(array) = constructor.smallest(shape, shape.greedy_rows() * 3 / 2) {
            let worth_growing = tuples <= CHEAP_TUPLES
                || tuples <= DEAR_TUPLES && array.len() > shape.greedy_rows();
            job.offer(&starts::filled(array, shape.levels, random));
            if !worth_growing {
                return Ok((None, 0));
            }
        }
    }
    match starts::grown(job, starts::zero_sum_rows(job), random) {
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
    settings: &Settings,
    random: &mut Random,
) -> Result<(), Failure> {
    let mut work = (tuples * WORK_PER_TUPLE + MIN_WORK).min(MAX_WORK);
    let mut workers = DEFAULT_WORKERS;
    let bound_random = &mut Random::new(settings.seed, BOUND_STREAM);
    while !job.finished() {
        let best = job.best.borrow().clone();
        let rows = best.len() / job.space.width();
        // Search can make up for a start that is a quarter or a third larger, but seldom for more.
        let mut suites = starts::constructed(job, rows + rows / 4, work / 2, random)?;
        let smallest = job.best.borrow().len();
        // The best so far goes first, or second if a construction has just beaten it.
        suites.insert(suites.len().min(usize::from(smallest < best.len())), best);
        suites.extend(grown.clone());
        // Search takes a tenth or more off a grown suite, but little off a large construction.
        let pays = |suite: &Vec<Level>| {
            let constructed = starts::plain_shape(job).is_some() && grown.as_ref() != Some(suite);
            let setting_up = reduce::setup_work(job.space, suite.len() / job.space.width());
            setting_up
                <= (work + FREE_SETUP_WORK) * if constructed { 1 } else { GROWN_SETUP_FACTOR }
        };
        suites.retain(|suite| {
            suite.len() <= smallest * 4 / 3
                && Incidence::fits(job.space, suite.len() / job.space.width())
                && pays(suite)
        });
        let suites: Vec<_> = suites.into_iter().unique().collect();
        reduce::reduce(job, &suites, workers, work, random)?;
        if !job.finished() {
            let proof =
                binary::Proof { work: work * PROOF_WORK_PER_WORK, stop: &|| job.stopped(0.0) };
            let proof = (settings.effort == Effort::Best).then_some(proof);
            let bound = binary::lower_bound(
                job.problem,
                &job.best.borrow(),
                work / CLIQUE_SHARE,
                proof,
                bound_random,
            );
            job.raise_bound(bound.unwrap_or(0));
        }
        if settings.effort != Effort::Best || work > ENDLESS_WORK {
            break;
        }
        work *= 2;
        workers = rayon::current_num_threads().max(DEFAULT_WORKERS);
    }
    Ok(())
}
