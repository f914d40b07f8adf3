use propgen::classify;

use super::check;
use crate::problem::PackedRows;
use crate::problem::samples::{all_rows, assert_minimal_clash, random_problem, runner, tuples};
use crate::problem::{Failure, Group, Level, Problem};

#[test]
fn agrees_with_brute_force() {
    runner(1500).require("impossible and missing", 0.08).check(|source| {
        let problem = random_problem(source);
        let every = all_rows(&problem.sizes);
        let length = [0, 3, 20, 150][source.draw(0..4)];
        let suite: Vec<_> =
            (0..length).map(|_| every[source.draw(0..every.len())].clone()).collect();
        let result =
            check(&problem, &PackedRows::from_cells(&problem.sizes, &suite.concat()), usize::MAX);

        let is_valid = |row: &&Vec<Level>| problem.rules.iter().all(|rule| rule.holds(row));
        let possible = tuples(&problem, every.iter().filter(is_valid));
        if possible.is_empty() {
            let Err(Failure::Unsatisfiable { rules }) = result else { panic!("no row is valid") };
            return assert_minimal_clash(&problem, &[], &rules);
        }
        let covered = tuples(&problem, suite.iter().filter(is_valid));
        let missing: Vec<_> = possible.difference(&covered).cloned().collect();
        let invalid: Vec<_> = (0..suite.len())
            .flat_map(|row| (0..problem.rules.len()).map(move |rule| (row, rule)))
            .filter(|&(row, rule)| !problem.rules[rule].holds(&suite[row]))
            .collect();
        let impossible = tuples(&problem, every.iter()).len() - possible.len();

        let mut report = result.unwrap();
        let brief =
            check(&problem, &PackedRows::from_cells(&problem.sizes, &suite.concat()), 2).unwrap();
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
    assert!(matches!(
        check(&problem, &PackedRows::from_cells(&problem.sizes, &[]), 0),
        Err(Failure::TooLarge { .. })
    ));
}
