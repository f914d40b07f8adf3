//! Breeze's `DenseVector`, which Spark's own examples use.

use super::{Eval, Invocation, Machine, Native, Seq, SeqKind, Value, throw};
use crate::ir::Site;

impl<'p> Machine<'p> {
    fn vector(&self, items: Vec<Value<'p>>) -> Value<'p> {
        Value::native(Native::Vector(self.seq(SeqKind::ArrayBuffer, items)))
    }

    /// The constructors of `DenseVector`, and Breeze's functions.
    pub(super) fn vector_function(&mut self, invocation: &Invocation<'p>) -> Eval<'p> {
        let site = invocation.site;
        let items = match (invocation.name, &invocation.args[..]) {
            ("squaredDistance", [a, b]) => {
                let gap = self.send(a, "-", vec![b.clone()], site)?;
                return self.send(&gap, "dot", vec![gap.clone()], site);
            }
            ("norm", [a]) => {
                let square = self.send(a, "dot", vec![a.clone()], site)?;
                return self.send(&Value::Library("math"), "sqrt", vec![square], site);
            }
            ("min" | "max", [a @ Value::Scalar(_), b @ Value::Scalar(_)]) => {
                return self.send(a, invocation.name, vec![b.clone()], site);
            }
            ("sum", [a]) => {
                return self
                    .member(a, "toArray", site)
                    .and_then(|it| self.member(&it, "sum", site));
            }
            ("DenseVector" | "apply", [array @ Value::Seq(_)]) => array.clone(),
            ("DenseVector" | "apply", items) => self.seq(SeqKind::Array, items.to_vec()),
            ("zeros", [_]) => {
                self.factory("Array", &invocation.instead("ofDim", invocation.args.clone()))?
            }
            ("fill" | "tabulate", [_, _]) => self.factory("Array", invocation)?,
            _ => return Err(invocation.unknown("DenseVector")),
        };
        self.elements(&items, site).map(|items| self.vector(items))
    }

    /// Applies an operator to each element, with a number or with another vector's element.
    fn elementwise(
        &mut self,
        items: &Value<'p>,
        operator: &'p str,
        other: &Value<'p>,
        site: Site,
    ) -> Eval<'p, Vec<Value<'p>>> {
        let items = self.elements(items, site)?;
        let others = match other {
            Value::Scalar(_) => vec![other.clone(); items.len()],
            _ => self.elements(other, site)?,
        };
        if others.len() != items.len() {
            return Err(throw("IllegalArgumentException", "the vectors differ in length", site));
        }
        items.iter().zip(others).map(|(a, b)| self.send(a, operator, vec![b], site)).collect()
    }

    pub(super) fn vector_method(
        &mut self,
        this: Value<'p>,
        items: &Value<'p>,
        invocation: &Invocation<'p>,
    ) -> Eval<'p> {
        let site = invocation.site;
        Ok(match (invocation.name, &invocation.args[..]) {
            ("+" | "-" | "*" | "/", [other]) => {
                self.elementwise(items, invocation.name, other, site).map(|it| self.vector(it))?
            }
            ("+=" | "-=" | "*=" | "/=", [other]) if let Value::Seq(seq) = items => {
                let results = self.elementwise(items, &invocation.name[..1], other, site)?;
                *self.edit(seq, Seq::cells) = results;
                this
            }
            ("dot", [other]) => {
                let products = self.elementwise(items, "*", other, site)?;
                self.member(&self.seq(SeqKind::Array, products), "sum", site)?
            }
            ("map", [_]) | ("copy" | "toDenseVector", []) => {
                let name = if invocation.name == "map" { "map" } else { "toArray" };
                let items = self.send(items, name, invocation.args.clone(), site)?;
                self.elements(&items, site).map(|it| self.vector(it))?
            }
            ("apply" | "update" | "length" | "size" | "toArray" | "foreach", args) => {
                self.send(items, invocation.name, args.to_vec(), site)?
            }
            _ => return Err(invocation.unknown("DenseVector")),
        })
    }
}
