//! Lists the smallest tuples that are in failing rows and in no passing row.

use crate::engine::{
    bits::{self, Word},
    incidence::Incidence,
    space::{Point, Space},
};

const MAX_SUSPECTS: usize = 100_000;
/// Words to compare before larger tuples are given up: a few seconds.
const MAX_WORK: u64 = 2_000_000_000;

pub(super) struct Lister<'a> {
    pub space: &'a Space,
    pub incidence: &'a Incidence,
    pub passed: &'a [Word],
    pub found: Vec<Vec<Point>>,
    pub work: u64,
}

impl Lister<'_> {
    pub fn is_spent(&self) -> bool {
        self.work > MAX_WORK || self.found.len() >= MAX_SUSPECTS
    }

    /// Lengthens the prefix, which the `failing` and `passing` rows hold, by `missing` of the `columns`.
    pub fn list(
        &mut self,
        prefix: &mut Vec<Point>,
        columns: &[usize],
        missing: usize,
        failing: &[Word],
        passing: &[Word],
    ) {
        for (place, &column) in
            columns[..(columns.len() + 1).saturating_sub(missing)].iter().enumerate()
        {
            for point in self.space.points_of(column) {
                if self.is_spent() {
                    return;
                }
                let rows = &self.incidence.rows[point];
                let passes = bits::meet(passing, rows);
                self.work += if passes && missing == 1 { 4 } else { 4 * rows.len() as u64 };
                if passes == (missing == 1) || !bits::meet(failing, rows) {
                    continue;
                }
                prefix.push(point);
                if missing > 1 {
                    let (failing, passing) = (bits::both(failing, rows), bits::both(passing, rows));
                    self.list(prefix, &columns[place + 1..], missing - 1, &failing, &passing);
                } else if self.has_none_to_spare(prefix) {
                    self.found.push(prefix.clone());
                }
                prefix.pop();
            }
        }
    }

    /// Whether the tuple passes somewhere once any one point is taken out. That is known of the last.
    fn has_none_to_spare(&self, tuple: &[Point]) -> bool {
        (0..tuple.len() - 1).all(|spared| {
            let rest = [&tuple[..spared], &tuple[spared + 1..]].concat();
            self.incidence.rows_with(&rest).any(|row| bits::contains(self.passed, row))
        })
    }
}
