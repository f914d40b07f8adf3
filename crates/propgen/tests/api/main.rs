//! propgen as its users see it.

mod failures;
mod foreign;
mod generators;
mod machines;
mod processes;
mod running;
mod saving;
mod search;
mod shrinking;

use std::time::Duration;

use propgen::{Runner, Source, Testable};

fn runner(seed: u64) -> Runner {
    Runner::new().seed(seed).regressions(false)
}

/// Finds the first failure, shrinks it, and does no more.
fn brief(seed: u64) -> Runner {
    runner(seed).search_on(Duration::ZERO).explain_time(Duration::ZERO)
}

/// Asserts that each of several seeds finds a failure and shrinks it to these draws.
#[track_caller]
fn shrinks_to<R: Testable>(expected: &str, property: impl Fn(&mut Source) -> R) {
    for seed in 0..8 {
        let report = brief(seed).cases(10_000).run(&property);
        let draws = report.failure().into_iter().flat_map(|failure| &failure.draws);
        assert_eq!(Vec::from_iter(draws.map(|draw| &*draw.1)).join("; "), expected, "{report}");
    }
}
