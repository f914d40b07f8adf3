use std::collections::BTreeSet;

use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus as Rng;

use super::check;
use crate::problem::{Cell, Diagram, Edge, Failure, Formula, Group, Level, Problem};

fn random_diagram(rng: &mut Rng, sizes: &[usize]) -> Diagram {
    let mut nodes = Vec::new();
    for (column, &size) in sizes.iter().enumerate() {
        if column + 1 == sizes.len() || rng.random_bool(0.5) {
            let below = nodes.len() as u32;
            let edge = |_| match rng.random_range(0..below + 1) {
                0 => Edge::Leaf(rng.random_bool(0.7)),
                node => Edge::Node(node - 1),
            };
            nodes.push((column, (0..size).map(edge).collect()));
        }
    }
    Diagram { nodes }
}

fn random_formula(rng: &mut Rng, sizes: &[usize], depth: u32) -> Formula {
    let part = |rng: &mut Rng| random_formula(rng, sizes, depth - 1);
    match if depth == 0 { 0 } else { rng.random_range(0..9) } {
        0 => {
            let column = rng.random_range(0..sizes.len());
            let levels = (0..sizes[column]).map(|_| rng.random_bool(0.6)).collect();
            Formula::Among { column, levels }
        }
        1 => Formula::Diagram(random_diagram(rng, sizes)),
        2 => Formula::Not(Box::new(part(rng))),
        3 => Formula::All((0..rng.random_range(0..3)).map(|_| part(rng)).collect()),
        4 => Formula::Same(Box::new([part(rng), part(rng)])),
        _ => Formula::Any((0..rng.random_range(2..4)).map(|_| part(rng)).collect()),
    }
}

fn random_problem(rng: &mut Rng) -> Problem {
    let mut sizes: Vec<usize> =
        (0..rng.random_range(1..7)).map(|_| rng.random_range(1..4)).collect();
    if sizes.len() < 5 && rng.random_bool(0.3) {
        // Sets of cells then span two words.
        let column = rng.random_range(0..sizes.len());
        sizes[column] = 62;
    }
    let group = |_| {
        let mut columns: Vec<usize> = (0..sizes.len()).filter(|_| rng.random_bool(0.8)).collect();
        if columns.is_empty() {
            columns.push(0);
        }
        Group { strength: rng.random_range(1..=columns.len()), columns }
    };
    let groups = (0..1 + sizes.len() % 3).map(group).collect();
    let rules = (0..rng.random_range(0..5)).map(|rule| random_formula(rng, &sizes, 1 + rule % 2));
    Problem { rules: rules.collect(), sizes, groups, ..Problem::default() }
}

fn all_rows(sizes: &[usize]) -> Vec<Vec<Level>> {
    sizes.iter().fold(vec![Vec::new()], |rows, &size| {
        let longer = |row: &Vec<Level>, level| [&row[..], &[level]].concat();
        rows.iter()
            .flat_map(|row| (0..size as Level).map(move |level| longer(row, level)))
            .collect()
    })
}

fn tuples<'r>(
    problem: &Problem,
    rows: impl Iterator<Item = &'r Vec<Level>>,
) -> BTreeSet<Vec<Cell>> {
    let groups = problem.essential_groups();
    let column_sets: Vec<Vec<usize>> = (0..1 << problem.sizes.len())
        .map(|bits| super::cell_set::ones(bits).collect::<Vec<_>>())
        .filter(|set| groups.iter().any(|it| it.strength == set.len() && it.holds(set.clone())))
        .collect();
    rows.flat_map(|row| column_sets.iter().map(|set| set.iter().map(|&at| (at, row[at])).collect()))
        .collect()
}

#[test]
fn agrees_with_brute_force() {
    let mut with_impossible_and_missing = 0;
    for seed in 0..1500 {
        let rng = &mut Rng::seed_from_u64(seed);
        let problem = random_problem(rng);
        let every = all_rows(&problem.sizes);
        let length = [0, 3, 20, 150][rng.random_range(0..4)];
        let suite: Vec<_> =
            (0..length).map(|_| every[rng.random_range(0..every.len())].clone()).collect();
        let result = check(&problem, &suite.concat(), usize::MAX);

        let is_valid = |row: &&Vec<Level>| problem.rules.iter().all(|rule| rule.holds(row));
        let possible = tuples(&problem, every.iter().filter(is_valid));
        if possible.is_empty() {
            let Err(Failure::Unsatisfiable { rules }) = result else { panic!("seed {seed}") };
            let satisfiable_without = |spared| {
                let kept = || rules.iter().filter(move |&&rule| Some(rule) != spared);
                every.iter().any(|row| kept().all(|&rule| problem.rules[rule].holds(row)))
            };
            assert!(!satisfiable_without(None), "seed {seed}");
            assert!(rules.iter().all(|&rule| satisfiable_without(Some(rule))), "seed {seed}");
            continue;
        }
        let covered = tuples(&problem, suite.iter().filter(is_valid));
        let missing: Vec<_> = possible.difference(&covered).cloned().collect();
        let invalid: Vec<_> = (0..suite.len())
            .flat_map(|row| (0..problem.rules.len()).map(move |rule| (row, rule)))
            .filter(|&(row, rule)| !problem.rules[rule].holds(&suite[row]))
            .collect();
        let impossible = tuples(&problem, every.iter()).len() - possible.len();

        let mut report = result.unwrap();
        let brief = check(&problem, &suite.concat(), 2).unwrap();
        assert_eq!(brief.missing, report.missing[..missing.len().min(2)], "seed {seed}");
        report.missing.sort();
        let expected = super::Report {
            invalid,
            covered: covered.len() as u64,
            impossible: impossible as u64,
            missing_count: missing.len() as u64,
            missing,
        };
        assert_eq!(report, expected, "seed {seed}");
        with_impossible_and_missing += usize::from(impossible > 0 && report.missing_count > 0);
    }
    assert!(with_impossible_and_missing > 200);
}

#[test]
fn refuses_too_many_tuples_at_once() {
    let groups = vec![Group { columns: (0..100).collect(), strength: 10 }];
    let problem = Problem { sizes: vec![10; 100], groups, ..Problem::default() };
    assert!(matches!(check(&problem, &[], 0), Err(Failure::TooLarge { .. })));
}
