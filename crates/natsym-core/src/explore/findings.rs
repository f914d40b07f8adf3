//! What the search has found so far, and the goals that wait.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::execution::{Execution, Path};
use super::goal::{Arrival, Goal, Priority};
use crate::Site;
use crate::solve::Unsolved;
use crate::trace::{Fate, Reach, mix};

/// How many goals are pursued at once. It is fixed, so that threads do not change the result.
const BATCH: usize = 12;

/// A goal is tried from no more different runs than this, so that one that cannot be met does not
/// use up the budget.
const VARIANTS: usize = 4;

#[derive(Default)]
pub struct Findings {
    pub paths: Vec<Path>,
    /// The place of each path in `paths`, by its id.
    path_index: FxHashMap<u64, usize>,
    /// The hash of every start of a path that some run took.
    path_hashes: FxHashSet<u64>,
    /// The branches on the kept paths.
    branches: FxHashSet<u64>,
    /// The union of the runs' [`coverage`](crate::Run::coverage).
    pub coverage: Vec<u8>,
    pub entered: FxHashSet<Site>,
    /// The goals that wait, by priority.
    queues: [VecDeque<Goal>; Priority::ALL.len()],
    /// The variants of each goal that have been queued.
    queued: FxHashMap<u64, Vec<u64>>,
    /// The known ways to reach each join, on its left side (`true`) and on its right.
    pub arrivals: FxHashMap<(u64, bool), Vec<Arrival>>,
    /// The goals that were not met, each with its latest try and why. `None` is the budget.
    pub missed: BTreeMap<u64, (Goal, Option<Unsolved>)>,
    pub attempts: usize,
    pub effort: u64,
}

impl Findings {
    /// Notes the branches and paths that a run took. Past `max_paths`, it keeps only crashes and the
    /// paths with a new branch.
    pub fn record(&mut self, execution: &Arc<Execution>, max_paths: usize) {
        let run = &execution.run;
        self.coverage.resize(run.coverage.len(), 0);
        for (all, own) in self.coverage.iter_mut().zip(&run.coverage) {
            *all |= own;
        }
        self.entered.extend(&run.entered);
        for (id, end) in execution.paths() {
            self.keep(Path { id, end, execution: execution.clone() }, max_paths);
        }
        // A run that fails makes a test of nothing but the way to its failure.
        let steps = match run.trace.ends.last() {
            Some(end) if !execution.is_clean() => run.trace.ancestors(end.step, Reach::Path),
            _ => (0..run.trace.steps.len()).collect(),
        };
        let steps =
            steps.iter().map(|&id| execution.step(id)).filter(|step| !step.lacks_other_side);
        self.path_hashes.extend(steps.map(|step| step.branches.path_hash));
    }

    fn keep(&mut self, path: Path, max_paths: usize) {
        if let Some(&known) = self.path_index.get(&path.id) {
            let cost = |path: &Path| (path.last().lacks_other_side, path.execution.input.size());
            if cost(&path) < cost(&self.paths[known]) {
                self.paths[known] = path;
            }
            return;
        }
        let has_new_branch =
            path.last().branches.iter().any(|branch| !self.branches.contains(&branch));
        let fails = path.end.fate >= Fate::Crash;
        let has_room = path.end.fate != Fate::Finished && self.paths.len() < max_paths;
        if has_new_branch || fails || has_room || self.paths.is_empty() {
            if !fails {
                self.branches.extend(path.last().branches.iter());
            }
            self.path_index.insert(path.id, self.paths.len());
            self.paths.push(path);
        }
    }

    pub fn is_met(&self, goal: &Goal) -> bool {
        let is_taken = match goal.path_hash {
            Some(path_hash) => self.path_hashes.contains(&path_hash),
            None => self.has_branch_of(goal),
        };
        is_taken || self.path_index.contains_key(&goal.key)
    }

    fn has_branch_of(&self, goal: &Goal) -> bool {
        goal.branch.is_some_and(|branch| self.branches.contains(&branch))
    }

    fn is_refuted(&self, goal: &Goal) -> bool {
        matches!(self.missed.get(&goal.key), Some((old, Some(Unsolved::Infeasible))) if old.is_exact())
    }

    /// Queues a goal, unless it has been tried from a run of the same `variant`, or often enough.
    pub fn queue(&mut self, priority: Priority, goal: Goal, variant: impl FnOnce() -> u64) {
        // Runs that fail must not use up the tries, as a goal may need rows that get to the end.
        let key = mix(goal.key, goal.from.is_clean().into());
        if self.is_met(&goal) || self.queued.get(&key).is_some_and(|tried| tried.len() >= VARIANTS)
        {
            return;
        }
        let (tried, variant) = (self.queued.entry(key).or_default(), variant());
        if !tried.contains(&variant) {
            tried.push(variant);
            self.queues[priority as usize].push_back(goal);
        }
    }

    /// Goals of the first of these priorities that has any.
    pub fn next_batch(&mut self, wants_paths: bool, priorities: &[Priority]) -> Vec<Goal> {
        let mut batches = priorities.iter().map(|&it| self.batch_of(it, wants_paths));
        batches.find(|batch| !batch.is_empty()).unwrap_or_default()
    }

    /// A goal that would only recombine known branches waits, and is given up unless `wants_paths`.
    fn batch_of(&mut self, priority: Priority, wants_paths: bool) -> Vec<Goal> {
        let (mut batch, mut later) = (Vec::<Goal>::new(), Vec::new());
        while batch.len() < BATCH
            && let Some(goal) = self.queues[priority as usize].pop_front()
        {
            if self.is_met(&goal) || self.is_refuted(&goal) {
                continue;
            }
            let is_known = self.has_branch_of(&goal);
            let is_rival = |other: &Goal| {
                other.key == goal.key
                    || !is_known && other.branch.is_some() && other.branch == goal.branch
            };
            if priority == Priority::NewBranch && is_known {
                self.queues[Priority::NewPath as usize].push_back(goal);
            } else if priority == Priority::NewPath && !wants_paths {
                self.missed.entry(goal.key).or_insert((goal, None));
            } else if batch.iter().any(is_rival) {
                // The other try may make this one needless.
                later.push(goal);
            } else {
                batch.push(goal);
            }
        }
        for goal in later.into_iter().rev() {
            self.queues[priority as usize].push_front(goal);
        }
        batch
    }

    /// Counts the goals that still wait as missed for want of budget.
    pub fn give_up(&mut self) {
        for goal in self.queues.iter_mut().flat_map(std::mem::take) {
            self.missed.entry(goal.key).or_insert((goal, None));
        }
    }
}
