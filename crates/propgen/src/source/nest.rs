//! Recursive values. The outermost node gets a budget of nodes, its fuel, and each child takes a
//! random share of what is left. A node with no fuel must be a leaf.

use super::{Nesting, Script, Source, Stop};
use crate::choice::{Domain, Kind, Role};
use crate::random::Random;

/// Deeper values are refused, so that no generator overflows the stack.
const MAX_DEPTH: usize = 256;

/// From here on, generators that can do so choose a leaf.
const LEAF_DEPTH: usize = 200;

/// A value under way, and what to restore after it.
#[doc(hidden)]
#[derive(Debug)]
pub struct Node {
    outer: Nesting,
    mark: u128,
    room: usize,
    parent: Option<u64>,
    /// The fuel that it took, if it is part of a recursion.
    share: Option<usize>,
}

impl Source {
    /// Starts a value of the type with this `mark`, a few bits that stand for it.
    #[doc(hidden)]
    #[inline]
    pub fn enter(&mut self, name: &str, mark: u128, is_recursive: bool) -> Node {
        self.open(Role::Node, name);
        let outer = self.nesting;
        let mut node = Node { outer, mark, room: self.room, parent: None, share: None };
        self.descend();
        self.nesting.active |= mark;
        let is_within_itself = outer.active & mark == mark;
        if is_within_itself {
            self.room = self.room.min(8);
        } else {
            node.parent = Some(self.random.fork(name.len()));
        }
        if is_recursive || is_within_itself {
            let share = match outer.fuel {
                None => {
                    self.random.style_tree();
                    self.random.budget(node.room)
                }
                Some(fuel) if outer.pending == 1 => fuel,
                Some(fuel) if outer.pending <= 2 => self.random.below(fuel + 1),
                Some(fuel) => self.random.below(2 * fuel / outer.pending + 2).min(fuel),
            };
            node.share = Some(share);
            (self.nesting.fuel, self.nesting.pending) = (Some(share.saturating_sub(1)), 0);
        }
        node
    }

    #[doc(hidden)]
    #[inline]
    pub fn leave(&mut self, node: Node) {
        let Node { outer, share, .. } = node;
        let left = self.nesting.fuel;
        self.nesting = outer;
        match (outer.fuel, share) {
            (Some(fuel), Some(share)) => {
                self.nesting.fuel = Some(fuel - share + left.unwrap_or(0));
                self.nesting.pending = outer.pending.saturating_sub(1);
            }
            (Some(_), None) => self.nesting.fuel = left,
            (None, Some(_)) => self.random.style_after_collection(),
            (None, None) => {}
        }
        self.room = node.room;
        if let Some(parent) = node.parent {
            self.random.rejoin(parent);
        }
        self.close();
    }

    /// Says how many recursive children the current node has.
    #[doc(hidden)]
    #[inline]
    pub fn expect_children(&mut self, count: usize) {
        self.nesting.pending = count;
    }

    /// Chooses one of `count` variants, whose first `leaves` do not name their own type.
    /// `can_avoid` says whether a variant can be built without the types of some marks.
    #[doc(hidden)]
    #[inline]
    pub fn variant(
        &mut self,
        node: &Node,
        (leaves, count): (usize, usize),
        weights: Option<&[u32]>,
        can_avoid: impl Fn(usize, u128) -> bool,
    ) -> usize {
        let active = self.nesting.active;
        let weight = |variant: usize| weights.map_or(1, |weights| weights[variant]);
        let must_end = node.share == Some(0) || self.nesting.depth >= LEAF_DEPTH;
        let sample = |random: &mut Random| {
            if must_end {
                let mut avoiding = |marks| {
                    random.weighted(count, |it| if can_avoid(it, marks) { weight(it) } else { 0 })
                };
                return avoiding(active).or_else(|| avoiding(node.mark)).unwrap_or(0);
            }
            match weights {
                Some(_) => random.weighted(count, weight).unwrap_or(0),
                None if leaves < count && random.next() & 3 != 0 => {
                    leaves + random.pick(count - leaves)
                }
                None => random.pick(count),
            }
        };
        if self.is_plain {
            return sample(&mut self.random);
        }
        let domain = Domain::new(Kind::Variant, 0, count as i128 - 1);
        if self.script.as_ref().is_some_and(|it| it.is_spent() && !it.improvises())
            || self.is_too_deep_to_follow()
        {
            let leaf = (0..count).find(|&variant| can_avoid(variant, node.mark)).unwrap_or(0);
            self.propose(&domain, &mut |_| 0);
            return self.commit(domain, leaf as i128) as usize;
        }
        self.choose(domain, &mut |random| sample(random) as i128) as usize
    }

    fn is_too_deep_to_follow(&self) -> bool {
        matches!(self.script, Some(Script::Bytes { .. })) && self.nesting.depth >= LEAF_DEPTH
    }

    /// Whether a generator should now avoid whatever may recurse.
    #[inline]
    pub(crate) fn is_out_of_fuel(&self) -> bool {
        self.nesting.fuel == Some(0) || self.nesting.depth >= LEAF_DEPTH
    }

    /// Makes a leaf, which cannot recurse and so needs no fuel.
    pub(crate) fn leaf<T>(&mut self, make: impl FnOnce(&mut Self) -> T) -> T {
        let fuel = self.nesting.fuel.take();
        let value = make(self);
        self.nesting.fuel = fuel;
        value
    }

    /// Runs user code that may call itself.
    #[inline]
    pub(crate) fn deeper<T>(&mut self, make: impl FnOnce(&mut Self) -> T) -> T {
        self.descend();
        let value = self.span(make);
        self.nesting.depth -= 1;
        value
    }

    #[inline]
    fn descend(&mut self) {
        self.nesting.depth += 1;
        if self.nesting.depth > MAX_DEPTH {
            Stop::Rejected.raise();
        }
    }
}
