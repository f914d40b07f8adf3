//! Holds the engine against brute force on small random problems.

use std::ops::ControlFlow;

use propgen::{Source, classify};

use testkit_model::Seed;

use super::*;
use crate::problem::samples::{
    all_rows, assert_minimal_clash, holds, random_problem, runner, tuples, valid_rows,
};
use crate::problem::{Cell, Failure, Formula, Group, Level, Problem};

fn with_rows_and_weights(source: &mut Source) -> Problem {
    let mut problem = random_problem(source);
    let columns = || problem.sizes.iter().copied().enumerate();
    for _ in 0..source.draw(0..6usize).saturating_sub(3) {
        let cell =
            |(column, size)| source.chance(0.5).then(|| (column, source.draw(0..size as Level)));
        problem.required.push(columns().filter_map(cell).collect());
    }
    let odds = |(column, size)| {
        source.chance(0.1).then(|| (column, (0..size).map(|_| source.draw(0..4)).collect()))
    };
    problem.weights = columns().filter_map(odds).collect();
    problem
}

#[test]
fn suites_are_valid_and_complete_and_failures_name_a_minimal_clash() {
    runner(700).require("solved with impossible tuples", 0.15).check(|source| {
        let (problem, seed) = (with_rows_and_weights(source), Seed(source.any()));
        let effort = if source.chance(0.5) { Effort::Default } else { Effort::Fast };
        let settings = Settings { effort, seed, observer: &|_| ControlFlow::Continue(()) };
        let solution = match generate(&problem, &settings) {
            Err(Failure::Unsatisfiable { rules }) => {
                return assert_minimal_clash(&problem, &[], &rules);
            }
            Err(Failure::RequiredRow { row, rules }) => {
                return assert_minimal_clash(&problem, &problem.required[row], &rules);
            }
            solution => solution.unwrap(),
        };
        let valid = valid_rows(&problem);
        let (every, possible) =
            (tuples(&problem, all_rows(&problem.sizes).iter()), tuples(&problem, valid.iter()));
        assert_eq!(
            [solution.covered, solution.impossible],
            [possible.len(), every.len() - possible.len()].map(|n| n as u64)
        );
        classify(solution.impossible > 0, "solved with impossible tuples");

        let whole = solution.rows.iter().collect();
        let lazy = Greedy::new(&problem, seed, 3).unwrap().map(Result::unwrap).collect();
        for rows in [whole, lazy] as [Vec<Vec<Level>>; 2] {
            assert!(rows.iter().all(|row| valid.binary_search(row).is_ok()));
            assert!(problem.required.iter().zip(&rows).all(|(cells, row)| holds(row, cells)));
            assert_eq!(tuples(&problem, rows.iter()), possible);
            assert!(solution.lower_bound <= rows.len());
        }
        let cells = (0..problem.sizes.len())
            .flat_map(|c| (0..problem.sizes[c] as Level).map(move |l| (c, l)));
        let dead: Vec<Cell> =
            cells.filter(|&cell| !valid.iter().any(|row| holds(row, &[cell]))).collect();
        assert_eq!(dead_cells(&problem), Ok(dead));
    });
}

#[test]
fn long_chains_of_implications_reach_the_solver() {
    let is =
        |column, level| Formula::Among { column, levels: (0..3).map(|l| l == level).collect() };
    let implies = |a, b| Formula::Any(vec![Formula::Not(Box::new(a)), b]);
    let problem = Problem {
        sizes: vec![3; 60],
        groups: vec![Group { columns: (0..60).collect(), strength: 2 }],
        rules: (0..59).map(|column| implies(is(column, 1), is(column + 1, 1))).collect(),
        ..Problem::default()
    };
    let settings =
        Settings { effort: Effort::Fast, seed: Seed(0), observer: &|_| ControlFlow::Continue(()) };
    assert_eq!(generate(&problem, &settings).unwrap().impossible, 60 * 59 / 2 * 2);
    assert_eq!(explain(&problem, &[(3, 1), (50, 0)]), Ok(Err((3..50).collect())));
}
