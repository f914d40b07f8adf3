//! Scala's `PriorityQueue`, whose traversal shows the order of its binary heap.

use super::{Eval, Invocation, Machine, Native, Seq, SeqKind, Value, throw};
use crate::ir::Site;

pub struct Heap<'p> {
    pub(super) items: Value<'p>,
    ordering: Option<Value<'p>>,
}

impl<'p> Heap<'p> {
    pub(super) fn holding(&self, items: Value<'p>) -> Value<'p> {
        Value::native(Native::Heap(Self { items, ordering: self.ordering.clone() }))
    }
}

impl<'p> Machine<'p> {
    pub(super) fn new_heap(&mut self, invocation: &Invocation<'p>) -> Eval<'p> {
        if invocation.args.len() > 1 || invocation.args.iter().any(|it| !it.is_ordering()) {
            return Err(invocation.unknown(""));
        }
        let items = self.seq(SeqKind::ArrayBuffer, Vec::new());
        Ok(Value::native(Native::Heap(Heap {
            items,
            ordering: invocation.ordering(invocation.args.first()),
        })))
    }

    fn outranks(
        &mut self,
        heap: &Heap<'p>,
        a: &Value<'p>,
        b: &Value<'p>,
        site: Site,
    ) -> Eval<'p, bool> {
        Ok(self.order(heap.ordering.as_ref(), a, b, site)?.is_gt())
    }

    fn pop_greatest(
        &mut self,
        heap: &Heap<'p>,
        items: &mut Vec<Value<'p>>,
        site: Site,
    ) -> Eval<'p> {
        if items.is_empty() {
            return Err(throw("NoSuchElementException", "no element to remove from heap", site));
        }
        let greatest = items.swap_remove(0);
        self.sift_down(heap, items, 0, site).map(|()| greatest)
    }

    fn sift_down(
        &mut self,
        heap: &Heap<'p>,
        items: &mut [Value<'p>],
        mut at: usize,
        site: Site,
    ) -> Eval<'p, ()> {
        while 2 * at + 1 < items.len() {
            let mut child = 2 * at + 1;
            if child + 1 < items.len()
                && self.outranks(heap, &items[child + 1], &items[child], site)?
            {
                child += 1;
            }
            if !self.outranks(heap, &items[child], &items[at], site)? {
                break;
            }
            items.swap(at, child);
            at = child;
        }
        Ok(())
    }

    pub(super) fn heap_method(
        &mut self,
        this: Value<'p>,
        heap: &Heap<'p>,
        invocation: &Invocation<'p>,
    ) -> Eval<'p> {
        let (site, Value::Seq(seq)) = (invocation.site, &heap.items) else { return Ok(this) };
        if !matches!(invocation.name, "enqueue" | "+=" | "++=" | "dequeue" | "dequeueAll") {
            return match invocation.name {
                "clone" => Ok(heap.holding(self.deep_copy(&heap.items))),
                "size" | "length" | "isEmpty" | "nonEmpty" | "head" | "clear" | "foreach"
                | "mkString" | "toList" | "toArray" | "iterator" => {
                    self.seq_method(seq, invocation)
                }
                _ => Err(invocation.unknown("PriorityQueue")),
            };
        }
        let mut added = match (invocation.name, &invocation.args[..]) {
            ("++=", [all]) => self.elements(all, site)?,
            (_, args) => args.to_vec(),
        };
        let mut items = std::mem::take(&mut *self.edit(seq, Seq::cells));
        let result = match invocation.name {
            "dequeue" => self.pop_greatest(heap, &mut items, site)?,
            "dequeueAll" => {
                let all = (0..items.len()).map(|_| self.pop_greatest(heap, &mut items, site));
                let all = all.collect::<Eval<'p, _>>()?;
                let is_four = self.program.spark == crate::SparkVersion::Four;
                self.seq(if is_four { SeqKind::WrappedArray } else { SeqKind::Vector }, all)
            }
            _ => this,
        };
        // Scala adds a few one by one, and builds a small heap afresh.
        if invocation.name == "++=" && items.len() < 2 {
            items.append(&mut added);
            (0..items.len() / 2)
                .rev()
                .try_for_each(|at| self.sift_down(heap, &mut items, at, site))?;
        } else if invocation.name == "++=" && added.len() > 4 {
            return Err(self.beyond("adding so many at once to a `PriorityQueue`", site));
        }
        for item in &added {
            let mut at = items.len();
            items.push(item.clone());
            while at > 0 && self.outranks(heap, item, &items[(at - 1) / 2], site)? {
                items.swap(at, (at - 1) / 2);
                at = (at - 1) / 2;
            }
        }
        seq.cells().data.replace(items);
        Ok(result)
    }
}
