//! Rows cross to the host as the lines that the command prints. No value holds a tab, and a string
//! for each row costs far less than one for each cell.

use pairwise_core::{Diagnostic, Model, Row, Speller, Value};

use crate::fault::Fault;

/// For each parameter, the position of its value. A result column may have none.
pub type Positions = Vec<Option<usize>>;

pub fn write<'a>(
    model: &Model<Value>,
    rows: impl IntoIterator<Item = Row<'a, Value>>,
) -> Result<Vec<String>, Fault> {
    let mut speller = model.speller();
    rows.into_iter().map(|row| Ok(speller.spell(&row)?.join("\t"))).collect()
}

pub fn read_all(model: &Model<Value>, lines: &[String]) -> Result<Vec<Positions>, Fault> {
    let speller = model.speller();
    let read = |(index, line): (usize, &String)| {
        read(model, &speller, line)
            .map_err(|cause| Fault::plain("Suite", format!("row {}: {cause}", index + 1)))
    };
    lines.iter().enumerate().map(read).collect()
}

pub fn read(model: &Model<Value>, speller: &Speller, line: &str) -> Result<Positions, Diagnostic> {
    let width = model.parameters().len();
    if line.split('\t').count() != width {
        return Err(Diagnostic::error(format!("it does not have {width} values")));
    }
    let position = |(column, text)| match value(model, speller, column, text) {
        Err(_) if speller.is_result(column) && text == Speller::UNDECIDED => Ok(None),
        position => position.map(Some),
    };
    line.split('\t').enumerate().map(position).collect()
}

pub fn value(
    model: &Model<Value>,
    speller: &Speller,
    column: usize,
    text: &str,
) -> Result<usize, Diagnostic> {
    let parameter = &model.parameters()[column];
    speller.value(column, text).ok_or_else(|| {
        Diagnostic::error(format!("`{}` has no value `{text}`", parameter.name()))
            .suggest(text, parameter.values())
    })
}
