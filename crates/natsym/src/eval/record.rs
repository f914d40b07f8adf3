//! Applies operators and takes decisions, and in a traced run records them.

use smallvec::SmallVec;

use super::{Eval, Machine, Seq, Stop, Value, failed, throw};
use crate::ir::Site;
use crate::scalar::{Cmp, Op, Prim, RowId, Term};
use crate::trace::{self, End, Event, Fate, Hazard, Limit, Step, Trail, mix};

impl<'p> Machine<'p> {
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
    pub fn read_row(&mut self, row: RowId, site: Site) -> Value<'p> {
        let text = Prim::Str(self.input.tables[row.table][row.index].clone());
        if !self.settings.traced {
            return text.into();
        }
        let outer = self.trail;
        self.trail = Trail::default();
        let context = vec![self.driver.unwrap_or(outer).step];
        self.record_step(site, Step { event: Event::Row(row), context, ..Step::default() });
        Term::row(row, text).into()
    }

    pub fn op(&mut self, op: Op, args: &[Term], site: Site) -> Eval<'p, Term> {
        let values: SmallVec<[Prim; 4]> = args.iter().map(|arg| arg.value.clone()).collect();
        let result = op.apply(&values);
        if !args.iter().any(Term::is_symbolic) {
            return result.map(Term::from).map_err(|failure| failed(failure, site));
        }
        let term = Term::derived(op, args, result.clone().unwrap_or(Prim::Null));
        match op {
            _ if !op.can_throw(&values[0]) => {}
            Op::Div | Op::Rem if values[1].whole().is_none() => {}
            Op::Div | Op::Rem => {
                _ = self.guard(&args[1].compare(Cmp::Ne, &0.into()), Hazard::ZeroDivisor, site)
            }
            _ => {
                let defined =
                    Term::derived(Op::Defined, std::slice::from_ref(&term), result.is_ok().into());
                let is_cut = matches!(op, Op::Substring | Op::CharAt);
                self.guard(
                    &defined,
                    if is_cut { Hazard::OutOfRange } else { Hazard::BadValue },
                    site,
                );
            }
        }
        result.map_err(|failure| failed(failure, site))?;
        Ok(if term.is_too_large() { self.pin(&term).into() } else { term })
    }

    /// Refuses a value that natsym cannot follow. In the search that ends only its own path.
    pub fn beyond(&self, what: &str, site: Site) -> Box<Stop<'p>> {
        if self.settings.traced && self.input.size() > 0 {
            Box::new(Stop::Cut(site))
        } else {
            super::unsupported(what, site)
        }
    }

    /// The term's value, from here on without its dependence on the input.
    pub fn pin(&mut self, term: &Term) -> Prim {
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

    /// A number of turns or elements, which in a traced run must be within the bound on loops.
    pub fn bounded(&mut self, count: &Term, site: Site) -> Eval<'p, usize> {
        let within = count.compare(Cmp::Le, &i64::from(self.settings.loop_bound).into());
        if count.is_symbolic() && !self.guard(&within, Hazard::Assumption, site) {
            return Err(Box::new(Stop::Cut(site)));
        }
        let count = self.pin(count).whole().unwrap_or(0).max(0) as usize;
        if count > 1 << 24 {
            return Err(super::unsupported("a collection of more than 16 million elements", site));
        }
        self.spend(count, site)?;
        Ok(count)
    }

    /// The element at `index`, or the exception `class`.
    pub fn index(&mut self, seq: &Seq<'p>, index: &Term, class: &'p str, site: Site) -> Eval<'p> {
        let hazard = if index.is_symbolic() { Hazard::OutOfRange } else { Hazard::ShortRow };
        let within = [index.compare(Cmp::Ge, &0.into()), seq.reaches(index)];
        self.guard(&Term::junction(Op::And, within), hazard, site);
        let at = self.pin(index).whole().unwrap_or(-1);
        let items = seq.items();
        let item = usize::try_from(at).ok().and_then(|at| items.get(at)).cloned();
        item.ok_or_else(|| {
            throw(class, format!("Index {at} out of bounds for length {}", items.len()), site)
        })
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
            let mark = mix(trace::place(self.context, site), outcome.into());
            let is_news =
                condition.is_symbolic() || !self.trace.steps[self.trail.step].marks.contains(mark);
            if is_news {
                self.record(
                    site,
                    Event::Decision { outcome, comparison },
                    Some(condition.being(outcome)),
                );
            }
        }
        outcome != (self.settings.inverted == Some(site))
    }

    pub(super) fn cover(&mut self, branch: usize, outcome: bool) {
        self.coverage[branch] |= 1 << u8::from(outcome) | u8::from(self.trail.loose) << 2;
    }
}
