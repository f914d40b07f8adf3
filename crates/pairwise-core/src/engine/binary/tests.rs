//! Holds this engine against brute force, on problems that are too small to reach it otherwise.

use std::ops::ControlFlow;

use propgen::{Source, classify};
use testkit_model::Seed;

use super::*;
use crate::engine::Effort;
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
        let (valid, solution) = (valid_rows(&problem), solve(&problem, None, &settings).unwrap());
        let can_stand = |cells: &[Cell]| valid.iter().any(|row| holds(row, cells));
        assert_eq!(
            solution.is_some(),
            can_stand(&[]) && problem.required.iter().all(|row| can_stand(row))
        );
        let Some(solution) = solution else { return };

        let rows = solution.rows.iter().collect_vec();
        let possible = tuples(&problem, valid.iter());
        assert!(rows.iter().all(|row| valid.binary_search(row).is_ok()));
        assert!(problem.required.iter().zip(&rows).all(|(cells, row)| holds(row, cells)));
        assert_eq!(tuples(&problem, rows.iter()), possible);
        assert_eq!(solution.covered, possible.len() as u64);

        // The general engine's fast suite shares nothing with the bound.
        let other =
            crate::engine::generate(&problem, &Settings { effort: Effort::Fast, ..settings });
        assert!(solution.lower_bound <= rows.len().min(other.unwrap().rows.len()));

        let again = solve(&problem, Some(&solution), &settings).unwrap().unwrap();
        assert!(again.rows.len() <= rows.len() && again.covered == solution.covered);
        assert_eq!(tuples(&problem, again.rows.iter().collect_vec().iter()), possible);
        classify(solution.lower_bound == rows.len() && rows.len() > 4, "proved optimal");
    });
}

/// Whether so many of the `rows`, each given as its set of tuples, hold all that are `wanted`.
fn can_cover(rows: &[u128], wanted: u128, count: usize) -> bool {
    let most = rows.iter().map(|row| (row & wanted).count_ones()).max().unwrap_or(0);
    if wanted == 0 || wanted.count_ones() as usize > count * most as usize {
        return wanted == 0;
    }
    let holders = |tuple: usize| rows.iter().filter(move |&row| row >> tuple & 1 == 1);
    let rarest = (0..128).filter(|it| wanted >> it & 1 == 1).min_by_key(|&it| holders(it).count());
    holders(rarest.unwrap()).any(|row| can_cover(rows, wanted & !row, count - 1))
}

#[test]
fn with_enough_work_the_bound_is_the_true_optimum() {
    runner(150).require("the proof passes the clique", 0.01).check(|source| {
        let shapes: [&[usize]; 4] = [&[2, 2, 2, 2, 2], &[3, 2, 1, 2, 2], &[2, 3, 3], &[4, 2, 2]];
        let sizes = shapes[source.draw(0..shapes.len())].to_vec();
        let problem = Problem {
            rules: (0..source.draw(1..3)).map(|_| random_formula(source, &sizes, 2)).collect(),
            groups: vec![Group { columns: (0..sizes.len()).collect(), strength: 2 }],
            sizes,
            ..Problem::default()
        };
        let (valid, random) = (valid_rows(&problem), Random::new(Seed(source.any()), 0));
        let possible = Vec::from_iter(tuples(&problem, valid.iter()));
        let set = |row: &Vec<Level>| {
            possible.iter().positions(|tuple| holds(row, tuple)).map(|place| 1u128 << place).sum()
        };
        let sets = valid.iter().map(set).collect_vec();
        if valid.len() < 2 {
            return;
        }
        let observer = &|_| ControlFlow::Continue(());
        let settings = Settings { effort: Effort::Fast, seed: Seed(0), observer };
        let suite = crate::engine::generate(&problem, &settings).unwrap().rows.to_cells();
        let bound = |proof| lower_bound(&problem, &suite, 300_000, proof, &mut random.clone());
        let Some(clique) = bound(None) else { return };
        let proved = bound(Some(Proof { work: u64::MAX, stop: &|| false })).unwrap();
        let optimum = (0..).find(|&rows| can_cover(&sets, (1 << possible.len()) - 1, rows));
        assert!(Some(clique) <= optimum);
        assert_eq!(Some(proved), optimum);
        classify(proved > clique, "the proof passes the clique");
    });
}

#[test]
fn transposing_swaps_sets_and_members() {
    runner(30).check(|source| {
        let [sets, members] = [(); 2].map(|()| source.draw(1..200usize));
        let mut matrix = Matrix::new(sets, members);
        for _ in 0..source.draw(0..300usize) {
            bits::insert(matrix.of_mut(source.draw(0..sets)), source.draw(0..members));
        }
        let transposed = matrix.transposed();
        let mut places = (0..sets).cartesian_product(0..members);
        assert!(places.all(|(a, b)| matrix.has([a, b]) == transposed.has([b, a])));
    });
}
