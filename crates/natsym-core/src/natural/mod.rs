//! What the rows of each input look like: the config's word where it has one, and otherwise what
//! the job's own use of a column suggests.

mod guess;
mod matching;
mod table;
mod usage;
mod values;
pub mod words;

pub use crate::random::Random;
pub use guess::guess;
pub use table::{Column, Table};
pub use usage::{Shape, Usage, separator};
pub use values::{Numbers, Stretch, Values};

use crate::Input;
use crate::config::Config;
use crate::scalar::RowId;

#[derive(Debug, Default)]
pub struct Schema {
    tables: Vec<Table>,
    unknown: Table,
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
