//! Some cases of an ordinary run are mutants of earlier ones. If the property reports a score, they
//! climb from the best so far. If it discards many cases, they stay near those that it accepted,
//! which reaches large valid values that chance alone would not.

use std::collections::HashSet;

use super::Report;
use crate::execute::schedule::Schedule;
use crate::execute::{Detail, Execution, Input, Plan, Verdict};
use crate::mutate::{Mutator, Part};
use crate::random::Random;

/// How many accepted cases are kept.
const POOL: usize = 64;
/// Mutants are slow to record, and would grow without end.
const MOST_CHOICES: usize = 120;
/// A score that rises with a length favours ever larger cases, each slower to edit and record than
/// the last. This many tokens hold a list of some 5,000 numbers.
const MOST_TOKENS: usize = 1 << 14;
/// Chance alone decides whether a run gives up, so it has the first cases to itself.
const RANDOM_CASES: usize = 200;

pub(super) struct Climb {
    schedule: Schedule,
    random: Random,
    /// The best score, and its case.
    best: Option<(f64, Part)>,
    /// The most tokens that the next best case may have.
    most_tokens: usize,
    /// The state that made the last mutant, if the same edit is worth making again.
    streak: Option<Random>,
    accepted: Vec<Part>,
    seen: HashSet<u64>,
    turn: usize,
}

impl Climb {
    pub fn new(schedule: Schedule) -> Self {
        let random = Random::new(!schedule.seed, 0);
        Self {
            schedule,
            random,
            best: None,
            most_tokens: usize::MAX,
            streak: None,
            accepted: Vec::new(),
            seen: HashSet::new(),
            turn: 0,
        }
    }

    /// Whether to record a random case that passed, and [`keep`](Self::keep) it.
    pub fn wants(&self, execution: &Execution, report: &Report) -> bool {
        match (execution.notes.score, &self.best) {
            (Some(score), best) => best.is_none() || Some(score) > report.best_score,
            (None, best) => {
                best.is_none()
                    && report.cases > RANDOM_CASES / 2
                    && 4 * report.discarded > report.cases
            }
        }
    }

    /// Learns from a recorded case. Returns whether it is a new one that passed.
    pub fn keep(&mut self, execution: &Execution) -> bool {
        let streak = self.streak.take();
        if !matches!(execution.verdict, Verdict::Passed) || !self.seen.insert(execution.record.hash)
        {
            return false;
        }
        let tokens = &execution.record.tokens;
        let case = || Part::of(tokens);
        match (execution.notes.score, self.best.as_ref().map(|best| best.0)) {
            (Some(_), _) if tokens.len() > self.most_tokens => {}
            // A tie moves along a plateau.
            (Some(score), best) if best.is_none_or(|best| score >= best) => {
                self.streak = streak.filter(|_| best < Some(score));
                self.best = Some((score, case()));
                self.most_tokens = tokens.len().max(MOST_TOKENS);
            }
            (None, None) => self.accept(case()),
            _ => {}
        }
        true
    }

    /// Each slot of the pool has a size that it prefers, from tiny to the largest, and a case takes
    /// a slot if it is about as near to that. Edits of a large case mostly miss what matters, but
    /// some bugs need one.
    fn accept(&mut self, case: Part) {
        let size = case.size();
        if size > MOST_CHOICES {
            return;
        } else if self.accepted.len() < POOL {
            return self.accepted.push(case);
        }
        let at = self.random.below(POOL);
        let preferred = 8 + (MOST_CHOICES - 8) * at.pow(3) / POOL.pow(3);
        if size.abs_diff(preferred) <= self.accepted[at].size().abs_diff(preferred) + 2 {
            self.accepted[at] = case;
        }
    }

    /// The next case, if it is a mutant's turn.
    pub fn next(&mut self, report: &Report) -> Option<Plan> {
        self.turn += 1;
        let (case, donor) = match &self.best {
            Some((_, best)) if report.cases >= 20 && !self.turn.is_multiple_of(4) => (best, best),
            None if report.cases >= RANDOM_CASES
                && !self.accepted.is_empty()
                && !self.turn.is_multiple_of(3) =>
            {
                let mut any = || &self.accepted[self.random.below(self.accepted.len())];
                (any(), any())
            }
            _ => return None,
        };
        let mut random = self.streak.take().unwrap_or_else(|| Random::new(self.random.next(), 0));
        self.streak = Some(random.clone());
        let cells = Mutator { random: &mut random, donor, words: &[] }.mutant(case).cells();
        let input = Input::Tree { cells, seed: Some(self.random.next()) };
        Some(self.schedule.plan(input, self.schedule.full_size(), Detail::Choices))
    }
}
