//! Parameter groups that a command prints.

use std::io::{self, PipeWriter};
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use serde_json::{Map, Value as Json};
use testkit_model::Value;

use super::paths::substitute;
use super::sweep::{Cast, Group, Row, assignment};
use crate::files;
use crate::header::{Directive, Problem};
use crate::interpreter::command_for;
use crate::process::Limit;
use crate::settings::Session;

const TIME_LIMIT: Limit = Limit { seconds: 60, grace: 1.0 };

pub fn generate(
    directive: &Directive,
    name: &str,
    directory: &Path,
    session: &Session,
) -> Result<Group, Problem> {
    let mut attributes = directive.attributes.iter().map(|it| &it.0);
    if let Some(cast) = attributes.find(|it| !matches!(it.as_str(), "generator" | "staged")) {
        return Err(directive.error(cast, "a generator's values have their own types"));
    }
    let variables = [("NAME", name), ("PLATFORM", &session.settings.platform)];
    let command = substitute(directive.required()?, &variables);
    let (columns, rows) =
        run(&command, directory, session).and_then(|output| read(&output)).map_err(|error| {
            directive.error(&directive.value, format!("the generator failed: {error:#}"))
        })?;
    Group::new(directive, columns.iter().map(|(name, cast)| (&**name, *cast)).collect(), rows)
}

fn run(line: &str, directory: &Path, session: &Session) -> Result<String> {
    let words = shlex::split(line).unwrap_or_default();
    let program = words.first().map(|it| directory.join(it)).filter(|it| it.is_file());
    // The shell reads the arguments either way, so they may hold its syntax.
    let line = match program {
        Some(program) => {
            let start = command_for(&program, files::text(&program)?, &session.python)?;
            let start: Vec<_> = start.iter().map(|word| files::shell_quote(word)).collect();
            let after = line.strip_prefix(&words[0]).map(str::to_owned);
            format!(
                "{} {}",
                start.join(" "),
                after.unwrap_or(shlex::try_join(words[1..].iter().map(|it| &**it))?)
            )
        }
        None => line.to_owned(),
    };
    let ((stdout, output), (stderr, errors)) = (collector()?, collector()?);
    let mut command = Command::new("/bin/sh");
    command.arg("-c").arg(line).current_dir(directory).stdin(Stdio::null());
    session.python.environment().apply(command.stdout(stdout).stderr(stderr));
    let ended = session.supervisor.run(&mut command, TIME_LIMIT)?;
    drop(command);
    ensure!(!ended.timed_out, "it ran for more than {} s", TIME_LIMIT.seconds);
    let output = output()?;
    ensure!(
        ended.status.success(),
        "{}\n{}",
        ended.status,
        String::from_utf8_lossy(&errors()?).trim_end()
    );
    Ok(testkit_model::decode(&output)?.into_owned())
}

/// A pipe that closes when it has had too much, and a way to get what it took.
fn collector() -> Result<(PipeWriter, impl FnOnce() -> Result<Vec<u8>>)> {
    let ((reader, writer), (sender, receiver)) = (io::pipe()?, mpsc::channel());
    thread::spawn(move || drop(sender.send(files::read_whole(reader))));
    let bytes = move || {
        let read = receiver.recv_timeout(Duration::from_secs(TIME_LIMIT.seconds));
        read.context("it left a process that holds its output open")?
            .context("cannot read its output")
    };
    Ok((writer, bytes))
}

type Columns = Vec<(String, Cast)>;

pub fn read(output: &str) -> Result<(Columns, Vec<Row>)> {
    let mut lines = output.lines().filter(|line| !line.trim().is_empty());
    let objects: Vec<Map<String, Json>> =
        serde_json::from_str(lines.next().context("it printed nothing")?)
            .context("its first line is not a JSON list of objects")?;
    let first = objects.first().filter(|it| !it.is_empty()).context("it gave no parameters")?;
    let column = |(name, value): (&String, _)| Ok((name.clone(), spell(value)?.1));
    let mut columns: Columns = first.iter().map(column).collect::<Result<_>>()?;
    columns.sort_by(|a, b| a.0.cmp(&b.0));
    let mut rows = Vec::new();
    for object in &objects {
        ensure!(object.len() == columns.len(), "its objects have different keys");
        let value = |(name, cast): &(String, Cast)| {
            let (value, found) =
                spell(object.get(name).context("its objects have different keys")?)?;
            ensure!(found == *cast, "the values of `{name}` have different types");
            Ok(value)
        };
        rows.push(Row {
            values: columns.iter().map(value).collect::<Result<_>>()?,
            depends: Vec::new(),
        });
    }
    if let Some(line) = lines.next() {
        let depends: Vec<Json> =
            serde_json::from_str(line).context("its second line is not a JSON list")?;
        ensure!(
            depends.len() == rows.len(),
            "it gave {} dependencies for {} instances",
            depends.len(),
            rows.len()
        );
        for (row, depends) in rows.iter_mut().zip(depends) {
            row.depends = patterns(&depends)?;
        }
    }
    Ok((columns, rows))
}

fn patterns(depends: &Json) -> Result<Vec<String>> {
    let instance = |(name, parameters): (&String, &Json)| {
        let parameters =
            parameters.as_object().context("a dependency's parameters are not an object")?;
        let part = |(name, value): (&String, _)| Ok(assignment(name, &spell(value)?.0));
        let mut parts = parameters.iter().map(part).collect::<Result<Vec<_>>>()?;
        parts.sort();
        parts.insert(0, name.clone());
        Ok(parts.join("."))
    };
    match depends {
        Json::Null => Ok(Vec::new()),
        Json::String(patterns) => Ok(patterns.split_whitespace().map(str::to_owned).collect()),
        Json::Object(tests) => tests.iter().map(instance).collect(),
        other => bail!("`{other}` is not null, a pattern or an object"),
    }
}

/// A value as Python prints it, and its type.
fn spell(value: &Json) -> Result<(Value, Cast)> {
    match value {
        Json::String(text) if !text.contains('\0') => Ok((Value::new(&**text), Cast::Str)),
        Json::Number(number) => Ok(match number.as_f64().filter(|_| number.is_f64()) {
            Some(float) => (python_float(float).into(), Cast::Float),
            None => (number.to_string().into(), Cast::Int),
        }),
        other => bail!("`{other}` is not a string or a number"),
    }
}

fn python_float(float: f64) -> String {
    // Both languages change to an exponent below 1e-4 and from 1e16.
    let shortest = format!("{float:?}");
    match shortest
        .split_once('e')
        .and_then(|(digits, power)| Some((digits, power.parse::<i32>().ok()?)))
    {
        Some((digits, power)) => format!("{digits}e{power:+03}"),
        None => shortest,
    }
}

#[test]
fn floats_are_spelt_as_python_prints_them() {
    let spelt = [1e-3, 1e-4, 1e-5, 1.5e-10, 2.0, 1e15, 1e16, -0.0].map(python_float);
    let python =
        ["0.001", "0.0001", "1e-05", "1.5e-10", "2.0", "1000000000000000.0", "1e+16", "-0.0"];
    assert_eq!(spelt, python);
}
