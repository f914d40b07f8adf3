//! Grouping by key, which the interpreter's collections and Spark's shuffles both do.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

pub trait Key {
    /// Any hash on which keys that are the same agree.
    fn digest(&self) -> i32;

    fn is_same_key(&self, other: &Self) -> bool;
}

/// Keys with something for each, in the order of insertion.
pub struct Entries<K, T> {
    pub list: Vec<(K, T)>,
    index: FxHashMap<i32, SmallVec<[usize; 1]>>,
}

impl<K, T> Default for Entries<K, T> {
    fn default() -> Self {
        Self { list: Vec::new(), index: FxHashMap::default() }
    }
}

impl<K: Key, T> Entries<K, T> {
    pub fn entry(&mut self, key: K, new: impl FnOnce() -> T) -> &mut T {
        let bucket = self.index.entry(key.digest()).or_default();
        let known = bucket.iter().copied().find(|&at| self.list[at].0.is_same_key(&key));
        let at = known.unwrap_or_else(|| {
            bucket.push(self.list.len());
            self.list.push((key, new()));
            self.list.len() - 1
        });
        &mut self.list[at].1
    }
}
