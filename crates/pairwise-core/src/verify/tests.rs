use std::collections::BTreeSet;

use propgen::{Runner, Source, classify};

use super::check;
use crate::problem::{Cell, Diagram, Edge, Failure, Formula, Group, Level, Problem};

fn random_diagram(source: &mut Source, sizes: &[usize]) -> Diagram {
    let mut nodes = Vec::new();
    for (column, &size) in sizes.iter().enumerate() {
        if column + 1 == sizes.len() || source.chance(0.5) {
            let below = nodes.len() as u32;
            let edge = |_| match source.draw(0..below + 1) {
                0 => Edge::Leaf(source.chance(0.7)),
                node => Edge::Node(node - 1),
            };
            nodes.push((column, (0..size).map(edge).collect()));
        }
    }
    Diagram { nodes }
}

fn random_formula(source: &mut Source, sizes: &[usize], depth: u32) -> Formula {
    let part = |source: &mut Source| random_formula(source, sizes, depth - 1);
    match if depth == 0 { 0 } else { source.draw(0..9) } {
        0 => {
            let column = source.draw(0..sizes.len());
            let levels = (0..sizes[column]).map(|_| source.chance(0.6)).collect();
            Formula::Among { column, levels }
        }
        1 => Formula::Diagram(random_diagram(source, sizes)),
        2 => Formula::Not(Box::new(part(source))),
        3 => Formula::All((0..source.draw(0..3)).map(|_| part(source)).collect()),
        4 => Formula::Same(Box::new([part(source), part(source)])),
        _ => Formula::Any((0..source.draw(2..4)).map(|_| part(source)).collect()),
    }
}

fn random_problem(source: &mut Source) -> Problem {
    let mut sizes: Vec<usize> = (0..source.draw(1..7)).map(|_| source.draw(1..4)).collect();
    if sizes.len() < 5 && source.chance(0.3) {
        // Sets of cells then span two words.
        let column = source.draw(0..sizes.len());
        sizes[column] = 62;
    }
    let group = |_| {
        let mut columns: Vec<usize> = (0..sizes.len()).filter(|_| source.chance(0.8)).collect();
        if columns.is_empty() {
            columns.push(0);
        }
        Group { strength: source.draw(1..=columns.len()), columns }
    };
    let groups = (0..1 + sizes.len() % 3).map(group).collect();
    let rules = (0..source.draw(0..5)).map(|rule| random_formula(source, &sizes, 1 + rule % 2));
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
    let runner = Runner::new().seed(0).cases(1500).regressions(false);
    runner.require("impossible and missing", 0.08).check(|source| {
        let problem = random_problem(source);
        let every = all_rows(&problem.sizes);
        let length = [0, 3, 20, 150][source.draw(0..4)];
        let suite: Vec<_> =
            (0..length).map(|_| every[source.draw(0..every.len())].clone()).collect();
        let result = check(&problem, &suite.concat(), usize::MAX);

        let is_valid = |row: &&Vec<Level>| problem.rules.iter().all(|rule| rule.holds(row));
        let possible = tuples(&problem, every.iter().filter(is_valid));
        if possible.is_empty() {
            let Err(Failure::Unsatisfiable { rules }) = result else { panic!("no row is valid") };
            let satisfiable_without = |spared| {
                let kept = || rules.iter().filter(move |&&rule| Some(rule) != spared);
                every.iter().any(|row| kept().all(|&rule| problem.rules[rule].holds(row)))
            };
            assert!(!satisfiable_without(None));
            assert!(rules.iter().all(|&rule| satisfiable_without(Some(rule))));
            return;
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
        assert_eq!(brief.missing, report.missing[..missing.len().min(2)]);
        report.missing.sort();
        let expected = super::Report {
            invalid,
            covered: covered.len() as u64,
            impossible: impossible as u64,
            missing_count: missing.len() as u64,
            missing,
        };
        assert_eq!(report, expected);
        classify(impossible > 0 && report.missing_count > 0, "impossible and missing");
    });
}

#[test]
fn refuses_too_many_tuples_at_once() {
    let groups = vec![Group { columns: (0..100).collect(), strength: 10 }];
    let problem = Problem { sizes: vec![10; 100], groups, ..Problem::default() };
    assert!(matches!(check(&problem, &[], 0), Err(Failure::TooLarge { .. })));
}
