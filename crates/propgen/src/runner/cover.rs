//! t-wise coverage. The first passing case shows which factors the property has, and a covering
//! array then sets them.

use std::collections::BTreeMap;

use pairwise_core::{Model, Options};

use super::Coverage;
use crate::choice::{Choice, Domain, Token};
use crate::source::factors::{Factors, MOST_LEVELS};

/// How often to try a row whose cases are discarded.
const TRIES: usize = 20;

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

    pub fn next_row(&mut self) -> Option<BTreeMap<u64, i128>> {
        if self.model.is_none() {
            return Some(BTreeMap::new());
        }
        if self.tries == TRIES {
            (self.at, self.tries) = (self.at + 1, 0);
        }
        self.tries += 1;
        Some(self.keys.iter().copied().zip(self.rows.get(self.at)?.iter().copied()).collect())
    }

    pub fn passed(&mut self, tokens: &[Token]) -> Result<(), String> {
        let found = Factors::of(tokens).found;
        if self.model.is_none() {
            self.plan(&found).map_err(|error| format!("cannot cover this property: {error}"))?;
        }
        let found = BTreeMap::from_iter(found);
        let level = |key| found.get(key).map(|choice| choice.value);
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
