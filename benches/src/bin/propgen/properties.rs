//! The challenges and needles, apart from any library. Each says whether it holds.

use std::collections::BTreeSet;

#[derive(Clone, Debug, PartialEq)]
pub enum Expr {
    Int(i32),
    Add(Box<Expr>, Box<Expr>),
    Div(Box<Expr>, Box<Expr>),
}

impl Expr {
    pub fn is_fair(&self) -> bool {
        match self {
            Self::Int(_) => true,
            Self::Div(_, right) if **right == Self::Int(0) => false,
            Self::Add(left, right) | Self::Div(left, right) => left.is_fair() && right.is_fair(),
        }
    }

    pub fn value(&self) -> Option<i32> {
        match self {
            Self::Int(value) => Some(*value),
            Self::Add(a, b) => Some(a.value()?.wrapping_add(b.value()?)),
            Self::Div(a, b) => Some(a.value()?.wrapping_div(b.value().filter(|&it| it != 0)?)),
        }
    }
}

#[derive(Clone, Debug)]
pub struct Heap(pub Option<Box<(i32, Heap, Heap)>>);

impl Heap {
    pub fn walk(&self) -> Vec<i32> {
        self.0.as_deref().map_or(Vec::new(), |it| [vec![it.0], it.2.walk(), it.1.walk()].concat())
    }

    fn merge(self, other: Self) -> Self {
        match (self.0, other.0) {
            (None, heap) | (heap, None) => Self(heap),
            (Some(a), Some(b)) => {
                let (a, b) = if a.0 <= b.0 { (*a, b) } else { (*b, a) };
                Self(Some(Box::new((a.0, a.2.merge(Self(Some(b))), a.1))))
            }
        }
    }

    pub fn sorts(&self) -> bool {
        self.0
            .clone()
            .is_none_or(|it| [vec![it.0], it.1.merge(it.2).walk()].concat() == sorted(self.walk()))
    }
}

pub fn sorted<T: Ord>(mut items: Vec<T>) -> Vec<T> {
    items.sort();
    items
}

pub fn sum(items: &[i16]) -> i16 {
    items.iter().fold(0, |sum, &item| sum.wrapping_add(item))
}

pub fn distinct(items: &[i32]) -> usize {
    BTreeSet::from_iter(items).len()
}

/// Whether the items are `count` neighbours around or from zero.
pub fn are_least(items: &[i32], count: i32) -> bool {
    [0, -count / 2].iter().any(|&from| sorted(items.to_vec()).into_iter().eq(from..from + count))
}

pub fn is_mid(number: u64) -> bool {
    1000 < number && number < u64::MAX - 1000
}
