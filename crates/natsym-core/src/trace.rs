//! What a traced run records: for each element, the trail of steps that it took.
//!
//! A branch is one outcome at one place, and a path is the set of branches on a trail. A loop
//! therefore adds a path only when it adds an outcome, and a group of several rows starts its set
//! afresh, so neither multiplies paths.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use crate::Site;
use crate::scalar::{Cmp, RowId, Term};

/// An index into [`Trace::steps`]. Step 0 is the start of the run.
pub type StepId = usize;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Hazard {
    ShortRow,
    BadValue,
    /// A whole number that does not fit the type that it is read as.
    TooLarge,
    ZeroDivisor,
    OutOfRange,
    /// Not a crash: what the terms that follow assume, or the bound on a loop.
    Assumption,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Pairing {
    Matched,
    LeftOnly,
    RightOnly,
}

/// The scalars of a key.
pub type Key = Arc<[Term]>;

#[derive(Clone, Debug, Default)]
pub enum Event {
    #[default]
    Start,
    Row(RowId),
    /// A numeric comparison also tells by how much its left side exceeds its right.
    Decision {
        outcome: bool,
        comparison: Option<(Cmp, f64)>,
    },
    /// A condition without which the job throws. Where that is `caught`, it makes a path.
    Guard {
        holds: bool,
        hazard: Hazard,
        caught: bool,
    },
    /// An element reaches a join.
    Arrive {
        is_left: bool,
        key: Key,
    },
    /// For a match, the parents are the two arrivals.
    Join(Pairing),
    /// The members, which share `key`, are brought together. Only a `marked` group makes a path.
    Group {
        key: Key,
        marked: bool,
    },
    /// The members have different keys.
    Keys,
}

impl Event {
    /// What the event adds to a path.
    pub fn outcome(&self, members: usize) -> Option<u64> {
        match *self {
            Self::Decision { outcome, .. } | Self::Guard { holds: outcome, caught: true, .. } => {
                Some(outcome.into())
            }
            Self::Join(pairing) => Some(FIRST_PAIRING + pairing as u64),
            Self::Group { marked: true, .. } => {
                Some(if members > 1 { SEVERAL_ROWS } else { ONE_ROW })
            }
            Self::Keys => Some(SEVERAL_KEYS),
            // One piece of code may read several inputs.
            Self::Row(row) => Some(SEVERAL_KEYS + 1 + row.table as u64),
            _ => None,
        }
    }
}

// Outcomes other than false and true, which are 0 and 1. Those of the inputs follow.
const FIRST_PAIRING: u64 = 2;
const ONE_ROW: u64 = 6;
pub const SEVERAL_ROWS: u64 = 7;
pub const SEVERAL_KEYS: u64 = 8;

#[derive(Clone, Debug, Default)]
pub struct Step {
    pub site: Site,
    /// The site together with the calls that led to it.
    pub place: u64,
    pub event: Event,
    /// True in this run, and what makes the step go this way.
    pub condition: Option<Term>,
    /// The steps before it on its path.
    pub parents: [StepId; 2],
    /// The elements that a group is made of.
    pub members: Vec<StepId>,
    /// Other trails that it depends on: the driver's, or the rows that a join did not match.
    pub context: Vec<StepId>,
    pub branches: Branches,
    /// Its [trail](crate::Recorder) depends on more than its conditions say.
    pub loose: bool,
    /// It is taken outside Spark's tasks.
    pub in_driver: bool,
    /// A join on the way had nothing at all on its other side.
    pub lacks_other_side: bool,
}

/// A set of branches, each the [`mix`] of a place and an outcome.
#[derive(Clone, Debug, Default)]
pub struct Branches {
    sorted: Arc<[u64]>,
    pub path_hash: u64,
}

impl Branches {
    pub fn contains(&self, branch: u64) -> bool {
        self.sorted.binary_search(&branch).is_ok()
    }

    pub fn iter(&self) -> impl Iterator<Item = u64> {
        self.sorted.iter().copied()
    }

    pub fn with(&self, branches: impl IntoIterator<Item = u64>) -> Self {
        let mut all: Vec<_> =
            branches.into_iter().filter(|&branch| !self.contains(branch)).collect();
        if all.is_empty() {
            return self.clone();
        }
        all.extend(self.iter());
        all.sort_unstable();
        all.dedup();
        Self {
            path_hash: all.iter().fold(0, |sum, branch| branch.wrapping_add(sum)),
            sorted: all.into(),
        }
    }
}

/// A well-mixed hash of two numbers.
pub fn mix(a: u64, b: u64) -> u64 {
    // The odd constant, 2⁶⁴ over the golden ratio, spreads small values of `b` over all the bits.
    testkit_model::mix(a.rotate_left(23) ^ b.wrapping_add(1).wrapping_mul(0x9E37_79B9_7F4A_7C15))
}

pub fn place(context: u64, site: Site) -> u64 {
    mix(mix(context, site.file.into()), u64::from(site.tokens[0]) << 32 | u64::from(site.tokens[1]))
}

/// How a trail ends, in the order in which tests are listed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Fate {
    /// The element reaches an action.
    Output,
    /// Several elements with different keys meet.
    Keys,
    /// The driver's own trail.
    Finished,
    Dropped,
    Crash,
    /// The run passed a bound.
    Cut,
}

#[derive(Clone, Copy, Debug)]
pub struct End {
    pub step: StepId,
    pub fate: Fate,
    pub site: Site,
}

/// A `take` or a `top`.
#[derive(Clone, Copy, Debug)]
pub struct Limit {
    pub site: Site,
    pub place: u64,
    pub step: StepId,
    /// How many more elements it would have kept.
    pub spare: usize,
}

/// The first addition of two `Int`s from the input that a reduction or a loop makes at one place.
#[derive(Clone, Debug)]
pub struct Sum {
    pub site: Site,
    pub step: StepId,
    pub terms: Vec<Term>,
}

#[derive(Debug)]
pub struct Trace {
    pub steps: Vec<Step>,
    pub ends: Vec<End>,
    pub limits: Vec<Limit>,
    pub sums: Vec<Sum>,
    /// The variables that input values were bound to.
    pub names: Vec<(Term, String)>,
    /// The `Count` term of each split whose pieces were all visited.
    pub visited: Vec<Term>,
}

impl Default for Trace {
    fn default() -> Self {
        Self {
            steps: vec![Step::default()],
            ends: Vec::new(),
            limits: Vec::new(),
            sums: Vec::new(),
            names: Vec::new(),
            visited: Vec::new(),
        }
    }
}

/// Which links of a step to follow.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Reach {
    Path,
    Members,
    Context,
}

impl Trace {
    pub fn push(&mut self, mut step: Step) -> StepId {
        let [first, second] = step.parents.map(|parent| &self.steps[parent]);
        // A row is the same wherever it is read.
        let place = if let Event::Row(_) = step.event { 0 } else { step.place };
        let own = step.event.outcome(step.members.len()).map(|outcome| mix(place, outcome));
        step.branches = first.branches.with(second.branches.iter().chain(own));
        step.lacks_other_side |= first.lacks_other_side || second.lacks_other_side;
        self.steps.push(step);
        self.steps.len() - 1
    }

    /// The step and those that it depends on, in the order of the run.
    pub fn ancestors(&self, from: StepId, reach: Reach) -> Vec<StepId> {
        let (mut seen, mut pending) = (FxHashSet::default(), vec![from]);
        while let Some(id) = pending.pop() {
            if id != 0 && seen.insert(id) {
                let step = &self.steps[id];
                pending.extend(step.parents);
                pending.extend(step.members.iter().filter(|_| reach >= Reach::Members));
                pending.extend(step.context.iter().filter(|_| reach >= Reach::Context));
            }
        }
        let mut ids = Vec::from_iter(seen);
        ids.sort_unstable();
        ids
    }

    /// The conditions of the step and its ancestors, each once.
    pub fn conditions(&self, from: StepId, reach: Reach) -> Vec<Term> {
        let mut seen = FxHashSet::default();
        let conditions = self
            .ancestors(from, reach)
            .into_iter()
            .filter_map(|id| self.steps[id].condition.as_ref());
        conditions.filter(|condition| seen.insert(condition.id())).cloned().collect()
    }

    /// The input rows that an element was made from.
    pub fn rows(&self, from: StepId, reach: Reach) -> Vec<RowId> {
        let row =
            |id: StepId| if let Event::Row(row) = self.steps[id].event { Some(row) } else { None };
        let mut rows: Vec<_> = self.ancestors(from, reach).into_iter().filter_map(row).collect();
        rows.sort_unstable();
        rows.dedup();
        rows
    }
}
