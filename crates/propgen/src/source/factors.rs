//! The small choices that every case makes: those in no list and under no variant.

use std::collections::BTreeMap;

use crate::choice::{Choice, Domain, Kind, Role, Token, mix};

pub(crate) const MOST_LEVELS: u128 = 32;

/// Follows a case token by token. A factor's key is made of its draw's place and its position
/// among that draw's factors.
#[derive(Debug, Default)]
pub(crate) struct Factors {
    pub found: Vec<(u64, Choice)>,
    counts: BTreeMap<u64, u64>,
    place: u64,
    /// By open span, whether what follows in it depends on an earlier choice.
    is_conditional: Vec<bool>,
    /// The tokens read, and how many of them it took to come to this state.
    read: usize,
    decisive: usize,
}

impl Factors {
    pub fn of(tokens: &[Token]) -> Self {
        let mut factors = Self::default();
        tokens.iter().for_each(|token| factors.read(token));
        factors
    }

    pub fn read(&mut self, token: &Token) {
        self.read += 1;
        match token {
            Token::Open(label) => {
                if self.is_conditional.is_empty() {
                    self.place = label.id;
                }
                self.is_conditional.push(self.is_dependent() || label.role == Role::List);
            }
            Token::Close => _ = self.is_conditional.pop(),
            Token::Choice(_) if self.is_dependent() => {}
            Token::Choice(choice) => {
                self.decisive = self.read;
                if let Some(key) = self.key(&choice.domain) {
                    *self.counts.entry(self.place).or_default() += 1;
                    self.found.push((key, *choice));
                }
                if let Some(is_conditional) = self.is_conditional.last_mut() {
                    *is_conditional = choice.domain.kind == Kind::Variant;
                }
            }
        }
    }

    /// Forgets a refused attempt, which leaves only the tokens that are `kept`.
    pub fn retract(&mut self, kept: &[Token]) {
        self.read = kept.len();
        if self.read < self.decisive {
            *self = Self::of(kept);
        }
    }

    fn is_dependent(&self) -> bool {
        self.is_conditional.last() == Some(&true)
    }

    /// The key of the next choice, if it is a factor.
    pub fn key(&self, &Domain { kind, min, max, .. }: &Domain) -> Option<u64> {
        let is_factor = !self.is_dependent()
            && (1..MOST_LEVELS).contains(&max.abs_diff(min))
            && matches!(kind, Kind::Int | Kind::Pick | Kind::Variant);
        is_factor.then(|| mix(self.place, self.counts.get(&self.place).copied().unwrap_or(0)))
    }
}
