//! Writes a table in PICT's syntax, which has no way to escape a name or a value.

use itertools::Itertools;
use pairwise_core::{Model, Value};

use crate::{
    fault::Fault,
    table::{Condition, Parameter, Table},
};

/// The text, unless it would be read as another model.
pub fn write(table: &Table) -> Result<String, Fault> {
    let model = table.model()?;
    let mut text = String::new();
    for parameter in model.parameters() {
        let line = format!("{}: {}\n", parameter.name(), parameter.values().iter().join(", "));
        if !reads_back(&line, parameter) {
            let name = parameter.name();
            return Err(unfit(format!(
                "the name or a value of `{name}` would mean something else"
            )));
        }
        text += &line;
    }
    text.extend((!table.rules.is_empty()).then_some('\n'));
    for rule in &table.rules {
        let when = rule.when.iter().map(|condition| comparison(table, condition));
        let (when, then) = (when.collect::<Result<Vec<_>, _>>()?, comparison(table, &rule.then)?);
        text += &format!("IF {} THEN {then};\n", when.join(" AND "));
    }
    // A value such as `<OS>` changes its meaning only beside other lines.
    match Model::parse(&text) {
        Ok(read) if read.parameters() == model.parameters() => Ok(text),
        _ => Err(unfit("some name or value would mean something else".into())),
    }
}

fn unfit(cause: String) -> Fault {
    Fault::plain("Model", format!("in PICT's syntax, {cause}"))
}

fn reads_back(line: &str, parameter: &pairwise_core::Parameter<Value>) -> bool {
    Model::parse(line).is_ok_and(|read| {
        let speller = read.speller();
        let is_positive = |value: &Value| speller.unmarked(0, value.as_str()) == value.as_str();
        read.parameters() == std::slice::from_ref(parameter)
            && parameter.values().iter().all(is_positive)
    })
}

fn comparison(table: &Table, condition: &Condition) -> Result<String, Fault> {
    let Parameter { name, values } = table.subject(condition).expect("the table has no errors");
    let is_numeric = values.iter().all(|value| value.number().is_some());
    let is_alike = |a: &Value, b: &Value| match is_numeric {
        true => a.number() == b.number(),
        false => a.as_str().to_lowercase() == b.as_str().to_lowercase(),
    };
    let others = values.iter().filter(|value| !condition.values.contains(value));
    if let Some((a, b)) = others.cartesian_product(&condition.values).find(|(a, b)| is_alike(a, b))
    {
        return Err(unfit(format!("a rule cannot tell `{a}` from `{b}`")));
    }
    let escaped =
        |text: &str, end: &str| text.replace('\\', "\\\\").replace(end, &format!("\\{end}"));
    let literal = |value: &Value| match is_numeric {
        true => value.to_string(),
        false => format!("\"{}\"", escaped(value.as_str(), "\"")),
    };
    let (name, list) = (escaped(name, "]"), condition.values.iter().map(literal).join(", "));
    Ok(match (condition.values.len(), condition.negated) {
        (1, false) => format!("[{name}] = {list}"),
        (1, true) => format!("[{name}] <> {list}"),
        (_, false) => format!("[{name}] IN {{{list}}}"),
        (_, true) => format!("[{name}] NOT IN {{{list}}}"),
    })
}
