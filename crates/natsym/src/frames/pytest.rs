//! A suite as a pytest module that needs nothing of natsym.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::path::Path;

use natsym_sql::Value;
use natsym_sql::schema::Type;
use serde_json::json;

use super::job::Language;
use super::{Rows, Suite};
use crate::suite::seal::{check_replaceable, is_sealed, sealed};
use crate::suite::write_atomically;
use crate::{Error, ErrorKind};

const SHARED: &str = include_str!("bridge/natsym_shared.py");
const HARNESS: &str = include_str!("bridge/pytest_harness.py");

/// JSON's spelling of text is Python's too.
fn quoted(text: &str) -> String {
    json!(text).to_string()
}

/// What has no exact literal, such as a date or a decimal, is text.
fn literal(value: &Value, ty: &Type) -> String {
    let joined = |items: Vec<String>| items.join(", ");
    match (value, ty) {
        (Value::Null, _) => "None".into(),
        (Value::Bool(it), _) => if *it { "True" } else { "False" }.into(),
        (Value::Decimal(..), _) => quoted(&value.spelt(ty)),
        (Value::List(items), Type::Array(element)) => {
            format!("[{}]", joined(items.iter().map(|it| literal(it, element)).collect()))
        }
        (Value::List(items), Type::Struct(fields)) => {
            format!(
                "{{{}}}",
                joined(
                    items
                        .iter()
                        .zip(fields)
                        .map(|(it, field)| format!(
                            "{}: {}",
                            quoted(&field.name),
                            literal(it, &field.ty)
                        ))
                        .collect()
                )
            )
        }
        (Value::List(pairs), Type::Map(keys, values)) => {
            let pairs = pairs
                .iter()
                .filter_map(Value::list)
                .map(|it| format!("{}: {}", literal(&it[0], keys), literal(&it[1], values)));
            format!("{{{}}}", joined(pairs.collect()))
        }
        _ => value.json(ty, true),
    }
}

/// The rows as a list, a line for each.
fn rows(rows: &Rows) -> String {
    let ty = rows.row_type();
    let lines = rows
        .parsed()
        .unwrap_or_default()
        .into_iter()
        .map(|it| format!("\n                {},", literal(&Value::from_iter(it), &ty)));
    if rows.lines.is_empty() {
        "[]".into()
    } else {
        format!("[{}\n            ]", String::from_iter(lines))
    }
}

fn schema(rows: &Rows) -> String {
    let column = |it: &super::session::Described| {
        format!(
            "`{}` {}{}",
            it.name.replace('`', "``"),
            it.ty,
            if it.nullable { "" } else { " NOT NULL" }
        )
    };
    quoted(&Vec::from_iter(rows.columns.iter().map(column)).join(", "))
}

/// A Python file without its heading, and without what an emitted module has in another place.
fn body(file: &str) -> String {
    let is_elsewhere = |line: &str| {
        ["__future__", "natsym_shared", "module's head"].iter().any(|it| line.contains(it))
    };
    let lines = file.lines().skip(1).filter(|it| !is_elsewhere(it));
    lines.flat_map(|it| [it, "\n"]).collect()
}

impl Suite {
    /// What the pytest module is called, such as `test_etl.py`.
    pub fn pytest_name(&self) -> String {
        let stem = self.job.path.file_stem().unwrap_or_default().to_string_lossy();
        let name = if self.job.entry.is_empty() {
            stem.into_owned()
        } else {
            format!("{stem}_{}", self.job.entry)
        };
        format!("test_{}.py", name.replace(|c: char| !c.is_ascii_alphanumeric(), "_"))
    }

    /// Fails if [`Suite::write_pytest`] would, as `path` holds anything but an unedited module.
    pub fn check_pytest(path: &Path) -> Result<(), Error> {
        check_replaceable(path, is_sealed)
    }

    /// Writes the tests of a Python or SQL job as a module that needs only pyspark and pytest.
    pub fn write_pytest(&self, path: &Path) -> Result<(), Error> {
        if !matches!(self.job.language, Language::Python | Language::Sql) {
            return Err(Error::plain(ErrorKind::Job, "pytest can run only a Python or SQL job")
                .help("check this one with `natsym verify`"));
        }
        let whole = |it: &Path| it.canonicalize().map_err(Error::io("read", it));
        let folder = whole(&path.with_file_name("."))?;
        let job = pathdiff::diff_paths(whole(&self.job.path)?, folder)
            .unwrap_or_else(|| self.job.path.clone());
        let mut text = format!(
            "\"\"\"Tests that natsym made. The expected rows come from {}.\"\"\"\n\n",
            self.spark
        );
        text += "from __future__ import annotations\n\n";
        let (job, entry) = (quoted(&job.to_string_lossy()), quoted(&self.job.entry));
        _ = writeln!(
            text,
            "JOB = {job}\nENTRY = {entry}\nARGS = {}\nINPUTS = {{",
            json!(self.job.args)
        );
        let inputs = BTreeMap::from_iter(
            self.tests.iter().flat_map(|it| &it.inputs).map(|it| (&it.name, it)),
        );
        for input in inputs.into_values() {
            _ = writeln!(
                text,
                "    {}: ({}, {}),",
                quoted(&input.name),
                quoted(&input.source),
                schema(input)
            );
        }
        text += "}\n";
        for test in &self.tests {
            _ = writeln!(text, "\n\ndef test_{}(natsym_spark):", test.name.replace('-', "_"));
            test.condition
                .iter()
                .for_each(|it| _ = writeln!(text, "    # {}", it.replace(char::is_control, " ")));
            text += "    check(\n        natsym_spark,\n        inputs={\n";
            test.inputs.iter().for_each(|it| {
                _ = writeln!(text, "            {}: {},", quoted(&it.name), rows(it))
            });
            text += "        },\n        results=[\n";
            // `isEmpty` and `rdd` show in what the job does next.
            for result in
                test.results.iter().filter(|it| !matches!(&*it.source, "tested" | "converted"))
            {
                let certainty = &result.certainty;
                let flags = [
                    ("ordered", certainty.ordered),
                    ("open_arrays", certainty.open_arrays),
                    ("open_count", certainty.open_count),
                ];
                let mut options = String::from_iter(
                    flags.iter().filter(|it| it.1).map(|it| format!(", {}=True", it.0)),
                );
                options.extend(
                    (!certainty.open_columns.is_empty())
                        .then(|| format!(", open_columns={:?}", certainty.open_columns)),
                );
                _ = writeln!(
                    text,
                    "            Result({}, {}, {}, {}, {}{options}),",
                    quoted(&result.source),
                    quoted(&result.name),
                    quoted(&result.target),
                    schema(result),
                    rows(result)
                );
            }
            text += "        ],\n";
            for it in test.throws.iter() {
                _ = writeln!(text, "        throws={},", quoted(it));
            }
            text += "    )\n";
        }
        _ = write!(
            text,
            "\n\n# The rest runs the job on a test's rows.\n{}{}\n",
            body(SHARED),
            body(HARNESS)
        );
        Self::check_pytest(path).and_then(|()| write_atomically(path, &sealed(&text, "# ")))
    }
}
