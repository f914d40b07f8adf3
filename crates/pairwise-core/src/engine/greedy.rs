//! Makes one row at a time, as AETG and PICT do (Cohen and others, IEEE TSE 23, 1997; Czerwonka,
//! "Pairwise testing in real world", 2006): start from an uncovered tuple, then keep adding the cell
//! that covers the most. Of several such candidates the best is kept.
//!
//! Its suites are larger than the other stages', but the first row comes at once. Each row after the
//! required ones covers a new tuple, so it ends, and the suite is then complete.

use itertools::Itertools;
use rayon::prelude::*;
use testkit_model::Seed;

use super::{
    bits::{self, Word},
    gaps::Gaps,
    incidence::Incidence,
    oracle::Oracle,
    random::Random,
    space::{Point, Space},
};
use crate::problem::{Cell, Failure, GivenRow, Level, Problem};

/// Below this many tuples a row takes less time than waking a thread.
const PARALLEL_TUPLES: u64 = 50_000;

pub(crate) struct Greedy {
    space: Space,
    incidence: Incidence,
    required: std::vec::IntoIter<GivenRow>,
    gaps: Gaps,
    /// Uncovered, possible tuples for the candidates to start from.
    starts: Vec<Vec<Point>>,
    candidates: Vec<Candidate>,
    parallel: bool,
}

impl Greedy {
    pub fn new(problem: &Problem, seed: Seed, candidates: usize) -> Result<Self, Failure> {
        let parallel = problem.tuple_count()? >= PARALLEL_TUPLES;
        let oracle = super::queries::checked_oracle(problem)?;
        let space = Space::new(&problem.sizes, &problem.essential_groups());
        let candidate = |stream| Candidate::new(&space, oracle.fork(), Random::new(seed, stream));
        Ok(Self {
            candidates: (0..candidates.max(1) as u64).map(candidate).collect(),
            incidence: Incidence::new(&space, &[]),
            space,
            required: problem.required.clone().into_iter(),
            gaps: Gaps::default(),
            starts: Vec::new(),
            parallel,
        })
    }

    fn refill_starts(&mut self) -> Result<(), Failure> {
        self.starts.retain(|tuple| self.incidence.rows_with(tuple).next().is_none());
        while self.starts.len() < self.candidates.len()
            && let Some(tuple) = self.gaps.next(&self.space, &self.incidence)
        {
            if self.candidates[0].oracle.possible(&self.space.cells(&tuple))? {
                self.starts.push(tuple);
            }
        }
        Ok(())
    }

    fn next_row(&mut self) -> Result<Option<Vec<Level>>, Failure> {
        let required = self.required.next();
        if required.is_none() {
            self.refill_starts()?;
            if self.starts.is_empty() {
                return Ok(None);
            }
        }
        let build = |(index, candidate): (usize, &mut Candidate)| {
            let start = match &required {
                Some(cells) => cells[..].into(),
                None => self.space.cells(&self.starts[index % self.starts.len()]),
            };
            candidate.build(&self.space, &self.incidence, &start)
        };
        if self.parallel {
            self.candidates.par_iter_mut().enumerate().try_for_each(build)?;
        } else {
            self.candidates.iter_mut().enumerate().try_for_each(build)?;
        }
        let best = self.candidates.iter().max_by_key(|candidate| candidate.covered);
        Ok(best.map(|best| {
            self.incidence.push(&self.space, &best.row);
            best.row.clone()
        }))
    }
}

impl Iterator for Greedy {
    type Item = Result<Vec<Level>, Failure>;

    fn next(&mut self) -> Option<Self::Item> {
        // A failure ends the iteration.
        if self.candidates.is_empty() {
            return None;
        }
        let row = self.next_row();
        if row.is_err() {
            self.candidates.clear();
        }
        row.transpose()
    }
}

/// A row under construction. Each has its own oracle and random numbers, so threads cannot change the result.
struct Candidate {
    oracle: Oracle,
    random: Random,
    row: Vec<Level>,
    covered: u64,
    chosen: Vec<Point>,
    settled: Vec<bool>,
    /// The points that may still be chosen, and what each would newly cover; the others have -1.
    open: Vec<Word>,
    gains: Vec<i32>,
    unmet: Vec<Word>,
    prefix: Vec<Point>,
    partners: Vec<Point>,
}

impl Candidate {
    fn new(space: &Space, oracle: Oracle, random: Random) -> Self {
        Self {
            row: oracle.valid_row().to_vec(),
            oracle,
            random,
            covered: 0,
            chosen: Vec::new(),
            settled: vec![false; space.width()],
            open: vec![0; space.words()],
            gains: vec![0; space.points()],
            unmet: vec![0; space.words()],
            prefix: Vec::new(),
            partners: Vec::new(),
        }
    }

    fn build(
        &mut self,
        space: &Space,
        incidence: &Incidence,
        start: &[Cell],
    ) -> Result<(), Failure> {
        self.covered = 0;
        self.chosen.clear();
        self.settled.fill(false);
        self.gains.fill(-1);
        for point in (0..space.width()).flat_map(|column| space.points_of(column)) {
            bits::insert(&mut self.open, point);
            self.gains[point] = 0;
        }
        for demand in space.demands.iter().filter(|demand| demand.strength == 1) {
            self.prefix.clear();
            self.count_gains(incidence, &demand.points, 0, 0);
        }
        self.oracle.assign(&mut self.row, start, |_| Some(0))?;
        start
            .iter()
            .for_each(|&(column, level)| self.choose(space, incidence, space.point(column, level)));
        while let Some(point) = self.best_open_point() {
            let price = |column: usize| (!self.settled[column]).then_some(0);
            if self.oracle.assign(&mut self.row, &[space.cell(point)], price)? {
                self.choose(space, incidence, point);
            } else {
                self.close(point);
            }
        }
        Ok(())
    }

    fn close(&mut self, point: Point) {
        bits::remove(&mut self.open, point);
        self.gains[point] = -1;
    }

    /// Draws among the best. Each pass runs over plain numbers, so that it is vectorised.
    fn best_open_point(&mut self) -> Option<Point> {
        let most = Some(self.gains.iter().copied().fold(-1, i32::max)).filter(|&most| most >= 0)?;
        let ties =
            |gains: &[i32]| gains.iter().map(|&gain| u32::from(gain == most)).sum::<u32>() as usize;
        let mut nth = self.random.below(ties(&self.gains));
        let mut blocks = self.gains.chunks(bits::WORD).enumerate();
        let (index, block) = blocks
            .find(|(_, block)| nth.checked_sub(ties(block)).map(|rest| nth = rest).is_none())?;
        block
            .iter()
            .positions(|&gain| gain == most)
            .nth(nth)
            .map(|place| index * bits::WORD + place)
    }

    fn choose(&mut self, space: &Space, incidence: &Incidence, point: Point) {
        let column = space.column(point);
        self.covered += self.gains[point] as u64;
        self.settled[column] = true;
        space.points_of(column).for_each(|point| self.close(point));
        for demand in
            space.demands.iter().filter(|demand| demand.strength > 1 && demand.holds(point))
        {
            self.partners.clear();
            self.partners.extend(self.chosen.iter().filter(|&&other| demand.holds(other)));
            self.prefix.clear();
            self.prefix.push(point);
            self.count_gains(incidence, &demand.points, demand.strength - 2, self.partners.len());
        }
        self.chosen.push(point);
    }

    /// Lengthens the prefix in each way by `missing` of the first `partners` partners, and credits
    /// each open point among `points` that it has not met.
    fn count_gains(
        &mut self,
        incidence: &Incidence,
        points: &[Word],
        missing: usize,
        partners: usize,
    ) {
        if missing == 0 {
            for ((unmet, open), asked) in self.unmet.iter_mut().zip(&self.open).zip(points) {
                *unmet = open & asked;
            }
            incidence.strike_met(&self.prefix, &mut self.unmet);
            return bits::members(&self.unmet).for_each(|point| self.gains[point] += 1);
        }
        for place in missing - 1..partners {
            self.prefix.push(self.partners[place]);
            self.count_gains(incidence, points, missing - 1, place);
            self.prefix.pop();
        }
    }
}
