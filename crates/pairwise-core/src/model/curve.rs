use itertools::Itertools;

use super::Model;
use crate::{Error, Options, verify};

impl<V> Model<V> {
    /// For each row, the tuples that it and the rows before it cover, at the order in `options`.
    ///
    /// Rows are given as to [`verify_indices`](Self::verify_indices). One that breaks a constraint
    /// covers nothing.
    pub fn coverage_curve(
        &self,
        rows: impl IntoIterator<Item = impl IntoIterator<Item = Option<usize>>>,
        options: &Options,
    ) -> Result<Vec<u64>, Error> {
        let rows = self.read_rows(rows)?;
        self.check_judging_fits(rows.len())?;
        let parts = self.parts(options)?;
        let negatives = |row| self.negative_cells(rows.row(row).into_iter().enumerate());
        let by_part = (0..rows.len())
            .filter_map(|row| Some((negatives(row).at_most_one().ok()?, row)))
            .into_group_map();
        let mut curve = vec![0; rows.len()];
        for part in (0..parts.len()).map(|index| self.part(&parts, index)) {
            let Some(own) = by_part.get(&part.negative) else { continue };
            let narrowed = part.narrow_rows(&rows, own);
            let gains = verify::gains(&part.problem, &narrowed).map_err(|f| self.failure(f))?;
            own.iter().zip(gains).for_each(|(&row, gain)| curve[row] = gain);
        }
        (1..curve.len()).for_each(|row| curve[row] += curve[row - 1]);
        Ok(curve)
    }
}
