//! Searches for a family that covers every set of columns.
//!
//! A step takes a column of an uncovered set, and draws one of its vectors again, by Gibbs sampling at
//! a fixed temperature. The other vectors of a set span a hyperplane, and a block covers the set just
//! when the new vector lies outside it. So the cost of every choice at once is a count of hyperplanes.
//!
//! `uncovered` is exact after each step.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{
    family::{Columns, Family},
    vector::{MAX_DIMENSION, Vector},
};
use crate::engine::random::Random;

/// The most vectors that a move chooses between. A move costs in proportion, and their numbers must
/// fit 16 bits.
const MAX_CHOICES: usize = 3000;

/// Each set that a choice leaves uncovered halves its odds this many times.
const INVERSE_TEMPERATURE: u32 = 3;

/// One step in this many moves any column, at fault or not, to make room for the others.
const BYSTANDER_ODDS: usize = 5;

pub(super) struct Search<'a> {
    family: Family<'a>,
    uncovered: Vec<Columns>,
    choices: Vec<Vector>,
    /// By a normal's direction, the choices at right angles to it.
    planes: FxHashMap<usize, Vec<u16>>,
    work: u64,
}

impl<'a> Search<'a> {
    pub fn new(family: Family<'a>, uncovered: Vec<Columns>, directions: &[Vector]) -> Self {
        let choices =
            directions.iter().step_by(directions.len().div_ceil(MAX_CHOICES)).copied().collect();
        Self { family, uncovered, choices, planes: FxHashMap::default(), work: 0 }
    }

    /// The best family seen, and the sets that it leaves uncovered.
    pub fn run(
        mut self,
        work: u64,
        random: &mut Random,
        stop: &dyn Fn() -> bool,
    ) -> (Family<'a>, Vec<Columns>) {
        let mut best = (self.family.clone(), self.uncovered.clone());
        for step in 1u64.. {
            if self.uncovered.is_empty() || self.work > work || step.is_multiple_of(64) && stop() {
                break;
            }
            let set = &self.uncovered[random.below(self.uncovered.len())];
            let column = match random.below(BYSTANDER_ODDS) == 0 {
                true => random.below(self.family.columns()),
                false => set[random.below(set.len())],
            };
            self.improve(column, random);
            if self.uncovered.len() < best.1.len() {
                best = (self.family.clone(), self.uncovered.clone());
            }
        }
        best
    }

    /// Redraws one of the column's vectors, each with odds that fall with the sets left uncovered.
    fn improve(&mut self, column: usize, random: &mut Random) {
        let Family { field, strength, ref blocks } = self.family;
        // Each set that a block would have to cover, with the normal of the plane to stay out of.
        let mut needs: Vec<(usize, Columns, usize)> = Vec::new();
        let others = (0..self.family.columns()).filter(|&other| other != column);
        self.work += self.family.weak_sets(column, others, |set, covering| {
            for block in covering.map_or(0..blocks.len(), |block| block..block + 1) {
                let mut span: SmallVec<[_; MAX_DIMENSION]> =
                    set[1..].iter().map(|&c| blocks[block][c]).collect();
                needs.push((
                    block,
                    set.clone(),
                    field.direction(&field.normal(&mut span)[..strength]),
                ));
            }
        });
        let mut costs = vec![0; blocks.len() * self.choices.len()];
        for (block, _, normal) in &needs {
            let plane = self.planes.entry(*normal).or_insert_with(|| {
                self.work += 4 * self.choices.len() as u64;
                let normal = &field.vector(*normal, strength)[..strength];
                (0..self.choices.len() as u16)
                    .filter(|&c| field.dot(normal, &self.choices[c as usize]) == 0)
                    .collect()
            });
            let costs = &mut costs[block * self.choices.len()..];
            plane.iter().for_each(|&choice| costs[choice as usize] += 1);
            self.work += 80 + plane.len() as u64 / 2;
        }
        self.work += costs.len() as u64 + self.uncovered.len() as u64;

        let least = costs.iter().copied().min().unwrap_or(0);
        let odds = |&cost: &u32| {
            (1u64 << 32).checked_shr((cost - least) * INVERSE_TEMPERATURE).unwrap_or(0)
        };
        let index = random.weighted(costs.iter().map(odds));
        let (block, vector) =
            (index / self.choices.len(), self.choices[index % self.choices.len()]);
        self.family.blocks[block][column] = vector;
        self.uncovered.retain(|set| !set.contains(&column));
        let fails = |normal| field.dot(&field.vector(normal, strength)[..strength], &vector) == 0;
        let failed = needs.into_iter().filter(|need| need.0 == block && fails(need.2));
        self.uncovered.extend(failed.map(|need| need.1));
    }
}
