//! A goal: a step of some run, and how to change the rows so that it goes another way.

use std::sync::Arc;

use super::execution::Execution;
use crate::trace::StepId;

/// The order in which goals are pursued: the cheap and telling ones first.
#[derive(Clone, Copy, PartialEq)]
pub enum Priority {
    /// A branch that no run has taken.
    NewBranch,
    /// A new combination of known branches.
    NewPath,
    /// A branch that may need a larger group.
    Grow,
    Crash,
    /// A branch that is left to random rows.
    Search,
}

impl Priority {
    pub const ALL: [Self; 5] =
        [Self::NewBranch, Self::NewPath, Self::Grow, Self::Crash, Self::Search];
}

/// The step at which an element reaches a join.
#[derive(Clone)]
pub struct Arrival {
    pub execution: Arc<Execution>,
    pub step: StepId,
}

#[derive(Clone)]
pub enum Tactic {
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
    /// The same for each try at this goal, whichever run it starts from.
    pub key: u64,
    pub tactic: Tactic,
    pub from: Arc<Execution>,
    pub step: StepId,
    /// The branch that it aims at, if it is one that paths are made of.
    pub branch: Option<u64>,
    /// The hash of the path up to and including that branch.
    pub path_hash: Option<u64>,
}

impl Goal {
    /// Whether its conditions say all that it depends on, so that refuting them settles it.
    pub fn is_exact(&self) -> bool {
        !self.from.step(self.step).loose
            && match &self.tactic {
                Tactic::Flip => true,
                Tactic::Pair { right, shared } => {
                    !shared && !right.execution.step(right.step).loose
                }
                _ => false,
            }
    }
}
