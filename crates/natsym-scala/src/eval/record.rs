//! The recorded steps that can stop a run.

use super::{Eval, Machine, Seq, Stop, failed, throw};
use crate::ir::Site;
use natsym_core::scalar::{Cmp, Op, Term};
use natsym_core::trace::Hazard;

/// The most elements in one collection.
pub const LONGEST: usize = 4_000_000;

impl<'p> Machine<'p> {
    pub fn op(&mut self, op: Op, args: &[Term], site: Site) -> Eval<'p, Term> {
        self.recorder.op(op, args, site).map_err(|failure| failed(failure, site))
    }

    /// Refuses a value that natsym cannot follow. In the search that ends only its own path.
    pub fn beyond(&self, what: &str, site: Site) -> Box<Stop<'p>> {
        if self.recorder.settings.traced && self.recorder.input.size() > 0 {
            Box::new(Stop::Cut(site))
        } else {
            super::unsupported(what, site)
        }
    }

    /// A number of turns or elements, which in a traced run must be within the bound on loops.
    pub fn bounded(&mut self, count: &Term, site: Site) -> Eval<'p, usize> {
        let within = count.compare(Cmp::Le, &i64::from(self.recorder.settings.loop_bound).into());
        if count.is_symbolic() && !self.recorder.guard(&within, Hazard::Assumption, site) {
            return Err(Box::new(Stop::Cut(site)));
        }
        let count = self.recorder.concretize(count).whole().unwrap_or(0).max(0) as usize;
        if count > LONGEST {
            return Err(super::unsupported("a collection of more than 4 million elements", site));
        }
        self.spend(count, site)?;
        Ok(count)
    }

    /// The element at `index`, or the exception `class`.
    pub fn index(&mut self, seq: &Seq<'p>, index: &Term, class: &'p str, site: Site) -> Eval<'p> {
        let hazard = if index.is_symbolic() { Hazard::OutOfRange } else { Hazard::ShortRow };
        let within = [index.compare(Cmp::Ge, &0.into()), seq.reaches(index)];
        self.recorder.guard(&Term::junction(Op::And, within), hazard, site);
        let at = self.recorder.concretize(index).whole().unwrap_or(-1);
        let items = seq.items();
        let item = usize::try_from(at).ok().and_then(|at| items.get(at)).cloned();
        item.ok_or_else(|| {
            throw(class, format!("Index {at} out of bounds for length {}", items.len()), site)
        })
    }
}
