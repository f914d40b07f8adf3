use pairwise_core::{Diagnosis, Model, Options, Value};
use propgen::prelude::unique;

use crate::random_model::runner;

type Fault = Vec<(usize, usize)>;

/// Runs a suite, and then whatever is proposed, against faults that fail every row that holds them.
fn isolate<'a>(model: &'a Model<Value>, faults: &[Fault]) -> (Diagnosis<'a, Value>, usize) {
    let mut rows: Vec<Vec<usize>> =
        model.generate().unwrap().rows().map(|row| row.indices().collect()).collect();
    let passes =
        |row: &[usize]| !faults.iter().any(|fault| fault.iter().all(|&(c, index)| row[c] == index));
    let first = rows.len();
    loop {
        let diagnosis = model
            .locate(rows.iter().map(|row| (row.clone(), passes(row))), &Options::default())
            .unwrap();
        if diagnosis.next.is_empty() {
            return (diagnosis, rows.len() - first);
        }
        rows.extend(diagnosis.next.iter().map(|row| row.indices().collect()));
    }
}

fn named(fault: &Fault) -> Vec<String> {
    fault.iter().map(|(column, index)| format!("P{column}={index}")).collect()
}

fn causes(diagnosis: &Diagnosis<Value>) -> Vec<Vec<String>> {
    let causes = diagnosis.suspects.iter().filter(|suspect| suspect.cause.is_some());
    causes
        .map(|suspect| {
            suspect.values.iter().map(|(name, value)| format!("{name}={value}")).collect()
        })
        .collect()
}

#[test]
fn one_fault_is_isolated_in_a_few_rows() {
    let text: String = (0..12).map(|column| format!("P{column}: 0, 1, 2\n")).collect();
    let model = Model::parse(&(text + "[P0] + [P1] + [P2] > 0;")).unwrap();
    let suite = model.generate().unwrap();
    runner(60).check(|source| {
        let row: Vec<_> =
            suite.rows().nth(source.draw(0..suite.len())).unwrap().indices().collect();
        let columns: Vec<usize> = source.draw(unique(2..12usize, 1..=3));
        let mut fault: Fault = columns.iter().map(|&column| (column, row[column])).collect();
        fault.sort_unstable();
        let (diagnosis, added) = isolate(&model, &[fault.clone()]);
        assert_eq!(causes(&diagnosis), [named(&fault)]);
        assert!(added <= 15 * fault.len(), "{added} rows");
    });
}

#[test]
fn two_faults_are_told_apart() {
    let text: String = (0..8).map(|column| format!("P{column}: 0, 1, 2, 3\n")).collect();
    let model = Model::parse(&text).unwrap();
    for shift in 0..16 {
        let faults = [vec![(0, shift % 4), (3, 1)], vec![(5, 2), (6, shift / 4)]];
        let mut found = causes(&isolate(&model, &faults).0);
        found.sort();
        assert_eq!(found, faults.each_ref().map(named));
    }
}

#[test]
fn a_row_that_both_passed_and_failed_is_unexplained() {
    let model = Model::parse("A: 0, 1\nB: 0, 1").unwrap();
    let diagnosis = model
        .locate([([0, 0], true), ([0, 1], true), ([0, 0], false)], &Options::default())
        .unwrap();
    assert_eq!(
        (diagnosis.suspects.len(), diagnosis.unexplained, diagnosis.next.len()),
        (0, vec![2], 0)
    );
}
