//! Finds the few pattern lines that an output line could match, without trying them all.

use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashMap};
use smallvec::SmallVec;

use crate::{program::Program, scan::Kind};

pub type Candidates = SmallVec<[u32; 4]>;

/// Files each line under its rarest key: a whole word of its literals, or its first or last literal.
#[derive(Default)]
pub struct Index {
    /// Positions in `lists`.
    by_key: FxHashMap<u64, u32>,
    lists: Vec<Candidates>,
    prefix_lengths: Vec<u32>,
    suffix_lengths: Vec<u32>,
    keyless: Candidates,
}

#[derive(Clone, Copy, Hash)]
enum Key<'a> {
    Word(&'a [u8]),
    Prefix(&'a [u8]),
    Suffix(&'a [u8]),
}

pub fn hash(value: impl std::hash::Hash) -> u64 {
    FxBuildHasher.hash_one(value)
}

pub fn words(text: &[u8]) -> impl DoubleEndedIterator<Item = &[u8]> {
    text.split(|byte| !byte.is_ascii_alphanumeric())
}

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
        if lines.len() <= 8 {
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

    /// Keeps the first lines under each key, for callers that can do without the rest.
    pub fn limited(mut self, most: usize) -> Self {
        self.keyless.truncate(most);
        self.lists.iter_mut().for_each(|lines| lines.truncate(most));
        self
    }

    /// Positions in the list that it was made from, in order.
    pub fn candidates(&self, text: &[u8]) -> Candidates {
        let mut found = self.keyless.clone();
        if self.by_key.is_empty() {
            return found;
        }
        let mut lists = Candidates::new();
        let mut look_up = |key| {
            if let Some(&list) = self.by_key.get(&hash(key)) {
                lists.push(list);
            }
        };
        words(text).filter(|word| !word.is_empty()).for_each(|word| look_up(Key::Word(word)));
        let fitting = |lengths: &[u32]| lengths.partition_point(|&n| n as usize <= text.len());
        for &length in &self.prefix_lengths[..fitting(&self.prefix_lengths)] {
            look_up(Key::Prefix(&text[..length as usize]));
        }
        for &length in &self.suffix_lengths[..fitting(&self.suffix_lengths)] {
            look_up(Key::Suffix(&text[text.len() - length as usize..]));
        }
        // A word may recur all along a line.
        lists.sort_unstable();
        lists.dedup();
        for list in lists {
            found.extend_from_slice(&self.lists[list as usize]);
        }
        found.sort_unstable();
        found
    }
}
