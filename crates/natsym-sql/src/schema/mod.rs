//! What a job's inputs look like: as `CREATE TABLE` says, or as the job's use of them suggests.

mod assume;
mod ddl;
mod tokens;
mod types;

use std::fmt;

pub use assume::{Assumptions, Lack};
pub use ddl::read_tables;
use natsym_core::natural::Values;
pub use tokens::statements;
pub use types::Type;

/// A column of a table, or a field of a struct.
#[derive(Clone, Debug)]
pub struct Column {
    pub name: String,
    pub ty: Type,
    pub nullable: bool,
    /// The `n` of `VARCHAR(n)`.
    pub longest: Option<usize>,
    /// What a config or a sample says of its values.
    pub given: Option<Values>,
}

#[derive(Clone, Debug, Default)]
pub struct Table {
    pub name: String,
    pub columns: Vec<Column>,
    /// The columns of the primary key, and of each `UNIQUE`.
    pub keys: Vec<Vec<usize>>,
    pub references: Vec<Reference>,
}

/// A foreign key.
#[derive(Clone, Debug)]
pub struct Reference {
    pub columns: Vec<usize>,
    pub parent: String,
    /// None stands for the parent's primary key.
    pub parent_columns: Vec<String>,
}

impl Column {
    pub fn new(name: &str, ty: Type) -> Self {
        Self { name: name.to_owned(), ty, nullable: true, longest: None, given: None }
    }
}

impl PartialEq for Column {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name && self.ty == other.ty
    }
}

/// Spark's names ignore case.
pub fn position(columns: &[Column], name: &str) -> Option<usize> {
    columns.iter().position(|it| it.name.eq_ignore_ascii_case(name))
}

fn quoted(name: &str) -> String {
    let is_plain = name.starts_with(|c: char| !c.is_ascii_digit())
        && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    if is_plain && !ddl::starts_constraint(name) {
        name.to_owned()
    } else {
        format!("`{}`", name.replace('`', "``"))
    }
}

/// Its columns as a `CREATE TABLE` statement.
impl fmt::Display for Table {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let line = |it: &Column| {
            format!(
                "  {} {}{}",
                quoted(&it.name),
                it.ty,
                if it.nullable { "" } else { " NOT NULL" }
            )
        };
        let lines = Vec::from_iter(self.columns.iter().map(line));
        writeln!(f, "CREATE TABLE {} (\n{}\n);", quoted(&self.name), lines.join(",\n"))
    }
}
