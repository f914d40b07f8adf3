//! Splits a problem by its negative values. A row holds at most one, and then covers only tuples
//! with that value, so each negative value has rows of its own and a problem of its own.

use itertools::Itertools;

use super::{Model, Origin};
use crate::{
    Error, Options,
    engine::{self, Completer},
    limits::MAX_SUITE_CELLS,
    lower,
    problem::{Cell, Failure, GivenRow, Group, Level, PackedRows, Problem},
};

/// What the parts are made from, one at a time, since each is as large as the model.
pub(super) struct Parts {
    whole: Problem,
    /// By part: none for the first, then each negative value, ascending.
    negatives: Vec<Option<Cell>>,
    /// By required row, its part.
    pub owners: Vec<usize>,
}

impl Parts {
    pub fn len(&self) -> usize {
        self.negatives.len()
    }
}

pub(super) struct Part {
    /// The negative value that every row holds.
    pub negative: Option<Cell>,
    /// Over only the levels that its rows may hold.
    pub problem: Problem,
    /// Which of the whole problem's required rows are its own.
    pub required: Vec<usize>,
    /// By column, the model's level for each of the part's; `None` where they are the same.
    levels: Vec<Option<Vec<Level>>>,
}

impl Part {
    pub fn widen(&self, (column, level): Cell) -> Cell {
        (column, self.levels[column].as_ref().map_or(level, |levels| levels[level as usize]))
    }

    pub fn widen_row(&self, row: Vec<Level>) -> Vec<Level> {
        row.into_iter().enumerate().map(|cell| self.widen(cell).1).collect()
    }

    /// The part's name for a cell of one of its rows.
    pub fn narrow(&self, (column, level): Cell) -> Cell {
        let place = |levels: &Vec<Level>| levels.partition_point(|&lower| lower < level) as Level;
        (column, self.levels[column].as_ref().map_or(level, place))
    }

    /// Those of the model's `rows` that are its `own`, in its levels.
    pub fn narrow_rows(&self, rows: &PackedRows, own: &[usize]) -> PackedRows {
        let mut narrowed = PackedRows::new(self.problem.sizes.iter().copied());
        for &row in own {
            let cells = rows.row(row).into_iter().enumerate();
            narrowed.push(&cells.map(|cell| self.narrow(cell).1).collect_vec());
        }
        narrowed
    }

    /// Whether it lacks some of the model's levels.
    pub fn is_narrow(&self) -> bool {
        self.levels.iter().any(Option::is_some)
    }
}

impl<V> Model<V> {
    pub(super) fn negative_cells(
        &self,
        cells: impl IntoIterator<Item = Cell>,
    ) -> impl Iterator<Item = Cell> {
        cells.into_iter().filter(|&(column, level)| self.plan.traits[column].is_negative(level))
    }

    /// The part without negative values, then one for each of those. One among several may have no
    /// valid row, but it is an error if all do.
    pub(super) fn parts(&self, options: &Options) -> Result<Parts, Error> {
        let mut whole = self.problem(options)?;
        let columns = self.plan.traits.iter().enumerate();
        let negatives =
            columns.flat_map(|(c, traits)| traits.negative.iter().map(move |&l| Some((c, l))));
        let negatives: Vec<_> = [None].into_iter().chain(negatives).collect();
        if negatives.len() > 1 {
            // The limits on tuples and cells hold for the parts together.
            whole.tuple_count().map_err(|failure| self.failure(failure))?;
            self.check_suite_fits(negatives.len(), MAX_SUITE_CELLS)?;
            self.name_needed_negatives(&mut whole).map_err(|failure| self.failure(failure))?;
        }
        let owner = |row: &GivenRow| {
            let negative = self.negative_cells(row.iter().copied()).next();
            negatives.partition_point(|&earlier| earlier < negative)
        };
        Ok(Parts { owners: whole.required.iter().map(owner).collect(), whole, negatives })
    }

    pub(super) fn part(&self, parts: &Parts, index: usize) -> Part {
        let required = parts.owners.iter().positions(|&owner| owner == index).collect();
        match parts.negatives[..] {
            [negative] => {
                let levels = vec![None; self.parameters.len()];
                Part { negative, problem: parts.whole.clone(), required, levels }
            }
            _ => self.narrowed(&parts.whole, parts.negatives[index], required),
        }
    }

    /// Adds a negative value to each required row that cannot be completed without one.
    fn name_needed_negatives(&self, whole: &mut Problem) -> Result<(), Failure> {
        engine::check(whole)?;
        let is_positive =
            |row: &GivenRow| self.negative_cells(row.iter().copied()).next().is_none();
        let positive =
            self.narrowed(whole, None, whole.required.iter().positions(is_positive).collect());
        let (mut any, mut only_positive) =
            (Completer::new(whole)?, Completer::new(&positive.problem).ok());
        for (&row, cells) in positive.required.iter().zip(&positive.problem.required) {
            let completed =
                only_positive.as_mut().map(|completer| completer.row_with(cells)).transpose()?;
            if completed.flatten().is_none() {
                let valid = any.row_with(&whole.required[row])?.unwrap_or_default();
                let needed = self.negative_cells(valid.iter().copied().enumerate());
                whole.required[row] = whole.required[row].iter().copied().merge(needed).collect();
            }
        }
        Ok(())
    }

    fn narrowed(&self, whole: &Problem, negative: Option<Cell>, required: Vec<usize>) -> Part {
        let kept = |column: usize| match (negative, &self.plan.traits[column]) {
            (Some(cell), _) if cell.0 == column => Some(vec![cell.1]),
            (_, traits) if traits.negative.is_empty() => None,
            (_, traits) => Some(
                (0..whole.sizes[column] as Level).filter(|&l| !traits.is_negative(l)).collect(),
            ),
        };
        let levels: Vec<Option<Vec<Level>>> = (0..whole.sizes.len()).map(kept).collect();
        let mut part = Part { negative, problem: Problem::default(), required, levels };

        let rules =
            whole.rules.iter().zip(&self.plan.rules).map(|(formula, rule)| match rule.origin {
                Origin::OneNegative => lower::constant(true),
                _ => formula.narrowed(&part.levels),
            });
        let sizes: Vec<_> = part
            .levels
            .iter()
            .zip(&whole.sizes)
            .map(|(kept, &all)| kept.as_ref().map_or(all, Vec::len))
            .collect();
        let odds = |column: usize, all: &[u32]| {
            (0..sizes[column] as Level).map(|l| all[part.widen((column, l)).1 as usize]).collect()
        };
        let narrowed =
            |&row: &usize| whole.required[row].iter().map(|&cell| part.narrow(cell)).collect();
        part.problem = Problem {
            groups: whole.groups.iter().filter_map(|group| around(group, negative)).collect(),
            rules: rules.collect(),
            required: part.required.iter().map(narrowed).collect(),
            weights: whole
                .weights
                .iter()
                .map(|(column, all)| (*column, odds(*column, all)))
                .collect(),
            sizes,
        };
        part
    }
}

/// The group's tuples with the negative value, which all rows hold and so goes without saying.
fn around(group: &Group, negative: Option<Cell>) -> Option<Group> {
    let Some((own, _)) = negative else { return Some(group.clone()) };
    group.holds([own]).then(|| match group.strength {
        1 => Group { columns: vec![own], strength: 1 },
        strength => Group {
            columns: group.columns.iter().copied().filter(|&c| c != own).collect(),
            strength: strength - 1,
        },
    })
}
