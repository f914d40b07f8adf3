//! Finds the members of an unordered block that a line could match, by its words and its values.
//!
//! Members of one shape that only their predicates tell apart form a family. One placeholder's
//! predicates give each member an interval, and the line's value picks those that hold it.

mod lookup;

use crate::{index::Index, scheme::bounds::Interval};

#[derive(Default)]
pub struct MemberIndex {
    /// Of each family's first line.
    index: Index,
    families: Vec<Family>,
}

struct Family {
    line: u32,
    /// The position of the placeholder that tells most members apart, if any does.
    item: Option<usize>,
    /// By where their intervals start. It is a search tree, with its root in the middle.
    members: Vec<Member>,
}

struct Member {
    position: u32,
    interval: Interval,
    /// The greatest end in the subtree.
    reach: f64,
}
