//! Spark's partitioners, and the numbers of partitions that a job asks for.

use super::{Layout, Source};
use crate::eval::{Eval, Machine, Native, Value, throw, unsupported};
use crate::ir::Site;
use crate::rdd::Shuffle;

const MOST_PARTITIONS: i64 = 100_000;

/// Spark's own partitioners. A job's is an object.
pub enum Partitioner<'p> {
    Hash(usize),
    /// The last key of each partition but the last, and their ordering.
    Range {
        bounds: Vec<Value<'p>>,
        ordering: Option<Value<'p>>,
        ascending: bool,
    },
}

impl Partitioner<'_> {
    pub fn count(&self) -> usize {
        match self {
            Self::Hash(count) => *count,
            Self::Range { bounds, .. } => bounds.len() + 1,
        }
    }
}

impl<'p> Machine<'p> {
    pub fn partition_count(&mut self, count: &Value<'p>, site: Site) -> Eval<'p, usize> {
        match count.term().and_then(|count| self.recorder.concretize(count).whole()) {
            Some(count @ 1..=MOST_PARTITIONS) => Ok(count as usize),
            Some(..1) => Err(throw("IllegalArgumentException", "too few partitions", site)),
            _ => Err(unsupported(format!("more than {MOST_PARTITIONS} partitions"), site)),
        }
    }

    /// The same for a partitioner, which may have none.
    pub fn partitioner_count(&mut self, count: &Value<'p>, site: Site) -> Eval<'p, usize> {
        match count.term().and_then(|count| self.recorder.concretize(count).whole()) {
            Some(0) => Ok(0),
            _ => self.partition_count(count, site),
        }
    }

    /// The layout that a number of partitions or a partitioner asks of a shuffle.
    pub(super) fn asked_layout(&mut self, asked: &Value<'p>, site: Site) -> Eval<'p, Layout<'p>> {
        if asked.term().is_some() {
            return Ok(Layout::exactly(self.partitioner_count(asked, site)?).hashed());
        }
        let count = self.member(asked, "numPartitions", site)?;
        let count = self.partitioner_count(&count, site)?;
        Ok(Layout { partitioner: Some(asked.clone()), ..Layout::exactly(count) })
    }

    /// Cuts the keys into even ranges. Spark samples them, and its sample is all of a small input.
    pub fn range_partitioner(
        &mut self,
        source: &Source<'p>,
        count: usize,
        (ordering, ascending): (Option<Value<'p>>, bool),
        site: Site,
    ) -> Eval<'p> {
        let mut bounds: Vec<Value<'p>> = Vec::new();
        if count > 1 {
            let rows = self.in_tasks(|machine| machine.keyed_rows(source, site))?;
            let rows = self.sort(rows, ordering.as_ref(), site)?;
            let count = count.min(rows.len());
            let step = rows.len() as f64 / count as f64;
            let mut target = step;
            for (seen, (key, _)) in (1..).zip(rows) {
                let is_due = bounds.len() + 1 < count && f64::from(seen) >= target;
                if is_due && bounds.last().is_none_or(|last| !last.same(&key)) {
                    bounds.push(key);
                    target += step;
                }
            }
        }
        Ok(Value::native(Native::Partitioner(Partitioner::Range { bounds, ordering, ascending })))
    }

    pub fn partition_of(
        &mut self,
        partitioner: &Partitioner<'p>,
        key: &Value<'p>,
        site: Site,
    ) -> Eval<'p, usize> {
        Ok(match partitioner {
            _ if partitioner.count() == 1 => 0,
            Partitioner::Hash(count) => {
                key.hash_code(self.program.spark).rem_euclid(*count as i32) as usize
            }
            Partitioner::Range { bounds, ordering, ascending } => {
                let mut at = 0;
                while at < bounds.len()
                    && self.order(ordering.as_ref(), key, &bounds[at], site)?.is_gt()
                {
                    at += 1;
                }
                if *ascending { at } else { bounds.len() - at }
            }
        })
    }
}
