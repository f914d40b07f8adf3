//! Passes over two numbers at once, which keep their sum or their difference.

use super::{Shrinker, set};
use crate::choice::{Choice, Domain, Kind, float_key, key_float};

/// How many later numbers each one is paired with.
const PARTNERS: usize = 8;
/// Past this many tokens, a sum would take too many rounds to creep to the end of its list.
const FAR: usize = 200;
/// From this many items on, a list's sum is moved all at once.
const LONG_SUM: i128 = 50;

/// Brings a sum back into a domain, as wrapping arithmetic on its type would.
fn wrapped(value: i128, domain: Domain) -> i128 {
    match (
        domain.max.checked_sub(domain.min).and_then(|it| it.checked_add(1)),
        value.checked_sub(domain.min),
    ) {
        (Some(count), Some(offset)) if count >= 256 && count.count_ones() == 1 => {
            domain.min + offset.rem_euclid(count)
        }
        _ => value,
    }
}

impl Shrinker<'_> {
    pub(super) fn trade_values(&mut self) {
        self.each_token(|this, at| {
            let is_number =
                |it: &Choice| matches!(it.domain.kind, Kind::Int | Kind::Float) && it.rank() > 0;
            let Some(first) = this.choice(at).filter(is_number) else { return false };
            let has_room =
                |(_, it): &(usize, Choice)| it.domain == first.domain && it.value < it.domain.max;
            let last = this.choices(at + 1..this.best.tokens.len()).rfind(has_room);
            if let Some(last) = last.filter(|_| this.best.tokens.len() > FAR)
                && this.trade((at, first), last)
            {
                return this.choice(last.0).is_some_and(|it| it.value == it.domain.max);
            }
            let later = this.choices(at + 1..this.best.tokens.len());
            let partners = Vec::from_iter(
                later.filter(|it| it.1.domain.kind == first.domain.kind).take(PARTNERS),
            );
            // Going on, not staying, lets the single values move before a pair creeps any further.
            _ = partners.into_iter().any(|second| this.trade((at, first), second));
            false
        });
    }

    fn trade(&mut self, (at, first): (usize, Choice), (other, second): (usize, Choice)) -> bool {
        let (base, steps, from) = (self.best.tokens.clone(), self.best.steps, first.distance());
        let pair = |a, b| {
            let mut tokens = base.clone();
            set(&mut tokens, at, a);
            set(&mut tokens, other, b);
            tokens
        };
        if second.rank() < first.rank() && self.improves(pair(second.value, first.value)) {
            return true;
        }
        if first.domain.kind == Kind::Float {
            let sum =
                key_float(first.value) + key_float(second.value) - key_float(first.domain.origin);
            return self.improves(pair(first.domain.origin, float_key(sum)));
        }
        // The same gap on the other side of the first number.
        let mirrored =
            Choice { value: first.value.wrapping_mul(2).wrapping_sub(second.value), ..second };
        if mirrored.rank() < second.rank() && self.improves(pair(first.value, mirrored.value)) {
            return true;
        }
        for keeps_sum in [true, false] {
            let edit = |distance| {
                let value = first.domain.at(distance, first.is_below()).unwrap_or(first.value);
                let change = value.wrapping_sub(first.value);
                let partner = if keeps_sum {
                    second.value.wrapping_sub(change)
                } else {
                    second.value.wrapping_add(change)
                };
                pair(value, wrapped(partner, second.domain))
            };
            if self.best.steps == steps && (keeps_sum || second.rank() > 0) {
                self.descend(from, &edit);
            }
        }
        self.best.steps > steps
    }
}

impl Shrinker<'_> {
    /// Moves the sum of each long list of numbers to its last items, and then lowers it. Trading
    /// between pairs gets there too, but in as many steps as there are items.
    pub(super) fn pack_sums(&mut self) {
        self.each_token(|this, list| {
            if this
                .choice(list + 1)
                .is_none_or(|it| it.domain.kind != Kind::Length || it.value < LONG_SUM)
            {
                return false;
            }
            let items = Vec::from_iter(this.choices(list + 2..this.ends[list]));
            let Some(&(_, Choice { domain, .. })) = items.first() else { return false };
            if domain.kind != Kind::Int
                || items.iter().any(|it| it.1.domain != domain || it.1.is_below())
            {
                return false;
            }
            let base = this.best.tokens.clone();
            let packed = |mut sum: u128| {
                let mut tokens = base.clone();
                for &(at, _) in items.iter().rev() {
                    let share = sum.min(domain.max.abs_diff(domain.origin));
                    set(&mut tokens, at, domain.origin.wrapping_add_unsigned(share));
                    sum -= share;
                }
                tokens
            };
            let sum = items.iter().fold(0, |sum: u128, it| sum.saturating_add(it.1.distance()));
            if this.improves(packed(sum)) {
                this.descend(sum, &packed);
            }
            false
        });
    }
}
