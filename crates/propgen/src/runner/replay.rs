//! Runs given cases: the saved ones, and that of `PROPGEN_REPLAY`. Neither may pass unless it ran as
//! the case that once failed.
//!
//! A saved case that no longer stands for its values is stale, and fails its test: the bug that it
//! guards against could come back unseen. Where the case may be another property's, it is only a
//! warning. That is so under a name that the user chose, and for `Runner::run`, whose caller may loop.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::env;
use std::io::{self, Write};
use std::path::Path;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Instant;

use super::found::Provenance;
use super::saved::{self, Case, Meaning, Saved};
use super::search::{Search, Step};
use super::{Outcome, process};
use crate::choice::Kind;
use crate::execute::{Detail, Execution, Input, Plan, Verdict};
use crate::source::Stop;

/// How many edits of a saved case to try when its options have moved.
const MOST_REPAIRS: usize = 200;

static HAS_REPLAYED: AtomicBool = AtomicBool::new(false);

/// Makes the process fail unless some property replays the variable's case. A property that is not
/// the one cannot know whether a later one is. Returns whether that could be arranged.
pub(super) fn demand_replay() -> bool {
    extern "C" fn check() {
        if !HAS_REPLAYED.load(Relaxed) {
            let case = env::var("PROPGEN_REPLAY").unwrap_or_default();
            _ = writeln!(
                io::stderr(),
                "error: nothing was replayed: no property that ran has the name and the generators of PROPGEN_REPLAY={case:.200}"
            );
            process::fail_exit();
        }
    }
    static IS_ARRANGED: LazyLock<bool> = LazyLock::new(|| process::on_exit(check));
    *IS_ARRANGED
}

/// A test may run one property several times with different generators, so a case is stale only if
/// it has fitted none of them when the test's thread ends.
#[derive(Default)]
struct Judgements(BTreeMap<String, Option<String>>);

impl Drop for Judgements {
    fn drop(&mut self) {
        extern "C" fn fail() {
            _ = writeln!(io::stderr(), "error: a saved case is stale; see `propgen:` above");
            process::fail_exit();
        }
        for complaint in self.0.values().flatten() {
            _ = writeln!(io::stderr(), "propgen: {complaint}");
            // The test has returned, so only its process can still fail.
            process::on_exit(fail);
        }
    }
}

thread_local! {
    static JUDGEMENTS: RefCell<Judgements> = RefCell::default();
}

/// Drops what is not yet certain, because a failure ends the test before its other runs.
pub(super) fn forget_judgements() {
    JUDGEMENTS.with_borrow_mut(|judgements| judgements.0.clear());
}

impl Search<'_> {
    pub(super) fn replay(&mut self, text: &str) -> Step {
        let case = Case::parse(text.rsplit('@').next().unwrap_or(text));
        let case =
            case.map_err(|fault| Outcome::Error(format!("cannot replay the case: {fault}")))?;
        let provenance = Provenance::Known { is_flaky: case.is_flaky };
        let ran = self.rerun(&case, "the replayed case", provenance);
        let fits = ran.as_ref().is_some_and(|it| !matches!(it.verdict, Verdict::Stopped(_)));
        let is_the_variables = env::var("PROPGEN_REPLAY").is_ok_and(|it| it.trim() == text);
        HAS_REPLAYED.fetch_or(fits && is_the_variables, Relaxed);
        match fits || is_the_variables && self.identity.may_repeat && demand_replay() {
            true => Ok(()),
            false => Err(Outcome::Error(
                "the case to replay is stale: it no longer fits its generators, or is discarded"
                    .into(),
            )),
        }
    }

    /// Returns how many cases still fit.
    pub fn saved(&mut self) -> Result<usize, Outcome> {
        let Some(file) = self.file.clone() else { return Ok(0) };
        let mut count = 0;
        for saved in saved::load(&file).map_err(Outcome::Error)? {
            let origin = format!("the case saved at {}:{}", file.display(), saved.line);
            let complaint = self.complaint(&saved, &origin);
            count += usize::from(complaint.is_none());
            let warning = complaint.map(|it| format!("{origin} is stale: {it}"));
            if self.identity.may_repeat && self.runner.name.is_none() {
                JUDGEMENTS.with_borrow_mut(|all| {
                    let key = format!("{} {}", file.display(), saved.case);
                    let known = all.0.entry(key).or_insert(warning.clone());
                    *known = known.take().and(warning);
                });
            } else if self.runner.site.is_some() && self.runner.name.is_none() {
                self.stale.extend(warning);
            } else {
                self.report.warnings.extend(warning);
            }
        }
        self.orphans(&file)?;
        Ok(count)
    }

    /// Runs the cases that no test reads, as far as they fit: this test may be theirs, renamed.
    /// Whatever fits is a value of its generators, so a failure is a true one.
    fn orphans(&mut self, own_file: &Path) -> Step {
        for file in saved::orphans::beside(self.identity, own_file) {
            for Saved { line, case, .. } in saved::load(&file).map_err(Outcome::Error)? {
                let origin = format!("the case saved at {}:{line}", file.display());
                self.rerun(&case, &origin, Provenance::Known { is_flaky: case.is_flaky });
            }
        }
        Ok(())
    }

    /// A library and a program of one name share their files.
    fn is_anothers(&self, case: &Case) -> bool {
        let package = &self.identity.package;
        let exists =
            |path: &String| package.root.as_deref().unwrap_or(Path::new("")).join(path).exists();
        case.source != package.source
            && package.source.is_some()
            && case.source.as_ref().is_some_and(exists)
    }

    /// Runs a saved case. Says why, if it no longer stands for the values that failed.
    fn complaint(&mut self, saved: &Saved, origin: &str) -> Option<String> {
        let Saved { case, comment, .. } = saved;
        let provenance = || match case.is_unshrunk {
            true => Provenance::Unshrunk(case.clone()),
            false => Provenance::Known { is_flaky: case.is_flaky },
        };
        let ran = self.rerun(case, origin, provenance());
        let is_sound = |it: &Execution| {
            it.verdict.fault().is_some() || saved.means(&it.record.draws) != Some(false)
        };
        if ran.as_ref().is_some_and(is_sound) || self.is_anothers(case) {
            return None;
        }
        // Text that differs from run to run, as that of a temporary path does, cannot tell.
        if let (Some(first), Some((_, second))) = (&ran, self.attempt(case, true))
            && !Meaning::of(&first.record.draws).fits(&second.record.draws)
        {
            return None;
        }
        let start = Instant::now();
        for choices in
            repairs(&case.choices).take(MOST_REPAIRS).take_while(|_| start.elapsed().as_secs() < 2)
        {
            let repaired = Case { choices, ..case.clone() };
            if self
                .attempt(&repaired, true)
                .is_some_and(|it| saved.means(&it.1.record.draws) == Some(true))
            {
                self.rerun(&repaired, &format!("{origin}, whose options have moved"), provenance());
                return None;
            }
        }
        let change = match &ran {
            Some(now) => format!("it now stands for `{}`", saved::comment(&now.record.draws)),
            None => "it no longer fits its generators".to_owned(),
        };
        let was = if comment.is_empty() { String::new() } else { format!(" It was `{comment}`.") };
        let mend = "Pin the old value as an example, and delete the line";
        let other_mend = match (&self.runner.name, ran) {
            (Some(_), _) => ", unless another test of this name uses it",
            (None, Some(_)) => {
                "; or, if only the value's text has changed, delete `+value` and the comment"
            }
            (None, None) => "",
        };
        Some(format!("{change}.{was} {mend}{other_mend}."))
    }

    /// Runs a case, and notes it if it fails. `None` if it does not fit its generators.
    fn rerun(&mut self, case: &Case, origin: &str, provenance: Provenance) -> Option<Execution> {
        let (plan, execution) = self.attempt(case, false)?;
        if let Some(fault) = execution.verdict.fault() {
            let was_isolated = self.executor.is_isolated;
            self.executor.is_isolated |= case.is_isolated;
            self.note(plan, fault.clone(), origin.to_owned(), provenance);
            self.executor.is_isolated = was_isolated;
        }
        Some(execution)
    }

    fn attempt(&mut self, case: &Case, is_quiet: bool) -> Option<(Plan, Execution)> {
        // A damaged size could ask a sized generator for more than memory holds.
        if case.size > self.schedule.full_size().max(u16::MAX.into()) {
            return None;
        }
        let plan = Plan {
            is_quiet,
            ..self.schedule.plan(Input::Flat(case.choices.clone()), case.size, Detail::Values)
        };
        let was_isolated = self.executor.is_isolated;
        self.executor.is_isolated |= case.is_isolated;
        let execution = match case.is_flaky && !is_quiet {
            true => self.until_it_fails(&plan).0,
            false => self.executor.execute(plan.clone()),
        };
        self.executor.is_isolated = was_isolated;
        let fits = match execution.verdict {
            Verdict::Failed(_) => true,
            Verdict::Passed => !execution.record.is_misfit,
            Verdict::Stopped(stop) => stop == Stop::Discarded,
        };
        fits.then_some((plan, execution))
    }
}

/// The choices as they would be after options were added, removed or reordered: with all the picks
/// from some option on moved by one or two, with equal picks changed, or with one changed.
fn repairs(choices: &[(Kind, i128)]) -> impl Iterator<Item = Vec<(Kind, i128)>> {
    let places =
        || (0..choices.len()).filter(|&at| matches!(choices[at].0, Kind::Pick | Kind::Variant));
    let mut distinct = Vec::from_iter(places().map(|at| choices[at]));
    distinct.sort_unstable();
    distinct.dedup();
    let mut groups: Vec<Vec<usize>> = Vec::new();
    for &(kind, least) in distinct.iter().take(MOST_REPAIRS) {
        groups
            .push(places().filter(|&at| choices[at].0 == kind && choices[at].1 >= least).collect());
        groups.push(places().filter(|&at| choices[at] == (kind, least)).collect());
    }
    groups.extend(places().take(MOST_REPAIRS).map(|at| vec![at]));
    groups.dedup();
    let steps = [1, -1, 2, -2, 3, -3, 4, -4];
    (0..steps.len() * groups.len()).map(move |turn| {
        let mut moved = choices.to_vec();
        for &at in &groups[turn % groups.len()] {
            moved[at].1 = moved[at].1.saturating_add(steps[turn / groups.len()]);
        }
        moved
    })
}
