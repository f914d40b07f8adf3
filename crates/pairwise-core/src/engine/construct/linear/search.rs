//! Annealing for a family that covers every set of columns.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{
    family::{Columns, Family},
    vector::{MAX_DIMENSION, Vector},
};
use crate::engine::random::Random;

/// The most vectors that a move chooses between.
const MAX_CHOICES: usize = 3000;

/// Each set that a choice leaves uncovered halves its odds this many times.
const COLDNESS: u32 = 3;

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
            // Columns that are not at fault move too, now and then, to make room for the others.
            let column = match random.below(5) == 0 {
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
        let mut duties: Vec<(usize, Columns, usize)> = Vec::new();
        let others = (0..self.family.columns()).filter(|&other| other != column);
        self.work += self.family.weak_sets(column, others, |set, covering| {
            for block in covering.map_or(0..blocks.len(), |block| block..block + 1) {
                let mut span: SmallVec<[_; MAX_DIMENSION]> =
                    set[1..].iter().map(|&c| blocks[block][c]).collect();
                duties.push((
                    block,
                    set.clone(),
                    field.direction(&field.normal(&mut span)[..strength]),
                ));
            }
        });
        let mut costs = vec![0; blocks.len() * self.choices.len()];
        for (block, _, normal) in &duties {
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
        let odds = |&cost: &u32| (1u64 << 32).checked_shr((cost - least) * COLDNESS).unwrap_or(0);
        let index = random.weighted(costs.iter().map(odds));
        let (block, vector) =
            (index / self.choices.len(), self.choices[index % self.choices.len()]);
        self.family.blocks[block][column] = vector;
        self.uncovered.retain(|set| !set.contains(&column));
        let fails = |normal| field.dot(&field.vector(normal, strength)[..strength], &vector) == 0;
        let failed = duties.into_iter().filter(|duty| duty.0 == block && fails(duty.2));
        self.uncovered.extend(failed.map(|duty| duty.1));
    }
}
