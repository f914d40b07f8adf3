//! Spark's accumulators, and the job's own.

use std::cell::{Cell, RefCell};

use super::{Eval, Invocation, Machine, Native, Value};
use crate::ir::Site;
use natsym_core::scalar::Term;

pub struct Accumulator<'p> {
    /// The method that made it, and the name that it was given.
    kind: &'p str,
    name: Value<'p>,
    zero: Value<'p>,
    total: RefCell<Value<'p>>,
    additions: Cell<i64>,
}

impl<'p> Machine<'p> {
    /// One of the context's methods that make an accumulator, or a `new` of its class.
    pub fn new_accumulator(&mut self, invocation: &Invocation<'p>) -> Eval<'p> {
        let zero = match (invocation.name, &invocation.args[..]) {
            ("longAccumulator" | "LongAccumulator", _) => 0i64.into(),
            ("doubleAccumulator" | "DoubleAccumulator", _) => 0.0.into(),
            ("collectionAccumulator", _) => Value::unit(),
            (_, [zero @ Value::Scalar(_)] | [zero @ Value::Scalar(_), Value::Scalar(_)]) => {
                zero.clone()
            }
            _ => return Err(invocation.unknown("SparkContext")),
        };
        let total = if invocation.name == "collectionAccumulator" {
            self.java_list(Vec::new())
        } else {
            zero.clone()
        };
        let name =
            Value::option(invocation.args.last().filter(|it| it.type_name() == "String").cloned());
        Ok(Value::native(Native::Accumulator(Accumulator {
            kind: invocation.name,
            name,
            zero,
            total: total.into(),
            additions: 0.into(),
        })))
    }

    pub(super) fn show_accumulator(
        &mut self,
        this: &Accumulator<'p>,
        site: Site,
    ) -> Eval<'p, Term> {
        let (name, total) = (this.name.clone(), this.total.borrow().clone());
        self.recorder.loosen();
        if this.kind == "accumulator" {
            return self.show(&total, site);
        }
        let start = format!("{}{}(id: 0, name: ", this.kind[..1].to_uppercase(), &this.kind[1..]);
        self.join(&[name, total], [start.into(), ", value: ".into(), ")".into()], site)
    }

    pub(super) fn accumulator_method(
        &mut self,
        this: &Accumulator<'p>,
        invocation: &Invocation<'p>,
    ) -> Eval<'p> {
        let (site, total) = (invocation.site, this.total.borrow().clone());
        self.recorder.loosen_if(invocation.args.is_empty());
        Ok(match (invocation.name, &invocation.args[..]) {
            ("add" | "+=", [amount]) => {
                match total.as_native() {
                    // What tasks add to an accumulator outlasts them, so it is no `edit`.
                    Some(Native::Java(list)) if let Value::Seq(items) = &list.inner => {
                        items.cells().data.borrow_mut().push(amount.clone());
                    }
                    _ => {
                        _ = this.total.replace(self.send(
                            &total,
                            "+",
                            vec![amount.clone()],
                            site,
                        )?)
                    }
                }
                this.additions.set(this.additions.get() + 1);
                self.tasks.additions += 1;
                Value::unit()
            }
            ("reset", []) if total.term().is_some() => {
                this.total.replace(this.zero.clone());
                this.additions.set(0);
                Value::unit()
            }
            ("value" | "sum", []) => total,
            ("count", []) => this.additions.get().into(),
            ("isZero", []) => (this.additions.get() == 0).into(),
            ("avg", []) => {
                self.send(&total, "/", vec![(this.additions.get() as f64).into()], site)?
            }
            _ => return Err(invocation.unknown("Accumulator")),
        })
    }

    /// Tasks work on a copy of an `AccumulatorV2`, which starts from zero.
    pub(super) fn as_tasks_see(&mut self, value: Value<'p>, site: Site) -> Eval<'p> {
        let is_drivers = matches!(&value, Value::Object(object)
            if self.recorder.driver.is_some() && object.slots.born.get() != self.actions && object.is_a("AccumulatorV2"));
        if !is_drivers {
            return Ok(value);
        }
        self.recorder.loosen();
        if let Some((_, copy)) = self.task_accumulators.iter().find(|it| it.0.same(&value)) {
            return Ok(copy.clone());
        }
        // Until there is a copy, the accumulator stands for itself.
        self.task_accumulators.push((value.clone(), value.clone()));
        let at = self.task_accumulators.len() - 1;
        let copy = self.member(&value, "copy", site)?;
        let copy = self.deep_copy(&copy);
        self.member(&copy, "reset", site)?;
        self.task_accumulators[at].1 = copy.clone();
        Ok(copy)
    }

    pub(super) fn merge_accumulators(
        &mut self,
        copies: Vec<(Value<'p>, Value<'p>)>,
    ) -> Eval<'p, ()> {
        copies.into_iter().try_for_each(|(original, copy)| {
            let site = if let Value::Object(it) = &original {
                it.classes[0].site
            } else {
                Site::default()
            };
            self.recorder.loosen();
            self.send(&original, "merge", vec![copy], site).map(drop)
        })
    }
}
