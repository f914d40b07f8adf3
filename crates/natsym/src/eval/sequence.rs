//! Arrays, lists, buffers and iterators: what needs the sequence itself and not just its elements.

use std::rc::Rc;

use super::value::{Function, Seq};
use super::{Ask, Eval, Machine, SeqKind, Value, throw, unsupported};
use crate::ir::Site;
use crate::scalar::{Cmp, Op, Prim, Term};
use crate::trace::Hazard;

pub(super) fn converted_kind(name: &str, from: SeqKind) -> Option<SeqKind> {
    Some(match (name, from) {
        ("toArray", _) => SeqKind::Array,
        ("toList" | "result", _) => SeqKind::List,
        ("toVector" | "toIndexedSeq", _) => SeqKind::Vector,
        ("toBuffer", _) => SeqKind::ArrayBuffer,
        ("iterator" | "toIterator", _) => SeqKind::Iterator,
        ("toSeq" | "toIterable", SeqKind::Array) => SeqKind::WrappedArray,
        ("toSeq" | "toIterable", SeqKind::Iterator) => SeqKind::List,
        ("toSeq" | "toIterable" | "clone" | "view" | "seq" | "asScala", _) => from,
        _ => return None,
    })
}

impl<'p> Machine<'p> {
    /// Every element of anything that can be traversed. An iterator is used up.
    pub fn elements(&mut self, value: &Value<'p>, site: Site) -> Eval<'p, Vec<Value<'p>>> {
        let items = match value {
            Value::Seq(seq) => {
                self.visit(seq);
                self.take_items(seq)
            }
            Value::Table(table) => table.items(self.settings.schedule % 2 == 1),
            Value::Product("Some" | "None" | "Success", parts) => parts.to_vec(),
            Value::Scalar(text) if text.value.text().is_some() => self.characters(text),
            Value::Scalar(Term { value: Prim::Null, .. }) => {
                return Err(throw("NullPointerException", "", site));
            }
            Value::Native(native) if let super::Native::Java(java) = &**native => {
                self.java_items(java, site)?
            }
            Value::Rdd(rdd) => self.gather_values(rdd, site)?,
            _ => return Err(unsupported(format!("a {} as a collection", value.type_name()), site)),
        };
        self.spend(items.len() / 4, site)?;
        Ok(items)
    }

    fn take_items(&self, seq: &Seq<'p>) -> Vec<Value<'p>> {
        if seq.kind == SeqKind::Iterator { seq.items.data.take() } else { seq.items().clone() }
    }

    /// Notes that what follows depends on how many pieces a split gave.
    fn visit(&mut self, seq: &Seq<'p>) {
        if let Some(length) = &seq.length {
            self.pin(length);
            self.trace.visited.push(length.clone());
        }
    }

    /// A sequence that is `from` without its first `count` elements.
    pub(super) fn dropped(
        &self,
        from: &Seq<'p>,
        kind: SeqKind,
        items: Vec<Value<'p>>,
        count: usize,
    ) -> Value<'p> {
        let shorter = |length: Term| match count {
            0 => length,
            _ => Term::of(Op::Max, &[Term::of(Op::Sub, &[length, count.into()]), 0.into()]),
        };
        let length = from
            .length
            .clone()
            .filter(|_| !matches!(kind, SeqKind::Iterator | SeqKind::ArrayBuffer))
            .map(shorter);
        Value::Seq(Rc::new(Seq {
            length,
            specimen: from.specimen.clone(),
            ..self.new_seq(kind, items)
        }))
    }

    pub(super) fn seq_method(&mut self, seq: &Rc<Seq<'p>>, ask: &Ask<'p>) -> Eval<'p> {
        let (site, kind, length) = (ask.site, seq.kind, seq.length());
        let this = Value::Seq(seq.clone());
        // Other arguments than these may take the job elsewhere.
        self.trail.loose |= matches!(&self.args, Value::Seq(args) if Rc::ptr_eq(args, seq));
        let outside = if kind == SeqKind::Array {
            "ArrayIndexOutOfBoundsException"
        } else {
            "IndexOutOfBoundsException"
        };
        let is_buffer = matches!(kind, SeqKind::ArrayBuffer | SeqKind::ListBuffer);
        let count = |term: &Term| term.value.whole().unwrap_or(0).max(0) as usize;
        Ok(match (ask.name, &ask.args[..]) {
            ("apply", [Value::Scalar(at)]) => {
                self.index(&seq.items(), &length, at, outside, site)?
            }
            ("length" | "size", []) if kind != SeqKind::Iterator => length.into(),
            ("countTokens", []) => length.into(),
            ("isEmpty", []) => length.compare(Cmp::Eq, &0.into()).into(),
            ("nonEmpty" | "hasNext" | "hasMoreTokens", []) => {
                length.compare(Cmp::Gt, &0.into()).into()
            }
            ("head" | "last" | "next" | "nextToken", []) => {
                if !self.guard(&length.compare(Cmp::Gt, &0.into()), Hazard::ShortRow, site) {
                    return Err(throw("NoSuchElementException", "the collection is empty", site));
                }
                match ask.name {
                    "head" => seq.items()[0].clone(),
                    "next" | "nextToken" => seq.items.data.borrow_mut().remove(0),
                    _ => {
                        // The last piece is this one only while the number of pieces stays.
                        self.guard(
                            &length.compare(Cmp::Eq, &length.constant()),
                            Hazard::Assumption,
                            site,
                        );
                        self.pin(&length);
                        seq.items()[count(&length) - 1].clone()
                    }
                }
            }
            ("headOption", []) | ("lift" | "isDefinedAt", [Value::Scalar(_)]) => {
                let at =
                    ask.args.first().and_then(Value::term).cloned().unwrap_or_else(|| 0.into());
                let within = Term::junction(
                    Op::And,
                    [at.compare(Cmp::Ge, &0.into()), length.compare(Cmp::Gt, &at)],
                );
                let is_defined = self.decide(&within, site);
                self.pin(&at);
                match ask.name {
                    "isDefinedAt" => is_defined.into(),
                    _ => Value::option(seq.items().get(count(&at)).filter(|_| is_defined).cloned()),
                }
            }
            ("tail", []) if length.value == Prim::Int(0) => {
                return Err(throw("UnsupportedOperationException", "empty.tail", site));
            }
            ("tail", []) | ("drop", [Value::Scalar(_)]) => {
                let skipped = ask
                    .args
                    .first()
                    .and_then(Value::term)
                    .map_or(1, |it| count(&self.pin(it).into()));
                let items = self.take_items(seq).into_iter().skip(skipped).collect();
                self.dropped(seq, kind.derived(false), items, skipped)
            }
            ("take", [Value::Scalar(_)]) | ("slice", [Value::Scalar(_), Value::Scalar(_)])
                if seq.length.is_some() =>
            {
                let bounds: Vec<_> = ask
                    .args
                    .iter()
                    .filter_map(Value::term)
                    .map(|it| count(&self.pin(it).into()))
                    .collect();
                let (from, until) =
                    (if bounds.len() == 2 { bounds[0] } else { 0 }, bounds[bounds.len() - 1]);
                let items = seq.items().iter().take(until).skip(from).cloned().collect();
                let length = Some(Term::of(Op::Min, &[length, until.into()]));
                self.dropped(&Seq { length, ..self.new_seq(kind, Vec::new()) }, kind, items, from)
            }
            ("map", [function]) => {
                let items = self
                    .take_items(seq)
                    .into_iter()
                    .map(|item| self.apply(function, vec![item], site));
                let items: Vec<_> = items.collect::<Eval<'p, _>>()?;
                let specimen = if items.is_empty() { self.result_specimen(function) } else { None };
                Value::Seq(Rc::new(Seq {
                    length: seq.length.clone(),
                    specimen,
                    ..self.new_seq(kind.derived(true), items)
                }))
            }
            (name, []) if let Some(kind) = converted_kind(name, kind) => {
                self.dropped(seq, kind, self.take_items(seq), 0)
            }
            ("sum", []) if seq.items().is_empty() => {
                seq.specimen.clone().unwrap_or(Prim::Int(0)).into()
            }
            ("filter" | "filterNot", [_]) => {
                let (specimen, items) = (
                    seq.items().first().and_then(Value::prim).cloned(),
                    self.elements(&this, site)?,
                );
                let kept = self.collection_method(kind, items, "Seq", ask)?;
                let kept = self.elements(&kept, site)?;
                let specimen = specimen.and_then(|it| Prim::Int(0).cast(it.num()?));
                Value::Seq(Rc::new(Seq { specimen, ..self.new_seq(kind.derived(false), kept) }))
            }
            ("by", [Value::Scalar(step)]) if kind == SeqKind::Range && count(step) > 0 => {
                self.seq(kind, seq.items().iter().step_by(count(step)).cloned().collect())
            }
            ("update", [Value::Scalar(at), value]) => {
                let old = self.index(&seq.items(), &length, at, outside, site)?;
                let value = self.widen_like(value.clone(), &old);
                self.edit(seq, |seq| &seq.items)[count(at)] = value;
                Value::unit()
            }
            ("+=" | "append" | "++=" | "appendAll", args) if is_buffer => {
                let mut more = if let ("++=" | "appendAll", [all]) = (ask.name, args) {
                    self.elements(all, site)?
                } else {
                    args.to_vec()
                };
                if let Some(specimen) = seq.specimen.clone().map(Value::from) {
                    more = more.into_iter().map(|item| self.widen_like(item, &specimen)).collect();
                }
                self.edit(seq, |seq| &seq.items).append(&mut more);
                this
            }
            ("prepend" | "+=:", [item]) if is_buffer => {
                self.edit(seq, |seq| &seq.items).insert(0, item.clone());
                this
            }
            ("remove", [Value::Scalar(at)]) if is_buffer => {
                self.index(&seq.items(), &length, at, outside, site)?;
                self.edit(seq, |seq| &seq.items).remove(count(at))
            }
            ("clear", []) if is_buffer => {
                self.edit(seq, |seq| &seq.items).clear();
                Value::unit()
            }
            _ => {
                let items = self.elements(&this, site)?;
                self.collection_method(kind, items, &this.type_name(), ask)?
            }
        })
    }

    /// The zero of a function's numeric result, which is the sum of none of them.
    fn result_specimen(&self, function: &Value<'p>) -> Option<Prim> {
        let Value::Function(function) = function else { return None };
        let Function::Lambda(_, body, env) = &**function else { return None };
        Prim::Int(0).cast(self.specimen(body, env, 12)?.prim()?.num()?)
    }
}

impl SeqKind {
    /// The kind that a method gives, which may differ if it makes elements of a new type.
    pub(super) fn derived(self, new_type: bool) -> Self {
        match self {
            Self::CompactBuffer => Self::List,
            Self::Range => Self::Vector,
            Self::WrappedArray if new_type => Self::ArrayBuffer,
            other => other,
        }
    }
}
