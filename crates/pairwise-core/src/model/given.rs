//! Values and rows that the caller gives: whether they can stand, and suites that start with them.

use testkit_model::Diagnostic;

use super::{Model, Plan};
use crate::{
    Error, ErrorKind, Row,
    engine::{self, Completer},
    limits::{MAX_BINARY_SUITE_CELLS, MAX_ROWS_TIMES_VALUES, MAX_SUITE_CELLS},
    problem::{Cell, GivenRow, Level, PackedRows},
};

impl<V> Model<V> {
    /// Some valid row that holds these values. If there is none, the error is
    /// [`ErrorKind::Unsatisfiable`] and points at the constraints that forbid them.
    pub fn row_with(
        &self,
        values: impl IntoIterator<Item = (impl AsRef<str>, V)>,
    ) -> Result<Row<'_, V>, Error>
    where
        V: PartialEq,
    {
        let refuse = |error| self.error(ErrorKind::RequiredRow, error);
        let mut cells: Vec<Cell> = Vec::new();
        for (name, value) in values {
            let name = name.as_ref();
            let column = self.scope.column(name, None).map_err(refuse)?;
            let fault = match self.parameters[column].level(&value) {
                _ if cells.iter().any(|cell| cell.0 == column) => "is named twice",
                None => "lacks the given value",
                Some(level) => {
                    cells.push((column, level));
                    continue;
                }
            };
            return Err(refuse(Diagnostic::error(format!("`{name}` {fault}"))));
        }
        cells.sort_unstable();
        match engine::explain(&self.bare_problem(), &cells).map_err(|f| self.failure(f))? {
            Ok(levels) => Ok(Row { parameters: &self.parameters, levels: levels.into() }),
            Err(rules) => {
                let message = "the constraints forbid these values".into();
                Err(self.blame(ErrorKind::Unsatisfiable, message, rules))
            }
        }
    }

    /// The model with these rows required, and the rows that were left out because no valid row
    /// holds them. Rows that it required already come after, unless one of these holds them.
    ///
    /// A row gives, for each parameter in order, the position of its value or `None` to leave it open.
    pub fn starting_with(
        &self,
        rows: impl IntoIterator<Item = impl IntoIterator<Item = Option<usize>>>,
    ) -> Result<(Self, Vec<usize>), Error> {
        let mut completer = Completer::new(&self.bare_problem()).map_err(|f| self.failure(f))?;
        let (mut required, mut left_out) = (Vec::new(), Vec::new());
        for (number, row) in rows.into_iter().enumerate() {
            self.check_suite_fits(number + 1, MAX_SUITE_CELLS)?;
            let mut cells = Vec::new();
            self.read_row(number, row, |column, level| {
                cells.extend(level.map(|level| (column, level)))
            })?;
            match completer.row_with(&cells).map_err(|f| self.failure(f))? {
                Some(_) => required.push(cells.into()),
                None => left_out.push(number),
            }
        }
        let holds = |row: &GivenRow, cells: &[Cell]| {
            cells.iter().all(|cell| row.binary_search(cell).is_ok())
        };
        let own =
            self.plan.required.iter().filter(|cells| !required.iter().any(|row| holds(row, cells)));
        required.extend(own.cloned().collect::<Vec<_>>());
        Ok((self.with_plan(Plan { required, ..self.plan.clone() }), left_out))
    }

    /// As [`starting_with`](Self::starting_with), for a suite from an earlier version of the model,
    /// to which as few rows as possible are to be added. For that, a sub-model only sets the order
    /// of its parameters, and its combinations are not crossed with the other parameters.
    pub fn extending(
        &self,
        rows: impl IntoIterator<Item = impl IntoIterator<Item = Option<usize>>>,
    ) -> Result<(Self, Vec<usize>), Error> {
        let (mut model, left_out) = self.starting_with(rows)?;
        model.plan.loose_sub_models = true;
        Ok((model, left_out))
    }

    fn with_plan(&self, plan: Plan) -> Self {
        let Self { parameters, scope, text, warnings, .. } = self;
        Self {
            parameters: parameters.clone(),
            plan,
            scope: scope.clone(),
            text: text.clone(),
            warnings: warnings.clone(),
        }
    }

    /// Checks a row of positions and passes each on.
    fn read_row(
        &self,
        row: usize,
        positions: impl IntoIterator<Item = Option<usize>>,
        mut take: impl FnMut(usize, Option<Level>),
    ) -> Result<(), Error> {
        let mut positions = positions.into_iter();
        let wrong_length = || {
            self.misfit(format!("row {} does not have {} values", row + 1, self.parameters.len()))
        };
        for (column, parameter) in self.parameters.iter().enumerate() {
            let position = positions.next().ok_or_else(wrong_length)?;
            if position.is_some_and(|position| position >= parameter.values.len()) {
                return Err(self.misfit(format!(
                    "row {} has a value that `{}` lacks",
                    row + 1,
                    parameter.name
                )));
            }
            take(column, position.map(|position| position as Level));
        }
        positions.next().map_or(Ok(()), |_| Err(wrong_length()))
    }

    /// Rows of positions as levels. Only a result may be left open; it gets a value that fits.
    pub(super) fn read_rows(
        &self,
        rows: impl IntoIterator<Item = impl IntoIterator<Item = Option<usize>>>,
    ) -> Result<PackedRows, Error> {
        let is_binary = self.parameters.iter().all(|parameter| parameter.values.len() <= 2);
        let max_cells = if is_binary { MAX_BINARY_SUITE_CELLS } else { MAX_SUITE_CELLS };
        let mut packed = self.no_rows();
        let (mut cells, mut open, mut completer) = (Vec::new(), Vec::new(), None);
        for (number, row) in rows.into_iter().enumerate() {
            self.check_suite_fits(number + 1, max_cells)?;
            cells.clear();
            open.clear();
            self.read_row(number, row, |column, level| {
                if level.is_none() {
                    open.push(column);
                }
                cells.push(level.unwrap_or(0));
            })?;
            if let Some(&column) = open.iter().find(|&&column| !self.plan.traits[column].is_result)
            {
                let name = &self.parameters[column].name;
                return Err(self.misfit(format!("row {} has no value for `{name}`", number + 1)));
            }
            if !open.is_empty() {
                let completer = match &mut completer {
                    Some(completer) => completer,
                    None => completer
                        .insert(Completer::new(&self.bare_problem()).map_err(|f| self.failure(f))?),
                };
                let known: Vec<Cell> = cells
                    .iter()
                    .copied()
                    .enumerate()
                    .filter(|cell| open.binary_search(&cell.0).is_err())
                    .collect();
                if let Some(valid) = completer.row_with(&known).map_err(|f| self.failure(f))? {
                    cells.copy_from_slice(valid);
                }
            }
            packed.push(&cells);
        }
        Ok(packed)
    }

    pub(super) fn no_rows(&self) -> PackedRows {
        PackedRows::new(self.parameters.iter().map(|parameter| parameter.values.len()))
    }

    pub(super) fn value_count(&self) -> usize {
        self.parameters.iter().map(|parameter| parameter.values.len()).sum()
    }

    pub(super) fn check_suite_fits(&self, rows: usize, max_cells: usize) -> Result<(), Error> {
        let width = self.parameters.len();
        if rows.saturating_mul(width) > max_cells {
            let message =
                format!("{rows} rows of {width} parameters pass the limit of {max_cells} cells");
            return Err(self.error(ErrorKind::TooLarge, Diagnostic::error(message)));
        }
        Ok(())
    }

    pub(super) fn check_judging_fits(&self, rows: usize) -> Result<(), Error> {
        let (rows, values) = (rows as u64, self.value_count() as u64);
        if rows * values > MAX_ROWS_TIMES_VALUES {
            let message =
                format!("{rows} rows over {values} values are too many to judge in memory");
            return Err(self.error(ErrorKind::TooLarge, Diagnostic::error(message)));
        }
        Ok(())
    }

    pub(super) fn misfit(&self, message: String) -> Error {
        self.error(ErrorKind::Suite, Diagnostic::error(message))
    }
}
