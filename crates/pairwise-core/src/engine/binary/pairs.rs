//! The pairs that matter, after three simplifications.
//!
//! A fixed variable is in every row. Variables that are always equal or opposite are covered
//! together, so one stands for each class of those that vary. And a pair comes for free with any
//! pair that implies it, which leaves the search a few per cent of them on a real feature tree.

use super::{
    matrix::Matrix,
    solver::{Lit, Solver},
};
use crate::{
    engine::{
        bits::{self, Word},
        random::Random,
    },
    problem::Failure,
};

/// A value of a variable that stands for its class. `^ 1` gives its other value.
pub(super) type Point = usize;
/// A point with itself is a pair too, which asks only that some row holds it.
pub(super) type Pair = [Point; 2];

/// The literals of the `variables` that no valid row holds.
pub(super) fn dead_literals(
    solver: &mut Solver,
    variables: &[usize],
    random: &mut Random,
) -> Result<Vec<Lit>, Failure> {
    let mut doubted: Vec<Lit> =
        variables.iter().flat_map(|&variable| [2 * variable, 2 * variable + 1]).collect();
    let (mut dead, others) = (Vec::new(), solver.random_phases(random));
    solver.solve(&[], &others)?;
    while let Some(lit) = doubted.pop() {
        let row = match solver.is_true(lit ^ 1) {
            true => None,
            false => solver.solve(&[lit], &[&doubted[..], &others].concat())?,
        };
        match row {
            Some(row) => doubted.retain(|&lit| !bits::contains(&row, lit)),
            None => dead.push(lit),
        }
    }
    dead.reverse();
    Ok(dead)
}

pub(super) struct Pairs {
    pub solver: Solver,
    /// By point.
    pub literals: Vec<Lit>,
    /// By literal, the point that it is, and the point that stands for it.
    points: Vec<Option<u32>>,
    pub classes: Vec<Option<u32>>,
    /// Symmetric. It holds every possible pair, and once a suite is complete no other.
    pub possible: Matrix,
    /// By class, its variables.
    class_sizes: Vec<u64>,
    fixed: u64,
}

impl Pairs {
    pub fn new(
        mut solver: Solver,
        variables: &[usize],
        random: &mut Random,
    ) -> Result<Self, Failure> {
        let dead = dead_literals(&mut solver, variables, random)?;
        let mut unclassed = vec![false; solver.variables()];
        variables.iter().for_each(|&variable| unclassed[variable] = true);
        dead.iter().for_each(|&lit| unclassed[lit / 2] = false);
        let (mut literals, mut class_sizes) = (Vec::new(), Vec::new());
        let mut points = vec![None; 2 * solver.variables()];
        let mut classes = points.clone();
        for &variable in variables {
            if !unclassed[variable] {
                continue;
            }
            solver.assume(2 * variable);
            let mut class = solver.assumed().to_vec();
            solver.retract_to(0);
            solver.assume(2 * variable + 1);
            class.retain(|&lit| solver.is_true(lit ^ 1) && std::mem::take(&mut unclassed[lit / 2]));
            solver.retract_to(0);
            class_sizes.push(class.len() as u64);
            for &lit in &class {
                classes[lit] = Some(literals.len() as u32);
                classes[lit ^ 1] = Some(literals.len() as u32 + 1);
            }
            for lit in [2 * variable, 2 * variable + 1] {
                points[lit] = Some(literals.len() as u32);
                literals.push(lit);
            }
        }
        let mut possible = Matrix::new(literals.len(), literals.len());
        for point in 0..literals.len() {
            let words = possible.of_mut(point).iter_mut().enumerate();
            words.for_each(|(index, word)| *word = bits::under(literals.len(), index));
        }
        let mut pairs = Self {
            solver,
            literals,
            points,
            classes,
            possible,
            class_sizes,
            fixed: dead.len() as u64,
        };
        for point in 0..pairs.len() {
            for rival in pairs.rivals(point) {
                pairs.possible.part([point, rival]);
            }
        }
        Ok(pairs)
    }

    pub fn len(&self) -> usize {
        self.literals.len()
    }

    /// The points that propagation rules out with this one.
    pub fn rivals(&mut self, point: Point) -> Vec<Point> {
        self.assume(point);
        let rivals = self.assumed(0).map(|point| point ^ 1).collect();
        self.solver.retract_to(0);
        rivals
    }

    pub fn assume(&mut self, point: Point) -> bool {
        self.solver.assume(self.literals[point])
    }

    /// The points among what the solver has assumed, after its first `skipped` literals.
    pub fn assumed(&self, skipped: usize) -> impl Iterator<Item = Point> {
        self.solver.assumed()[skipped..].iter().filter_map(|&lit| Some(self.points[lit]? as Point))
    }

    pub fn set_of(&self, points: impl Iterator<Item = Point>) -> Vec<Word> {
        let mut set = vec![0; self.possible.stride];
        points.for_each(|point| bits::insert(&mut set, point));
        set
    }

    pub fn held_by(&self, row: &[Word]) -> Vec<Word> {
        let held =
            |class| 2 * class + usize::from(bits::contains(row, self.literals[2 * class + 1]));
        self.set_of((0..self.len() / 2).map(held))
    }

    /// How many points may stand beside both of a pair's.
    pub fn freedom(&self, [a, b]: Pair) -> u64 {
        bits::shared(self.possible.of(a), self.possible.of(b))
    }

    /// The possible pairs that no other implies, which a suite is complete just when it covers.
    /// All impossible pairs must be known.
    ///
    /// A pair is dropped if it stays possible with a stronger point in place of one of its own.
    /// Among equivalent points the lower counts as the stronger, so that the chain always ends.
    pub fn essential(&self) -> Matrix {
        let (mut essential, all) = (self.possible.clone(), self.set_of(0..self.len()));
        for point in 0..self.len() {
            let mut stronger = all.clone();
            bits::subtract(&mut stronger, self.possible.of(point ^ 1));
            for other in bits::members(&stronger) {
                if other < point || self.possible.has([point, other ^ 1]) {
                    bits::subtract(essential.of_mut(point), self.possible.of(other));
                }
            }
        }
        essential.intersect(&essential.transposed());
        essential
    }

    /// The problem's own pairs that the possible ones stand for.
    pub fn count(&self) -> u64 {
        let size = |point: Point| self.class_sizes[point / 2];
        let large = self.set_of((0..self.len()).filter(|&point| size(point) > 1));
        let partners = |point: Point| {
            let set = self.possible.of(point);
            let more: u64 =
                bits::members(&bits::both(set, &large)).map(|other| size(other) - 1).sum();
            bits::count(set) as u64 + more
        };
        let ordered: u64 = (0..self.len()).map(|point| size(point) * partners(point)).sum();
        let cells: u64 = (0..self.len()).map(size).sum();
        (ordered - cells) / 2 + self.fixed * cells + self.fixed * self.fixed.saturating_sub(1) / 2
    }
}
