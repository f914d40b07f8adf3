//! The pairs that matter. A fixed column is in every row, and columns that are always equal or
//! opposite are covered together, so one column stands for each class of those that vary.

use super::solver::{Assignment, Lit, Solver};
use crate::{
    engine::{
        bits::{self, WORD, Word},
        random::Random,
    },
    problem::Failure,
};

/// A value of a column that stands for its class. `^ 1` gives its other value.
pub(super) type Point = usize;
/// A point with itself is a pair too, which asks only that some row holds it.
pub(super) type Pair = [Point; 2];

/// A set for each point.
#[derive(Clone)]
pub(super) struct Matrix {
    words: Vec<Word>,
    pub stride: usize,
}

impl Matrix {
    pub fn new(sets: usize, members: usize) -> Self {
        let stride = members.div_ceil(WORD);
        Self { words: vec![0; sets * stride], stride }
    }

    pub fn of(&self, point: Point) -> &[Word] {
        &self.words[point * self.stride..][..self.stride]
    }

    pub fn of_mut(&mut self, point: Point) -> &mut [Word] {
        &mut self.words[point * self.stride..][..self.stride]
    }

    pub fn has(&self, [a, b]: Pair) -> bool {
        bits::contains(self.of(a), b)
    }

    pub fn join(&mut self, [a, b]: Pair) {
        bits::insert(self.of_mut(a), b);
        bits::insert(self.of_mut(b), a);
    }

    pub fn part(&mut self, [a, b]: Pair) {
        bits::remove(self.of_mut(a), b);
        bits::remove(self.of_mut(b), a);
    }
}

/// The size of two sets' intersection. Most words of it are empty.
pub(super) fn shared(left: &[Word], right: &[Word]) -> u64 {
    let mut count = 0;
    for (left, right) in left.iter().zip(right) {
        if left & right != 0 {
            count += u64::from((left & right).count_ones());
        }
    }
    count
}

/// A literal of each variable, at random.
pub(super) fn any_wishes(solver: &Solver, random: &mut Random) -> Vec<Lit> {
    (0..solver.variables()).map(|variable| 2 * variable + random.below(2)).collect()
}

/// The literals of the `columns` that no valid row holds.
pub(super) fn dead_literals(
    solver: &mut Solver,
    columns: &[usize],
    random: &mut Random,
) -> Result<Vec<Lit>, Failure> {
    let mut doubted: Vec<Lit> =
        columns.iter().flat_map(|&column| [2 * column, 2 * column + 1]).collect();
    let (mut dead, others) = (Vec::new(), any_wishes(solver, random));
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
    /// By literal.
    pub points: Vec<Option<u32>>,
    /// Symmetric. It holds every possible pair, and once a suite is complete no other.
    pub possible: Matrix,
    /// By class, its columns.
    class_sizes: Vec<u64>,
    fixed: u64,
}

impl Pairs {
    pub fn new(
        mut solver: Solver,
        columns: &[usize],
        random: &mut Random,
    ) -> Result<Self, Failure> {
        let dead = dead_literals(&mut solver, columns, random)?;
        let mut unclassed = vec![false; solver.variables()];
        columns.iter().for_each(|&column| unclassed[column] = true);
        dead.iter().for_each(|&lit| unclassed[lit / 2] = false);
        let (mut literals, mut class_sizes) = (Vec::new(), Vec::new());
        let mut points = vec![None; 2 * solver.variables()];
        for &column in columns {
            if !unclassed[column] {
                continue;
            }
            solver.assume(2 * column);
            let mut class = solver.assumed().to_vec();
            solver.retract_to(0);
            solver.assume(2 * column + 1);
            class.retain(|&lit| solver.is_true(lit ^ 1) && std::mem::take(&mut unclassed[lit / 2]));
            solver.retract_to(0);
            class_sizes.push(class.len() as u64);
            for lit in [2 * column, 2 * column + 1] {
                points[lit] = Some(literals.len() as u32);
                literals.push(lit);
            }
        }
        let mut possible = Matrix::new(literals.len(), literals.len());
        for point in 0..literals.len() {
            let words = possible.of_mut(point).iter_mut().enumerate();
            words.for_each(|(index, word)| *word = bits::under(literals.len(), index));
        }
        let mut pairs =
            Self { solver, literals, points, possible, class_sizes, fixed: dead.len() as u64 };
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

    pub fn held_by(&self, row: &Assignment) -> Vec<Word> {
        let held =
            |class| 2 * class + usize::from(bits::contains(row, self.literals[2 * class + 1]));
        self.set_of((0..self.len() / 2).map(held))
    }

    /// The problem's own pairs that the possible ones stand for.
    pub fn count(&self) -> u64 {
        let size = |point: Point| self.class_sizes[point / 2];
        let large = self.set_of((0..self.len()).filter(|&point| size(point) > 1));
        let partners = |point: Point| {
            let set = self.possible.of(point);
            let more: u64 =
                bits::members(&bits::both(set, &large)).map(|other| size(other) - 1).sum();
            shared(set, set) + more
        };
        let ordered: u64 = (0..self.len()).map(|point| size(point) * partners(point)).sum();
        let cells: u64 = (0..self.len()).map(size).sum();
        (ordered - cells) / 2 + self.fixed * cells + self.fixed * self.fixed.saturating_sub(1) / 2
    }
}
