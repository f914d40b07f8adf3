//! Which partition each row lies in.

use super::shuffle::Keyed;
use super::{Plan, Projection, Row, Source};
use crate::eval::{Eval, Machine, Native, Value, throw, unsupported};
use crate::ir::Site;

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

#[derive(Clone)]
pub(super) struct Layout<'p> {
    pub count: usize,
    pub partitioner: Option<Value<'p>>,
    /// The job did not choose the count, so another cluster may have more.
    pub is_open: bool,
}

impl<'p> Layout<'p> {
    pub const DEFAULT: Self = Self { count: 1, partitioner: None, is_open: true };

    pub fn exactly(count: usize) -> Self {
        Self { count, partitioner: None, is_open: false }
    }

    pub fn unkeyed(&self) -> Self {
        Self { partitioner: None, ..*self }
    }

    pub fn hashed(&self) -> Self {
        let partitioner = Value::native(Native::Partitioner(Partitioner::Hash(self.count)));
        Self { partitioner: Some(partitioner), ..*self }
    }

    pub fn is_keyed_like(&self, other: &Self) -> bool {
        self.partitioner.as_ref().zip(other.partitioner.as_ref()).is_some_and(|(a, b)| a.same(b))
    }

    /// What a shuffle takes when the job names no partitioner.
    fn after_shuffle<'s>(sources: impl IntoIterator<Item = &'s Source<'p>>) -> Self
    where
        'p: 's,
    {
        let keyed = sources.into_iter().map(|it| &it.layout).filter(|it| it.partitioner.is_some());
        let widest = keyed.min_by_key(|it| std::cmp::Reverse(it.count));
        widest.cloned().unwrap_or_else(|| Self::DEFAULT.hashed())
    }
}

impl<'p> Plan<'p> {
    /// Its layout, unless the job asks for another.
    pub(super) fn layout(&self) -> Layout<'p> {
        use Projection::{Filter, FlatMapValues, MapValues};
        match self {
            Self::Scan(_) | Self::Values(_) => Layout::DEFAULT,
            Self::Rows(_) | Self::Whole(..) => Layout::exactly(1),
            Self::Each(source, Filter(..) | MapValues(_) | FlatMapValues(_))
            | Self::Sample(source, _) => source.layout.clone(),
            Self::Each(source, _)
            | Self::Partitions { source, .. }
            | Self::Glom(source)
            | Self::Zip(source, _)
            | Self::Repartition(source)
            | Self::Coalesce(source) => source.layout.unkeyed(),
            Self::Union(sources) => match sources.first() {
                Some(first) if sources.iter().all(|it| it.layout.is_keyed_like(&first.layout)) => {
                    first.layout.clone()
                }
                _ => Layout {
                    count: sources.iter().map(|it| it.layout.count).sum(),
                    partitioner: None,
                    is_open: sources.iter().any(|it| it.layout.is_open),
                },
            },
            Self::Product(left, right) => Layout {
                count: left.layout.count.saturating_mul(right.layout.count),
                partitioner: None,
                is_open: left.layout.is_open || right.layout.is_open,
            },
            Self::Aggregate(source, _) | Self::Route(source) | Self::Sort(source, _) => {
                Layout::after_shuffle([source])
            }
            Self::Join(left, right, _) => Layout::after_shuffle([left, right]),
            Self::CoGroup(sources) => Layout::after_shuffle(sources),
        }
    }
}

/// The part that holds place `at`, when `length` things are cut into `parts` as evenly as may be.
pub(super) fn part_of(at: usize, length: usize, parts: usize) -> usize {
    ((at + 1) * parts - 1) / length
}

impl<'p> Machine<'p> {
    pub fn partition_count(&mut self, count: &Value<'p>, site: Site) -> Eval<'p, usize> {
        match count.term().and_then(|count| self.pin(count).whole()) {
            Some(count @ 1..=MOST_PARTITIONS) => Ok(count as usize),
            Some(..1) => Err(throw("IllegalArgumentException", "too few partitions", site)),
            _ => Err(unsupported(format!("more than {MOST_PARTITIONS} partitions"), site)),
        }
    }

    /// The layout that a number of partitions or a partitioner asks of a shuffle.
    pub(super) fn asked_layout(&mut self, asked: &Value<'p>, site: Site) -> Eval<'p, Layout<'p>> {
        if asked.term().is_some() {
            return Ok(Layout::exactly(self.partition_count(asked, site)?).hashed());
        }
        let count = self.member(asked, "numPartitions", site)?;
        let count = self.partition_count(&count, site)?;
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
            Partitioner::Hash(count) => key.hash_code().rem_euclid(*count as i32) as usize,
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

    /// Where a shuffle sends a pair. Without a partitioner it stays where it is.
    pub(super) fn destination(
        &mut self,
        layout: &Layout<'p>,
        (key, row): &mut Keyed<'p>,
        site: Site,
    ) -> Eval<'p, usize> {
        let Some(partitioner) = &layout.partitioner else { return Ok(row.partition) };
        self.trail = row.trail;
        if let Value::Native(native) = partitioner
            && let Native::Partitioner(partitioner) = &**native
        {
            return self.partition_of(partitioner, key, site);
        }
        let at = self.send(partitioner, "getPartition", vec![key.clone()], site)?;
        row.trail = self.trail;
        let at = at.prim().and_then(|it| usize::try_from(it.whole()?).ok());
        at.filter(|&at| at < layout.count).ok_or_else(|| {
            throw("ArrayIndexOutOfBoundsException", "there is no such partition", site)
        })
    }

    /// The rows of each partition, empty ones too.
    pub(super) fn by_partition(
        &mut self,
        rows: Vec<Row<'p>>,
        layout: &Layout<'p>,
        site: Site,
    ) -> Eval<'p, Vec<Vec<Row<'p>>>> {
        self.spend(layout.count, site)?;
        let mut parts = vec![Vec::new(); layout.count];
        rows.into_iter().for_each(|row| parts[row.partition].push(row));
        Ok(self.split_if_open(parts, layout))
    }

    /// Some schedules cut each partition in two, as a larger cluster would.
    pub(super) fn split_if_open<T>(&self, parts: Vec<Vec<T>>, layout: &Layout<'p>) -> Vec<Vec<T>> {
        let schedule = self.settings.schedule;
        if !(layout.is_open && schedule > 2 && schedule.is_multiple_of(2)) {
            return parts;
        }
        let halves = |mut first: Vec<T>| {
            let second = first.split_off(first.len().div_ceil(2));
            [first].into_iter().chain(Some(second).filter(|it| !it.is_empty()))
        };
        parts.into_iter().flat_map(halves).collect()
    }
}
