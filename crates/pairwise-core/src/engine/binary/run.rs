//! One run of the engine: the first suite, then turns of search and bound.

use std::cmp::Reverse;

use super::{
    board::Board,
    clique, exact,
    pack::pack,
    pairs::{Pair, Pairs},
    product,
    search::Search,
    solver::{Assignment, Lit, Solver},
};
use crate::{
    engine::{
        Effort, Progress, Settings, Solution, bits, construct::binary_rows, random::Random,
        settings::BINARY_STREAM,
    },
    limits::MAX_BINARY_SUITE_CELLS,
    problem::{Cell, Failure, Level, PackedRows, Problem},
};

/// Default effort spends this much on search for each two points, up to about three seconds.
const WORK_PER_PAIR: u64 = 2000;
const MAX_WORK: u64 = 2_000_000_000;
/// Small problems get more for each, from two milliseconds up to a tenth of a second.
const SMALL_WORK_PER_PAIR: u64 = 12_000;
const MIN_WORK: u64 = 2_000_000;
const SMALL_WORK: u64 = 100_000_000;
/// On the largest problems one row costs so much to drop that they get more, up to a minute.
const LARGE_WORK_PER_PAIR: u64 = 100;
const LARGE_WORK: u64 = 30_000_000_000;
/// Fast effort searches for about as long as the first suite took, which saves some 5% of its rows.
/// With more points or rows than these, setting the search up would take longer than that.
const FAST_WORK_PER_PAIR: u64 = 3;
const MIN_FAST_WORK: u64 = 200_000;
const MAX_FAST_POINTS: usize = 3000;
const MAX_FAST_ROWS: usize = 500;
/// Turns that search and bound take at default effort. Each bound learns from the search before it.
const ROUNDS: u64 = 4;
/// Keeps the progress display and Ctrl-C prompt.
const WORK_BETWEEN_REPORTS: u64 = 5_000_000;

pub(super) fn generate(
    problem: &Problem,
    solver: Solver,
    columns: &[usize],
    known: Option<&Solution>,
    settings: &Settings,
) -> Result<Solution, Failure> {
    let (tuples, width) = (problem.tuple_count()?, problem.sizes.len());
    let mut random = Random::new(settings.seed, BINARY_STREAM);
    let mut pairs = Pairs::new(solver, columns, &mut random)?;
    let required: Vec<_> =
        problem.required.iter().map(|row| literals(row.iter().copied())).collect();
    let watch = |rows: usize, done: f64| {
        if rows * width > MAX_BINARY_SUITE_CELLS {
            let max_cells = MAX_BINARY_SUITE_CELLS;
            return Err(Failure::TooManyRows { rows: rows as u128, max_cells });
        }
        let flow = (settings.observer)(Progress { done, rows: None, lower_bound: 1 });
        flow.continue_value().ok_or(Failure::Interrupted)
    };
    let mut clique = product::around_exclusive_points(&pairs, &mut random);
    let best = match known {
        None => pack(&mut pairs, &required, &clique, &mut random, watch)?,
        Some(known) => {
            // Packing a complete suite adds no row, but shows which pairs are impossible.
            let rows = known.rows.iter().map(|row| literals(row.into_iter().enumerate()));
            pack(&mut pairs, &rows.collect::<Vec<_>>(), &[], &mut random, |_, _| Ok(()))?
        }
    };
    clique.retain(|&pair| pairs.possible.has(pair));
    let covered = pairs.count();
    let other_bound = free_bound(&pairs).max(known.map_or(0, |known| known.lower_bound));
    let mut run = Run { pairs, settings, random, required, best, clique, other_bound };
    match run.improve() {
        Ok(()) | Err(Failure::Interrupted | Failure::TooHard) => {}
        Err(failure) => return Err(failure),
    }
    let (mut rows, mut levels) = (PackedRows::new(problem.sizes.iter().copied()), Vec::new());
    for row in &run.best {
        levels.clear();
        levels.extend((0..width).map(|column| Level::from(bits::contains(row, 2 * column + 1))));
        rows.push(&levels);
    }
    Ok(Solution { rows, covered, impossible: tuples - covered, lower_bound: run.lower_bound() })
}

fn literals(cells: impl Iterator<Item = Cell>) -> Vec<Lit> {
    cells.map(|(column, level)| 2 * column + level as usize).collect()
}

/// The rows that some columns need, of which any two can take all four pairs of values.
fn free_bound(pairs: &Pairs) -> usize {
    let mut order: Vec<usize> = (0..pairs.len()).step_by(2).collect();
    let sets = |point: usize| (pairs.possible.of(point), pairs.possible.of(point + 1));
    order.sort_by_cached_key(|&point| Reverse(bits::shared(sets(point).0, sets(point).1)));
    let (mut free, mut count) = (pairs.set_of(0..pairs.len()), 0);
    for point in order {
        if bits::contains(&free, point) && bits::contains(&free, point + 1) {
            bits::intersect(&mut free, sets(point).0);
            bits::intersect(&mut free, sets(point).1);
            count += 1;
        }
    }
    if count < 2 { 1 } else { binary_rows(count) }
}

struct Run<'a> {
    pairs: Pairs,
    settings: &'a Settings<'a>,
    random: Random,
    required: Vec<Vec<Lit>>,
    /// The smallest complete suite so far.
    best: Vec<Assignment>,
    clique: Vec<Pair>,
    /// A lower bound that holds beside the clique's.
    other_bound: usize,
}

impl Run<'_> {
    fn lower_bound(&self) -> usize {
        self.other_bound.max(self.clique.len())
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

    fn work_per_round(&self) -> u64 {
        let square = (self.pairs.len() as u64).pow(2);
        let small = (square * SMALL_WORK_PER_PAIR).clamp(MIN_WORK, SMALL_WORK);
        let large = (square * LARGE_WORK_PER_PAIR).min(LARGE_WORK);
        (square * WORK_PER_PAIR).min(MAX_WORK).max(small).max(large) / ROUNDS
    }

    fn improve(&mut self) -> Result<(), Failure> {
        let work = self.work_per_round();
        let rounds = match self.settings.effort {
            _ if self.is_finished() => return Ok(()),
            Effort::Fast => return self.search_briefly(),
            Effort::Default => ROUNDS,
            Effort::Best => u64::MAX,
        };
        self.report()?;
        let mut search = self.new_search();
        let seeded = self.clique.len();
        self.raise_bound(&search.board, work / 16);
        // Pairs that need a row each do best if they get the first rows.
        if self.clique.len() > seeded
            && 2 * self.clique.len() > self.best.len()
            && !self.is_finished()
        {
            let (progress, observer) = (self.progress(), self.settings.observer);
            let watch = |_, _| observer(progress).continue_value().ok_or(Failure::Interrupted);
            let rows =
                pack(&mut self.pairs, &self.required, &self.clique, &mut self.random, watch)?;
            if rows.len() < self.best.len() {
                self.best = rows;
                drop(search);
                search = self.new_search();
            }
        }
        for round in 0..rounds {
            if !self.shrink(&mut search, work)? {
                break;
            }
            // The bound is soon near its end, and the search is not.
            let share = if round < ROUNDS { 2 } else { 8 };
            self.raise_bound(&search.board, work.min(MAX_WORK) / share);
            // Each proof starts afresh, so each gets twice the work of the one before.
            if round >= ROUNDS && round.is_power_of_two() {
                let (bounds, progress) = (self.lower_bound()..self.best.len(), self.progress());
                let stop = || (self.settings.observer)(progress).is_break();
                let proof = exact::Proof { work: work.saturating_mul(round) / 8, stop: &stop };
                self.other_bound =
                    exact::lower_bound(&self.pairs, &self.clique, &search.board, bounds, proof);
            }
        }
        Ok(())
    }

    fn search_briefly(&mut self) -> Result<(), Failure> {
        if self.pairs.len() <= MAX_FAST_POINTS && self.best.len() <= MAX_FAST_ROWS {
            let work = (self.pairs.len() as u64).pow(2) * FAST_WORK_PER_PAIR;
            self.shrink(&mut self.new_search(), work.max(MIN_FAST_WORK))?;
        }
        Ok(())
    }

    fn new_search(&self) -> Search {
        Search::new(Board::new(&self.pairs, self.best.clone(), self.required.len()))
    }

    fn raise_bound(&mut self, board: &Board, work: u64) {
        let (pairs, random) = (&mut self.pairs, &mut self.random);
        self.clique = clique::grow(pairs, &self.clique, board, self.best.len(), work, random);
    }

    /// Says whether more work could help.
    fn shrink(&mut self, search: &mut Search, work: u64) -> Result<bool, Failure> {
        let start = search.board.work + self.pairs.solver.work;
        let (mut spent, mut reported) = (0, 0);
        self.report()?;
        while spent < work {
            if self.is_finished() || !search.step(&mut self.pairs, &mut self.random)? {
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
