//! `vvtest_util.py` and `vvtest_util.sh`. Each value is written as a literal, and so stays data.

use std::fmt::Write;
use std::path::Path;

use testkit_model::Value;

use super::{Grant, Launcher, Task, children};
use crate::Status;
use crate::files::shell_quote;
use crate::suite::Cast;

/// A value as Python reads it, and as the shell's text.
struct Literal {
    python: String,
    shell: String,
}

impl Literal {
    fn text(text: &str) -> Self {
        // A JSON string is a Python string.
        Self { python: serde_json::Value::from(text).to_string(), shell: text.to_owned() }
    }

    fn number(number: impl ToString) -> Self {
        Self { python: number.to_string(), shell: number.to_string() }
    }

    fn flag(is_set: bool) -> Self {
        Self {
            python: if is_set { "True" } else { "False" }.to_owned(),
            shell: u8::from(is_set).to_string(),
        }
    }

    fn parameter(value: &Value, cast: Cast) -> Self {
        let text = Self::text(value.as_str());
        let python = match (cast, value.as_str().parse::<i128>(), value.as_str().parse::<f64>()) {
            (Cast::Int, Ok(integer), _) => integer.to_string(),
            (Cast::Float, _, Ok(float)) if float.is_finite() => format!("{float:?}"),
            (Cast::Int, ..) => format!("(0).__class__({})", text.python),
            (Cast::Float, ..) => format!("(0.0).__class__({})", text.python),
            _ => return text,
        };
        Self { python, ..text }
    }

    fn list(items: impl Iterator<Item = Self>, separator: &str) -> Self {
        let mut list = Self { python: "[".to_owned(), shell: String::new() };
        for (at, item) in items.enumerate() {
            list.python.extend([if at > 0 { ", " } else { "" }, &item.python]);
            list.shell.extend([if at > 0 { separator } else { "" }, &item.shell]);
        }
        list.python.push(']');
        list
    }

    fn words(words: &[String]) -> Self {
        Self::list(words.iter().map(|it| Self::text(it)), " ")
    }
}

const PYTHON_KEYWORDS: &str = "False None True and as assert async await break class continue def del \
    elif else except finally for from global if import in is lambda nonlocal not or pass raise \
    return try while with yield __debug__";

/// The text of the two files.
pub struct Scripts {
    pub python: String,
    pub shell: String,
}

impl Scripts {
    fn set(&mut self, name: &str, value: Literal) {
        let _ = writeln!(self.python, "{name} = {}", value.python);
        let _ = writeln!(self.shell, "{name}={}", shell_quote(&value.shell));
    }

    pub fn new(task: &Task, grant: &Grant, source: &Path, launcher: &Launcher<'_>) -> Self {
        let (settings, options) = (&launcher.session.settings, launcher.options);
        let root = launcher.results.root.to_string_lossy();
        let mut out = Self { python: "import os, sys\n".to_owned(), shell: String::new() };
        for (name, text) in [
            ("NAME", &*task.name),
            ("TESTID", &task.id),
            ("PLATFORM", &settings.platform),
            ("COMPILER", &settings.compiler),
            ("VVTESTSRC", &launcher.support),
            ("TESTROOT", &root),
            ("PROJECT", &settings.project),
            ("SRCDIR", &source.to_string_lossy()),
        ] {
            out.set(name, Literal::text(text));
        }
        out.set("OPTIONS", Literal::words(&settings.options_on));
        out.set("OPTIONS_OFF", Literal::words(&settings.options_off));
        out.set("TIMEOUT", Literal::number(task.timeout));
        out.set("KEYWORDS", Literal::words(&task.keywords));
        out.set("CONFIGDIR", Literal::list(launcher.config_dirs().map(Literal::text), ":"));
        out.set("diff_exit_status", Literal::number(Status::DIFF_EXIT));
        out.set("skip_exit_status", Literal::number(Status::SKIP_EXIT));
        out.set("is_analyze", Literal::flag(task.child_values.is_some()));
        out.set("is_baseline", Literal::flag(options.is_baseline));
        out.set("is_analysis_only", Literal::flag(options.analysis_only));
        out.python.push_str("opt_analyze = '--execute-analysis-sections' in sys.argv[1:]\n");

        let directories = |all: &[String]| {
            Literal::list(all.iter().map(|it| Literal::text(&format!("{root}/{it}"))), " ")
        };
        out.set("DEPDIRS", directories(&task.dependencies));
        let by_pattern = task
            .dependencies_by_pattern
            .iter()
            .map(|(pattern, all)| (&**pattern, directories(all)));
        let _ = writeln!(out.python, "DEPDIRMAP = {}", dictionary(by_pattern).python);
        for (name, ids, total) in [
            ("np", &grant.cores, grant.total.cores),
            ("ndevice", &grant.devices, grant.total.devices),
        ] {
            out.set(&format!("RESOURCE_{name}"), Literal::number(ids.len()));
            out.set(
                &format!("RESOURCE_IDS_{name}"),
                Literal::list(ids.iter().map(Literal::number), " "),
            );
            out.set(
                &format!("RESOURCE_TOTAL_{name}"),
                Literal::number(if ids.is_empty() { 0 } else { total }),
            );
        }
        out.parameters(task);
        if task.child_values.is_some() {
            let _ = writeln!(out.python, "_directory = {}", Literal::text(&task.directory).python);
            out.python.push_str(children::PYTHON_READER);
            out.shell.push_str(children::SHELL_READER);
        }

        let _ = writeln!(out.shell, "PYTHONEXE={}", shell_quote(launcher.session.python.program()));
        let _ = writeln!(
            out.shell,
            "export VVTEST_EXECUTION_DIR={}",
            shell_quote(&format!("{root}/{}", task.directory))
        );
        for library in &launcher.shell_libraries {
            let _ = writeln!(out.shell, ". {}", shell_quote(library));
        }
        out
    }

    fn parameters(&mut self, task: &Task) {
        let own =
            || task.parameters.iter().map(|it| (&*it.name, Literal::parameter(&it.value, it.cast)));
        self.set("PARAM_DICT", dictionary(own()));
        for (name, value) in own() {
            if PYTHON_KEYWORDS.split(' ').any(|it| it == name) {
                let _ = writeln!(
                    self.python,
                    "sys.modules[__name__].__dict__['{name}'] = {}",
                    value.python
                );
                let _ = writeln!(self.shell, "{name}={}", shell_quote(&value.shell));
            } else {
                self.set(name, value);
            }
        }
        let pairs: Vec<_> =
            own().map(|(name, value)| shell_quote(&format!("{name}={}", value.shell))).collect();
        let _ = writeln!(self.shell, "_vvrun_with_parameters() {{ \"$@\" {}; }}", pairs.join(" "));
        for values in task.child_values.iter().flatten() {
            let row = |row: &Vec<Value>| match (&row[..], &values.columns[..]) {
                ([value], [(_, cast)]) => Literal::parameter(value, *cast),
                (row, columns) => Literal::list(
                    row.iter().zip(columns).map(|(it, column)| Literal::parameter(it, column.1)),
                    "/",
                ),
            };
            let names: Vec<&str> = values.columns.iter().map(|it| &*it.0).collect();
            self.set(
                &format!("PARAM_{}", names.join("_")),
                Literal::list(values.rows.iter().map(row), " "),
            );
        }
    }
}

fn dictionary<'a>(items: impl Iterator<Item = (&'a str, Literal)>) -> Literal {
    let item = |(key, value): (&str, Literal)| {
        (
            format!("{}: {}", Literal::text(key).python, value.python),
            format!("{key}/{}", value.shell),
        )
    };
    let (python, shell): (Vec<_>, Vec<_>) = items.map(item).unzip();
    Literal { python: format!("{{{}}}", python.join(", ")), shell: shell.join(" ") }
}
