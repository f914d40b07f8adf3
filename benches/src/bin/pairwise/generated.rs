//! Seeded models in PICT's language.

use rand::RngExt;
use rand::seq::{IndexedRandom, index};
use testkit_model::Seed;

/// `P0`, `P1` and so on, with values from 0.
pub fn parameters(sizes: &[usize]) -> String {
    let line = |(index, &size): (usize, &usize)| {
        let values: Vec<String> = (0..size).map(|value| value.to_string()).collect();
        format!("P{index}: {}\n", values.join(", "))
    };
    sizes.iter().enumerate().map(line).collect()
}

/// Forbidden pairs and triples among mostly small parameters. The row of zeros stays valid.
pub fn exclusions(count: usize, constraints: usize) -> String {
    let rng = &mut Seed(count as u64).stream(constraints as u64);
    let sizes: Vec<usize> =
        (0..count).filter_map(|_| [2, 2, 2, 2, 2, 3, 3, 4, 5, 6].choose(rng).copied()).collect();
    let mut text = parameters(&sizes);
    for _ in 0..constraints {
        let length = if rng.random_bool(0.7) { 2 } else { 3 };
        let columns = index::sample(rng, count, length).into_vec();
        let barred = rng.random_range(1..sizes[columns[0]]);
        let term =
            |&column: &usize| format!("[P{column}] = {}", rng.random_range(0..sizes[column]));
        let terms: Vec<String> = columns[1..].iter().map(term).collect();
        text += &format!("IF {} THEN [P{}] <> {barred};\n", terms.join(" AND "), columns[0]);
    }
    text
}

/// Each parameter is at most the next, which makes many tuples implicitly impossible.
pub fn chain(count: usize, values: usize) -> String {
    let links = (1..count).map(|next| format!("[P{}] <= [P{next}];\n", next - 1));
    parameters(&vec![values; count]) + &links.collect::<String>()
}

/// Switches, each with settings that hold 0, for "not applicable", exactly when it is off.
pub fn switches(count: usize, settings: usize) -> String {
    let mut text = parameters(&[vec![2; count], vec![4; count * settings]].concat());
    for index in 0..count * settings {
        let (switch, setting) = (index / settings, count + index);
        text += &format!("IF [P{switch}] = 0 THEN [P{setting}] = 0 ELSE [P{setting}] <> 0;\n");
    }
    text
}
