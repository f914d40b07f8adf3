//! Columns of a few recurring values.

use std::collections::BTreeMap;

/// A column looks like categories if most of its rows have a value that this many share.
const LEAST_ROWS: usize = 3;
const MOST_CATEGORIES: usize = 60;

/// Words by which a row of text above more text is known for a header.
const HEADINGS: &str = "id name city country state type status category date title email address description code gender text key user";

pub fn is_heading(cell: &str) -> bool {
    let cell = cell.to_lowercase();
    let mut words = cell.split(|c: char| !c.is_alphabetic());
    cell.len() < 30
        && words.any(|word| {
            HEADINGS.split(' ').any(|it| word == it || word.len() > 6 && word.ends_with(it))
        })
}

/// The commonest values that a config can hold, with their counts.
pub fn commonest<'c>(cells: &[&'c str]) -> Vec<(&'c str, usize)> {
    let mut counts = BTreeMap::new();
    let is_plain = |cell: &&&str| !cell.contains(['"', '\n', '\r']);
    cells.iter().filter(is_plain).for_each(|&cell| *counts.entry(cell).or_insert(0) += 1);
    let mut counts = Vec::from_iter(counts);
    counts.sort_by_key(|it| std::cmp::Reverse(it.1));
    counts.truncate(MOST_CATEGORIES);
    counts
}

/// The number of values that recur, if they fill most rows.
pub fn categories(cells: &[&str]) -> Option<usize> {
    let common =
        Vec::from_iter(commonest(cells).into_iter().map(|it| it.1).filter(|&it| it >= LEAST_ROWS));
    (common.iter().sum::<usize>() * 10 >= cells.len() * 7).then_some(common.len())
}

pub fn weighted(categories: &[(&str, usize)]) -> String {
    let all: usize = categories.iter().map(|it| it.1).sum();
    let example = |(cell, count): &(&str, usize)| {
        let share = (*count as f64 / all as f64).max(0.001);
        format!("\"{}\":{share:.3}", cell.replace(',', "<comma>"))
    };
    format!("DiscreteStr({})", Vec::from_iter(categories.iter().map(example)).join(","))
}
