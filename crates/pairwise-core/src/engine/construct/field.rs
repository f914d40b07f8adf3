//! Finite fields, as tables.

pub(super) type Element = u8;

pub(super) const MAX_ORDER: usize = Element::MAX as usize + 1;

/// How many fields to try for a number of levels. The rows grow with a power of the order, so a
/// still larger one hardly ever wins.
pub(super) const ORDERS_TRIED: usize = 4;

pub(super) struct Field {
    pub order: usize,
    sums: Vec<Element>,
    products: Vec<Element>,
    negatives: Vec<Element>,
    inverses: Vec<Element>,
}

/// The orders of the fields that have room for `levels` symbols, ascending.
pub(super) fn orders_from(levels: usize) -> impl Iterator<Item = usize> {
    (levels.max(2)..=MAX_ORDER).filter(|&order| {
        let prime = least_factor(order);
        prime.pow(order.ilog(prime)) == order
    })
}

pub(super) fn least_factor(number: usize) -> usize {
    (2..=number.isqrt()).find(|&factor| number.is_multiple_of(factor)).unwrap_or(number)
}

impl Field {
    /// An element is a polynomial over the prime field, with its digits as the coefficients.
    pub fn new(order: usize) -> Self {
        let prime = least_factor(order);
        let places = || (0..order.ilog(prime)).map(|place| prime.pow(place));
        let add = |a: usize, b: usize| places().map(|p| (a / p + b / p) % prime * p).sum::<usize>();
        // Multiplying by x shifts the digits, and `overflow` stands for the power that falls off.
        let powers_of_x = |overflow: usize| {
            let times_x = |&a: &usize| {
                Some((0..a * prime / order).fold(a * prime % order, |sum, _| add(sum, overflow)))
            };
            let powers: Vec<usize> = std::iter::successors(Some(1), times_x).take(order).collect();
            (powers[1..].iter().position(|&power| power == 1) == Some(order - 2)).then_some(powers)
        };
        let powers = (1..order).find_map(powers_of_x).expect("every field has a generator");
        let pairs = || (0..order).flat_map(|a| (0..order).map(move |b| (a, b)));
        let sums: Vec<_> = pairs().map(|(a, b)| add(a, b) as Element).collect();
        let mut products = vec![0; order * order];
        for (i, j) in pairs().filter(|&(i, j)| i.max(j) < order - 1) {
            products[powers[i] * order + powers[j]] = powers[(i + j) % (order - 1)] as Element;
        }
        let partners = |table: &[Element], result| {
            let partner =
                |row: &[Element]| row.iter().position(|&cell| cell == result).unwrap_or(0);
            table.chunks(order).map(|row| partner(row) as Element).collect()
        };
        Self {
            order,
            negatives: partners(&sums, 0),
            inverses: partners(&products, 1),
            sums,
            products,
        }
    }

    pub fn add(&self, a: Element, b: Element) -> Element {
        self.sums[a as usize * self.order + b as usize]
    }

    pub fn multiply(&self, a: Element, b: Element) -> Element {
        self.products[a as usize * self.order + b as usize]
    }

    pub fn negate(&self, a: Element) -> Element {
        self.negatives[a as usize]
    }

    /// Zero for zero.
    pub fn invert(&self, a: Element) -> Element {
        self.inverses[a as usize]
    }

    pub fn dot(&self, a: &[Element], b: &[Element]) -> Element {
        a.iter().zip(b).fold(0, |sum, (&a, &b)| self.add(sum, self.multiply(a, b)))
    }

    /// The vector whose entries are the digits of `number`, lowest first.
    pub fn digits(&self, number: usize, length: usize) -> impl Iterator<Item = Element> {
        let rests = std::iter::successors(Some(number), |rest| Some(rest / self.order));
        rests.take(length).map(|rest| (rest % self.order) as Element)
    }
}
