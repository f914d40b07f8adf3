//! Pairs of on/off columns under many constraints, as in the feature models of product lines.
//!
//! There most pairs imply or exclude others, and one change drags many cells along, so this
//! engine works by unit propagation throughout. [`pairs`] simplifies, [`pack`] makes the first
//! suite, and then [`search`] shrinks it while [`clique`] raises the lower bound, until they meet
//! or the work is spent. Every row is valid at all times.

mod board;
mod clique;
mod cnf;
mod pack;
mod pairs;
mod search;
mod solver;
#[cfg(test)]
mod tests;

use self::{board::Board, pairs::Pairs, search::Search, solver::Assignment};
use super::{Effort, Progress, Settings, Solution, bits, construct::binary_rows, random::Random};
use crate::{
    limits::MAX_SUITE_CELLS,
    problem::{Cell, Failure, Level, Problem},
};

/// Smaller problems are left to the general engine.
const MIN_COLUMNS: usize = 24;
/// Steps of about a nanosecond, at default effort: for each two points, and their bounds. Small
/// problems get more for each, up to a tenth of a second.
const WORK_PER_PAIR: u64 = 2000;
const SMALL_WORK_PER_PAIR: u64 = 12_000;
const SMALL_WORK: u64 = 100_000_000;
const MIN_WORK: u64 = 2_000_000;
const MAX_WORK: u64 = 3_000_000_000;
/// On the largest problems, dropping one row alone takes some steps for each two points.
const LEAST_WORK_PER_PAIR: u64 = 200;
/// Turns that search and bound take at default effort.
const ROUNDS: u64 = 4;
const WORK_BETWEEN_REPORTS: u64 = 5_000_000;

fn is_binary(problem: &Problem) -> bool {
    let sizes = &problem.sizes;
    sizes.len() >= MIN_COLUMNS && !problem.rules.is_empty() && sizes.iter().all(|&size| size <= 2)
}

pub(super) fn applies(problem: &Problem) -> bool {
    is_binary(problem) && matches!(&problem.essential_groups()[..], [only] if only.strength == 2)
}

/// The cells that no valid row holds, if this engine can tell.
pub(super) fn dead_cells(problem: &Problem) -> Option<Vec<Cell>> {
    let mut solver = is_binary(problem).then(|| cnf::solver(problem))??;
    let columns: Vec<usize> = (0..problem.sizes.len()).collect();
    let random = &mut Random::new(testkit_model::Seed(0), 0);
    let dead = pairs::dead_literals(&mut solver, &columns, random).ok()?.into_iter();
    let dead = dead.filter(|lit| lit % 2 < problem.sizes[lit / 2]);
    Some(dead.map(|lit| (lit / 2, (lit % 2) as Level)).collect())
}

/// Nothing if the rules are hard or forbid what is asked; the general engine then solves or explains.
pub(super) fn solve(problem: &Problem, settings: &Settings) -> Result<Option<Solution>, Failure> {
    let Some(solver) = cnf::solver(problem) else { return Ok(None) };
    match generate(problem, solver, settings) {
        Err(Failure::Unsatisfiable { .. } | Failure::RequiredRow { .. } | Failure::TooHard) => {
            Ok(None)
        }
        outcome => outcome.map(Some),
    }
}

fn generate(
    problem: &Problem,
    solver: solver::Solver,
    settings: &Settings,
) -> Result<Solution, Failure> {
    let (tuples, width) = (problem.tuple_count()?, problem.sizes.len());
    let random = &mut Random::new(settings.seed, 1);
    let mut pairs = Pairs::new(solver, &problem.essential_groups()[0].columns, random)?;
    let literals =
        |row: &[Cell]| row.iter().map(|&(column, level)| 2 * column + level as usize).collect();
    let required: Vec<_> = problem.required.iter().map(|row| literals(row)).collect();
    let watch = |rows: usize, done: f64| {
        if rows * width > MAX_SUITE_CELLS {
            return Err(Failure::TooLarge { tuples: tuples.into(), is_exact: true });
        }
        let flow = (settings.observer)(Progress { done, rows: None, lower_bound: 1 });
        if flow.is_break() { Err(Failure::Interrupted) } else { Ok(()) }
    };
    let best = pack::pack(&mut pairs, &required, &[], random, watch)?;
    let covered = pairs.count();
    let mut run =
        Run { floor: free_bound(&pairs), pairs, settings, best, clique: Vec::new(), required };
    match run.improve(random) {
        Ok(()) | Err(Failure::Interrupted | Failure::TooHard) => {}
        Err(failure) => return Err(failure),
    }
    let mut cells = Vec::with_capacity(run.best.len() * width);
    for row in &run.best {
        cells.extend((0..width).map(|column| Level::from(bits::contains(row, 2 * column + 1))));
    }
    Ok(Solution { cells, covered, impossible: tuples - covered, lower_bound: run.lower_bound() })
}

/// What some columns need of which any two can take all four pairs of values.
fn free_bound(pairs: &Pairs) -> usize {
    let mut order: Vec<usize> = (0..pairs.len()).step_by(2).collect();
    let sets = |point: usize| (pairs.possible.of(point), pairs.possible.of(point + 1));
    order.sort_by_cached_key(|&point| {
        std::cmp::Reverse(pairs::shared(sets(point).0, sets(point).1))
    });
    let (mut free, mut count) = (pairs.set_of(0..pairs.len()), 0);
    for point in order {
        if bits::contains(&free, point) && bits::contains(&free, point + 1) {
            free = bits::both(&free, &bits::both(sets(point).0, sets(point).1));
            count += 1;
        }
    }
    if count < 2 { 1 } else { binary_rows(count) }
}

struct Run<'a> {
    pairs: Pairs,
    settings: &'a Settings<'a>,
    required: Vec<Vec<solver::Lit>>,
    /// The smallest complete suite so far.
    best: Vec<Assignment>,
    clique: Vec<pairs::Pair>,
    /// A lower bound that holds beside the clique's.
    floor: usize,
}

impl Run<'_> {
    fn lower_bound(&self) -> usize {
        self.floor.max(self.clique.len())
    }

    fn is_finished(&self) -> bool {
        self.best.len() <= self.lower_bound().max(self.required.len())
    }

    fn progress(&self) -> Progress {
        Progress { done: 1.0, rows: Some(self.best.len()), lower_bound: self.lower_bound() }
    }

    fn report(&self) -> Result<(), Failure> {
        (self.settings.observer)(self.progress()).continue_value().ok_or(Failure::Interrupted)
    }

    fn improve(&mut self, random: &mut Random) -> Result<(), Failure> {
        let square = (self.pairs.len() as u64).pow(2);
        let work = (square * WORK_PER_PAIR)
            .max(SMALL_WORK.min(square * SMALL_WORK_PER_PAIR))
            .clamp(MIN_WORK, MAX_WORK)
            .max(square * LEAST_WORK_PER_PAIR)
            / ROUNDS;
        let mut search =
            Search::new(Board::new(&self.pairs, self.best.clone()), self.required.len());
        self.raise_bound(&search.board, work / 64, random);
        // Pairs that need a row each do best if they get the first rows.
        // That doubles the time of fast effort, which is not worth it near the bound.
        let is_near =
            self.settings.effort == Effort::Fast && 8 * self.clique.len() > 7 * self.best.len();
        if !self.is_finished() && !is_near && 2 * self.clique.len() > self.best.len() {
            let (progress, observer) = (self.progress(), self.settings.observer);
            let watch = |_, _| observer(progress).continue_value().ok_or(Failure::Interrupted);
            let rows = pack::pack(&mut self.pairs, &self.required, &self.clique, random, watch)?;
            if rows.len() < self.best.len() {
                self.best = rows;
                search =
                    Search::new(Board::new(&self.pairs, self.best.clone()), self.required.len());
            }
        }
        let rounds = match self.settings.effort {
            Effort::Fast => return self.shrink(&mut search, work / 64, random).map(drop),
            Effort::Default => ROUNDS,
            Effort::Best => u64::MAX,
        };
        for _ in 0..rounds {
            if !self.shrink(&mut search, work, random)? {
                break;
            }
            self.raise_bound(&search.board, (work / 2).min(MAX_WORK / 4), random);
        }
        Ok(())
    }

    fn raise_bound(&mut self, board: &Board, work: u64, random: &mut Random) {
        self.clique =
            clique::grow(&mut self.pairs, &self.clique, board, self.best.len(), work, random);
    }

    /// Says whether more work could help.
    fn shrink(
        &mut self,
        search: &mut Search,
        work: u64,
        random: &mut Random,
    ) -> Result<bool, Failure> {
        let start = search.board.work + self.pairs.solver.work;
        let (mut spent, mut reported) = (0, 0);
        self.report()?;
        while spent < work {
            if self.is_finished() || !search.step(&mut self.pairs, random)? {
                return Ok(false);
            } else if search.board.gaps.is_empty() {
                self.best = search.board.suite();
            }
            spent = search.board.work + self.pairs.solver.work - start;
            if spent > reported + WORK_BETWEEN_REPORTS {
                reported = spent;
                self.report()?;
            }
        }
        Ok(true)
    }
}
