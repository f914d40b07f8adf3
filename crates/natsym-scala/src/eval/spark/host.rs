//! The interpreter as the host of a plan.

use std::rc::Rc;
use std::sync::Arc;

use natsym_core::Recorder;
use natsym_core::scalar::{Prim, Term};

use super::{Partitioner, Source};
use crate::eval::value::{Item, Slot};
use crate::eval::{Eval, Machine, Native, SeqKind, Stop, Value, throw, unsupported};
use crate::ir::Site;
use crate::rdd::{Datum, Execute, Host, Tasks, Types};

impl<'p> Datum for Value<'p> {
    fn tuple(parts: Vec<Self>) -> Self {
        Self::Product("", parts.into())
    }

    fn paired(first: Self, second: Self) -> Self {
        Self::pair(first, second)
    }

    fn some(inner: Self) -> Self {
        Self::wrap("Some", inner)
    }

    fn hash_partitioner(count: usize) -> Self {
        Self::native(Native::Partitioner(Partitioner::Hash(count)))
    }

    fn from_plan(iterator: Source<'p>) -> Self {
        Self::Rdd(iterator)
    }

    fn plan(&self) -> Option<&Source<'p>> {
        self.rdd()
    }

    fn scalar(&self) -> Option<&Term> {
        self.term()
    }

    fn is_array(&self) -> bool {
        matches!(self, Self::Seq(seq) if seq.kind == SeqKind::Array)
    }

    fn footprint(&self) -> usize {
        footprint(self, 6)
    }

    fn key_terms(&self) -> Vec<Term> {
        self.leaves()
    }
}

/// A collection's first element stands for all, so the time does not grow with its size.
fn footprint(value: &Value<'_>, depth: u32) -> usize {
    /// What an allocation takes beside its content.
    const BLOCK: usize = 32;
    let part = |value: &Value<'_>| depth.checked_sub(1).map_or(0, |it| footprint(value, it));
    let (bytes, owners) = match value {
        Value::Scalar(Term { value: Prim::Str(text), .. }) => (text.len(), Arc::strong_count(text)),
        Value::Product(_, parts) => (parts.iter().map(part).sum(), Rc::strong_count(parts)),
        Value::Seq(seq) => {
            let items = seq.cells().data.borrow();
            (
                size_of_val(&**seq) + items.len() * items.first().map_or(0, part),
                Rc::strong_count(seq),
            )
        }
        Value::Table(table) => {
            let members = table.members();
            let entry = members.iter().next().map_or(0, |it| 4 * BLOCK + part(&it.0) + part(&it.1));
            (size_of_val(&**table) + members.count() * entry, Rc::strong_count(table))
        }
        Value::Object(scope) => {
            let slot = |slot: &Slot<'_>| match &slot.item {
                Item::Value(field) => size_of_val(slot) + part(field),
                _ => size_of_val(slot),
            };
            let slots: usize = scope.slots.data.borrow().iter().map(slot).sum();
            (size_of_val(&**scope) + slots, Rc::strong_count(scope))
        }
        Value::Native(native) => (size_of_val(&**native), Rc::strong_count(native)),
        _ => return size_of_val(value),
    };
    size_of_val(value) + (BLOCK + bytes) / owners
}

impl<'p> Types for Machine<'p> {
    type Value = Value<'p>;
    type Stop = Box<Stop<'p>>;
}

impl<'p> Host<'p> for Machine<'p> {
    fn recorder(&mut self) -> &mut Recorder<'p> {
        &mut self.recorder
    }

    fn tasks(&mut self) -> &mut Tasks<Value<'p>> {
        &mut self.tasks
    }

    fn printed(&self) -> usize {
        self.printed.len()
    }

    fn throw(class: &'static str, message: &str, site: Site) -> Self::Stop {
        throw(class, message, site)
    }

    fn refuse(what: &str, site: Site) -> Self::Stop {
        unsupported(what, site)
    }

    fn cut(site: Site) -> Self::Stop {
        Box::new(Stop::Cut(site))
    }

    fn exception(stop: &Self::Stop) -> Option<Value<'p>> {
        if let Stop::Throw(exception, _) = &**stop { Some(exception.clone()) } else { None }
    }

    fn invoke_with(&mut self, function: &Value<'p>, args: Vec<Value<'p>>, site: Site) -> Eval<'p> {
        self.apply(function, args, site)
    }

    fn keeps(&mut self, predicate: &Value<'p>, item: &Value<'p>, site: Site) -> Eval<'p, bool> {
        self.accepts(predicate, item, site)
    }

    fn picks(
        &mut self,
        function: &Value<'p>,
        item: &Value<'p>,
        site: Site,
    ) -> Eval<'p, Option<Value<'p>>> {
        self.apply_partial(function, item, site)
    }

    fn fold_with(
        &mut self,
        zero: Value<'p>,
        items: Vec<Value<'p>>,
        function: &Value<'p>,
        site: Site,
    ) -> Eval<'p> {
        self.fold(zero, items, function, site)
    }

    fn sort_keyed<T: Clone>(
        &mut self,
        rows: Vec<(Value<'p>, T)>,
        ordering: Option<&Value<'p>>,
        site: Site,
    ) -> Eval<'p, Vec<(Value<'p>, T)>> {
        self.sort(rows, ordering, site)
    }

    fn partition_for(
        &mut self,
        partitioner: &Value<'p>,
        key: &Value<'p>,
        site: Site,
    ) -> Eval<'p, Option<usize>> {
        if let Some(Native::Partitioner(partitioner)) = partitioner.as_native() {
            return self.partition_of(partitioner, key, site).map(Some);
        }
        let at = self.send(partitioner, "getPartition", vec![key.clone()], site)?;
        Ok(at.prim().and_then(|it| usize::try_from(it.whole()?).ok()))
    }

    fn items_of(&mut self, collection: &Value<'p>, site: Site) -> Eval<'p, Vec<Value<'p>>> {
        self.elements(collection, site)
    }

    fn halves(&self, pair: &Value<'p>, site: Site) -> Eval<'p, (Value<'p>, Value<'p>)> {
        self.pair(pair, site)
    }

    fn hash_of(&self, key: &Value<'p>) -> i32 {
        key.hash_code(self.program.spark)
    }

    fn array_of(&self, items: Vec<Value<'p>>) -> Value<'p> {
        self.seq(SeqKind::Array, items)
    }

    fn group_of(&self, items: Vec<Value<'p>>) -> Value<'p> {
        self.seq(SeqKind::CompactBuffer, items)
    }

    fn absent(&mut self, witness: Option<&Value<'p>>) -> Value<'p> {
        self.none_of(witness)
    }

    fn fresh_copy(&self, value: &Value<'p>) -> Value<'p> {
        self.deep_copy(value)
    }

    fn typed_like(&self, value: Value<'p>, witness: &Value<'p>) -> Value<'p> {
        self.widen_like(value, witness)
    }

    fn send_row(&self, row: &Value<'p>, site: Site) -> Eval<'p, ()> {
        match self.unserializable(row).filter(|_| !self.program.uses_kryo) {
            Some(class) => Err(unsupported(
                format!("sending a {class} between tasks, which Spark cannot serialize"),
                site,
            )),
            None => Ok(()),
        }
    }

    fn cache_row(&self, row: &Value<'p>) {
        self.share(row);
    }

    fn whole_text(&mut self, table: usize, site: Site) -> Eval<'p> {
        if let Some(text) = self.recorder.input.texts.get(table) {
            return Ok((**text).into());
        }
        let lines = self.read_all(table, site);
        self.unlines(&lines, site).map(Value::from)
    }
}
