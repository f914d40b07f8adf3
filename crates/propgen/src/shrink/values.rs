//! Passes that move values toward their origins, alone or in groups of equal or near ones.
//!
//! A failure may need two values to stay equal, or a fixed distance apart, and then neither can move
//! alone. So groups go first. Each value or group tries its few simplest values and the other sign, and
//! then searches for the least distance that still fails, as if all greater ones did. Where that is
//! wrong, as when a number must be odd, [`Shrinker::lower_irregular_values`] gets further.

use super::{Shrinker, Tried, set};
use crate::choice::{Choice, Kind, Token, float_key, key_float};
use crate::source::Stop;

/// Variants have no order to bisect, so each earlier one is tried, up to this many.
const MOST_VARIANTS: usize = 64;
/// Any other value tries the simplest three, such as 0, 1 and −1, or all if it is nearly there.
const SIMPLEST_TRIED: usize = 3;
const NEARLY_SIMPLEST: usize = 6;
/// Invalid values to step over in a row. A generator refuses one before the property has run, which is
/// cheap, but a discard comes after.
const MOST_REJECTIONS: usize = 100;
const MOST_DISCARDS: usize = 3;

/// Gives the case in which a value, or a group, is at some distance from its origin.
pub(super) type Edit<'a> = &'a dyn Fn(u128) -> Vec<Token>;

type Group = Vec<(usize, Choice)>;

/// Moves a group as one, so that its member nearest the origin is at `distance`.
fn shifted(base: &[Token], group: &Group, distance: u128) -> Vec<Token> {
    let (mut tokens, least) = (base.to_vec(), nearest(group));
    for (at, choice) in group {
        let distance = distance.saturating_add(choice.distance() - least);
        set(
            &mut tokens,
            *at,
            choice.domain.at(distance, choice.is_below()).unwrap_or(choice.value),
        );
    }
    tokens
}

fn nearest(group: &Group) -> u128 {
    group.iter().map(|member| member.1.distance()).min().unwrap_or(0)
}

impl Shrinker<'_> {
    pub(super) fn lower_values(&mut self) {
        for is_near in [false, true] {
            for group in self.groups(is_near) {
                if group.len() > 1 && self.is_current(&group) && !self.must_stop() {
                    self.lower(&group);
                }
            }
        }
        self.each_token(|this, at| match this.choice(at) {
            Some(choice) if choice.domain.kind == Kind::Step => {
                choice.value == 0 && this.take_step(at)
            }
            Some(_) if this.is_amid_equals(at) => false,
            Some(choice) if choice.rank() > 0 && choice.domain.kind != Kind::Length => {
                this.lower(&vec![(at, choice)]);
                false
            }
            _ => false,
        });
    }

    /// In a huge case, an item between two equal ones is no likelier to move than they are.
    fn is_amid_equals(&self, at: usize) -> bool {
        let item = |at: usize| self.best.tokens.get(at.checked_sub(1)?..at + 2);
        self.is_huge() && at > 3 && item(at) == item(at - 3) && item(at) == item(at + 3)
    }

    fn is_current(&self, group: &Group) -> bool {
        group.iter().all(|&(at, choice)| self.choice(at).is_some_and(|it| it.value == choice.value))
    }

    /// The values that could be simpler, in groups of equal ones, or of those that are near.
    fn groups(&self, is_near: bool) -> Vec<Group> {
        let can_move = |it: &Choice| {
            it.rank() > 0 && !matches!(it.domain.kind, Kind::Length | Kind::Step | Kind::Variant)
        };
        let mut choices = Vec::from_iter(self.choices(self.all()).filter(|it| can_move(&it.1)));
        choices.sort_by_key(|it| (it.1.domain.kind, it.1.value));
        let together = |(_, a): &(usize, Choice), (_, b): &(usize, Choice)| {
            let least = a.distance().min(b.distance());
            let may_differ =
                is_near && a.domain.kind == Kind::Int && least > 2 && a.is_below() == b.is_below();
            // Near means within a 64th of their size, or within 8.
            let gap = if may_differ { (least / 64).max(8) } else { 0 };
            a.domain.kind == b.domain.kind && a.value.abs_diff(b.value) <= gap
        };
        choices.chunk_by(together).map(<[_]>::to_vec).collect()
    }

    fn lower(&mut self, group: &Group) {
        let (base, (first, choice)) = (self.best.tokens.clone(), group[0]);
        let all_at = |value| {
            let mut tokens = base.clone();
            group.iter().for_each(|member| set(&mut tokens, member.0, value));
            tokens
        };
        if choice.domain.kind == Kind::Float {
            return self.lower_float(choice, &all_at);
        }
        if group.iter().all(|member| member.1.value == choice.value) {
            let few = if choice.domain.kind == Kind::Variant {
                MOST_VARIANTS
            } else if choice.rank() <= NEARLY_SIMPLEST as u128 {
                NEARLY_SIMPLEST
            } else {
                SIMPLEST_TRIED
            };
            let mut simplest =
                choice.domain.by_rank().take_while(|&it| it != choice.value).take(few);
            if simplest.any(|value| self.improves(all_at(value)))
                || choice.domain.kind == Kind::Variant
            {
                return;
            }
            let opposite = choice
                .domain
                .at(choice.distance() - u128::from(!choice.is_below()), !choice.is_below());
            if opposite.is_some_and(|value| self.improves(all_at(value))) {
                let now = self.choice(first).filter(|it| it.rank() > 0);
                let moved = now.map(|now| Vec::from_iter(group.iter().map(|it| (it.0, now))));
                if let Some(moved) = moved.filter(|moved| self.is_current(moved)) {
                    let base = self.best.tokens.clone();
                    self.descend(nearest(&moved), &|distance| shifted(&base, &moved, distance));
                }
                return;
            }
        }
        self.descend(nearest(group), &|distance| shifted(&base, group, distance));
    }

    /// Tries distances in turn for as long as they give invalid cases.
    fn first_valid(
        &mut self,
        distances: impl Iterator<Item = u128>,
        edit: Edit<'_>,
    ) -> Option<u128> {
        for (tries, distance) in distances.enumerate() {
            match self.attempt(edit(distance)) {
                Tried::Better => return Some(distance),
                Tried::Invalid(Stop::Rejected) if tries < MOST_REJECTIONS => {}
                Tried::Invalid(_) if tries < MOST_DISCARDS => {}
                _ => break,
            }
        }
        None
    }

    /// Finds the least distance that fails, unless the next two down from `from` both pass.
    pub(super) fn descend(&mut self, from: u128, edit: Edit<'_>) {
        if from == 0 || self.improves(edit(0)) {
            return;
        }
        let lower = self.first_valid((0..from).rev(), edit);
        if let Some(from) = lower.or_else(|| self.first_valid((0..from - 1).rev().take(1), edit)) {
            self.bisect(from, edit);
        }
    }

    /// Most limits are small, so this gallops up from zero before it halves.
    fn bisect(&mut self, mut high: u128, edit: Edit<'_>) {
        let (mut low, mut gallops) = (0u128, true);
        while high - low > 1 {
            let bits = |number: u128| 128 - number.leading_zeros();
            let leap = low.saturating_mul(low).max(if low == 0 { 1 } else { 4 });
            gallops &= leap < high;
            let middle = match bits(high) - bits(low) {
                _ if gallops => leap,
                2.. => 1 << ((bits(high) + bits(low) - 1) / 2),
                _ => low + (high - low) / 2,
            };
            let middle = middle.clamp(low + 1, high - 1);
            match self.first_valid(middle..high, edit) {
                Some(found) => (high, gallops) = (found, false),
                None => low = middle,
            }
        }
    }

    fn lower_float(&mut self, choice: Choice, edit: &dyn Fn(i128) -> Vec<Token>) {
        let float = key_float(choice.value);
        let try_float = |this: &mut Self, other: f64| {
            let other = Choice { value: float_key(other), ..choice };
            other.rank() < choice.rank()
                && choice.domain.holds(other.value)
                && this.improves(edit(other.value))
        };
        // Rounded to ever more binary places, of which a float has 53.
        let rounded = (0..53)
            .map(|places| 2f64.powi(places))
            .flat_map(|it| [(float * it).floor() / it, (float * it).ceil() / it]);
        let plain = [
            key_float(choice.domain.origin),
            1.0,
            -1.0,
            float.abs(),
            f64::from(f32::MAX).copysign(float),
            f64::MAX.copysign(float),
            f64::INFINITY,
            f64::NAN,
        ];
        if plain.into_iter().chain(rounded).any(|other| try_float(self, other))
            || !float.is_finite()
        {
            return;
        }
        let signed = |magnitude: f64| edit(float_key(magnitude.copysign(float)));
        let exact = 2f64.powi(53);
        if float.abs() > exact {
            let start = u128::from(exact.to_bits());
            let steps = u128::from(float.abs().to_bits()) - start;
            self.bisect(steps + 1, &|steps| signed(f64::from_bits((start + steps - 1) as u64)));
        } else {
            let fraction = float.abs().fract();
            let from = float.abs() as u128;
            if from > 0 && !self.improves(signed(fraction)) {
                self.bisect(from, &|whole| signed(whole as f64 + fraction));
            }
        }
    }

    /// Searches further where failure is no matter of size: for an odd number, a bit or a digit.
    pub(super) fn lower_irregular_values(&mut self) {
        for group in self.groups(true) {
            if self.must_stop() {
                return;
            }
            let (from, kind, base) =
                (nearest(&group), group[0].1.domain.kind, self.best.tokens.clone());
            if from <= 4 || kind == Kind::Float || !self.is_current(&group) {
                continue;
            }
            let edit = |distance| shifted(&base, &group, distance);
            let above = edit(from.saturating_add(1));
            let is_threshold = kind == Kind::Int
                && (1..=2)
                    .all(|step| above != base && self.still_fails(edit(from.saturating_add(step))));
            if is_threshold && from <= 1024 {
                continue;
            }
            // The first integers, or the characters of ASCII and the Latin scripts.
            let small = 0..if kind == Kind::Int { 20 } else { 400 };
            let powers = |base: u128| {
                (0..128).map_while(move |it| base.checked_pow(it).filter(|&it| it <= from))
            };
            let parts =
                powers(2).chain(powers(10)).flat_map(|it| [it, from % it, from / it, from - it]);
            // A step of up to 16 keeps a remainder by any small modulus.
            let steps =
                (3..if is_threshold { 0 } else { 17 }).map(|step| from.saturating_sub(step));
            let mut distances =
                Vec::from_iter(small.chain(parts).chain(steps).filter(|&it| it < from));
            distances.sort_unstable();
            if !distances.into_iter().any(|distance| self.improves(edit(distance))) {
                self.bisect(from, &edit);
            }
        }
    }
}
