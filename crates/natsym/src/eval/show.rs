//! `toString` and ordering, either of which may run the job's own code.

use std::cmp::Ordering;

use super::{Eval, Machine, Native, SeqKind, Value, unsupported};
use crate::ir::{ClassKind, Site};
use crate::scalar::{Op, Prim, Term};

/// Stands for the identity hash that the JVM prints, which differs from run to run.
const ADDRESS: &str = "@0";

impl<'p> Machine<'p> {
    pub fn print_line(&mut self, value: &Value<'p>, site: Site) -> Eval<'p, ()> {
        self.print(value, site)?;
        self.printed.push('\n');
        Ok(())
    }

    pub(super) fn print(&mut self, value: &Value<'p>, site: Site) -> Eval<'p, ()> {
        let text = self.show(value, site)?.value.to_string();
        self.printed += &text;
        Ok(())
    }

    pub fn show(&mut self, value: &Value<'p>, site: Site) -> Eval<'p, Term> {
        let (name, parts, separator) = match value {
            Value::Scalar(term) if term.value.text().is_some() => return Ok(term.clone()),
            Value::Scalar(term) => return self.op(Op::Concat, std::slice::from_ref(term), site),
            Value::Product("None", _) => return Ok("None".into()),
            Value::Product(name, parts) => ((*name).to_owned(), parts.to_vec(), ","),
            Value::Seq(seq) if seq.kind == SeqKind::Array => {
                let element = match seq.items().first().map_or(seq.specimen.as_ref(), Value::prim) {
                    Some(Prim::Str(_)) => "Ljava.lang.String;",
                    Some(Prim::Long(_)) => "J",
                    Some(Prim::Bool(_)) => "Z",
                    Some(number) if number.num().is_some() => &number.type_name()[..1],
                    _ => "Ljava.lang.Object;",
                };
                return Ok(format!("[{element}{ADDRESS}").into());
            }
            Value::Seq(seq) if seq.kind == SeqKind::Iterator => return Ok("<iterator>".into()),
            Value::Seq(seq) if seq.kind != SeqKind::Range => {
                (value.type_name(), seq.items().clone(), ", ")
            }
            Value::Table(table) => {
                let mut items = self.elements(value, site)?;
                for item in items.iter_mut().filter(|_| !table.is_set) {
                    let (key, value) = self.pair(item, site)?;
                    *item = self
                        .join(&[key, value], ["".into(), " -> ".into(), "".into()], site)?
                        .into();
                }
                (table.printed_name().to_owned(), items, ", ")
            }
            Value::Object(object) if object.own("toString").is_some() => {
                let text = self.send(value, "toString", Vec::new(), site)?;
                return self.show(&text, site);
            }
            Value::Object(object) => match object.as_case() {
                Some((name, _)) if object.classes[0].kind == ClassKind::Object => {
                    return Ok(name.into());
                }
                Some((name, fields)) => (name.to_owned(), fields, ","),
                None => return Ok(format!("{}{ADDRESS}", value.type_name()).into()),
            },
            Value::Native(native) => return self.show_native(native, site),
            Value::Function(function)
                if let super::value::Function::Builtin(_, call) = &**function =>
            {
                return Err(unsupported(
                    format!("`{}`, or cannot find it in the job's source tree", call.name),
                    call.name_site,
                ));
            }
            _ => return Err(unsupported(format!("printing this {}", value.type_name()), site)),
        };
        self.join(&parts, [format!("{name}(").into(), separator.into(), ")".into()], site)
    }

    /// `mkString`.
    pub(super) fn join(
        &mut self,
        items: &[Value<'p>],
        [open, separator, close]: [Term; 3],
        site: Site,
    ) -> Eval<'p, Term> {
        self.spend(items.len(), site)?;
        let mut pieces = vec![open];
        for (at, item) in items.iter().enumerate() {
            pieces.extend((at > 0).then(|| separator.clone()));
            pieces.push(self.show(item, site)?);
        }
        pieces.push(close);
        self.op(Op::Concat, &pieces, site)
    }

    pub fn pair(&self, value: &Value<'p>, site: Site) -> Eval<'p, (Value<'p>, Value<'p>)> {
        match value {
            Value::Product("", parts) if let [key, value] = &**parts => {
                Ok((key.clone(), value.clone()))
            }
            _ => Err(unsupported(format!("a {} where a pair is needed", value.type_name()), site)),
        }
    }

    /// Compares by an `Ordering`, or by the natural order.
    pub fn order(
        &mut self,
        ordering: Option<&Value<'p>>,
        a: &Value<'p>,
        b: &Value<'p>,
        site: Site,
    ) -> Eval<'p, Ordering> {
        let sign = |value: Value<'p>| value.prim().and_then(Prim::whole).unwrap_or(0).cmp(&0);
        match (ordering, a, b) {
            (Some(Value::Native(native)), ..) => match &**native {
                Native::Reversed(inner) => self.order(inner.as_ref(), b, a, site),
                Native::OrderedBy(None, inner) => self.order(inner.as_ref(), a, b, site),
                Native::OrderedBy(Some(key), inner) => {
                    let (a, b) = (
                        self.apply(key, vec![a.clone()], site)?,
                        self.apply(key, vec![b.clone()], site)?,
                    );
                    self.order(inner.as_ref(), &a, &b, site)
                }
                _ => self.order(None, a, b, site),
            },
            // A `less than` function.
            (Some(less @ Value::Function(_)), ..) => {
                let is_less = self.apply(less, vec![b.clone(), a.clone()], site)?;
                Ok(if self.truth(&is_less, site)? { Ordering::Greater } else { Ordering::Less })
            }
            (Some(custom @ Value::Object(_)), ..) => {
                self.send(custom, "compare", vec![a.clone(), b.clone()], site).map(sign)
            }
            (_, Value::Scalar(a), Value::Scalar(b)) => {
                let values = [self.pin(a), self.pin(b)];
                Ok(sign(Op::CompareTo.apply(&values).map_err(|it| super::failed(it, site))?.into()))
            }
            (_, Value::Product(_, left), Value::Product(_, right)) => {
                for (a, b) in left.iter().zip(&**right) {
                    let order = self.order(None, a, b, site)?;
                    if order.is_ne() {
                        return Ok(order);
                    }
                }
                Ok(left.len().cmp(&right.len()))
            }
            (_, Value::Object(object), _) => match self.companion_ordering(object)? {
                Some(own @ (Value::Native(_) | Value::Object(_))) => {
                    self.order(Some(&own), a, b, site)
                }
                Some(_) => Err(unsupported("this implicit `Ordering`", site)),
                None => self.send(a, "compare", vec![b.clone()], site).map(sign),
            },
            (_, Value::Native(_), _) => self.send(a, "compareTo", vec![b.clone()], site).map(sign),
            _ => Err(unsupported(format!("ordering values of {}", a.type_name()), site)),
        }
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
