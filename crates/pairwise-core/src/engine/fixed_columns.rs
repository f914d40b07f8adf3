//! Columns with a single possible level stand in every row, so a tuple that holds some of them is covered,
//! or impossible, just when the rest of it is. At a high strength they make up most tuples.

use std::ops::ControlFlow;

use super::{Effort, Settings, Solution, dead_cells};
use crate::problem::{Failure, Problem, ways};

/// Solves the problem on its other columns, if it has one group and that halves its tuples.
pub(super) fn solve_without(
    problem: &Problem,
    settings: &Settings,
    solve: fn(&Problem, &Settings) -> Result<Solution, Failure>,
) -> Result<Option<Solution>, Failure> {
    let [group] = &problem.essential_groups()[..] else { return Ok(None) };
    let mut possible = problem.sizes.clone();
    if group.strength > 2 && !problem.rules.is_empty() {
        for (column, _) in dead_cells(problem)? {
            possible[column] -= 1;
        }
    }
    let (mut constant, mut varying): (Vec<_>, Vec<_>) =
        group.columns.iter().partition(|&&column| possible[column] == 1);
    if constant.is_empty() {
        return Ok(None);
    } else if varying.is_empty() {
        varying.extend(constant.pop());
    }
    let at_strength = |strength| problem.covering(&varying, strength);
    let (tuples, highest) = (problem.unlimited_tuple_count()?, group.strength.min(varying.len()));
    let smaller = at_strength(highest);
    if 2 * smaller.tuple_count()? > tuples {
        return Ok(None);
    }
    let solution = solve(&smaller, settings)?;

    let ways_to_fill = |strength| ways(constant.len(), group.strength - strength);
    let mut covered = ways_to_fill(0) + solution.covered * ways_to_fill(highest);
    let quick =
        Settings { effort: Effort::Fast, observer: &|_| ControlFlow::Continue(()), ..*settings };
    for strength in group.strength.saturating_sub(constant.len()).max(1)..highest {
        let shorter = match solution.impossible {
            0 => at_strength(strength).tuple_count()?,
            _ => solve(&at_strength(strength), &quick)?.covered,
        };
        covered += shorter * ways_to_fill(strength);
    }
    Ok(Some(Solution { covered, impossible: tuples - covered, ..solution }))
}
