//! What the rows of each input look like: the config's word where it has one, and otherwise what
//! the job's own use of a column suggests.

mod guess;
mod matching;
mod usage;
mod values;
pub mod words;

use std::sync::Arc;

pub use guess::guess;
pub use usage::{Shape, Usage, separator};
pub use values::{Numbers, Stretch, Values};

use crate::Input;
use crate::config::Config;
use crate::scalar::{RowId, text};

pub type Random = rand_chacha::ChaCha8Rng;

#[derive(Debug, Default)]
pub struct Schema {
    tables: Vec<Table>,
    unknown: Table,
}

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

impl Schema {
    pub fn new(config: &Config, usage: &Usage, inputs: usize) -> Self {
        Self {
            tables: (0..inputs)
                .map(|input| guess::table(config.columns(input), usage.row(input)))
                .collect(),
            unknown: Table::default(),
        }
    }

    /// The number of cells that lie outside what the config gives for their column.
    pub fn strays(&self, input: &Input) -> usize {
        let in_row = |row: RowId| {
            let (table, line) = (self.table(row.table), &input.tables[row.table][row.index]);
            let cells = line.splitn(table.columns.len(), &*table.separator).zip(&table.columns);
            cells.filter(|(cell, column)| column.is_given && !column.values.admits(cell)).count()
        };
        input.rows().into_iter().map(in_row).sum()
    }

    pub fn widths(&self) -> Vec<usize> {
        self.tables.iter().map(|table| table.columns.len()).collect()
    }

    pub fn table(&self, input: usize) -> &Table {
        self.tables.get(input).unwrap_or(&self.unknown)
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
