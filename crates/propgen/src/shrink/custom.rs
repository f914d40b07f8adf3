//! Takes the steps that `shrink_with` offers.
//!
//! A custom shrinker may offer the value itself, or go round in a circle. Its values need not be
//! comparable, so they are told apart by the text of the draws. A `map` after it may hide a real
//! step, so a few steps that show nothing new are allowed if a new value follows.

use super::{Shrinker, set};
use crate::choice::{Token, hash_text, mix};
use crate::execute::{Detail, Execution, Input, Plan};

/// Steps in a row that may show no new value before the shrinker is taken to be going round in a
/// circle.
const MOST_UNSEEN_STEPS: usize = 16;

impl Shrinker<'_> {
    /// Goes on from the step at `at`, which stops. Returns whether it came to a new value.
    pub(super) fn take_step(&mut self, mut at: usize) -> bool {
        let mut base = self.best.tokens.clone();
        if self.shown.is_empty() {
            self.show(&base);
        }
        for _ in 0..MOST_UNSEEN_STEPS {
            let mut repeat = None;
            for step in 1..=base.get(at).and_then(Token::choice).map_or(0, |it| it.domain.max) {
                set(&mut base, at, step);
                match self.show(&base) {
                    _ if self.must_stop() => return false,
                    Some((execution, true)) => return self.consider(execution, false),
                    Some((execution, false)) => _ = repeat.get_or_insert(execution.record.tokens),
                    None => {}
                }
            }
            let Some(tokens) = repeat else { break };
            (base, at) = (tokens, at + 1);
        }
        false
    }

    /// Runs a case. If it fails alike, returns it and whether its draws are new.
    fn show(&mut self, tokens: &[Token]) -> Option<(Execution, bool)> {
        let plan = self.schedule.plan(Input::tree(tokens), self.best.size, Detail::Values);
        let execution = (self.execute)(Plan { is_quiet: true, ..plan });
        self.same_fault(execution.verdict.clone())?;
        let text =
            execution.record.draws.iter().fold(0, |hash, draw| mix(hash, hash_text(&draw.1)));
        // A value that is drawn with `generate` has no text.
        let is_new = self.shown.insert(text) || execution.record.draws.is_empty();
        Some((execution, is_new))
    }
}
