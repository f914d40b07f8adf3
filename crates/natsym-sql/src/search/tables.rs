//! Keeps a test's rows true to the schema, and few.

use natsym_core::natural::Random;

use super::Context;
use crate::plan::Origin;
use crate::schema::{Reference, Table, position};
use crate::{Program, Row, Value};

pub type Tables = Vec<Vec<Row>>;

/// The most parents that are added for one witness, as foreign keys may go round in a circle.
const MOST_PARENTS: usize = 200;

/// A foreign key between two of the job's inputs.
pub struct Link {
    child: usize,
    parent: usize,
    /// Each column of the child, with the parent's.
    columns: Vec<(usize, usize)>,
}

pub fn links(program: &Program) -> Vec<Link> {
    let tables = &program.tables;
    let references = tables
        .iter()
        .enumerate()
        .flat_map(|(at, table)| table.references.iter().map(move |it| (at, it)));
    let link = |(child, reference): (usize, &Reference)| {
        let parent =
            tables.iter().position(|it| it.name.eq_ignore_ascii_case(&reference.parent))?;
        let named: Option<Vec<_>> = reference
            .parent_columns
            .iter()
            .map(|it| position(&tables[parent].columns, it))
            .collect();
        let key =
            named.filter(|it| !it.is_empty()).or_else(|| tables[parent].keys.first().cloned())?;
        Some(Link { child, parent, columns: reference.columns.iter().copied().zip(key).collect() })
    };
    references.filter_map(link).collect()
}

pub fn size(tables: &Tables) -> usize {
    tables.iter().map(Vec::len).sum()
}

impl Link {
    fn is_orphan(&self, row: &Row, tables: &Tables) -> bool {
        let is_parent =
            |other: &Row| self.columns.iter().all(|&(own, theirs)| row[own] == other[theirs]);
        self.columns.iter().all(|it| !row[it.0].is_null())
            && !tables[self.parent].iter().any(is_parent)
    }
}

impl Context<'_> {
    pub(super) fn natural_row(&self, table: usize, random: &mut Random) -> Row {
        self.nature.domains[table].iter().map(|it| it.draw(random)).collect()
    }

    fn orphan(&self, tables: &Tables) -> Option<(&Link, Row)> {
        self.links.iter().find_map(|link| {
            Some((link, tables[link.child].iter().find(|it| link.is_orphan(it, tables))?.clone()))
        })
    }

    /// Whether all keys and foreign keys hold.
    pub(super) fn is_valid(&self, tables: &Tables) -> bool {
        let clash = |key: &[usize], a: &Row, b: &Row| {
            key.iter().all(|&at| !a[at].is_null() && a[at] == b[at])
        };
        let is_unique = |key: &[usize], rows: &[Row]| {
            (1..rows.len()).all(|at| !rows[..at].iter().any(|it| clash(key, it, &rows[at])))
        };
        let mut each = self.program.tables.iter().zip(tables);
        each.all(|(table, rows)| table.keys.iter().all(|key| is_unique(key, rows)))
            && self.orphan(tables).is_none()
    }

    /// How many rows repeat what is likely the key of a table that declares none: its first
    /// column, if that is `id` or named after it. Such rows are seldom natural, and their faults can cancel out.
    fn repeats(&self, tables: &Tables) -> usize {
        let has_likely_key = |&table: &usize| {
            let Table { name, columns, keys, .. } = &self.program.tables[table];
            let (first, stem) = (
                columns[0].name.to_lowercase(),
                String::from_iter(name.to_lowercase().chars().take(4)),
            );
            keys.is_empty() && (first == "id" || first.contains(&stem))
        };
        let repeats = |rows: &Vec<Row>| {
            (1..rows.len()).filter(|&at| rows[..at].iter().any(|it| it[0] == rows[at][0])).count()
        };
        (0..tables.len()).filter(has_likely_key).map(|table| repeats(&tables[table])).sum()
    }

    /// Adds the rows that foreign keys point to. Their own foreign keys take rows that are there.
    pub(super) fn add_parents(&self, tables: &mut Tables, random: &mut Random) {
        for _ in 0..MOST_PARENTS {
            let Some((link, orphan)) = self.orphan(tables) else { return };
            let mut parent = self.natural_row(link.parent, random);
            let adopt = |parent: &mut Row| {
                link.columns.iter().for_each(|&(own, theirs)| parent[theirs] = orphan[own].clone())
            };
            adopt(&mut parent);
            for further in self.links.iter().filter(|it| it.child == link.parent) {
                let known = tables[further.parent]
                    .first()
                    .cloned()
                    .or((further.parent == link.parent).then(|| parent.clone()));
                known.iter().for_each(|known| {
                    further
                        .columns
                        .iter()
                        .for_each(|&(own, theirs)| parent[own] = known[theirs].clone())
                });
            }
            adopt(&mut parent);
            tables[link.parent].push(parent);
        }
    }

    /// Gives the columns that nothing uses their values.
    pub(super) fn fill(&self, tables: &mut Tables, random: &mut Random) {
        for (table, rows) in tables.iter_mut().enumerate() {
            for (at, domain) in self.nature.domains[table]
                .iter()
                .enumerate()
                .filter(|it| !self.nature.is_used[table][it.0])
            {
                rows.iter_mut().for_each(|row| row[at] = domain.draw(random));
            }
        }
    }

    /// Takes a row out, and points the keys that led to it at an earlier row of its table instead.
    /// The first `kept` rows of each table stay as they are.
    fn merged(
        &self,
        tables: &Tables,
        kept: &[usize],
        table: usize,
        [into, from]: [usize; 2],
    ) -> Tables {
        let mut tables = tables.clone();
        let (gone, stays) = (tables[table].remove(from), tables[table][into].clone());
        let keys = |table: usize| {
            self.nature
                .keys
                .iter()
                .filter(move |it| it.table == table && it.path.len() == 1)
                .map(|it: &Origin| it.path[0])
        };
        let moves = Vec::from_iter(
            keys(table)
                .filter(|&at| !gone[at].is_null())
                .map(|at| (&gone[at], &stays[at], &self.program.tables[table].columns[at].ty)),
        );
        for (other, rows) in tables.iter_mut().enumerate() {
            for at in keys(other) {
                let column = &self.program.tables[other].columns[at];
                for cell in rows[kept[other]..].iter_mut().map(|row| &mut row[at]) {
                    let found = moves.iter().find(|it| {
                        it.0 == cell && *it.2 == column.ty && (column.nullable || !it.1.is_null())
                    });
                    *cell = Value::clone(found.map_or(cell, |it| it.1));
                }
            }
        }
        tables
    }

    /// Merges each row past the first `kept` of its table into an earlier one, as long
    /// as the tables still `serve`.
    pub(super) fn thin(
        &self,
        mut tables: Tables,
        kept: &[usize],
        serve: impl Fn(&Tables) -> bool,
    ) -> Tables {
        /// How many earlier rows are tried for each, from the most alike on.
        const TRIES: usize = 2;
        for table in 0..tables.len() {
            for from in (kept[table].max(1)..tables[table].len()).rev() {
                let (rows, is_used) = (&tables[table], &self.nature.is_used[table]);
                let differences = |into: &usize| {
                    (0..is_used.len())
                        .filter(|&at| is_used[at] && rows[*into][at] != rows[from][at])
                        .count()
                };
                let mut likeliest = Vec::from_iter(0..from);
                likeliest.sort_by_cached_key(differences);
                let mut options = likeliest
                    .into_iter()
                    .take(TRIES)
                    .map(|into| self.merged(&tables, kept, table, [into, from]));
                if let Some(fewer) = options.find(|it| {
                    self.is_valid(it) && self.repeats(it) <= self.repeats(&tables) && serve(it)
                }) {
                    tables = fewer;
                }
            }
        }
        tables
    }
}
