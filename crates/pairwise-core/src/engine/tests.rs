//! Holds the engine against brute force on small random problems.

use std::{collections::BTreeSet, ops::ControlFlow};

use super::{random::Random, *};
use crate::problem::{Cell, Diagram, Edge, Formula, Group};

fn formula(sizes: &[usize], depth: usize, random: &mut Random) -> Formula {
    let column = random.below(sizes.len());
    let part = |random: &mut Random| formula(sizes, depth - 1, random);
    match if depth == 0 { random.below(3) } else { random.below(9) } {
        0 if column > 0 => {
            let leaves = |_| (0..sizes[0]).map(|_| Edge::Leaf(random.below(3) > 0)).collect();
            let mut nodes: Vec<_> =
                (0..sizes[column]).map(leaves).map(|edges| (0, edges)).collect();
            nodes.push((column, (0..sizes[column] as u32).map(Edge::Node).collect()));
            Formula::Diagram(Diagram { nodes })
        }
        0..=2 => Formula::Among {
            column,
            levels: (0..sizes[column]).map(|_| random.below(3) > 0).collect(),
        },
        3 => Formula::Not(Box::new(part(random))),
        4 => Formula::All(vec![part(random), part(random)]),
        5 => Formula::Same(Box::new([part(random), part(random)])),
        _ => Formula::Any((0..2 + random.below(2)).map(|_| part(random)).collect()),
    }
}

fn problem(seed: u64) -> Problem {
    let random = &mut Random::new(Seed(seed), 9);
    let mut sizes: Vec<usize> = (0..1 + random.below(6)).map(|_| 1 + random.below(4)).collect();
    // Columns that fill a word of points, or more, take their own paths.
    if sizes.len() < 5 && random.below(4) == 0 {
        sizes[0] = 60 + random.below(10);
    }
    let group = |columns: Vec<usize>, random: &mut Random| {
        (!columns.is_empty()).then(|| Group { strength: 1 + random.below(columns.len()), columns })
    };
    let mut groups = Vec::from_iter(group((0..sizes.len()).collect(), random));
    for _ in 0..random.below(3) {
        groups.extend(group((0..sizes.len()).filter(|_| random.below(3) > 0).collect(), random));
    }
    let rules = (0..random.below(5)).map(|_| formula(&sizes, 3, random)).collect();
    let required = (0..random.below(6).saturating_sub(3))
        .map(|_| {
            let cell = |c| (random.below(2) == 0).then(|| (c, random.below(sizes[c]) as Level));
            (0..sizes.len()).filter_map(cell).collect()
        })
        .collect();
    let weighted = (0..sizes.len()).filter(|column| column % 3 == seed as usize % 5);
    let weights =
        weighted.map(|c| (c, (0..sizes[c]).map(|_| random.below(4) as u32).collect())).collect();
    Problem { sizes, groups, rules, required, weights }
}

fn all_rows(sizes: &[usize]) -> Vec<Vec<Level>> {
    sizes.iter().fold(vec![Vec::new()], |rows, &size| {
        let longer =
            |row: &Vec<Level>| (0..size as Level).map(|l| [&row[..], &[l]].concat()).collect();
        rows.iter().flat_map::<Vec<_>, _>(longer).collect()
    })
}

fn tuples(groups: &[Group], rows: &[Vec<Level>]) -> BTreeSet<Vec<Cell>> {
    let mut tuples = BTreeSet::new();
    for group in groups {
        let subsets =
            (0u32..1 << group.columns.len()).filter(|s| s.count_ones() as usize == group.strength);
        for subset in subsets {
            let columns = || group.columns.iter().enumerate().filter(|(i, _)| subset >> i & 1 == 1);
            tuples.extend(rows.iter().map(|row| columns().map(|(_, &c)| (c, row[c])).collect()));
        }
    }
    tuples
}

fn holds(row: &[Level], cells: &[Cell]) -> bool {
    cells.iter().all(|&(column, level)| row[column] == level)
}

fn assert_minimal_clash(problem: &Problem, cells: &[Cell], rules: &[usize]) {
    let allowed_without = |left_out: Option<usize>| {
        all_rows(&problem.sizes).iter().any(|row| {
            holds(row, cells)
                && rules.iter().all(|&r| Some(r) == left_out || problem.rules[r].holds(row))
        })
    };
    assert!(!allowed_without(None));
    assert!(rules.iter().all(|&rule| allowed_without(Some(rule))));
}

#[test]
fn suites_are_valid_and_complete_and_failures_name_a_minimal_clash() {
    for seed in 0..500 {
        let problem = problem(seed);
        let effort = if seed % 2 == 0 { Effort::Fast } else { Effort::Default };
        let settings =
            Settings { effort, seed: Seed(seed), observer: &|_| ControlFlow::Continue(()) };
        let solution = match generate(&problem, &settings) {
            Ok(solution) => solution,
            Err(Failure::Unsatisfiable { rules }) => {
                assert_minimal_clash(&problem, &[], &rules);
                continue;
            }
            Err(Failure::RequiredRow { row, rules }) => {
                assert_minimal_clash(&problem, &problem.required[row], &rules);
                continue;
            }
            Err(other) => panic!("seed {seed}: {other:?}"),
        };
        let mut valid = all_rows(&problem.sizes);
        let groups = problem.essential_groups();
        let every = tuples(&groups, &valid).len() as u64;
        valid.retain(|row| problem.rules.iter().all(|rule| rule.holds(row)));
        let possible = tuples(&groups, &valid).len() as u64;
        assert_eq!(
            (solution.covered, solution.impossible),
            (possible, every - possible),
            "seed {seed}"
        );

        let whole = solution.cells.chunks(problem.sizes.len()).map(<[_]>::to_vec).collect();
        let lazy = Greedy::new(&problem, Seed(seed), 3).unwrap().map(Result::unwrap).collect();
        for rows in [whole, lazy] as [Vec<Vec<Level>>; 2] {
            assert!(rows.iter().all(|row| valid.binary_search(row).is_ok()), "seed {seed}");
            assert!(problem.required.iter().zip(&rows).all(|(cells, row)| holds(row, cells)));
            assert_eq!(
                tuples(&problem.groups, &rows),
                tuples(&problem.groups, &valid),
                "seed {seed}"
            );
            assert!(solution.lower_bound <= rows.len(), "seed {seed}");
        }
        let cells = (0..problem.sizes.len())
            .flat_map(|c| (0..problem.sizes[c] as Level).map(move |l| (c, l)));
        let dead: Vec<_> =
            cells.filter(|&cell| !valid.iter().any(|row| holds(row, &[cell]))).collect();
        assert_eq!(dead_cells(&problem), Ok(dead), "seed {seed}");
    }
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
