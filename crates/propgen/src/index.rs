//! A place in a collection that does not exist yet.

use crate::{Arbitrary, Source};

/// A place in a collection whose length is known only later. It shrinks toward the first item.
///
/// The number in a report wraps around the length. The greatest numbers count from the end.
///
/// ```
/// propgen::check(|source| {
///     let (text, index) = source.any::<(String, propgen::Index)>();
///     let words = Vec::from_iter(text.split(' '));
///     assert!(text.contains(index.get(&words)));
/// });
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Index(u64);

impl Index {
    /// A number in `0..length`.
    ///
    /// # Panics
    ///
    /// If `length` is 0.
    #[track_caller]
    pub fn index(self, length: usize) -> usize {
        assert!(length > 0, "an empty collection has no index");
        i128::from(self.0 as i64).rem_euclid(length as i128) as usize
    }

    /// One of the `items`, which must not be empty.
    #[track_caller]
    pub fn get<T>(self, items: &[T]) -> &T {
        &items[self.index(items.len())]
    }

    /// One of the `items`, which must not be empty.
    #[track_caller]
    pub fn get_mut<T>(self, items: &mut [T]) -> &mut T {
        &mut items[self.index(items.len())]
    }
}

impl Arbitrary for Index {
    const IS_FLAT: bool = true;

    fn arbitrary(source: &mut Source) -> Self {
        Self(u64::arbitrary(source))
    }
}
