use std::sync::Arc;

use crate::scalar::{Op, Prim, RowId, Term};

/// The lines of each input of a job. A table that is missing is empty.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Input {
    pub tables: Vec<Vec<Arc<str>>>,
    /// The whole text of each, if they come from files, whose lines may end in any way.
    pub texts: Vec<Arc<str>>,
}

impl Input {
    pub fn new<Row: AsRef<str>>(tables: &[Vec<Row>]) -> Self {
        Self {
            tables: tables
                .iter()
                .map(|rows| rows.iter().map(|row| row.as_ref().into()).collect())
                .collect(),
            texts: Vec::new(),
        }
    }

    pub fn table(&self, table: usize) -> &[Arc<str>] {
        self.tables.get(table).map_or(&[], Vec::as_slice)
    }

    pub fn get(&self, row: RowId) -> Option<&Arc<str>> {
        self.table(row.table).get(row.index)
    }

    /// Sets a row. Any gap before it is filled with copies.
    pub fn set(&mut self, row: RowId, text: Arc<str>) {
        self.tables.resize_with(self.tables.len().max(row.table + 1), Vec::new);
        let table = &mut self.tables[row.table];
        table.resize(table.len().max(row.index + 1), text.clone());
        table[row.index] = text;
    }

    pub fn push(&mut self, table: usize, text: Arc<str>) -> RowId {
        let row = RowId { table, index: self.table(table).len() };
        self.set(row, text);
        row
    }

    /// Adds copies of some rows of `other`, each at the end of its table.
    pub fn append(&mut self, other: &Self, rows: &[RowId]) {
        for row in rows {
            self.push(row.table, other.tables[row.table][row.index].clone());
        }
    }

    pub fn rows(&self) -> Vec<RowId> {
        let ids = |(table, rows): (usize, &Vec<_>)| {
            (0..rows.len()).map(move |index| RowId { table, index })
        };
        self.tables.iter().enumerate().flat_map(ids).collect()
    }

    pub fn size(&self) -> usize {
        self.tables.iter().map(Vec::len).sum()
    }

    /// The term's value on these rows, or `None` if it throws.
    pub fn value(&self, term: &Term) -> Option<Prim> {
        crate::effort::add(term.size().into());
        term.evaluate(&|term| match term.parts() {
            Some((Op::Row(row), _)) => self.get(row).cloned().map(Prim::Str),
            _ => None,
        })
    }

    pub fn satisfies(&self, condition: &Term) -> bool {
        self.value(condition).is_some_and(|value| value.is_true())
    }
}
