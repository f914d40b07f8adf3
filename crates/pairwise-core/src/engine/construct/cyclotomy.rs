//! Arrays of discrete logarithms modulo a prime, which are far smaller than chance allows for few
//! levels at strength three and more (Colbourn, "Covering arrays from cyclotomy", 2010).
//!
//! For a prime p that is 1 modulo the number of levels v, row r of column c holds the logarithm of
//! c − r, modulo v. For v = 2 that says whether c − r is a square. Each row is a shift of the first,
//! and such sequences hold short patterns more evenly than random ones do. Theory promises a covering
//! array only for very large p, so each candidate is checked in full before it is returned.

use super::{
    array::{Array, Shape},
    field::least_factor,
};
use crate::engine::{gaps::Gaps, incidence::Incidence, space::Space};
use crate::problem::{Group, Level};

/// With more tuples than this in a set of columns, the primes that work are too large to pay.
const MAX_SET_TUPLES: usize = 400;
/// Each try is a scan of the tuples, up to the first that is missing.
const MAX_TRIED: usize = 64;

/// The smallest complete one under `limit` rows. No formula says which primes work, so each is tried.
pub(super) fn cyclotomic(shape: Shape, limit: usize) -> Option<Array> {
    let Shape { strength, levels, columns } = shape;
    if shape.set_tuples() > MAX_SET_TUPLES {
        return None;
    }
    let primes =
        (columns - 1..3 * columns + 20).filter(|&n| n % levels == 1 && least_factor(n) == n);
    let mut plans: Vec<_> =
        primes.flat_map(|p| [(p, p, false), (levels * (p + 1), p, true)]).collect();
    plans.retain(|&(rows, prime, bordered)| {
        (shape.set_tuples()..limit).contains(&rows) && prime + usize::from(bordered) >= columns
    });
    plans.sort_unstable();
    let space =
        Space::new(&vec![levels; columns], &[Group { columns: (0..columns).collect(), strength }]);
    let arrays =
        plans.into_iter().take(MAX_TRIED).map(|(_, prime, bordered)| array(shape, prime, bordered));
    arrays
        .into_iter()
        .find(|array| Gaps::default().next(&space, &Incidence::new(&space, &array.cells)).is_none())
}

/// The circulant of logarithms; or that with a border of zeros, in every rotation of the symbols.
fn array(shape: Shape, prime: usize, bordered: bool) -> Array {
    let logarithms = logarithms(prime);
    let entry = |row: usize, column: usize| match row.max(column) < prime {
        true => logarithms[(prime + column - row) % prime],
        false => 0,
    };
    let mut array = Array::new(shape.columns, shape.levels);
    for turn in 0..if bordered { shape.levels } else { 1 } {
        for row in 0..prime + usize::from(bordered) {
            array.push(|column| ((entry(row, column) + turn) % shape.levels) as Level);
        }
    }
    array
}

fn logarithms(prime: usize) -> Vec<usize> {
    let powers = |root: usize| {
        let next = move |power: &usize| Some(power * root % prime).filter(|&next| next != 1);
        std::iter::successors(Some(1), next)
    };
    let root = (2..prime).find(|&root| powers(root).count() == prime - 1).unwrap_or(1);
    let mut logarithms = vec![0; prime];
    powers(root).enumerate().for_each(|(exponent, power)| logarithms[power] = exponent);
    logarithms
}
