//! Finds the first row that holds each tuple.

use super::cell_set::Numbering;
use super::matrix::{Matrix, RowSet};
use super::sort_out;
use crate::problem::{Failure, Group, PackedRows, Problem};

/// By row, the tuples that it holds and no valid row before it does. An invalid row holds none.
pub(crate) fn gains(problem: &Problem, rows: &PackedRows) -> Result<Vec<u64>, Failure> {
    problem.tuple_count()?;
    let numbering = Numbering::new(&problem.sizes);
    let mut suite = Matrix::new(&numbering);
    rows.iter().for_each(|row| suite.push(row.into_iter().enumerate()));
    let (valid, _) = sort_out(problem, &suite, rows);
    let mut tally = Tally { numbering: &numbering, suite: &suite, gains: vec![0; rows.len()] };
    let groups = problem.essential_groups();
    for (index, group) in groups.iter().enumerate() {
        let rivals = groups[..index].iter().filter(|rival| rival.strength == group.strength);
        tally.extend(&group.columns, group.strength, &valid, &rivals.collect::<Vec<_>>());
    }
    Ok(tally.gains)
}

struct Tally<'a> {
    numbering: &'a Numbering,
    suite: &'a Matrix<'a>,
    gains: Vec<u64>,
}

impl Tally<'_> {
    /// Counts the tuples that add cells of `more` of the `columns` to a prefix. `rows` hold the
    /// prefix, and `rivals` are the groups already counted that have all of its columns.
    fn extend(&mut self, columns: &[usize], more: usize, rows: &RowSet, rivals: &[&Group]) {
        for (place, &column) in columns[..=columns.len() - more].iter().enumerate() {
            let rivals: Vec<_> = rivals.iter().copied().filter(|it| it.holds([column])).collect();
            for number in self.numbering.numbers(column) {
                let cell = [number];
                let mut holders = self.suite.holding(rows, &cell).peekable();
                match holders.peek() {
                    Some(_) if more > 1 => {
                        self.extend(&columns[place + 1..], more - 1, &holders.collect(), &rivals)
                    }
                    Some((block, mask)) if rivals.is_empty() => {
                        self.gains[block * 64 + mask.trailing_zeros() as usize] += 1
                    }
                    _ => {}
                }
            }
        }
    }
}
