//! Which partition each row lies in.

use natsym_core::Site;

use super::host::{Datum, Host, Outcome};
use super::shuffle::Keyed;
use super::{Plan, Projection, Row, Source};

#[derive(Clone)]
pub struct Layout<V> {
    pub count: usize,
    pub partitioner: Option<V>,
    /// The job did not choose the count, so another cluster may have more.
    pub is_open: bool,
}

impl<V: Datum> Layout<V> {
    pub const DEFAULT: Self = Self { count: 1, partitioner: None, is_open: true };

    pub fn exactly(count: usize) -> Self {
        Self { count, partitioner: None, is_open: false }
    }

    pub fn unkeyed(&self) -> Self {
        Self { partitioner: None, ..*self }
    }

    pub fn hashed(&self) -> Self {
        Self { partitioner: Some(V::hash_partitioner(self.count)), ..*self }
    }

    pub fn is_keyed_like(&self, other: &Self) -> bool {
        self.partitioner
            .as_ref()
            .zip(other.partitioner.as_ref())
            .is_some_and(|(a, b)| a.is_same_key(b))
    }

    /// What a shuffle takes when the job names no partitioner.
    fn after_shuffle<'s>(sources: impl IntoIterator<Item = &'s Source<V>>) -> Self
    where
        V: 's,
    {
        let keyed = sources
            .into_iter()
            .map(|it| &it.layout)
            .filter(|it| it.partitioner.is_some() && it.count > 0);
        let widest = keyed.min_by_key(|it| std::cmp::Reverse(it.count));
        widest.cloned().unwrap_or_else(|| Self::DEFAULT.hashed())
    }
}

impl<V: Datum> Plan<V> {
    /// Its layout, unless the job asks for another.
    pub fn layout(&self) -> Layout<V> {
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
pub fn part_of(at: usize, length: usize, parts: usize) -> usize {
    ((at + 1) * parts - 1) / length
}

pub trait Partition<'r>: Host<'r> {
    /// Where a shuffle sends a pair. Without a partitioner it stays where it is.
    fn destination(
        &mut self,
        layout: &Layout<Self::Value>,
        (key, row): &mut Keyed<Self::Value>,
        site: Site,
    ) -> Outcome<Self, usize> {
        let Some(partitioner) = &layout.partitioner else { return Ok(row.partition) };
        self.recorder().follow(row.trail);
        let at = self.partition_for(partitioner, key, site)?;
        row.trail = self.recorder().trail();
        at.filter(|&at| at < layout.count).ok_or_else(|| {
            Self::throw("ArrayIndexOutOfBoundsException", "there is no such partition", site)
        })
    }

    /// The rows of each partition, empty ones too.
    fn by_partition(
        &mut self,
        rows: Vec<Row<Self::Value>>,
        layout: &Layout<Self::Value>,
        site: Site,
    ) -> Outcome<Self, Vec<Vec<Row<Self::Value>>>> {
        self.work(layout.count, site)?;
        let mut parts = vec![Vec::new(); layout.count];
        for row in rows {
            parts[row.partition].push(row);
        }
        Ok(self.split_if_open(parts, layout))
    }

    /// Some schedules cut each partition in two, as a larger cluster would.
    fn split_if_open<T>(
        &mut self,
        parts: Vec<Vec<T>>,
        layout: &Layout<Self::Value>,
    ) -> Vec<Vec<T>> {
        let schedule = self.recorder().settings.schedule;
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

impl<'r, H: Host<'r>> Partition<'r> for H {}
