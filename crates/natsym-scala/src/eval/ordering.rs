//! Orderings, natural, given and implicit, and sorting by them.

use std::cmp::Ordering;

use super::object::companion;
use super::value::{Env, Item};
use super::{Eval, Invocation, Machine, Native, Value, unsupported};
use crate::ir::{ImplicitOrdering, Site, Type};
use crate::signature::{ORDERING, Signature};
use natsym_core::scalar::{Op, Prim};

/// Implicit orderings with the scopes that define them, nearest first.
pub type Implicits<'p> = Vec<(&'p ImplicitOrdering, Env<'p>)>;

fn defined_in<'p>(scope: &Env<'p>) -> Implicits<'p> {
    let slots = scope.slots.data.borrow();
    let orderings = slots.iter().rev().filter_map(|slot| match slot.item {
        Item::Ordering(ordering) => Some((ordering, scope.clone())),
        _ => None,
    });
    orderings.collect()
}

/// What a method was given for its implicit `Ordering`.
fn ordering_parameter<'p>(scope: &Env<'p>) -> Option<Value<'p>> {
    scope.slots.data.borrow().iter().find_map(|slot| match slot.item {
        Item::Implicit(name, ty) if ty.name == "Ordering" => match scope.own(name)?.item {
            Item::Value(ordering) => Some(ordering),
            _ => None,
        },
        _ => None,
    })
}

impl Value<'_> {
    pub(super) fn is_ordering(&self) -> bool {
        match self {
            Self::Object(object) => object.is_a("Ordering") || object.is_a("Comparator"),
            _ => self.type_name() == "Ordering",
        }
    }
}

impl<'p> Machine<'p> {
    /// The implicit orderings that a call of the library's `name` would find.
    pub(super) fn implicit_orderings(
        &mut self,
        name: &str,
        site: Site,
        env: &Env<'p>,
    ) -> Option<Value<'p>> {
        if !Signature::has(name, ORDERING) {
            return None;
        }
        if let Some(given) = env.chain().find_map(ordering_parameter) {
            return Some(given);
        }
        let mut found: Implicits<'p> = env.chain().flat_map(defined_in).collect();
        // A definition does not see itself, and a block does not see what it defines later.
        found.retain(|(ordering, scope)| {
            let own = ordering.value.site;
            own.file != site.file
                || own.end <= site.start
                || site.end <= own.start && !scope.classes.is_empty()
        });
        for import in &self.program.files[site.file as usize].imports {
            let owner = super::names::simple_name(&import.owner);
            let holds_one = |class: &&crate::ir::Class| {
                class.body.iter().any(|it| matches!(it, crate::ir::Statement::Ordering(_)))
            };
            if let Some(class) = companion(&self.root, owner).filter(holds_one)
                && let Ok(Value::Object(object)) = self.object(class, &self.root.clone())
            {
                let is_named = |it: &ImplicitOrdering| matches!(&it.value.kind, crate::ir::Kind::Call(call) if call.name == import.name);
                found.extend(
                    defined_in(&object)
                        .into_iter()
                        .filter(|it| import.name == "_" || is_named(it.0)),
                );
            }
        }
        (!found.is_empty()).then(|| Value::native(Native::Implicit(found)))
    }

    pub(super) fn has_type(&self, value: &Value<'p>, ty: &Type, site: Site) -> Eval<'p, bool> {
        let Value::Product("" | "Some", parts) = value else {
            return self.is_instance(value, &ty.name, site);
        };
        let mut fits = self.is_instance(value, &ty.name, site)? && parts.len() == ty.args.len();
        for (part, ty) in parts.iter().zip(&ty.args) {
            fits = fits && self.has_type(part, ty, site)?;
        }
        Ok(fits)
    }

    /// The first of the orderings that is for this value's type.
    fn ordering_for(
        &mut self,
        value: &Value<'p>,
        implicits: &Implicits<'p>,
        site: Site,
    ) -> Eval<'p, Option<Value<'p>>> {
        for (ordering, scope) in implicits {
            if self.has_type(value, &ordering.of, site)? {
                return self.eval(&ordering.value, scope).map(Some);
            }
        }
        Ok(None)
    }

    /// Compares by an `Ordering`, or by the natural order.
    pub fn order(
        &mut self,
        ordering: Option<&Value<'p>>,
        a: &Value<'p>,
        b: &Value<'p>,
        site: Site,
    ) -> Eval<'p, Ordering> {
        let Some(ordering) = ordering else { return self.natural_order(None, a, b, site) };
        let both = || vec![a.clone(), b.clone()];
        match (ordering, ordering.as_native()) {
            (_, Some(Native::Reversed(inner))) => self.order(inner.as_ref(), b, a, site),
            (_, Some(Native::OrderedBy(None, less))) => {
                match self.order(less.as_ref(), a, b, site)? {
                    Ordering::Greater => Ok(Ordering::Greater),
                    _ => self
                        .order(less.as_ref(), b, a, site)
                        .map(|it| it.max(Ordering::Equal).reverse()),
                }
            }
            (_, Some(Native::ByParts(parts)))
                if let (Value::Product(_, a), Value::Product(_, b)) = (a, b) =>
            {
                let orders = parts.iter().zip(a.iter().zip(&**b));
                let mut orders = orders.map(|(part, (a, b))| self.order(Some(part), a, b, site));
                orders.find(|it| !matches!(it, Ok(Ordering::Equal))).unwrap_or(Ok(Ordering::Equal))
            }
            (_, Some(Native::OrderedBy(Some(key), inner))) => {
                let a = self.apply(key, vec![a.clone()], site)?;
                let b = self.apply(key, vec![b.clone()], site)?;
                self.order(inner.as_ref(), &a, &b, site)
            }
            (_, Some(Native::Implicit(implicits))) => {
                match self.ordering_for(a, implicits, site)? {
                    Some(own) => self.order(Some(&own), a, b, site),
                    None => self.natural_order(Some(ordering), a, b, site),
                }
            }
            (_, Some(Native::Natural)) => self.natural_order(None, a, b, site),
            (Value::Object(_), _) => self.send(ordering, "compare", both(), site).map(sign),
            // A `less than` function, or a comparator.
            (Value::Function(_), _) => {
                let answer = self.apply(ordering, vec![b.clone(), a.clone()], site)?;
                if answer.prim().and_then(Prim::whole).is_some() {
                    return Ok(sign(answer).reverse());
                }
                Ok(if self.truth(&answer, site)? { Ordering::Greater } else { Ordering::Less })
            }
            _ => Err(unsupported(format!("a {} as an ordering", ordering.type_name()), site)),
        }
    }

    /// The order of a value's own type, with the `implicit` orderings for its parts.
    fn natural_order(
        &mut self,
        implicit: Option<&Value<'p>>,
        a: &Value<'p>,
        b: &Value<'p>,
        site: Site,
    ) -> Eval<'p, Ordering> {
        match (a, b) {
            _ if [a, b].iter().any(|it| it.prim() == Some(&Prim::Null)) => {
                Err(super::throw("NullPointerException", "", site))
            }
            (Value::Scalar(a), Value::Scalar(b)) => {
                let values = [self.recorder.concretize(a), self.recorder.concretize(b)];
                Ok(sign(Op::CompareTo.apply(&values).map_err(|it| super::failed(it, site))?.into()))
            }
            (Value::Product(_, left), Value::Product(_, right)) => {
                for (a, b) in left.iter().zip(&**right) {
                    let order = self.order(implicit, a, b, site)?;
                    if order.is_ne() {
                        return Ok(order);
                    }
                }
                Ok(left.len().cmp(&right.len()))
            }
            (Value::Seq(_), Value::Seq(_)) => {
                let [a, b] = [a, b]
                    .map(|it| self.elements(it, site).map(|it| Value::Product("", it.into())));
                self.natural_order(implicit, &a?, &b?, site)
            }
            (Value::Object(object), _) => {
                if let Some(outer) = &object.parent
                    && let Some(class) = companion(outer, &object.classes[0].name)
                    && let Value::Object(companion) = self.object(class, outer)?
                    && let Some(own) = self.ordering_for(a, &defined_in(&companion), site)?
                {
                    return self.order(Some(&own), a, b, site);
                }
                let method = if object.own("compare").is_some() { "compare" } else { "compareTo" };
                self.send(a, method, vec![b.clone()], site).map(sign)
            }
            (Value::Native(_), _) => self.send(a, "compareTo", vec![b.clone()], site).map(sign),
            _ => Err(unsupported(format!("ordering values of {}", a.type_name()), site)),
        }
    }

    /// The methods of an ordering, be it the library's or the job's.
    pub(super) fn ordering_method(
        &mut self,
        this: Value<'p>,
        invocation: &Invocation<'p>,
    ) -> Eval<'p> {
        let mut is_after = |a, b| Ok(self.order(Some(&this), a, b, invocation.site)?.is_gt());
        Ok(match (invocation.name, &invocation.args[..]) {
            ("reverse" | "reversed", []) => Value::native(Native::Reversed(Some(this))),
            ("on", [key]) => Value::native(Native::OrderedBy(Some(key.clone()), Some(this))),
            ("gt", [a, b]) | ("lt", [b, a]) => (is_after(a, b) as Eval<'p, bool>)?.into(),
            ("lteq", [a, b]) | ("gteq", [b, a]) => (!is_after(a, b)?).into(),
            ("compare", [a, b]) => (i32::from(is_after(a, b)?) - i32::from(is_after(b, a)?)).into(),
            _ => return Err(invocation.unknown("Ordering")),
        })
    }

    /// A stable merge sort by key. The library's would panic on a job's inconsistent ordering.
    pub fn sort<T>(
        &mut self,
        mut keyed: Vec<(Value<'p>, T)>,
        ordering: Option<&Value<'p>>,
        site: Site,
    ) -> Eval<'p, Vec<(Value<'p>, T)>> {
        if keyed.len() < 2 {
            return Ok(keyed);
        }
        let (total, right) = (keyed.len(), keyed.split_off(keyed.len() / 2));
        let mut left = self.sort(keyed, ordering, site)?.into_iter().peekable();
        let mut right = self.sort(right, ordering, site)?.into_iter().peekable();
        let mut merged = Vec::with_capacity(total);
        while let (Some(a), Some(b)) = (left.peek(), right.peek()) {
            merged.extend(if self.order(ordering, &a.0, &b.0, site)?.is_gt() {
                right.next()
            } else {
                left.next()
            });
        }
        merged.extend(left.chain(right));
        Ok(merged)
    }
}

fn sign(value: Value<'_>) -> Ordering {
    value.prim().and_then(Prim::whole).unwrap_or(0).cmp(&0)
}
