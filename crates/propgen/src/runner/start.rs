//! The ways to start a run.

use std::any::type_name_of_val;
use std::fmt::Debug;
use std::io::{self, Write};

use super::search::{Search, new_seed};
use super::unfinished::Unfinished;
use super::{Identity, Outcome, Report, Runner, isolate, replay};
use crate::execute::schedule::Parallel;
use crate::execute::{Property, Subject, Testable};
use crate::{Draw, Source};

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

impl Runner {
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
                Some(at) => source.pinned("example", examples[at].clone()),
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
        search(self, &identity, &mut |source| property(source).into_error(), None)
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
        search(self, &Identity::new(self, type_name_of_val(&property)), &mut shared, Some(parallel))
    }

    #[track_caller]
    fn assert(&self, closure: &str, property: Property<'_>, parallel: Option<Parallel<'_>>) {
        let mut identity = Identity::new(self, closure);
        identity.may_repeat = self.site.is_none();
        if isolate::served_run().is_some_and(|wanted| *wanted != identity.call) {
            return;
        }
        let report = search(self, &identity, property, parallel);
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

fn search(
    runner: &Runner,
    identity: &Identity,
    property: Property<'_>,
    parallel: Option<Parallel<'_>>,
) -> Report {
    let subject = Subject { property, dictionary: runner.dictionary.clone() };
    if isolate::served_run() == Some(&identity.call) {
        isolate::serve(subject);
    }
    let mut runner = match runner.overridden(&identity.name) {
        Ok(runner) => runner,
        Err(error) => return Report { outcome: Outcome::Error(error), ..Report::default() },
    };
    let mut seed = runner.seed.unwrap_or_else(new_seed);
    #[cfg(propgen_fuzz)]
    let subject = crate::fuzz::take_over(&runner, identity, subject);
    let may_be_lost =
        runner.seed.is_none() && runner.replay.is_none() && isolate::served_run().is_none();
    let _unfinished = may_be_lost.then(|| Unfinished::start(&mut runner, identity, &mut seed));
    let parallel =
        parallel.filter(|it| it.threads > 1 && runner.timeout.is_none() && !runner.is_verbose);
    Search::new(&runner, identity, subject, seed).finish(|search| search.all(parallel))
}

/// Under `#[should_panic]` any panic is a pass, so only the body's own words may be one.
#[track_caller]
fn panic_as_the_body_did(report: &Report) {
    eprintln!("{report}");
    let payloads = Vec::from_iter(report.failures().filter_map(|it| it.payload.as_deref()));
    assert!(payloads.is_empty(), "{}", payloads.join("\n"));
}
