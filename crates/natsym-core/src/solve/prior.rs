//! Finds the values that a number takes when its cell holds what the column usually does.

use super::Solver;
use crate::natural::Values;
use crate::scalar::{Term, date};

const DATE_FORMATS: &[&str] = &[
    "HH:mm",
    "HH:mm:ss",
    "yyyy-MM-dd",
    "yyyy/MM/dd",
    "MM/dd/yyyy",
    "dd/MM/yyyy",
    "yyyy-MM-dd HH:mm:ss",
    "yyyy-MM-dd'T'HH:mm:ss",
];

/// What is usual for one variable, before any condition is put on it.
#[derive(Default)]
pub(super) struct Prior {
    /// Its value now.
    pub present: Option<f64>,
    pub examples: Vec<f64>,
    /// The range of its column's usual values.
    pub range: Option<[f64; 2]>,
    /// The range outside which it is nonsense, such as a negative price or a 25th hour.
    pub plausible: Option<[f64; 2]>,
    pub scale: f64,
    /// It depends on no cell that may change.
    pub is_fixed: bool,
}

fn hull(values: &[f64]) -> Option<[f64; 2]> {
    Some([values.iter().copied().reduce(f64::min)?, values.iter().copied().reduce(f64::max)?])
}

impl Solver<'_> {
    pub(super) fn prior(&mut self, variable: &Term) -> Prior {
        let value = |solver: &Self| {
            solver.input.value(variable).and_then(|it| it.real()).filter(|it| it.is_finite())
        };
        let (cells, mut prior) = (
            self.support(variable),
            Prior { present: value(self), scale: self.scale(variable), ..Prior::default() },
        );
        let [cell] = cells[..] else { return Prior { is_fixed: cells.is_empty(), ..prior } };
        let (table, kept) = (
            self.schema.table(cell.0.table),
            self.input.tables[cell.0.table][cell.0.index].clone(),
        );
        let present =
            self.input.value(&self.cell_term(cell)).map_or_else(String::new, |it| it.to_string());
        let mut value_in = |texts: &mut dyn Iterator<Item = String>| -> Vec<f64> {
            let probe = |text: String| {
                let found = self.write_cell(cell, &text).then(|| value(self)).flatten();
                self.input.set(cell.0, kept.clone());
                found
            };
            texts.filter_map(probe).collect()
        };
        // 1900-01-01 00:00:00 and 2099-12-28 23:59:59 bound each field of a date.
        let format = DATE_FORMATS
            .iter()
            .find(|format| date::parse(&present, format, date::Reading::Zoned).is_ok());
        let ends = format.into_iter().flat_map(|format| {
            [-2_208_988_800_000, 4_102_185_599_000].map(|end| date::format(end, format))
        });
        prior.plausible = hull(&value_in(&mut ends.flatten()));
        match table
            .columns
            .get(cell.1.unwrap_or(0))
            .filter(|_| cell.1.is_some() || table.columns.len() == 1)
            .map(|it| &it.values)
        {
            Some(Values::Examples(examples)) => {
                prior.examples = value_in(&mut examples.iter().take(64).map(|it| it.0.clone()))
            }
            Some(Values::Numbers(numbers)) => {
                prior.range = hull(&value_in(
                    &mut [0.0, 1.0 - 1e-12].map(|u| numbers.text(numbers.at(u))).into_iter(),
                ))
            }
            Some(values) => {
                let mut random = testkit_model::Seed(0).stream(0);
                prior.range = hull(&value_in(&mut (0..16).map(|_| values.sample(&mut random))));
            }
            None => {}
        }
        prior.range = prior.range.or(hull(&prior.examples));
        prior.plausible =
            prior.plausible.or(prior.range.is_none_or(|it| it[0] >= 0.0).then_some([0.0, 1e15]));
        prior
    }
}
