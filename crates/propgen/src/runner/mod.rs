//! A whole test: its settings here, the ways to run one in [`start`], and its course in [`search`].

mod climb;
#[cfg(feature = "cover")]
mod cover;
mod direct;
mod environment;
mod failures;
pub(crate) mod found;
mod free;
mod identity;
pub(crate) mod isolate;
mod package;
mod process;
mod replay;
mod report;
mod saved;
pub(crate) mod search;
mod site;
mod sources;
mod start;
mod unfinished;

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use crate::Seed;
use crate::execute::schedule::Schedule;
use crate::random::Dictionary;
pub use direct::{from_bytes, fuzz};
pub(crate) use identity::Identity;
pub use report::{Coverage, Failure, Outcome, Report};
pub use site::Site;
pub use start::{check, for_all};

/// How long an isolated case may take, unless `timeout` says otherwise.
pub(crate) const DEFAULT_TIMEOUT: Duration = Duration::from_secs(5);

/// The settings of a run. Each is also an argument of `#[propgen::test(...)]`.
///
/// `PROPGEN_SEED`, `PROPGEN_CASES`, `PROPGEN_REGRESSIONS=off`, `PROPGEN_ISOLATE=on` and
/// `PROPGEN_REPLAY` override them.
///
/// ```
/// let report = propgen::Runner::new().seed(1).regressions(false).run(|source| source.any::<u32>() < 500);
/// assert_eq!(report.failure().unwrap().draws[0].1, "500");
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Runner {
    name: Option<String>,
    site: Option<&'static Site>,
    dictionary: Option<Arc<Dictionary>>,
    examples: usize,
    seed: Option<Seed>,
    cases: Option<usize>,
    max_size: Option<usize>,
    max_discard_ratio: usize,
    shrink_time: Duration,
    search_on: Duration,
    explain_time: Duration,
    is_verbose: bool,
    saves: bool,
    directory: Option<PathBuf>,
    replay: Option<String>,
    shares: Vec<(String, f64)>,
    /// Set if cases run in another process.
    timeout: Option<Duration>,
    #[cfg(feature = "cover")]
    strength: Option<usize>,
}

impl Default for Runner {
    fn default() -> Self {
        Self {
            name: None,
            site: None,
            dictionary: None,
            examples: 0,
            seed: None,
            cases: None,
            max_size: None,
            max_discard_ratio: 20,
            shrink_time: Duration::from_secs(60),
            search_on: Duration::from_millis(500),
            explain_time: Duration::from_secs(1),
            is_verbose: false,
            saves: true,
            directory: None,
            replay: None,
            shares: Vec::new(),
            timeout: None,
            #[cfg(feature = "cover")]
            strength: None,
        }
    }
}

impl Runner {
    /// The default settings.
    pub fn new() -> Self {
        Self::default()
    }

    pub(crate) fn for_test(site: &'static Site) -> Self {
        let words = site.words.iter().map(|word| word.to_vec()).collect();
        let numbers = site.numbers.to_vec();
        let dictionary =
            Some(Arc::new(Dictionary { words, numbers, files: Some(sources::literals_by_file) }));
        Self {
            site: Some(site),
            dictionary,
            examples: site.examples,
            saves: !site.should_panic,
            ..Self::new()
        }
    }

    pub(crate) fn schedule(&self, seed: Seed) -> Schedule {
        Schedule { seed: seed.0, cases: self.cases, max_size: self.max_size }
    }

    /// Names the property's file of saved failures. The default is the path of its function.
    pub fn name(self, name: impl Into<String>) -> Self {
        Self { name: Some(name.into()), ..self }
    }

    /// Fixes the random cases. By default each run has a new seed.
    pub fn seed(self, seed: impl Into<Seed>) -> Self {
        Self { seed: Some(seed.into()), ..self }
    }

    /// Runs exactly this many cases. The default is 10,000, but a slow property stops once it has
    /// run 1,000 cases and half a second, or 256 cases and five seconds.
    pub fn cases(self, cases: usize) -> Self {
        Self { cases: Some(cases), ..self }
    }

    /// The greatest size, which then bounds each length that has no stated end. By default the
    /// size reaches 100, and a few collections are up to 22 times as long.
    pub fn max_size(self, size: usize) -> Self {
        Self { max_size: Some(size), ..self }
    }

    /// Gives up past this many discards for each passing case, counting at least 100. The
    /// default is 20.
    pub fn max_discard_ratio(self, max_discard_ratio: usize) -> Self {
        Self { max_discard_ratio, ..self }
    }

    /// Reports the first failing case as it is.
    pub fn no_shrink(self) -> Self {
        self.shrink_time(Duration::ZERO)
    }

    /// Stops shrinking after this long. The default is a minute.
    pub fn shrink_time(self, shrink_time: Duration) -> Self {
        Self { shrink_time, ..self }
    }

    /// How long to go on after a failure, to find others that are distinct from it. The default is
    /// half a second, and zero stops at the first.
    pub fn search_on(self, search_on: Duration) -> Self {
        Self { search_on, ..self }
    }

    /// How long to spend, for each failure, on finding out whether it is flaky and which of its
    /// parts do not matter. The default is a second.
    pub fn explain_time(self, explain_time: Duration) -> Self {
        Self { explain_time, ..self }
    }

    /// Adds words for strings and bytes to hold, such as a language's keywords. A
    /// `#[propgen::test]` already has its own literals, and those of the code under test.
    pub fn dictionary(mut self, words: impl IntoIterator<Item = impl AsRef<[u8]>>) -> Self {
        let dictionary = Arc::make_mut(self.dictionary.get_or_insert_default());
        dictionary.words.extend(words.into_iter().map(|word| word.as_ref().to_vec()));
        self
    }

    /// Prints each case that runs.
    pub fn verbose(self) -> Self {
        Self { is_verbose: true, ..self }
    }

    /// Whether to read and write saved failures. The default is to.
    pub fn regressions(self, saves: bool) -> Self {
        Self { saves, ..self }
    }

    /// Where failures are saved. The default is `propgen-regressions` in the package's root.
    pub fn regressions_dir(self, directory: impl Into<PathBuf>) -> Self {
        Self { directory: Some(directory.into()), ..self }
    }

    /// Runs only the case that a report gave as `PROPGEN_REPLAY`.
    pub fn replay(self, case: impl Into<String>) -> Self {
        Self { replay: Some(case.into()), ..self }
    }

    /// Fails unless at least this `share` of the cases, from 0 to 1, has the tag `label`.
    #[track_caller]
    pub fn require(mut self, label: impl Into<String>, share: f64) -> Self {
        assert!((0.0..=1.0).contains(&share), "the share {share} is not in 0..=1");
        self.shares.push((label.into(), share));
        self
    }

    /// Runs the cases in another process, so that an abort, a stack overflow or a hang is a
    /// failure that shrinks. A case may take five seconds, unless `timeout` says otherwise.
    pub fn isolate(self) -> Self {
        Self { timeout: self.timeout.or(Some(DEFAULT_TIMEOUT)), ..self }
    }

    /// Isolates the cases, and fails one that takes longer than this.
    pub fn timeout(self, timeout: Duration) -> Self {
        Self { timeout: Some(timeout), ..self }
    }

    /// Takes the first cases from a covering array, so that every combination of values of any
    /// `strength` bools, enums and small ranges occurs. Other draws stay random.
    #[cfg(feature = "cover")]
    #[track_caller]
    pub fn cover(self, strength: usize) -> Self {
        assert!(strength > 0, "the strength of coverage must be at least 1");
        Self { strength: Some(strength), ..self }
    }
}
