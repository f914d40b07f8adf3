//! Reads a suite as a spreadsheet or another tool saved it.

use std::collections::BTreeMap;

use csv::StringRecord;
use pairwise_core::{Model, Parameter, Speller, Value};
use testkit_model::{Diagnostic, Span};

use crate::{exit::Exit, input::Input};

const DELIMITERS: [u8; 3] = [b'\t', b',', b';'];
/// Titles and notes may stand above the header.
const HEADER_SEARCH_ROWS: usize = 100;
const OPEN: u32 = u32::MAX;

pub struct Sheet<'a> {
    pub input: &'a Input,
    pub header: Vec<String>,
    pub header_span: Span,
    /// By parameter, its column in the file.
    pub columns: Vec<Option<usize>>,
    pub rows: Vec<SheetRow>,
    /// By row and parameter, the position of its value.
    positions: Vec<u32>,
    /// By column of the file, whether any row has something in it.
    in_use: Vec<bool>,
    layout: Layout,
}

#[derive(Clone, Copy)]
struct Layout {
    delimiter: u8,
    quoting: bool,
}

pub struct SheetRow {
    pub span: Span,
    pub line: usize,
    /// Each parameter whose cell holds none of its values, with what it holds.
    pub unknown: Vec<(usize, String)>,
}

fn records(text: &str, Layout { delimiter, quoting }: Layout) -> csv::Reader<&[u8]> {
    let mut reader = csv::ReaderBuilder::new();
    reader.delimiter(delimiter).quoting(quoting).has_headers(false).flexible(true);
    reader.from_reader(text.as_bytes())
}

/// What `find` makes of a cell: as it stands, or without what a spreadsheet puts around it.
fn read_cell<T>(cell: &str, find: impl Fn(&str) -> Option<T>) -> Option<T> {
    find(cell).or_else(|| {
        let cell = cell.trim();
        let quoted = cell.strip_prefix('"').and_then(|cell| cell.strip_suffix('"'));
        let bare = quoted.map_or(cell.into(), |inside| inside.replace("\"\"", "\""));
        [cell, &bare, bare.strip_prefix('\'').unwrap_or(&bare).trim()].into_iter().find_map(find)
    })
}

/// A comma in a number marks either its decimals or its thousands, if only one of those fits.
fn value(speller: &Speller, parameter: usize, text: &str) -> Option<usize> {
    speller.value(parameter, text).or_else(|| {
        let number = |text: String| {
            Value::from(&*text).number().and_then(|_| speller.value(parameter, &text))
        };
        let grouped = !text.trim_start_matches(['-', '+']).starts_with('0')
            && text
                .split(',')
                .skip(1)
                .all(|group| group.split('.').next().is_some_and(|digits| digits.len() == 3));
        number(text.replace(',', ".")).xor(number(text.replace(',', "")).filter(|_| grouped))
    })
}

/// `3.10` and `3.1` are one number, but as versions they differ.
fn without_zeros(text: &str) -> &str {
    if text.contains('.') { text.trim_end_matches('0') } else { text }
}

impl<'a> Sheet<'a> {
    pub fn read(input: &'a Input, model: &Model<Value>) -> Result<Self, Exit> {
        let speller = model.speller();
        let mut sheet = Self::with_header(input, model, &speller)?;
        let start = sheet.header_span.end;
        let (mut reader, mut record) =
            (records(&input.text[start..], sheet.layout), StringRecord::new());
        let (mut line, mut counted, mut respelt) = (1, 0, BTreeMap::new());
        while let Some(span) = next_record(&mut reader, &mut record, &input.text, start) {
            let (first, mut unknown, mut is_blank) = (sheet.positions.len(), Vec::new(), true);
            for (parameter, column) in sheet.columns.iter().enumerate() {
                let cell = column.map(|column| record.get(column).unwrap_or_default());
                let position =
                    cell.and_then(|cell| read_cell(cell, |text| value(&speller, parameter, text)));
                sheet.positions.push(position.map_or(OPEN, |position| position as u32));
                let cell = cell.unwrap_or_default().trim();
                is_blank &= cell.is_empty();
                match position
                    .map(|position| model.parameters()[parameter].values()[position].as_str())
                {
                    Some(value) if value != cell && without_zeros(value) == without_zeros(cell) => {
                        respelt.entry((cell.to_owned(), value)).or_insert(span);
                    }
                    None if !cell.is_empty()
                        && (cell != Speller::UNDECIDED || !speller.is_result(parameter)) =>
                    {
                        unknown.push((parameter, cell.into()));
                    }
                    _ => {}
                }
            }
            sheet.check_quotes(&record, span)?;
            let is_header =
                || record.iter().map(str::trim).eq(sheet.header.iter().map(String::as_str));
            if (is_blank || is_header()) && sheet.positions[first..].contains(&OPEN) {
                sheet.positions.truncate(first);
                continue;
            }
            sheet.note_cells(&record, span)?;
            let passed = &input.text[std::mem::replace(&mut counted, span.start)..span.start];
            line += passed.matches('\n').count().max(passed.matches('\r').count());
            sheet.rows.push(SheetRow { span, line, unknown });
        }
        let warning = |((cell, value), span)| {
            let warning =
                Diagnostic::warning(format!("`{cell}` is taken for the value `{value}`")).at(span);
            warning.help(
                "if these are different versions, mend the suite, and keep the column as text",
            )
        };
        input.show(&respelt.into_iter().map(warning).collect::<Vec<_>>());
        Ok(sheet)
    }

    /// A cell that opens a quote and does not close it properly would swallow the rows below it.
    fn check_quotes(&self, record: &StringRecord, span: Span) -> Result<(), Exit> {
        let text = &self.input.text[span.range()];
        let has_lines = |text: &str| text.contains('\n') || text.contains('\r');
        let is_quoted = |cell: &str| text.contains(&format!("\"{}\"", cell.replace('"', "\"\"")));
        if has_lines(text) && !record.iter().filter(|cell| has_lines(cell)).all(is_quoted) {
            let error =
                Diagnostic::error("a quote in this row is never closed").at(span.start..span.start);
            return Err(self.input.refuse(&[error], Exit::BadRows));
        }
        Ok(())
    }

    fn note_cells(&mut self, record: &StringRecord, span: Span) -> Result<(), Exit> {
        for (column, cell) in record.iter().enumerate() {
            match self.in_use.get_mut(column) {
                Some(in_use) => *in_use = *in_use || !cell.trim().is_empty(),
                None if cell.trim().is_empty() => {}
                None => {
                    let message = format!(
                        "this row has {} cells, but the header has {}",
                        record.len(),
                        self.header.len()
                    );
                    let error = Diagnostic::error(message)
                        .at(span)
                        .help("put a value that holds the separator in quotes");
                    return Err(self.input.refuse(&[error], Exit::BadRows));
                }
            }
        }
        Ok(())
    }

    /// The header is the first row that names the most parameters, with whichever delimiter.
    fn with_header(
        input: &'a Input,
        model: &Model<Value>,
        speller: &Speller,
    ) -> Result<Self, Exit> {
        let parameter = |cell: &str| read_cell(cell, |name| speller.parameter(name));
        // PICT prints a value that starts with a quote as it is.
        let starts_quote = |p: &Parameter<Value>| {
            p.name().starts_with('"')
                || p.values().iter().any(|value| value.as_str().starts_with('"'))
        };
        let has_own_quotes = model.parameters().iter().any(starts_quote);
        let layouts = DELIMITERS
            .map(|delimiter| Layout { delimiter, quoting: delimiter != b'\t' || !has_own_quotes });
        let mut best = (0, layouts[0], StringRecord::new(), Span::default());
        for layout in layouts {
            let (mut reader, mut record) = (records(&input.text, layout), StringRecord::new());
            for _ in 0..HEADER_SEARCH_ROWS {
                let Some(span) = next_record(&mut reader, &mut record, &input.text, 0) else {
                    break;
                };
                let named = record.iter().filter_map(parameter).count();
                if named > best.0 {
                    best = (named, layout, record.clone(), span);
                }
                if best.0 >= model.parameters().len() {
                    break;
                }
            }
        }
        let (named, layout, header, header_span) = best;
        let refuse = |error| Err(input.refuse(&[error], Exit::BadRows));
        if named == 0 {
            let error =
                Diagnostic::error(format!("{} has no header that names a parameter", input.name));
            let example = model.parameters()[0].name();
            return refuse(error.help(format!("start it with a row of names such as `{example}`, separated by tabs, commas or semicolons")));
        }
        let mut columns = vec![None; model.parameters().len()];
        for (column, cell) in header.iter().enumerate() {
            if parameter(cell).is_some_and(|parameter| columns[parameter].replace(column).is_some())
            {
                return refuse(
                    Diagnostic::error(format!("the header names `{}` twice", cell.trim()))
                        .at(header_span),
                );
            }
        }
        let in_use = vec![false; header.len()];
        let header = header.iter().map(|cell| cell.trim().into()).collect();
        Ok(Self {
            input,
            header,
            header_span,
            columns,
            rows: Vec::new(),
            positions: Vec::new(),
            in_use,
            layout,
        })
    }

    /// By parameter, the position of the row's value, if it has a known one.
    pub fn positions(&self, row: usize) -> impl Iterator<Item = Option<usize>> + Clone {
        let positions = &self.positions[row * self.columns.len()..][..self.columns.len()];
        positions.iter().map(|&position| (position != OPEN).then_some(position as usize))
    }

    pub fn cells(&self, row: usize) -> StringRecord {
        let mut reader = records(&self.input.text[self.rows[row].span.range()], self.layout);
        reader.records().next().and_then(Result::ok).unwrap_or_default()
    }

    /// The columns that have a name or content and are not parameters.
    pub fn extra_columns(&self) -> Vec<usize> {
        let is_extra = |&column: &usize| {
            !self.columns.contains(&Some(column))
                && (self.in_use[column] || !self.header[column].is_empty())
        };
        (0..self.header.len()).filter(is_extra).collect()
    }

    /// Fails unless every parameter but the results has a column.
    pub fn require_all_columns(&self, model: &Model<Value>) -> Result<(), Exit> {
        let speller = model.speller();
        let lacking =
            (0..self.columns.len()).filter(|&p| self.columns[p].is_none() && !speller.is_result(p));
        let extra = self.extra_columns();
        let error = |parameter: usize| {
            let name = model.parameters()[parameter].name();
            let error = Diagnostic::error(format!("the header has no column `{name}`"))
                .at(self.header_span);
            error.suggest(name, extra.iter().map(|&column| &self.header[column]))
        };
        let errors: Vec<_> = lacking.map(error).collect();
        if errors.is_empty() { Ok(()) } else { Err(self.input.refuse(&errors, Exit::BadRows)) }
    }

    /// Why a row is not a whole row of the model, if it is not.
    pub fn fault(&self, row: usize, model: &Model<Value>, speller: &Speller) -> Option<String> {
        let name = |parameter: usize| model.parameters()[parameter].name();
        if let Some((parameter, text)) = self.rows[row].unknown.first() {
            return Some(format!("`{}` has no value `{}`", name(*parameter), text.escape_debug()));
        }
        let mut positions = self.positions(row).enumerate();
        let (parameter, _) = positions
            .find(|&(parameter, position)| position.is_none() && !speller.is_result(parameter))?;
        Some(format!("the cell for `{}` is empty", name(parameter)))
    }
}

/// Reads a record of the `text` from `start` on, and gives its place without the line ends.
fn next_record(
    reader: &mut csv::Reader<&[u8]>,
    record: &mut StringRecord,
    text: &str,
    start: usize,
) -> Option<Span> {
    let from = start + reader.position().byte() as usize;
    // Valid text in memory, with rows of any length, gives the reader nothing to fail on.
    reader.read_record(record).ok().filter(|&read| read)?;
    Some(Span::of(
        text[from..start + reader.position().byte() as usize].trim_matches(['\r', '\n']),
        text,
    ))
}
