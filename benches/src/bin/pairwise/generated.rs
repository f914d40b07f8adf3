//! Seeded models, in PICT's language unless they are named for another.

use rand::RngExt;
use rand::seq::{IndexedRandom, index};
use testkit_model::Seed;

/// `0, 1` and so on.
pub fn values(size: usize) -> String {
    Vec::from_iter((0..size).map(|value| value.to_string())).join(", ")
}

fn lines(sizes: &[usize], line: impl Fn(usize, usize) -> String) -> String {
    sizes.iter().enumerate().map(|(index, &size)| line(index, size) + "\n").collect()
}

/// `P0`, `P1` and so on, with values from 0.
pub fn parameters(sizes: &[usize]) -> String {
    lines(sizes, |index, size| format!("P{index}: {}", values(size)))
}

pub fn mixed_sizes(count: usize) -> Vec<usize> {
    let rng = &mut Seed(count as u64).stream(0);
    (0..count).map(|_| rng.random_range(2..=5)).collect()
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

/// Two large parameters, which set the number of rows, and many small ones with constraints.
pub fn tall(width: usize, large: usize, added: usize) -> String {
    let size = |column: usize| match column {
        0 | 1 => large,
        _ => 2 + column % 4 + usize::from(column == 3) * added,
    };
    let rule = |column: usize| format!("IF [P{column}] = 0 THEN [P{}] <> 1;\n", column + 1);
    parameters(&Vec::from_iter((0..width + added).map(size)))
        + &(2..width - 1).step_by(5).map(rule).collect::<String>()
}

/// A line for each four parameters, from their names.
fn by_fours(count: usize, line: impl Fn([String; 4]) -> String) -> String {
    (0..count / 4)
        .map(|four| line([0, 1, 2, 3].map(|at| format!("P{}", 4 * four + at))) + "\n")
        .collect()
}

pub fn acts(count: usize) -> String {
    let declared =
        lines(&mixed_sizes(count), |index, size| format!("P{index} (int) : {}", values(size)));
    let relations = by_fours(count, |names| format!("R : ({}, 3)", names.join(", ")));
    let rules = by_fours(count, |[a, b, c, _]| format!("{a} = 1 => {b} + {c} > 0"));
    format!("[Parameter]\n{declared}[Relation]\n{relations}[Constraint]\n{rules}")
}

pub fn ctwedge(count: usize) -> String {
    let declared = lines(&mixed_sizes(count), |index, size| format!("P{index} : [1 .. {size}]"));
    let rules = by_fours(count, |[a, b, c, d]| format!("# {a} < {b} || {c} * {d} != 2 #"));
    format!("Model m\nParameters:\n{declared}Constraints:\n{rules}")
}

pub fn decorated(count: usize) -> String {
    lines(&mixed_sizes(count), |index, size| format!("P{index}: {} | last (5)", values(size)))
        + "$Result: ok, error\nIF [P0] = [P1] THEN [$Result] = \"ok\" ELSE [$Result] = \"error\";"
}

pub fn negative(count: usize) -> String {
    lines(&mixed_sizes(count), |index, size| format!("P{index}: {}, ~-1", values(size)))
}

pub fn sub_models(count: usize) -> String {
    parameters(&mixed_sizes(count))
        + &by_fours(count, |names| format!("{{ {} }} @ 2", names.join(", ")))
}

pub fn at_most_five(count: usize) -> String {
    let terms = Vec::from_iter((0..count).map(|index| format!("[P{index}]")));
    parameters(&vec![2; count]) + &terms.join(" + ") + " <= 5;"
}
