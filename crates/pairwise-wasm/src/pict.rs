//! Writes a table in PICT's syntax. That has no way to escape a name or a value, so each part is
//! read back, and refused if it has come to mean something else.

use itertools::Itertools;
use pairwise_core::{Model, Parameter, Value};

use crate::{
    fault::Fault,
    pairs::impossible,
    table::{Condition, Table},
};

pub fn write(table: &Table) -> Result<String, Fault> {
    let model = table.model()?;
    let parameters = model.parameters();
    let mut text = parameters.iter().map(declaration).collect::<Result<String, _>>()?;
    text.extend((!table.rules.is_empty()).then_some('\n'));
    let written = |condition: &Condition| {
        comparison(&parameters[condition.parameter.expect("the table has no errors")], condition)
    };
    for rule in &table.rules {
        let when: Vec<_> = rule.when.iter().map(written).try_collect()?;
        text += &format!("IF {} THEN {};\n", when.join(" AND "), written(&rule.then)?);
    }
    // A value such as `<OS>` changes its meaning only beside other lines.
    match Model::parse(&text) {
        Ok(read) if read.parameters() == parameters => Ok(text),
        _ => Err(misread("some name or value")),
    }
}

fn misread(what: &str) -> Fault {
    Fault::plain("Model", format!("in PICT's syntax, {what} would mean something else"))
}

fn declaration(parameter: &Parameter<Value>) -> Result<String, Fault> {
    let (name, values) = (parameter.name(), parameter.values());
    let line = format!("{name}: {}\n", values.iter().join(", "));
    let is_faithful = Model::parse(&line).is_ok_and(|read| {
        let speller = read.speller();
        read.parameters() == std::slice::from_ref(parameter)
            && values.iter().all(|value| *value == speller.unmarked(0, value.as_str()))
    });
    is_faithful.then_some(line).ok_or_else(|| misread(&format!("“{name}” or one of its values")))
}

fn comparison(parameter: &Parameter<Value>, condition: &Condition) -> Result<String, Fault> {
    let (name, values) = (parameter.name(), parameter.values());
    let escaped = |text: &str, end| text.replace('\\', "\\\\").replace(end, &format!("\\{end}"));
    let is_numeric = values.iter().all(|value| value.number().is_some());
    let literal = |value: &Value| match is_numeric {
        true => value.to_string(),
        false => format!("\"{}\"", escaped(value.as_str(), '"')),
    };
    let (subject, list) = (escaped(name, ']'), condition.values.iter().map(literal).join(", "));
    let [plain, negated] = match condition.values.len() {
        1 => ["=", "<>"].map(|sign| format!("[{subject}] {sign} {list}")),
        _ => ["IN", "NOT IN"].map(|word| format!("[{subject}] {word} {{{list}}}")),
    };

    // PICT takes `3.1` for `3.10`, and `a` for `A`.
    let cells = (0..values.len()).map(|value| [(0, value)]).collect_vec();
    let read = Model::parse(&format!("{}{plain};", declaration(parameter)?));
    let others = values.iter().positions(|value| !condition.values.contains(value)).collect_vec();
    match read.and_then(|read| impossible(&read, &cells)) {
        Ok(ruled_out) if ruled_out == others => Ok(if condition.negated { negated } else { plain }),
        _ => Err(misread(&format!("a rule on “{name}”"))),
    }
}
