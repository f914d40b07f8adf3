//! An edited case in the form that a script reads: values and spans, without domains or labels.

use std::fmt::Write;

use crate::choice::{Kind, Token};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Cell {
    /// A span of this many further cells.
    Open(usize),
    Value(Kind, i128),
    /// A span that holds one value.
    Item(Kind, i128),
    /// Stands for a choice or a span that is to be made anew.
    Blank,
}

/// The shrinker edits a list's items, so each length becomes the number of spans that follow it.
pub(crate) fn cells(tokens: &[Token]) -> Vec<Cell> {
    let mut cells = Vec::with_capacity(tokens.len());
    // For each span around this one, its cell and the length that it counts toward.
    let (mut outer, mut length) = (Vec::new(), None);
    for token in tokens {
        match token {
            Token::Open(_) => {
                if let Some(Cell::Value(_, count)) = length.map(|at| &mut cells[at]) {
                    *count += 1;
                }
                outer.push((cells.len(), length.take()));
                cells.push(Cell::Open(0));
            }
            Token::Close => {
                length = outer.pop().and_then(|(start, length)| {
                    cells[start] = Cell::Open(cells.len() - start - 1);
                    length
                });
            }
            Token::Choice(choice) => {
                length = (choice.domain.kind == Kind::Length).then_some(cells.len());
                let value = if length.is_some() { 0 } else { choice.value };
                cells.push(Cell::Value(choice.domain.kind, value));
            }
        }
    }
    for (start, _) in outer {
        cells[start] = Cell::Open(cells.len() - start - 1);
    }
    cells
}

/// Adds a space and a word for each cell. The words are part of the fuzzer's corpus format.
pub(crate) fn write_cells(text: &mut String, cells: &[Cell]) {
    for cell in cells {
        _ = match cell {
            Cell::Open(count) => write!(text, " ({count}"),
            Cell::Value(kind, value) => write!(text, " {}{value}", kind.letter()),
            Cell::Item(kind, value) => {
                write!(text, " {}{value}", kind.letter().to_ascii_uppercase())
            }
            Cell::Blank => write!(text, " ?"),
        };
    }
}

pub(crate) fn read_cells<'a>(words: impl Iterator<Item = &'a str>) -> Option<Vec<Cell>> {
    let cell = |word: &str| {
        let (letter, number) = (word.chars().next()?, word.get(1..)?);
        let kind = Kind::from_letter(letter.to_ascii_lowercase());
        Some(match letter {
            '(' => Cell::Open(number.parse::<u32>().ok()? as usize),
            '?' => Cell::Blank,
            'A'..='Z' => Cell::Item(kind?, number.parse().ok()?),
            _ => Cell::Value(kind?, number.parse().ok()?),
        })
    };
    words.map(cell).collect()
}
