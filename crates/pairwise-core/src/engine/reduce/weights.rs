//! Spends the cells that nothing relies on, on the levels that the user favours.

use super::board::Board;
use crate::engine::{job::Job, random::Random};
use crate::problem::Level;

/// Redraws each such cell of a weighted column, with odds by the weights.
pub(in crate::engine) fn apply_weights(
    job: &Job,
    complete: &[Level],
    random: &mut Random,
) -> Vec<Level> {
    let mut board = Board::new(job.space, complete);
    for row in 0..complete.len() / job.space.width() {
        let given = job.problem.required.get(row).map_or(&[][..], |cells| cells);
        for (column, weights) in &job.problem.weights {
            let span = board.span(row);
            if board.ledger.loss[span.start + column] != 0
                || given.iter().any(|cell| cell.0 == *column)
            {
                continue;
            }
            let level = random.weighted(weights.iter().map(|&weight| weight.into())) as Level;
            let cells = &mut board.cells[span];
            let before = cells[*column];
            if level != before && job.oracle.rules.try_set(cells, *column, level) {
                cells[*column] = before;
                board.change(row, &[(*column, level)]);
            }
        }
    }
    board.cells
}
