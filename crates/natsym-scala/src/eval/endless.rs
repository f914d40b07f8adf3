//! Streams and iterators without an end, of which the job takes the start.

use super::{Eval, Invocation, Machine, Native, SeqKind, Value};
use crate::ir::Site;

pub enum Endless<'p> {
    /// What a function gives, again and again.
    Calls(Value<'p>),
    /// A first element, and a function of each that gives the next.
    Iterates(Value<'p>, Value<'p>),
    /// A first number and a step.
    Counts(Value<'p>, Value<'p>),
}

impl<'p> Machine<'p> {
    /// `continually`, `from` and `iterate`.
    pub(super) fn new_endless(&mut self, owner: &'p str, invocation: &Invocation<'p>) -> Eval<'p> {
        let source = match (invocation.name, &invocation.args[..]) {
            ("continually", [next]) => Endless::Calls(next.clone()),
            ("from", [first]) => Endless::Counts(first.clone(), 1.into()),
            ("from", [first, step]) => Endless::Counts(first.clone(), step.clone()),
            ("iterate", [first, next]) => Endless::Iterates(first.clone(), next.clone()),
            ("iterate", [first, count, next]) => {
                let source = Endless::Iterates(first.clone(), next.clone());
                let items =
                    self.endless_method(&source, &invocation.instead("take", vec![count.clone()]))?;
                let items = self.elements(&items, invocation.site)?;
                return self
                    .collection(owner, items, invocation)?
                    .ok_or_else(|| invocation.unknown(owner));
            }
            _ => return Err(invocation.unknown(owner)),
        };
        Ok(Value::native(Native::Endless(source)))
    }

    fn following(
        &mut self,
        source: &Endless<'p>,
        last: Option<&Value<'p>>,
        site: Site,
    ) -> Eval<'p> {
        self.spend(1, site)?;
        match (source, last) {
            (Endless::Calls(next), _) => self.apply(next, Vec::new(), site),
            (Endless::Iterates(first, _) | Endless::Counts(first, _), None) => Ok(first.clone()),
            (Endless::Iterates(_, next), Some(last)) => self.apply(next, vec![last.clone()], site),
            (Endless::Counts(_, step), Some(last)) => {
                self.send(last, "+", vec![step.clone()], site)
            }
        }
    }

    /// The first `count` elements of an endless collection, or all of any other.
    pub(super) fn enough_of(
        &mut self,
        value: &Value<'p>,
        count: usize,
        site: Site,
    ) -> Eval<'p, Vec<Value<'p>>> {
        match value.as_native() {
            Some(Native::Endless(_)) => self
                .send(value, "take", vec![count.into()], site)
                .and_then(|it| self.elements(&it, site)),
            _ => self.elements(value, site),
        }
    }

    pub(super) fn endless_method(
        &mut self,
        source: &Endless<'p>,
        invocation: &Invocation<'p>,
    ) -> Eval<'p> {
        let (site, mut items) = (invocation.site, Vec::new());
        match (invocation.name, &invocation.args[..]) {
            ("take", [Value::Scalar(count)]) => {
                for _ in 0..self.bounded(count, site)? {
                    items.push(self.following(source, items.last(), site)?);
                }
            }
            ("takeWhile" | "find", [predicate]) => loop {
                let item = self.following(source, items.last(), site)?;
                match (invocation.name, self.accepts(predicate, &item, site)?) {
                    ("find", true) => return Ok(Value::option(Some(item))),
                    ("takeWhile", false) => break,
                    _ => items.push(item),
                }
            },
            ("zip", [other]) => {
                let others = self.elements(other, site)?;
                let start = self.endless_method(
                    source,
                    &invocation.instead("take", vec![others.len().into()]),
                )?;
                return self.send(&start, "zip", vec![self.seq(SeqKind::List, others)], site);
            }
            _ => return Err(invocation.unknown("Stream")),
        }
        Ok(self.seq(SeqKind::Stream, items))
    }
}
