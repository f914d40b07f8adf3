//! The causes of failing rows, in the model's own terms.

use super::Model;
use crate::{Error, Options, Row, engine, limits::MAX_SUITE_CELLS};

/// What passing and failing rows say about the cause of the failures.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Diagnosis<'a, V> {
    /// The likeliest first: those with a [`cause`](Suspect::cause), in its order, and then the
    /// others by falling number of failures. At most 100,000.
    pub suspects: Vec<Suspect<'a, V>>,
    /// Failing rows, counted from 0, that no cause explains, such as one that also passed.
    pub unexplained: Vec<usize>,
    /// Valid rows to run next. They tell the suspects for each cause apart, show whether the
    /// last one fails whatever the other values are, and then try what has only been run beside a
    /// cause. Empty when more rows would tell nothing.
    pub next: Vec<Row<'a, V>>,
}

/// Values that are together in failing rows and in no passing row, with none to spare.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Suspect<'a, V> {
    /// Names with values, in the order of the parameters.
    pub values: Vec<(&'a str, &'a V)>,
    /// The failing rows that hold them.
    pub failures: usize,
    /// A few causes, counted from 0, explain the failures between them. This is the one that the
    /// suspect could be; those that share a cause explain the same rows.
    pub cause: Option<usize>,
}

impl<V> Model<V> {
    /// Finds the combinations of values that explain some results.
    ///
    /// A result is the position of each parameter's value, as [`Row::indices`] gives them, and
    /// whether the row passed. Combinations of up to the order in `options` are tried, and larger
    /// ones for failures that those leave unexplained. A fault is taken to fail every row that
    /// holds its values.
    ///
    /// ```
    /// use pairwise_core::{Model, Options};
    ///
    /// let model = Model::parse("solver: cg, lu, qr\nnp: 1, 2, 4\nmesh: a, b, c\ntol: lo, hi")?;
    /// let passes = |row: &pairwise_core::Row<_>| !(row["solver"] == "cg" && row["np"] == "4");
    /// let (suite, mut results) = (model.generate()?, Vec::new());
    /// let mut rows: Vec<_> = suite.rows().collect();
    /// let diagnosis = loop {
    ///     results.extend(rows.iter().map(|row| (Vec::from_iter(row.indices()), passes(row))));
    ///     let diagnosis = model.locate(results.clone(), &Options::default())?;
    ///     if diagnosis.next.is_empty() {
    ///         break diagnosis;
    ///     }
    ///     rows = diagnosis.next;
    /// };
    /// assert_eq!(diagnosis.suspects[0].values, [("solver", &"cg".into()), ("np", &"4".into())]);
    /// # Ok::<(), pairwise_core::Error>(())
    /// ```
    pub fn locate(
        &self,
        results: impl IntoIterator<Item = (impl IntoIterator<Item = impl Into<Option<usize>>>, bool)>,
        options: &Options,
    ) -> Result<Diagnosis<'_, V>, Error> {
        let mut passed = Vec::new();
        let rows = self.read_rows(results.into_iter().map(|(row, verdict)| {
            passed.push(verdict);
            row.into_iter().map(Into::into)
        }))?;
        self.check_suite_fits(rows.len(), MAX_SUITE_CELLS)?;
        self.check_judging_fits(rows.len())?;
        let cells = rows.to_cells();
        let results = engine::Results { cells: &cells, passed: &passed, columns: &self.inputs() };
        let found =
            engine::locate(&self.bare_problem(), &results, self.order(options)?, options.seed);
        let found = found.map_err(|failure| self.failure(failure))?;
        let suspects = found.suspects.into_iter().map(|suspect| Suspect {
            values: self.named_values(&suspect.cells),
            failures: suspect.failures,
            cause: suspect.cause,
        });
        let next = found
            .next
            .into_iter()
            .map(|levels| Row { parameters: &self.parameters, levels: levels.into() });
        Ok(Diagnosis {
            suspects: suspects.collect(),
            unexplained: found.unexplained,
            next: next.collect(),
        })
    }
}
