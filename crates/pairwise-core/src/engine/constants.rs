//! Columns with a single level stand in every row, so a tuple that holds some of them is covered,
//! or impossible, just when the rest of it is. At a high strength they make up most tuples.

use std::ops::ControlFlow;

use super::{Effort, Settings, Solution, solve, space::choose};
use crate::problem::{Failure, Group, Problem};

/// Solves the problem on its other columns, if it has one group and that halves its tuples.
pub(super) fn solve_without(
    problem: &Problem,
    settings: &Settings,
) -> Result<Option<Solution>, Failure> {
    let [group] = &problem.essential_groups()[..] else { return Ok(None) };
    let (mut constant, mut varying): (Vec<_>, Vec<_>) =
        group.columns.iter().partition(|&&column| problem.sizes[column] == 1);
    if constant.is_empty() {
        return Ok(None);
    } else if varying.is_empty() {
        varying.extend(constant.pop());
    }
    let at_strength = |strength| Problem {
        groups: vec![Group { columns: varying.clone(), strength }],
        ..problem.clone()
    };
    let (tuples, highest) = (problem.tuple_count()?, group.strength.min(varying.len()));
    let smaller = at_strength(highest);
    if 2 * smaller.tuple_count()? > tuples {
        return Ok(None);
    }
    let solution = solve(&smaller, settings)?;

    let ways_to_fill = |strength| choose(constant.len(), group.strength - strength).round() as u64;
    let mut impossible = solution.impossible * ways_to_fill(highest);
    if impossible > 0 {
        let observer = &|_| ControlFlow::Continue(());
        let quick = Settings { effort: Effort::Fast, observer, ..*settings };
        for strength in group.strength.saturating_sub(constant.len()).max(1)..highest {
            impossible +=
                solve(&at_strength(strength), &quick)?.impossible * ways_to_fill(strength);
        }
    }
    Ok(Some(Solution { covered: tuples - impossible, impossible, ..solution }))
}
