//! Finds the header: the first row that names the most parameters, with whichever delimiter.

use csv::StringRecord;
use pairwise_core::{MAX_MODEL_BYTES, Model, Parameter, Speller, Value};
use testkit_model::{Diagnostic, Span};

use super::{
    cell,
    records::{Layout, Records},
};

const DELIMITERS: [u8; 3] = [b'\t', b',', b';'];
/// Titles and notes may stand above the header.
const SEARCH_ROWS: usize = 100;
const MAX_COLUMNS: usize = 100_000;
pub(super) const ABSENT: &str = "the suite has no header that names a parameter";

pub struct Header {
    pub names: Vec<String>,
    pub span: Span,
    /// By parameter, its column in the file.
    pub columns: Vec<Option<usize>>,
    pub(super) layout: Layout,
}

impl Header {
    pub(super) fn find(
        text: &str,
        model: &Model<Value>,
        speller: &Speller,
    ) -> Result<Self, Diagnostic> {
        let parameter = |cell: &str| cell::parameter(speller, cell);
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
            let mut records =
                Records::new(&text[..text.floor_char_boundary(MAX_MODEL_BYTES)], layout);
            for _ in 0..SEARCH_ROWS {
                let Some(span) = records.advance().filter(|_| best.0 < model.parameters().len())
                else {
                    break;
                };
                let named = records.record.iter().take(MAX_COLUMNS).filter_map(parameter).count();
                if named > best.0 {
                    best = (named, layout, records.record.clone(), span);
                }
            }
        }
        let (named, layout, record, span) = best;
        if named == 0 {
            let example = model.parameters()[0].name();
            let help = format!(
                "start it with a row of names such as `{example}`, separated by tabs, commas or semicolons"
            );
            return Err(Diagnostic::error(ABSENT).at(0..0).help(help));
        } else if record.len() > MAX_COLUMNS {
            return Err(Diagnostic::error(format!(
                "the header has more than {MAX_COLUMNS} columns"
            ))
            .at(span));
        }
        let mut columns = vec![None; model.parameters().len()];
        for (column, cell) in record.iter().enumerate() {
            if parameter(cell).is_some_and(|parameter| columns[parameter].replace(column).is_some())
            {
                return Err(
                    Diagnostic::error(format!("the header names `{}` twice", cell.trim())).at(span)
                );
            }
        }
        Ok(Self {
            names: record.iter().map(|cell| cell.trim().into()).collect(),
            span,
            columns,
            layout,
        })
    }
}
