//! The goals that a run suggests.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::{Findings, Specimen};
use crate::scalar::{Num, Op, Prim, Term};
use crate::trace::{End, Event, Fate, Hazard, Pairing, Reach, Step, StepId, mix, place};

// Urgencies, most urgent first.
pub const BRANCH: usize = 0;
pub const PATH: usize = 1;
pub const GROW: usize = 2;
pub const CRASH: usize = 3;
pub const SEARCH: usize = 4;

/// A goal is tried from no more different runs than this.
const VARIANTS: usize = 4;

#[derive(Clone)]
pub struct Arrival {
    pub specimen: Arc<Specimen>,
    pub step: StepId,
}

#[derive(Clone)]
pub enum Move {
    /// Make the step's condition false.
    Flip,
    /// Give the step, which reads a whole number, one too large for its type.
    Exceed,
    /// Give this arrival a partner on the right. If `shared`, the two may be the same row.
    Pair { right: Arrival, shared: bool },
    /// Add a row to the step's group, or beside it.
    Add { same_key: bool },
    /// Add rows to a group before the step, until the step goes the other way.
    Grow,
    /// Try random rows, until the step goes the other way.
    Search,
}

#[derive(Clone)]
pub struct Goal {
    pub key: u64,
    pub action: Move,
    pub from: Arc<Specimen>,
    pub step: StepId,
    /// The branch that it aims at, and the path up to there.
    pub mark: Option<u64>,
    pub signature: Option<u64>,
}

impl Goal {
    /// Whether its conditions say all that it depends on, so that refuting them settles it.
    pub fn is_exact(&self) -> bool {
        !self.from.step(self.step).loose
            && match &self.action {
                Move::Flip => true,
                Move::Pair { right, shared } => !shared && !right.specimen.step(right.step).loose,
                _ => false,
            }
    }
}

/// Crashes are told apart by place, except that a table has just one test of a short row, and one
/// of a cell that is too large.
fn hazard_id(step: &Step, hazard: Hazard) -> u64 {
    let table_of =
        |line: &Term| if let (Op::Row(row), _) = line.parts()? { Some(row.table) } else { None };
    let mut table = None;
    match (hazard, &step.condition) {
        (Hazard::ShortRow, Some(condition)) => condition.walk(&mut |term| {
            let Some((Op::Count, [source, ..])) = term.parts() else { return true };
            table = table_of(source);
            false
        }),
        (Hazard::TooLarge, _)
            if let Some((Op::Field, [source, ..])) = parsed(step).and_then(|it| it.1.parts()) =>
        {
            table = table_of(source);
        }
        _ => {}
    }
    mix(table.map_or(place(0, step.site), |table| table as u64), hazard as u64)
}

/// The type and the text of the whole number that a guard reads.
pub fn parsed(step: &Step) -> Option<(Num, &Term)> {
    let mut term = step.condition.as_ref()?;
    loop {
        match term.parts()? {
            (Op::Not | Op::Defined, [inner]) => term = inner,
            (Op::Parse(num), [text]) if num.is_whole() => return Some((num, text)),
            _ => return None,
        }
    }
}

pub fn path_id(specimen: &Specimen, end: End) -> u64 {
    let step = specimen.step(end.step);
    match (end.fate, &step.event) {
        (Fate::Crash, &Event::Guard { holds: false, hazard, .. }) => hazard_id(step, hazard),
        (Fate::Crash | Fate::Cut, _) => place(end.fate as u64, end.site),
        _ => mix(step.marks.signature, end.fate as u64),
    }
}

impl Findings {
    pub(super) fn suggest(&mut self, specimen: &Arc<Specimen>) {
        let (trace, mut seen) = (&specimen.run.trace, FxHashSet::default());
        for (id, step) in trace.steps.iter().enumerate() {
            let before = &trace.steps[step.parents[0]].marks;
            let kind = (
                std::mem::discriminant(&step.event),
                step.members.len().min(3),
                matches!(step.event, Event::Arrive { is_left: true, .. }),
            );
            if matches!(step.event, Event::Start | Event::Row(_) | Event::Keys)
                || !seen.insert((step.place, step.marks.signature, before.signature, kind))
            {
                continue;
            }
            let goal = |action, key, mark, signature| Goal {
                key,
                action,
                from: specimen.clone(),
                step: id,
                mark,
                signature,
            };
            // Where the terms do not say all, other rows or another way here may do better.
            let variant = || match step.loose {
                true => trace
                    .ancestors(id, Reach::Members)
                    .iter()
                    .take(200)
                    .fold(0, |hash, &id| mix(hash, trace.steps[id].marks.signature)),
                false => specimen.input.size() as u64,
            };
            match step.event {
                Event::Decision { outcome, .. }
                | Event::Guard { holds: outcome, caught: true, .. } => {
                    let mark = mix(step.place, (!outcome).into());
                    let signature = (!step.in_driver).then(|| before.with([mark]).signature);
                    if step.condition.is_some() && !before.contains(mark) {
                        self.queue(
                            BRANCH,
                            goal(Move::Flip, signature.unwrap_or(mark), Some(mark), signature),
                            variant,
                        );
                    }
                    if step.loose {
                        self.queue(GROW, goal(Move::Grow, mix(mark, 1), Some(mark), None), variant);
                    }
                    if step.loose || step.condition.is_some() {
                        self.queue(
                            SEARCH,
                            goal(Move::Search, mix(mark, 2), Some(mark), None),
                            variant,
                        );
                    }
                }
                Event::Guard { holds: true, hazard, .. } if hazard != Hazard::Assumption => {
                    let compared = step.condition.as_ref().and_then(|it| it.parts()?.1.get(1));
                    // A row of nothing but separators is too odd to stand for short rows.
                    if hazard != Hazard::ShortRow
                        || compared.is_none_or(|index| index.value != Prim::Int(0))
                    {
                        self.queue(
                            CRASH,
                            goal(Move::Flip, hazard_id(step, hazard), None, None),
                            || step.place,
                        );
                    }
                    if parsed(step).is_some() {
                        let key = hazard_id(step, Hazard::TooLarge);
                        self.queue(CRASH, goal(Move::Exceed, key, None, None), || step.place);
                    }
                }
                Event::Join(Pairing::Matched) if step.condition.is_some() => {
                    for (parent, pairing) in
                        step.parents.into_iter().zip([Pairing::LeftOnly, Pairing::RightOnly])
                    {
                        let mark = mix(step.place, Event::Join(pairing).outcome(0).unwrap_or(0));
                        let signature = trace.steps[parent].marks.with([mark]).signature;
                        self.queue(
                            BRANCH,
                            goal(Move::Flip, signature, Some(mark), Some(signature)),
                            variant,
                        );
                    }
                }
                Event::Arrive { is_left, .. } => {
                    self.arrive(Arrival { specimen: specimen.clone(), step: id }, is_left)
                }
                Event::Group { ref key, .. } if (1..=2).contains(&step.members.len()) => {
                    let source = || {
                        mix(trace.steps[step.members[0]].marks.signature, step.members.len() as u64)
                    };
                    for same_key in [true, false].into_iter().filter(|&same| {
                        if same { step.members.len() == 1 } else { !key.is_empty() }
                    }) {
                        self.queue(
                            BRANCH,
                            goal(
                                Move::Add { same_key },
                                mix(step.place, 100 + u64::from(same_key)),
                                None,
                                None,
                            ),
                            source,
                        );
                    }
                }
                _ => {}
            }
        }
    }

    fn queue(&mut self, urgency: usize, goal: Goal, variant: impl FnOnce() -> u64) {
        // Runs that fail must not use up the tries, as a goal may need rows that get to the end.
        let key = mix(goal.key, goal.from.is_clean().into());
        if self.is_met(&goal) || self.queued.get(&key).is_some_and(|tried| tried.len() >= VARIANTS)
        {
            return;
        }
        let (tried, variant) = (self.queued.entry(key).or_default(), variant());
        if !tried.contains(&variant) {
            tried.push(variant);
            self.queues[urgency].push_back(goal);
        }
    }

    /// Pairs a new way to reach one side of a join with each known way to reach the other.
    fn arrive(&mut self, arrival: Arrival, is_left: bool) {
        let step = arrival.specimen.step(arrival.step);
        let known = self.arrivals.entry((step.place, is_left)).or_default();
        if known.len() >= 200
            || known
                .iter()
                .any(|it| it.specimen.step(it.step).marks.signature == step.marks.signature)
        {
            return;
        }
        known.push(arrival.clone());
        for other in self.arrivals.get(&(step.place, !is_left)).cloned().unwrap_or_default() {
            let (left, right) = if is_left { (&arrival, &other) } else { (&other, &arrival) };
            let mark = mix(step.place, Event::Join(Pairing::Matched).outcome(0).unwrap_or(0));
            let marks = right.specimen.step(right.step).marks.iter().chain([mark]);
            let signature = left.specimen.step(left.step).marks.with(marks).signature;
            let [ours, theirs] =
                [left, right].map(|it| it.specimen.run.trace.rows(it.step, Reach::Members));
            let is_self_join = ours.iter().any(|a| theirs.iter().any(|b| a.table == b.table));
            let goal = |shared, key, mark, signature| Goal {
                key,
                action: Move::Pair { right: right.clone(), shared },
                from: left.specimen.clone(),
                step: left.step,
                mark,
                signature,
            };
            self.queue(BRANCH, goal(is_self_join, signature, Some(mark), Some(signature)), || 0);
            if is_self_join {
                // Two different rows may pass tests further on that one row fails against itself.
                self.queue(BRANCH, goal(false, signature, Some(mark), Some(signature)), || 1);
                self.queue(BRANCH, goal(false, mix(mark, 3), None, None), || signature);
            }
        }
    }
}
