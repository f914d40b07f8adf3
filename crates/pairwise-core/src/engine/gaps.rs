//! Walks through the tuples that an incidence matrix does not cover.

use super::{
    bits::{self, WORD, Word},
    incidence::Incidence,
    space::{Demand, Point, Space},
};

/// A cursor over all tuples, hardest columns first. The incidence matrix may gain rows between calls.
#[derive(Default)]
pub(super) struct Gaps {
    /// The demand of the tuple last given.
    pub demand: usize,
    /// Ascending points, and their columns' places in the demand; `None` before its first prefix.
    prefix: Option<(Vec<Point>, Vec<usize>)>,
    /// Points above the prefix that had not met it when the cursor came to it.
    unmet: Vec<Word>,
}

impl Gaps {
    /// The next uncovered tuple, possible or not.
    pub fn next(&mut self, space: &Space, incidence: &Incidence) -> Option<Vec<Point>> {
        loop {
            let demand = space.demands.get(self.demand)?;
            if let Some((prefix, _)) = &self.prefix {
                loop {
                    let Some(point) = bits::members(&self.unmet).next() else { break };
                    bits::remove(&mut self.unmet, point);
                    let tuple = [&prefix[..], &[point]].concat();
                    if incidence.rows_with(&tuple).next().is_none() {
                        return Some(tuple);
                    }
                }
            }
            let Some(prefix) = self.advance(space, demand) else {
                (self.demand, self.prefix) = (self.demand + 1, None);
                continue;
            };
            let above = prefix.last().map_or(0, |&point| space.points_of(space.column(point)).end);
            self.unmet.clone_from(&demand.points);
            for (index, word) in self.unmet[..above.div_ceil(WORD)].iter_mut().enumerate() {
                *word &= !bits::under(above, index);
            }
            incidence.strike_met(&self.prefix.as_ref()?.0, &mut self.unmet);
        }
    }

    /// Steps like an odometer, whose last wheel leaves a column for the tuple's last point.
    fn advance(&mut self, space: &Space, demand: &Demand) -> Option<&[Point]> {
        let length = demand.strength - 1;
        let started = self.prefix.is_some();
        let (points, places) = self.prefix.get_or_insert_default();
        let mut next_place = 0;
        if started {
            loop {
                let (point, place) = (points.pop()? + 1, places.pop()?);
                next_place = place + 1;
                if space.points_of(demand.columns[place]).contains(&point) {
                    points.push(point);
                    places.push(place);
                    break;
                }
                if next_place + (length - points.len()) < demand.columns.len() {
                    break;
                }
            }
        }
        for place in next_place..next_place + length - points.len() {
            points.push(space.point(demand.columns[place], 0));
            places.push(place);
        }
        Some(points)
    }
}
