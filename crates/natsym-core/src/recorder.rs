//! Applies operators and takes decisions, and in a traced run records them.
//!
//! A *trail* is the chain of steps that one element has taken, and the recorder alone owns the
//! current one. A trail is *loose* once its values depend on the input in a way that no term shows,
//! as a group's count does. Its path condition is then incomplete, so nothing on it is ever called
//! infeasible. A front end that uses a term's value without its term must therefore
//! [`concretize`](Recorder::concretize) it.

use std::time::Instant;

use smallvec::SmallVec;

use crate::scalar::{Cmp, Failure, Op, Prim, RowId, Term};
use crate::trace::{self, End, Event, Fate, Hazard, Limit, Step, StepId, Sum, Trace, mix};
use crate::{Input, Run, Settings, Site};

/// In a branch's coverage, the bits for false and for true, and the bit for a loose trail.
pub const BOTH_OUTCOMES: u8 = 0b011;
const REACHED_LOOSELY: u8 = 0b100;

const MOST_NAMES: usize = 1000;
const MOST_SUMS: usize = 100;

/// The work between two looks at the clock.
const FUEL_PER_LOOK: u64 = 1024;

/// The latest step of an element, or of the driver. The default is the start of the run.
#[derive(Clone, Copy, Debug, Default)]
pub struct Trail {
    step: StepId,
    loose: bool,
}

impl Trail {
    pub fn step(self) -> StepId {
        self.step
    }

    pub fn is_loose(self) -> bool {
        self.loose
    }
}

pub struct Recorder<'r> {
    pub input: &'r Input,
    pub settings: Settings,
    /// The driver's trail while an action runs.
    pub driver: Option<Trail>,
    /// A hash of the calls under way.
    pub context: u64,
    /// How many handlers would see an exception.
    pub catching: u32,
    trace: Trace,
    trail: Trail,
    /// For each branch, bits for false, for true and for having been reached on a loose trail.
    coverage: Vec<u8>,
    entered: Vec<Site>,
    uses_random: bool,
    fuel: u64,
    fuel_at_look: u64,
}

/// What a recorder puts aside while it records nothing.
pub struct Pause(Trail, Vec<u8>, bool);

impl<'r> Recorder<'r> {
    pub fn new(input: &'r Input, settings: Settings, branches: usize) -> Self {
        Self {
            input,
            settings,
            driver: None,
            context: 0,
            catching: 0,
            trace: Trace::default(),
            trail: Trail::default(),
            coverage: vec![0; branches],
            entered: Vec::new(),
            uses_random: false,
            fuel: settings.fuel,
            fuel_at_look: settings.fuel,
        }
    }

    /// A run that holds what was recorded, for the front end to add its results to.
    pub fn finish(&mut self) -> Run {
        Run {
            trace: std::mem::take(&mut self.trace),
            coverage: std::mem::take(&mut self.coverage),
            entered: std::mem::take(&mut self.entered),
            uses_random: self.uses_random,
            fuel_spent: self.settings.fuel - self.fuel,
            ..Run::default()
        }
    }

    pub fn trace(&self) -> &Trace {
        &self.trace
    }

    pub fn trail(&self) -> Trail {
        self.trail
    }

    /// Makes this the current trail.
    pub fn follow(&mut self, trail: Trail) {
        self.trail = trail;
    }

    pub fn loosen(&mut self) {
        self.trail.loose = true;
    }

    pub fn loosen_if(&mut self, condition: bool) {
        self.trail.loose |= condition;
    }

    /// Sets the looseness for a step whose dependence the caller knows whole. Gives the old one.
    pub fn replace_loose(&mut self, loose: bool) -> bool {
        std::mem::replace(&mut self.trail.loose, loose)
    }

    /// Forgets the rows that have reached an action so far, as the job's result leaves them out.
    pub fn discard_outputs(&mut self) {
        self.trace.ends.retain(|end| end.fate != Fate::Output);
    }

    /// Notes that the job samples, or draws random numbers.
    pub fn note_random(&mut self) {
        self.uses_random = true;
    }

    /// Whether the run may do this much more work.
    #[must_use]
    pub fn spend(&mut self, fuel: usize) -> bool {
        let Some(left) = self.fuel.checked_sub(fuel as u64) else { return false };
        self.fuel = left;
        if left + FUEL_PER_LOOK > self.fuel_at_look {
            return true;
        }
        self.fuel_at_look = left;
        self.settings.deadline.is_none_or(|deadline| Instant::now() < deadline)
    }

    /// Stops recording, for work that is natsym's own and not the job's.
    pub fn pause(&mut self) -> Pause {
        Pause(self.trail, self.coverage.clone(), std::mem::take(&mut self.settings.traced))
    }

    pub fn resume(&mut self, Pause(trail, coverage, traced): Pause) {
        (self.trail, self.coverage, self.settings.traced) = (trail, coverage, traced);
    }

    /// Notes what the job calls a value.
    pub fn name(&mut self, term: &Term, name: &str) {
        if term.is_symbolic() && self.trace.names.len() < MOST_NAMES {
            self.trace.names.push((term.clone(), name.to_owned()));
        }
    }

    /// The same for the name of a method or a collection, which says nothing of a whole row.
    pub fn name_part(&mut self, term: &Term, name: &str) {
        if !matches!(term.parts(), Some((Op::Row(_), _))) {
            self.name(term, name);
        }
    }

    /// Notes that the job goes through all the pieces of a split of this length.
    pub fn visit(&mut self, length: &Term) {
        self.concretize(length);
        self.trace.visited.push(length.clone());
    }

    /// Adds a step to the current trail.
    pub fn record(&mut self, site: Site, event: Event, condition: Option<Term>) {
        self.record_step(
            site,
            Step { event, condition, parents: [self.trail.step, 0], ..Step::default() },
        );
    }

    /// Makes `step`, which names its own parents, the current trail.
    pub fn record_step(&mut self, site: Site, step: Step) {
        if self.settings.traced {
            self.fuel = self.fuel.saturating_sub(8);
            self.trail.step = self.trace.push(Step {
                site,
                place: trace::place(self.context, site),
                condition: step.condition.filter(Term::is_symbolic),
                loose: self.trail.loose,
                in_driver: self.driver.is_none(),
                ..step
            });
        }
    }

    pub fn end(&mut self, fate: Fate, site: Site) {
        if self.settings.traced {
            self.trace.ends.push(End { step: self.trail.step, fate, site });
        }
    }

    /// Notes that at most `most` of some elements are kept.
    pub fn limit(&mut self, most: usize, count: usize, site: Site) {
        if self.settings.traced && self.trail.loose && count > 0 && self.trace.limits.len() < 1000 {
            let (place, step) = (trace::place(self.context, site), self.trail.step);
            self.trace.limits.push(Limit { site, place, step, spare: most.saturating_sub(count) });
        }
    }

    /// Reads a line of input. In a task it starts a trail of its own.
    pub fn read_row(&mut self, row: RowId, site: Site) -> Term {
        let text = Prim::Str(self.input.tables[row.table][row.index].clone());
        if !self.settings.traced {
            return text.into();
        }
        let outer = self.trail;
        self.trail = Trail::default();
        let context = vec![self.driver.unwrap_or(outer).step];
        self.record_step(site, Step { event: Event::Row(row), context, ..Step::default() });
        Term::row(row, text)
    }

    pub fn op(&mut self, op: Op, args: &[Term], site: Site) -> Result<Term, Failure> {
        let values: SmallVec<[Prim; 4]> = args.iter().map(|arg| arg.value.clone()).collect();
        let result = op.apply(&values);
        if !args.iter().any(Term::is_symbolic) {
            return result.map(Term::from);
        }
        let term = Term::derived(op, args, result.clone().unwrap_or(Prim::Null));
        match op {
            Op::Add if self.trail.loose && matches!(term.value, Prim::Int(_)) => {
                self.note_sum(args, site)
            }
            _ if !op.can_throw(&values[0]) => {}
            Op::Div | Op::Rem if values[1].whole().is_none() => {}
            Op::Div | Op::Rem => {
                _ = self.guard(&args[1].compare(Cmp::Ne, &0.into()), Hazard::ZeroDivisor, site)
            }
            _ => {
                let defined =
                    Term::derived(Op::Defined, std::slice::from_ref(&term), result.is_ok().into());
                let is_number = || values[0].text().is_some_and(|it| it.parse::<i128>().is_ok());
                let hazard = match op {
                    Op::Substring | Op::CharAt => Hazard::OutOfRange,
                    Op::Parse(_) if result.is_err() && is_number() => Hazard::TooLarge,
                    _ => Hazard::BadValue,
                };
                self.guard(&defined, hazard, site);
            }
        }
        result?;
        Ok(if term.is_too_large() { self.concretize(&term).into() } else { term })
    }

    fn note_sum(&mut self, terms: &[Term], site: Site) {
        let sums = &mut self.trace.sums;
        if terms.iter().all(Term::is_symbolic)
            && sums.len() < MOST_SUMS
            && sums.iter().all(|it| it.site != site)
        {
            sums.push(Sum { site, step: self.trail.step, terms: terms.to_vec() });
        }
    }

    /// The term's value, from here on without its dependence on the input.
    pub fn concretize(&mut self, term: &Term) -> Prim {
        self.trail.loose |= term.is_symbolic();
        term.value.clone()
    }

    /// Whether a condition holds without which the caller throws.
    pub fn guard(&mut self, condition: &Term, hazard: Hazard, site: Site) -> bool {
        let holds = condition.value.is_true();
        if condition.is_symbolic() {
            let caught = self.catching > 0 && hazard != Hazard::Assumption;
            self.record(site, Event::Guard { holds, hazard, caught }, Some(condition.being(holds)));
        }
        holds
    }

    pub fn decide(&mut self, condition: &Term, site: Site) -> bool {
        self.decide_comparison(condition, None, site)
    }

    pub fn decide_comparison(
        &mut self,
        condition: &Term,
        comparison: Option<(Cmp, f64)>,
        site: Site,
    ) -> bool {
        let outcome = condition.value.is_true();
        if self.settings.traced {
            let branch = mix(trace::place(self.context, site), outcome.into());
            let is_new = condition.is_symbolic()
                || !self.trace.steps[self.trail.step].branches.contains(branch);
            if is_new {
                self.record(
                    site,
                    Event::Decision { outcome, comparison },
                    Some(condition.being(outcome)),
                );
            }
        }
        outcome != (self.settings.inverted == Some(site))
    }

    pub fn cover(&mut self, branch: usize, outcome: bool) {
        self.coverage[branch] |= 1 << u8::from(outcome);
        if self.trail.loose {
            self.coverage[branch] |= REACHED_LOOSELY;
        }
    }

    pub fn enter(&mut self, site: Site) {
        if self.settings.traced && !self.entered.contains(&site) {
            self.entered.push(site);
        }
    }
}
