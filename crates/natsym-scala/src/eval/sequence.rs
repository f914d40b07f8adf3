//! Arrays, lists, buffers and iterators: what needs the sequence itself and not just its elements.

use std::rc::Rc;

use super::value::Seq;
use super::{Eval, Invocation, Machine, SeqKind, Value, throw, unsupported};
use crate::SparkVersion;
use crate::ir::Site;
use crate::signature::{KEEPS_ELEMENTS, Signature};
use natsym_core::scalar::{Cmp, Op, Prim, Term};
use natsym_core::trace::Hazard;

/// A sequence with more elements is not copied to add one.
const LONG: usize = 32;

/// A slice that ends further on stands for all the rest of a row.
const WIDE: usize = 99;

pub(super) fn converted_kind(name: &str, from: SeqKind, spark: SparkVersion) -> Option<SeqKind> {
    let is_four = spark == SparkVersion::Four;
    Some(match (name, from) {
        ("toIndexedSeq", SeqKind::Array | SeqKind::WrappedArray) if is_four => {
            SeqKind::WrappedArray
        }
        ("toSeq", SeqKind::Values | SeqKind::Iterator) if is_four => SeqKind::List,
        ("toSeq", _) if is_four && from.is_buffer() => SeqKind::List,
        ("toArray", _) => SeqKind::Array,
        ("toList" | "result", _) => SeqKind::List,
        ("toVector" | "toIndexedSeq", _) => SeqKind::Vector,
        ("toStream" | "view", _) => SeqKind::Stream,
        ("toBuffer", _) => SeqKind::ArrayBuffer,
        ("iterator" | "toIterator", _) => SeqKind::Iterator,
        ("toSeq" | "toIterable", SeqKind::Array) => SeqKind::WrappedArray,
        ("toSeq", SeqKind::Values) | ("toSeq" | "toIterable", SeqKind::Iterator) => SeqKind::Stream,
        ("toSeq" | "toIterable" | "clone" | "seq" | "asScala" | "buffered" | "force", _) => from,
        _ => return None,
    })
}

impl<'p> Machine<'p> {
    /// Every element of anything that can be traversed. An iterator is used up.
    pub fn elements(&mut self, value: &Value<'p>, site: Site) -> Eval<'p, Vec<Value<'p>>> {
        self.consult(value, site)?;
        let items = match value {
            Value::Seq(seq) => {
                self.visit(seq);
                self.take_items(seq)
            }
            Value::Table(table) if table.is_sorted() => {
                let keys = Vec::from_iter(table.members().iter().map(|it| it.0.clone()));
                let keyed = keys.into_iter().zip(table.in_order_of_insertion()).collect();
                self.sort(keyed, table.ordering.as_ref(), site)?
                    .into_iter()
                    .map(|it| it.1)
                    .collect()
            }
            Value::Table(table) => {
                table.items(self.recorder.settings.schedule % 2 == 1, self.program.spark)
            }
            Value::Native(native)
                if let super::Native::Vector(items)
                | super::Native::Heap(super::heap::Heap { items, .. }) = &**native =>
            {
                self.elements(items, site)?
            }
            Value::Product("Some" | "None" | "Success", parts) => parts.to_vec(),
            Value::Scalar(text) if text.value.text().is_some() => self.characters(text),
            Value::Scalar(Term { value: Prim::Null, .. }) => {
                return Err(throw("NullPointerException", "", site));
            }
            Value::Native(native) if let super::Native::Java(java) = &**native => {
                self.java_items(java, site)?
            }
            Value::Native(native) if let super::Native::Xml(nodes) = &**native => {
                self.xml_items(nodes, site)
            }
            Value::Rdd(rdd) => self.gather_values(rdd, site)?,
            _ => return Err(unsupported(format!("a {} as a collection", value.type_name()), site)),
        };
        self.spend(items.len() / 4, site)?;
        Ok(items)
    }

    fn take_items(&self, seq: &Seq<'p>) -> Vec<Value<'p>> {
        let items = seq.items().to_vec();
        if seq.kind == SeqKind::Iterator {
            seq.skip(items.len());
        }
        items
    }

    /// Notes that what follows depends on how many pieces a split gave.
    fn visit(&mut self, seq: &Seq<'p>) {
        if let Some(length) = &seq.length {
            self.recorder.visit(length);
        }
    }

    /// A sequence that is `from` without its first `count` elements.
    pub(super) fn dropped(&self, from: &Seq<'p>, kind: SeqKind, count: usize) -> Value<'p> {
        let length = from.length.as_ref().map(|_| from.length());
        let items = self.take_items(from).into_iter().skip(count).collect();
        let shorter = |length: Term| match count {
            0 => length,
            _ => Term::of(Op::Max, &[Term::of(Op::Sub, &[length, count.into()]), 0.into()]),
        };
        let length = length.map(shorter);
        self.new_seq(kind, items).with(length, from.witness.get().cloned())
    }

    /// An array as a `Seq`, which shares its elements.
    pub(super) fn wrapped(&self, array: &Seq<'p>) -> Value<'p> {
        let wrapper = array.wrapper.get_or_init(|| {
            let mut wrapper = self.new_seq(SeqKind::WrappedArray, array.items().to_vec());
            (wrapper.length, wrapper.witness) = (array.length.clone(), array.witness.clone());
            [array, &wrapper].iter().for_each(|it| it.cells().born.set(super::SHARED));
            Rc::new(wrapper)
        });
        Value::Seq(wrapper.clone())
    }

    pub(super) fn seq_method(
        &mut self,
        seq: &Rc<Seq<'p>>,
        invocation: &Invocation<'p>,
    ) -> Eval<'p> {
        if !Signature::has(invocation.name, KEEPS_ELEMENTS)
            && !matches!(invocation.name, "map" | "flatMap")
        {
            return self.seq_operation(seq, invocation);
        }
        let (element, result) = (seq.element(), self.seq_operation(seq, invocation)?);
        // An empty result still has a type, which its sum shows.
        if let Value::Seq(empty) = &result
            && empty.count() == 0
            && let Some(witness) = match (invocation.name, &invocation.args[..]) {
                ("map", [function]) => self.result_witness(function, element),
                ("flatMap", [function]) => match self.result_witness(function, element) {
                    Some(Value::Product("Some", content)) => content.first().cloned(),
                    Some(Value::Seq(inner)) => inner.element(),
                    _ => None,
                },
                _ => element,
            }
        {
            _ = empty.witness.set(witness);
        }
        Ok(result)
    }

    fn seq_operation(&mut self, seq: &Rc<Seq<'p>>, invocation: &Invocation<'p>) -> Eval<'p> {
        let (site, kind, length) = (invocation.site, seq.kind, seq.length());
        let (this, spark) = (Value::Seq(seq.clone()), self.program.spark);
        // Other arguments than these may take the job elsewhere.
        self.recorder.loosen_if(matches!(&self.args, Value::Seq(args) if Rc::ptr_eq(args, seq)));
        let outside = if matches!(kind, SeqKind::Array | SeqKind::WrappedArray) {
            "ArrayIndexOutOfBoundsException"
        } else {
            "IndexOutOfBoundsException"
        };
        let is_buffer = kind.is_buffer();
        let count = |term: &Term| term.value.whole().unwrap_or(0).max(0) as usize;
        Ok(match (invocation.name, &invocation.args[..]) {
            ("apply", [Value::Scalar(at)]) => self.index(seq, at, outside, site)?,
            ("length" | "size", []) if kind != SeqKind::Iterator => length.into(),
            ("countTokens", []) => length.into(),
            ("isEmpty", []) => length.compare(Cmp::Eq, &0.into()).into(),
            ("nonEmpty" | "hasNext" | "hasMoreTokens" | "hasMoreElements", []) => {
                seq.reaches(&0.into()).into()
            }
            ("head" | "front" | "last" | "next" | "nextToken" | "nextElement" | "dequeue", []) => {
                if !self.recorder.guard(&seq.reaches(&0.into()), Hazard::ShortRow, site) {
                    return Err(throw("NoSuchElementException", "the collection is empty", site));
                }
                match invocation.name {
                    "head" | "front" => seq.items()[0].clone(),
                    "dequeue" => self.edit(seq, Seq::cells).remove(0),
                    "next" | "nextToken" | "nextElement" => {
                        let next = seq.items()[0].clone();
                        seq.skip(1);
                        next
                    }
                    _ => {
                        // The last piece is this one only while the number of pieces stays.
                        self.recorder.guard(
                            &length.compare(Cmp::Eq, &length.constant()),
                            Hazard::Assumption,
                            site,
                        );
                        self.recorder.concretize(&length);
                        seq.items()[count(&length) - 1].clone()
                    }
                }
            }
            ("headOption", []) | ("lift" | "isDefinedAt", [Value::Scalar(_)]) => {
                let at = invocation
                    .args
                    .first()
                    .and_then(Value::term)
                    .cloned()
                    .unwrap_or_else(|| 0.into());
                let within =
                    Term::junction(Op::And, [at.compare(Cmp::Ge, &0.into()), seq.reaches(&at)]);
                let is_defined = self.recorder.decide(&within, site);
                self.recorder.concretize(&at);
                match invocation.name {
                    "isDefinedAt" => is_defined.into(),
                    _ => Value::option(seq.items().get(count(&at)).filter(|_| is_defined).cloned()),
                }
            }
            ("tail", []) if length.value == Prim::Int(0) => {
                return Err(throw("UnsupportedOperationException", "empty.tail", site));
            }
            ("iterator" | "toIterator" | "asScala" | "seq", []) if kind == SeqKind::Iterator => {
                this
            }
            ("tail", []) | ("drop", [Value::Scalar(_)]) => {
                let skipped = invocation
                    .args
                    .first()
                    .and_then(Value::term)
                    .map_or(1, |it| count(&self.recorder.concretize(it).into()));
                self.dropped(seq, kind.derived(false, self.program.spark), skipped)
            }
            ("take" | "dropRight", [Value::Scalar(end)])
            | ("slice", [Value::Scalar(_), Value::Scalar(end)])
                if seq.length.is_some() && kind != SeqKind::Iterator =>
            {
                let from = match &invocation.args[..] {
                    [Value::Scalar(from), _] => count(&self.recorder.concretize(from).into()),
                    _ => 0,
                };
                let until = match invocation.name {
                    "dropRight" => Term::of(Op::Sub, &[length.clone(), end.clone()]),
                    _ => end.clone(),
                };
                let items = seq
                    .items()
                    .iter()
                    .take(count(&self.recorder.concretize(&until).into()))
                    .cloned()
                    .collect();
                match (until.is_symbolic(), invocation.name) {
                    (true, _) => {
                        _ = self.recorder.decide(&until.compare(Cmp::Gt, &from.into()), site)
                    }
                    (false, "slice") if count(&until) < WIDE => {
                        _ = self.recorder.decide(&length.compare(Cmp::Ge, &until), site)
                    }
                    _ => {}
                }
                let mut first = self.new_seq(kind, items);
                let until = if until.is_symbolic() {
                    Term::of(Op::Max, &[until, 0.into()])
                } else {
                    count(&until).into()
                };
                first.length = Some(Term::of(Op::Min, &[length, until]));
                self.dropped(&first, kind.derived(false, self.program.spark), from)
            }
            ("::" | "+:" | ":+", [item])
                if matches!(kind, SeqKind::List | SeqKind::Vector)
                    && seq.length.is_none()
                    && seq.count() > LONG =>
            {
                seq.extended(item.clone(), invocation.name != ":+")
            }
            // Names that are zipped with a row's pieces say how many it should have.
            ("zip", [text @ Value::Scalar(_)]) => {
                let signs = self.elements(text, site).map(|it| self.seq(SeqKind::List, it))?;
                self.seq_method(seq, &invocation.instead("zip", vec![signs]))?
            }
            ("zip", [Value::Seq(other)]) if seq.length.is_some() != other.length.is_some() => {
                let (row, names) = if seq.length.is_some() { (seq, other) } else { (other, seq) };
                self.recorder.decide(&row.length().compare(Cmp::Ge, &names.length()), site);
                let (items, others) = (self.take_items(seq), self.take_items(other));
                self.recorder.loosen();
                self.collection_method(
                    kind,
                    items,
                    "Seq",
                    &invocation.instead("zip", vec![self.seq(SeqKind::List, others)]),
                )?
            }
            ("padTo", [Value::Scalar(least), _]) if seq.length.is_some() => {
                self.recorder.decide(&length.compare(Cmp::Ge, least), site);
                self.recorder.loosen();
                self.collection_method(kind, self.take_items(seq), "Seq", invocation)?
            }
            ("map", [function]) => {
                let items = self
                    .take_items(seq)
                    .into_iter()
                    .map(|item| self.apply(function, vec![item], site));
                let items: Vec<_> = items.collect::<Eval<'p, _>>()?;
                self.new_seq(kind.derived(true, self.program.spark), items)
                    .with(seq.length.as_ref().map(|_| length), None)
            }
            ("toSeq" | "toIterable", [])
                if is_buffer && (spark == SparkVersion::Three || invocation.name != "toSeq") =>
            {
                this
            }
            (name, []) if let Some(new_kind) = converted_kind(name, kind, spark) => {
                if (kind, new_kind, spark)
                    == (SeqKind::Array, SeqKind::WrappedArray, SparkVersion::Three)
                {
                    return Ok(self.wrapped(seq));
                }
                self.dropped(seq, new_kind, 0)
            }
            ("sum" | "product", [])
                if seq.items().is_empty()
                    && let Some(num) = seq.element().and_then(|it| it.prim()?.num())
                    && let Some(unit) =
                        Prim::Int((invocation.name == "product").into()).cast(num) =>
            {
                unit.into()
            }
            ("contains", [Value::Scalar(wanted)])
                if kind == SeqKind::Range
                    && wanted.value.whole().is_some()
                    && let [Value::Scalar(first), .., Value::Scalar(last)] = &*seq.items()
                    && last.value.whole()
                        == first
                            .value
                            .whole()
                            .map(|it| it.saturating_add(seq.count() as i64 - 1)) =>
            {
                Term::junction(
                    Op::And,
                    [wanted.compare(Cmp::Ge, first), wanted.compare(Cmp::Le, last)],
                )
                .into()
            }
            ("by", [Value::Scalar(step)]) if kind == SeqKind::Range && count(step) > 0 => {
                self.seq(kind, seq.items().iter().step_by(count(step)).cloned().collect())
            }
            ("update", [Value::Scalar(at), value]) => {
                let old = self.index(seq, at, outside, site)?;
                let value = self.widen_like(value.clone(), &old);
                self.edit(seq, Seq::cells)[count(at)] = value;
                Value::unit()
            }
            ("+=" | "append" | "enqueue" | "++=" | "appendAll", args) if is_buffer => {
                let mut more = if let ("++=" | "appendAll", [all]) = (invocation.name, args) {
                    self.elements(all, site)?
                } else {
                    args.to_vec()
                };
                // A tuple among its elements shows their type, as a lone number in a buffer of `Any` may not.
                let first =
                    || seq.items().first().filter(|it| matches!(it, Value::Product(..))).cloned();
                if let Some(witness) = seq.witness.get().cloned().or_else(first) {
                    more = more.into_iter().map(|item| self.widen_like(item, &witness)).collect();
                }
                self.edit(seq, Seq::cells).append(&mut more);
                this
            }
            ("top", []) if kind == SeqKind::Stack => self.member(&this, "head", site)?,
            ("pop", []) if kind == SeqKind::Stack => self.member(&this, "dequeue", site)?,
            ("deep", []) => {
                let deepen = |item: Value<'p>| match &item {
                    Value::Seq(inner) if inner.kind == SeqKind::Array => {
                        self.member(&item, "deep", site)
                    }
                    _ => Ok(item),
                };
                let items =
                    seq.items().to_vec().into_iter().map(deepen).collect::<Eval<'p, _>>()?;
                self.seq(SeqKind::Deep, items)
            }
            ("prepend" | "+=:" | "push", [item]) if is_buffer || kind == SeqKind::Stack => {
                self.edit(seq, Seq::cells).insert(0, item.clone());
                this
            }
            ("remove", [Value::Scalar(at)]) if is_buffer => {
                self.index(seq, at, outside, site)?;
                self.edit(seq, Seq::cells).remove(count(at))
            }
            ("remove", [Value::Scalar(at), amount @ Value::Scalar(many)]) if is_buffer => {
                if count(many) > 0 {
                    let last = Term::of(Op::Add, &[at.clone(), (count(many) - 1).into()]);
                    self.index(seq, &last, outside, site)?;
                }
                let nothing = self.seq(SeqKind::List, Vec::new());
                self.refill(
                    seq,
                    &invocation.instead("patch", vec![at.clone().into(), nothing, amount.clone()]),
                )?
            }
            ("-=" | "--=", [_]) if is_buffer => {
                let rest = invocation
                    .instead(invocation.name.trim_end_matches('='), invocation.args.clone());
                self.refill(seq, &rest)?;
                this
            }
            ("insert", [at @ Value::Scalar(index), new @ ..])
                if is_buffer && count(index) <= seq.items().len() =>
            {
                let new = self.seq(SeqKind::List, new.to_vec());
                self.refill(seq, &invocation.instead("patch", vec![at.clone(), new, 0.into()]))?
            }
            ("trimStart" | "trimEnd", [_]) if is_buffer => {
                let name = if invocation.name == "trimEnd" { "dropRight" } else { "drop" };
                self.refill(seq, &invocation.instead(name, invocation.args.clone()))?
            }
            ("clear", []) if is_buffer => {
                self.edit(seq, Seq::cells).clear();
                Value::unit()
            }
            _ => {
                let items = self.elements(&this, site)?;
                self.collection_method(kind, items, &this.type_name(), invocation)?
            }
        })
    }

    /// `System.arraycopy`.
    pub(super) fn copy_elements(&mut self, invocation: &Invocation<'p>) -> Eval<'p> {
        let [source, from, target, to, Value::Scalar(count)] = &invocation.args[..] else {
            return Err(invocation.unknown("Array"));
        };
        let site = invocation.site;
        let read = |at: usize| {
            let [from, to] = [from, to].map(|it| self.send(it, "+", vec![at.into()], site));
            Ok(vec![to?, self.send(source, "apply", vec![from?], site)?])
        };
        let count = count.value.whole().unwrap_or(0).max(0) as usize;
        for update in (0..count).map(read).collect::<Eval<'p, Vec<_>>>()? {
            self.send(target, "update", update, site)?;
        }
        self.recorder.loosen();
        Ok(Value::unit())
    }

    /// Replaces the elements with those that a method gives.
    pub(super) fn refill(&mut self, seq: &Rc<Seq<'p>>, invocation: &Invocation<'p>) -> Eval<'p> {
        let items = self.elements(&Value::Seq(seq.clone()), invocation.site)?;
        let result = self.collection_method(SeqKind::List, items, "Seq", invocation)?;
        let items = self.elements(&result, invocation.site)?;
        *self.edit(seq, Seq::cells) = items;
        Ok(Value::unit())
    }
}

impl SeqKind {
    /// The kind that a method gives, which may differ if it makes elements of a new type.
    pub(super) fn derived(self, new_type: bool, spark: SparkVersion) -> Self {
        match self {
            Self::CompactBuffer | Self::Values => Self::List,
            Self::Range | Self::Deep => Self::Vector,
            Self::Buffer => Self::ArrayBuffer,
            Self::WrappedArray if new_type && spark == SparkVersion::Three => Self::ArrayBuffer,
            other => other,
        }
    }
}
