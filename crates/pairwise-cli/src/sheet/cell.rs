//! What a cell means, once a spreadsheet has had its way with it.

use pairwise_core::{Speller, Value};

/// The parameter that a cell of the header names.
pub fn parameter(speller: &Speller, cell: &str) -> Option<usize> {
    read_cell(cell, |name| speller.parameter(name))
}

/// The position of the parameter's value that a cell holds.
pub fn value(speller: &Speller, parameter: usize, cell: &str) -> Option<usize> {
    read_cell(cell, |text| with_commas(speller, parameter, text))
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
fn with_commas(speller: &Speller, parameter: usize, text: &str) -> Option<usize> {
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
pub fn differ_in_zeros(value: &str, cell: &str) -> bool {
    value != cell && without_zeros(value) == without_zeros(cell)
}

fn without_zeros(text: &str) -> &str {
    if text.contains('.') { text.trim_end_matches('0') } else { text }
}
