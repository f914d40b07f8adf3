//! Finds the rules to blame when no row exists: a minimal unsatisfiable core, by deletion. Each rule
//! is left out in turn, and is needed if the others then have a solution.

use super::sat::Sat;
use crate::problem::{Cell, Failure, Problem};

/// Rules that together forbid `cells`, none of which can be left out.
pub(in crate::engine) fn unsat_core(
    problem: &Problem,
    cells: &[Cell],
) -> Result<Vec<usize>, Failure> {
    let mut sat = Sat::new(&problem.sizes, 0..problem.sizes.len());
    let rules: Vec<_> = problem.rules.iter().map(|rule| sat.literal(rule)).collect();
    let mut needed = Vec::new();
    let mut suspects: Vec<usize> = (0..rules.len()).collect();
    while let Some(suspect) = suspects.pop() {
        let others = needed.iter().chain(&suspects).map(|&rule| rules[rule]);
        let assumptions: Vec<_> = cells.iter().map(|&cell| sat.cell(cell)).chain(others).collect();
        if sat.solve(&assumptions)? {
            needed.push(suspect);
        } else {
            suspects.retain(|&rule| sat.blames(rules[rule]));
        }
    }
    needed.reverse();
    Ok(needed)
}
