//! The goals that a run suggests: for each of its steps, the ways that it did not go.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::execution::{Execution, hazard_id, parsed};
use super::findings::Findings;
use super::goal::{Arrival, Goal, Priority, Tactic};
use crate::scalar::Prim;
use crate::trace::{Event, Hazard, Pairing, Reach, mix};

/// The most steps, or ways to a join, that are compared with others. It keeps the work linear.
const MOST_COMPARED: usize = 200;

// These only keep apart the keys of different goals at one step.
const GROW_SALT: u64 = 1;
const SEARCH_SALT: u64 = 2;
const SELF_JOIN_SALT: u64 = 3;
const ADD_SALT: u64 = 100;

impl Findings {
    /// Records a run, and queues the goals that it suggests.
    pub fn absorb(&mut self, execution: &Arc<Execution>, max_paths: usize) {
        self.record(execution, max_paths);
        let (trace, mut seen) = (&execution.run.trace, FxHashSet::default());
        for (id, step) in trace.steps.iter().enumerate() {
            let before = &trace.steps[step.parents[0]].branches;
            // The many rows of a large input take the same few steps, which suggest the same goals.
            let kind = (
                std::mem::discriminant(&step.event),
                step.members.len().min(3),
                matches!(step.event, Event::Arrive { is_left: true, .. }),
            );
            if matches!(step.event, Event::Start | Event::Row(_) | Event::Keys)
                || !seen.insert((step.place, step.branches.path_hash, before.path_hash, kind))
            {
                continue;
            }
            let goal = |tactic, key, branch, path_hash| Goal {
                key,
                tactic,
                from: execution.clone(),
                step: id,
                branch,
                path_hash,
            };
            // Where the terms do not say all, other rows or another way here may do better.
            let variant = || match step.loose {
                true => trace
                    .ancestors(id, Reach::Members)
                    .iter()
                    .take(MOST_COMPARED)
                    .fold(0, |hash, &id| mix(hash, trace.steps[id].branches.path_hash)),
                false => execution.input.size() as u64,
            };
            match step.event {
                Event::Decision { outcome, .. }
                | Event::Guard { holds: outcome, caught: true, .. } => {
                    let branch = mix(step.place, (!outcome).into());
                    let path_hash = (!step.in_driver).then(|| before.with([branch]).path_hash);
                    if step.condition.is_some() && !before.contains(branch) {
                        self.queue(
                            Priority::NewBranch,
                            goal(
                                Tactic::Flip,
                                path_hash.unwrap_or(branch),
                                Some(branch),
                                path_hash,
                            ),
                            variant,
                        );
                    }
                    if step.loose {
                        self.queue(
                            Priority::Grow,
                            goal(Tactic::Grow, mix(branch, GROW_SALT), Some(branch), None),
                            variant,
                        );
                    }
                    if step.loose || step.condition.is_some() {
                        self.queue(
                            Priority::Search,
                            goal(Tactic::Search, mix(branch, SEARCH_SALT), Some(branch), None),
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
                            Priority::Crash,
                            goal(Tactic::Flip, hazard_id(step, hazard), None, None),
                            || step.place,
                        );
                    }
                    if parsed(step).is_some() {
                        let key = hazard_id(step, Hazard::TooLarge);
                        self.queue(Priority::Crash, goal(Tactic::Exceed, key, None, None), || {
                            step.place
                        });
                    }
                }
                Event::Join(Pairing::Matched) if step.condition.is_some() => {
                    for (parent, pairing) in
                        step.parents.into_iter().zip([Pairing::LeftOnly, Pairing::RightOnly])
                    {
                        let branch = mix(step.place, Event::Join(pairing).outcome(0).unwrap_or(0));
                        let path_hash = trace.steps[parent].branches.with([branch]).path_hash;
                        self.queue(
                            Priority::NewBranch,
                            goal(Tactic::Flip, path_hash, Some(branch), Some(path_hash)),
                            variant,
                        );
                    }
                }
                Event::Arrive { is_left, .. } => {
                    self.arrive(Arrival { execution: execution.clone(), step: id }, is_left)
                }
                Event::Group { ref key, .. } if (1..=2).contains(&step.members.len()) => {
                    let source = || {
                        mix(
                            trace.steps[step.members[0]].branches.path_hash,
                            step.members.len() as u64,
                        )
                    };
                    for same_key in [true, false].into_iter().filter(|&same| {
                        if same { step.members.len() == 1 } else { !key.is_empty() }
                    }) {
                        self.queue(
                            Priority::NewBranch,
                            goal(
                                Tactic::Add { same_key },
                                mix(step.place, ADD_SALT + u64::from(same_key)),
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

    /// Pairs a new way to reach one side of a join with each known way to reach the other.
    fn arrive(&mut self, arrival: Arrival, is_left: bool) {
        let step = arrival.execution.step(arrival.step);
        let known = self.arrivals.entry((step.place, is_left)).or_default();
        if known.len() >= MOST_COMPARED
            || known
                .iter()
                .any(|it| it.execution.step(it.step).branches.path_hash == step.branches.path_hash)
        {
            return;
        }
        known.push(arrival.clone());
        for other in self.arrivals.get(&(step.place, !is_left)).cloned().unwrap_or_default() {
            let (left, right) = if is_left { (&arrival, &other) } else { (&other, &arrival) };
            let branch = mix(step.place, Event::Join(Pairing::Matched).outcome(0).unwrap_or(0));
            let branches = right.execution.step(right.step).branches.iter().chain([branch]);
            let path_hash = left.execution.step(left.step).branches.with(branches).path_hash;
            let [ours, theirs] =
                [left, right].map(|it| it.execution.run.trace.rows(it.step, Reach::Members));
            let is_self_join = ours.iter().any(|a| theirs.iter().any(|b| a.table == b.table));
            let goal = |shared, key, branch, path_hash| Goal {
                key,
                tactic: Tactic::Pair { right: right.clone(), shared },
                from: left.execution.clone(),
                step: left.step,
                branch,
                path_hash,
            };
            self.queue(
                Priority::NewBranch,
                goal(is_self_join, path_hash, Some(branch), Some(path_hash)),
                || 0,
            );
            if is_self_join {
                // Two different rows may pass tests further on that one row fails against itself.
                self.queue(
                    Priority::NewBranch,
                    goal(false, path_hash, Some(branch), Some(path_hash)),
                    || 1,
                );
                self.queue(
                    Priority::NewBranch,
                    goal(false, mix(branch, SELF_JOIN_SALT), None, None),
                    || path_hash,
                );
            }
        }
    }
}
