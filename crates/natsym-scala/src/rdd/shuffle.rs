//! The operators that bring rows together by key, and the order in which Spark gives the keys.
//!
//! A shuffle sends each pair to the partition that Spark's partitioner would choose, and groups by key
//! there. Spark leaves some orders open, such as that of a key's values. A *schedule* picks one: 0 keeps
//! the rows' order, 1 reverses it, and any other is a seeded shuffle. Running a test under several shows
//! which of its results depend on the order.

use natsym_core::scalar::{Op, Term};
use natsym_core::trace::{Event, Fate, Key, Pairing, Reach, Step, StepId};
use natsym_core::{Site, Trail};

use super::host::{Datum, Host, Outcome};
use super::{Aggregator, Execute, JoinKind, Partition, Rdd, Row, Source, Start};
use crate::jvm::rehash;
use crate::keys::{Entries, Key as _};
use std::collections::BTreeMap;

use rand::seq::SliceRandom;
use testkit_model::Seed;

/// A row without a partner is recorded against no more rows of the other side than this.
const MOST_RIVALS: usize = 8;

/// A row with its key apart.
pub type Keyed<V> = (V, Row<V>);

/// The rows of each source of a shuffle.
type Sides<V> = Vec<Vec<Keyed<V>>>;

/// A key's partition, and its rows.
type Group<V> = (usize, Sides<V>);

pub trait Shuffle<'r>: Host<'r> {
    /// Puts items whose order Spark leaves open in this schedule's order.
    fn disorder<T>(&mut self, items: &mut [T]) {
        match self.recorder().settings.schedule {
            0 => {}
            1 => items.reverse(),
            schedule => items.shuffle(&mut Seed(schedule.into()).stream(items.len() as u64)),
        }
    }

    fn keyed_rows(
        &mut self,
        source: &Source<Self::Value>,
        site: Site,
    ) -> Outcome<Self, Vec<Keyed<Self::Value>>> {
        let rows = self.rows(source)?;
        rows.into_iter()
            .map(|row| {
                self.halves(&row.value, site).map(|(key, value)| (key, Row { value, ..row }))
            })
            .collect()
    }

    /// The pairs in the partitions that the RDD's partitioner gives them.
    fn routed(
        &mut self,
        rdd: &Rdd<Self::Value>,
        source: &Source<Self::Value>,
    ) -> Outcome<Self, Vec<Keyed<Self::Value>>> {
        let mut rows = self.keyed_rows(source, rdd.site)?;
        self.recorder().context = rdd.context;
        self.send_first(&rows, rdd.site)?;
        for row in &mut rows {
            row.1.partition = self.destination(&rdd.layout, row, rdd.site)?;
        }
        self.disorder(&mut rows);
        rows.sort_by_key(|row| row.1.partition);
        Ok(rows)
    }

    /// The rows of an RDD are of one type, so the first stands for all.
    fn send_first(&self, rows: &[Keyed<Self::Value>], site: Site) -> Outcome<Self, ()> {
        rows.iter()
            .take(1)
            .flat_map(|(key, row)| [key, &row.value])
            .try_for_each(|it| self.send_row(it, site))
    }

    /// Each key's partition, and its rows by side. They still name the partitions that they left.
    fn by_key(
        &mut self,
        rdd: &Rdd<Self::Value>,
        sides: Vec<Vec<Keyed<Self::Value>>>,
        combined_before: bool,
    ) -> Outcome<Self, Vec<Group<Self::Value>>> {
        let (mut partitions, count) = (BTreeMap::<_, Sides<Self::Value>>::new(), sides.len());
        self.recorder().context = rdd.context;
        for (side, rows) in sides.into_iter().enumerate() {
            // What is combined before the shuffle is sent only in its combined form.
            if !combined_before {
                self.send_first(&rows, rdd.site)?;
            }
            for mut row in rows {
                if row.0.is_array() {
                    return Err(Self::throw("SparkException", "arrays cannot be keys", rdd.site));
                }
                let at = self.destination(&rdd.layout, &mut row, rdd.site)?;
                partitions.entry(at).or_insert_with(|| vec![Vec::new(); count])[side].push(row);
            }
        }
        let groups = |(at, sides)| {
            self.in_map_order(sides, combined_before).into_iter().map(move |group| (at, group))
        };
        Ok(partitions.into_iter().flat_map(groups).collect())
    }

    /// The rows of each key, in the order of Spark's `AppendOnlyMap`.
    fn in_map_order(
        &mut self,
        sides: Sides<Self::Value>,
        combined_before: bool,
    ) -> Vec<Sides<Self::Value>> {
        let (mut groups, count) = (Entries::default(), sides.len());
        for (side, rows) in sides.into_iter().enumerate() {
            rows.into_iter().for_each(|row| {
                let rows = &mut groups.entry(row.0.clone(), || vec![Vec::new(); count])[side];
                // Most keys have one row, and a vector would start with room for four.
                rows.reserve_exact(usize::from(rows.is_empty()));
                rows.push(row)
            });
        }
        let mut groups: Vec<_> =
            groups.list.into_iter().map(|(key, sides)| (self.hash_of(&key), sides)).collect();
        if combined_before {
            groups.sort_by_key(|(hash, sides)| (sides[0][0].1.partition, *hash));
        }
        let hashes: Vec<_> = groups.iter().map(|group| rehash(group.0) as usize).collect();
        let mut ordered: Vec<_> =
            probe_order(&hashes).into_iter().map(|at| std::mem::take(&mut groups[at].1)).collect();
        self.disorder(&mut ordered);
        ordered.iter_mut().flatten().for_each(|rows| self.disorder(rows));
        ordered
    }

    fn key_of(&mut self, key: &Self::Value) -> Key {
        if self.recorder().settings.traced { key.key_terms().into() } else { [].into() }
    }

    /// Moves to the trail of a group of rows with one key.
    fn enter_group(&mut self, members: &[Keyed<Self::Value>], site: Site) {
        if !self.recorder().settings.traced {
            return;
        }
        let key = self.key_of(&members[0].0);
        let condition = Term::junction(
            Op::And,
            members[1..].iter().map(|other| Term::all_equal(&key, &other.0.key_terms())),
        );
        let members: Vec<_> = members.iter().map(|member| member.1.trail.step()).collect();
        let parents = [if let [only] = members[..] { only } else { 0 }, 0];
        self.recorder().loosen();
        self.recorder().record_step(
            site,
            Step {
                event: Event::Group { key, marked: true },
                condition: Some(condition),
                parents,
                members,
                ..Step::default()
            },
        );
    }

    /// Records that the first and last rows have different keys, if they do.
    fn note_keys(&mut self, rows: &[Keyed<Self::Value>], parent: StepId, site: Site) {
        if let (true, [first, .., last]) = (self.recorder().settings.traced, rows)
            && !first.0.is_same_key(&last.0)
        {
            let condition = Some(first.0.matches(&last.0).negated());
            let members = vec![first.1.trail.step(), last.1.trail.step()];
            self.recorder().record_step(
                site,
                Step {
                    event: Event::Keys,
                    condition,
                    members,
                    parents: [parent, 0],
                    ..Step::default()
                },
            );
            self.recorder().end(Fate::Keys, site);
        }
    }

    fn aggregate(
        &mut self,
        rdd: &Rdd<Self::Value>,
        source: &Source<Self::Value>,
        aggregator: &Aggregator<Self::Value>,
    ) -> Outcome<Self, Vec<Row<Self::Value>>> {
        let (site, rows) = (rdd.site, self.keyed_rows(source, rdd.site)?);
        let mut results = Vec::new();
        let combined_before = !matches!(aggregator, Aggregator::Group)
            && rdd.layout.partitioner.is_some()
            && !rdd.layout.is_keyed_like(&source.layout);
        for (partition, mut sides) in self.by_key(rdd, vec![rows], combined_before)? {
            let mut members = sides.swap_remove(0);
            self.recorder().context = rdd.context;
            self.enter_group(&members, site);
            let key = members[0].0.clone();
            let values =
                |rows: &[Keyed<Self::Value>]| rows.iter().map(|it| it.1.value.clone()).collect();
            let value = match aggregator {
                Aggregator::Group => self.group_of(values(&members)),
                Aggregator::First => members.swap_remove(0).1.value,
                Aggregator::Count => Term::from(members.len() as i64).into(),
                Aggregator::Combine { start, add, merge } => {
                    members.sort_by_key(|it| it.1.partition);
                    let parts = members.chunk_by(|a, b| a.1.partition == b.1.partition);
                    let parts = self.split_if_open(parts.map(values).collect(), &source.layout);
                    let partials = parts.into_iter().map(|it| self.combine(start, add, it, site));
                    let mut partials: Vec<_> = partials.collect::<Outcome<Self, _>>()?;
                    self.fold_with(partials.remove(0), partials, merge, site)?
                }
            };
            self.tasks().partition = partition;
            self.charge(&value, site)?;
            results.push((key, self.row(value)));
        }
        if combined_before {
            self.send_first(&results, site)?;
        }
        self.note_keys(&results, 0, site);
        Ok(results.into_iter().map(rejoin).collect())
    }

    fn combine(
        &mut self,
        start: &Start<Self::Value>,
        add: &Self::Value,
        mut values: Vec<Self::Value>,
        site: Site,
    ) -> Outcome<Self> {
        let zero = match start {
            Start::Itself => values.remove(0),
            Start::AddedTo(zero) => self.fresh_copy(zero),
            Start::Through(function) => self.invoke_with(function, vec![values.remove(0)], site)?,
        };
        self.fold_with(zero, values, add, site)
    }

    fn arrive(
        &mut self,
        rdd: &Rdd<Self::Value>,
        sources: &[&Source<Self::Value>],
    ) -> Outcome<Self, Vec<Vec<Keyed<Self::Value>>>> {
        let mut sides = self
            .each_source(sources.iter().copied(), |machine, it| machine.keyed_rows(it, rdd.site))?;
        self.recorder().context = rdd.context;
        for (side, rows) in sides
            .iter_mut()
            .enumerate()
            .filter(|_| self.recorder().settings.traced)
            .collect::<Vec<_>>()
        {
            for (key, row) in rows {
                self.recorder().follow(row.trail);
                let event = Event::Arrive { is_left: side == 0, key: self.key_of(key) };
                self.recorder().record(rdd.site, event, None);
                row.trail = self.recorder().trail();
            }
        }
        Ok(sides)
    }

    fn enter_match(&mut self, left: &Keyed<Self::Value>, right: &Keyed<Self::Value>, site: Site) {
        if self.recorder().settings.traced {
            let parents = [left.1.trail.step(), right.1.trail.step()];
            let [ours, theirs] =
                parents.map(|step| self.recorder().trace().rows(step, Reach::Members));
            // Where both sides read one table, they may or may not be the same row.
            let is_self_join = ours.iter().any(|a| theirs.iter().any(|b| a.table == b.table));
            self.recorder()
                .replace_loose(left.1.trail.is_loose() || right.1.trail.is_loose() || is_self_join);
            let condition = Some(left.0.matches(&right.0));
            self.recorder().record_step(
                site,
                Step {
                    event: Event::Join(Pairing::Matched),
                    condition,
                    parents,
                    ..Step::default()
                },
            );
        }
    }

    fn enter_alone(
        &mut self,
        (key, row): &Keyed<Self::Value>,
        pairing: Pairing,
        rivals: &[Keyed<Self::Value>],
        site: Site,
    ) {
        self.recorder().follow(row.trail);
        if self.recorder().settings.traced {
            let condition =
                Term::junction(Op::And, rivals.iter().map(|rival| key.matches(&rival.0).negated()));
            let context = rivals.iter().map(|rival| rival.1.trail.step()).collect();
            let (parents, lacks_other_side) = ([row.trail.step(), 0], rivals.is_empty());
            self.recorder().record_step(
                site,
                Step {
                    event: Event::Join(pairing),
                    condition: Some(condition),
                    parents,
                    context,
                    lacks_other_side,
                    ..Step::default()
                },
            );
        }
    }

    fn join_rows(
        &mut self,
        rdd: &Rdd<Self::Value>,
        sources: [&Source<Self::Value>; 2],
        kind: JoinKind,
    ) -> Outcome<Self, Vec<Row<Self::Value>>> {
        let (site, sides) = (rdd.site, self.arrive(rdd, &sources)?);
        let rivals: Vec<_> =
            sides.iter().map(|rows| rows[..rows.len().min(MOST_RIVALS)].to_vec()).collect();
        let keeps = [
            matches!(kind, JoinKind::Left | JoinKind::Full | JoinKind::Anti),
            matches!(kind, JoinKind::Right | JoinKind::Full),
        ];
        let absent = [0, 1].map(|side| self.absent(rivals[side].first().map(|row| &row.1.value)));
        // A side's value is optional where the other side's rows are kept without it.
        let half = |side: usize, row: Option<&Keyed<Self::Value>>| match row
            .map(|row| row.1.value.clone())
        {
            Some(value) if !keeps[1 - side] => value,
            Some(value) => Self::Value::some(value),
            None => absent[side].clone(),
        };
        let mut results = Vec::new();
        let mut emit = |machine: &mut Self,
                        key: &Self::Value,
                        left: Option<&Keyed<Self::Value>>,
                        right: Option<&Keyed<Self::Value>>,
                        is_kept: bool| {
            let value = if kind == JoinKind::Anti {
                half(0, left)
            } else {
                Self::Value::paired(half(0, left), half(1, right))
            };
            match is_kept {
                true => {
                    machine.hold(&mut results, Self::Value::paired(key.clone(), value), site)?
                }
                false => machine.recorder().end(Fate::Dropped, site),
            }
            Ok(())
        };
        for (partition, group) in self.by_key(rdd, sides, false)? {
            self.tasks().partition = partition;
            let (lefts, rights) = (&group[0], &group[1]);
            self.work(lefts.len() * rights.len(), site)?;
            for left in lefts {
                for right in rights {
                    self.enter_match(left, right, site);
                    emit(self, &left.0, Some(left), Some(right), kind != JoinKind::Anti)?;
                }
                if rights.is_empty() {
                    self.enter_alone(left, Pairing::LeftOnly, &rivals[1], site);
                    emit(self, &left.0, Some(left), None, keeps[0])?;
                }
            }
            for right in rights.iter().filter(|_| lefts.is_empty()) {
                self.enter_alone(right, Pairing::RightOnly, &rivals[0], site);
                emit(self, &right.0, None, Some(right), keeps[1])?;
            }
        }
        Ok(results)
    }

    fn cogroup(
        &mut self,
        rdd: &Rdd<Self::Value>,
        sources: &[Source<Self::Value>],
    ) -> Outcome<Self, Vec<Row<Self::Value>>> {
        let (site, sides) = (rdd.site, self.arrive(rdd, &Vec::from_iter(sources))?);
        let first = |rows: &[Vec<Keyed<Self::Value>>]| {
            rows.iter().flatten().take(MOST_RIVALS).cloned().collect::<Vec<_>>()
        };
        let rivals = [first(&sides[..1]), first(&sides[1..])];
        let mut results = Vec::new();
        for (partition, group) in self.by_key(rdd, sides, false)? {
            self.tasks().partition = partition;
            let members = group.concat();
            match (group[0].first(), members.get(group[0].len())) {
                (Some(left), Some(right)) => self.enter_match(left, right, site),
                (Some(left), None) => self.enter_alone(left, Pairing::LeftOnly, &rivals[1], site),
                _ => self.enter_alone(&members[0], Pairing::RightOnly, &rivals[0], site),
            }
            // Each side is a group of its own, which may have to grow.
            self.recorder().loosen();
            for rows in group
                .iter()
                .filter(|rows| !rows.is_empty() && self.recorder().settings.traced)
                .collect::<Vec<_>>()
            {
                let event = Event::Group { key: self.key_of(&rows[0].0), marked: rows.len() > 1 };
                let condition = Some(Term::junction(
                    Op::And,
                    rows[1..].iter().map(|row| rows[0].0.matches(&row.0)),
                ));
                let members = rows.iter().map(|row| row.1.trail.step()).collect();
                let parents = [self.recorder().trail().step(), 0];
                self.recorder().record_step(
                    site,
                    Step { event, condition, parents, members, ..Step::default() },
                );
            }
            let buffers = group
                .into_iter()
                .map(|rows| self.group_of(rows.into_iter().map(|row| row.1.value).collect()));
            let buffers = Self::Value::tuple(buffers.collect());
            self.hold(&mut results, Self::Value::paired(members[0].0.clone(), buffers), site)?;
        }
        Ok(results)
    }

    fn sort_rows(
        &mut self,
        rdd: &Rdd<Self::Value>,
        source: &Source<Self::Value>,
        ordering: Option<&Self::Value>,
    ) -> Outcome<Self, Vec<Row<Self::Value>>> {
        let rows = self.routed(rdd, source)?;
        self.recorder().follow(Trail::default());
        let mut rows = self.sort_keyed(rows, ordering, rdd.site)?;
        rows.sort_by_key(|row| row.1.partition);
        self.note_order(&rows, rdd.site);
        Ok(rows.into_iter().map(rejoin).collect())
    }

    /// Records sorted rows, so that the search adds one with another key.
    fn note_order(&mut self, rows: &[Keyed<Self::Value>], site: Site) {
        let trail = self.recorder().trail();
        if let (true, Some((key, row))) = (self.recorder().settings.traced, rows.first()) {
            let event = Event::Group { key: self.key_of(key), marked: false };
            self.recorder().record_step(
                site,
                Step { event, members: vec![row.trail.step()], ..Step::default() },
            );
        }
        // The decisions of the job's own ordering lie on the current trail.
        let parent = if self.recorder().driver.is_some() { trail.step() } else { 0 };
        self.note_keys(rows, parent, site);
        self.recorder().follow(trail);
    }
}

impl<'r, H: Host<'r>> Shuffle<'r> for H {}

pub fn rejoin<V: Datum>((key, row): Keyed<V>) -> Row<V> {
    Row { value: V::paired(key, row.value), ..row }
}

/// The order of an open hash table that probes quadratically and doubles when 70% full.
fn probe_order(hashes: &[usize]) -> Vec<usize> {
    let insert = |slots: &mut [Option<usize>], item: usize| {
        let mask = slots.len() - 1;
        let (mut slot, mut step) = (hashes[item] & mask, 1);
        while slots[slot].is_some() {
            (slot, step) = ((slot + step) & mask, step + 1);
        }
        slots[slot] = Some(item);
    };
    let mut slots = vec![None; 64];
    for item in 0..hashes.len() {
        insert(&mut slots, item);
        if item + 1 > slots.len() * 7 / 10 {
            let larger = vec![None; slots.len() * 2];
            std::mem::replace(&mut slots, larger)
                .into_iter()
                .flatten()
                .for_each(|old| insert(&mut slots, old));
        }
    }
    slots.into_iter().flatten().collect()
}
