//! The columns of one input, and natural rows of them.

use std::sync::Arc;

use super::values::Values;
use super::words;
use crate::random::Random;
use crate::scalar::text;

#[derive(Debug)]
pub struct Table {
    /// Each pattern by which the job splits a row into its columns. None if it is one column.
    pub patterns: Vec<String>,
    pub separator: String,
    pub columns: Vec<Column>,
}

#[derive(Debug)]
pub struct Column {
    pub values: Values,
    /// The config gave it.
    pub is_given: bool,
}

impl Default for Table {
    fn default() -> Self {
        Self {
            patterns: Vec::new(),
            separator: String::new(),
            columns: vec![Column { values: words::nouns(), is_given: false }],
        }
    }
}

impl Table {
    pub fn row(&self, random: &mut Random) -> Arc<str> {
        (0..self.columns.len())
            .map(|column| self.cell(column, random))
            .collect::<Vec<_>>()
            .join(&self.separator)
            .into()
    }

    /// A value for a column, which holds no separator.
    pub fn cell(&self, column: usize, random: &mut Random) -> String {
        let cell = self.columns[column.min(self.columns.len() - 1)].values.sample(random);
        let Some(pattern) = self.patterns.first() else { return cell };
        let is_whole =
            |cell: &str| text::pieces(cell, pattern, -1).is_ok_and(|pieces| pieces.len() == 1);
        if is_whole(&cell) {
            return cell;
        }
        let stand_in = if self.separator == "," { "<comma>" } else { "_" };
        let options = [
            format!("\"{cell}\""),
            cell.replace(&self.separator, stand_in),
            cell.replace(|c: char| !c.is_alphanumeric(), ""),
        ];
        options.into_iter().find(|option| is_whole(option)).unwrap_or(cell)
    }
}
