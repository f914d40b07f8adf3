//! The operators that bring rows together by key, and the order in which Spark gives the keys.

use rand::seq::SliceRandom;
use testkit_model::Seed;

use super::{Aggregator, JoinKind, Rdd, Row, Source, Start};
use crate::eval::{Entries, Eval, Machine, Native, SeqKind, Value, murmur};
use crate::ir::Site;
use crate::scalar::{Op, Term};
use crate::trace::{Event, Fate, Key, Pairing, Reach, Step, Trail};

/// A row without a partner is recorded against no more rows of the other side than this.
const MOST_RIVALS: usize = 8;

/// A row with its key apart.
type Keyed<'p> = (Value<'p>, Row<'p>);

impl<'p> Machine<'p> {
    /// Puts items whose order Spark leaves open in this schedule's order.
    pub(super) fn disorder<T>(&mut self, items: &mut [T]) {
        match self.settings.schedule {
            0 => {}
            1 => items.reverse(),
            schedule => items.shuffle(&mut Seed(schedule.into()).stream(items.len() as u64)),
        }
    }

    pub(super) fn splits_partitions(&self) -> bool {
        self.settings.schedule > 2 && self.settings.schedule.is_multiple_of(2)
    }

    fn keyed_rows(&mut self, source: &Source<'p>, site: Site) -> Eval<'p, Vec<Keyed<'p>>> {
        let rows = self.rows(source)?;
        rows.into_iter()
            .map(|row| {
                self.pair(&row.value, site)
                    .map(|(key, value)| (key, Row { value, trail: row.trail }))
            })
            .collect()
    }

    /// The rows of each key, by side, in the order of Spark's `AppendOnlyMap`.
    fn by_key(
        &mut self,
        sides: Vec<Vec<Keyed<'p>>>,
        combined_before: bool,
    ) -> Vec<Vec<Vec<Keyed<'p>>>> {
        let (mut groups, count) = (Entries::default(), sides.len());
        for (side, rows) in sides.into_iter().enumerate() {
            rows.into_iter().for_each(|row| {
                groups.entry(row.0.clone(), || vec![Vec::new(); count])[side].push(row)
            });
        }
        let mut groups: Vec<_> =
            groups.list.into_iter().map(|(key, sides)| (key.hash_code(), sides)).collect();
        if combined_before {
            groups.sort_by_key(|group| group.0);
        }
        let hashes: Vec<_> =
            groups.iter().map(|group| murmur(0, [group.0].into_iter(), 4) as usize).collect();
        let mut ordered: Vec<_> =
            probe_order(&hashes).into_iter().map(|at| std::mem::take(&mut groups[at].1)).collect();
        self.disorder(&mut ordered);
        ordered.iter_mut().flatten().for_each(|rows| self.disorder(rows));
        ordered
    }

    fn key_of(&self, key: &Value<'p>) -> Key {
        if self.settings.traced { key.leaves().into() } else { [].into() }
    }

    /// Moves to the trail of a group of rows with one key.
    fn enter_group(&mut self, members: &[Keyed<'p>], site: Site) {
        if !self.settings.traced {
            return;
        }
        let key = self.key_of(&members[0].0);
        let condition = Term::junction(
            Op::And,
            members[1..].iter().map(|other| Term::all_equal(&key, &other.0.leaves())),
        );
        let members: Vec<_> = members.iter().map(|member| member.1.trail.step).collect();
        let parents = [if let [only] = members[..] { only } else { 0 }, 0];
        self.trail.loose = true;
        self.record_step(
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
    pub(super) fn note_keys(&mut self, rows: &[Keyed<'p>], site: Site) {
        if let (true, [first, .., last]) = (self.settings.traced, rows)
            && !first.0.same(&last.0)
        {
            let condition = Some(first.0.equality(&last.0).negated());
            let members = vec![first.1.trail.step, last.1.trail.step];
            self.record_step(
                site,
                Step { event: Event::Keys, condition, members, ..Step::default() },
            );
            self.end(Fate::Keys, site);
        }
    }

    pub(super) fn aggregate(
        &mut self,
        rdd: &Rdd<'p>,
        source: &Source<'p>,
        aggregator: &Aggregator<'p>,
    ) -> Eval<'p, Vec<Row<'p>>> {
        let (site, rows) = (rdd.site, self.keyed_rows(source, rdd.site)?);
        let mut results = Vec::new();
        for members in
            self.by_key(vec![rows], !matches!(aggregator, Aggregator::Group)).into_iter().flatten()
        {
            self.context = rdd.context;
            self.enter_group(&members, site);
            let key = members[0].0.clone();
            let mut values: Vec<_> = members.into_iter().map(|member| member.1.value).collect();
            let value = match aggregator {
                Aggregator::Group => self.seq(SeqKind::CompactBuffer, values),
                Aggregator::First => values.swap_remove(0),
                Aggregator::Count => (values.len() as i64).into(),
                Aggregator::Combine { start, add, merge } => {
                    let second = values.split_off(if self.splits_partitions() {
                        values.len().div_ceil(2)
                    } else {
                        values.len()
                    });
                    let first = self.combine(start, add, values, site)?;
                    match second.is_empty() {
                        true => first,
                        false => self
                            .combine(start, add, second, site)
                            .and_then(|it| self.fold(first, [it], merge, site))?,
                    }
                }
            };
            results.push((key, Row { value, trail: self.trail }));
        }
        self.note_keys(&results, site);
        Ok(results.into_iter().map(rejoin).collect())
    }

    fn combine(
        &mut self,
        start: &Start<'p>,
        add: &Value<'p>,
        mut values: Vec<Value<'p>>,
        site: Site,
    ) -> Eval<'p> {
        let zero = match start {
            Start::Itself => values.remove(0),
            Start::AddedTo(zero) => self.deep_copy(zero),
            Start::Through(function) => self.apply(function, vec![values.remove(0)], site)?,
        };
        self.fold(zero, values, add, site)
    }

    fn arrive(&mut self, rdd: &Rdd<'p>, sources: &[&Source<'p>]) -> Eval<'p, Vec<Vec<Keyed<'p>>>> {
        let mut sides = self
            .each_source(sources.iter().copied(), |machine, it| machine.keyed_rows(it, rdd.site))?;
        self.context = rdd.context;
        for (side, rows) in
            sides.iter_mut().enumerate().filter(|_| self.settings.traced).collect::<Vec<_>>()
        {
            for (key, row) in rows {
                self.trail = row.trail;
                self.record(
                    rdd.site,
                    Event::Arrive { is_left: side == 0, key: self.key_of(key) },
                    None,
                );
                row.trail = self.trail;
            }
        }
        Ok(sides)
    }

    fn enter_match(&mut self, left: &Keyed<'p>, right: &Keyed<'p>, site: Site) {
        if self.settings.traced {
            let parents = [left.1.trail.step, right.1.trail.step];
            let [ours, theirs] = parents.map(|step| self.trace.rows(step, Reach::Members));
            // Where both sides read one table, they may or may not be the same row.
            let is_self_join = ours.iter().any(|a| theirs.iter().any(|b| a.table == b.table));
            self.trail.loose = left.1.trail.loose || right.1.trail.loose || is_self_join;
            let condition = Some(left.0.equality(&right.0));
            self.record_step(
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
        (key, row): &Keyed<'p>,
        pairing: Pairing,
        rivals: &[Keyed<'p>],
        site: Site,
    ) {
        self.trail = row.trail;
        if self.settings.traced {
            let condition = Term::junction(
                Op::And,
                rivals.iter().map(|rival| key.equality(&rival.0).negated()),
            );
            let context = rivals.iter().map(|rival| rival.1.trail.step).collect();
            let (parents, lonely) = ([row.trail.step, 0], rivals.is_empty());
            self.record_step(
                site,
                Step {
                    event: Event::Join(pairing),
                    condition: Some(condition),
                    parents,
                    context,
                    lonely,
                    ..Step::default()
                },
            );
        }
    }

    pub(super) fn join_rows(
        &mut self,
        rdd: &Rdd<'p>,
        sources: [&Source<'p>; 2],
        kind: JoinKind,
    ) -> Eval<'p, Vec<Row<'p>>> {
        let (site, sides) = (rdd.site, self.arrive(rdd, &sources)?);
        let rivals: Vec<_> =
            sides.iter().map(|rows| rows[..rows.len().min(MOST_RIVALS)].to_vec()).collect();
        let keeps = [
            matches!(kind, JoinKind::Left | JoinKind::Full | JoinKind::Anti),
            matches!(kind, JoinKind::Right | JoinKind::Full),
        ];
        // A side's value is optional where the other side's rows are kept without it.
        let half = |side: usize, row: Option<&Keyed<'p>>| match row.map(|row| row.1.value.clone()) {
            Some(value) if !keeps[1 - side] => value,
            value => Value::option(value),
        };
        let mut results = Vec::new();
        let mut emit = |machine: &mut Self,
                        key: &Value<'p>,
                        left: Option<&Keyed<'p>>,
                        right: Option<&Keyed<'p>>,
                        is_kept: bool| {
            let value = if kind == JoinKind::Anti {
                half(0, left)
            } else {
                Value::pair(half(0, left), half(1, right))
            };
            match is_kept {
                true => results
                    .push(Row { value: Value::pair(key.clone(), value), trail: machine.trail }),
                false => machine.end(Fate::Dropped, site),
            }
        };
        for group in self.by_key(sides, false) {
            let (lefts, rights) = (&group[0], &group[1]);
            self.spend(lefts.len() * rights.len(), site)?;
            for left in lefts {
                for right in rights {
                    self.enter_match(left, right, site);
                    emit(self, &left.0, Some(left), Some(right), kind != JoinKind::Anti);
                }
                if rights.is_empty() {
                    self.enter_alone(left, Pairing::LeftOnly, &rivals[1], site);
                    emit(self, &left.0, Some(left), None, keeps[0]);
                }
            }
            for right in rights.iter().filter(|_| lefts.is_empty()) {
                self.enter_alone(right, Pairing::RightOnly, &rivals[0], site);
                emit(self, &right.0, None, Some(right), keeps[1]);
            }
        }
        Ok(results)
    }

    pub(super) fn cogroup(
        &mut self,
        rdd: &Rdd<'p>,
        sources: &[Source<'p>],
    ) -> Eval<'p, Vec<Row<'p>>> {
        let (site, sides) = (rdd.site, self.arrive(rdd, &Vec::from_iter(sources))?);
        let first = |rows: &[Vec<Keyed<'p>>]| {
            rows.iter().flatten().take(MOST_RIVALS).cloned().collect::<Vec<_>>()
        };
        let rivals = [first(&sides[..1]), first(&sides[1..])];
        let mut results = Vec::new();
        for group in self.by_key(sides, false) {
            let members = group.concat();
            match (group[0].first(), members.get(group[0].len())) {
                (Some(left), Some(right)) => self.enter_match(left, right, site),
                (Some(left), None) => self.enter_alone(left, Pairing::LeftOnly, &rivals[1], site),
                _ => self.enter_alone(&members[0], Pairing::RightOnly, &rivals[0], site),
            }
            // Each side is a group of its own, which may have to grow.
            self.trail.loose = true;
            for rows in group
                .iter()
                .filter(|rows| !rows.is_empty() && self.settings.traced)
                .collect::<Vec<_>>()
            {
                let event = Event::Group { key: self.key_of(&rows[0].0), marked: rows.len() > 1 };
                let condition = Some(Term::junction(
                    Op::And,
                    rows[1..].iter().map(|row| rows[0].0.equality(&row.0)),
                ));
                let members = rows.iter().map(|row| row.1.trail.step).collect();
                self.record_step(
                    site,
                    Step {
                        event,
                        condition,
                        parents: [self.trail.step, 0],
                        members,
                        ..Step::default()
                    },
                );
            }
            let buffers = group.into_iter().map(|rows| {
                self.seq(SeqKind::CompactBuffer, rows.into_iter().map(|row| row.1.value).collect())
            });
            results.push(Row {
                value: Value::pair(members[0].0.clone(), Value::Product("", buffers.collect())),
                trail: self.trail,
            });
        }
        Ok(results)
    }

    pub(super) fn sort_rows(
        &mut self,
        rdd: &Rdd<'p>,
        source: &Source<'p>,
        ascending: bool,
    ) -> Eval<'p, Vec<Row<'p>>> {
        let mut rows = self.keyed_rows(source, rdd.site)?;
        self.disorder(&mut rows);
        (self.context, self.trail) = (rdd.context, Trail::default());
        let ordering = (!ascending).then(|| Value::native(Native::Reversed(None)));
        let rows = self.sort(rows, ordering.as_ref(), rdd.site)?;
        self.note_order(&rows, rdd.site);
        Ok(rows.into_iter().map(rejoin).collect())
    }

    /// Records sorted rows, so that the search adds one with another key.
    pub(super) fn note_order(&mut self, rows: &[Keyed<'p>], site: Site) {
        let trail = self.trail;
        if let (true, Some((key, row))) = (self.settings.traced, rows.first()) {
            let event = Event::Group { key: self.key_of(key), marked: false };
            self.record_step(
                site,
                Step { event, members: vec![row.trail.step], ..Step::default() },
            );
        }
        self.note_keys(rows, site);
        self.trail = trail;
    }
}

fn rejoin<'p>((key, row): Keyed<'p>) -> Row<'p> {
    Row { value: Value::pair(key, row.value), trail: row.trail }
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
