//! Finds the few pattern lines that an output line could match, without trying them all.

mod build;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::text::{hash, words};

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

impl Index {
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
