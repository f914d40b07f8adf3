//! The goals of each operator.

use natsym_core::suite::TestKind::{self, Boundary, Path};

use super::{Goals, Outcome, Pairing, Probe};
use crate::plan::{Expr, JoinKind, Node, Op, SortKey, join_keys, listed};
use crate::schema::Table;

fn varying<'p>(keys: impl IntoIterator<Item = &'p Expr>) -> Vec<&'p Expr> {
    keys.into_iter().filter(|it| !it.fact.is_fixed && !it.fact.is_random).collect()
}

fn pair<'p>(same: &[&'p Expr], differ: &[&'p Expr]) -> Probe<'p> {
    Probe { rows: 2, same: same.to_vec(), differ: differ.to_vec(), ..Probe::default() }
}

impl<'p> Goals<'p> {
    pub(super) fn probe(
        &mut self,
        at: &Node,
        kind: TestKind,
        place: (usize, usize),
        text: String,
        probe: Probe<'p>,
    ) {
        let is_ruled_out = probe.rows > 1 && at.is_unique_on(&probe.same, probe.offset, false);
        if !is_ruled_out && probe.rows <= self.most_rows {
            let goal = self.goal(kind, place, text, at.number());
            self.list[goal].has_fault = probe.rows > 0;
            self.at[at.number()].probes.push(Probe { goal, ..probe });
        }
    }

    pub(super) fn add_operator(&mut self, node: &'p Node, tables: &[Table]) {
        let is_condition = matches!(node.op, Op::Filter(_) | Op::InnerJoin(_) | Op::Join { .. });
        let expressions = node.expressions();
        expressions.iter().for_each(|it| self.add_expression(it, is_condition.then_some(true)));
        // Two operators on one line are told apart by where their first expression starts.
        let place = expressions.first().map_or((node.line, 0), |it| it.place);
        let label = |side: usize| node.below[side].label(tables);
        let mut pairing = |side: usize, has_partner: bool| {
            let text = format!(
                "a row of {} has {} partner in {}",
                label(side),
                if has_partner { "a" } else { "no" },
                label(1 - side)
            );
            let goal = self.goal(Path, place, text, node.number());
            self.at[node.number()].pairings.push(Pairing { goal, side, has_partner });
        };
        match &node.op {
            Op::InnerJoin(_) => self.add_repeated_keys(node, tables),
            Op::Join { kind, .. } => {
                pairing(0, true);
                pairing(0, false);
                if !matches!(kind, JoinKind::Semi | JoinKind::Anti) {
                    pairing(1, false);
                }
                self.add_repeated_keys(node, tables);
            }
            Op::Compare { .. } => {
                pairing(0, true);
                pairing(0, false);
            }
            Op::Aggregate { keys, calls } => self.add_groups(&node.below[0], place, keys, calls),
            Op::Window { keys, order, calls } => {
                self.add_window(&node.below[0], place, keys, order, calls)
            }
            Op::Sort(order) => self.add_order(&node.below[0], &[], order),
            Op::Slice(places) if *places == (0..usize::MAX) => {}
            Op::Slice(places) => {
                let (count, word) =
                    if places.start > 0 { (places.start, "offset") } else { (places.end, "limit") };
                self.probe(
                    &node.below[0],
                    Path,
                    place,
                    format!("there are more rows than the {word} of {count}"),
                    Probe { rows: count + 1, ..Probe::default() },
                );
            }
            Op::Union(columns) => {
                for (side, below) in node.below.iter().enumerate() {
                    let text = format!("part {} of a union, {}, has a row", side + 1, label(side));
                    self.probe(
                        below,
                        Path,
                        (below.line, 0),
                        text,
                        Probe { rows: 1, ..Probe::default() },
                    );
                }
                self.probe(
                    node,
                    Boundary,
                    place,
                    format!("a union has a row of {} twice", listed(columns)),
                    pair(&Vec::from_iter(columns), &[]),
                );
            }
            Op::Distinct(keys) => {
                self.probe(
                    &node.below[0],
                    Path,
                    place,
                    format!("two rows have the same {}", listed(keys)),
                    pair(&Vec::from_iter(keys), &[]),
                );
                self.add_keys(&node.below[0], "distinct rows", &Vec::from_iter(keys));
            }
            Op::Generate { call, .. } => {
                call.args.iter().take(1).for_each(|it| self.add_collection(it))
            }
            Op::Input { .. }
            | Op::Values { .. }
            | Op::Project(_)
            | Op::Filter(_)
            | Op::Expand(_) => {}
        }
    }

    /// Two rows of one side of a join that have the same key, and so the same partners.
    fn add_repeated_keys(&mut self, join: &'p Node, tables: &[Table]) {
        let mut slots = 0..0;
        for side in &join.below {
            slots = slots.end..slots.end + side.facts.len();
            let keys = join_keys(join.expressions(), &slots);
            if let Some(first) =
                keys.first().filter(|_| !side.is_unique_on(&keys, slots.start, true))
            {
                let text = format!(
                    "two rows of {} have the same {}",
                    side.label(tables),
                    listed(keys.iter().copied())
                );
                self.probe(
                    side,
                    Path,
                    first.place,
                    text,
                    Probe { offset: slots.start, ..pair(&keys, &[]) },
                );
            }
        }
    }

    /// For each key, two rows that differ in it alone, and a null.
    fn add_keys(&mut self, below: &Node, what: &str, keys: &[&'p Expr]) {
        let keys = varying(keys.iter().copied());
        for (at, key) in keys.iter().enumerate().take(super::MOST_KEYS) {
            let others = [&keys[..at], &keys[at + 1..]].concat();
            if !others.is_empty() {
                self.probe(
                    below,
                    Boundary,
                    key.place,
                    format!("two {what} differ only in {key}"),
                    pair(&others, &[key]),
                );
            }
            if key.fact.nullable {
                let probe =
                    Probe { rows: 1, first: Some((key, Outcome::Null)), ..Probe::default() };
                self.probe(
                    below,
                    Path,
                    key.place,
                    format!("one of the {what} has a null {key}"),
                    probe,
                );
            }
        }
    }

    fn add_groups(
        &mut self,
        below: &Node,
        place: (usize, usize),
        keys: &'p [Expr],
        calls: &'p [Expr],
    ) {
        let name = if keys.is_empty() {
            format!("the input of {}", listed(calls))
        } else {
            format!("a group by {}", listed(keys))
        };
        let keys = Vec::from_iter(keys);
        self.add_values(below, &keys, calls);
        let exactly = |rows| Probe { rows, is_exact: true, ..pair(&keys, &[]) };
        self.probe(below, Path, place, format!("{name} has several rows"), pair(&keys, &[]));
        self.probe(below, Path, place, format!("{name} has one row"), exactly(1));
        if keys.is_empty() {
            self.probe(below, Path, place, format!("{name} has no row"), exactly(0));
        } else if !varying(keys.iter().copied()).is_empty() {
            self.probe(below, Path, place, format!("{name} is not the only one"), pair(&[], &keys));
        }
        self.add_keys(below, "groups", &keys);
    }

    /// The values that tell one aggregate from another, within a group or a partition.
    fn add_values(&mut self, below: &Node, keys: &[&'p Expr], calls: &'p [Expr]) {
        for (call, value) in calls
            .iter()
            .filter(|it| !it.class().contains("Rank"))
            .filter_map(|it| Some((it, varying(&it.args).first().copied()?)))
        {
            if keys.iter().any(|it| it.slot().is_some() && it.slot() == value.uncast().slot()) {
                continue;
            }
            let substantial = Some((value, Outcome::Substantial));
            let both = |probe| Probe { first: substantial, others: substantial, ..probe };
            let mut add = |kind, text: &str, probe| {
                self.probe(below, kind, call.place, format!("{call} meets {text}"), probe)
            };
            add(Boundary, "different values", both(pair(keys, &[value])));
            // An average changes without its duplicates only if it has another value too.
            let twice = match call.class() {
                "Average" => Probe { rows: 3, has_twin: true, ..pair(keys, &[value]) },
                _ => pair(&[keys, &[value]].concat(), &[]),
            };
            add(Boundary, "a value twice", both(twice));
            if value.fact.nullable {
                let first = Some((value, Outcome::Null));
                add(
                    Path,
                    "a null beside a value",
                    Probe { first, others: substantial, ..pair(keys, &[]) },
                );
                add(
                    Boundary,
                    "only a null",
                    Probe { rows: 1, is_exact: true, first, ..pair(keys, &[]) },
                );
            }
        }
    }

    fn add_window(
        &mut self,
        below: &Node,
        place: (usize, usize),
        keys: &'p [Expr],
        order: &'p [SortKey],
        calls: &'p [Expr],
    ) {
        let Some(call) = calls.first() else { return };
        let (keys, by) = (Vec::from_iter(keys), Vec::from_iter(order.iter().map(|it| &it.by)));
        // A frame's edge shows only in a partition that reaches beyond it.
        let reach = |it: &Expr| {
            let frame = it.call().map(|it| it.frame).filter(|it| it.by_rows).unwrap_or_default();
            frame.from.unwrap_or(0.0).abs().max(frame.to.unwrap_or(0.0).abs()) as usize
        };
        let rows = (calls.iter().map(reach).max().unwrap_or(0) + 2).clamp(3, self.most_rows);
        self.probe(
            below,
            Path,
            place,
            format!("{call} has a first, a middle and a last row"),
            Probe { rows, ..pair(&keys, &by) },
        );
        if !varying(keys.iter().copied()).is_empty() {
            self.probe(
                below,
                Path,
                place,
                format!("{call} has several partitions"),
                pair(&[], &keys),
            );
        }
        // With a tie, a function of a row's place has no one right value.
        if !by.is_empty()
            && calls.iter().all(|it| {
                it.class().contains("Rank") || it.call().is_some_and(|it| !it.frame.by_rows)
            })
        {
            self.probe(
                below,
                Path,
                place,
                format!("{call} has a tie"),
                pair(&[&keys[..], &by].concat(), &[]),
            );
        }
        self.add_values(below, &keys, calls);
        self.add_keys(below, "partitions", &keys);
        self.add_order(below, &keys, order);
    }

    fn add_order(&mut self, below: &Node, keys: &[&'p Expr], order: &'p [SortKey]) {
        let mut earlier = keys.to_vec();
        for key in varying(order.iter().map(|it| &it.by)).into_iter().take(super::MOST_KEYS) {
            let (kind, present) = (
                if earlier.len() == keys.len() { Path } else { Boundary },
                Some((key, Outcome::Present)),
            );
            self.probe(
                below,
                kind,
                key.place,
                format!("{key} decides the order of two rows"),
                Probe { first: present, others: present, ..pair(&earlier, &[key]) },
            );
            if key.fact.nullable {
                let probe = Probe {
                    first: Some((key, Outcome::Null)),
                    others: present,
                    ..pair(&earlier, &[])
                };
                self.probe(
                    below,
                    Boundary,
                    key.place,
                    format!("a null {key} is put in order"),
                    probe,
                );
            }
            earlier.push(key);
        }
    }
}
