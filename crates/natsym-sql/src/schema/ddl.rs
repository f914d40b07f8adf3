//! Reads `CREATE TABLE` statements, as Spark and the dumps of common databases write them.
//!
//! Spark 3 has no syntax for keys, so it cannot do this. Types, `NOT NULL`, primary, unique and
//! foreign keys count, also when `ALTER TABLE` adds them. Other clauses and statements are passed over.

use testkit_model::Diagnostic;

use super::tokens::Tokens;
use super::{Column, Reference, Table, Type, position};

const CONSTRAINTS: &str =
    "constraint primary unique foreign check key index fulltext spatial exclude";

pub fn starts_constraint(word: &str) -> bool {
    CONSTRAINTS.split(' ').any(|it| it.eq_ignore_ascii_case(word))
}

pub fn read_tables(text: &str) -> Result<Vec<Table>, Diagnostic> {
    let (mut tokens, mut tables) = (Tokens::new(text)?, Vec::<Table>::new());
    while !tokens.peek(0).is_empty() {
        if tokens.accept("create") {
            let modifiers = "or replace external temporary temp global unlogged transient";
            while modifiers.split(' ').any(|it| tokens.accept(it)) {}
            if tokens.accept("table") {
                tokens.accept("if not exists");
                let first = tokens.peek(0);
                let table = table(&mut tokens)?;
                if tables.iter().any(|it| it.name.eq_ignore_ascii_case(&table.name)) {
                    return Err(
                        tokens.fault_at(first, format!("`{}` is described twice", table.name))
                    );
                }
                tables.push(table);
            }
        } else if tokens.accept("alter table") {
            tokens.accept("only");
            let name = last_name(&mut tokens)?;
            if let Some(table) = tables.iter_mut().find(|it| it.name.eq_ignore_ascii_case(&name)) {
                while tokens.accept("add") || tokens.accept(", add") {
                    tokens.accept("column");
                    element(&mut tokens, table)?;
                }
            }
        } else {
            tokens.take();
        }
    }
    if tables.is_empty() {
        return Err(Diagnostic::error("the schema has no `CREATE TABLE` statement"));
    }
    Ok(tables)
}

/// The last part of `catalog.database.table`.
fn last_name(tokens: &mut Tokens<'_>) -> Result<String, Diagnostic> {
    let mut name = tokens.name()?;
    while tokens.accept(".") {
        name = tokens.name()?;
    }
    Ok(name)
}

fn table(tokens: &mut Tokens<'_>) -> Result<Table, Diagnostic> {
    let mut table = Table { name: last_name(tokens)?, ..Table::default() };
    tokens.expect("(")?;
    while !tokens.accept(")") {
        element(tokens, &mut table)?;
        tokens.accept(",");
    }
    while !matches!(&*tokens.peek(0).to_lowercase(), ";" | "" | "create" | "alter") {
        // Hive's partition columns come with their types, and are columns too.
        if tokens.accept("partitioned by (") {
            while !matches!(tokens.peek(1), "," | ")" | "(" | "") && tokens.peek(0) != ")" {
                element(tokens, &mut table)?;
                tokens.accept(",");
            }
        }
        tokens.take();
    }
    Ok(table)
}

/// The names in the next brackets.
fn names<'t>(tokens: &mut Tokens<'t>) -> Result<Vec<(&'t str, String)>, Diagnostic> {
    while !matches!(tokens.peek(0), "(" | "") {
        tokens.take();
    }
    tokens.expect("(")?;
    let mut names = Vec::new();
    loop {
        names.push((tokens.peek(0), tokens.name()?));
        while !matches!(tokens.peek(0), "," | ")" | "") {
            tokens.skip();
        }
        if tokens.take() != "," {
            return Ok(names);
        }
    }
}

/// A column with its clauses, or a constraint of the whole table.
fn element(tokens: &mut Tokens<'_>, table: &mut Table) -> Result<(), Diagnostic> {
    // `key STRING` is a column, and MySQL's `KEY name (a, b)` is an index.
    let is_typed = Tokens::new(tokens.peek(1)).and_then(|mut it| Type::read(&mut it)).is_ok()
        && !tokens.peek(1).starts_with(['`', '"'])
        && (tokens.peek(2) != "(" || tokens.peek(3).parse::<u32>().is_ok());
    let mut columns = Vec::new();
    if !starts_constraint(tokens.peek(0)) || is_typed || tokens.peek(2) == "<" {
        let (first, name) = (tokens.peek(0), tokens.name()?);
        if position(&table.columns, &name).is_some() {
            return Err(
                tokens.fault_at(first, format!("`{}` has two columns called `{name}`", table.name))
            );
        }
        let (ty, longest) = Type::read(tokens)?;
        columns.push(table.columns.len());
        table.columns.push(Column { longest, ..Column::new(&name, ty) });
    }
    let is_column = !columns.is_empty();
    let listed = |tokens: &mut Tokens<'_>, table: &Table| {
        let names = names(tokens)?;
        let find = |(token, name): &(&str, String)| {
            position(&table.columns, name).ok_or_else(|| {
                tokens.fault_at(token, format!("`{}` has no column `{name}`", table.name))
            })
        };
        names.iter().map(find).collect::<Result<Vec<_>, _>>()
    };
    while !matches!(tokens.peek(0), "," | ")" | ";") {
        let is_primary = tokens.accept("primary key");
        if is_primary || tokens.accept("unique") {
            let key = if is_column { columns.clone() } else { listed(tokens, table)? };
            key.iter().for_each(|&at| table.columns[at].nullable &= !is_primary);
            table.keys.insert(if is_primary { 0 } else { table.keys.len() }, key);
        } else if tokens.accept("not null") {
            columns.iter().for_each(|&at| table.columns[at].nullable = false);
        } else if !is_column && tokens.accept("foreign key") {
            columns = listed(tokens, table)?;
        } else if tokens.accept("references") {
            let parent = last_name(tokens)?;
            let named = if tokens.peek(0) == "(" { names(tokens)? } else { Vec::new() };
            let parent_columns = named.into_iter().map(|it| it.1).collect();
            table.references.push(Reference { columns: columns.clone(), parent, parent_columns });
        } else if tokens.peek(0).is_empty() {
            return Err(tokens.fault(format!("the text ends within `{}`", table.name)));
        } else if is_column && is_next_column(tokens) {
            return Err(tokens.fault("expected `,` before this column"));
        } else {
            tokens.skip();
        }
    }
    Ok(())
}

/// Whether a name and a type follow, which would otherwise be passed over as an unknown clause.
fn is_next_column(tokens: &Tokens<'_>) -> bool {
    let (name, next) = (tokens.peek(0).to_lowercase(), tokens.peek(1));
    let is_clause = "default with without null unsigned collate set : comment as"
        .split(' ')
        .any(|it| it == name);
    !is_clause
        && !matches!(&*next.to_lowercase(), "character" | "binary")
        && next.starts_with(char::is_alphabetic)
        && Tokens::new(next).and_then(|mut it| Type::read(&mut it)).is_ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_keys_wherever_they_are_written() {
        let tables = read_tables(
            "DROP TABLE x; CREATE TABLE IF NOT EXISTS shop.`orders` (
               id int(11) unsigned NOT NULL AUTO_INCREMENT, key STRING, code character varying(8) UNIQUE,
               buyer BIGINT REFERENCES public.people, at timestamp with time zone DEFAULT now(),
               items ARRAY<STRUCT<sku: STRING, n: INT>> COMMENT 'a, b', KEY `date` (code), PRIMARY KEY (id)
             ) PARTITIONED BY (day DATE) STORED AS parquet;
             ALTER TABLE ONLY orders ADD CONSTRAINT two FOREIGN KEY (code, day) REFERENCES codes (a, b);",
        )
        .unwrap();
        let expected = "CREATE TABLE orders (\n  id INT NOT NULL,\n  `key` STRING,\n  code STRING,\n  buyer BIGINT,\n  \
                        at TIMESTAMP,\n  items ARRAY<STRUCT<sku: STRING, n: INT>>,\n  day DATE\n);\n";
        assert_eq!(tables[0].to_string(), expected);
        assert_eq!(read_tables(expected).unwrap()[0].to_string(), expected);
        assert_eq!(
            (&tables[0].keys, tables[0].columns[2].longest),
            (&vec![vec![0], vec![2]], Some(8))
        );
        let references = tables[0]
            .references
            .iter()
            .map(|it| (&*it.columns, &*it.parent, it.parent_columns.len()));
        assert_eq!(Vec::from_iter(references), [(&[3][..], "people", 0), (&[2, 6], "codes", 2)]);
    }

    #[test]
    fn names_the_fault() {
        let deep = format!("create table t (a {}int", "array<".repeat(9999));
        for (text, message) in [
            ("create table t (a int b int)", "expected `,` before this column"),
            ("create table t (a itn)", "`itn` is not a type that natsym knows"),
            ("create table t (a int, primary key (b))", "`t` has no column `b`"),
            ("create table t (a int, A int)", "`t` has two columns called `A`"),
            ("create table t (a int", "the text ends within `t`"),
            ("select 1", "the schema has no `CREATE TABLE` statement"),
            (&deep, "types nest more than 64 deep"),
        ] {
            assert_eq!(read_tables(text).unwrap_err().message, message);
        }
    }
}
