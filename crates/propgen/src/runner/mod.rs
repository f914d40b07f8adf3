//! The settings of a run, and the ways to start one.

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
mod unfinished;

use std::any::type_name_of_val;
use std::fmt::Debug;
use std::io::{self, Write};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use crate::execute::schedule::{Parallel, Schedule};
use crate::execute::{Property, Testable};
use crate::random::Dictionary;
use crate::{Draw, Seed, Source};
pub(crate) use direct::samples;
pub use direct::{from_bytes, fuzz};
pub(crate) use identity::Identity;
pub use report::{Coverage, Failure, Outcome, Report};
pub use site::Site;

/// Runs a property with the default settings, and panics with the report if it does not hold.
#[track_caller]
pub fn check<R: Testable>(property: impl FnMut(&mut Source) -> R) {
    Runner::new().check(property);
}

/// Like [`check`], for a property of the values of one generator.
#[track_caller]
pub fn for_all<G: Draw<Output: Debug>, R: Testable>(
    generator: G,
    property: impl FnMut(G::Output) -> R,
) {
    Runner::new().for_all(generator, property);
}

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
        Self { timeout: self.timeout.or(Some(isolate::DEFAULT_TIMEOUT)), ..self }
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

    /// Runs a property, and panics with the report if it does not hold.
    #[track_caller]
    pub fn check<R: Testable>(&self, mut property: impl FnMut(&mut Source) -> R) {
        let closure = type_name_of_val(&property);
        self.assert(closure, &mut |source| property(source).into_error(), None);
    }

    /// Like [`check`](Self::check), on several threads, with the same result as on one.
    #[track_caller]
    pub fn check_parallel<R: Testable>(
        &self,
        threads: usize,
        property: impl Fn(&mut Source) -> R + Sync,
    ) {
        let mut shared = &|source: &mut Source| property(source).into_error();
        let parallel = Parallel { threads, property: shared };
        self.assert(type_name_of_val(&property), &mut shared, Some(parallel));
    }

    /// Like [`check`](Self::check), for a property of the values of one generator.
    #[track_caller]
    pub fn for_all<G: Draw<Output: Debug>, R: Testable>(
        &self,
        generator: G,
        mut property: impl FnMut(G::Output) -> R,
    ) {
        let closure = type_name_of_val(&property);
        self.assert(
            closure,
            &mut |source| property(source.draw_as(None, &generator)).into_error(),
            None,
        );
    }

    /// Like [`for_all`](Self::for_all), but runs the `examples` first.
    #[track_caller]
    pub fn for_all_pinned<G: Draw<Output: Clone + Debug>, R: Testable>(
        &self,
        examples: &[G::Output],
        generator: G,
        mut property: impl FnMut(G::Output) -> R,
    ) {
        let closure = type_name_of_val(&property);
        let mut property = |source: &mut Source| {
            let value = match source.example {
                Some(at) => crate::__private::pinned(source, "example", examples[at].clone()),
                None => source.draw_as(None, &generator),
            };
            property(value).into_error()
        };
        Self { examples: examples.len(), ..self.clone() }.assert(closure, &mut property, None);
    }

    /// Runs a property and returns the report.
    #[track_caller]
    pub fn run<R: Testable>(&self, mut property: impl FnMut(&mut Source) -> R) -> Report {
        let identity = Identity::new(self, type_name_of_val(&property));
        search::run(self, &identity, &mut |source| property(source).into_error(), None)
    }

    /// Like [`run`](Self::run), on several threads, with the same result as on one.
    #[track_caller]
    pub fn run_parallel<R: Testable>(
        &self,
        threads: usize,
        property: impl Fn(&mut Source) -> R + Sync,
    ) -> Report {
        let mut shared = &|source: &mut Source| property(source).into_error();
        let parallel = Parallel { threads, property: shared };
        search::run(
            self,
            &Identity::new(self, type_name_of_val(&property)),
            &mut shared,
            Some(parallel),
        )
    }

    #[track_caller]
    fn assert(&self, closure: &str, property: Property<'_>, parallel: Option<Parallel<'_>>) {
        let mut identity = Identity::new(self, closure);
        identity.may_repeat = self.site.is_none();
        if isolate::wanted().is_some_and(|wanted| *wanted != identity.call) {
            return;
        }
        let report = search::run(self, &identity, property, parallel);
        let name = &identity.name;
        let few = (report.is_cut_short && report.cases < 1000).then(|| {
            format!("{name} is slow, so only {} cases ran; `cases` sets the number", report.cases)
        });
        for warning in self.unread_failures(&identity).iter().chain(&report.warnings).chain(&few) {
            // `eprintln!` would be hidden when the test passes.
            _ = writeln!(io::stderr(), "propgen: {warning}");
        }
        if self.site.is_some_and(|site| site.should_panic) {
            return panic_as_the_body_did(&report);
        } else if !report.passed() {
            replay::forget_judgements();
            panic!("{report}");
        }
        if self.is_verbose || report.has_figures() {
            eprintln!("{name}: {report}");
        }
    }
}

/// Under `#[should_panic]` any panic is a pass, so only the body's own words may be one.
#[track_caller]
fn panic_as_the_body_did(report: &Report) {
    eprintln!("{report}");
    let payloads = Vec::from_iter(report.failures().filter_map(|it| it.payload.as_deref()));
    assert!(payloads.is_empty(), "{}", payloads.join("\n"));
}
