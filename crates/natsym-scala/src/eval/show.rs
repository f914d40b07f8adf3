//! `toString`, which may run the job's own code.

use std::rc::Rc;

use super::table::Table;
use super::{Eval, Machine, SeqKind, Value, unsupported};
use crate::SparkVersion;
use crate::ir::{ClassKind, Site};
use natsym_core::scalar::{Op, Prim, Term};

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

    /// A set's elements, or a map's entries as it prints them.
    pub(super) fn listed(&mut self, table: &Rc<Table<'p>>, site: Site) -> Eval<'p, Vec<Value<'p>>> {
        let mut items = self.elements(&Value::Table(table.clone()), site)?;
        for item in items.iter_mut().filter(|_| !table.is_set) {
            let (key, value) = self.pair(item, site)?;
            *item = self.join(&[key, value], ["", " -> ", ""].map(Term::from), site)?.into();
        }
        Ok(items)
    }

    pub fn show(&mut self, value: &Value<'p>, site: Site) -> Eval<'p, Term> {
        if let Value::Seq(_) | Value::Table(_) = value {
            self.consult(value, site)?;
        }
        let is_four = self.program.spark == SparkVersion::Four;
        let (name, parts, separator) = match value {
            Value::Scalar(term) if term.value.text().is_some() => return Ok(term.clone()),
            Value::Scalar(term) => return self.op(Op::Concat, std::slice::from_ref(term), site),
            Value::Product("None", _) => return Ok("None".into()),
            Value::Product(name, parts) => ((*name).to_owned(), parts.to_vec(), ","),
            Value::Seq(seq) if seq.kind == SeqKind::Array => {
                let element = match seq.element().as_ref().and_then(Value::prim) {
                    Some(Prim::Str(_)) => "Ljava.lang.String;",
                    Some(Prim::Long(_)) => "J",
                    Some(Prim::Bool(_)) => "Z",
                    Some(number) if number.num().is_some() => &number.type_name()[..1],
                    _ => "Ljava.lang.Object;",
                };
                return Ok(format!("[{element}{ADDRESS}").into());
            }
            Value::Seq(seq) if seq.kind == SeqKind::Iterator => return Ok("<iterator>".into()),
            Value::Seq(seq)
                if !matches!(seq.kind, SeqKind::Range | SeqKind::Stream | SeqKind::Values) =>
            {
                let name = match seq.kind {
                    SeqKind::WrappedArray if is_four => "ArraySeq".into(),
                    SeqKind::CompactBuffer if is_four => "Seq".into(),
                    _ => value.type_name(),
                };
                (name, seq.items().to_vec(), ", ")
            }
            Value::Table(table) if is_four && table.is_view.get() && !table.is_set => {
                return Ok("MapView(<not computed>)".into());
            }
            Value::Table(table) => {
                (table.printed_name(self.program.spark), self.listed(table, site)?, ", ")
            }
            Value::Object(object) if object.own("toString").is_some() => {
                let text = self.send(value, "toString", Vec::new(), site)?;
                return self.show(&text, site);
            }
            Value::Object(object) if self.is_instance(value, "Throwable", site)? => {
                let name = self.member(&self.class_name(object), "getName", site)?;
                let message = self.member(value, "getMessage", site)?;
                let parts = [name]
                    .into_iter()
                    .chain(Some(message).filter(|it| it.prim() != Some(&Prim::Null)));
                return self.join(&Vec::from_iter(parts), ["", ": ", ""].map(Term::from), site);
            }
            Value::Object(object) => match object.as_case() {
                Some((name, _)) if object.classes[0].kind == ClassKind::Object => {
                    return Ok(name.into());
                }
                Some((name, fields)) => (name.to_owned(), fields, ","),
                None => return Ok(format!("{}{ADDRESS}", value.type_name()).into()),
            },
            Value::Rdd(_) => return Ok(format!("RDD{ADDRESS}").into()),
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
            pieces.push(match item {
                // The other half of the character may follow.
                Value::Scalar(half) if half.value.is_surrogate() => half.clone(),
                _ => self.show(item, site)?,
            });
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
}
