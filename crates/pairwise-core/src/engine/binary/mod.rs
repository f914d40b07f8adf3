//! Pairs of on/off columns under many constraints, as in the feature models of product lines.
//!
//! There most pairs imply or exclude others, and one change drags many cells along, so this
//! engine works by unit propagation throughout. Its outline is Sammy's (Fekete, Keldenich, Krupke
//! and Perk, "Efficient heuristics and exact methods for pairwise interaction sampling", ALENEX
//! 2026), with local search in place of a SAT solver over several rows:
//!
//! 1. [`cnf`] and [`pairs`] turn the rules into clauses and simplify what is to be covered.
//! 2. [`product`] finds pairs that need a row each, and [`pack`] builds a suite around them.
//! 3. [`search`] shrinks the suite while [`clique`] raises the lower bound, until they meet or the
//!    work is spent. At best effort, [`exact`] tries to close what gap is left.
//!
//! Every row is valid at all times. Work is counted in steps of about a nanosecond, never by the
//! clock, so the rows depend only on the problem and the seed.

mod board;
mod clique;
mod cnf;
mod exact;
mod matrix;
mod pack;
mod pairs;
mod product;
mod run;
mod search;
mod solver;
#[cfg(test)]
mod tests;
mod uncovered;

use itertools::Itertools;

pub(super) use self::exact::Proof;
use self::{board::Board, cnf::Numbering, matrix::Matrix, pairs::Pairs, solver::Assignment};
use super::{Settings, Solution, bits, random::Random};
use crate::problem::{Cell, Failure, Level, Problem};

/// With fewer columns the general engine is as quick, and its suites are as small.
const MIN_COLUMNS: usize = 24;
/// A column has a clause for each two of its levels, and the matrices a bit for each two points.
/// Past these sizes, setting up the bound for the general engine would cost more than its search.
const MAX_LEVELS_FOR_BOUND: usize = 64;
const MAX_VARIABLES_FOR_BOUND: usize = 2000;
/// The search for a clique cannot be stopped, and has found what it will in a fifth of a second.
const MAX_CLIQUE_WORK: u64 = 200_000_000;

fn is_binary(problem: &Problem) -> bool {
    let sizes = &problem.sizes;
    sizes.len() >= MIN_COLUMNS && !problem.rules.is_empty() && sizes.iter().all(|&size| size <= 2)
}

/// The columns whose pairs are all that the problem asks for.
fn paired_columns(problem: &Problem) -> Option<Vec<usize>> {
    let only = problem.essential_groups().into_iter().exactly_one().ok()?;
    (only.strength == 2).then_some(only.columns)
}

pub(super) fn applies(problem: &Problem) -> bool {
    is_binary(problem) && paired_columns(problem).is_some()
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

/// Solves a problem to which this engine [`applies`], and does no worse than a `known` solution.
/// Nothing if the rules are hard or forbid what is asked; the general engine then solves or explains.
pub(super) fn solve(
    problem: &Problem,
    known: Option<&Solution>,
    settings: &Settings,
) -> Result<Option<Solution>, Failure> {
    let (Some(solver), Some(columns)) = (cnf::solver(problem), paired_columns(problem)) else {
        return Ok(None);
    };
    match run::generate(problem, solver, &columns, known, settings) {
        Err(Failure::Unsatisfiable { .. } | Failure::RequiredRow { .. } | Failure::TooHard) => {
            Ok(None)
        }
        outcome => outcome.map(Some),
    }
}

/// A lower bound for pairs of columns of any size, from about this much `work` on a `complete`
/// suite. A `proof` may then raise it.
///
/// With a variable for each level, a suite covers the pairs of levels just when it covers the pairs
/// of those variables' values, so a clique of the latter bounds it.
pub(super) fn lower_bound(
    problem: &Problem,
    complete: &[Level],
    work: u64,
    proof: Option<Proof>,
    random: &mut Random,
) -> Option<usize> {
    let (numbering, columns) = (Numbering::new(&problem.sizes), paired_columns(problem)?);
    if problem.rules.is_empty()
        || numbering.len() > MAX_VARIABLES_FOR_BOUND
        || problem.sizes.iter().any(|&size| size > MAX_LEVELS_FOR_BOUND)
    {
        return None;
    }
    let variables = columns.into_iter().flat_map(|column| numbering.variables(column));
    let mut pairs = Pairs::new(cnf::solver(problem)?, &variables.collect_vec(), random).ok()?;
    // The board reads only the true values of the columns' own variables.
    let assignment = |row: &[Level]| -> Assignment {
        let mut set = vec![0; (2 * numbering.len()).div_ceil(bits::WORD)];
        let cells = row.iter().copied().enumerate();
        cells.for_each(|cell| bits::insert(&mut set, numbering.literal(cell)));
        set.into()
    };
    let rows = complete.chunks_exact(problem.sizes.len()).map(assignment).collect_vec();
    pairs.possible = Matrix::new(pairs.len(), pairs.len());
    for row in &rows {
        let held = pairs.held_by(row);
        bits::members(&held).for_each(|point| bits::unite(pairs.possible.of_mut(point), &held));
    }
    let (most, board) = (rows.len(), Board::new(&pairs, rows, 0));
    let clique = clique::grow(&mut pairs, &[], &board, most, work.min(MAX_CLIQUE_WORK), random);
    Some(match proof {
        Some(proof) => exact::lower_bound(&pairs, &clique, &board, clique.len()..most, proof),
        None => clique.len(),
    })
}
