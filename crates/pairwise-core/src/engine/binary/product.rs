//! A quick clique of pairs, from the shape that most large bounds have.
//!
//! Take two sets in each of which the points exclude one another, such as two alternative groups.
//! No row holds two of the pairs that cross them, so each possible one needs a row of its own.

use itertools::Itertools;

use super::pairs::{Pair, Pairs, Point};
use crate::engine::{bits, random::Random};

/// Points to compare for each place in a set. Members of one group stand together, so the first
/// few are as good as all.
const MAX_COMPARED: usize = 64;

/// The largest product of the sets around the points that have the most rivals, shuffled.
pub(super) fn around_exclusive_points(pairs: &Pairs, random: &mut Random) -> Vec<Pair> {
    /// More find no larger product on the published models.
    const SETS: usize = 32;
    let mut points: Vec<Point> = (0..pairs.len()).collect();
    points.sort_by_cached_key(|&point| bits::count(pairs.possible.of(point)));
    let (mut sets, mut taken) = (Vec::new(), pairs.set_of(std::iter::empty()));
    for point in points {
        if sets.len() < SETS && !bits::contains(&taken, point) {
            sets.push(exclusive_set(pairs, point, random));
            sets[sets.len() - 1].iter().for_each(|&member| bits::insert(&mut taken, member));
        }
    }
    // In this order every point comes up early, so its other pairs are soon out of the way.
    let mut product = largest_product(pairs, &sets);
    product.sort_by_cached_key(|_| random.word());
    product
}

/// The largest product of the sets around these points.
pub(super) fn around(pairs: &Pairs, points: &[Point], random: &mut Random) -> Vec<Pair> {
    let sets = points.iter().map(|&point| exclusive_set(pairs, point, random)).collect_vec();
    largest_product(pairs, &sets)
}

/// Grows a set from `point`, always by the rival that leaves the most others.
fn exclusive_set(pairs: &Pairs, mut point: Point, random: &mut Random) -> Vec<Point> {
    let (mut rivals, mut set) = (pairs.set_of(0..pairs.len()), Vec::new());
    loop {
        set.push(point);
        bits::subtract(&mut rivals, pairs.possible.of(point));
        let lost = |&other: &Point| {
            (bits::shared(pairs.possible.of(other), &rivals), random.below(1 << 20))
        };
        match bits::members(&rivals).take(MAX_COMPARED).min_by_key(lost) {
            Some(next) => point = next,
            None => return set,
        }
    }
}

fn largest_product(pairs: &Pairs, sets: &[Vec<Point>]) -> Vec<Pair> {
    let masks = sets.iter().map(|set| pairs.set_of(set.iter().copied())).collect_vec();
    let mut best = (0, [&[][..]; 2]);
    for ((left, _), (right, mask)) in sets.iter().zip(&masks).tuple_combinations() {
        if (left.len() * right.len()) as u64 > best.0 {
            let size = left.iter().map(|&point| bits::shared(pairs.possible.of(point), mask)).sum();
            best = best.max((size, [&left[..], right]));
        }
    }
    let crossed = best.1[0].iter().cartesian_product(best.1[1]).map(|(&a, &b)| [a, b]);
    crossed.filter(|&pair| pairs.possible.has(pair)).collect()
}
