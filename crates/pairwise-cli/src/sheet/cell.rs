//! What a cell means, once a spreadsheet has had its way with it.

use pairwise_core::{Speller, Value};

/// The parameter that a cell of the header names.
pub fn parameter(speller: &Speller, cell: &str) -> Option<usize> {
    read_cell(cell, |name| speller.parameter(name))
}

/// The position of the parameter's value that a cell holds.
pub fn value(speller: &Speller, parameter: usize, cell: &str) -> Option<usize> {
    read_cell(cell, |text| with_separators(speller, parameter, text))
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

/// A comma or a point in a number marks either its decimals or its thousands, if only one fits.
fn with_separators(speller: &Speller, parameter: usize, text: &str) -> Option<usize> {
    let plain = speller.value(parameter, text);
    if !text.ends_with(|last: char| last.is_ascii_digit())
        || !text.contains(|next| ",.' \u{a0}\u{202f}".contains(next))
        || plain.is_some() && speller.alias(parameter, text).is_some()
    {
        return plain;
    }
    let readings = [('.', ",' \u{a0}\u{202f}"), (',', ". \u{a0}\u{202f}")].map(|(point, marks)| {
        let number = ungrouped(text, point, marks)?;
        Value::from(&*number).number().and_then(|_| speller.value(parameter, &number))
    });
    let mut meanings = readings.into_iter().chain([plain]).flatten();
    meanings.next().filter(|&first| meanings.all(|other| other == first))
}

/// The number with `.` for its `point` and without `marks`, if those stand between its thousands.
fn ungrouped(text: &str, point: char, marks: &str) -> Option<String> {
    let (whole, fraction) = text.split_once(point).unwrap_or((text, ""));
    let groups: Vec<&str> = whole.split(|next| marks.contains(next)).collect();
    let first = groups[0].trim_start_matches(['-', '+']);
    let fits = groups.len() == 1
        || (1..=3).contains(&first.len())
            && !first.starts_with('0')
            && groups[1..].iter().all(|group| group.len() == 3);
    fits.then(|| groups.concat() + if fraction.is_empty() { "" } else { "." } + fraction)
}

/// Whether it looks like a date, a time or a number with separators.
pub fn may_be_respelt(cell: &str) -> bool {
    cell.starts_with(|first: char| first.is_ascii_digit())
        && cell.contains(['/', '-', ':', '.', ',', ' '])
}

/// `3.10` and `3.1` are one number, but as versions they differ.
pub fn differ_in_zeros(value: &str, cell: &str) -> bool {
    value != cell && without_zeros(value) == without_zeros(cell)
}

fn without_zeros(text: &str) -> &str {
    if text.contains('.') { text.trim_end_matches('0') } else { text }
}
