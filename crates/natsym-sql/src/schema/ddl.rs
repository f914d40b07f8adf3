//! Reads `CREATE TABLE` statements, as Spark and the dumps of common databases write them.
//!
//! Spark 3 has no syntax for keys, so it cannot do this. Types, `NOT NULL`, primary, unique and
//! foreign keys count, also when `ALTER TABLE` or `CREATE UNIQUE INDEX` adds them, and so do
//! PostgreSQL's own types and `INHERITS`. Other clauses and statements are passed over.

use std::collections::BTreeMap;

use testkit_model::Diagnostic;

use super::tokens::Tokens;
use super::{Column, Reference, Table, Type, position};

const CONSTRAINTS: &str =
    "constraint primary unique foreign check key index fulltext spatial exclude";

/// The types that the text itself defines, by their names in lower case, each with its length.
type OwnTypes = BTreeMap<String, (Type, Option<usize>)>;

pub fn starts_constraint(word: &str) -> bool {
    CONSTRAINTS.split(' ').any(|it| it.eq_ignore_ascii_case(word))
}

pub fn read_tables(text: &str) -> Result<Vec<Table>, Diagnostic> {
    let (mut tokens, mut tables) = (Tokens::of_dump(text)?, Vec::<Table>::new());
    let mut types = OwnTypes::new();
    while !tokens.peek(0).is_empty() {
        if tokens.accept("create") {
            let modifiers = "or replace external temporary temp global unlogged transient";
            while modifiers.split(' ').any(|it| tokens.accept(it)) {}
            if tokens.accept("table") {
                tokens.accept("if not exists");
                let first = tokens.peek(0);
                let table = table(&mut tokens, &types, &tables)?;
                if tables.iter().any(|it| it.name.eq_ignore_ascii_case(&table.name)) {
                    return Err(
                        tokens.fault_at(first, format!("`{}` is described twice", table.name))
                    );
                }
                tables.push(table);
            } else if tokens.accept("domain") {
                let name = last_name(&mut tokens)?.to_lowercase();
                tokens.accept("as");
                // One of an unknown type is a fault only in a column.
                types.extend(column_type(&mut tokens, &types).ok().map(|it| (name, it)));
            } else if tokens.accept("type") {
                // Spark reads an enum, or any other such type, as text.
                types.insert(last_name(&mut tokens)?.to_lowercase(), (Type::Text, None));
            } else if tokens.accept("unique index") {
                unique_index(&mut tokens, &mut tables);
            }
        } else if tokens.accept("alter table") {
            tokens.accept("if exists");
            tokens.accept("only");
            let name = last_name(&mut tokens)?;
            if let Some(table) = tables.iter_mut().find(|it| it.name.eq_ignore_ascii_case(&name)) {
                while tokens.accept("add") || tokens.accept(", add") {
                    tokens.accept("column");
                    element(&mut tokens, &types, table)?;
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

fn column_type(
    tokens: &mut Tokens<'_>,
    types: &OwnTypes,
) -> Result<(Type, Option<usize>), Diagnostic> {
    while tokens.peek(1) == "." {
        tokens.take();
        tokens.take();
    }
    let Some(own) = types.get(&tokens.peek(0).trim_matches('"').to_lowercase()) else {
        return Type::read(tokens);
    };
    tokens.take();
    Ok(Type::or_array(own.clone(), tokens))
}

/// Adds its key, unless it is on an expression or only on some rows.
fn unique_index(tokens: &mut Tokens<'_>, tables: &mut [Table]) -> Option<()> {
    while !matches!(tokens.peek(0), ";" | "") && !tokens.accept("on") {
        tokens.take();
    }
    tokens.accept("only");
    let name = last_name(tokens).ok()?;
    let table = tables.iter_mut().find(|it| it.name.eq_ignore_ascii_case(&name))?;
    let key: Option<_> =
        names(tokens).ok()?.iter().map(|it| position(&table.columns, &it.1)).collect();
    table.keys.extend(key.filter(|_| !tokens.accept("where")));
    Some(())
}

fn table(
    tokens: &mut Tokens<'_>,
    types: &OwnTypes,
    earlier: &[Table],
) -> Result<Table, Diagnostic> {
    let mut table = Table { name: last_name(tokens)?, ..Table::default() };
    tokens.expect("(")?;
    while !tokens.accept(")") {
        element(tokens, types, &mut table)?;
        tokens.accept(",");
    }
    if tokens.accept("inherits (") {
        let name = last_name(tokens)?;
        let parent = earlier.iter().find(|it| it.name.eq_ignore_ascii_case(&name));
        for column in parent.into_iter().flat_map(|it| &it.columns) {
            if position(&table.columns, &column.name).is_none() {
                table.columns.push(column.clone());
            }
        }
    }
    while !matches!(&*tokens.peek(0).to_lowercase(), ";" | "" | "create" | "alter") {
        // Hive's partition columns come with their types, and are columns too.
        if tokens.accept("partitioned by (") {
            while !matches!(tokens.peek(1), "," | ")" | "(" | "") && tokens.peek(0) != ")" {
                element(tokens, types, &mut table)?;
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
fn element(tokens: &mut Tokens<'_>, types: &OwnTypes, table: &mut Table) -> Result<(), Diagnostic> {
    // `key STRING` is a column, and MySQL's `KEY name (a, b)` is an index.
    let is_typed = Tokens::new(tokens.peek(1)).and_then(|mut it| Type::read(&mut it)).is_ok()
        && !tokens.peek(1).starts_with(['`', '"'])
        && (tokens.peek(2) != "(" || tokens.peek(3).parse::<u32>().is_ok());
    let has_compound_type = matches!(tokens.peek(2), "<" | ".");
    let mut columns = Vec::new();
    if !starts_constraint(tokens.peek(0)) || is_typed || has_compound_type {
        let (first, name) = (tokens.peek(0), tokens.name()?);
        if position(&table.columns, &name).is_some() {
            return Err(
                tokens.fault_at(first, format!("`{}` has two columns called `{name}`", table.name))
            );
        }
        let (ty, longest) = column_type(tokens, types)?;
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
        && !matches!(&*next.to_lowercase(), "character" | "binary" | "set")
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
    fn reads_what_pg_dump_writes() {
        let text = r#"SET standard_conforming_strings = on;
CREATE TYPE public.mood AS ENUM ('glad', 'sad');
CREATE DOMAIN public."Zip" AS character varying(5) CHECK ((VALUE <> '\'));
CREATE FUNCTION public.f() RETURNS void AS $_$ CREATE TEMP TABLE t (x odd); SELECT $$it's$$ $_$;
CREATE TABLE public.t (
    id integer NOT NULL, key public.mood DEFAULT 'sad'::public.mood, zip public."Zip", ip inet,
    tags character varying(9)[] DEFAULT ARRAY['a'::text, E'\''::text],
    seen timestamp(6) without time zone[], mail public.citext
);
CREATE TABLE public.u (CONSTRAINT in_context CHECK ((id > 0))) INHERITS (public.t);
COPY public.t (id, mail) FROM stdin;
1	O'Brien
\.
ALTER TABLE ONLY public.t ADD CONSTRAINT t_pkey PRIMARY KEY (id);
CREATE UNIQUE INDEX a ON public.t USING btree (zip, ip DESC);
CREATE UNIQUE INDEX b ON public.t USING btree (lower(mail));
CREATE UNIQUE INDEX c ON public.t USING btree (ip) WHERE (id > 0);"#;
        for text in [text.to_owned(), text.replace('\n', "\r\n")] {
            let tables = read_tables(&text).unwrap();
            let types = Vec::from_iter(tables[0].columns.iter().map(|it| it.ty.to_string()));
            assert_eq!(
                types.join(" "),
                "INT STRING STRING STRING ARRAY<STRING> ARRAY<TIMESTAMP> STRING"
            );
            assert_eq!(tables[0].keys, [vec![0], vec![2, 3]]);
            assert_eq!(tables[0].columns[2].longest, Some(5));
            assert_eq!(tables[1].columns, tables[0].columns);
        }
    }

    #[test]
    fn reads_what_mysql_and_spark_write() {
        let tables = read_tables(
            "# Ann's dump\nDELIMITER $$\n/*!40101 SET NAMES utf8 */;
             CREATE TABLE `a` (`s` set('x','y') CHARACTER SET utf8mb4 NOT NULL COMMENT 'it\\'s') ENGINE=InnoDB$$
             CREATE TABLE spark_catalog.default.b (\n  n BIGINT,\n  dt STRING)\nUSING parquet\nPARTITIONED BY (dt)
             CREATE TABLE spark_catalog.default.c (\n  n INT)\nTBLPROPERTIES (\n  'k' = 'v')",
        )
        .unwrap();
        assert_eq!(tables[0].to_string(), "CREATE TABLE a (\n  s STRING NOT NULL\n);\n");
        assert_eq!(Vec::from_iter(tables.iter().map(|it| it.columns.len())), [1, 2, 1]);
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
