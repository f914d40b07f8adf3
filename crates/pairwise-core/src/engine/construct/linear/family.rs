//! A covering perfect hash family: blocks that each give every column a vector. A block covers the
//! sets of columns whose vectors are independent.

use smallvec::SmallVec;

use super::vector::{MAX_DIMENSION, Vector};
use crate::engine::{
    bits::{self, Sets},
    construct::{array::Array, field::Field},
};

pub(super) type Columns = SmallVec<[usize; MAX_DIMENSION]>;

#[derive(Clone)]
pub(super) struct Family<'a> {
    pub field: &'a Field,
    pub strength: usize,
    pub blocks: Vec<Vec<Vector>>,
}

impl Family<'_> {
    pub fn columns(&self) -> usize {
        self.blocks[0].len()
    }

    /// A row for each block and each linear form, the zero form only once.
    pub fn array(&self) -> Array {
        let mut array = Array::new(self.columns(), self.field.order);
        array.push(|_| 0);
        for block in &self.blocks {
            for number in 1..self.field.order.pow(self.strength as u32) {
                let form = &self.field.vector(number, self.strength)[..self.strength];
                array.push(|column| self.field.dot(form, &block[column]).into());
            }
        }
        array
    }

    /// The sets of columns that no block covers, and the work spent on finding them.
    pub fn uncovered(&self) -> (Vec<Columns>, u64) {
        let (mut uncovered, mut work) = (Vec::new(), 0);
        for column in 0..self.columns() {
            work += self.weak_sets(column, column + 1..self.columns(), |set, covering| {
                if covering.is_none() {
                    uncovered.push(set.clone());
                }
            });
        }
        (uncovered, work)
    }

    /// Visits each set of `column`, which comes first, and `others` that at most one block covers,
    /// with that block. Returns the work done.
    pub fn weak_sets(
        &self,
        column: usize,
        others: impl Iterator<Item = usize>,
        visit: impl FnMut(&Columns, Option<usize>),
    ) -> u64 {
        let others: Vec<usize> = others.collect();
        let reduced: Vec<Vector> = (self.blocks.iter())
            .flat_map(|block| {
                let modulo = self.field.modulo(block[column], self.strength);
                others.iter().map(move |&other| modulo(&block[other]))
            })
            .collect();
        let classes = Sets::new(self.blocks.len() * (self.field.order + 2), others.len());
        let set = Columns::from_iter([column]);
        let mut scan = Scan { family: self, set, classes, class_of: Vec::new(), visit, work: 0 };
        scan.descend(&others, &reduced);
        scan.work
    }
}

struct Scan<'a, F> {
    family: &'a Family<'a>,
    set: Columns,
    /// By block and direction in the plane, the columns that point that way. Zero comes last.
    classes: Sets,
    class_of: Vec<usize>,
    visit: F,
    work: u64,
}

impl<F: FnMut(&Columns, Option<usize>)> Scan<'_, F> {
    /// `reduced` holds, block after block, the vectors of `others` modulo those of the set so far.
    fn descend(&mut self, others: &[usize], reduced: &[Vector]) {
        let dimension = self.family.strength - self.set.len();
        self.work += 30 + 6 * reduced.len() as u64;
        if others.len() < dimension {
            return;
        } else if dimension == 2 {
            return self.pairs(others, reduced);
        }
        let mut further = Vec::new();
        for place in 0..=others.len() - dimension {
            further.clear();
            for block in reduced.chunks_exact(others.len()) {
                further.extend(
                    block[place + 1..]
                        .iter()
                        .map(self.family.field.modulo(block[place], dimension)),
                );
            }
            self.set.push(others[place]);
            self.descend(&others[place + 1..], &further);
            self.set.pop();
        }
    }

    /// In a plane, two vectors are dependent when they point the same way or one is zero.
    fn pairs(&mut self, others: &[usize], reduced: &[Vector]) {
        let (field, blocks) = (self.family.field, self.family.blocks.len());
        let zero_class = |block: usize| (block + 1) * (field.order + 2) - 1;
        self.classes.clear();
        self.class_of.clear();
        for (block, vectors) in reduced.chunks_exact(others.len()).enumerate() {
            for (place, vector) in vectors.iter().enumerate() {
                let class = zero_class(block)
                    - match (vector[0], vector[1]) {
                        (0, 0) => 0,
                        (_, 0) => 1,
                        (x, y) => 2 + field.multiply(x, field.invert(y)) as usize,
                    };
                bits::insert(&mut self.classes[class], place);
                self.class_of.push(class);
            }
        }
        for (place, &first) in others.iter().enumerate() {
            for word in 0..place.div_ceil(bits::WORD) {
                let dependent = |block: usize| match self.class_of[block * others.len() + place] {
                    class if class == zero_class(block) => !0,
                    class => self.classes[class][word] | self.classes[zero_class(block)][word],
                };
                let (mut in_all, mut in_all_but_one) = (!0, bits::under(place, word));
                for dependent in (0..blocks).map(dependent) {
                    in_all_but_one &= in_all | dependent;
                    in_all &= dependent;
                }
                for second in bits::in_word(in_all_but_one, word) {
                    let covering =
                        (0..blocks).find(|&b| dependent(b) >> (second % bits::WORD) & 1 == 0);
                    self.set.extend([first, others[second]]);
                    (self.visit)(&self.set, covering);
                    self.set.truncate(self.family.strength - 2);
                    self.work += 20;
                }
            }
        }
    }
}
