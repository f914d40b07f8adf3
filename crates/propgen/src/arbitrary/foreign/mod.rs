//! The types of other crates, each behind a feature of the crate's name.

#[cfg(feature = "chrono")]
mod chrono;
#[cfg(feature = "jiff")]
mod jiff;
#[cfg(feature = "serde_json")]
mod json;

#[cfg(feature = "bytes")]
super::flat! {
    bytes::Bytes = |source| Vec::<u8>::arbitrary(source).into();
    bytes::BytesMut = |source| Vec::<u8>::arbitrary(source).as_slice().into();
}

#[cfg(feature = "uuid")]
super::flat! {
    // Any 128 bits, or those of a version from 1 to 8.
    uuid::Uuid = |source| {
        let (bits, version) = crate::Generator::generate(&(crate::any::<u128>(), crate::option(1..=8u128)), source);
        let marked = |version: u128| bits & !(0xf << 76 | 0b11 << 62) | version << 76 | 0b10 << 62;
        Self::from_u128(version.map_or(bits, marked))
    };
}

#[cfg(feature = "smallvec")]
impl<A: smallvec::Array<Item: crate::Arbitrary>> crate::Arbitrary for smallvec::SmallVec<A> {
    const IS_FLAT: bool = A::Item::IS_FLAT;

    fn arbitrary(source: &mut crate::Source) -> Self {
        // `from_vec` would keep short ones on the heap.
        Vec::arbitrary(source).into_iter().collect()
    }
}

#[cfg(feature = "indexmap")]
mod indexed {
    use std::hash::{BuildHasher, Hash};

    use indexmap::{IndexMap, IndexSet};

    use crate::{Arbitrary, Source};

    impl<T: Arbitrary + Eq + Hash, S: BuildHasher + Default> Arbitrary for IndexSet<T, S> {
        const IS_FLAT: bool = T::IS_FLAT;

        fn arbitrary(source: &mut Source) -> Self {
            Vec::<T>::arbitrary(source).into_iter().collect()
        }
    }

    impl<K: Arbitrary + Eq + Hash, V: Arbitrary, S: BuildHasher + Default> Arbitrary
        for IndexMap<K, V, S>
    {
        const IS_FLAT: bool = K::IS_FLAT && V::IS_FLAT;

        fn arbitrary(source: &mut Source) -> Self {
            Vec::<(K, V)>::arbitrary(source).into_iter().collect()
        }
    }
}

/// Values of a type that implements the `arbitrary` crate's trait. They are made from bytes, and
/// shrink as those do.
///
/// ```
/// propgen::for_all(propgen::from_arbitrary::<(u8, Vec<bool>)>(), |pair| pair.clone() == pair);
/// ```
#[cfg(feature = "arbitrary")]
pub fn from_arbitrary<T: for<'a> arbitrary::Arbitrary<'a>>()
-> impl crate::Generator<Value = T> + Clone {
    use crate::Generator;
    // Past the end of the bytes, the fields of a large value would all be zero.
    let (least, most) = T::size_hint(0);
    let bytes = crate::vec(crate::any(), least..=most.unwrap_or(usize::MAX).max(least));
    bytes.filter_map(|bytes| T::arbitrary_take_rest(arbitrary::Unstructured::new(&bytes)).ok())
}

/// The years, months and days that calendars get wrong, and ordinary ones. The day may not exist.
#[cfg(any(feature = "chrono", feature = "jiff"))]
fn date(source: &mut crate::Source, first: i32, last: i32) -> (i32, u8, u8) {
    use crate::{Generator, range, weighted};
    let years = weighted(((3, range(-100..=130).map(|offset| 1970 + offset)), (1, first..=last)));
    let (year, month, day) =
        (years, 1..=12, weighted(((2, 1..=28), (1, 28..=31)))).generate(source);
    let end =
        crate::weighted_element([(30, None), (1, Some((first, 1, 1))), (1, Some((last, 12, 31)))]);
    end.generate(source).unwrap_or((year, month, day))
}

/// An hour, a minute, a second and a nanosecond.
#[cfg(any(feature = "chrono", feature = "jiff"))]
fn time(source: &mut crate::Source) -> (u8, u8, u8, u32) {
    crate::Generator::generate(&(0..24, 0..60, 0..60, 0..1_000_000_000), source)
}

/// Seconds east of UTC: mostly whole quarters of an hour.
#[cfg(any(feature = "chrono", feature = "jiff"))]
fn offset(source: &mut crate::Source, most: i32) -> i32 {
    use crate::{Generator, range, weighted};
    weighted(((3, range(-48..=56).map(|quarters| quarters * 900)), (1, -most..=most)))
        .generate(source)
}
