//! Works out the columns of inputs that have no schema.
//!
//! Spark says what a run lacked, and this adds it to the likeliest input. If the next run lacks the
//! same, the column goes to the next input instead. Columns start as text; once the job runs, each
//! takes the type to which Spark converts it unasked.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::{Column, Table, Type, position};
use crate::Program;

/// The step of a path that stands for an array's element.
const ELEMENT: &str = "[]";

/// A column, a field or a type that Spark did not find.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
pub struct Lack {
    path: Vec<String>,
    #[serde(rename = "type")]
    ty: Option<String>,
    /// The inputs that it may belong to.
    inputs: Vec<String>,
}

#[derive(Default)]
pub struct Assumptions {
    /// The inputs that have been given each lack in turn, and whether that made a new column.
    tried: BTreeMap<Lack, Vec<(String, bool)>>,
}

/// How well a column's name fits a table's: `order_id` and `o_total` fit `orders`.
fn affinity(column: &str, table: &str) -> usize {
    let (column, table) = (column.to_lowercase(), table.to_lowercase());
    let word = column.split('_').next().unwrap_or_default();
    table
        .split('_')
        .filter(|it| it.starts_with(word) || word.starts_with(it.trim_end_matches('s')))
        .count()
}

/// Makes the path exist below a value of this type, and gives its end the type `wanted`.
fn extend(ty: &mut Type, path: &[String], wanted: Option<&Type>) {
    let Some((step, rest)) = path.split_first() else {
        *ty = match (wanted, &*ty) {
            // Its fields were found before it was known to be many.
            (Some(Type::Array(_)), Type::Struct(_)) => Type::Array(ty.clone().into()),
            _ => wanted.unwrap_or(ty).clone(),
        };
        return;
    };
    match ty {
        Type::Array(element) => extend(element, if step == ELEMENT { rest } else { path }, wanted),
        Type::Map(_, value) => extend(value, rest, wanted),
        Type::Struct(fields) if step != ELEMENT => {
            let at = position(fields, step).unwrap_or_else(|| {
                fields.push(Column::new(step, Type::Text));
                fields.len() - 1
            });
            extend(&mut fields[at].ty, rest, wanted);
        }
        _ => {
            *ty = if step == ELEMENT {
                Type::Array(ty.clone().into())
            } else {
                Type::Struct(Vec::new())
            };
            extend(ty, path, wanted);
        }
    }
}

/// The names of `_c3` and the columns before it, as a file without a header has them.
fn numbered_up_to(name: &str) -> Vec<String> {
    let last = name.strip_prefix("_c").and_then(|it| it.parse::<u8>().ok());
    last.into_iter().flat_map(|last| 0..=last).map(|at| format!("_c{at}")).collect()
}

impl Assumptions {
    /// Mends what a run lacked, and tells whether another run is worth trying.
    pub fn mend(&mut self, tables: &mut [Table], lacks: &[Lack]) -> bool {
        let mut is_changed = false;
        for (at, lack) in lacks.iter().enumerate() {
            is_changed |= !lacks[..at].contains(lack) && self.mend_one(tables, lack);
        }
        is_changed
    }

    fn mend_one(&mut self, tables: &mut [Table], lack: &Lack) -> bool {
        let mut key = lack.clone();
        key.inputs.sort();
        let (tried, name) = (self.tried.entry(key).or_default(), &lack.path[0]);
        let untried = lack.inputs.iter().filter(|input| tried.iter().all(|it| it.0 != **input));
        let Some(input) = untried.rev().max_by_key(|input| affinity(name, input)) else {
            return false;
        };
        if let Some((last, true)) = tried.last()
            && let Some(table) = tables.iter_mut().find(|it| it.name == *last)
        {
            table.columns.retain(|it| it.name != *name);
        }
        let Some(table) = tables.iter_mut().find(|it| it.name == *input) else { return false };
        tried.push((input.clone(), position(&table.columns, name).is_none()));
        let mut row = Type::Struct(std::mem::take(&mut table.columns));
        for it in numbered_up_to(name) {
            extend(&mut row, &[it], None);
        }
        extend(&mut row, &lack.path, lack.ty.as_deref().map(Type::parse).as_ref());
        if let Type::Struct(columns) = row {
            table.columns = columns;
        }
        true
    }

    /// Gives a table's text columns the types that the job takes them for. Tells whether any changed.
    pub fn retype(
        table: &mut Table,
        index: usize,
        program: &Program,
        wants_numbers: &dyn Fn(u64, usize) -> bool,
    ) -> bool {
        let mut is_changed = false;
        'conversions: for (origin, wanted) in
            program.conversions(wants_numbers).into_iter().filter(|it| it.0.table == index)
        {
            let mut ty = &mut table.columns[origin.path[0]].ty;
            for &field in &origin.path[1..] {
                ty = innermost(ty);
                // A field of JSON text has the type that the job gives it.
                let Type::Struct(fields) = ty else { continue 'conversions };
                ty = &mut fields[field].ty;
            }
            let ty = innermost(ty);
            // Where a column is used in two ways, the finer type serves both.
            let is_finer = matches!(
                (&*ty, &wanted),
                (Type::Text, _)
                    | (Type::Int(_), Type::Double | Type::Decimal { .. })
                    | (Type::Date, Type::Timestamp { .. })
            );
            if is_finer {
                (*ty, is_changed) = (wanted, true);
            }
        }
        is_changed
    }
}

fn innermost(ty: &mut Type) -> &mut Type {
    match ty {
        Type::Array(inner) | Type::Map(_, inner) => innermost(inner),
        _ => ty,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_column_that_does_not_help_moves_to_the_next_input() {
        let lack = |path: &str| Lack {
            path: path.split('.').map(str::to_owned).collect(),
            ty: None,
            inputs: vec!["people".into(), "orders".into()],
        };
        let mut tables =
            ["people", "orders"].map(|name| Table { name: name.into(), ..Table::default() });
        let mut assumptions = Assumptions::default();
        assert!(
            assumptions
                .mend(&mut tables, &[lack("order_id"), lack("items.[].sku"), lack("order_id")])
        );
        assert!(assumptions.mend(&mut tables, &[lack("items.[].sku")]));
        assert!(!assumptions.mend(&mut tables, &[lack("items.[].sku")]));
        assert!(tables[0].columns.is_empty());
        let expected =
            "CREATE TABLE orders (\n  order_id STRING,\n  items ARRAY<STRUCT<sku: STRING>>\n);\n";
        assert_eq!(tables[1].to_string(), expected);
    }
}
