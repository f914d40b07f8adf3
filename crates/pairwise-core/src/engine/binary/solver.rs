//! Unit propagation that the caller steers, with clause learning to finish a row.
//!
//! Feature models are easy to satisfy but are asked millions of questions, so what counts is
//! assuming and retracting single literals, and choosing the order and phase of each decision. A
//! library solver offers neither. This is the textbook core of one: two watched literals
//! (Moskewicz and others, "Chaff", DAC 2001) and learning at the first unique implication point
//! (Marques-Silva and Sakallah, "GRASP", 1999), with no restarts and no forgetting.
//!
//! Between calls, propagation has run to its end without conflict. Learnt clauses follow from the
//! rules alone, so they are kept, and propagation grows stronger over time.

use std::rc::Rc;

use crate::{
    engine::{
        bits::{self, WORD, Word},
        random::Random,
    },
    problem::Failure,
};

/// Twice a variable, plus its value. `^ 1` negates it.
pub(super) type Lit = usize;
/// The true literals of a whole valid assignment. The best suite and the one under search share
/// most of their rows.
pub(super) type Assignment = Rc<[Word]>;

/// Past these the rules are no feature model's, and are left to a full solver.
const MAX_CONFLICTS: usize = 10_000;
const MAX_LEARNT_LITERALS: usize = 1 << 23;
/// Steps of work for each literal assigned or clause visited.
const STEP: u64 = 6;

/// Puts a literal, or a point, in the place of its opposite.
pub(super) fn choose(set: &mut [Word], member: usize) {
    bits::insert(set, member);
    bits::remove(set, member ^ 1);
}

#[derive(Clone, Copy)]
enum Reason {
    Decision,
    /// A clause of two, by its other literal.
    Pair(Lit),
    Clause(usize),
}

#[derive(Default)]
pub(super) struct Solver {
    is_true: Vec<bool>,
    /// By literal, those that clauses of two make true with it.
    implied: Vec<Vec<u32>>,
    /// Longer clauses, each watched by its first two literals.
    clauses: Vec<Vec<Lit>>,
    /// By literal, the clauses that it watches, each with a literal that may satisfy it.
    watches: Vec<Vec<(u32, u32)>>,
    /// By literal, the rules' own longer clauses that hold it, each with the literal that last
    /// satisfied it in its stead.
    occurrences: Vec<Vec<(u32, u32)>>,
    trail: Vec<Lit>,
    /// Where each decision stands in the trail.
    decisions: Vec<usize>,
    propagated: usize,
    /// By variable, the decisions up to its assignment, and its cause.
    causes: Vec<(usize, Reason)>,
    learnt_literals: usize,
    pub work: u64,
}

impl Solver {
    pub fn new(variables: usize, clauses: Vec<Vec<Lit>>) -> Option<Self> {
        let mut solver = Self {
            is_true: vec![false; 2 * variables],
            implied: vec![Vec::new(); 2 * variables],
            watches: vec![Vec::new(); 2 * variables],
            occurrences: vec![Vec::new(); 2 * variables],
            causes: vec![(0, Reason::Decision); variables],
            ..Self::default()
        };
        for mut clause in clauses {
            clause.sort_unstable();
            clause.dedup();
            clause.retain(|&lit| !solver.is_true[lit ^ 1]);
            let is_met = clause.iter().any(|&lit| solver.is_true[lit]);
            match clause[..] {
                _ if is_met || clause.windows(2).any(|pair| pair[0] ^ 1 == pair[1]) => {}
                [] => return None,
                [only] => solver.set(only, Reason::Decision),
                _ => {
                    if let Reason::Clause(index) = solver.attach(&clause) {
                        clause.iter().for_each(|&lit| {
                            solver.occurrences[lit].push((index as u32, lit as u32))
                        });
                    }
                }
            }
        }
        solver.propagate().is_none().then_some(solver)
    }

    pub fn variables(&self) -> usize {
        self.causes.len()
    }

    pub fn is_true(&self, lit: Lit) -> bool {
        self.is_true[lit]
    }

    pub fn is_open(&self, lit: Lit) -> bool {
        !self.is_true[lit] && !self.is_true[lit ^ 1]
    }

    /// What has been assumed and what follows, without what always holds.
    pub fn assumed(&self) -> &[Lit] {
        self.decisions.first().map_or(&[], |&first| &self.trail[first..])
    }

    pub fn depth(&self) -> usize {
        self.decisions.len()
    }

    /// Makes `lit` true, unless propagation shows a conflict, which leaves all as it was.
    pub fn assume(&mut self, lit: Lit) -> bool {
        if self.is_open(lit) {
            self.decide(lit);
            if self.propagate().is_some() {
                self.retract_to(self.depth() - 1);
            }
        }
        self.is_true[lit]
    }

    pub fn retract_to(&mut self, depth: usize) {
        if let Some(&start) = self.decisions.get(depth) {
            self.trail.drain(start..).for_each(|lit| self.is_true[lit] = false);
            self.decisions.truncate(depth);
            self.propagated = start;
        }
    }

    /// An assignment with all the `assumptions`, and greedily with the `phases`, which name every
    /// variable. Whatever is assumed already must start with the assumptions, and is retracted.
    pub fn solve(
        &mut self,
        assumptions: &[Lit],
        phases: &[Lit],
    ) -> Result<Option<Assignment>, Failure> {
        let (mut conflicts, mut pending) = (0, assumptions.iter().chain(phases).enumerate());
        while let Some((place, &lit)) = pending.next() {
            self.work += 1;
            if self.is_true[lit ^ 1] && place < assumptions.len() {
                self.retract_to(0);
                return Ok(None);
            } else if self.is_open(lit) {
                self.decide(lit);
                while let Some(conflict) = self.propagate() {
                    conflicts += 1;
                    if self.depth() == 0 {
                        return Err(Failure::Unsatisfiable { rules: Vec::new() });
                    } else if conflicts > MAX_CONFLICTS
                        || self.learnt_literals > MAX_LEARNT_LITERALS
                    {
                        self.retract_to(0);
                        return Err(Failure::TooHard);
                    }
                    self.learn(conflict);
                    pending = assumptions.iter().chain(phases).enumerate();
                }
            }
        }
        let mut assignment = vec![0; self.is_true.len().div_ceil(WORD)];
        self.trail.iter().for_each(|&lit| bits::insert(&mut assignment, lit));
        self.retract_to(0);
        Ok(Some(assignment.into()))
    }

    /// Assumes more, the cheapest first, until `row` is valid once it takes all that is assumed.
    /// It never backtracks, so it may fail where a solution exists.
    pub fn repair(&mut self, row: &[Word], mut cost: impl FnMut(Lit) -> u64) -> bool {
        let mut place = 0;
        while let Some(&changed) = self.assumed().get(place) {
            place += 1;
            if bits::contains(row, changed) {
                continue;
            }
            for index in 0..self.occurrences[changed ^ 1].len() {
                let holds = |lit: Lit| {
                    self.is_true[lit] | !self.is_true[lit ^ 1] & bits::contains(row, lit)
                };
                let (number, blocker) = &mut self.occurrences[changed ^ 1][index];
                self.work += 2;
                if holds(*blocker as Lit) {
                    continue;
                }
                let clause = &self.clauses[*number as usize];
                self.work += STEP + clause.len() as u64;
                if let Some(&lit) = clause.iter().find(|&&lit| holds(lit)) {
                    *blocker = lit as u32;
                    continue;
                }
                let open = clause.iter().filter(|&&lit| self.is_open(lit));
                let mut ways: Vec<_> = open.map(|&lit| (cost(lit), lit)).collect();
                ways.sort_unstable();
                if !ways.into_iter().any(|(_, lit)| self.assume(lit)) {
                    return false;
                }
            }
        }
        self.work += place as u64;
        true
    }

    /// The `row` with all that is assumed in place of its opposite.
    pub fn imposed_on(&self, row: &[Word]) -> Assignment {
        let mut row = row.to_vec();
        self.assumed().iter().for_each(|&lit| choose(&mut row, lit));
        row.into()
    }

    /// A literal of each variable, at random.
    pub fn random_phases(&self, random: &mut Random) -> Vec<Lit> {
        (0..self.variables()).map(|variable| 2 * variable + random.below(2)).collect()
    }

    /// Clauses that say what the rules do.
    pub fn formula(&self) -> Vec<Vec<Lit>> {
        let mut clauses: Vec<_> = self.trail.iter().map(|&lit| vec![lit]).collect();
        for (lit, implied) in self.implied.iter().enumerate() {
            let others = implied.iter().map(|&other| other as Lit).filter(|&other| other > lit ^ 1);
            clauses.extend(others.map(|other| vec![lit ^ 1, other]));
        }
        clauses.extend(self.clauses.iter().cloned());
        clauses
    }

    fn decide(&mut self, lit: Lit) {
        self.decisions.push(self.trail.len());
        self.set(lit, Reason::Decision);
    }

    fn set(&mut self, lit: Lit, reason: Reason) {
        self.is_true[lit] = true;
        self.causes[lit / 2] = (self.depth(), reason);
        self.trail.push(lit);
    }

    /// Adds a clause of two or more, and gives it as the reason for its first literal.
    fn attach(&mut self, clause: &[Lit]) -> Reason {
        let (first, second) = (clause[0], clause[1]);
        if clause.len() == 2 {
            self.implied[first ^ 1].push(second as u32);
            self.implied[second ^ 1].push(first as u32);
            return Reason::Pair(second);
        }
        self.watches[first].push((self.clauses.len() as u32, second as u32));
        self.watches[second].push((self.clauses.len() as u32, first as u32));
        self.clauses.push(clause.to_vec());
        Reason::Clause(self.clauses.len() - 1)
    }

    /// Stops at a clause that is false, and gives one of its literals and the rest.
    fn propagate(&mut self) -> Option<(Lit, Reason)> {
        while let Some(&lit) = self.trail.get(self.propagated) {
            self.propagated += 1;
            self.work +=
                STEP * (2 + self.watches[lit ^ 1].len() as u64) + self.implied[lit].len() as u64;
            for index in 0..self.implied[lit].len() {
                let other = self.implied[lit][index] as Lit;
                if self.is_true[other ^ 1] {
                    return Some((other, Reason::Pair(lit ^ 1)));
                } else if !self.is_true[other] {
                    self.set(other, Reason::Pair(lit ^ 1));
                }
            }
            if let Some(conflict) = self.move_watches(lit ^ 1) {
                return Some(conflict);
            }
        }
        None
    }

    fn move_watches(&mut self, falsified: Lit) -> Option<(Lit, Reason)> {
        let (mut watches, mut conflict) = (std::mem::take(&mut self.watches[falsified]), None);
        watches.retain_mut(|(index, blocker)| {
            if conflict.is_some() || self.is_true[*blocker as usize] {
                return true;
            }
            let clause = &mut self.clauses[*index as usize];
            if clause[0] == falsified {
                clause.swap(0, 1);
            }
            let first = clause[0];
            *blocker = first as u32;
            if self.is_true[first] {
                return true;
            } else if let Some(place) = clause[2..].iter().position(|&lit| !self.is_true[lit ^ 1]) {
                clause.swap(1, place + 2);
                self.watches[clause[1]].push((*index, *blocker));
                return false;
            }
            match self.is_true[first ^ 1] {
                true => conflict = Some((first, Reason::Clause(*index as usize))),
                false => self.set(first, Reason::Clause(*index as usize)),
            }
            true
        });
        self.watches[falsified] = watches;
        conflict
    }

    /// Learns the clause at the first unique implication point, jumps back and asserts it.
    fn learn(&mut self, (first, mut reason): (Lit, Reason)) {
        let mut seen = vec![0; self.variables().div_ceil(WORD)];
        let (mut clause, mut fresh, mut unresolved) = (vec![first], vec![first], 0);
        let mut earlier = self.trail.iter().rev();
        loop {
            match reason {
                Reason::Decision => {}
                Reason::Pair(other) => fresh.push(other),
                Reason::Clause(index) => fresh.extend(&self.clauses[index]),
            }
            for lit in fresh.drain(..) {
                let depth = self.causes[lit / 2].0;
                if depth > 0 && !bits::contains(&seen, lit / 2) {
                    bits::insert(&mut seen, lit / 2);
                    if depth == self.depth() { unresolved += 1 } else { clause.push(lit) }
                }
            }
            let latest = earlier.find(|&&lit| bits::contains(&seen, lit / 2));
            let &latest = latest.expect("a conflict involves the last decision");
            (clause[0], reason) = (latest ^ 1, self.causes[latest / 2].1);
            unresolved -= 1;
            if unresolved == 0 {
                break;
            }
        }
        clause[1..].sort_by_key(|&lit| std::cmp::Reverse(self.causes[lit / 2].0));
        self.retract_to(clause.get(1).map_or(0, |&lit| self.causes[lit / 2].0));
        self.learnt_literals += clause.len();
        let reason = if clause.len() > 1 { self.attach(&clause) } else { Reason::Decision };
        self.set(clause[0], reason);
    }
}
