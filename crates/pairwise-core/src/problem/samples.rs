//! Small random problems, and their answers by brute force.

use std::collections::BTreeSet;

use propgen::{Runner, Source};

use super::{Cell, Diagram, Edge, Formula, Group, Level, Problem};

pub(crate) fn runner(cases: usize) -> Runner {
    Runner::new().seed(0).cases(cases as _).regressions(false)
}

fn random_diagram(source: &mut Source, sizes: &[usize]) -> Diagram {
    let mut nodes = Vec::new();
    for (column, &size) in sizes.iter().enumerate().rev() {
        if column == 0 || source.chance(0.5) {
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

pub(crate) fn random_formula(source: &mut Source, sizes: &[usize], depth: u32) -> Formula {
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

pub(crate) fn random_problem(source: &mut Source) -> Problem {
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
    let rules = (0..source.draw(0..5)).map(|rule| random_formula(source, &sizes, 1 + rule % 3));
    Problem { rules: rules.collect(), sizes, groups, ..Problem::default() }
}

pub(crate) fn all_rows(sizes: &[usize]) -> Vec<Vec<Level>> {
    sizes.iter().fold(vec![Vec::new()], |rows, &size| {
        let longer = |row: &Vec<Level>, level| [&row[..], &[level]].concat();
        rows.iter()
            .flat_map(|row| (0..size as Level).map(move |level| longer(row, level)))
            .collect()
    })
}

pub(crate) fn tuples<'r>(
    problem: &Problem,
    rows: impl Iterator<Item = &'r Vec<Level>>,
) -> BTreeSet<Vec<Cell>> {
    let groups = problem.essential_groups();
    let column_sets: Vec<Vec<usize>> = (0..1 << problem.sizes.len())
        .map(|bits| {
            (0..problem.sizes.len()).filter(|column| bits >> column & 1 == 1).collect::<Vec<_>>()
        })
        .filter(|set| groups.iter().any(|it| it.strength == set.len() && it.holds(set.clone())))
        .collect();
    rows.flat_map(|row| column_sets.iter().map(|set| set.iter().map(|&at| (at, row[at])).collect()))
        .collect()
}

pub(crate) fn valid_rows(problem: &Problem) -> Vec<Vec<Level>> {
    let mut rows = all_rows(&problem.sizes);
    rows.retain(|row| problem.rules.iter().all(|rule| rule.holds(row)));
    rows
}

pub(crate) fn holds(row: &[Level], cells: &[Cell]) -> bool {
    cells.iter().all(|&(column, level)| row[column] == level)
}

/// Asserts that the rules forbid the cells, and that none can be left out.
pub(crate) fn assert_minimal_clash(problem: &Problem, cells: &[Cell], rules: &[usize]) {
    let allowed_without = |spared: Option<usize>| {
        let obeys = |row: &[Level]| {
            rules.iter().all(|&rule| Some(rule) == spared || problem.rules[rule].holds(row))
        };
        all_rows(&problem.sizes).iter().any(|row| holds(row, cells) && obeys(row))
    };
    assert!(!allowed_without(None));
    assert!(rules.iter().all(|&rule| allowed_without(Some(rule))));
}
