//! Judges a suite. It shares no search code with the generators, so that one fault cannot both
//! make a bad suite and pass it.
//!
//! Invalid rows are set aside. [`walk`] then goes through the tuples, and for each that no valid row
//! holds, [`oracle`] decides whether any valid row could: if so it is missing, and else impossible.
//! Each tuple is counted in just one of the three ways. A question that is too hard is an error.

mod cell_set;
mod curve;
mod matrix;
mod oracle;
mod solver;
#[cfg(test)]
mod tests;
mod walk;

use crate::problem::{Failure, Group, PackedRows, Problem, ways};
use cell_set::Numbering;
pub(crate) use curve::gains;
use matrix::{Matrix, RowSet};
use oracle::Oracle;
pub(crate) use walk::Report;
use walk::Walk;

/// Checks the `rows` and lists at most `missing_limit` missing tuples.
pub(crate) fn check(
    problem: &Problem,
    rows: &PackedRows,
    missing_limit: usize,
) -> Result<Report, Failure> {
    let groups = problem.essential_groups();
    let tuples =
        if groups.len() == 1 { problem.unlimited_tuple_count()? } else { problem.tuple_count()? };
    let numbering = Numbering::new(&problem.sizes);
    let mut suite = Matrix::new(&numbering);
    rows.iter().for_each(|row| suite.push(row.into_iter().enumerate()));
    let (valid, invalid) = sort_out(problem, &suite, rows);

    let oracle = Oracle::new(problem, &numbering, &suite, &valid)?;
    let dead = oracle.dead.clone();
    let mut walk = Walk::new(&numbering, &suite, &valid, oracle);
    let mut report = Report { invalid, ..Report::default() };
    if let ([group], Err(_)) = (&groups[..], problem.tuple_count()) {
        // A valid row holds each fixed column's value, so a tuple fares as the rest of it does.
        let mut varying = group.columns.clone();
        varying.retain(|&column| {
            numbering.numbers(column).filter(|&cell| !cell_set::contains(&dead, cell)).count() > 1
        });
        let (fixed, highest) =
            (group.columns.len() - varying.len(), group.strength.min(varying.len()));
        *if valid.is_empty() { &mut report.missing_count } else { &mut report.covered } =
            ways(fixed, group.strength);
        for strength in (group.strength.saturating_sub(fixed).max(1)..=highest).rev() {
            problem.covering(&varying, strength).tuple_count()?;
            let (rest, mut part) =
                (Group { columns: varying.clone(), strength }, Report::default());
            walk.tally(&rest, &[], if strength == highest { missing_limit } else { 0 }, &mut part)?;
            report.covered += part.covered * ways(fixed, group.strength - strength);
            report.missing_count += part.missing_count * ways(fixed, group.strength - strength);
            report.missing.append(&mut part.missing);
        }
        return Ok(Report { impossible: tuples - report.covered - report.missing_count, ..report });
    }
    for (index, group) in groups.iter().enumerate() {
        walk.tally(group, &groups[..index], missing_limit, &mut report)?;
    }
    debug_assert_eq!(report.covered + report.impossible + report.missing_count, tuples);
    Ok(report)
}

/// The valid rows, and each other row with each rule that it breaks.
fn sort_out(problem: &Problem, suite: &Matrix, rows: &PackedRows) -> (RowSet, Vec<(usize, usize)>) {
    let mut valid = suite.all_rows();
    let mut invalid = Vec::new();
    for (block, mask) in &mut valid {
        let rows: Vec<_> = (*block * 64..rows.len()).take(64).map(|row| rows.row(row)).collect();
        let present = *mask;
        for (index, rule) in problem.rules.iter().enumerate() {
            let broken = present & !suite.satisfying(rule, *block, &rows);
            invalid.extend(cell_set::ones(broken).map(|bit| (*block * 64 + bit, index)));
            *mask &= !broken;
        }
    }
    valid.retain(|&(_, mask)| mask != 0);
    invalid.sort_unstable();
    (valid, invalid)
}
