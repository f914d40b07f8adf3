//! The files that list an analyze test's children. They stand apart from `vvtest_util`, so that a
//! script that never asks does not pay to read them.

use std::io::{BufWriter, Write};
use std::path::Path;

use anyhow::Result;
use serde_json::{Map, Value as Json, json};

use super::Task;
use super::workdir::Workdir;
use crate::files::shell_quote;

pub const PYTHON_READER: &str = r#"def __getattr__(name):
    if name != "CHILDREN":
        raise AttributeError("module 'vvtest_util' has no attribute " + repr(name))
    import json
    with open(TESTROOT + "/" + _directory + "/vvtest_children.jsonl", encoding="utf-8") as lines:
        sys.modules[__name__].CHILDREN = [json.loads(line) for line in lines]
    return CHILDREN
"#;

pub const SHELL_READER: &str = "each_child() { . \"$VVTEST_EXECUTION_DIR/vvtest_children.sh\"; }\n";

pub fn write(task: &Task, workdir: &Workdir<'_>, root: &Path) -> Result<()> {
    let mut python = BufWriter::new(workdir.create("vvtest_children.jsonl")?);
    let mut shell = BufWriter::new(workdir.create("vvtest_children.sh")?);
    for child in &task.children {
        let (directory, captures) = (root.join(&child.directory), child.captures(root));
        let cells = || task.child_columns.iter().zip(&child.values);
        let parameters: Map<_, _> =
            cells().map(|((name, cast), value)| (name.clone(), cast.json(value))).collect();
        let line = json!({"directory": directory, "parameters": parameters, "captures": captures});
        writeln!(python, "{line}")?;
        write!(shell, "\"$@\" {}", shell_quote(&directory.to_string_lossy()))?;
        let captured = captures.iter().map(|(name, value)| match value {
            Json::String(text) => format!("{name}={text}"),
            other => format!("{name}={other}"),
        });
        for word in cells().map(|((name, _), value)| format!("{name}={value}")).chain(captured) {
            write!(shell, " {}", shell_quote(&word))?;
        }
        writeln!(shell, " || return")?;
    }
    Ok(python.flush().and(shell.flush())?)
}
