//! A window on the matrix of pairs.

use itertools::Itertools;
use pairwise_core::{Error, Model, Value};
use serde::Serialize;

use crate::{fault::Fault, rows::Positions};

/// The positions of a parameter and of one of its values.
pub type Cell = (usize, usize);

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Pair {
    /// Both values are of one parameter.
    None,
    /// A valid row could hold it, but none of these covers it.
    Absent,
    Impossible,
    /// The first row that covers it.
    #[serde(untagged)]
    Covered(usize),
}

/// Each of `down` with each of `across`, line by line.
pub fn matrix(
    model: &Model<Value>,
    rows: &[Positions],
    down: &[Cell],
    across: &[Cell],
) -> Result<Vec<Pair>, Fault> {
    let (speller, parameters) = (model.speller(), model.parameters());
    let text = |(column, position): Cell| parameters.get(column)?.values().get(position);
    if down.iter().chain(across).any(|&cell| text(cell).is_none()) {
        return Err(Fault::plain("Options", "the model has no such value"));
    }
    let negatives = parameters.iter().enumerate().flat_map(|(column, parameter)| {
        let speller = &speller;
        let is_negative = move |it: &Value| speller.unmarked(column, it.as_str()) != it.as_str();
        parameter.values().iter().positions(is_negative).map(move |position| (column, position))
    });
    let negatives = negatives.collect_vec();
    let holds = |row: &Positions, (column, position): Cell| row[column] == Some(position);
    let negative = |row| negatives.iter().find(|&&cell| holds(row, cell));
    let rows = rows.iter().map(|row| (row, negative(row))).collect_vec();

    let pairs = down.iter().cartesian_product(across).map(|(&a, &b)| [a, b]).collect_vec();
    let status = |pair: &[Cell; 2]| {
        // A row with a negative value covers only the pairs with that value.
        let covers = |&(row, negative): &(&Positions, Option<&Cell>)| {
            pair.iter().all(|&cell| holds(row, cell)) && negative.is_none_or(|it| pair.contains(it))
        };
        match pair[0].0 == pair[1].0 {
            true => Pair::None,
            false => rows.iter().position(covers).map_or(Pair::Absent, Pair::Covered),
        }
    };
    let mut matrix = pairs.iter().map(status).collect_vec();
    let absent = matrix.iter().positions(|&pair| pair == Pair::Absent).collect_vec();
    for place in impossible(model, &absent.iter().map(|&at| pairs[at]).collect_vec())? {
        matrix[absent[place]] = Pair::Impossible;
    }
    Ok(matrix)
}

/// The places of the tuples that no valid row holds.
pub fn impossible<const N: usize>(
    model: &Model<Value>,
    tuples: &[[Cell; N]],
) -> Result<Vec<usize>, Error> {
    let width = model.parameters().len();
    let rows = tuples.iter().map(|tuple| {
        (0..width).map(move |column| Some(tuple.iter().find(|cell| cell.0 == column)?.1))
    });
    Ok(model.starting_with(rows)?.1)
}
