//! Builds each family's interval tree, and looks values up in it.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Family, Member, MemberIndex};
use crate::{
    index::{Candidates, Index},
    line::Matcher,
    program::{Item, Predicate, Program},
    scheme::bounds::{ALL, Bounds, Interval, point},
};

/// From this many members of one shape, they form a family.
const LEAST_FAMILY: usize = 8;

fn interval(program: &Program, item: &Item) -> Interval {
    match program.action(item).and_then(|action| action.predicate.as_ref()) {
        Some(Predicate::Scheme(expr)) => Bounds::of(expr).possible,
        _ => ALL,
    }
}

fn set_reach(members: &mut [Member]) -> f64 {
    let (left, [root, right @ ..]) = members.split_at_mut(members.len() / 2) else { return ALL.0 };
    root.reach = root.interval.1.max(set_reach(left)).max(set_reach(right));
    root.reach
}

fn holding(members: &[Member], value: f64, found: &mut Candidates) {
    if let (left, [root, right @ ..]) = members.split_at(members.len() / 2)
        && value <= root.reach
    {
        holding(left, value, found);
        if root.interval.0 <= value {
            if value <= root.interval.1 {
                found.push(root.position);
            }
            holding(right, value, found);
        }
    }
}

impl Family {
    fn new(program: &Program, lines: &[u32], positions: &[u32]) -> Self {
        let line = lines[positions[0] as usize];
        let of =
            |position: u32, item| interval(program, &program.items(lines[position as usize])[item]);
        let variety = |&item: &usize| {
            let intervals = positions.iter().map(|&position| of(position, item));
            intervals.map(|it| (it.0.to_bits(), it.1.to_bits())).collect::<FxHashSet<_>>().len()
        };
        let items = (0..program.items(line).len()).filter(|_| positions.len() > 1);
        let item = items.max_by_key(variety).filter(|item| variety(item) > 1);
        let member = |&position: &u32| Member {
            position,
            interval: item.map_or(ALL, |item| of(position, item)),
            reach: 0.0,
        };
        let mut members: Vec<_> = positions.iter().map(member).collect();
        members.sort_by(|a, b| a.interval.0.total_cmp(&b.interval.0));
        set_reach(&mut members);
        Self { line, item, members }
    }
}

impl MemberIndex {
    pub fn new(program: &Program, lines: &[u32]) -> Self {
        let (mut by_shape, mut groups) = (FxHashMap::default(), Vec::<Candidates>::new());
        for (position, &line) in (0..).zip(lines) {
            let shape =
                program.items(line).iter().map(|item| (program.literal(item), item.hole.kind));
            let group = match program.line(line).checks {
                true => *by_shape.entry(Vec::from_iter(shape)).or_insert(groups.len()),
                false => groups.len(),
            };
            groups.resize(groups.len().max(group + 1), Candidates::new());
            groups[group].push(position);
        }
        let parts = groups
            .iter()
            .flat_map(|it| it.chunks(if it.len() < LEAST_FAMILY { 1 } else { it.len() }));
        let families: Vec<_> = parts.map(|part| Family::new(program, lines, part)).collect();
        let index = Index::new(program, &Vec::from_iter(families.iter().map(|it| it.line)));
        Self { index, families }
    }

    /// Positions in the list that it was made from, in order.
    pub fn candidates(&self, matcher: &mut Matcher<'_>, text: &[u8]) -> Candidates {
        let mut found = Candidates::new();
        for family in self.index.candidates(text) {
            let Family { line, item, ref members } = self.families[family as usize];
            let item = item.map(|item| &matcher.program.items(line)[item]);
            let points =
                item.and_then(|item| matcher.values_for(line, item, text)).and_then(|values| {
                    values
                        .iter()
                        .map(|it| point(&it.0).filter(|it| !it.is_nan()))
                        .collect::<Option<Vec<_>>>()
                });
            match points {
                Some(points) => {
                    points.iter().for_each(|&point| holding(members, point, &mut found))
                }
                None => found.extend(members.iter().map(|member| member.position)),
            }
        }
        found.sort_unstable();
        found.dedup();
        found
    }
}
