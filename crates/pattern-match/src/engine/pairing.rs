//! Pairs lines with the members of an unordered block: a bipartite matching, built one augmenting path
//! at a time (Kuhn, 1955).
//!
//! First come, first served would be wrong: with the members `%u` and `1`, the line `1` may take `%u`
//! and leave nothing for the line `2`. So a line that finds its members taken moves earlier lines on to
//! other members that suit them. Members with the same text form one *group*, with room for several.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use crate::{
    error::Fault, index::Candidates, line::Matcher, live::Live, program::Unordered, text::hash,
};

/// An output line and the groups that it suits. The group after the last is `%...`.
pub struct Row {
    pub number: usize,
    /// Kept only if some group captures from it.
    pub text: Box<[u8]>,
    pub groups: Candidates,
}

impl Row {
    pub fn new(
        matcher: &mut Matcher<'_>,
        block: &Unordered,
        (number, text): (usize, &[u8]),
        live: &Live,
        with_feeding: bool,
    ) -> Result<Rc<Self>, Fault> {
        let (mut groups, mut captures) = (Candidates::new(), false);
        for group in block.member_index.candidates(matcher, text) {
            let id = block.groups[group as usize].line();
            let line = matcher.program.line(id);
            if (with_feeding || !line.feeds) && matcher.matches(id, text, live)? {
                groups.push(group);
                captures |= line.captures;
            }
        }
        if block.allows_others {
            groups.push(block.groups.len() as u32);
        }
        Ok(Rc::new(Self { number, text: if captures { text } else { &[] }.into(), groups }))
    }
}

/// Places every row, and fills as many required members as any pairing could.
#[derive(Clone)]
pub struct Pairing {
    pub held: Vec<Vec<Rc<Row>>>,
    /// For each group, whether no path from it leads to a required place, and to any place.
    closed: Vec<[bool; 2]>,
    pub filled: u32,
    /// Equal for pairings that hold alike rows, and so have the same future.
    pub signature: u64,
}

pub enum Placed {
    No,
    Held,
    /// A row went to a group without a limit, for good, and is not kept.
    Spilled(u32, Rc<Row>),
}

fn weight(row: &Row) -> u64 {
    hash((hash(&row.groups) >> 7, hash(&row.groups))) | 1
}

impl Pairing {
    pub fn new(block: &Unordered) -> Self {
        let count = block.groups.len() + 1;
        let (held, closed) = (vec![Vec::new(); count], vec![[false; 2]; count]);
        Self { held, closed, filled: 0, signature: 0 }
    }

    pub fn add(&mut self, block: &Unordered, row: &Rc<Row>) -> Placed {
        let limits =
            |g: u32| block.groups.get(g as usize).map_or([0, u32::MAX], |g| [g.min, g.max]);
        for phase in 0..2 {
            let has_room =
                |me: &Self, g: u32| (me.held[g as usize].len() as u32) < limits(g)[phase];
            // For each group reached, the group and position of the row that could move to it.
            let mut came_from = FxHashMap::<u32, Option<(u32, usize)>>::default();
            let mut free = row.groups.iter().copied().find(|&group| has_room(self, group));
            let (mut queue, mut next) = (Vec::new(), 0);
            if free.is_none() {
                queue.extend(row.groups.iter().filter(|&&g| !self.closed[g as usize][phase]));
                came_from.extend(queue.iter().map(|&group| (group, None)));
            }
            while free.is_none() && next < queue.len() {
                let from: u32 = queue[next];
                next += 1;
                for (position, held) in self.held[from as usize].iter().enumerate() {
                    for &to in &held.groups {
                        if !self.closed[to as usize][phase] && !came_from.contains_key(&to) {
                            came_from.insert(to, Some((from, position)));
                            queue.push(to);
                            free = free.or(has_room(self, to).then_some(to));
                        }
                    }
                }
            }
            let Some(free) = free else {
                queue.iter().for_each(|&group| self.closed[group as usize][phase] = true);
                continue;
            };
            let back = |group: u32| came_from.get(&group).copied().flatten();
            let path: Vec<_> = std::iter::successors(back(free), |step| back(step.0)).collect();
            let mut moving = row.clone();
            for &(group, position) in path.iter().rev() {
                std::mem::swap(&mut moving, &mut self.held[group as usize][position]);
            }
            self.signature = self.signature.wrapping_add(weight(row));
            if phase == 1 && limits(free)[1] == u32::MAX {
                self.signature = self.signature.wrapping_sub(weight(&moving));
                return Placed::Spilled(free, moving);
            }
            self.held[free as usize].push(moving);
            self.filled += u32::from(phase == 0);
            return Placed::Held;
        }
        Placed::No
    }
}
