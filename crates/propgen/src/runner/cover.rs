//! t-wise coverage. The first passing case shows which factors the property has, and a covering
//! array then sets them.

use pairwise_core::{Model, Options};

use super::Coverage;
use crate::choice::{Choice, Domain, Kind, Role, Token, mix};

const MOST_LEVELS: u128 = 32;

/// How often to try a row whose cases are discarded.
const TRIES: usize = 20;

/// The small choices that every case makes: those in no list and under no variant. Each has a
/// key made of its draw's place and its position among that draw's factors.
fn factors<'a>(tokens: impl Iterator<Item = &'a Token>) -> Vec<(u64, Choice)> {
    let (mut found, mut places) = (Vec::new(), Vec::new());
    let (mut place, mut is_conditional) = (0, vec![false]);
    for token in tokens {
        let depth = is_conditional.len() - 1;
        match token {
            Token::Open(label) => {
                place = if depth == 0 { label.id } else { place };
                is_conditional.push(is_conditional[depth] || label.role == Role::List);
            }
            Token::Close => is_conditional.truncate(depth),
            Token::Choice(choice) => {
                let Domain { kind, min, max, .. } = choice.domain;
                let is_small = (1..MOST_LEVELS).contains(&max.abs_diff(min));
                if is_small
                    && !is_conditional[depth]
                    && matches!(kind, Kind::Int | Kind::Pick | Kind::Variant)
                {
                    let nth = places.iter().filter(|&&other| other == place).count();
                    places.push(place);
                    found.push((mix(place, nth as u64), *choice));
                }
                is_conditional[depth] |= kind == Kind::Variant;
            }
        }
    }
    found
}

/// The key of the choice that is about to follow `tokens`, if it is a factor.
pub(crate) fn key_of_next(tokens: &[Token], domain: &Domain) -> Option<u64> {
    if domain.max.abs_diff(domain.min) >= MOST_LEVELS {
        return None;
    }
    let next = Token::Choice(Choice { domain: *domain, value: 0 });
    let with_next = factors(tokens.iter().chain([&next]));
    with_next.get(factors(tokens.iter()).len()).map(|factor| factor.0)
}

#[derive(Default)]
pub(super) struct Cover {
    strength: usize,
    keys: Vec<u64>,
    model: Option<Model<i128>>,
    rows: Vec<Vec<i128>>,
    /// The rows that passing cases really held.
    seen: Vec<Vec<i128>>,
    at: usize,
    tries: usize,
}

impl Cover {
    pub fn new(strength: usize) -> Self {
        Self { strength, ..Self::default() }
    }

    pub fn next_row(&mut self) -> Option<Vec<(u64, i128)>> {
        if self.model.is_none() {
            return Some(Vec::new());
        }
        if self.tries == TRIES {
            (self.at, self.tries) = (self.at + 1, 0);
        }
        self.tries += 1;
        Some(self.keys.iter().copied().zip(self.rows.get(self.at)?.iter().copied()).collect())
    }

    pub fn passed(&mut self, tokens: &[Token]) -> Result<(), String> {
        let found = factors(tokens.iter());
        if self.model.is_none() {
            self.plan(&found).map_err(|error| format!("cannot cover this property: {error}"))?;
        }
        let level = |key: &u64| found.iter().find(|factor| factor.0 == *key).map(|it| it.1.value);
        let row: Option<Vec<i128>> = self.keys.iter().map(level).collect();
        if row.as_ref() == self.rows.get(self.at) {
            self.tries = TRIES;
        }
        let parameters = self.model.iter().flat_map(Model::parameters);
        self.seen.extend(
            row.filter(|row| parameters.zip(row).all(|(it, level)| it.values().contains(level))),
        );
        Ok(())
    }

    fn plan(&mut self, found: &[(u64, Choice)]) -> Result<(), Box<dyn std::error::Error>> {
        if found.is_empty() {
            return Err(
                format!("it draws no bool, enum or range of up to {MOST_LEVELS} values").into()
            );
        }
        self.keys = found.iter().map(|factor| factor.0).collect();
        self.strength = self.strength.min(found.len());
        let model = found.iter().enumerate().fold(Model::builder(), |model, (at, (_, choice))| {
            model.parameter(format!("factor{at}"), choice.domain.min..=choice.domain.max)
        });
        let model = model.build()?;
        let suite = model.generate_with(&Options::default().order(self.strength))?;
        let rows = Vec::from_iter(suite.rows().map(|row| Vec::from_iter(row.values().copied())));
        // Turning each column's levels keeps the coverage, and makes the first row the case that ran.
        let turn = |((level, first), (_, choice)): ((&i128, &i128), &(u64, Choice))| {
            let Domain { min, max, .. } = choice.domain;
            min + (level - first + (choice.value - min)).rem_euclid(max - min + 1)
        };
        self.rows = rows
            .iter()
            .map(|row| row.iter().zip(&rows[0]).zip(found).map(turn).collect())
            .collect();
        self.model = Some(model);
        Ok(())
    }

    pub fn coverage(&self) -> Option<Coverage> {
        let options = Options::default().order(self.strength);
        let counts = self
            .model
            .as_ref()?
            .verify_rows(self.seen.iter().map(|row| row.iter().copied()), &options)
            .ok()?;
        let (covered, total) = (counts.covered, counts.covered + counts.missing);
        Some(Coverage {
            strength: self.strength,
            factors: self.keys.len(),
            rows: self.rows.len(),
            covered,
            total,
        })
    }
}
