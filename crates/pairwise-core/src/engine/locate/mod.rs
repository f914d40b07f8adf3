//! Explains failing rows by a few combinations of values: the minimal failure-causing schemas of Nie
//! and Leung (ACM TOSEM 20, 2011).
//!
//! It assumes that a fault fails every row that holds its values. [`suspects`] lists the smallest
//! tuples that are in failing rows and in no passing one. A few of those that together explain the
//! failures become the causes, and [`probes`] designs the rows that tell each one's suspects apart.

mod probes;
mod suspects;

use std::{cmp::Reverse, collections::BinaryHeap};

use itertools::Itertools;
use testkit_model::Seed;

use self::{
    probes::{Cause, Prober},
    suspects::Lister,
};
use super::{
    bits::{self, Word},
    incidence::Incidence,
    oracle::Oracle,
    random::Random,
    space::{Point, Space},
};
use crate::problem::{Cell, Failure, Level, Problem};

/// Failures that need more causes than this are better explained as noise.
const MAX_CAUSES: usize = 32;
/// The most suspects of one cause that one round of rows tells apart.
const MAX_PROBED: usize = 4096;

pub(crate) struct Results<'a> {
    /// Row after row.
    pub cells: &'a [Level],
    pub passed: &'a [bool],
    /// The columns that may be to blame, ascending.
    pub columns: &'a [usize],
}

pub(crate) struct Located {
    pub suspects: Vec<Suspect>,
    pub unexplained: Vec<usize>,
    pub next: Vec<Vec<Level>>,
}

pub(crate) struct Suspect {
    pub cells: Vec<Cell>,
    pub failures: usize,
    pub cause: Option<usize>,
}

pub(crate) fn locate(
    problem: &Problem,
    results: &Results,
    order: usize,
    seed: Seed,
) -> Result<Located, Failure> {
    let space = Space::new(&problem.sizes, &[]);
    let incidence = Incidence::new(&space, results.cells);
    let rows = results.cells.chunks_exact(space.width()).collect_vec();
    let rows_where = |test: &dyn Fn(usize) -> bool| {
        let mut set = vec![0; incidence.rows.stride()];
        (0..rows.len()).filter(|&row| test(row)).for_each(|row| bits::insert(&mut set, row));
        set
    };
    let passing: rustc_hash::FxHashSet<_> = rows
        .iter()
        .zip(results.passed)
        .filter_map(|(&row, &passed)| passed.then_some(row))
        .collect();
    // No combination can explain a row that also passed.
    let failed = rows_where(&|row| !passing.contains(rows[row]));
    let columns =
        results.columns.iter().copied().filter(|&column| problem.sizes[column] > 1).collect_vec();
    let tuples = list_suspects(
        &space,
        &incidence,
        &columns,
        order,
        &failed,
        &rows_where(&|row| results.passed[row]),
    );

    let holding = |tuple: &[Point], among: &[Word]| {
        bits::members(&incidence.among_with(tuple, among)).collect_vec()
    };
    let count_with =
        |tuple: &[Point], among: &[Word]| bits::count(&incidence.among_with(tuple, among));
    let suspect = |tuple: &Vec<Point>| Suspect {
        cells: space.cells(tuple).to_vec(),
        failures: count_with(tuple, &failed),
        cause: None,
    };
    let mut suspects = tuples.iter().map(suspect).collect_vec();
    let mut open = rows_where(&|row| !results.passed[row]);
    let mut causes = Vec::new();
    // Each cause is the suspect that explains the most that is left, and its equals. What a suspect
    // explains only ever shrinks, so an old count is a bound, and only the heap's top is recounted
    // (Minoux's lazy greedy method).
    let rank = |index: usize, count: usize| (count, Reverse((tuples[index].len(), index)));
    let mut heap: BinaryHeap<_> =
        suspects.iter().enumerate().map(|(index, it)| rank(index, it.failures)).collect();
    while causes.len() < MAX_CAUSES
        && let Some((bound, Reverse((_, best)))) = heap.pop()
        && bound > 0
    {
        let count = count_with(&tuples[best], &open);
        if count < bound {
            heap.push(rank(best, count));
            continue;
        }
        // No suspect explains more than the best, so one that is in all of its rows is its equal.
        let failing = holding(&tuples[best], &open);
        let is_equal = |tuple: &Vec<Point>| {
            let is_held =
                |&row: &usize| tuple.iter().all(|&it| bits::contains(&incidence.points[row], it));
            failing.iter().all(is_held)
        };
        let equals = tuples.iter().positions(is_equal).collect_vec();
        equals.iter().for_each(|&index| suspects[index].cause = Some(causes.len()));
        failing.iter().for_each(|&row| bits::remove(&mut open, row));
        causes.push(Cause {
            suspects: equals
                .iter()
                .take(MAX_PROBED)
                .map(|&index| space.cells(&tuples[index]))
                .collect(),
            failing: failing.iter().map(|&row| rows[row]).collect(),
        });
    }
    suspects.sort_by_key(|suspect| {
        (suspect.cause.unwrap_or(usize::MAX), Reverse(suspect.failures), suspect.cells.len())
    });

    let mut prober = Prober {
        oracle: Oracle::new(problem)?,
        random: Random::new(seed, rows.len() as u64),
        sizes: &problem.sizes,
        columns: &columns,
        already_run: rows.iter().copied().collect(),
        rows: Vec::new(),
    };
    (0..causes.len()).try_for_each(|index| prober.probe(&causes, index))?;
    if prober.rows.is_empty() && causes.len() < MAX_CAUSES {
        let masked = suspects
            .iter()
            .filter(|suspect| suspect.cause.is_none())
            .map(|suspect| &suspect.cells[..]);
        prober.rows = probes::unmask(problem, &causes, masked)?;
        prober.rows.retain(|row| !prober.already_run.contains(&row[..]));
    }
    Ok(Located { suspects, unexplained: bits::members(&open).collect(), next: prober.rows })
}

/// All suspects of up to `order` columns, and larger ones in the failing rows that have none yet.
fn list_suspects(
    space: &Space,
    incidence: &Incidence,
    columns: &[usize],
    order: usize,
    failed: &[Word],
    passed: &[Word],
) -> Vec<Vec<Point>> {
    let mut lister = Lister { space, incidence, passed, found: Vec::new(), work: 0 };
    let mut without_suspect = failed.to_vec();
    for size in 1..=columns.len() {
        let failing = if size <= order { failed } else { &without_suspect };
        if failing.iter().all(|&word| word == 0) || lister.is_spent() {
            break;
        }
        let known = lister.found.len();
        lister.list(&mut Vec::new(), columns, size, failing, passed);
        for tuple in &lister.found[known..] {
            bits::subtract(&mut without_suspect, &incidence.among_with(tuple, failed));
        }
    }
    lister.found
}
