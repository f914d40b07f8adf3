//! Reads a suite as a spreadsheet or another tool saved it. It prints nothing, so it can be fuzzed.

mod cell;
mod codes;
mod header;
mod records;
pub mod verdicts;

use std::{
    cell::{Ref, RefCell},
    collections::BTreeMap,
};

use csv::StringRecord;
use pairwise_core::{MAX_BINARY_SUITE_CELLS, MAX_SUITE_CELLS, Model, Speller, Value};
use testkit_model::{Diagnostic, Span};

use self::{
    codes::{Codes, OPEN, UNKNOWN},
    header::Header,
    records::Records,
};

const MAX_ROWS: usize = 10_000_000;
const MAX_WARNINGS: usize = 1000;

pub struct Sheet<'a> {
    pub header: Header,
    pub rows: Vec<SheetRow>,
    pub warnings: Vec<Diagnostic>,
    model: &'a Model<Value>,
    speller: Speller<'a>,
    records: RefCell<Records<'a>>,
    /// By row and parameter, the position of its value.
    codes: Codes,
    /// By column of the file, whether it has a name or anything in it.
    in_use: Vec<bool>,
}

pub struct SheetRow {
    pub span: Span,
    pub line: usize,
}

/// What becomes of a row with more cells than the header.
#[derive(Clone, Copy, PartialEq)]
pub enum Ragged {
    Refused,
    LeftOut,
}

pub fn has_header(text: &str, model: &Model<Value>) -> bool {
    !Header::find(text, model, &model.speller()).is_err_and(|error| error.message == header::ABSENT)
}

impl<'a> Sheet<'a> {
    pub fn read(
        text: &'a str,
        model: &'a Model<Value>,
        ragged: Ragged,
    ) -> Result<Self, Diagnostic> {
        let speller = model.speller();
        let header = Header::find(text, model, &speller)?;
        let mut records = Records::new(text, header.layout);
        records.seek(header.span.end);
        let mut in_use: Vec<bool> = header.names.iter().map(|name| !name.is_empty()).collect();
        let (mut rows, mut positions, mut respelt) = (Vec::new(), Vec::new(), BTreeMap::new());
        let most_values = model.parameters().iter().map(|it| it.values().len()).max().unwrap_or(0);
        let most_cells = if most_values <= 2 { MAX_BINARY_SUITE_CELLS } else { MAX_SUITE_CELLS };
        let mut codes = Codes::new(most_values);
        let (most_rows, mut line, mut counted) =
            (MAX_ROWS.min(most_cells / header.columns.len()), 1, 0);
        let mut warnings = Vec::new();
        for number in 1.. {
            let Some(span) = records.advance() else { break };
            if number > most_rows {
                return Err(Diagnostic::error(format!(
                    "the suite passes the limit of {most_rows} rows for this model"
                ))
                .at(span));
            }
            records.check_quotes(span)?;
            let (record, mut is_blank) = (&records.record, true);
            positions.clear();
            for (parameter, column) in header.columns.iter().enumerate() {
                let cell = column.map(|column| record.get(column).unwrap_or_default());
                let position = cell.and_then(|cell| cell::value(&speller, parameter, cell));
                let cell = cell.unwrap_or_default().trim();
                is_blank &= cell.is_empty();
                positions.push(match position {
                    Some(position) => {
                        let value = model.parameters()[parameter].values()[position].as_str();
                        if cell::differ_in_zeros(value, cell) && respelt.len() < MAX_WARNINGS {
                            respelt.entry((cell.to_owned(), value)).or_insert(span);
                        }
                        position as u32
                    }
                    None if cell.is_empty() => OPEN,
                    None if cell == Speller::UNDECIDED && speller.is_result(parameter) => OPEN,
                    None => UNKNOWN,
                });
            }
            // Joined files repeat their header, and its byte-order mark.
            let is_header = || {
                record
                    .iter()
                    .map(|cell| cell.trim_start_matches('\u{feff}').trim())
                    .eq(header.names.iter().map(String::as_str))
            };
            if (is_blank || is_header()) && positions.iter().any(|&position| position >= UNKNOWN) {
                continue;
            }
            if let Err(error) = note_cells(record, &mut in_use) {
                if ragged == Ragged::Refused {
                    return Err(error.at(span));
                } else if warnings.len() < MAX_WARNINGS {
                    let message = format!("{}, so it is left out", error.message);
                    warnings.push(Diagnostic::warning(message).at(span));
                }
                continue;
            }
            let passed = &text[std::mem::replace(&mut counted, span.start)..span.start];
            line += passed.matches('\n').count().max(passed.matches('\r').count());
            codes.extend(&positions);
            rows.push(SheetRow { span, line });
        }
        let warning = |((cell, value), span)| {
            let warning =
                Diagnostic::warning(format!("`{cell}` is taken for the value `{value}`")).at(span);
            warning.help(
                "if these are different versions, mend the suite, and keep the column as text",
            )
        };
        warnings.extend(respelt.into_iter().map(warning));
        Ok(Self { header, rows, warnings, model, speller, records: records.into(), codes, in_use })
    }

    fn codes(&self, row: usize) -> impl Iterator<Item = u32> + Clone {
        let width = self.header.columns.len();
        (row * width..(row + 1) * width).map(|index| self.codes.get(index))
    }

    /// By parameter, the position of the row's value, if it has a known one.
    pub fn positions(&self, row: usize) -> impl Iterator<Item = Option<usize>> + Clone {
        self.codes(row).map(|code| (code < UNKNOWN).then_some(code as usize))
    }

    /// The row as the file has it. Only one can be held at a time.
    pub fn cells(&self, row: usize) -> Ref<'_, StringRecord> {
        let mut records = self.records.borrow_mut();
        // From the line end before it, since the reader drops a byte-order mark where it starts.
        records.seek(self.rows[row].span.start - 1);
        records.advance();
        drop(records);
        Ref::map(self.records.borrow(), |records| &records.record)
    }

    /// Names each cell of the row that holds none of its parameter's values.
    pub fn unknown_values(&self, row: usize) -> Vec<String> {
        if self.codes(row).all(|code| code != UNKNOWN) {
            return Vec::new();
        }
        let cells = self.cells(row);
        let named = self.model.parameters().iter().zip(&self.header.columns).zip(self.codes(row));
        let unknown =
            named.filter(|&(_, code)| code == UNKNOWN).filter_map(|((parameter, &column), _)| {
                let cell = cells.get(column?).unwrap_or_default().trim();
                let cause = if cell::may_be_respelt(cell) {
                    " (a spreadsheet may have respelt it)"
                } else {
                    ""
                };
                Some(format!(
                    "`{}` has no value `{}`{cause}",
                    parameter.name(),
                    cell.escape_debug()
                ))
            });
        unknown.collect()
    }

    /// The columns that have a name or content and are not parameters.
    pub fn extra_columns(&self) -> Vec<usize> {
        let mut is_extra = self.in_use.clone();
        self.header.columns.iter().flatten().for_each(|&column| is_extra[column] = false);
        (0..is_extra.len()).filter(|&column| is_extra[column]).collect()
    }

    /// An error for each parameter, results aside, that has no column.
    pub fn lacking_columns(&self) -> impl Iterator<Item = Diagnostic> {
        let (Header { names, span, columns, .. }, extra) = (&self.header, self.extra_columns());
        let lacking =
            (0..columns.len()).filter(|&p| columns[p].is_none() && !self.speller.is_result(p));
        lacking.take(MAX_WARNINGS).map(move |parameter| {
            let name = self.model.parameters()[parameter].name();
            let error = Diagnostic::error(format!("the header has no column `{name}`")).at(*span);
            error.suggest(name, extra.iter().map(|&column| &names[column]))
        })
    }

    /// Why a row is not a whole row of the model, if it is not.
    pub fn fault(&self, row: usize) -> Option<String> {
        self.unknown_values(row).into_iter().next().or_else(|| {
            let mut codes = self.codes(row).enumerate();
            let (parameter, _) =
                codes.find(|&(p, code)| code == OPEN && !self.speller.is_result(p))?;
            Some(format!("the cell for `{}` is empty", self.model.parameters()[parameter].name()))
        })
    }
}

fn note_cells(record: &StringRecord, in_use: &mut [bool]) -> Result<(), Diagnostic> {
    for (column, cell) in record.iter().enumerate() {
        match in_use.get_mut(column) {
            Some(in_use) => *in_use = *in_use || !cell.trim().is_empty(),
            None if cell.trim().is_empty() => {}
            None => {
                let message = format!(
                    "this row has {} cells, but the header has {}",
                    record.len(),
                    in_use.len()
                );
                return Err(Diagnostic::error(message)
                    .help("put a value that holds the separator in quotes"));
            }
        }
    }
    Ok(())
}
