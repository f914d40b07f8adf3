//! Holds this engine against brute force, on problems that are too small to reach it otherwise.

use std::ops::ControlFlow;

use propgen::{Source, classify};
use testkit_model::Seed;

use super::*;
use crate::problem::{
    Formula, Group,
    samples::{holds, random_formula, runner, tuples, valid_rows},
};

fn random_problem(source: &mut Source) -> Problem {
    let width = source.draw(2..10usize);
    let sizes: Vec<usize> = (0..width).map(|_| if source.chance(0.95) { 2 } else { 1 }).collect();
    let mut rules: Vec<_> =
        (0..source.draw(0..3)).map(|_| random_formula(source, &sizes, 2)).collect();
    let cell = |source: &mut Source| {
        let column = source.draw(0..width);
        (column, source.draw(0..sizes[column] as Level))
    };
    for _ in 0..source.draw(0..2 * width) {
        let cells = (0..source.draw(2..5)).map(|_| cell(source));
        let literal = |(column, level): Cell| Formula::Among {
            column,
            levels: (0..sizes[column] as Level).map(|other| other == level).collect(),
        };
        rules.push(Formula::Any(cells.map(literal).collect()));
    }
    let required =
        (0..source.draw(0..5usize).saturating_sub(2)).map(|_| [cell(source)].into()).collect();
    let columns = (0..width).filter(|&column| column < 2 || source.chance(0.8)).collect();
    Problem {
        sizes,
        groups: vec![Group { columns, strength: 2 }],
        rules,
        required,
        weights: Vec::new(),
    }
}

#[test]
fn suites_are_valid_and_complete_and_no_smaller_than_the_bound() {
    runner(200).require("proved optimal", 0.1).check(|source| {
        let (problem, seed) = (random_problem(source), Seed(source.any()));
        let effort = if source.chance(0.5) { Effort::Default } else { Effort::Fast };
        let settings = Settings { effort, seed, observer: &|_| ControlFlow::Continue(()) };
        let (valid, solution) = (valid_rows(&problem), solve(&problem, &settings).unwrap());
        let can_stand = |cells: &[Cell]| valid.iter().any(|row| holds(row, cells));
        assert_eq!(
            solution.is_some(),
            can_stand(&[]) && problem.required.iter().all(|row| can_stand(row))
        );
        let Some(solution) = solution else { return };

        let rows: Vec<Vec<Level>> =
            solution.cells.chunks(problem.sizes.len()).map(<[_]>::to_vec).collect();
        let possible = tuples(&problem, valid.iter());
        assert!(rows.iter().all(|row| valid.binary_search(row).is_ok()));
        assert!(problem.required.iter().zip(&rows).all(|(cells, row)| holds(row, cells)));
        assert_eq!(tuples(&problem, rows.iter()), possible);
        assert_eq!(solution.covered, possible.len() as u64);

        // The general engine's suite shares nothing with the bound.
        let other =
            crate::engine::generate(&problem, &Settings { effort: Effort::Default, ..settings });
        assert!(
            solution.lower_bound
                <= rows.len().min(other.unwrap().cells.len() / problem.sizes.len())
        );
        classify(solution.lower_bound == rows.len() && rows.len() > 4, "proved optimal");
    });
}
