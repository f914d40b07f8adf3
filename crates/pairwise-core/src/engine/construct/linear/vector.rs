//! Linear algebra over a finite field, on vectors short enough to copy.

use crate::engine::construct::field::{Element, Field};

pub(super) const MAX_DIMENSION: usize = 8;

/// Entries past the dimension are zero.
pub(super) type Vector = [Element; MAX_DIMENSION];

pub(super) const ZERO: Vector = [0; MAX_DIMENSION];

impl Field {
    pub(super) fn vector(&self, number: usize, dimension: usize) -> Vector {
        let mut vector = ZERO;
        vector
            .iter_mut()
            .zip(self.digits(number, dimension))
            .for_each(|(entry, digit)| *entry = digit);
        vector
    }

    /// The [`Self::vector`] number of the multiple whose last non-zero entry is one.
    pub(super) fn direction(&self, vector: &[Element]) -> usize {
        let scale =
            vector.iter().rfind(|&&entry| entry != 0).map_or(0, |&entry| self.invert(entry));
        vector
            .iter()
            .rfold(0, |number, &entry| number * self.order + self.multiply(entry, scale) as usize)
    }

    /// The map that takes a vector to its class modulo `pivot`, in one dimension fewer. A zero
    /// pivot takes everything to zero: no set that holds it is independent.
    pub(super) fn modulo(&self, pivot: Vector, dimension: usize) -> impl Fn(&Vector) -> Vector {
        let lead = pivot.iter().rposition(|&entry| entry != 0);
        let scale = self.negate(self.invert(pivot[lead.unwrap_or(0)]));
        let cancelling = pivot.map(|entry| self.multiply(entry, scale));
        move |vector| {
            let Some(lead) = lead else { return ZERO };
            let mut reduced = *vector;
            for place in 0..lead {
                reduced[place] =
                    self.add(vector[place], self.multiply(vector[lead], cancelling[place]));
            }
            reduced[lead] = vector[dimension - 1];
            reduced[dimension - 1] = 0;
            reduced
        }
    }

    /// A vector at right angles to all of `span`, which holds one vector fewer than the dimension;
    /// zero if those are dependent.
    pub(super) fn normal(&self, span: &mut [Vector]) -> Vector {
        let dimension = span.len() + 1;
        let mut leads = [0; MAX_DIMENSION];
        for index in 0..span.len() {
            let Some(lead) = span[index].iter().position(|&entry| entry != 0) else { return ZERO };
            let scale = self.negate(self.invert(span[index][lead]));
            span[index][..dimension]
                .iter_mut()
                .for_each(|entry| *entry = self.multiply(*entry, scale));
            let pivot = span[index];
            for other in &mut span[index + 1..] {
                let factor = other[lead];
                for place in lead..dimension {
                    other[place] = self.add(other[place], self.multiply(factor, pivot[place]));
                }
            }
            leads[index] = lead;
        }
        let mut normal = ZERO;
        normal[(0..dimension).sum::<usize>() - leads.iter().sum::<usize>()] = 1;
        // Each vector now has minus one at its lead, and zero at the leads before it.
        for (vector, &lead) in span.iter().zip(&leads).rev() {
            normal[lead] = self.dot(&vector[..dimension], &normal);
        }
        normal
    }

    /// One vector in each direction, as the powers of a generator of the extension field.
    pub(super) fn singer_cycle(&self, dimension: usize) -> Vec<Vector> {
        let directions = (self.order.pow(dimension as u32) - 1) / (self.order - 1);
        let powers_of_x = |overflow: Vector| {
            let times_x = |power: &Vector| {
                let shifted = |place: usize| place.checked_sub(1).map_or(0, |lower| power[lower]);
                let mut next = ZERO;
                for place in 0..dimension {
                    next[place] = self
                        .add(shifted(place), self.multiply(power[dimension - 1], overflow[place]));
                }
                Some(next).filter(|next| next[1..] != ZERO[1..])
            };
            let powers = std::iter::successors(Some(self.vector(1, dimension)), times_x);
            Some(powers.collect::<Vec<_>>()).filter(|powers| powers.len() == directions)
        };
        let overflows = (1..).map(|number| self.vector(number, dimension));
        overflows
            .filter(|overflow| overflow[0] != 0)
            .find_map(powers_of_x)
            .expect("a generator exists")
    }
}
