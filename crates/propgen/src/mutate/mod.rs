//! Makes a new case from an old one by editing its choices. The generators then run on the edited
//! choices and make up whatever is missing, so every mutant is a value that they could have made.

mod part;
mod rows;

use crate::choice::{Choice, Domain, Kind, Label, Role, float_key, key_float};
use crate::random::Random;
pub(crate) use part::{Part, Row};

pub(crate) struct Mutator<'a> {
    pub random: &'a mut Random,
    /// Another case, to take parts from.
    pub donor: &'a Part,
    /// What the code under test compared its input with.
    pub words: &'a [Vec<u8>],
}

/// How often to edit a part. A row is many choices, and a long list must not be lost among its own.
fn weight(part: &Part) -> usize {
    match part {
        Part::Row(row) => 16 + 2 * row.values.len().min(64),
        Part::List(_, _, items) => 6 + items.len() / 4,
        Part::Choice(_) => 2,
        Part::Span(Label { role: Role::Node, .. }, _) => 2,
        Part::Span(_, parts) => usize::from(parts.len() > 1),
        Part::Blank => 0,
    }
}

impl Mutator<'_> {
    /// `case` after one edit, or at times several.
    pub fn mutant(&mut self, case: &Part) -> Part {
        let mut mutant = case.clone();
        for _ in 0..self.random.one_of(&[1, 1, 1, 1, 2, 2, 3, 5]) {
            let mut total = 0;
            mutant.visit(&mut |part| total += weight(part));
            let mut ticket = self.random.below(total);
            let mut is_here = |part: &Part| {
                let is_here = ticket < weight(part);
                ticket = ticket.wrapping_sub(weight(part));
                is_here
            };
            if let Some(part) = mutant.find(&mut is_here) {
                self.edit(part, case);
            }
        }
        mutant
    }

    fn edit(&mut self, part: &mut Part, case: &Part) {
        match part {
            Part::Choice(choice) => choice.value = self.value(*choice, case),
            Part::Row(row) => self.edit_row(row, case),
            Part::List(label, lengths, items) => self.edit_list(*label, *lengths, items, case),
            // A loop of draws has no list around it.
            Part::Span(Label { role: Role::Draw | Role::Item, .. }, parts) => self.rearrange(parts),
            Part::Span(label, _) => {
                let label = *label;
                self.edit_node(part, label, case);
            }
            Part::Blank => {}
        }
    }

    /// Any part of the case or of the donor that `is_fit`.
    fn borrow<'a>(
        &mut self,
        from: [&'a Part; 2],
        is_fit: impl Fn(&Part) -> bool,
    ) -> Option<&'a Part> {
        let (mut found, mut count) = (None, 0);
        self.random.one_of(&from).visit(&mut |part| {
            if is_fit(part) {
                count += 1;
                found = if self.random.below(count) == 0 { Some(part) } else { found };
            }
        });
        found
    }

    fn edit_node(&mut self, part: &mut Part, label: Label, case: &Part) {
        let is_like = |other: &Part| matches!(other, Part::Span(it, _) if *it == label);
        let other = match self.random.below(8) {
            0 | 1 => None,
            2 => self.borrow([part, part], is_like),
            _ => self.borrow([case, self.donor], is_like),
        };
        let old = std::mem::replace(part, other.cloned().unwrap_or(Part::Blank));
        // A tree grows when a node moves down into the one that takes its place.
        if self.random.below(2) == 0 {
            let mut count = 0;
            part.visit(&mut |it| count += usize::from(is_like(it)));
            let mut skipped = 1 + self.random.below(count.saturating_sub(1));
            let mut is_here = |it: &Part| {
                is_like(it) && {
                    skipped = skipped.wrapping_sub(1);
                    skipped == usize::MAX
                }
            };
            if let Some(child) = part.find(&mut is_here) {
                *child = old;
            }
        }
    }

    fn edit_list(&mut self, label: Label, lengths: Domain, items: &mut Vec<Part>, case: &Part) {
        let at = self.random.below(items.len() + 1);
        match self.random.below(8) {
            0..2 => _ = items.splice(at..at, vec![Part::Blank; self.random.few(8)]),
            2 => items.push(Part::Blank),
            3 | 4 => {
                let is_like = |it: &Part| matches!(it, Part::List(other, ..) if *other == label);
                let others =
                    self.borrow([case, self.donor], is_like).map_or(&[][..], Part::children);
                let taken = &others[self.stretch(others.len())];
                items.splice(at..at, taken.iter().cloned());
            }
            _ => self.rearrange(items),
        }
        items.truncate(lengths.max as usize);
    }

    fn rearrange(&mut self, parts: &mut Vec<Part>) {
        let run = self.stretch(parts.len());
        match self.random.below(5) {
            _ if run.is_empty() => {}
            0 => _ = parts.drain(run),
            1 => parts[run].fill(Part::Blank),
            2 => {
                let other = self.random.below(parts.len());
                parts.swap(run.start, other);
            }
            _ => {
                let copies = vec![parts[run.clone()].to_vec(); self.random.few(4)];
                parts.splice(run.end..run.end, copies.into_iter().flatten());
            }
        }
    }

    /// A run of neighbours, mostly short. It is empty only if there are none.
    fn stretch(&mut self, length: usize) -> std::ops::Range<usize> {
        let start = self.random.below(length);
        start..length.min(start + self.random.few(length - start))
    }

    fn value(&mut self, Choice { domain, value }: Choice, case: &Part) -> i128 {
        let Domain { kind, min, max, origin } = domain;
        let width = 128 - (max.abs_diff(min) | 1).leading_zeros() as usize;
        let sign = self.random.one_of(&[1, -1]);
        let new = match (kind, self.random.below(8)) {
            (Kind::Opaque, _) => value ^ i128::from(self.random.next()),
            (Kind::Step, _) => 0,
            (Kind::Pick | Kind::Variant, _) => self.random.below(max as usize + 1) as i128,
            (Kind::Char, 0..5) => crate::choice::char_place(self.random.char()),
            (Kind::Float, 0) => float_key(self.random.float(false)),
            (Kind::Float, 1..7) => {
                let float = key_float(value);
                let scale = if self.random.below(4) == 0 { 1.0 } else { float.abs() };
                let step = scale * 2f64.powi(2 - self.random.few(40) as i32);
                float_key(float + sign as f64 * step)
            }
            (_, 0) => self.random.integer(min, max, origin),
            (_, 1) => {
                let is_like =
                    |it: &Part| matches!(it, Part::Choice(other) if other.domain.kind == kind);
                match self.borrow([case, case], is_like) {
                    Some(Part::Choice(other)) => {
                        other.value.saturating_add(self.random.one_of(&[0, 0, sign]))
                    }
                    _ => origin,
                }
            }
            (_, 2 | 3) => value.saturating_add(sign * self.random.few(16) as i128),
            _ => value.saturating_add(sign << self.random.below(width.min(126))),
        };
        new.clamp(min, max)
    }
}

#[test]
fn mutants_of_mutants_keep_their_generators_promises() {
    use crate::execute::{Detail, Input, Plan};
    use crate::execute::{Subject, execute};
    use crate::{Generator, Source, any, one_of, recursive, string, vec};

    let trees = recursive(0..3usize, |tree| vec(tree, 1..4).map(|sizes| sizes.iter().sum()));
    let mut property = |source: &mut Source| {
        let (digits, float, even) =
            (string('0'..='7', 2..9), 1.0..2.0, any::<i128>().filter(|it| it % 2 == 0));
        let (digits, float, even) = source.draw((digits, float, even));
        assert!((2..9).contains(&digits.len()) && u32::from_str_radix(&digits, 8).is_ok());
        assert!((1.0..2.0).contains(&float) && even % 2 == 0);
        assert!(source.draw(vec(one_of((0..9, 20..29)), 3..)).iter().all(|it| it % 20 < 9));
        source.draw((&trees, any::<(String, Vec<u8>, char)>(), any::<u8>().no_shrink()));
        None
    };
    let mut subject = Subject { property: &mut property, dictionary: None };
    let (mut random, mut case, mut changes) = (Random::new(0, 0), Part::of(&[]), 0);
    for seed in 0..5000 {
        let mutant = Mutator { random: &mut random, donor: &case, words: &[b"\xff1".to_vec()] }
            .mutant(&case);
        let input = Input::Tree { cells: mutant.cells(), seed: Some(seed) };
        let execution =
            execute(&mut subject, Plan::new(input, 20, usize::MAX, Detail::Choices), None);
        assert!(execution.verdict.fault().is_none(), "{:?}", execution.verdict);
        let next = Part::of(&execution.record.tokens);
        changes += usize::from(next.cells() != case.cells());
        case = if next.size() < 200 { next } else { case };
    }
    assert!(changes > 3500, "{changes}");
}
