//! Runs one property under each library.

use std::cell::RefCell;
use std::fmt::Debug;
use std::time::Duration;

use propgen::{Generator, Runner};
use proptest::strategy::Strategy;
use proptest::test_runner::{Config, RngSeed, TestCaseError, TestError, TestRunner};
use quickcheck::{Arbitrary, Gen};

/// Whether a value passes, or `None` to discard it.
pub type Property<'a, T> = &'a dyn Fn(&T) -> Option<bool>;

/// The counterexample, and the evaluations after the first failure.
pub type Found<T> = Option<(T, usize)>;

pub fn propgen<T: Debug>(
    runner: Runner,
    values: impl Generator<Value = T>,
    property: Property<'_, T>,
) -> Found<T> {
    let mut found: Found<T> = None;
    // The report's own run comes last, so the last failing value is the reported one.
    let runner = runner.regressions(false).search_on(Duration::ZERO).explain_time(Duration::ZERO);
    _ = runner.run(|source| {
        let value = source.draw(&values);
        found.iter_mut().for_each(|found| found.1 += 1);
        let holds = property(&value).unwrap_or_else(|| propgen::discard());
        if !holds {
            found = Some((value, found.as_ref().map_or(0, |found| found.1)));
        }
        holds
    });
    found
}

pub fn proptest<T: Debug>(
    config: Config,
    seed: u64,
    values: &impl Strategy<Value = T>,
    property: Property<'_, T>,
) -> Found<T> {
    let count = RefCell::new(None);
    let config = Config { rng_seed: RngSeed::Fixed(seed), failure_persistence: None, ..config };
    let result = TestRunner::new(config).run(values, |value| {
        count.borrow_mut().iter_mut().for_each(|count| *count += 1);
        if property(&value).ok_or(TestCaseError::reject(""))? {
            return Ok(());
        }
        count.borrow_mut().get_or_insert(0);
        Err(TestCaseError::fail(""))
    });
    let Err(TestError::Fail(_, value)) = result else { return None };
    Some((value, count.into_inner()?))
}

/// quickcheck's own loop takes no closures, so this repeats it: 100 cases, then the first shrink that fails.
pub fn quickcheck<T: Arbitrary>(seed: u64, shrinks: bool, property: Property<'_, T>) -> Found<T> {
    let mut random = Gen::from_size_and_seed(100, seed);
    let mut value =
        (0..100).map(|_| T::arbitrary(&mut random)).find(|it| property(it) == Some(false))?;
    let mut count = 0;
    while shrinks
        && let Some(next) =
            value.shrink().inspect(|_| count += 1).find(|it| property(it) == Some(false))
    {
        value = next;
    }
    Some((value, count))
}

/// A peer that is built only on request: it takes the task's name, a seed and whether to shrink.
pub type Optional<T> = Option<fn(&str, u64, bool, Property<'_, T>) -> Found<T>>;

pub fn hegel<T: 'static>() -> Optional<T> {
    #[cfg(feature = "hegel")]
    return Some(crate::hegel::search);
    #[cfg(not(feature = "hegel"))]
    None
}
