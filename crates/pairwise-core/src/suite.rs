use std::{
    fmt,
    ops::{Index, Range},
    sync::Arc,
};

use crate::{
    Parameter,
    problem::{Level, PackedRows},
    syntax::fold,
};

/// Rows that cover a model.
#[derive(Clone, PartialEq, Eq)]
pub struct Suite<V> {
    pub(crate) parameters: Arc<[Parameter<V>]>,
    pub(crate) rows: PackedRows,
    pub(crate) summary: Summary,
}

/// What a suite achieves.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Summary {
    /// The number of rows.
    pub rows: usize,
    /// The tuples that the rows hold.
    pub covered: u64,
    /// The possible tuples that they do not, which are none unless the rows had a budget.
    pub missing: u64,
    /// The tuples that no valid row can hold.
    pub impossible: u64,
    /// A number of rows that no complete suite can go below.
    pub lower_bound: usize,
    /// Whether it is proved that no suite is smaller.
    pub optimal: bool,
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { rows, covered, missing, impossible, lower_bound, optimal } = *self;
        let plural = |count| if count == 1 { "" } else { "s" };
        write!(f, "{rows} row{}{}", plural(rows as u64), if optimal { " (optimal)" } else { "" })?;
        write!(f, ", {covered} tuple{} covered", plural(covered))?;
        if missing > 0 {
            // Rounded down, so that it never reads 100%.
            let permille = u128::from(covered) * 1000 / (u128::from(covered) + u128::from(missing));
            write!(f, " ({}.{}%), {missing} missing", permille / 10, permille % 10)?;
        }
        write!(f, ", {impossible} impossible, lower bound {lower_bound}")
    }
}

impl<V> Suite<V> {
    /// The number of rows.
    pub fn len(&self) -> usize {
        self.rows.len()
    }

    /// Whether there are no rows, which is never so for a generated suite.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The columns, in the order of their declaration.
    pub fn parameters(&self) -> &[Parameter<V>] {
        &self.parameters
    }

    /// The rows, required ones first.
    pub fn rows(&self) -> Rows<'_, V> {
        Rows { suite: self, unread: 0..self.len() }
    }

    /// What the suite achieved when it was generated.
    pub fn summary(&self) -> Summary {
        self.summary
    }
}

impl<V: fmt::Debug> fmt::Debug for Suite<V> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self).finish()
    }
}

impl<'a, V> IntoIterator for &'a Suite<V> {
    type Item = Row<'a, V>;
    type IntoIter = Rows<'a, V>;

    fn into_iter(self) -> Rows<'a, V> {
        self.rows()
    }
}

/// The rows of a [`Suite`].
pub struct Rows<'a, V> {
    suite: &'a Suite<V>,
    unread: Range<usize>,
}

impl<'a, V> Iterator for Rows<'a, V> {
    type Item = Row<'a, V>;

    fn next(&mut self) -> Option<Row<'a, V>> {
        let Suite { parameters, rows, .. } = self.suite;
        self.unread.next().map(|row| Row { parameters, levels: rows.row(row).into() })
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.unread.size_hint()
    }
}

impl<V> ExactSizeIterator for Rows<'_, V> {}

/// One test case: a value for each parameter. Index it by name or by position.
#[derive(Clone, PartialEq, Eq)]
pub struct Row<'a, V> {
    pub(crate) parameters: &'a [Parameter<V>],
    pub(crate) levels: Box<[Level]>,
}

impl<'a, V> Row<'a, V> {
    /// The value of the parameter with this name, in any case.
    pub fn get(&self, name: &str) -> Option<&'a V> {
        let names = || self.parameters.iter().map(Parameter::name);
        let folded = || names().position(|known| fold(known) == fold(name));
        names().position(|known| known == name).or_else(folded).map(|column| self.value(column))
    }

    /// The values, in the order of the parameters.
    pub fn values(&self) -> impl ExactSizeIterator<Item = &'a V> {
        (0..self.levels.len()).map(|column| self.value(column))
    }

    /// Each parameter's name with its value.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (&'a str, &'a V)> {
        self.parameters.iter().map(Parameter::name).zip(self.values())
    }

    /// The position of each value in its parameter's list.
    pub fn indices(&self) -> impl ExactSizeIterator<Item = usize> {
        self.levels.iter().map(|&level| level as usize)
    }

    pub(crate) fn value(&self, column: usize) -> &'a V {
        &self.parameters[column].values()[self.levels[column] as usize]
    }
}

impl<V> Index<&str> for Row<'_, V> {
    type Output = V;

    fn index(&self, name: &str) -> &V {
        self.get(name).unwrap_or_else(|| panic!("there is no parameter `{name}`"))
    }
}

impl<V> Index<usize> for Row<'_, V> {
    type Output = V;

    fn index(&self, column: usize) -> &V {
        self.value(column)
    }
}

impl<V: fmt::Debug> fmt::Debug for Row<'_, V> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_map().entries(self.iter()).finish()
    }
}
