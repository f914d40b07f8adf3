//! Files the lines of a pattern under their keys.

use rustc_hash::FxHashMap;

use super::{Candidates, Index, Key};
use crate::{
    program::Program,
    scan::Kind,
    text::{hash, words},
};

/// So few lines are quicker to try than to look up.
const MAX_UNINDEXED: usize = 8;

fn keys<'a>(program: &'a Program, line: u32, mut visit: impl FnMut(Key<'a>)) {
    for (position, item) in program.items(line).iter().enumerate() {
        let literal = program.literal(item);
        let mut whole = words(literal);
        // A word that touches a placeholder may be longer in the output.
        if position > 0 {
            whole.next();
        } else if !literal.is_empty() {
            visit(Key::Prefix(literal));
        }
        if item.hole.kind != Kind::End {
            whole.next_back();
        } else if !literal.is_empty() {
            visit(Key::Suffix(literal));
        }
        whole.filter(|word| !word.is_empty()).for_each(|word| visit(Key::Word(word)));
    }
}

impl Index {
    pub fn new(program: &Program, lines: &[u32]) -> Self {
        let mut index = Self::default();
        if lines.len() <= MAX_UNINDEXED {
            index.keyless.extend(0..lines.len() as u32);
            return index;
        }
        let mut uses = FxHashMap::<u64, u32>::default();
        for &line in lines {
            keys(program, line, |key| *uses.entry(hash(key)).or_default() += 1);
        }
        for (position, &line) in (0..).zip(lines) {
            let mut rarest = None;
            keys(program, line, |key| {
                let rank = (uses[&hash(key)], !matches!(key, Key::Word(_)));
                if rarest.is_none_or(|(best, _)| rank < best) {
                    rarest = Some((rank, key));
                }
            });
            let Some((_, key)) = rarest else {
                index.keyless.push(position);
                continue;
            };
            let next = index.lists.len() as u32;
            match *index.by_key.entry(hash(key)).or_insert(next) {
                list if list == next => index.lists.push(Candidates::from_slice(&[position])),
                list => index.lists[list as usize].push(position),
            }
            match key {
                Key::Word(_) => {}
                Key::Prefix(text) => index.prefix_lengths.push(text.len() as u32),
                Key::Suffix(text) => index.suffix_lengths.push(text.len() as u32),
            }
        }
        for lengths in [&mut index.prefix_lengths, &mut index.suffix_lengths] {
            lengths.sort_unstable();
            lengths.dedup();
        }
        index
    }
}
